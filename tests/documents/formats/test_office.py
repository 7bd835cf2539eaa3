"""DOCX, PPTX and ODT, built and read back by other libraries."""

import io
import shutil
import subprocess
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from odf import opendocument, style, teletype, text

from anubad import AnubadError
from tests.documents.fakes import Reverser, Saying


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def word(*paragraphs):
    document = docx.Document()
    for inner in paragraphs:
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))
    return saved(document)


def r(words, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def field(code, result):
    mark = '<w:fldChar w:fldCharType="%s"/>'
    start = f"{mark % 'begin'}<w:instrText>{code}</w:instrText>{mark % 'separate'}"
    return f"<w:r>{start}</w:r>{r(result)}<w:r>{mark % 'end'}</w:r>"


def slides():
    show = pptx.Presentation()
    slide = show.slides.add_slide(show.slide_layouts[1])
    for words in ("a ", "long link"):
        last = slide.shapes.title.text_frame.paragraphs[0].add_run()
        last.text = words
    last.hyperlink.address = "https://example.org/"
    slide.notes_slide.notes_text_frame.text = "say this"
    return saved(show)


def open_text():
    document = opendocument.OpenDocumentText()
    bold = style.Style(name="T1", family="text")
    bold.addElement(style.TextProperties(fontweight="bold"))
    document.automaticstyles.addElement(bold)
    paragraph = text.P(text="we eat ")
    paragraph.addElement(text.Span(stylename=bold, text="rice"))
    document.text.addElement(paragraph)
    return saved(document)


def test_split_runs_are_one_sentence_and_styles_follow_their_words(run):
    source = r("we e") + "<w:proofErr/>" + r("at ", "<w:noProof/>") + r("rice", "<w:b/>") + r(".")
    translator = Reverser()
    [paragraph] = docx.Document(io.BytesIO(run("docx", word(source), translator))).paragraphs
    assert translator.calls == [["we eat rice."]]
    assert [(r.text, r.bold) for r in paragraph.runs] == [("RICE", True), (" EAT WE.", None)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (r("page ") + field("PAGE", "iv"), "iv|PAGE| PAGE"),
        (r("see ") + field("HYPERLINK x", "my site"), "SITE MY|HYPERLINK x| SEE"),
        (r("a ") + f"<w:ins>{r('b c')}</w:ins>", "C B|| A"),
        (r("a b") + "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>", "B A|old|"),
    ],
)
def test_fields_and_revisions_stay(run, source, target):
    body = docx.Document(io.BytesIO(run("docx", word(source)))).element.body
    first, *rest = body.xpath(".//w:t/text()")
    kept = "".join(body.xpath(".//w:instrText/text() | .//w:delText/text()"))
    assert f"{first}|{kept}|{''.join(rest)}" == target
    assert len(body.xpath(".//w:fldChar | .//w:ins")) == source.count("Type") + ("ins>" in source)


def test_tables_headers_and_comments_are_translated(run):
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "a b"
    document.sections[0].header.paragraphs[0].text = "c d"
    document.add_comment(document.add_paragraph("e f").runs, text="g h")
    result = docx.Document(io.BytesIO(run("docx", saved(document))))
    assert result.tables[0].cell(0, 0).text == "B A"
    assert result.sections[0].header.paragraphs[0].text == "D C"
    assert [comment.text for comment in result.comments] == ["H G"]


def test_assamese_gets_the_look_of_the_english(run):
    data = run("docx", word(r("a", '<w:b/><w:iCs/><w:sz w:val="40"/>')), Saying("ক<&"))
    [only] = docx.Document(io.BytesIO(data)).paragraphs[0].runs
    assert only.text == "ক<&"
    assert [(e.tag.partition("}")[2], *e.values()) for e in only.element.rPr] == [
        *[("rFonts", "Nirmala UI"), ("b",), ("bCs",), ("sz", "40"), ("szCs", "40")],
        *[("cs",), ("lang", "as-IN")],
    ]


def test_slides_keep_their_links_and_notes(run):
    [slide] = pptx.Presentation(io.BytesIO(run("pptx", slides()))).slides
    runs = slide.shapes.title.text_frame.paragraphs[0].runs
    links = [(r.text, r.hyperlink.address) for r in runs]
    assert links == [("LINK LONG", "https://example.org/"), (" A", None)]
    assert slide.notes_slide.notes_text_frame.text == "THIS SAY"


def test_open_document_text(run):
    data = run("odt", open_text())
    body = opendocument.load(io.BytesIO(data)).text
    assert teletype.extractText(body) == "RICE EAT WE"
    assert list(map(str, body.getElementsByType(text.Span))) == ["RICE"]
    assert data[30:46] == b"mimetypeapplicat"  # first, and not compressed


@pytest.mark.parametrize("suffix", ["docx", "pptx", "odt"])
def test_other_files_are_refused(run, suffix):
    for data in (b"", b"a b", slides() if suffix == "docx" else word(r("a"))):
        with pytest.raises(AnubadError, match="is not a"):
            run(suffix, data)


def test_a_zip_bomb_is_refused(run):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", b"<a>" + b"<b/>" * (5 << 20) + b"</a>")
    with pytest.raises(AnubadError, match="expands"):
        run("odt", packed.getvalue())


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_reads_the_translations(run, tmp_path):
    (tmp_path / "a.docx").write_bytes(run("docx", word(r("we eat ") + r("rice", "<w:b/>"))))
    (tmp_path / "b.odt").write_bytes(run("odt", open_text()))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "txt", "a.docx", "b.odt"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=180)
    for name in ("a.txt", "b.txt"):
        assert (tmp_path / name).read_text("utf-8-sig").strip() == "RICE EAT WE"
