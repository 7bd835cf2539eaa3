"""Opening a model from its folder or from a packed file.

A packed model is unpacked and checked once, into the user's cache, and is mapped from there like
any other. The cache has a folder for each file's path, which holds that file's latest version.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from anubad.model.manifest import CORRECTIONS, Model
from anubad.model.outputs import is_packed
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import replacing
from anubad_corpora.core.progress import say

_QUIET_BYTES = 1 << 20  # a smaller file is unpacked in a moment


def open_model(path: str | os.PathLike[str]) -> Model:
    """A model whose files are whole and, if they came packed, safe to load."""
    path = Path(path)
    if not path.is_file():
        return Model.open(path)
    path.open("rb").close()  # an unreadable file is reported as that
    if not is_packed(path):
        raise AnubadError(f"{path} is not a model: give a model's folder, or a packed model")
    model = replace(_unpacked(path), packed=path.absolute())
    given, own = model.folder / CORRECTIONS, model.user_file(CORRECTIONS)
    if given.exists() and not own.exists():
        with replacing(own) as file:
            file.write(given.read_bytes())
    return model


def cache_folder() -> Path:
    """Where packed models are unpacked. It may be deleted."""
    return Path(os.environ.get("ANUBAD_CACHE") or platformdirs.user_cache_dir("anubad"), "models")


def _unpacked(path: Path) -> Model:
    status = path.stat()
    stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"
    versions = cache_folder() / hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
    folder = versions / stamp
    with suppress(AnubadError):  # it is new, or the cache is damaged
        return Model.open(folder)
    from filelock import FileLock

    from anubad.packing.unpacking import unpack

    versions.mkdir(parents=True, exist_ok=True)
    with FileLock(versions / ".lock"):
        with suppress(AnubadError):  # another process has just unpacked it
            return Model.open(folder)
        if status.st_size > _QUIET_BYTES:
            say(f"Unpacking and checking {path}, the first time only.")
        with tempfile.TemporaryDirectory(dir=versions) as scratch:
            (new := Path(scratch, stamp)).mkdir(0o700)
            unpack(path, new)
            for earlier in versions.iterdir():
                if earlier.is_dir() and earlier.name != new.parent.name:
                    shutil.rmtree(earlier, ignore_errors=True)
            new.rename(folder)
    return Model.open(folder)
