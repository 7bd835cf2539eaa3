"""The decoder's keys and values during beam search. They are never reordered.

Each step appends one slot for each hypothesis of a sentence. A hypothesis attends to all its
sentence's slots through a mask that shows only its own ancestors, so choosing the survivors
permutes that small mask and leaves the large cache alone.
"""

from functools import partial

import torch
from torch import Tensor

from anubad_nmt.layers import Encoded, Memory
from anubad_nmt.layout import HIDDEN, SHORTEST_ROW
from anubad_nmt.model import Transformer


class Cache:
    """Runs the decoder one token at a time for (sentences, beam) hypotheses."""

    def __init__(
        self, model: Transformer, encoded: list[Encoded], sentences: int, beam: int, steps: int
    ) -> None:
        config, device = model.config, model.device
        self._model, self._beam, self._step = model, beam, 0
        self._encoded = [_select(memories, slice(sentences)) for memories in encoded]
        slots = max(SHORTEST_ROW, steps * beam)
        # (layers, keys or values, sentences, heads, slots, head width)
        shape = (len(encoded), 2, sentences, config.heads, slots, config.width // config.heads)
        self._slots = torch.empty(shape, dtype=model.precision, device=device)
        self._slots[..., :SHORTEST_ROW, :] = 0
        self._ancestors = torch.full((sentences, beam, slots), HIDDEN, device=device)

    def advance(self, tokens: Tensor) -> Tensor:
        """Read (sentences, beam) tokens; return the (sentences * beam, width) states after them."""
        self._ancestors[:, :, self._newest].diagonal(dim1=1, dim2=2).zero_()
        position = torch.tensor([self._step], device=tokens.device)
        states = self._model.embed(tokens.flatten(), position)
        histories = [partial(self._append, slots) for slots in self._slots]
        states = self._model.decode(states, self, histories, self._encoded)
        self._step += 1
        return states

    def follow(self, parents: Tensor) -> None:
        """Each hypothesis now continues the one that (sentences, beam) `parents` names."""
        self._ancestors = inherit(self._ancestors, parents)

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        filled = self._slots[:, :, sentences, :, : self._filled]
        self._slots = self._slots[:, :, : len(sentences)]
        self._slots[..., : self._filled, :] = filled
        self._ancestors = self._ancestors[sentences]
        self._encoded = [_select(memories, sentences) for memories in self._encoded]

    def split(self, states: Tensor) -> Tensor:
        """A sentence's hypotheses stand where its tokens do in training, and share its source."""
        heads = self._model.config.heads
        return states.view(len(self._ancestors), self._beam, heads, -1).transpose(1, 2)

    def merge(self, grid: Tensor) -> Tensor:
        return grid.transpose(1, 2).reshape(-1, self._model.config.width)

    @property
    def _newest(self) -> slice:
        return slice(self._step * self._beam, (self._step + 1) * self._beam)

    @property
    def _filled(self) -> int:
        return max(SHORTEST_ROW, self._step * self._beam)

    def _append(self, slots: Tensor, keys: Tensor, values: Tensor) -> Memory:
        slots[0, :, :, self._newest] = keys
        slots[1, :, :, self._newest] = values
        visible = max(SHORTEST_ROW, self._newest.stop)
        all_keys, all_values = slots[:, :, :, :visible]
        return Memory(all_keys, all_values, self._ancestors[:, None, :, :visible])


def inherit(values: Tensor, parents: Tensor) -> Tensor:
    """The rows of (sentences, beam, n) `values` that (sentences, beam) `parents` names."""
    return values.gather(1, parents[:, :, None].expand(-1, -1, values.shape[2]))


def _select(encoded: Encoded, sentences: Tensor | slice) -> Encoded:
    def select(memory: Memory) -> Memory:
        return Memory(*(tensor[sentences] for tensor in memory))

    return Encoded(select(encoded.source), encoded.context and select(encoded.context))
