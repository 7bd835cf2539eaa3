"""A bias of the output layer towards the translations of the source's subwords.

With t the word aligner's translation table, and rate(y) the mean count of y in a sentence:

    expected(y) = min(1, the sum of t(y | x) over the source's subwords x)
    prior(y)    = 0.7 * log(1 + expected(y) / (rate(y) + 0.01))

So a rare word is within reach before the network has learnt it (after Arthur et al., 2016). The
prior is the same at every step, so search computes it once for a sentence.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from anubad_nmt.data.subwords import Ids
from anubad_nmt.network.packing import flatten

_TRANSLATIONS = 20  # of each subword
_WEIGHT = 0.7
_LOWEST_RATE = 0.01


class LexicalPrior(nn.Module):
    """The table, which `training.initialisation` fills and gradient descent leaves alone."""

    targets: Tensor  # int32 (subwords, translations)
    chances: Tensor  # float32 (subwords, translations)
    rates: Tensor  # float32 (subwords,)

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.register_buffer("targets", torch.zeros(vocabulary, _TRANSLATIONS, dtype=torch.int32))
        self.register_buffer("chances", torch.zeros(vocabulary, _TRANSLATIONS))
        self.register_buffer("rates", torch.zeros(vocabulary))

    def forward(self, sources: Sequence[Ids], subwords: Tensor) -> Tensor:
        """(sentences, columns), for `subwords` that are (columns,) or (sentences, columns)."""
        expected = expected_counts(sources, self.targets, self.chances)
        rows = torch.arange(len(sources), device=subwords.device)[:, None]
        expected = expected[rows, subwords].clamp_(max=1)
        return expected.div_(self.rates[subwords] + _LOWEST_RATE).log1p_().mul_(_WEIGHT)


def expected_counts(sources: Sequence[Ids], targets: Tensor, chances: Tensor) -> Tensor:
    """(sentences, subwords): the summed chances of each subword, over a source's subwords."""
    sentence_of, ids = (tensor.to(targets.device) for tensor in flatten(sources))
    places = sentence_of[:, None] * len(targets) + targets[ids]
    sums = chances.new_zeros(len(sources) * len(targets))
    return sums.index_add_(0, places.flatten(), chances[ids].flatten()).view(len(sources), -1)
