"""The requests that Weblate 5.14's LibreTranslate client makes, over real HTTP."""

import re

import pytest

HEADERS = {
    "User-Agent": "Weblate/5.14.3",
    "Referer": "https://weblate.example.org",
    "Accept": "application/json; charset=utf-8",
}


def ask(client, texts, target, key="", headers=HEADERS):
    body = {"api_key": key, "q": texts, "source": "en", "target": target}
    return client.post("/translate", json=body, headers=headers)


def test_the_settings_form_passes_and_is_given_no_false_german(client):
    assert [one["code"] for one in client.get("/languages", headers=HEADERS).json()] == ["en", "as"]
    answer = ask(client, ["test"], "de").raise_for_status().json()
    assert answer["translatedText"] == [""] and "no model translates en-de" in answer["warning"]


@pytest.mark.parametrize(
    ("texts", "target", "headers"),
    [
        (["test"], "de", {}),
        (["tea"], "de", HEADERS),
        (["test", "tea"], "de", HEADERS),
        (["test"], "fr", HEADERS),
    ],
)
def test_any_other_request_for_a_language_not_served_is_an_error(client, texts, target, headers):
    answer = ask(client, texts, target, headers=headers)
    assert answer.status_code == 400 and "is not served" in answer.json()["error"]


def test_the_settings_form_finds_a_wrong_key(start, starter_model):
    client = start(starter_model, api_key="secret")
    statuses = [ask(client, ["test"], "de", key).status_code for key in ("secret", "wrong", "")]
    assert statuses == [200, 403, 403]


def test_a_german_model_answers_the_settings_form_itself(start, tmp_path):
    from anubad import train

    (tmp_path / "train.tsv").write_text("en\tde\ntest\tPrüfung\ntea\tTee\n", encoding="utf-8")
    model = train("smt", "en-de", corpus=tmp_path / "train.tsv", model=tmp_path / "m", threads=1)
    assert ask(start(model.folder), ["test"], "de").json() == {"translatedText": ["Prüfung"]}


def test_placeholders_come_back_whole(client):
    texts = [
        "Hello, [X7X]!",
        "[X0X] of [X6X] files",
        "I drink [X8X]tea[X14X].",
        "[X0X][X2X]",
        "It rains.\n[X10X]'s [X15X]-[X18X] (about [X28X]%)",
    ]
    translations = ask(client, texts, "as").raise_for_status().json()["translatedText"]
    for text, translation in zip(texts, translations, strict=True):
        sent, returned = (sorted(re.findall(r"\[X\d+X\]", side)) for side in (text, translation))
        assert returned == sent
    assert "চাহ" in translations[2]
