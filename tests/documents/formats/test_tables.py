import io
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from anubad import AnubadError
from anubad_corpora.formats.workbooks import read_sheets
from tests.documents.fakes import Saying


@pytest.mark.parametrize(
    ("source", "options", "target"),
    [
        ('en,as,n\na b,,"x"\nc,ক,\n', {}, 'en,as,n\na b,B A,"x"\nc,ক,\n'),
        (
            "Title\r\n\r\nid;English\r\n1;a b\r\n2",
            {},
            "Title\r\n\r\nid;English;as\r\n1;a b;B A\r\n2;;",
        ),
        ("sep=;\nAssamese;English\n;a b\n", {}, "sep=;\nAssamese;English\nB A;a b\n"),
        ('"id","text"\n"1","a ""b""\nc d"\n', {}, '"id","text"\n"1","""B"" A\nD C"\n'),
        ("a b\nc d\nEnglish\n", {}, "B A\nD C\nENGLISH\n"),
        ("Title\n\nen\na b\n", {}, "Title\n\nen,as\na b,B A\n"),
        ("btn_ok,a b\nbtn_no,c d\n", {}, "btn_ok,B A\nbtn_no,D C\n"),
        ("item,price\na b,1.50\n", {}, "item,price\nB A,1.50\n"),
        ("a b\tক\nc d\t\n", {}, "a b\tক\nc d\tD C\n"),
        ("x,y,z\na b,c d,e f\n", {"columns": ("1", "c")}, "X,y,Z\nB A,c d,F E\n"),
        ("One,Two\na b,c d\n", {"columns": ("two",)}, "One,Two\na b,D C\n"),
        ("One,Two\na b,c d\n", {"columns": ("One",), "into": "New"}, "One,Two,New\na b,c d,B A\n"),
        ("en,as\n=SUM(A1),\nb =a,\n", {}, "en,as\n=SUM(A1),\nb =a,'=A B\n"),
        ("", {}, ""),
    ],
)
def test_delimited(run, source, options, target):
    assert run("csv", source, **options) == target


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", " =x"])
def test_no_translation_starts_a_formula(run, text):
    assert run("csv", "en,as\na,\n", Saying(text)) == f"en,as\na,'{text}\n"
    assert run("tsv", "en\tas\na\t\n", Saying("x;" + text.strip())).endswith(f"x;'{text.strip()}\n")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("title,body\na b,c d\n", {}, r"--column.*1 'title', 2 'body'"),
        ("text,source\na b,the news\n", {}, "--column"),
        ("en\na, b\n", {}, "beyond the last heading"),
        ("en,as\na,\n", {"columns": ("fr",)}, "no column 'fr'"),
        ("en,as\na,\n", {"into": "en"}, "--into"),
    ],
)
def test_unclear_tables_are_refused(run, source, options, message):
    with pytest.raises(AnubadError, match=message):
        run("csv", source, **options)


def saved(book):
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_a_workbook_keeps_all_but_the_text(run):
    book = openpyxl.Workbook()
    sheet = book.active
    rich = CellRichText("aa ", TextBlock(InlineFont(b=True), "b"))
    for row in [["Title"], [], ["n", "English"], [1, "a b"], [2, "=B4"], [3.5, rich], [4, "b =a"]]:
        sheet.append(row)
    sheet["B4"].font = Font(italic=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 1, 4, 1, 6))
    sheet.add_chart(chart)
    book.create_sheet("Notes").append(["some notes"])
    source = saved(book)
    result = run("xlsx", source)

    new = openpyxl.load_workbook(io.BytesIO(result), rich_text=True).active
    assert [cell.value for cell in new["B"]][2:] == ["English", "a b", "=B4", rich, "b =a"]
    assert [str(cell.value) for cell in new["C"]][2:] == ["as", "B A", "None", "B AA", "=A B"]
    assert new["C4"].font.italic and new["C7"].data_type == "s"
    assert new["C6"].value[0] == TextBlock(InlineFont(b=True), "B")
    assert next(read_sheets(result, ""))[1][3].cells == ["1", "a b", "B A"]
    assert openpyxl.load_workbook(io.BytesIO(result), read_only=True).active.max_column == 3
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (source, result))
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]


def test_a_shared_string_changes_only_in_the_chosen_column(run):
    book = openpyxl.Workbook()
    for row in [["key", "text"], ["a b", "a b"]]:
        book.active.append(row)
    result = openpyxl.load_workbook(io.BytesIO(run("xlsx", saved(book), columns=("text",))))
    assert list(result.active.values) == [("key", "text"), ("a b", "B A")]
