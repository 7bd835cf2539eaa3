"""Dropout (Srivastava et al., 2014) that draws almost no random numbers.

On a CPU, drawing a mask costs more than the matrix product before it. So one long mask is drawn
for each rate, and every use takes a window of it at a random offset.
"""

import random

import torch
from torch import Tensor

_OFFSETS = 1 << 20


class Dropout:
    """Shared by all the layers of one network. The masks depend only on the last `reset`."""

    def __init__(self) -> None:
        self._rate = self._word_rate = 0.0
        self._offsets = random.Random(0)
        self._mask = torch.empty(0)

    def reset(self, rate: float, seed: str = "", word_rate: float = 0.0) -> None:
        """Set the rates, and seed the masks that follow."""
        self._word_rate = word_rate
        if rate != self._rate:
            self._rate, self._mask = rate, torch.empty(0)
        self._offsets.seed(seed)

    def __call__(self, states: Tensor) -> Tensor:
        return states * self._window(states) if self._active else states

    def add(self, residual: Tensor, update: Tensor) -> Tensor:
        """A residual connection, `residual + self(update)`, in one pass."""
        if not self._active:
            return residual + update
        return torch.addcmul(residual, update, self._window(update))

    def words(self, embeddings: Tensor) -> Tensor:
        """Word dropout (Sennrich et al., 2016): (tokens, width), with some whole rows made 0."""
        if not (self._word_rate and torch.is_grad_enabled()):
            return embeddings
        generator = torch.Generator().manual_seed(self._offsets.randrange(_OFFSETS))
        is_kept = torch.rand(len(embeddings), 1, generator=generator) >= self._word_rate
        return embeddings * is_kept.to(embeddings)

    @property
    def _active(self) -> bool:
        return self._rate > 0 and torch.is_grad_enabled()

    def _window(self, like: Tensor) -> Tensor:
        size = like.numel()
        if len(self._mask) < _OFFSETS + size:
            # A longer mask begins with the shorter one, so its growth cannot change a result.
            draws = torch.rand(_OFFSETS + 2 * size, generator=torch.Generator().manual_seed(0))
            self._mask = ((draws >= self._rate) / (1 - self._rate)).to(like)
        offset = self._offsets.randrange(_OFFSETS)
        return self._mask[offset : offset + size].view_as(like)
