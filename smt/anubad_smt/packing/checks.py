"""Reading arrays that a stranger may have written.

Each function returns what it has checked, in the type that the kernels expect, or raises
ValueError. A shape is a size for each axis, with ANY where every size will do.
"""

from collections.abc import Mapping

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_corpora.core.vocabulary import MARKERS, Vocabulary
from anubad_smt.kernels.storage import unpack_words

Arrays = Mapping[str, Array]

ANY = -1
# No trained parameter comes near this, and sums of products of such stay finite in float32.
LARGEST = 1e6


def require(condition: object, fault: str) -> None:
    """Raise ValueError with the `fault`, unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def shaped(array: Array, kinds: str, *shape: int) -> Array:
    """An array of this shape, whose dtype is of one of numpy's `kinds`."""
    require(array.dtype.kind in kinds, f"an array has the type {array.dtype}")
    is_right = array.ndim == len(shape) and all(
        wanted in (ANY, size) for wanted, size in zip(shape, array.shape, strict=True)
    )
    require(is_right, f"an array has the shape {array.shape}")
    return array


def reals(array: Array, *shape: int, least: float = -LARGEST, most: float = LARGEST) -> Array:
    """float32 within the bounds, and so never NaN."""
    shaped(array, "f", *shape)
    require(((array >= least) & (array <= most)).all(), "a number is out of range")
    return array.astype(np.float32)


def indices(array: Array, limit: int, *shape: int) -> Array:
    """int32, from 0 to below the `limit`."""
    shaped(array, "iu", *shape)
    is_inside = not array.size or 0 <= int(array.min()) <= int(array.max()) < min(limit, 2**31)
    require(is_inside, "an index is out of range")
    return array.astype(np.int32)


def run_offsets(sizes: Array, runs: int, total: int) -> Array:
    """The offsets of so many runs, which must hold `total` items between them."""
    offsets = offsets_of(indices(sizes, total + 1, runs).astype(np.int64))
    require(offsets[-1] == total, "the runs do not add up")
    return offsets


def text(array: Array) -> Array:
    """uint8."""
    require(array.dtype == np.uint8, "text is not in bytes")
    return shaped(array, "u", ANY)


def vocabulary(array: Array) -> Vocabulary:
    """Distinct words. An empty one would take the id that `Vocabulary` keeps for no word."""
    words = unpack_words(text(array))
    listed = words.words[len(MARKERS) :]
    require(len(set(listed) - {""}) == len(listed), "a word is empty or repeated")
    return words
