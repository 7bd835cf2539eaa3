"""Two keyed files, or folders of them, as a corpus."""

from pathlib import Path

import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.sets.corpus import find_sets
from anubad_corpora.text.languages import Pair

PAIR = Pair("en", "de")  # one script, so that only names and order tell the sides apart
TEXTS = {
    ".json": '{"m": {"%s": "x y", "k": "%s"}}',
    ".arb": '{"%s": "x y", "k": "%s", "@k": {"description": "a note"}}',
    ".xml": '<resources><string name="%s">x y</string><string name="k">%s</string></resources>',
    ".ftl": "%s = x y\nk = %s",
    ".properties": "%s=x y\nk=%s",
    ".usfm": "\\id GEN\n\\c 1\n\\s %s\n\\p\n\\v 1 %s",
}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def texts(entries):
    return [entry[:2] for entry in entries]


@pytest.mark.parametrize(
    ("source", "target", "given"),
    [
        ("en.json", "de.json", "de.json en.json"),
        ("old.json", "new.json", "old.json new.json"),
        ("l/en/validation.json", "l/de-DE/validation.json", "l"),
        ("l/app_en.arb", "l/app_de.arb", "l"),
        ("res/values/strings.xml", "res/values-de-rDE/strings.xml", "res"),
        ("values/strings.xml", "values-de/strings.xml", "values-de values"),
        ("values/strings.xml", "values-de/strings.xml", "values-de/strings.xml values/strings.xml"),
        ("en-US/a.ftl", "de/a.ftl", "en-US de"),
        ("l/m.properties", "l/m_de.properties", "l"),
        ("web/02-GENweb.usfm", "luther/01GEN.usfm", "web luther"),
    ],
)
def test_files_are_paired_and_matched_by_key(source, target, given):
    suffix = Path(source).suffix
    write(source, TEXTS[suffix] % ("a", "Rice"))
    write(target, TEXTS[suffix] % ("b", "Reis"))
    write(f"l/fr{suffix}", TEXTS[suffix] % ("a", "Riz"))
    ((name, (part,)),) = find_sets(given.split(), PAIR).items()
    assert (name, texts(part.entries())) == ("train", [("Rice", "Reis")])
    if " " in given:
        assert texts(read_pairs(list(map(Path, given.split())), PAIR)) == [("Rice", "Reis")]


def test_plurals_go_by_category_and_copies_are_no_pairs():
    text = "a = OK then\nb = { $n ->\n [%s] %s\n *[other] { $n } %s\n }"
    paths = (
        write("en.ftl", text % ("one", "a day", "days")),
        write("de.ftl", text % (0, "nie", "Tage")),
    )
    assert texts(read_pairs(paths, PAIR)) == [("{ $n } days", "{ $n } Tage")]


def test_a_verse_is_its_lines_without_notes_and_bridges_are_joined(capsys):
    english = r"""\id PSA \c 1 \q1 \v 1 We \w eat|x="y"\w*\f + \ft A note\f* \q2 rice.
    \s A heading \p \v 2 Birds sing. \v 3 Fish swim. \c 2 \p \v 1 Rain. \v 2 Sun."""
    german = r"\id PSA \c 1 \p \v 1 Wir essen Reis. \v 2-3 Alles lebt. \c 2 \p \v 1 Regen."
    pairs = read_pairs([write("a.usfm", english), write("b.SFM", german)], PAIR)
    assert [(pair.source, pair.target, pair.document) for pair in pairs] == [
        ("We eat rice.", "Wir essen Reis.", "PSA 1"),
        ("Birds sing. Fish swim.", "Alles lebt.", "PSA 1"),
        ("Rain.", "Regen.", "PSA 2"),
    ]
    assert "different verses in chapter 2;" in capsys.readouterr().err


def test_stray_keyed_files_do_not_change_a_corpus():
    for folder in "ab":
        write(f"{folder}/train.en", "Rice"), write(f"{folder}/train.de", "Reis")
        write(f"{folder}/about.json", f'{{"title": "Corpus {folder}"}}')
    assert [part.name for part in find_sets(["a", "b"], PAIR)["train"]] == ["train.en"] * 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"en.json": "{}"}, "give the other's too"),
        ({"en.json": "{}", "de.ftl": ""}, "need one format"),
        ({"en.json": "[1]", "de.json": "[2]"}, "not a message file"),
        ({"a.arb": '{"@@locale": "en"}', "b.arb": '{"@@locale": "fr"}'}, "holds fr"),
    ],
)
def test_refusals(files, message):
    with pytest.raises(AnubadError, match=message):
        read_pairs([write(*file) for file in files.items()], PAIR)
