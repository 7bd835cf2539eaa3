"""Reviewing files, and what the page asks or says about them."""

import io

import docx
import openpyxl
from playwright.sync_api import expect


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_word_file_comes_back_with_its_edits_and_its_bold(bench, server):
    document = docx.Document()
    paragraph = document.add_paragraph("It rains. I drink ")
    paragraph.add_run("tea").bold = True
    paragraph.add_run(" today.")
    for text in ("Open", "Open", "rice"):
        document.add_paragraph(text)
    bench.open({"letter.docx": saved(document)})
    bench.confirm(2, "আজি মই চাহ খাওঁ।")
    bench.box(3).fill("<খোলক>")
    bench.box(4).fill("খোলা")
    bench.page.once("dialog", lambda dialog: dialog.accept())
    bench.page.reload()
    name, content = bench.download()
    paragraphs = docx.Document(io.BytesIO(content)).paragraphs
    first = f"{server.translate('It rains.')} আজি মই চাহ খাওঁ।"
    assert name == "letter.as.docx"
    assert [one.text for one in paragraphs] == [first, "<খোলক>", "খোলা", "ভাত"]
    assert [run.text for run in paragraphs[0].runs if run.bold] == ["চাহ"]


def test_a_catalog_keeps_its_translations_and_only_drafts_are_fuzzy(bench):
    entries = {"gate": "তোৰণ", "tea": "", "<b>rice</b>": ""}
    catalog = "".join(f'msgid "{a}"\nmsgstr "{b}"\n\n' for a, b in entries.items())
    bench.open({"app.po": catalog.encode()})
    expect(bench.box(1)).to_have_value("তোৰণ")
    bench.confirm(2, "ক")
    *_, gate, tea, rice = bench.download()[1].decode().strip().split("\n\n")
    assert (gate, tea) == ('msgid "gate"\nmsgstr "তোৰণ"', 'msgid "tea"\nmsgstr "ক"')
    assert "fuzzy" in rice and "<b>ভাত</b>" in rice


def test_each_dropped_file_has_its_own_result_though_the_first_is_slow(bench):
    held = bench.hold("read")
    expect(bench.page.locator("#text")).to_be_focused()
    dropped = bench.page.evaluate_handle("""() => {
        const data = new DataTransfer();
        for (const word of ['tea', 'rice']) data.items.add(new File([`# ${word}`], `${word}.md`));
        return data;
    }""")
    bench.page.dispatch_event("#text", "drop", {"dataTransfer": dropped})
    slow = bench.wait_for(held)
    bench.wait_for(held).continue_()
    bench.button("rice.md").click()
    expect(bench.box(1)).to_have_value("ভাত")
    slow.continue_()
    assert bench.download() == ("rice.as.md", "# ভাত".encode())
    bench.button("tea.md").click()
    assert bench.download() == ("tea.as.md", "# চাহ".encode())


def test_the_page_asks_about_a_file_or_says_what_is_wrong(bench):
    page, about = bench.page, bench.page.locator("#about")
    bench.open({"old.csv": "Item,Remark\ntea,café is shut\nrice,it is hot\n".encode("cp1252")})
    expect(about).to_contain_text("How was it saved?")
    bench.button("Continue").click()
    page.get_by_label("Translate").select_option("2")
    bench.button("Continue").click()
    expect(page.locator(".source")).to_have_text(["café is shut", "it is hot"])
    bench.box(1).fill("ক")
    assert bench.download()[1].decode("utf-8-sig").startswith("Item,Remark,as\ntea,café is shut,ক")

    book = openpyxl.Workbook()
    for row in ["English", "Assamese"], ["tea"]:
        book.active.append(row)
    book.create_sheet("Notes").append(["Ask the office about this"])
    cases = [
        ("empty.txt", b"", "empty.txt is empty"),
        ("numbers.txt", b"12 34\n", "has nothing to translate"),
        ("scan.pdf", b"%PDF", "cannot translate scan.pdf"),
        ("data.yaml", b"a: b", "cannot translate data.yaml"),
        ("book.xlsx", saved(book), "Left as it was: book.xlsx, sheet Notes"),
    ]
    for name, content, message in cases:
        bench.open({name: content})
        expect(about).to_contain_text(message)
        expect(about).not_to_contain_text("--")
