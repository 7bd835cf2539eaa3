"""The output layer during search: the subwords that each sentence may write, in columns.

The first columns are the same for every sentence, and a symbol's column is its id. With a
shortlist, sentence-specific subwords follow. Last come any subwords of the guide that have no
column yet, which can only be copied. The columns make whole groups, which `beam` needs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import UNKNOWN
from anubad_nmt.network.guide import Guide
from anubad_nmt.network.hardware import linear
from anubad_nmt.network.packing import round_up
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.shortlist import Shortlist

GROUPS = 128  # see `beam.best_continuations`; whole SIMD vectors, in either precision
_SPECIFIC_SHARE = 4  # one column in so many is specific; it costs thrice a shared one


class BatchOutputLayer(NamedTuple):
    """One batch's output layer: columns that all sentences share, then each one's shortlist."""

    shared_layer: Tensor  # (padded columns, width)
    specific_layer: Tensor  # (sentences, columns, width)
    bias: Tensor  # (sentences, 1, shared and specific columns); -inf in the padding
    subwords: Tensor  # (sentences, all columns); UNKNOWN in the padding
    guide_columns: Tensor  # (sentences, 1, guide length): the column of each token of the guide
    same_column: Tensor  # float32 (sentences, guide length, guide length): 1 or 0

    def logits(self, states: Tensor, copies: Tensor | None = None) -> Tensor:
        """(sentences * beam, width) -> (sentences, beam, columns)

        `copies` (sentences, beam, guide length) are the pointer's scores. Each adds to the
        probability of its subword.
        """
        logits = linear(states, self.shared_layer)
        logits = logits.view(len(self.subwords), -1, len(self.shared_layer))
        if self.specific_layer.numel():
            specific = states.view(*logits.shape[:2], -1) @ self.specific_layer.mT
            logits = torch.cat([logits, specific], 2)
        logits += self.bias
        if copies is None:
            return logits
        if copy_only := self.subwords.shape[1] - logits.shape[2]:
            logits = pad(logits, (0, copy_only), value=-math.inf)
        highest = copies.amax(2, keepdim=True)
        summed = ((copies - highest).exp_() @ self.same_column).log_().add_(highest)
        columns = self.guide_columns.expand_as(copies)
        both = torch.logaddexp(logits.gather(2, columns).float(), summed)
        return logits.scatter_(2, columns, both.to(logits.dtype))

    def ids(self, columns: Tensor) -> Tensor:
        """The subwords in (sentences, beam) columns. A dead hypothesis may pick the padding."""
        return self.subwords.gather(1, columns)

    def keep(self, sentences: Tensor) -> "BatchOutputLayer":
        """The layer for only these sentences."""
        shared_layer, *by_sentence = self
        kept = (field.index_select(0, sentences) for field in by_sentence)
        return BatchOutputLayer(shared_layer, *kept)


class OutputLayer:
    """Chooses about `listed` columns for each sentence, or all if that would not be much fewer."""

    def __init__(self, model: Transformer, shortlist: Shortlist | None, listed: int) -> None:
        self._model = model
        self._embedding, ids = model.embedding.detach().to(model.precision), model.outputs.cpu()
        saves_half = 0 < 2 * round_up(listed, 2 * GROUPS) < len(ids)
        self._shortlist = shortlist if saves_half else None
        is_shared = torch.full((len(ids),), self._shortlist is None)
        self._specific_count = round_up(listed // _SPECIFIC_SHARE + 1, GROUPS)
        if self._shortlist:
            shared = round_up(max(1, listed - self._specific_count), GROUPS)
            is_shared[self._shortlist.commonest(ids, shared)] = True
        self._shared, self._others = ids[is_shared].to(model.device), ids[~is_shared]
        self._layer = pad(self._embedding[self._shared], (0, 0, 0, -len(self._shared) % GROUPS))

    def of(self, examples: Sequence[Example], guide: Guide | None = None) -> BatchOutputLayer:
        """The output layer for a batch of these examples."""
        specific = torch.empty((len(examples), 0), dtype=torch.int64)
        if self._shortlist:
            specific = self._shortlist.likeliest(examples, self._others, self._specific_count)
        specific = specific.to(self._layer.device)
        subwords = torch.cat([_whole_groups(self._shared).expand(len(examples), -1), specific], 1)
        bias = self._model.output_bias(examples, subwords)
        bias[:, len(self._shared) : len(self._layer)] = -math.inf
        columns = subwords[:, :0]
        if guide:
            subwords, columns = self._with_copies(subwords, guide.tokens[:, 0])
        return BatchOutputLayer(
            shared_layer=self._layer,
            specific_layer=embedding(specific, self._embedding),
            bias=bias[:, None],
            subwords=subwords,
            guide_columns=columns[:, None],
            same_column=(columns[:, :, None] == columns[:, None]).float(),
        )

    def _with_copies(self, subwords: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """`subwords` with a column for each of the guides' `tokens`, and those columns."""
        listed = subwords.shape[1]
        offered = torch.cat([subwords, _whole_groups(tokens)], 1)
        numbers = torch.arange(offered.shape[1], device=tokens.device).expand_as(offered)
        first = offered.new_empty((len(offered), len(self._embedding)))
        columns = first.scatter_reduce_(1, offered, numbers, "amin", include_self=False)
        columns = columns.gather(1, tokens)
        return offered if columns.max() >= listed else subwords, columns


def _whole_groups(subwords: Tensor) -> Tensor:
    return pad(subwords, (0, -subwords.shape[-1] % GROUPS), value=UNKNOWN)
