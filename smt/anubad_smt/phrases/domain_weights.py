"""Instance weighting for domain adaptation, by a mixture model (Foster and Kuhn 2007).

The corpus is cut into parts, and EM finds the mixture of their unigram models that best explains
dev. A part's sentence pairs weigh more if its weight in that mixture is large for its size.
"""

from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged

_PARTS = 32
_FEWEST_WORDS = 5000  # in a stretch; the word counts of a shorter one say little
_MOST_ORIGINS = 100
_ROUNDS = 30


def find_parts(origins: Sequence[str], lengths: Array) -> Array:
    """Each pair's part: a stretch of one origin. Even a single file is often several texts."""
    numbers: dict[str, int] = {}
    origin = np.array([numbers.setdefault(name, len(numbers)) for name in origins]) % _MOST_ORIGINS
    size, parts = max(lengths.sum() / _PARTS, _FEWEST_WORDS), np.empty(len(origin), np.int64)
    first = 0
    for number in range(origin.max() + 1):
        ends = np.cumsum(lengths[origin == number])
        stretches = max(1, round(ends[-1] / size))
        parts[origin == number] = first + (ends - 1) * stretches // ends[-1]
        first += stretches
    return parts


def domain_weights(parts: Array, train: Sequence[Ragged], dev: Sequence[Ragged]) -> Array:
    """For each pair, a weight from 0 to 1. `train` and `dev` hold a text for each language."""
    models = [_unigram_models(parts, *texts) for texts in zip(train, dev, strict=True)]
    probabilities, counts = map(np.concatenate, zip(*models, strict=True))
    mixture = shares = np.bincount(parts, train[0].lengths) / len(train[0].values)
    for _ in range(_ROUNDS if len(counts) else 0):
        joint = probabilities * mixture
        mixture = (joint * (counts / joint.sum(axis=1))[:, None]).sum(axis=0) / counts.sum()
    ratios = mixture / np.maximum(shares, 1e-9)
    # The parts that explain most of dev count in full.
    typical = np.exp(mixture @ np.log(ratios + 1e-9))
    return np.asarray(np.minimum(ratios / typical, 1)[parts], np.float32)


def _unigram_models(parts: Array, train: Ragged, dev: Ragged) -> tuple[Array, Array]:
    """For the words in both texts: p(word | part) as [word, part], and their counts in dev."""
    size = int(parts.max()) + 1
    seen = np.bincount(train.values, minlength=dev.values.max(initial=0) + 1)
    words, counts = np.unique(dev.values[seen[dev.values] > 0], return_counts=True)
    row_of = np.full(len(seen), len(words), np.int32)  # all other words share a last row
    row_of[words] = np.arange(len(words))
    cells = row_of[train.values] * size + np.repeat(parts.astype(np.int32), train.lengths)
    table = np.bincount(cells, minlength=(len(words) + 1) * size).reshape(-1, size)
    return table[:-1] / np.maximum(table.sum(axis=0), 1), counts
