"""Named arrays in one file that loads by mapping, in time that does not depend on its size.

The file is a line of magic, a line of JSON that gives each array's name, dtype and shape, and
then the arrays' bytes, each starting at a multiple of 64. It ends with a digest of all that.

Kernels trust a file's indices, so a file that no model folder vouches for must match its digest.
To spare reading it every time, the last milliseconds of its modification time are set from the
digest. Any later write disturbs them, and only then is the whole file read.
"""

import json
import math
import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import COMPRESSED, STANDARD_STREAM, replacing
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import StoredVocabulary, Vocabulary

FORMAT = 1
_ALIGNMENT = 64
_BITEXT = ("source", "source_offsets", "target", "target_offsets", "source_words", "target_words")
_DIGEST_BYTES = 8
_SEAL_PERIOD, _SEAL_STEP = 10_000_000, 100  # nanoseconds; NTFS keeps no finer time


class Streamed(NamedTuple):
    """An array too large to hold, given as its consecutive pieces."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Iterable[Array]


def save_arrays(path: Path, kind: str, arrays: Mapping[str, Array | Streamed]) -> None:
    check_mappable(path)
    digest = xxhash.xxh3_64()
    with replacing(path) as file:
        for piece in _pieces(kind, arrays):
            digest.update(piece)
            file.write(piece)
        file.write(digest.digest())
    if path.is_file():
        status = path.stat()
        sealed = status.st_mtime_ns - (status.st_mtime_ns - _seal(digest.digest())) % _SEAL_PERIOD
        with suppress(OSError):  # an unsealed file only loads more slowly
            os.utime(path, ns=(status.st_atime_ns, sealed))


def check_mappable(path: Path) -> None:
    if path.suffix.lower() in COMPRESSED or path == STANDARD_STREAM:
        raise AnubadError(f"cannot write {path}: a model is mapped, so it must be a plain file")


def starts_with(path: Path, magic: bytes) -> bool:
    if not path.is_file():  # a look at a pipe would consume it
        return False
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def is_ours(path: Path) -> bool:
    return starts_with(path, b"anubad ")


def load_arrays(path: Path, kind: str, standalone: bool = False) -> dict[str, Array]:
    """Map the file. A `standalone` one, outside any model folder, is checked for damage."""
    status = path.stat()
    if not starts_with(path, f"anubad {kind} ".encode()):
        raise AnubadError(f"{path} is not an Anubad {kind}")
    with path.open("rb") as file:
        # A private mapping is writable, so kernels compile once for fresh and loaded arrays.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    try:
        if int(content.readline().split()[-1]) > FORMAT:
            raise AnubadError(f"{path} was written by a newer Anubad; upgrade to read it")
        if standalone and not _is_intact(content, status.st_mtime_ns):
            raise ValueError("the digest differs")
        return _map_arrays(content)
    except (ValueError, TypeError, AttributeError) as error:
        raise AnubadError(f"{path} is truncated or damaged; copy or train it again") from error


def pack_words(vocabulary: Vocabulary) -> Array:
    return np.frombuffer("\n".join(vocabulary.words).encode(), np.uint8)


def unpack_words(packed: Array) -> Vocabulary:
    return StoredVocabulary(packed.tobytes())


def save_bitext(path: Path, bitext: Bitext) -> None:
    arrays = [*bitext.source, *bitext.target, *map(pack_words, bitext[2:])]
    save_arrays(path, "bitext", dict(zip(_BITEXT, arrays, strict=True)))


def load_bitext(path: Path) -> Bitext:
    arrays = list(map(load_arrays(path, "bitext").__getitem__, _BITEXT))
    return Bitext(Ragged(*arrays[:2]), Ragged(*arrays[2:4]), *map(unpack_words, arrays[4:]))


def _pieces(kind: str, arrays: Mapping[str, Array | Streamed]) -> Iterator[bytes | memoryview]:
    index = {name: [np.lib.format.dtype_to_descr(a.dtype), a.shape] for name, a in arrays.items()}
    header = f"anubad {kind} {FORMAT}\n{json.dumps(index)}\n".encode()
    yield header
    written = len(header)
    for array in arrays.values():
        yield bytes(-written % _ALIGNMENT)
        written = 0
        for piece in array.pieces if isinstance(array, Streamed) else [array]:
            yield np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
            written += piece.nbytes


def _map_arrays(content: mmap.mmap) -> dict[str, Array]:
    arrays, index = {}, json.loads(content.readline())
    offset = content.tell()
    for name, (description, shape) in index.items():
        offset += -offset % _ALIGNMENT
        dtype = np.lib.format.descr_to_dtype(description)
        arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return arrays


def _is_intact(content: mmap.mmap, modified: int) -> bool:
    digest = content[-_DIGEST_BYTES:]
    if modified % _SEAL_PERIOD == _seal(digest):
        return True
    return xxhash.xxh3_64_digest(memoryview(content)[:-_DIGEST_BYTES]) == digest


def _seal(digest: bytes) -> int:
    """Never 0, which is all that a file system with coarse times would keep."""
    return (int.from_bytes(digest) % (_SEAL_PERIOD // _SEAL_STEP - 1) + 1) * _SEAL_STEP
