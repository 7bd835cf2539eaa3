"""The container of a packed model: a line of magic, and then one Zstandard stream of records.

A record is a line of JSON, `[header, {name: [dtype, shape]}]`, and then those arrays. An array is
stored in byte planes: the first byte of every item, then the second, and so on. The high bytes
are alike, so they compress well.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn

import numpy as np

from anubad.model.manifest import NewerFormatError
from anubad.model.memory_limit import memory_limit
from anubad.model.outputs import PACK_MAGIC
from anubad_corpora.core.compression import from_planes, to_planes, zstd
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array

VERSION = 1
# A stream may hold so many times the file's size, and so much more. A real one holds 3 to 5 times.
MOST_EXPANSION, FREE_BYTES = 20, 32 << 20

_DTYPES = ("|b1", "|u1", "|i1", "<u2", "<u4", "<u8", "<i4", "<i8", "<f4")
_LONGEST_LINE, _MOST_RECORDS = 1 << 22, 200
_MEMORY_PER_BYTE = 4  # a record's planes, its arrays, and what is made of them
_WINDOW_BITS = 27  # long enough to find a vocabulary again in a later file
_LEVEL = 9


class Record(NamedTuple):
    """Some JSON, and the arrays that go with it."""

    header: Any
    arrays: Mapping[str, Array]


def write_records(file: BinaryIO, records: Iterable[Record]) -> None:
    """Write a whole archive."""
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: _LEVEL,
        zstd.CompressionParameter.window_log: _WINDOW_BITS,
        zstd.CompressionParameter.enable_long_distance_matching: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    file.write(PACK_MAGIC + b"%d\n" % VERSION)
    with zstd.ZstdFile(file, "w", options=options) as stream:
        for header, arrays in records:
            index = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
            stream.write(json.dumps([header, index]).encode() + b"\n")
            for array in arrays.values():
                for plane in to_planes(array):
                    stream.write(plane.data)
                    stream.flush()  # a new block, with codes of its own


def read_records(path: Path) -> Iterator[Record]:
    """An archive's records. Raises ValueError if it is malformed, or holds more than it may."""
    room = MOST_EXPANSION * path.stat().st_size + FREE_BYTES
    with path.open("rb") as file:
        if int(file.readline(len(PACK_MAGIC) + 8).removeprefix(PACK_MAGIC)) != VERSION:
            raise NewerFormatError(f"{path} was packed by a newer Anubad; upgrade to read it")
        try:
            with zstd.ZstdFile(file) as stream:
                for _ in range(_MOST_RECORDS):
                    if not (line := stream.readline(_LONGEST_LINE)):
                        return
                    header, index = json.loads(line)
                    sizes = {name: _size(*described) for name, described in index.items()}
                    if (room := room - len(line) - sum(sizes.values())) < 0:
                        _refuse(f"it unpacks to over {MOST_EXPANSION} times its size")
                    if _MEMORY_PER_BYTE * sum(sizes.values()) > memory_limit():
                        raise AnubadError(f"{path} is too large to unpack in this much memory")
                    arrays = {n: _array(stream.read(sizes[n]), *index[n]) for n in index}
                    yield Record(header, arrays)
        except (zstd.ZstdError, EOFError) as error:
            raise ValueError("it is cut short or altered") from error
    _refuse("it has too many files")


def _size(dtype: str, shape: list[int]) -> int:
    """In bytes."""
    if dtype not in _DTYPES or len(shape) > 2 or any(type(n) is not int or n < 0 for n in shape):
        _refuse("an array has a type or a shape that no model has")
    return math.prod(shape) * np.dtype(dtype).itemsize


def _array(planes: bytes, dtype: str, shape: list[int]) -> Array:
    array = from_planes(planes, np.dtype(dtype), shape)
    if dtype == "|b1":  # any other byte than 0 or 1 is undefined as a truth value
        np.minimum(array.view(np.uint8), 1, out=array.view(np.uint8))
    return array


def _refuse(fault: str) -> NoReturn:
    raise ValueError(fault)
