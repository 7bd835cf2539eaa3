"""Setting aside dev and test sets for a corpus that has none.

A document's set follows from a hash of its first source line, so it stays the same as rows are
added, removed or reordered, and for every engine and seed. Scores can then be compared.
"""

import numpy as np

from anubad_corpora.core.ragged import Array

# Where its range of hashes starts, its share of the corpus, and the most pairs that it takes.
_SHARES = {"dev": (0.5, 0.06, 2000), "test": (0.0, 0.03, 1000)}
_SMALLEST_CORPUS = 300  # below this, every pair is worth more as training data
# Holding a line out takes its copies out of training, which must not cost a model "Cancel".
_MOST_COPIES = 3


def split_off(documents: Array, keys: Array, names: list[str]) -> dict[str, Array]:
    """Choose pairs for the named held-out sets, whole documents at a time.

    `documents` is each pair's document number, and never falls. `keys` is a hash of its source.
    """
    if len(documents) < _SMALLEST_CORPUS or not names:
        return {}
    starts = np.flatnonzero(np.diff(documents, prepend=-1))
    sizes, hashes = np.diff(starts, append=len(documents)), keys[starts] / 2.0**64
    sets = {}
    for name in names:
        lowest, share, most = _SHARES[name]
        wanted, distances = min(most, int(share * len(documents))), (hashes - lowest) % 1
        taken: list[int] = []
        in_turn = np.argsort(distances, kind="stable")
        for at in in_turn:
            if len(taken) >= most or (distances[at] >= share and 2 * len(taken) >= wanted):
                break
            if len(taken) + sizes[at] <= 3 * wanted:
                taken += range(starts[at], starts[at] + sizes[at])
                sizes[at] = 0
        if 2 * len(taken) < wanted:  # the other documents are too large to spare, so cut into one
            at, missing = in_turn[sizes[in_turn] > 0][0], wanted - len(taken)
            taken += range(starts[at], starts[at] + missing)
            starts[at] += missing
            sizes[at] -= missing
        sets[name] = np.sort(taken)
    return sets


def is_common(keys: Array) -> Array:
    """Whether each pair's source or target occurs too often to be held out."""
    common = np.zeros(len(keys), bool)
    for side in keys.T:
        _, inverse, counts = np.unique(side, return_inverse=True, return_counts=True)
        common |= counts[inverse] > _MOST_COPIES
    return common
