import shutil
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

import anubad
from anubad_corpora.core.files import write_lines

if find_spec("starlette") is None:
    collect_ignore_glob = ["test_*.py", "page"]


@pytest.fixture(scope="session")
def client(trained_starter, tmp_path_factory):
    """A server of the starter model, shared by the tests that save no correction."""
    from tests.server.running import running

    model = shutil.copytree(trained_starter, tmp_path_factory.mktemp("served") / "smt")
    with running(model) as client:
        yield client


@pytest.fixture
def start():
    """Starts servers for one test."""
    from tests.server.running import running

    with ExitStack() as stack:
        yield lambda *folders, **options: stack.enter_context(running(*folders, **options))


@pytest.fixture(scope="session")
def neural_starter(tmp_path_factory):
    """A context model of a few lines. It translates badly, but it trains in a moment."""
    pytest.importorskip("torch")
    from tests.nmt.toy import SMALL

    folder = tmp_path_factory.mktemp("neural")
    lines = {"en": ["I drink tea.", "It rains."], "as": ["মই চাহ খাওঁ।", "বৰষুণ দিছে।"], "docs": "aa"}
    for suffix, pair in lines.items():
        write_lines(folder / f"train.{suffix}", [*pair] * 4)
    model = folder / "neural"
    anubad.train("ctx-nmt", "en-as", corpus=folder, model=model, threads=1, settings=SMALL)
    return model
