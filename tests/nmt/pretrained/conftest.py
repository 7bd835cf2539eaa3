from functools import cache
from importlib.util import find_spec

import pytest

if find_spec("transformers") is None or find_spec("ctranslate2") is None:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The folder of a family's tiny model. Tests share it, so copy it to change it."""
    from tests.nmt.pretrained import tiny

    return cache(lambda family: tiny.publish(family, tmp_path_factory.mktemp(family)))
