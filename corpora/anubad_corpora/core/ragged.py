"""Rows of different lengths in two flat arrays: how sentences and phrases reach the kernels."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Ragged(NamedTuple):
    """A ragged array: row r is `values[offsets[r]:offsets[r + 1]]`.

    The rows [7, 8], [] and [9] have the values [7, 8, 9] and the offsets [0, 2, 2, 3].
    """

    values: Array  # int32 [item]
    offsets: Array  # int64 [row + 1], from 0

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        """int64 [row]: the number of items in each."""
        lengths: Array = self.offsets[1:] - self.offsets[:-1]
        return lengths

    def row(self, index: int) -> Array:
        """One row's items, as a view."""
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def row_of_items(self) -> Array:
        """int32 [item]: the row that each item is in."""
        return np.arange(self.rows, dtype=np.int32).repeat(self.lengths)

    def take(self, rows: Array) -> "Ragged":
        """A copy of the given rows, in the given order."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(self.values[ranges(starts, lengths)], offsets_of(lengths))

    def between(self, start: int, stop: int) -> "Ragged":
        """Rows `start` to `stop - 1`, whose values are a view of these."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def tolist(self) -> list[list[int]]:
        """The rows as Python lists."""
        values, offsets = self.values.tolist(), self.offsets.tolist()
        return [values[offsets[row] : offsets[row + 1]] for row in range(self.rows)]


def from_rows(rows: Sequence[Sequence[int]]) -> Ragged:
    """A ragged array of int32, from Python sequences."""
    values = np.fromiter(chain.from_iterable(rows), np.int32)
    return Ragged(values, offsets_of([len(row) for row in rows]))


def concatenate(parts: Sequence[Ragged]) -> Ragged:
    """The rows of all the parts, in order."""
    if not parts:
        return from_rows([])
    values = np.concatenate([part.values for part in parts])
    return Ragged(values, offsets_of(np.concatenate([part.lengths for part in parts])))


def offsets_of(lengths: ArrayLike) -> Array:
    """The offsets of rows with these lengths: [2, 0, 1] gives [0, 2, 2, 3]."""
    lengths = np.asarray(lengths)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.add.accumulate(offsets, out=offsets)


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each start and length, end to end.

    The starts [5, 0] and the lengths [2, 3] give [5, 6, 0, 1, 2].
    """
    offsets = offsets_of(lengths)
    indices: Array = (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])
    return indices
