"""A table that awaits its translations keeps its text, and then reads back as a corpus."""

import io

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from anubad import AnubadError
from tests.corpora.samples import EN_AS, EN_DE, PAIRS, delimited, read, workbook, write
from tests.documents.fakes import Saying

TITLES = [
    [],
    [["Title"]],
    [["Week 3"], ["For the school"], ["Do not share"], []],
    [["Saved on", "2 May"], []],
]
HEADERS = [
    "Sentence=s,Assamese=t",
    "Text=s,Translation=t",
    " ASSAMESE =t,sentences=s",
    "Line=s,অসমীয়া=t",
    "No.=i,Question=s,Assamese translation=t",
    "id=k,Notes=n,Text=s,Target=t",
    "Key=k,Speaker=n,Sentence=s,as-IN=t,Reviewer=e",
    "Sentence=s,Hindi=e,Assamese=t",
]
ENGLISH = ["We eat rice.", "Title", "The river is wide."]
FILLED = ["ক ক ক.", "ক", "ক ক ক ক."]


def table(header, translations):
    headings, kinds = zip(*(column.split("=") for column in header.split(",")), strict=True)
    rows = [list(headings)]
    for n, (source, target) in enumerate(zip(ENGLISH, translations, strict=True)):
        values = {"s": source, "t": target, "i": str(n), "k": f"row_{n}", "n": "abc"[n], "e": ""}
        rows.append([values[kind] for kind in kinds])
    return rows


@pytest.mark.parametrize("done", ["", "ভাত"])
@pytest.mark.parametrize("header", HEADERS)
def test_only_the_empty_cells_of_the_target_change(run, header, done):
    for title, (suffix, separator) in zip(
        TITLES * 2, [("csv", ",")] * 4 + [("tsv", "\t")] * 4, strict=True
    ):
        before = delimited([*title, *table(header.strip(), ["", done, ""])], separator)
        after = delimited(
            [*title, *table(header.strip(), [FILLED[0], done or FILLED[1], FILLED[2]])], separator
        )
        assert run(suffix, before, Saying("ক")) == after


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize("header", HEADERS)
def test_a_workbook_is_filled_and_then_read_as_a_corpus(run, tmp_path, header, title):
    rows = [[text or None for text in row] for row in [*title, *table(header, [""] * 3)]]
    result = run("xlsx", workbook(One=rows), Saying("ক"))
    path = write(tmp_path / "filled.xlsx", result)
    assert read(path, in_order=False) == list(zip(ENGLISH, FILLED, strict=True))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("a b,\nTitle,\nc d,\n", "a b,B A\nTitle,TITLE\nc d,D C\n"),
        ("1,a b,\n2,c d,\n", "1,a b,B A\n2,c d,D C\n"),
        ("a b,\nTitle,ক\nc d,\n", "a b,B A\nTitle,ক\nc d,D C\n"),
        ("Line,Done\na b,\nc,ক\n", "Line,Done\na b,B A\nc,ক\n"),
        ("English,Meaning\na b,\nc,ক\n", "English,Meaning\na b,B A\nc,ক\n"),
        ("English,Source\na b,web\nc,\n", "English,Source,as\na b,web,B A\nc,,C\n"),
        ("English,Bengali\na b,ক\n", "English,Bengali,as\na b,ক,B A\n"),
        ("Sentence,Assamese\nPDF,PDF\na b,\n", "Sentence,Assamese\nPDF,PDF\na b,B A\n"),
        ("id,text,notes\n1,a b,\n", "id,text,notes\n1,B A,\n"),
    ],
)
def test_tables_without_the_targets_heading(run, source, target):
    assert run("csv", source) == target


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Line,What it means\na b,\nc d,\n", r"--into \(2 'What it means'\).*--column 1"),
        ("Title\nLine,Asomiya\na b,\nc d,\n", "--into"),
        ("Sentence,Hindi\na b,\n", "--into"),
        ("en,as,Assamese\na b,,\n", "2 'as', 3 'Assamese'"),
        ("Question,Answer,Assamese\na b,c d,\n", "1 'Question', 2 'Answer'"),
        ("Sentence,Assamese,Source\na b,,the news\n", "which column to translate"),
        ("id,Assamese\n1,ক\n", "no English column"),
        ("French,Assamese\nla mer,\n", "no English column"),
    ],
)
def test_an_ambiguous_table_is_a_question(run, source, message):
    with pytest.raises(AnubadError, match=message):
        run("csv", source)


def test_an_excel_tables_headings_still_match_its_definition(run):
    book = openpyxl.Workbook()
    for row in [["Product"], ["a b"]]:
        book.active.append(row)
    book.active.add_table(Table(displayName="Products", ref="A1:A2"))
    book.save(data := io.BytesIO())
    sheet = openpyxl.load_workbook(io.BytesIO(run("xlsx", data.getvalue()))).active
    assert list(sheet.values) == [("Product",), ("B A",)]


def test_either_answer_settles_it(run):
    source = "Line,Mine\na b,\n"
    assert run("csv", source, into="mine") == "Line,Mine\na b,B A\n"
    assert run("csv", source, columns=("1",)) == "Line,Mine\nB A,\n"


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(
    ("header", "side", "lost"),
    [(["id", "Assamese"], 1, "English"), (["English", "id"], 0, "Assamese"), ([], 1, "English")],
)
def test_a_corpus_that_lost_a_column_is_refused(tmp_path, header, side, lost, in_order):
    rows = [[n, pair[side]] if side else [pair[side], n] for n, pair in enumerate(PAIRS)]
    with pytest.raises(AnubadError, match=f"has no {lost} column"):
        read(write(tmp_path / "a.csv", delimited([header, *rows], ",")), in_order=in_order)


@pytest.mark.parametrize(
    ("rows", "pair"),
    [
        ([("Title", "শিৰোনাম"), *PAIRS], EN_AS),
        ([("English", "ইংৰাজী"), *PAIRS], EN_AS),
        ([("iPhone", "আইফোন"), ("MP3", "এমপি৩")], EN_AS),
        ([("Title", "Titel"), ("Text", "Text"), ("Save", "Sichern")], EN_DE),
        ([("Source", "Quelle"), ("Save", "Sichern")], EN_DE),
    ],
)
def test_terms_that_look_like_headings_or_keys_are_pairs(tmp_path, rows, pair):
    assert read(write(tmp_path / "a.csv", delimited(rows, ",")), pair) == rows


def test_a_title_does_not_make_a_column_of_categories_text(tmp_path):
    rows = [["My pairs"], *(["web", *pair] for pair in PAIRS)]
    assert read(write(tmp_path / "a.csv", delimited(rows, ",")), in_order=False) == PAIRS


@pytest.mark.parametrize("header", [["Sentence", "German"], ["Text", "Translation"]])
def test_the_targets_heading_is_enough_in_one_script(tmp_path, header):
    pairs = [("Save", "Sichern"), ("Yes", "Ja")]
    path = write(tmp_path / "a.csv", delimited([header[::-1], *(p[::-1] for p in pairs)], ","))
    assert read(path, EN_DE, in_order=False) == pairs
