"""Starting weights that already know the vocabulary.

Gradient descent learns a subword only from the batches that hold it, and a short run shows most
subwords a few dozen times. Counting gets there in seconds. Each embedding starts as a sum of

- a distributional vector: the truncated SVD of the subword's positive pointwise mutual information
  (PPMI) with its neighbours (Levy and Goldberg, 2014), and of its translations' with theirs;
- a random vector, which tells like subwords apart. A source subword shares its translations'.

Cross-attention starts by passing on what it attends to. With the output layer tied to the
embedding, a few steps then make the network translate word for word.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from anubad_nmt.data.corpus import EncodedCorpus
from anubad_nmt.data.subwords import END, Ids
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.shortlist import Shortlist

_OFFSETS = ((-1,), (1,), (-3, -2, 2, 3))  # of the neighbours; each group has columns of its own
_NEIGHBOURS = 640  # only the commonest subwords count as one
_MOST_SENTENCES = 200_000
_TRANSLATIONS = 4  # of each source subword
_TRUSTED_COUNT = 100  # a rarer subword weighs less in the SVD
_RANDOM_SHARE = 0.5
_OWN_SHARE = 0.3  # of its own random vector, which even a subword of the source alone keeps
_PASSED_ON = 0.5
# Of a subword's count in the shortlist, where a link adds 2. So a pair of subwords seen once is
# trusted little, or training would find the prior more reliable than it is on new text.
_DISCOUNT = 1.5


@torch.no_grad()
def initialise(model: Transformer, corpus: EncodedCorpus, lexicon: Shortlist) -> None:
    """Set a new network's embedding, cross-attention and lexical prior from the corpus."""
    size, width = model.embedding.shape
    texts = _joined(corpus.source), _joined(corpus.target)
    in_source, in_target = (torch.bincount(text, minlength=size) for text in texts)
    counts = in_source + in_target

    # Squaring leaves mostly the likeliest translation.
    targets, chances = lexicon.targets[:, :_TRANSLATIONS], lexicon.chances[:, :_TRANSLATIONS] ** 2
    sources = torch.arange(size)[:, None].expand_as(targets)
    source, target = (neighbour_ppmi(text, size) for text in texts)
    source += _mean_of_linked(source, sources, targets, chances * in_source[:, None])
    target += _mean_of_linked(target, targets, sources, chances)
    both = torch.hstack([source, target]).mul_(counts.clamp(max=_TRUSTED_COUNT)[:, None] ** 0.25)
    left, values, _ = torch.svd_lowrank(both, min(*both.shape, width + 32), niter=3)
    # The first singular vector only says how frequent a subword is.
    vectors = (left * (values > 1e-4 * values[0]))[:, 1 : width + 1] * (counts > 0)[:, None]
    vectors = normalize(pad(vectors, (0, width - vectors.shape[1])))

    own, as_source = normalize(model.embedding), (in_source / counts.clamp(min=1))[:, None]
    shared = _mean_of_linked(own, targets, sources, chances)
    random = normalize((1 - as_source + _OWN_SHARE) * own + as_source * shared)
    model.embedding.copy_(normalize(vectors + _RANDOM_SHARE * random))
    for layer in model.decoder_layers():
        layer.source_attention.value.weight.copy_(torch.eye(width))
        layer.source_attention.output.weight.copy_(_PASSED_ON * torch.eye(width))

    prior = model.lexical_prior
    kept = prior.targets.shape[1]
    prior.targets.copy_(lexicon.targets[:, :kept])
    discounts = _DISCOUNT / (in_source[:, None] + 2)
    prior.chances.copy_((lexicon.chances[:, :kept] - discounts).clamp(min=0))
    prior.rates.copy_(in_target / in_target[END])


def neighbour_ppmi(text: Tensor, size: int) -> Tensor:
    """(subwords, groups * neighbours), with rows of length 1, or 0.

    A neighbour counts by 1 / its distance. Its frequency is raised to the power of 3/4, which keeps
    rare neighbours from looking informative (Levy et al., 2015).
    """
    frequencies = torch.bincount(text, minlength=size)
    sorted_frequencies, commonest = frequencies.sort(descending=True, stable=True)
    ranks, smoothed = commonest.argsort()[text], sorted_frequencies**0.75
    columns = min(size, _NEIGHBOURS)
    by_chance = frequencies[:, None] * (smoothed / smoothed.sum())[:columns]
    blocks = []
    for offsets in _OFFSETS:
        together, total = torch.zeros(size * columns), sum(1 / abs(one) for one in offsets)
        for offset in offsets:
            near = ranks.roll(-offset)
            cells = (text * columns + near)[near < columns]
            together += torch.bincount(cells, minlength=len(together)) / (abs(offset) * total)
        blocks.append((together.view(size, -1) / by_chance).nan_to_num_().clamp_(min=1).log_())
    return normalize(torch.hstack(blocks))


def _mean_of_linked(rows: Tensor, starts: Tensor, ends: Tensor, weights: Tensor) -> Tensor:
    """For each subword, the weighted mean of the rows at which the links that end in it start.

    The links' three fields are (subwords, translations).
    """
    sums, totals = torch.zeros_like(rows), torch.zeros(len(rows))
    for start, end, weight in zip(starts.T, ends.T, weights.T, strict=True):
        sums.index_add_(0, end, rows[start].mul_(weight[:, None]))
        totals.index_add_(0, end, weight)
    return sums.div_(totals.clamp(min=1e-9)[:, None])


def _joined(sentences: Sequence[Ids]) -> Tensor:
    """An even sample of the sentences as one text, with END after each."""
    sample = sentences[:: len(sentences) // _MOST_SENTENCES + 1]
    ends = np.cumsum([len(ids) for ids in sample])
    return torch.from_numpy(np.insert(np.concatenate(sample), ends, END)).long()
