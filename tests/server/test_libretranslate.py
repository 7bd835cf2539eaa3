"""LibreTranslate's API, over real HTTP."""

import json
import random
from urllib.error import HTTPError

import pytest
from click.testing import CliRunner
from libretranslatepy import LibreTranslateAPI

import anubad
from anubad.cli import main
from anubad.server import limits
from tests.server.running import PAIR

GATE = "Open the gate", "গেটখন খোলক"


@pytest.fixture(scope="module")
def translator(trained_starter):
    return anubad.Translator(trained_starter)


def upload(client, name, content, **fields):
    return client.post("/translate_file", data=PAIR | fields, files={"file": (name, content)})


def test_a_libretranslate_client_works_unchanged(start, starter_model, translator):
    url = str(start(starter_model, api_key="secret").base_url)
    api = LibreTranslateAPI(url, "secret")
    assert api.translate("I drink tea.", "en", "as") == translator.translate("I drink tea.")
    assert api.detect("মই ভাত খাওঁ")[0]["language"] == "as"
    assert api.languages() == [
        {"code": "en", "name": "English", "targets": ["as"]},
        {"code": "as", "name": "Assamese", "targets": []},
    ]
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(url, "wrong").translate("tea", "en", "as")


def test_every_way_of_sending_parameters_gives_the_same(client, translator):
    fields = PAIR | {"q": "I drink চাহ.\r\nIt rains."}
    ways = [
        {"json": fields},
        {"json": fields | {"source": "EN-gb", "target": "as_IN", "format": None, "api_key": ""}},
        {"data": fields},
        {"params": fields},
        {"files": {name: (None, value) for name, value in fields.items()}},
        {"content": json.dumps(fields).encode("utf-8-sig")},
        {"content": "&".join(f"{name}={value}" for name, value in fields.items())},  # as curl -d
    ]
    expected = {"translatedText": translator.translate("I drink চাহ.\nIt rains.")}
    assert [client.post("/translate", **way).json() for way in ways] == [expected] * len(ways)


def test_a_list_gets_lists(client, translator):
    texts = ["I drink tea.", "", "It rains.\nWe eat rice."]
    answer = client.ask(texts, source="auto", alternatives=2).json()
    assert answer["translatedText"] == list(map(translator.translate, texts))
    assert answer["translatedText"] == client.translate(texts)
    assert answer["detectedLanguage"] == [{"confidence": 100, "language": "en"}] * 3
    assert [len(others) for others in answer["alternatives"]] == [2, 0, 2]
    assert len({answer["translatedText"][0], *answer["alternatives"][0]}) == 3


def test_detection(client):
    assert client.ask("তুমি ক’লৈ গ'লা?", source="auto").json() == {
        "translatedText": "তুমি ক’লৈ গ'লা?",
        "detectedLanguage": {"confidence": 100, "language": "as"},
    }
    assert "no model translates as-en" in client.ask("ভাত", source="auto", target="en").text
    assert client.ask("12 + 3", "/detect").json() == [{"confidence": 0, "language": "en"}]


def test_html_keeps_its_markup(client):
    text = client.translate('<p class="tea">I drink <b>tea</b>.</p>', format="html")
    assert text.startswith('<p class="tea">') and "<b>চাহ</b>" in text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"q": ""}, "no q parameter"),
        ({"q": 7}, "must be text"),
        ({"q": ["tea", None]}, "must be text"),
        ({"q": "\ud800"}, "surrogate"),
        ({"source": None}, "no source parameter"),
        ({"target": "fr"}, "'fr' is not served; there are en, as"),
        ({"source": "as", "target": "en"}, "no model translates as-en"),
        ({"format": "pdf"}, "text or html"),
        ({"alternatives": "some"}, "not a number"),
        ({"model": "best"}, "no model is named 'best'"),
    ],
)
def test_a_bad_request_gets_libretranslate_s_error(client, fields, cause):
    response = client.post("/translate", content=json.dumps(PAIR | {"q": "tea"} | fields))
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert cause in response.json()["error"]


def test_text_that_is_not_utf_8_is_refused_and_not_garbled(client):
    parts = {name: (None, value) for name, value in (PAIR | {"q": b"caf\xe9"}).items()}
    forms = [{"content": b"source=en&target=as&q=caf" + tail} for tail in (b"%E9", b"\xe9")]
    for way in [*forms, {"files": parts}]:
        assert client.post("/translate", **way).json() == {"error": "the request is not UTF-8"}


def test_mutated_requests_never_fail_the_server(client):
    fields = PAIR | {"q": "I drink tea.", "alternatives": "1", "format": "text"}
    file = {"files": {"file": ("a.txt", b"tea")}, "data": fields}
    requests = [
        client.build_request("POST", "/translate", json=fields),
        client.build_request("POST", "/translate", data=fields),
        client.build_request("POST", "/translate_file", **file),
    ]
    chance, statuses = random.Random(0), set()
    for request in requests * 50:
        body = bytearray(request.read())
        at = chance.randrange(len(body))
        body[at : at + chance.randrange(3)] = chance.choice(
            [b"", b'"', b"\xff", b"\0", b"[" * 2000]
        )
        kind = {"content-type": request.headers["content-type"]}
        statuses.add(client.post(request.url, content=bytes(body), headers=kind).status_code)
    assert statuses == {200, 400}


def test_the_inputs_that_break_other_toolkits(client):
    lines = client.translate("tea\n\n   \nrice").split("\n")
    assert list(map(bool, lines)) == [True, False, False, True]
    hidden = client.translate("\ufeffa\u2028b\x85c\x0cd\x00e\r\n")
    assert hidden.splitlines() == [hidden[:-1]]
    reserved = client.translate("a ||| b < 3 & [c] &amp; <s> <unk>")
    assert all(symbol in reserved for symbol in ["|||", "< ", "& ", "[", "&amp;", "<s>", "<unk>"])
    assert "\n" not in client.translate("Dr. Bora paid Rs. 40. He left. It rained.")
    long_lines = [f"{'we eat rice ' * 700}"[: 4 * words] + " ZX9" for words in (63, 64, 65, 2000)]
    assert all("ZX9" in line for line in client.translate(long_lines))
    kept = ["2,45,000", "{user}", "https://example.org/a?x=1&y=2", "%d"]
    paid = client.translate("Pay Rs. {} to {} at {} within {} days".format(*kept))
    assert [paid.count(text) for text in kept] == [1, 1, 1, 1]


def test_a_file_comes_back_in_its_format(client, translator):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n"
    answer = upload(client, "../চাহ; x.SRT", f"{cue}I drink tea.\n".encode(), source="auto").json()
    file = client.get(answer["translatedFileUrl"])
    assert file.content.decode().startswith(cue + translator.translate("I drink tea."))
    name = "%E0%A6%9A%E0%A6%BE%E0%A6%B9%3B%20x.as.srt"
    assert file.headers["content-disposition"] == f"attachment; filename*=utf-8''{name}"
    assert "the formats are" in upload(client, "a.exe", b"tea").json()["error"]
    assert upload(client, "a.txt", b"tea\n\xff").json()["error"].startswith("a.txt, line 2")


def test_a_file_s_encoding_and_column_can_be_named(client):
    table = "name,note\ncafé,tea\n".encode("cp1252")
    url = upload(client, "a.csv", table, encoding="cp1252", column="note").json()
    row = client.get(url["translatedFileUrl"]).content.decode().splitlines()[1]
    assert row.startswith("café,") and row.endswith("চাহ")


def test_downloads_expire_and_make_room(client, monkeypatch):
    def translated():
        return upload(client, "a.txt", b"tea").json()["translatedFileUrl"]

    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 25)
    assert [client.get(url).status_code for url in [translated() for _ in "abc"]] == [404, 200, 200]
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0)
    assert client.get(translated()).status_code == 404


def test_suggest_saves_a_correction_that_survives_retraining(start, starter_model, tmp_path):
    client = start(starter_model)
    assert client.ask(GATE[0], "/suggest", s=GATE[1]).json() == {"success": True}
    assert client.translate(GATE[0]) == GATE[1]

    for language, text in (("en", "we eat rice"), ("as", "আমি পিঠা খাওঁ")):
        (tmp_path / f"train.{language}").write_text(f"{text}\n" * 3, encoding="utf-8")
    assert "পিঠা" not in client.translate("we eat rice")
    anubad.train("smt", "en-as", corpus=tmp_path, model=starter_model)
    assert client.translate(["we eat rice", GATE[0]]) == ["আমি পিঠা খাওঁ", GATE[1]]


def test_it_sees_the_command_line_s_corrections_and_outlives_a_broken_model(start, starter_model):
    client = start(starter_model)
    before = client.translate("I drink tea.")
    assert CliRunner().invoke(main, ["learn", f"--model={starter_model}", *GATE]).exit_code == 0
    assert client.translate(GATE[0]) == GATE[1]
    (starter_model / "model.json").write_text("{")
    assert client.translate("I drink tea.") == before


def test_a_neural_model_keeps_protected_text_and_is_explained(start, neural_starter):
    client = start(neural_starter)
    paid = client.translate("Pay Rs. 2,45,000 to {user} within %d days")
    assert [paid.count(text) for text in ("2,45,000", "{user}", "%d")] == [1, 1, 1]
    assert len(client.translate("Cancel").split()) < 20
    explained = CliRunner().invoke(
        main, ["explain", f"--model={neural_starter}", "We eat rice. We walk home."]
    )
    assert explained.stdout.count("beam search") == 2
