import shutil

import pytest

import anubad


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
