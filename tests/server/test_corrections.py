import shutil


def test_a_damaged_file_leaves_the_last_good_corrections_in_force(start, starter_model):
    file, manifest = starter_model / "corrections.tsv", starter_model / "model.json"
    file.write_bytes("gate\tগেট\n".encode())
    client, name = start(starter_model), starter_model.name
    file.write_bytes(b"gate\t???\r\n")
    assert client.translate("gate") == "গেট"
    saving = client.ask("wall", "/suggest", s="দেৱাল")
    for refusal in (saving, client.ask("gate", "/page/forget", model=name, s="গেট")):
        assert refusal.status_code == 400
        assert "line 1" in refusal.json()["error"]
    assert refusal.json()["error"].startswith("corrections.tsv")  # the page is shown no folder
    shutil.copy(manifest, starter_model / "new").replace(manifest)  # as retraining does
    assert client.translate("gate") == "গেট"
    assert file.read_bytes() == b"gate\t???\r\n"
    file.write_bytes("gate\tতোৰণ\r\n".encode())
    assert client.translate("gate") == "তোৰণ"


def test_undoing_on_the_page_leaves_no_trace(start, starter_model):
    client = start(starter_model)
    client.ask("zorblax", "/suggest", s="জৰব্লেক্স")

    def stored():
        return b"".join(path.read_bytes() for path in starter_model.rglob("*") if path.is_file())

    assert stored().count(b"zorblax") >= 2  # the correction, and its cached alignment
    client.ask("zorblax", "/page/forget", model=starter_model.name, s="জৰব্লেক্স")
    assert b"zorblax" not in stored() and "জৰব্লেক্স".encode() not in stored()


def test_one_correction_is_removed_and_restored_beneath_a_later_one(start, starter_model):
    client = start(starter_model)

    def call(path, target, **fields):
        return client.ask("gate", f"/page/{path}", s=target, model=starter_model.name, **fields)

    added = [call("learn", target).json()["added"] for target in ("ক", "খ", "খ")]
    assert added == [True, True, False]
    assert [call("forget", "ক").json()["place"] for _ in range(2)] == [0, None]
    assert client.translate("gate") == "খ"
    for _ in range(2):
        call("learn", "ক", place=0)
    assert call("corrections", "").json()["latest"] == [["gate", "খ"], ["gate", "ক"]]
