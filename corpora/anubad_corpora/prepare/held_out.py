"""Setting aside dev and test sets for a corpus that has none."""

import random

import numpy as np

from anubad_corpora.core.ragged import Array

_SHARES = {"dev": (0.06, 2000), "test": (0.03, 1000)}  # of the corpus, and at most
_SMALLEST_CORPUS = 300  # below this, every pair is worth more as training data
# Holding a line out takes its copies out of training, which must not cost a model "Cancel".
_MOST_COPIES = 3


def split_off(documents: Array, names: list[str]) -> dict[str, Array]:
    """Choose pairs for the named held-out sets, whole documents at a time.

    `documents` is each pair's document number, and never falls.
    """
    if len(documents) < _SMALLEST_CORPUS or not names:
        return {}
    starts = np.flatnonzero(np.diff(documents, prepend=-1)).tolist()
    remaining = list(map(range, starts, [*starts[1:], len(documents)]))
    # The same split for every engine and seed, so that their scores compare.
    random.Random(0).shuffle(remaining)
    sets = {}
    for name in names:
        share, most = _SHARES[name]
        taken, remaining = _take(remaining, min(most, int(share * len(documents))))
        sets[name] = np.sort(taken)
    return sets


def is_common(keys: Array) -> Array:
    """Whether each pair's source or target occurs too often to be held out."""
    common = np.zeros(len(keys), bool)
    for side in keys.T:
        _, inverse, counts = np.unique(side, return_inverse=True, return_counts=True)
        common |= counts[inverse] > _MOST_COPIES
    return common


def _take(documents: list[range], wanted: int) -> tuple[list[int], list[range]]:
    """About `wanted` pairs from the first documents that are small enough, and what is left."""
    taken: list[int] = []
    left = []
    for document in documents:
        if len(taken) < wanted and len(taken) + len(document) <= 3 * wanted:
            taken += document
        else:
            left.append(document)
    if 2 * len(taken) < wanted:  # the other documents are too large to spare, so take one's end
        missing = wanted - len(taken)
        taken += left[0][-missing:]
        left[0] = left[0][:-missing]
    return taken, left
