import shutil
from pathlib import Path

import pytest

import anubad
from anubad.moses.exporting import Exporter
from anubad.moses.importing import import_moses
from anubad.packing import opening


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Unpacked models go here. The compiled kernels stay in the user's cache."""
    monkeypatch.setattr(opening, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The frozen models of format 2, and one that was exported from them and imported."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).parents[1] / "frozen/format-2/models.tar.xz", folder)
    Exporter(folder / "smt", 1).write(folder / "exported")
    import_moses(folder / "exported/moses.ini", folder / "moses", "en-as")
    return folder


@pytest.fixture
def packed(trained_starter, tmp_path):
    """The starter model as one file."""
    return anubad.pack(trained_starter, tmp_path / "starter.anubad").path
