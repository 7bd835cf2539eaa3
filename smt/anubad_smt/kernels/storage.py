"""Named arrays in one file that loads by mapping, in time that does not depend on its size.

The file is a line of magic, a line of JSON that gives each array's name, dtype and shape, and
then the arrays' bytes, each starting at a multiple of 64. It ends with a digest of all that.
An array that is only ever read whole may be compressed, and then its size follows its shape.

Kernels trust a file's indices, so every file is checked once before it is used. The files of a
model are checked against its manifest, and any other file against the digest at its end.
"""

import json
import math
import mmap
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.compression import COMPRESSED, from_planes, to_planes, zstd
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM, replacing
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import Vocabulary, vocabulary_from_bytes

FORMAT = 2  # 1 has no compressed arrays
_ALIGNMENT = 64
_DIGEST_BYTES = 8
_LEVEL = 1  # of Zstandard


class Streamed(NamedTuple):
    """An array too large to hold, given as its consecutive pieces."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Iterable[Array]


def save_arrays(
    path: Path, kind: str, arrays: Mapping[str, Array | Streamed], compressed: Collection[str] = ()
) -> None:
    """Write the arrays, whole or not at all. `kind` says what the file is, such as "bitext".

    The arrays that `compressed` names will not be mapped, but unpacked into memory on loading.
    """
    check_mappable(path)
    digest = xxhash.xxh3_64()
    with replacing(path) as file:
        for piece in _pieces(kind, arrays, compressed):
            digest.update(piece)
            file.write(piece)
        file.write(digest.digest())


def check_mappable(path: Path) -> None:
    """Refuse a compressed name or standard output, neither of which could be mapped."""
    if path.suffix.lower() in COMPRESSED or path == STANDARD_STREAM:
        raise AnubadError(f"cannot write {path}: a model is mapped, so it must be a plain file")


def starts_with(path: Path, magic: bytes) -> bool:
    """Whether `path` is a regular file that begins with these bytes."""
    if not path.is_file():  # a look at a pipe would consume it
        return False
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def is_ours(path: Path) -> bool:
    """Whether the file has this format, of whatever kind."""
    return starts_with(path, b"anubad ")


def load_arrays(path: Path, kind: str, standalone: bool = False) -> dict[str, Array]:
    """Map the file. A `standalone` one, which no manifest lists, is first read to check it."""
    path.stat()  # a missing file is reported as missing, and not as being of another kind
    if not starts_with(path, f"anubad {kind} ".encode()):
        raise AnubadError(f"{path} is not an Anubad {kind}")
    with path.open("rb") as file:
        # A private mapping is writable, so kernels compile once for fresh and loaded arrays.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    try:
        if int(content.readline().split()[-1]) > FORMAT:
            raise AnubadError(f"{path} was written by a newer Anubad; upgrade to read it")
        if standalone and not _is_intact(content):
            raise ValueError("the digest differs")
        return _map_arrays(content)
    except (ValueError, TypeError, AttributeError, zstd.ZstdError) as error:
        raise AnubadError(f"{path} is truncated or damaged; copy or train it again") from error


def pack_words(vocabulary: Vocabulary) -> Array:
    """A vocabulary as an array to store: UTF-8, with a word on each line."""
    return np.frombuffer("\n".join(vocabulary.words).encode(), np.uint8)


def unpack_words(packed: Array) -> Vocabulary:
    """The inverse of `pack_words`. No word can be added to it, but to its `copy`."""
    return vocabulary_from_bytes(packed.tobytes())


def save_bitext(path: Path, bitext: Bitext) -> None:
    """Write a parallel corpus as word ids, with its two vocabularies."""
    arrays = {
        "source": bitext.source.values,
        "source_offsets": bitext.source.offsets,
        "target": bitext.target.values,
        "target_offsets": bitext.target.offsets,
        "source_words": pack_words(bitext.source_words),
        "target_words": pack_words(bitext.target_words),
    }
    save_arrays(path, "bitext", arrays, compressed=arrays)


def load_bitext(path: Path) -> Bitext:
    """Read a file that `save_bitext` wrote."""
    arrays = load_arrays(path, "bitext")
    return Bitext(
        Ragged(arrays["source"], arrays["source_offsets"]),
        Ragged(arrays["target"], arrays["target_offsets"]),
        unpack_words(arrays["source_words"]),
        unpack_words(arrays["target_words"]),
    )


def _pieces(
    kind: str, arrays: Mapping[str, Array | Streamed], compressed: Collection[str]
) -> Iterator[bytes | memoryview]:
    index, stored = dict[str, list[object]](), dict(arrays)
    for name, array in arrays.items():
        index[name] = [np.lib.format.dtype_to_descr(array.dtype), array.shape]
        if name in compressed and not isinstance(array, Streamed):
            packed = zstd.compress(to_planes(array).reshape(-1).data, _LEVEL)
            stored[name] = np.frombuffer(packed, np.uint8)
            index[name].append(len(packed))
    header = f"anubad {kind} {FORMAT}\n{json.dumps(index)}\n".encode()
    yield header
    written = len(header)
    for array in stored.values():
        yield bytes(-written % _ALIGNMENT)
        written = 0
        for piece in array.pieces if isinstance(array, Streamed) else [array]:
            yield np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
            written += piece.nbytes


def _map_arrays(content: mmap.mmap) -> dict[str, Array]:
    arrays, index = {}, json.loads(content.readline())
    offset = content.tell()
    for name, (description, shape, *packed) in index.items():
        offset += -offset % _ALIGNMENT
        dtype = np.lib.format.descr_to_dtype(description)
        size = packed[0] if packed else math.prod(shape) * dtype.itemsize
        if packed:
            planes = zstd.decompress(memoryview(content)[offset : offset + size])
            arrays[name] = from_planes(planes, dtype, shape)
        else:
            arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
        offset += size
    return arrays


def _is_intact(content: mmap.mmap) -> bool:
    return xxhash.xxh3_64_digest(memoryview(content)[:-_DIGEST_BYTES]) == content[-_DIGEST_BYTES:]
