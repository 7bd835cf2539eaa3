import shutil

import pytest

import anubad
from tests.translator.corpora import write_corpus


@pytest.fixture(scope="session")
def trained_starter(tmp_path_factory):
    """A phrase-based model of the starter corpus, shared by all tests: never write to it."""
    folder = tmp_path_factory.mktemp("starter") / "model"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder.parent)  # away from any corpora/en-as of the developer's
        anubad.train("smt", "en-as", model=folder)
    return folder


@pytest.fixture
def starter_model(trained_starter, tmp_path):
    """A copy of that model for one test to change."""
    return shutil.copytree(trained_starter, tmp_path / "model")


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    """300 short English-Assamese pairs in documents, for tests that train many times."""
    return write_corpus(tmp_path_factory.mktemp("toy") / "corpus", "en", "as")
