"""The output layer during search: the subwords that each sentence may write, in columns.

The first columns are the same for every sentence, and a symbol's column is its id. With a
shortlist, the sentence's own subwords follow. The columns make whole groups, which `search` needs.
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

GROUPS = 128  # whole vectors, in either precision
_OWN_SHARE = 4  # one column in so many is a sentence's own, which costs thrice a shared one


class Allowed(NamedTuple):
    """The columns of a batch."""

    shared: Tensor  # (columns,) subwords, without the padding
    shared_layer: Tensor  # (padded columns, width)
    own: Tensor  # (sentences, columns) subwords
    own_layer: Tensor  # (sentences, columns, width)

    def logits(self, states: Tensor) -> Tensor:
        """(sentences * beam, width) -> (sentences, beam, columns)"""
        logits = linear(states, self.shared_layer).view(len(self.own), -1, len(self.shared_layer))
        logits[:, :, len(self.shared) :] = -math.inf
        if not self.own.numel():
            return logits
        return torch.cat([logits, states.view(*logits.shape[:2], -1) @ self.own_layer.mT], 2)

    def ids(self, columns: Tensor) -> Tensor:
        """The subwords in (sentences, beam) columns. A dead hypothesis may pick the padding."""
        shared = self.shared[columns.clamp(max=len(self.shared) - 1)]
        if not self.own.numel():
            return shared
        places = columns - len(self.shared)
        return shared.where(places < 0, self.own.gather(1, places.clamp(min=0)))

    def keep(self, sentences: Tensor) -> "Allowed":
        own, layer = self.own[sentences], self.own_layer.index_select(0, sentences)
        return self._replace(own=own, own_layer=layer)


class Outputs:
    """Chooses about `listed` columns for each sentence, or all if that would not be much fewer."""

    def __init__(self, model: Transformer, shortlist: Shortlist | None, listed: int) -> None:
        self._embedding, ids = model.embedding.detach().to(model.precision), model.outputs.cpu()
        self._shortlist = shortlist if 0 < 2 * round_up(listed, 2 * GROUPS) < len(ids) else None
        is_shared = torch.full((len(ids),), self._shortlist is None)
        self._own = round_up(listed // _OWN_SHARE + 1, GROUPS)
        if self._shortlist:
            shared = round_up(max(1, listed - self._own), GROUPS)
            is_shared[self._shortlist.commonest(ids, shared)] = True
        self._shared, self._others = ids[is_shared].to(model.device), ids[~is_shared]
        padding = 0, 0, 0, -len(self._shared) % GROUPS
        self._layer = torch.nn.functional.pad(self._embedding[self._shared], padding)

    def of(self, examples: Sequence[Example]) -> Allowed:
        own = torch.empty((len(examples), 0), dtype=torch.int64)
        if self._shortlist:
            own = self._shortlist.likeliest(examples, self._others, self._own)
        own = own.to(self._layer.device)
        own_layer = torch.nn.functional.embedding(own, self._embedding)
        return Allowed(self._shared, self._layer, own, own_layer)
