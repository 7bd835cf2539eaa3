"""Word classes by the exchange algorithm (Kneser and Ney 1993).

Each word in turn moves to the class that most raises the likelihood of a class bigram model,

    the sum of N(c, d) log N(c, d) over pairs of classes  -  2 * the sum of N(c) log N(c)
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import END
from anubad_smt.kernels.grouping import group_pairs
from anubad_smt.kernels.jit import inline, kernel

_ITERATIONS = 6
_TABULATED = 1 << 16


class Neighbours(NamedTuple):
    """The words on one side of each word."""

    offsets: Array  # int64 [word + 1]
    words: Array  # int32 [bigram]
    counts: Array  # int64 [bigram]


class Clustering(NamedTuple):
    """The present classes, their bigram counts, and scratch space for moving one word."""

    classes: Array  # int32 [word]
    pairs: Array  # int64 [side, class, class]: N(c, d), and its transpose
    sizes: Array  # int64 [class]: N(c)
    neighbours_in: Array  # int64 [side, class]: the neighbours of the word being moved
    gains: Array  # float64 [class]: in log likelihood, if that word joins it
    n_log_n: Array  # float64 [n], for n below _TABULATED


def learn_classes(text: Ragged, vocabulary_size: int, classes: int) -> Array:
    """int32 [word]: its class, from 0 to `classes` - 1.

    The commonest words start with a class each, and all the others in the last.
    """
    # One END between sentences, in a ring: every word has as many successors as predecessors.
    ring = np.insert(text.values, text.offsets[1:], END)
    following = np.roll(ring, -1)
    sides = (
        _neighbours(following, ring, vocabulary_size),
        _neighbours(ring, following, vocabulary_size),
    )
    counts = np.bincount(ring, minlength=vocabulary_size)
    order = np.argsort(-counts, kind="stable").astype(np.int32)
    assigned = np.empty(vocabulary_size, np.int32)
    assigned[order] = np.minimum(np.arange(vocabulary_size), classes - 1)
    pairs = np.bincount(assigned[ring] * classes + assigned[following], minlength=classes**2)
    pairs = pairs.reshape(classes, classes)
    numbers = np.arange(_TABULATED)
    clustering = Clustering(
        assigned,
        np.ascontiguousarray([pairs, pairs.T]),
        pairs.sum(axis=0),
        np.zeros((2, classes), np.int64),
        np.empty(classes),
        numbers * np.log(np.maximum(numbers, 1)),
    )
    for _ in range(_ITERATIONS):
        _exchange(order[: np.count_nonzero(counts)], counts, sides, clustering)
    return assigned


def _neighbours(words: Array, others: Array, vocabulary_size: int) -> Neighbours:
    bigrams = group_pairs(words, others)
    examples = bigrams.values[bigrams.offsets[:-1]]
    offsets = offsets_of(np.bincount(words[examples], minlength=vocabulary_size))
    return Neighbours(offsets, others[examples], bigrams.lengths)


@kernel
def _exchange(
    order: Array, counts: Array, sides: tuple[Neighbours, Neighbours], clustering: Clustering
) -> None:
    """One iteration: take each word of `order` out of its class, and put it in the best one."""
    for word in order:
        repeats = 0  # of the word after itself, which move along with it
        for side in range(2):
            in_class, neighbours = clustering.neighbours_in[side], sides[side]
            for other in range(len(in_class)):
                in_class[other] = 0
            for bigram in range(neighbours.offsets[word], neighbours.offsets[word + 1]):
                if neighbours.words[bigram] == word:
                    repeats = neighbours.counts[bigram]
                else:
                    other = clustering.classes[neighbours.words[bigram]]
                    in_class[other] += neighbours.counts[bigram]
        _move(clustering, clustering.classes[word], counts[word], repeats, -1)
        clustering.classes[word] = _best_class(clustering, counts[word], repeats)
        _move(clustering, clustering.classes[word], counts[word], repeats, 1)


@inline
def _move(clustering: Clustering, cluster: int, count: int, repeats: int, sign: int) -> None:
    """Add the word's counts to a class, or with a `sign` of -1 take them away."""
    clustering.sizes[cluster] += sign * count
    for side in range(2):
        clustering.pairs[side, cluster, cluster] += sign * repeats
        for other in range(len(clustering.sizes)):
            clustering.pairs[side, other, cluster] += sign * clustering.neighbours_in[side, other]
            clustering.pairs[1 - side, cluster, other] += (
                sign * clustering.neighbours_in[side, other]
            )


@inline
def _best_class(clustering: Clustering, count: int, repeats: int) -> int:
    """The class whose likelihood gains most from a word that is now in none."""
    gains, neighbours_in = clustering.gains, clustering.neighbours_in
    for cluster in range(len(gains)):
        # Both sides add to N(c, c): count it once here, and undo what the loops below add.
        within, before, after = (
            clustering.pairs[0, cluster, cluster],
            neighbours_in[0, cluster],
            neighbours_in[1, cluster],
        )
        gains[cluster] = -2 * _growth(clustering, clustering.sizes[cluster], count)
        if repeats or (before and after):
            gains[cluster] += _growth(clustering, within, before + after + repeats)
            gains[cluster] -= _growth(clustering, within, before) + _growth(
                clustering, within, after
            )
    for side in range(2):
        for other in range(len(gains)):
            if neighbours_in[side, other]:
                for cluster in range(len(gains)):
                    pairs = clustering.pairs[side, other, cluster]
                    gains[cluster] += _growth(clustering, pairs, neighbours_in[side, other])
    best = 0
    for cluster in range(1, len(gains)):
        best = cluster if gains[cluster] > gains[best] else best
    return best


@inline
def _growth(clustering: Clustering, count: int, added: int) -> float:
    """How much n log n grows when n goes from `count` to `count + added`."""
    if count + added < _TABULATED:
        table = clustering.n_log_n
        return table[np.uint32(count + added)] - table[np.uint32(count)]  # type: ignore[no-any-return]
    return (count + added) * np.log(count + added) - count * np.log(max(count, 1))  # type: ignore[no-any-return]
