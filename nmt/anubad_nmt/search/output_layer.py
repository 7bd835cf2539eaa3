"""The output layer during search: the subwords that each sentence may write, in columns.

The first columns are the same for every sentence, and a symbol's column is its id. With a
shortlist, sentence-specific subwords follow. The columns make whole groups, which `beam` needs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from anubad_nmt.data.context import Example
from anubad_nmt.network.hardware import linear
from anubad_nmt.network.packing import round_up
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.shortlist import Shortlist

GROUPS = 128  # see `beam.best_continuations`; whole SIMD vectors, in either precision
_SPECIFIC_SHARE = 4  # one column in so many is specific; it costs thrice a shared one


class BatchOutputLayer(NamedTuple):
    """One batch's output layer: columns that all sentences share, then each one's shortlist."""

    shared: Tensor  # (columns,) subwords, without the padding
    shared_layer: Tensor  # (padded columns, width)
    specific: Tensor  # (sentences, columns) subwords
    specific_layer: Tensor  # (sentences, columns, width)

    def logits(self, states: Tensor) -> Tensor:
        """(sentences * beam, width) -> (sentences, beam, columns)"""
        logits = linear(states, self.shared_layer).view(
            len(self.specific), -1, len(self.shared_layer)
        )
        logits[:, :, len(self.shared) :] = -math.inf
        if not self.specific.numel():
            return logits
        return torch.cat([logits, states.view(*logits.shape[:2], -1) @ self.specific_layer.mT], 2)

    def ids(self, columns: Tensor) -> Tensor:
        """The subwords in (sentences, beam) columns. A dead hypothesis may pick the padding."""
        shared = self.shared[columns.clamp(max=len(self.shared) - 1)]
        if not self.specific.numel():
            return shared
        places = columns - len(self.shared)
        return shared.where(places < 0, self.specific.gather(1, places.clamp(min=0)))

    def keep(self, sentences: Tensor) -> "BatchOutputLayer":
        """The layer for only these sentences."""
        specific, layer = self.specific[sentences], self.specific_layer.index_select(0, sentences)
        return self._replace(specific=specific, specific_layer=layer)


class OutputLayer:
    """Chooses about `listed` columns for each sentence, or all if that would not be much fewer."""

    def __init__(self, model: Transformer, shortlist: Shortlist | None, listed: int) -> None:
        self._embedding, ids = model.embedding.detach().to(model.precision), model.outputs.cpu()
        saves_half = 0 < 2 * round_up(listed, 2 * GROUPS) < len(ids)
        self._shortlist = shortlist if saves_half else None
        is_shared = torch.full((len(ids),), self._shortlist is None)
        self._specific_count = round_up(listed // _SPECIFIC_SHARE + 1, GROUPS)
        if self._shortlist:
            shared = round_up(max(1, listed - self._specific_count), GROUPS)
            is_shared[self._shortlist.commonest(ids, shared)] = True
        self._shared, self._others = ids[is_shared].to(model.device), ids[~is_shared]
        padding = 0, 0, 0, -len(self._shared) % GROUPS
        self._layer = torch.nn.functional.pad(self._embedding[self._shared], padding)

    def of(self, examples: Sequence[Example]) -> BatchOutputLayer:
        """The output layer for a batch of these examples."""
        specific = torch.empty((len(examples), 0), dtype=torch.int64)
        if self._shortlist:
            specific = self._shortlist.likeliest(examples, self._others, self._specific_count)
        specific = specific.to(self._layer.device)
        specific_layer = torch.nn.functional.embedding(specific, self._embedding)
        return BatchOutputLayer(self._shared, self._layer, specific, specific_layer)
