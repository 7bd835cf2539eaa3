"""Gap coding: the children of each trie node, rising, as the differences between them."""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.packing.checks import ANY, indices, require, run_offsets
from anubad_smt.phrases.quantised import narrow


def to_gaps(parents: Array, children: Array, parent_count: int) -> tuple[Array, Array]:
    """Each parent's number of children, and how many values each child skips.

    The pairs must be distinct, and sorted by parent and then by child.
    """
    is_first = np.diff(parents, prepend=-1) != 0
    gaps = np.where(is_first, children, np.diff(children, prepend=0) - 1)
    return narrow(np.bincount(parents, minlength=parent_count)), narrow(gaps)


def from_gaps(sizes: Array, gaps: Array, parent_count: int, limit: int) -> tuple[Array, Array]:
    """The inverse, as int32. Whatever the input, the pairs are distinct, sorted and in range."""
    steps = indices(gaps, limit, ANY).astype(np.int64) + 1
    offsets = run_offsets(sizes, parent_count, len(steps))
    parents = np.repeat(np.arange(parent_count, dtype=np.int32), np.diff(offsets))
    totals = np.append(0, np.cumsum(steps))
    children = totals[1:] - totals[offsets[parents]] - 1
    require((children < limit).all(), "an index is out of range")
    return parents, children.astype(np.int32)
