"""A batch of sentences without padding.

Every layer but attention treats tokens alike, so a batch is one matrix with a row for each real
token. Attention needs a grid, (sentences, heads, length, head width); one gather builds it, and
another takes it apart.

Sizes are rounded up so that few shapes occur. That leaves at least one filler row in the matrix
and one filler sentence in the grid. Empty grid cells read the last filler row, and filler rows
read the last cell. No real token attends to either, so their gradients are zero, and each gather
is the other's derivative.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from anubad_nmt.data.subwords import Ids

MASKED = -1e9  # added to a masked attention score; finite, so that filler gives no NaN
_SHORTEST_ROW = 16  # torch's CPU softmax is ten times slower on a row shorter than one vector


class HeadSplitter(Protocol):
    """Moves states between the row form and the per-head grid that attention needs."""

    def split(self, states: Tensor) -> Tensor:
        """(tokens, width) -> (sentences, heads, length, head width)"""

    def merge(self, grid: Tensor) -> Tensor:
        """(sentences, heads, length, head width) -> (tokens, width)"""


class PackedBatch:
    """A batch of sentences laid end to end, and its `HeadSplitter`.

    `first_positions` gives the position of each one's first token; the default is 0.
    """

    def __init__(
        self,
        sentences: Sequence[Ids],
        heads: int,
        device: torch.device,
        first_positions: Sequence[int] | None = None,
    ) -> None:
        lengths = np.array([len(sentence) for sentence in sentences])
        self.count = int(lengths.sum())
        self.length = max(_SHORTEST_ROW, round_up(int(lengths.max()), 8))
        rows, grid_sentences = _room_for(self.count), _room_for(len(sentences))
        self._grid_shape = (grid_sentences, heads, self.length, -1)

        sentence_of = np.repeat(np.arange(len(sentences)), lengths)
        column = np.arange(self.count) - (np.cumsum(lengths) - lengths)[sentence_of]
        position = (
            column if first_positions is None else column + np.array(first_positions)[sentence_of]
        )

        # One entry for each (token, head) and one for each grid cell, pointing at each other.
        grid_rows = sentence_of[:, None] * heads + np.arange(heads)
        cells = (grid_rows * self.length + column[:, None]).ravel()
        from_rows = np.full(grid_sentences * heads * self.length, rows * heads - 1)
        from_rows[cells] = np.arange(len(cells))
        from_grid = np.full(rows * heads, len(from_rows) - 1)
        from_grid[: len(cells)] = cells
        mask = np.full((grid_sentences, 1, 1, self.length), MASKED, np.float32)
        mask[sentence_of, 0, 0, column] = 0

        def per_row(values: np.ndarray) -> Tensor:
            return torch.from_numpy(np.pad(values, (0, rows - self.count))).to(device, torch.int64)

        self.tokens = per_row(np.concatenate(sentences))  # (rows,)
        self.positions = per_row(position)  # (rows,)
        self.sentence_of = per_row(sentence_of)  # (rows,)
        self.columns = torch.arange(self.length, device=device)
        self.mask = torch.from_numpy(mask).to(device)  # (sentences, 1, 1, length) the padding mask
        # (tokens,) each real token's place in a (sentences, length) grid
        self.places = torch.from_numpy(sentence_of * self.length + column).to(device)
        self._from_rows = torch.from_numpy(from_rows).to(device)
        self._from_grid = torch.from_numpy(from_grid).to(device)

    def as_grid(self, values: Tensor) -> Tensor:
        """(rows,) -> (sentences, length), padded with 0."""
        grid = values.new_zeros(len(self.mask) * self.length)
        return grid.index_copy_(0, self.places, values[: self.count]).view(-1, self.length)

    def causal_mask(self) -> Tensor:
        """(length, length): the mask that hides each token's successors from it."""
        return torch.full((self.length, self.length), MASKED, device=self.mask.device).triu(1)

    def split(self, states: Tensor) -> Tensor:
        """(rows, width) -> (sentences, heads, length, head width)"""
        vectors = states.view(len(self._from_grid), -1)
        return _gather(vectors, self._from_rows, self._from_grid).view(self._grid_shape)

    def merge(self, grid: Tensor) -> Tensor:
        """The inverse of `split`."""
        vectors = grid.view(len(self._from_rows), -1)
        return _gather(vectors, self._from_grid, self._from_rows).view(len(self.tokens), -1)


def flatten(sentences: Sequence[Ids]) -> tuple[Tensor, Tensor]:
    """Each subword's sentence, and its id."""
    sentence_of = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    return torch.from_numpy(sentence_of), torch.from_numpy(np.concatenate(sentences)).long()


def round_up(number: int, step: int) -> int:
    """The least multiple of `step` that is not below `number`."""
    return (number + step - 1) // step * step


def coarse_size(least: int, bits: int) -> int:
    """The first size from `least` up that has at most so many significant bits."""
    return round_up(least, 1 << max(0, (least - 1).bit_length() - bits))


def _room_for(count: int) -> int:
    """A size above `count`, by a sixteenth or less, from a short list of sizes."""
    return coarse_size(count + 1, bits=5)


def _gather(vectors: Tensor, index: Tensor, inverse: Tensor) -> Tensor:
    gathered: Tensor = _Gather.apply(vectors, index, inverse)  # type: ignore[no-untyped-call]
    return gathered


class _Gather(torch.autograd.Function):
    """`index_select`, whose derivative is another gather in place of a slow scattered sum."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, index: Tensor, inverse: Tensor) -> Tensor:
        ctx.inverse = inverse
        return vectors.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.contiguous().index_select(0, ctx.inverse), None, None
