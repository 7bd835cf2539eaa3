"""Translating into a catalog that already exists."""

import shutil
import subprocess

import polib
import pytest
from lxml import etree

from anubad.documents import Options, translate_file
from anubad_corpora.core.errors import AnubadError
from tests.documents.fakes import Reverser

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"{}\\n"\n\n'
OPEN = 'msgid "open it"\nmsgstr "{}"\n'
FILES = 'msgid "a file"\nmsgid_plural "{}"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'


@pytest.fixture
def merge(tmp_path):
    """Translate `source` into a file that holds `existing`. A second run must change nothing."""

    def merge(suffix, source, existing, **options):
        paths = tmp_path / f"in.{suffix}", tmp_path / f"as.{suffix}"
        for path, text in zip(paths, (source, existing), strict=True):
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        translate_file(Reverser(), *paths, options=Options(**options))
        merged = paths[1].read_bytes()
        translate_file(Reverser(), *paths)
        assert paths[1].read_bytes() == merged
        if suffix == "po" and shutil.which("msgfmt"):
            subprocess.run(["msgfmt", "-o", tmp_path / "as.mo", paths[1]], check=True)
        return merged.decode()

    return merge


def test_po_takes_messages_from_the_template_and_peoples_work_from_the_output(merge):
    template = HEADER.format("POT-Creation-Date: 2030") + (
        f"#. A button\n#: new.c:2\n#, c-format\n{OPEN.format('')}\n"
        f'msgctxt "door"\n{OPEN.format("")}\nmsgctxt ""\n{OPEN.format("")}\n'
        + FILES.format("files", "", "")
    )
    existing = (
        "# Team\n"
        + HEADER.format("Language: as_IN")
        + (
            f"# Agreed\n#: old.c:1\n#, ignore-same\n{OPEN.format('খোলক')}\n"
            f'#, fuzzy\nmsgctxt "door"\n{OPEN.format("edited")}\n'
            + FILES.format("files", "one", "many")
        )
    )
    catalog = polib.pofile(merge("po", template, existing))
    assert catalog.header == "Team"
    assert (catalog.metadata["Language"], catalog.metadata["POT-Creation-Date"]) == (
        "as_IN",
        "2030",
    )
    plain, door, new, plural = catalog
    assert (plain.msgstr, plain.tcomment, plain.comment) == ("খোলক", "Agreed", "A button")
    assert (plain.occurrences, plain.flags) == ([("new.c", "2")], ["c-format", "ignore-same"])
    assert (door.msgstr, door.fuzzy, new.msgstr, new.fuzzy) == ("edited", True, "IT OPEN", True)
    assert (plural.msgstr_plural, plural.fuzzy) == ({0: "one", 1: "many"}, False)


def test_a_po_entry_that_leaves_the_template_can_come_back(merge):
    without = merge("po", 'msgid "b"\nmsgstr ""', "# Agreed\n" + OPEN.format("খোলক"))
    assert '# Agreed\n#~ msgid "open it"\n#~ msgstr "খোলক"\n' in without
    back = merge("po", OPEN.format(""), without)
    assert "# Agreed\n" + OPEN.format("খোলক") in back and '#, fuzzy\n#~ msgid "b"' in back


@pytest.mark.parametrize(
    ("source", "existing", "kept"),
    [
        (FILES.format("new", "", ""), FILES.format("old", "one", "two"), ['[1] "two"', "fuzzy"]),
        ('msgid "a file"\nmsgstr ""', FILES.format("old", "one", "two"), ['str "one"', '"two"']),
        (FILES.format("new", "", ""), 'msgid "a file"\nmsgstr "one"', ['[0] "one"', '[1] "NEW"']),
        (OPEN.format("good"), "#, fuzzy\n" + OPEN.format("x"), ['\nmsgstr "good"', '# msgstr "x"']),
        (OPEN.format(""), OPEN.format("x") + OPEN.format("y"), ['\nmsgstr "x"', '# msgstr "y"']),
        (OPEN.format(""), OPEN.format("x").replace("\n", "\r\n").encode("utf-16"), ['"x"\r\n']),
        (OPEN.format(""), "", ["IT OPEN"]),
    ],
)
def test_no_po_translation_is_dropped(merge, source, existing, kept):
    merged = merge("po", source, existing)
    assert all(text in merged for text in kept)


def test_force_redoes_only_unreviewed_po_entries(merge):
    template = OPEN.format("") + FILES.format("files", "", "")
    existing = "#, fuzzy\n" + OPEN.format("draft") + FILES.format("files", "one", "many")
    merged = merge("po", template, existing, force=True)
    assert "IT OPEN" in merged and "draft" not in merged and '"many"' in merged


def first(*units, language="as"):
    """XLIFF 1.2, from each unit's id, source and perhaps reviewed target."""
    done = '<target state="final">{}</target><note>Agreed</note>'
    body = "".join(
        f'<trans-unit id="{name}"><source>{source}</source>{"".join(map(done.format, target))}'
        "</trans-unit>"
        for name, source, *target in units
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file original="a" '
        f'source-language="en" target-language="{language}"><body>{body}</body></file></xliff>'
    )


def second(*units, language="as"):
    body = "".join(
        f'<unit id="{name}"><notes><note>Agreed</note></notes><segment state="final">'
        f"<source>{source}</source><target>{target[0]}</target></segment></unit>"
        if target
        else f'<unit id="{name}"><segment><source>{source}</source></segment></unit>'
        for name, source, *target in units
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" '
        f'trgLang="{language}"><file id="a">{body}</file></xliff>'
    )


def targets(text):
    return [target.text for target in etree.fromstring(text.encode()).iter("{*}target")]


@pytest.mark.parametrize("xliff", [first, second])
def test_xliff_translations_follow_their_sources(merge, xliff):
    reviewed = [
        (1, "open", "verb"),
        (2, "open", "adjective"),
        (3, "save", "x--%2D"),
        (4, "go", "y"),
    ]
    source = xliff((2, "open"), (1, "open"), (3, "do not save"), (9, "go"))
    merged = merge("xlf", source, xliff(*reviewed))
    assert targets(merged) == ["adjective", "verb", "SAVE NOT DO", "y"]
    assert merged.count('state="final"') == merged.count("Agreed") == 4
    back = merge("xlf", xliff((3, "save"), (9, "go")), merged)
    assert targets(back) == ["x--%2D", "y"]


@pytest.mark.parametrize("xliff", [first, second])
def test_an_edited_xliff_draft_stays_unless_forced(merge, xliff):
    source = xliff((1, "open"), (2, "go"))
    edited = merge("xlf", source, xliff((2, "go", "y"))).replace("OPEN", "edited")
    assert targets(merge("xlf", source, edited)) == ["edited", "y"]
    assert targets(merge("xlf", source, edited, force=True)) == ["OPEN", "y"]
    superseded = merge("xlf", xliff((1, "open", "good")), edited)
    assert targets(superseded) == ["good"] and "edited" in superseded


def test_xliff_keeps_notes_from_both_files(merge):
    source = first((1, "go")).replace("</source>", "</source><note>A button</note>")
    existing = first((1, "go", "y")).replace("<body>", "<header><note>Team</note></header><body>")
    notes = etree.fromstring(merge("xlf", source, existing).encode()).iter("{*}note")
    assert [note.text for note in notes] == ["Team", "Agreed", "A button"]


@pytest.mark.parametrize(
    ("suffix", "source", "existing", "message"),
    [
        ("po", OPEN.format(""), OPEN.format("x") + "<<<<<<<\n", "as.po, line 3"),
        ("po", OPEN.format(""), HEADER.format("Language: de") + OPEN.format("x"), "as.po .*'de'"),
        ("po", HEADER.format("Language: de") + OPEN.format("x"), OPEN.format(""), "in.po .*'de'"),
        ("xlf", first((1, "go")), first((1, "go", "y"))[:-3], "as.xlf, line 1"),
        ("xlf", first((1, "go")), first((1, "go", "y"), language="de"), "as.xlf .*'de'"),
        ("xlf", second((1, "go")), second((1, "go", "y"), language="de"), "as.xlf .*'de'"),
        ("xlf", first((1, "go")), second((1, "go", "y")), "versions"),
    ],
)
def test_an_output_that_cannot_be_merged_is_left_alone(
    merge, tmp_path, suffix, source, existing, message
):
    with pytest.raises(AnubadError, match=message):
        merge(suffix, source, existing, force=True)
    assert (tmp_path / f"as.{suffix}").read_bytes() == existing.encode()
