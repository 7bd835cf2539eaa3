"""Compressed files, and a limit on how far one may expand."""

import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# Text shrinks 3 to 10 times, and repetitive XML about 50 times.
MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 200, 256 << 20


def open_unpacked(path: Path) -> BinaryIO:
    """Open a file for reading, and decompress it if its extension says that it is compressed."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:  # an open member keeps the file open
            return cast(BinaryIO, archive.open(_only_member(archive)))
    return open_compressed(path, "rb") if path.suffix.lower() in COMPRESSED else path.open("rb")


def open_compressed(file: Path | BinaryIO, mode: Literal["rb", "wb"]) -> BinaryIO:
    """Open a file in whichever compression its name or its first bytes show, if any."""
    from xopen import xopen  # slow to import, and most commands meet no such file

    return xopen(file, mode, threads=0)


def plain_name(path: Path) -> str:
    """The name that the file would have once it was unpacked."""
    if path.suffix.lower() == ".zip":
        with read_errors(path), zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive).filename).name
    return path.stem if path.suffix.lower() in COMPRESSED else path.name


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse a decompression bomb. The sizes are in bytes."""
    if unpacked > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed):
        raise AnubadError(f"{name} expands to over {MAX_EXPANSION} times its size")


def to_planes(array: Array) -> Array:
    """uint8 [byte of an item, item]. Numbers' high bytes are alike, so planes compress well."""
    return np.ascontiguousarray(array.ravel().view(np.uint8).reshape(-1, array.itemsize).T)


def from_planes(planes: bytes, dtype: np.dtype[Any], shape: list[int]) -> Array:
    """The inverse of `to_planes`. Raises ValueError if there are too few bytes or too many."""
    array = np.empty(shape, dtype)
    items = array.reshape(-1).view(np.uint8).reshape(array.size, dtype.itemsize)
    for byte, plane in enumerate(np.frombuffer(planes, np.uint8).reshape(items.shape[::-1])):
        items[:, byte] = plane
    return array


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    """Turn any failure to read the file into an error that names it."""
    try:
        yield
    except Exception as error:  # each decompressor raises different types
        reason = getattr(error, "strerror", None) or error
        raise AnubadError(f"cannot read {path}: {reason}") from error


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [member for member in archive.infolist() if not member.is_dir()]
    files = [member for member in files if not Path(member.filename).name.startswith(".")]
    if len(files) != 1:
        raise AnubadError(f"it holds {len(files)} files, not one; unpack it first")
    return files[0]
