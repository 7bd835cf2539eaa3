"""Reviewing typed text in the grid."""

import re

from playwright.sync_api import expect

from anubad import Translator

TEA, BROTHER = "I drink tea.", "My brother is going to the market."


def test_text_stays_text_and_a_phrase_shows_its_source(bench, server):
    markup, page = '<img src=x onerror="alert(1)"> <b>😀</b>', bench.page
    bench.type(markup, "😀 ZX9 rice")
    expect(bench.box(1)).to_have_value(server.translate(markup))
    bench.confirm(1, "<i>ক</i>")
    expect(page.locator("#corrections li")).to_contain_text("<i>ক</i>")
    assert page.locator("main img, main b, main i").count() == 0
    bench.box(1).focus()
    page.locator(".phrase", has_text="ভাত").hover(force=True)
    expect(bench.rows.nth(1).locator(".source .lit")).to_have_text("rice")


def test_an_alternative_is_chosen_and_confirmed_by_keyboard(bench, server):
    page, before = bench.page, server.translate(BROTHER)
    bench.type(BROTHER, TEA)
    (trace,) = server.ask(BROTHER, "/page/trace", model="smt").json()
    phrase = next(one for one in trace["phrases"] if one["alternatives"] and one["source"])
    bench.box(1).press("Home")
    while bench.box(1).evaluate("box => box.selectionStart") <= phrase["start"]:
        page.keyboard.press("ArrowRight")
    expect(page.locator(".source .lit").first).to_have_text(BROTHER[slice(*phrase["source"][0])])
    for key in ("Tab", "Tab", "Enter"):  # past Confirm, to the first alternative
        page.keyboard.press(key)
    expect(bench.box(1)).to_be_focused()
    chosen = bench.box(1).input_value()
    assert chosen != before and phrase["alternatives"][0] in chosen
    page.keyboard.press("Enter")
    expect(bench.box(2)).to_be_focused()
    expect(page.locator("#summary")).to_contain_text("1 of 2 confirmed")
    assert Translator(server.folder).corrections() == [(BROTHER, chosen)]


def test_confirming_improves_the_rows_below_but_not_an_edited_one(bench):
    page, long = bench.page, "I drink zorblax with my brother in the {}."
    bench.type("zorblax", "I drink zorblax.", "I eat zorblax.", TEA)
    expect(bench.rows.nth(1).locator(".mark").first).to_be_visible()
    page.select_option("#filter", "doubtful")
    expect(page.locator(".source")).to_have_count(3)
    bench.box(3).fill("মোৰ")
    bench.box(1).fill("পানীয়")
    bench.box(1).press("Enter")
    expect(page.locator(".source", has_text=re.compile("^zorblax"))).to_have_count(0)
    page.select_option("#filter", "all")
    expect(bench.rows.nth(1).locator(".taught")).to_contain_text("পানীয়")
    expect(bench.box(3)).to_have_value("মোৰ")

    bench.type(long.format("morning"), long.format("evening"))
    bench.confirm(1, "ক খ গ")
    expect(bench.rows.nth(1).locator(".match")).to_contain_text("% match")
    expect(page.locator(".matches .differs").first).to_have_text("morning")
    page.locator(".matches button").first.click()
    expect(bench.box(2)).to_have_value("ক খ গ")


def test_undo_removes_that_very_correction_once_and_can_be_reversed(bench, server):
    def saved():
        return [target for _, target in Translator(server.folder).corrections()]

    bench.type(TEA, BROTHER)
    bench.confirm(2, "গ")
    bench.confirm(1, "ক")
    bench.box(1).fill("খ")
    bench.button("Confirm 1").dblclick(delay=150)
    expect(bench.page.locator("#corrections summary")).to_have_text("3 corrections")
    bench.page.click("#corrections summary")
    bench.page.locator("#corrections li").nth(1).get_by_text("Undo").dblclick(delay=150)
    expect(bench.page.locator("#corrections summary")).to_have_text("2 corrections")
    assert saved() == ["গ", "খ"]
    bench.button("Restore").click()
    expect(bench.messages).to_contain_text("is back")
    assert saved() == ["গ", "ক", "খ"]

    bench.button("Undo 2").dblclick(delay=150)
    expect(bench.rows.nth(1).locator(".status")).to_have_text("Edited")
    expect(bench.box(2)).to_have_value("গ")
    assert saved() == ["ক", "খ"]


def test_focus_and_composition_outlast_an_arriving_translation(bench):
    page = bench.page
    bench.type(TEA, BROTHER)
    held, keys = bench.hold("split"), page.context.new_cdp_session(page)
    page.fill("#text", f"It rains.\n{TEA}\n{BROTHER}")
    bench.box(2).fill("মোৰ ")
    keys.send("Input.imeSetComposition", {"text": "bha", "selectionStart": 3, "selectionEnd": 3})
    bench.wait_for(held).continue_()
    expect(bench.rows.first.locator(".confidence")).to_be_visible()
    expect(bench.rows).to_have_count(3)
    enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    keys.send("Input.dispatchKeyEvent", enter)  # it chooses the word, and confirms nothing
    keys.send("Input.insertText", {"text": "ভাই"})
    page.keyboard.type("!")
    expect(bench.box(3)).to_be_focused()
    expect(bench.box(3)).to_have_value("মোৰ ভাই!")
    expect(page.locator(".row .status")).to_have_text(["Edited"])


def test_5000_rows_are_all_there_but_few_are_drawn(bench):
    bench.hold("trace")
    bench.open({"long.txt": "\n".join(f"Cup {n}" for n in range(1, 5001)).encode()})
    expect(bench.page.locator("#summary")).to_contain_text("0 of 5,000 confirmed")
    expect(bench.page.locator("#progress:indeterminate")).to_have_count(0)
    bench.box(1).fill("ক")
    bench.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(bench.page.locator(".source").last).to_have_text("Cup 5000")
    assert bench.rows.count() < 40
    bench.page.keyboard.type("!")
    expect(bench.box(1)).to_have_value("ক!")


def test_a_key_is_asked_for_plainly_and_the_grid_fits_a_phone(visit, start, starter_model):
    phone = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    bench = visit(start(starter_model, api_key="secret"), **phone)
    for key, asked in ("guess", "This server needs a key."), ("secret", "That is not the key."):
        expect(bench.page.locator("#why")).to_have_text(asked)
        expect(bench.page.locator(".message.problem")).to_have_count(0)
        bench.page.get_by_label("Key", exact=True).fill(key)
        bench.page.keyboard.press("Enter")  # two taps this quick would be one double tap
    bench.type("Open the gate", f"https://example.org/{'a' * 80}")
    bench.box(1).fill("গেটখন খোলক")
    bench.button("Confirm 1").tap()
    expect(bench.page.locator("#summary")).to_contain_text("1 of 2 confirmed")
    assert bench.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_network_shows_its_context_and_the_other_model(visit, start, server, neural_starter):
    bench = visit(start(neural_starter, server.folder))
    bench.type("Tea rains.", "I drink it.")  # which are not in the translation memory
    bench.box(2).focus()
    expect(bench.page.locator("section.context bdi")).to_have_text(bench.box(1).input_value())
    bench.page.locator(".others button", has_text="smt").click()
    expect(bench.box(2)).to_have_value(server.translate("I drink it."))
