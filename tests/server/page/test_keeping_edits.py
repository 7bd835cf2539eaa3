"""No edit is lost, and no failure is hidden."""

from playwright.sync_api import expect

import anubad
from anubad_corpora.core.files import write_lines

TEA, RAIN = "I drink tea.", "It rains."


def test_an_edit_outlasts_typing_a_reload_and_another_tab(bench, visit, server):
    bench.type(TEA)
    bench.box(1).fill("ক")
    bench.type("Then I drink tea.")
    expect(bench.page.locator("#strays li")).to_contain_text("ক")
    bench.type(RAIN, TEA)
    bench.box(2).press("End")
    bench.page.keyboard.type("!")
    bench.page.once("dialog", lambda dialog: dialog.accept())
    bench.page.reload()
    expect(bench.box(2)).to_have_value("ক!")

    other = visit(server, bench.page.context)
    other.box(1).fill("খ")
    bench.box(2).fill("গ")
    expect(bench.box(1)).to_have_value("খ")
    expect(other.box(2)).to_have_value("গ")
    other.button("Discard my edit").click()
    expect(bench.box(1)).to_have_value(server.translate(RAIN))
    other.button("Undo").click()
    expect(bench.box(1)).to_have_value("খ")


def test_switching_the_pair_offers_to_swap_and_keeps_the_edits(visit, start, server, tmp_path):
    for suffix, lines in {"en": [TEA, RAIN], "as": ["মই চাহ খাওঁ।", "বৰষুণ দিছে।"]}.items():
        write_lines(tmp_path / f"train.{suffix}", lines)
    anubad.train("smt", "as-en", corpus=tmp_path, model=tmp_path / "back", threads=1)
    bench = visit(start(server.folder, tmp_path / "back"))
    bench.type(TEA)
    bench.box(1).fill("বৰষুণ দিছে।")
    bench.page.select_option("#model", "back")
    bench.button("Swap").click()
    expect(bench.page.locator("#text")).to_have_value("বৰষুণ দিছে।")
    expect(bench.box(1)).to_have_value(RAIN)
    bench.page.select_option("#model", "smt")
    expect(bench.page.locator("#text")).to_have_value(TEA)
    expect(bench.box(1)).to_have_value("বৰষুণ দিছে।")


def test_a_stopped_server_gives_a_message_in_view_and_no_false_success(bench, server):
    page, lines = bench.page, [f"Cup {n}" for n in range(1, 13)]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    bench.type(*lines[:8])
    page.route("**/page/*", lambda route: route.abort("connectionrefused"))
    bench.box(8).fill("ক")
    bench.box(8).press("Enter")
    expect(page.get_by_text("The server does not answer.")).to_be_in_viewport()
    expect(bench.rows.nth(7).locator(".status")).to_have_text("Not learned yet")
    page.fill("#text", "\n".join(lines))
    bench.button("Copy").click()
    expect(page.get_by_text("Not copied")).to_be_in_viewport()

    page.unroute("**/page/*")
    page.reload()  # the confirmation is still sent
    expect(page.locator("#summary")).to_contain_text("1 of 12 confirmed")
    bench.button("Copy").click()
    expect(bench.messages).to_contain_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert copied == server.translate(lines) and copied[7] == "ক"


def test_a_hung_server_gives_a_retry(bench):
    bench.type(TEA)
    bench.page.clock.install()
    held = bench.hold("learn")
    bench.box(1).press("Enter")
    bench.wait_for(held)
    bench.page.clock.fast_forward(11_000)
    expect(bench.messages).to_contain_text("slow to answer")
    expect(bench.page.locator("#summary")).to_contain_text("0 of 1 confirmed")
    bench.button("Retry").click()
    bench.wait_for(held).continue_()
    expect(bench.page.locator("#summary")).to_contain_text("1 of 1 confirmed")
    expect(bench.page.locator("#trouble")).to_be_empty()
