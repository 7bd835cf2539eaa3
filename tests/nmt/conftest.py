from importlib.util import find_spec

import pytest

if find_spec("torch") is None:
    collect_ignore_glob = ["*test_*.py"]


@pytest.fixture(autouse=True)
def one_thread():
    """The networks here are so small that a second thread only adds waiting."""
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A default context model of the pronoun task, and the folder that holds its corpus."""
    from tests.nmt import toy

    folder = tmp_path_factory.mktemp("pronouns")
    toy.write_corpus(folder / "corpus")
    return toy.train(folder), folder
