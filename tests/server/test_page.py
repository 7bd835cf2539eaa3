"""The page, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from anubad import Translator

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a server's page, which must raise no error and ask nothing of any other address."""
    faults, pages = [], []

    def visit(client, **device):
        home, page = f"{client.base_url}/", browser.new_page(**device)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.goto(home)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert not faults


def shows(page, *sentences):
    expect(page.locator(".sentence > p")).to_have_text(list(sentences))


def test_typing_pointing_and_markup(visit, client):
    page = visit(client)
    page.locator("#text").press_sequentially("I drink tea.")
    shows(page, client.translate("I drink tea."))

    markup = '<img src=x onerror="alert(1)"> <b>😀</b>'
    page.fill("#text", f"{markup}\n😀 ZX9 rice")
    shows(page, *client.translate([markup, "😀 ZX9 rice"]))
    assert page.locator("main img, main b").count() == 0
    page.locator(".phrase", has_text="ভাত").hover()
    expect(page.locator("mark")).to_have_text("rice")

    page.fill("#text", "Жук rice %s 12")
    expect(page.locator(".sentence")).to_have_count(1)
    expect(page.locator('.phrase[data-origin="unknown"]')).to_have_text("Жук")


def test_choosing_saving_and_undoing_by_keyboard(visit, start, starter_model):
    client, source = start(starter_model), "My brother is going to the market."
    page, before = visit(client), client.translate(source)
    page.fill("#text", source)
    shows(page, before)
    pieces = Translator(starter_model).trace([source])[0].pieces
    piece = next(piece for piece in pieces if any(piece.alternatives) and piece.source)
    page.keyboard.press("Tab")  # to Copy
    page.keyboard.press("Tab")
    for _ in pieces:
        if before[slice(*piece.target)] in page.locator(":focus").inner_text():
            break
        page.keyboard.press("ArrowRight")
    expect(page.locator("mark", has_text=source[slice(*piece.source[0])])).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("menuitem").first).to_be_focused()
    page.keyboard.press("Enter")
    chosen = page.locator(".sentence > p").inner_text()
    assert chosen != before

    for key in ("Tab", "Tab", "Enter"):  # past Edit, to Save correction
        page.keyboard.press(key)
    expect(page.locator("summary")).to_have_text("1 correction")
    expect(page.locator('.phrase[data-origin="correction"]')).to_be_focused()
    assert Translator(starter_model).corrections() == [(source, chosen)]

    for key in ("Tab", "Tab", "Enter"):  # to Undo
        page.keyboard.press(key)
    shows(page, before)
    assert Translator(starter_model).corrections() == []


def test_a_key_and_an_edit_on_a_phone(visit, start, starter_model):
    phone = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    page = visit(start(starter_model, api_key="secret"), **phone)
    page.get_by_label("API key").fill("secret")
    page.get_by_text("Unlock").tap()
    page.fill("#text", "Open the gate")
    page.locator(".phrase").last.tap()
    page.get_by_text("Edit the sentence…").tap()
    page.get_by_label("Your translation").fill("<i>গেটখন</i> খোলক")

    page.fill(
        "#text", f"Open the gate\nhttps://example.org/{'a' * 80}"
    )  # the edit must outlast this
    expect(page.locator(".sentence")).to_have_count(2)
    page.get_by_text("Save correction").tap()
    expect(page.locator(".sentence > p").first).to_have_text("<i>গেটখন</i> খোলক")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_dropping_and_opening_files(visit, client):
    page = visit(client)
    expect(page.locator("#text")).to_be_focused()
    dropped = page.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File(['tea'], 'a.txt')); return d; }"
    )
    page.dispatch_event("#text", "drop", {"dataTransfer": dropped})
    shows(page, "চাহ")

    file = {"name": "a.md", "mimeType": "text/markdown", "buffer": b"# tea\n"}
    page.set_input_files("#file", file)
    with page.expect_download() as download:
        page.get_by_text("Download the translation of a.md").click()
    assert download.value.suggested_filename == "a.as.md"
    assert download.value.path().read_text(encoding="utf-8") == "# চাহ\n"


def test_two_engines_stand_side_by_side(visit, start, trained_starter, neural_starter):
    client = start(trained_starter, neural_starter)
    page = visit(client)
    page.fill("#text", "I drink tea.\nWe walk home.")
    expected = [
        client.translate("I drink tea.\nWe walk home.", model=m) for m in ("model", "neural")
    ]
    shows(page, *"\n".join(expected).split("\n"))
    left, right = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    expect(page.locator(".pane").last.locator(".context bdi")).to_have_text(
        expected[1].split("\n")[0]
    )
    expect(page.locator(".context")).to_have_count(1)
