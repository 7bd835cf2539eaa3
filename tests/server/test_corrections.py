import shutil


def test_a_damaged_file_leaves_the_last_good_corrections_in_force(start, starter_model):
    file, manifest = starter_model / "corrections.tsv", starter_model / "model.json"
    file.write_bytes("gate\tগেট\n".encode())
    client, name = start(starter_model), starter_model.name
    file.write_bytes(b"gate\t???\r\n")
    assert client.translate("gate") == "গেট"
    saving = client.ask("wall", "/suggest", s="দেৱাল")
    for refusal in (saving, client.ask("", "/page/corrections", model=name, undo="gate")):
        assert refusal.status_code == 400
        assert "line 1" in refusal.json()["error"]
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
    client.ask("", "/page/corrections", model=starter_model.name, undo="zorblax")
    assert b"zorblax" not in stored() and "জৰব্লেক্স".encode() not in stored()
