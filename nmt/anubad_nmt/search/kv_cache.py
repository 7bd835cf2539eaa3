"""The decoder's keys and values during beam search. They are never reordered.

Each step appends one slot for each hypothesis of a sentence. A hypothesis attends to all its
sentence's slots through a mask that shows only its own ancestors, so choosing the survivors
permutes that small mask and leaves the large cache alone.
"""

from functools import partial

import torch
from torch import Tensor

from anubad_nmt.network.layers import Encoded, Memory
from anubad_nmt.network.packing import HIDDEN
from anubad_nmt.network.transformer import Transformer


class Cache:
    """Runs the decoder one token at a time for (sentences, hypotheses)."""

    def __init__(self, model: Transformer, encoded: list[Encoded], sentences: int) -> None:
        config = model.config
        self._model, self._step = model, 0
        self._encoded = [_select(memories, slice(sentences)) for memories in encoded]
        shape = sentences, config.heads, 0, config.width // config.heads
        empty = torch.empty(shape, dtype=model.precision, device=model.device)
        self._slots = [(empty, empty)] * len(encoded)  # each layer's keys and values
        self._ancestors = torch.empty((sentences, 1, 0), device=model.device)  # the mask

    def advance(self, tokens: Tensor) -> Tensor:
        """Read a token for each hypothesis; return (sentences * hypotheses, width) states."""
        sentences, hypotheses = tokens.shape
        itself = HIDDEN * (1 - torch.eye(hypotheses, device=tokens.device))
        self._ancestors = torch.cat([self._ancestors, itself.expand(sentences, -1, -1)], 2)
        position = torch.tensor([self._step], device=tokens.device)
        self._step += 1
        states = self._model.embed(tokens.flatten(), position)
        histories = [partial(self._append, layer) for layer in range(len(self._slots))]
        return self._model.decode(states, self, histories, self._encoded)

    def follow(self, parents: Tensor) -> None:
        """Each hypothesis now continues the one that (sentences, beam) `parents` names."""
        self._ancestors = inherit(self._ancestors, parents)

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        self._slots = [(keys[sentences], values[sentences]) for keys, values in self._slots]
        self._ancestors = self._ancestors[sentences]
        self._encoded = [_select(memories, sentences) for memories in self._encoded]

    def split(self, states: Tensor) -> Tensor:
        """A sentence's hypotheses stand where its tokens do in training, and share its source."""
        sentences, hypotheses, _ = self._ancestors.shape
        grid = states.view(sentences, hypotheses, self._model.config.heads, -1)
        return grid.transpose(1, 2).contiguous()

    def merge(self, grid: Tensor) -> Tensor:
        return grid.transpose(1, 2).reshape(-1, self._model.config.width)

    def _append(self, layer: int, keys: Tensor, values: Tensor) -> Memory:
        # Writing into spare room would save this copy, but a strided product costs more.
        old_keys, old_values = self._slots[layer]
        self._slots[layer] = torch.cat([old_keys, keys], 2), torch.cat([old_values, values], 2)
        return Memory(*self._slots[layer], self._ancestors[:, None])


def inherit(values: Tensor, parents: Tensor) -> Tensor:
    """The rows of (sentences, beam, n) `values` that (sentences, beam) `parents` names."""
    return values.gather(1, parents[:, :, None].expand(-1, -1, values.shape[2]))


def _select(encoded: Encoded, sentences: Tensor | slice) -> Encoded:
    def select(memory: Memory) -> Memory:
        return Memory(*(tensor[sentences] for tensor in memory))

    return Encoded(select(encoded.source), encoded.context and select(encoded.context))
