"""The page in real Chromium. Its tests share one browser and one server."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.page.workbench import Workbench
from tests.server.running import running

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def _learner(trained_starter, tmp_path_factory):
    model = shutil.copytree(trained_starter, tmp_path_factory.mktemp("page") / "smt")
    with running(model) as client:
        client.folder = model
        yield client


@pytest.fixture
def server(_learner):
    """A server of the starter model, with no corrections."""
    (_learner.folder / "corrections.tsv").unlink(missing_ok=True)
    return _learner


@pytest.fixture
def visit(browser):
    """Opens a server's page, which must raise no error and ask nothing of any other address."""
    faults, contexts = [], []

    def visit(client, context=None, **device):
        if not context:
            contexts.append(context := browser.new_context(**device))
        home, page = f"{client.base_url}/", context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: home in sent.url or faults.append(sent.url))
        page.goto(home)
        return Workbench(page)

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def bench(visit, server):
    """The shared server's page, with nothing stored in the browser."""
    return visit(server)
