"""The corrections file after a spreadsheet, a text editor or an earlier release has saved it."""

import csv
import io
import random

import pytest
from click.testing import CliRunner

from anubad import AnubadError, Translator
from anubad.cli import main
from anubad.translation.corrections import Corrections

PAIRS = [("Yes, come in", "হয়, আহক"), ("Shut the door", "দুৱাৰ বন্ধ কৰক"), ('Say "no"', '"নাই" কওক')]
AWKWARD = ['"Hi"', '"a ""b"""', '"open', "=1+1", "- item", "+91 5", "@me", "007", "1/2", "May 5"]
AWKWARD += ["TRUE", "'Tis", "'=x", "#NAME?", "?????", "a, b", "# Anubad corrections", "à¦—à§‡"]


@pytest.fixture
def file(tmp_path):
    return Corrections(tmp_path / "corrections.tsv", "en", "as")


def sheet(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **{"delimiter": "\t", **dialect}).writerows(rows)
    return text.getvalue().encode(encoding, "replace")


def opened(file):
    """The cells as a spreadsheet would hold them, with formulas and numbers evaluated."""
    rows = csv.reader(io.StringIO(file.path.read_text("utf-8-sig")), delimiter="\t")
    return [["#NAME?" if c[0] in "=+-@" else c.lstrip("0") for c in row] for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheet_s_file_is_read(file, encoding, end, delimiter, quoting):
    rows = [["", *row, ""] for row in [("English", "Assamese"), ("", ""), *PAIRS]]
    dialect = {"lineterminator": end, "delimiter": delimiter, "quoting": quoting}
    file.path.write_bytes(sheet(rows, encoding, **dialect))
    assert file.read() == PAIRS
    file.add([("roof", "চাল")])
    assert Corrections(file.path, "en").read() == [*PAIRS, ("roof", "চাল")]


def test_cells_quoted_for_a_comma_or_a_line_break(file):
    file.path.write_bytes('"Yes, sir"\t"হয়, ছাৰ"\r\n"a\nb"\t"ক\nখ"\r\nc\tগ\r\n'.encode("utf-16"))
    assert file.read() == [("Yes, sir", "হয়, ছাৰ"), ("a", "ক"), ("b", "খ"), ("c", "গ")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (sheet([("OK", "OK"), *PAIRS], "cp1252"), "question marks"),
        (sheet([("OK", "OK"), PAIRS[1]], "cp1252", lineterminator="\n"), "question marks"),
        (sheet([("OK", "OK"), ("Open %s", "%s ????")], "utf-16"), "question marks"),
        (sheet([("OK", "OK"), ("door", "Tür")], "cp1252"), "save it as UTF-8$"),
        (sheet([("OK", "OK"), ("gate", "গেট".encode().decode("cp1252"))]), "garbled"),
        (sheet([("OK", "OK"), ("#NAME?", "গেট")]), "formula"),
        (sheet([("OK", "OK", ""), ("gate", "", "ask Rina")]), "one tab"),
        (sheet([(), ("Assamese", "English"), ("গেট", "gate")]), "first column"),
        ("\nYes, come in   আহক\n".encode(), "one tab"),
    ],
)
def test_damage_names_its_line_and_is_never_overwritten(file, data, cause):
    file.path.write_bytes(data)
    for action in (file.read, file.undo, lambda: file.add(PAIRS)):
        with pytest.raises(AnubadError, match=f"corrections.tsv, line 2: .*{cause}"):
            action()
    assert file.path.read_bytes() == data


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Hello"', '"নমস্কাৰ"')],
        [('"Yes, sir"', '"হয়, ছাৰ"'), ("gate", "গেট")],
        [('"One', "এক"), ("two", 'দুই"'), ('""', '""')],
        [("English", "Assamese"), ("Huh", "???"), ("a\rb", "c")],
        [(text, text + " ক") for text in AWKWARD if "Anubad" not in text],
    ],
)
def test_an_earlier_release_s_file_is_read_literally(file, pairs):
    file.path.write_bytes("".join(f"{source}\t{target}\n" for source, target in pairs).encode())
    assert file.read() == pairs
    file.add([("=roof", "চাল")])
    Corrections(file.path, "en").undo()
    assert file.read() == pairs


def test_a_text_editor_s_line_ends_leave_quotation_marks_alone(file):
    file.path.write_bytes('\ufeff"Hello"\t"নমস্কাৰ"\r\ngate\tগেট\r\n'.encode())
    assert file.read() == [('"Hello"', '"নমস্কাৰ"'), ("gate", "গেট")]


def test_ordinary_text_is_written_plainly(file):
    file.add(PAIRS[:2])
    assert file.path.read_bytes() == sheet(PAIRS[:2], lineterminator="\n")


def test_what_we_write_survives_a_spreadsheet(file):
    draw = random.Random(0)
    for _ in range(150):
        texts = draw.sample([*AWKWARD, "gate", "গেট", "wall", "দেৱাল"], draw.choice([2, 4]))
        pairs = list(zip(texts[::2], texts[1::2], strict=True))
        file.path.unlink(missing_ok=True)
        file.add(pairs)
        assert Corrections(file.path, "en").read() == pairs
        end, encoding = draw.choice(["\n", "\r\n"]), draw.choice(["utf-8", "utf-16"])
        file.path.write_bytes(sheet(opened(file), encoding, lineterminator=end))
        assert Corrections(file.path, "en", "as").read() == pairs


def test_an_ansi_save_of_a_file_with_apostrophes_is_an_error(file):
    file.add([("- gate", "- গেট")])
    file.path.write_bytes(sheet(opened(file), "cp1252"))
    with pytest.raises(AnubadError, match="line 2: letters have become question marks"):
        file.read()


def test_another_model_learns_the_file_without_its_apostrophes(file, starter_model):
    pairs = [("- gate", "- গেট"), ('"Hi"', '"হাই"')]
    file.add(pairs)
    CliRunner().invoke(main, ["learn", f"--model={starter_model}", str(file.path)])
    assert Translator(starter_model, 1).corrections() == pairs


@pytest.mark.parametrize("text", ["", "\n", "English,Assamese\n", "English,Assamese\ngate,\n"])
def test_a_glossary_with_no_terms_is_named(trained_starter, tmp_path, text):
    (tmp_path / "terms.csv").write_text(text)
    with pytest.raises(AnubadError, match=r"terms\.csv"):
        Translator(trained_starter, 1, glossary=tmp_path / "terms.csv")
