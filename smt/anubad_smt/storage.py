"""Named arrays in one file that loads by mapping, in time that does not depend on its size.

The file is a line of magic, a line of JSON that gives each array's name, dtype and shape, and
then the arrays' bytes, each starting at a multiple of 64.
"""

import json
import math
import mmap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import replacing
from anubad_corpora.ragged import Array
from anubad_corpora.vocabulary import MARKERS, Vocabulary

FORMAT = 1
_ALIGNMENT = 64


class Streamed(NamedTuple):
    """An array too large to hold, given as its consecutive pieces."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Iterable[Array]


def save_arrays(path: Path, kind: str, arrays: Mapping[str, Array | Streamed]) -> None:
    index = {name: [np.lib.format.dtype_to_descr(a.dtype), a.shape] for name, a in arrays.items()}
    with replacing(path) as file:
        written = file.write(f"anubad {kind} {FORMAT}\n{json.dumps(index)}\n".encode())
        for array in arrays.values():
            written += file.write(bytes(-written % _ALIGNMENT))
            for piece in array.pieces if isinstance(array, Streamed) else [array]:
                written += file.write(np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data)


def is_kind(path: Path, kind: str) -> bool:
    magic = f"anubad {kind} ".encode()
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def load_arrays(path: Path, kind: str) -> dict[str, Array]:
    if not is_kind(path, kind):
        raise AnubadError(f"{path} is not an Anubad {kind}")
    with path.open("rb") as file:
        # A private mapping is writable, so kernels compile once for fresh and loaded arrays.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    arrays = {}
    try:
        if int(content.readline().split()[-1]) > FORMAT:
            raise AnubadError(f"{path} was written by a newer Anubad; upgrade to read it")
        index = json.loads(content.readline())
        offset = content.tell()
        for name, (description, shape) in index.items():
            offset += -offset % _ALIGNMENT
            dtype = np.lib.format.descr_to_dtype(description)
            arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
    except (ValueError, TypeError, AttributeError) as error:
        raise AnubadError(f"{path} is truncated or damaged") from error
    return arrays


def pack_words(vocabulary: Vocabulary) -> Array:
    return np.frombuffer("\n".join(vocabulary.words).encode(), np.uint8)


def unpack_words(packed: Array) -> Vocabulary:
    return Vocabulary(packed.tobytes().decode().split("\n")[len(MARKERS) :])
