"""The report and `explain --html`, in real Chromium."""

import shutil

import pytest

from tests.inspection.test_views import run

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
# An alignment grid cannot wrap, and scrolls within its own box.
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll('.wide:not(:has(.grid))')]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.textContent.slice(0, 80))"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
def test_nothing_needs_scrolling_sideways(trained_starter):
    sentence = f"My brother is going to https://example.org/{'long' * 30} in the market today."
    pages = [run("info", trained_starter, "--html")]
    pages.append(run("explain", trained_starter, "--html", sentence))
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]).new_page()
        for content in pages:
            page.set_content(content)
            for width in (320, 800, 1280):
                page.set_viewport_size({"width": width, "height": 700})
                assert page.evaluate(TOO_WIDE) == [], width
