"""A fixed bias of attention by distance, as in ALiBi (Press et al., 2022):

    bias[head, query, key] = -min(slope[head] * |key - query - offset[head]|, 8)

From the positional encoding alone, a network takes hundreds of steps to find the word before, or
the diagonal between source and target. That is much of a short run. With the bias, some heads start
there, and one is left free for what is far away.
"""

from typing import NamedTuple

import torch
from torch import Tensor

_LARGEST = 8.0  # nats, which a head can still overcome


class PositionBias(NamedTuple):
    """The slopes and offsets of four heads. Any further heads repeat them."""

    slopes: tuple[float, ...]
    offsets: tuple[int, ...] = (0, 0, 0, 0)

    def add_to(self, mask: Tensor, queries: Tensor, keys: Tensor, heads: int) -> Tensor:
        """An attention mask plus the bias, for positions shaped (..., queries) and (..., keys)."""
        slopes, offsets = (
            torch.tensor((values * heads)[:heads], device=mask.device)[:, None, None]
            for values in self
        )
        distances = keys[..., None, None, :] - queries[..., None, :, None]
        return mask - ((distances - offsets).abs_() * slopes).clamp_(max=_LARGEST)


IN_ENCODER = PositionBias((0.0, 1.0, 1.0, 0.25), (0, -1, 1, 0))  # the words before and after
IN_DECODER = PositionBias((0.0, 1.0, 0.5, 0.125), (0, -1, 0, 0))
TO_SOURCE = PositionBias((0.0, 0.5, 0.25, 0.1))  # about the diagonal
