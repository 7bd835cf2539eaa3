"""The band: the part of the alignment lattice that is searched.

Node (i, j) stands after i source sentences and j target sentences. Keeping to the nodes near a
guide path makes time and memory linear in a document's length.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of


class Band(NamedTuple):
    """Row i holds the nodes from (i, first[i]) to (i, last[i]). Neither bound ever falls."""

    first: Array  # int64 [source sentence + 1]
    last: Array  # int64 [source sentence + 1]
    origin: Array  # int64 [source sentence + 1]: node (i, j) has the number origin[i] + j

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return int(self.origin[-1] + self.last[-1] + 1)

    def transposed(self) -> "Band":
        """The same nodes, with a row for each target position."""
        columns = np.arange(self.last[-1] + 1)
        last = np.searchsorted(self.first, columns, "right") - 1
        return make_band(np.searchsorted(self.last, columns), last)

    def extended_back(self, columns: int) -> "Band":
        """The band with each row starting earlier."""
        return make_band(np.maximum(self.first - columns, 0), self.last)


def make_band(first: Array, last: Array) -> Band:
    """The band with these bounds."""
    return Band(first, last, offsets_of(last - first + 1)[:-1] - first)


def band_around(path: Array, radius: int) -> Band:
    """The nodes within `radius` rows and columns of a path, int64 [node, side], from (0, 0)."""
    sources, targets = path[-1]
    rows = np.arange(sources + 1)
    before = np.maximum(np.searchsorted(path[:, 0], rows - radius) - 1, 0)
    after = np.minimum(np.searchsorted(path[:, 0], rows + radius, "right"), len(path) - 1)
    first, last = path[before, 1] - radius, path[after, 1] + radius
    return make_band(np.maximum(first, 0), np.minimum(last, targets))


def diagonal(sources: int, targets: int) -> Array:
    """The straight path through two documents with these numbers of sentences."""
    steps = max(sources, targets)
    return np.outer(np.arange(steps + 1), [sources, targets]) // steps
