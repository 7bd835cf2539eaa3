"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as Heafield et al. (2013) state it.

    p(word | context) = (a - D(a)) / total(context) + backoff(context) * p(word | shorter context)

`a` is the adjusted count, and backoff(context) is the share that the discounts D set free.
Unigrams interpolate with the uniform distribution, which gives the unknown word its mass.
"""

from functools import partial

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.grouping import add_at, gather
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import run_all
from anubad_smt.lm.ngrams import NGrams, count_ngrams

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_NGRAMS_AT_ONCE = 1 << 18


def estimate_kneser_ney(
    text: Ragged, order: int, vocabulary_size: int, threads: int
) -> list[NGrams]:
    orders, counts = count_ngrams(text, order, vocabulary_size, threads)
    run_all(lambda n: _adjust_counts(counts[n - 1], orders[n]), range(order - 1, 0, -1), threads)
    lower = np.array([1 / (vocabulary_size - 1)], np.float32)
    backoff = np.zeros(1, np.float32)
    for ngrams in orders:
        adjusted = counts.pop(0)
        fill = partial(_fill, ngrams, adjusted, discounts(adjusted), lower, backoff)
        run_all(fill, range(0, len(adjusted), _NGRAMS_AT_ONCE), threads)
        lower, backoff = ngrams.probability, ngrams.backoff
    run_all(lambda ngrams: np.log(ngrams.probability, out=ngrams.probability), orders, threads)
    return orders


def discounts(counts: Array) -> Array:
    """D(0) to D(3), from how many n-grams occur 1 to 4 times. Too little text gets fixed ones."""
    n1, n2, n3, n4 = (int(np.count_nonzero(counts == count)) for count in (1, 2, 3, 4))
    if n1 and n2 and n3:
        y = n1 / (n1 + 2 * n2)
        found = (0.0, 1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3)
        if min(found[1:]) > 0:
            return np.array(found)
    return np.array(FALLBACK_DISCOUNTS)


def _adjust_counts(counts: Array, longer: NGrams) -> None:
    """Count the different words seen before each n-gram. One that opens a sentence has none,
    and keeps its plain count."""
    predecessors = np.zeros_like(counts)
    add_at(predecessors, longer.suffix, np.broadcast_to(np.int32(1), len(longer.suffix)))
    np.copyto(counts, predecessors, where=predecessors > 0)


def _fill(
    ngrams: NGrams, counts: Array, discount: Array, lower: Array, backoff: Array, at: int
) -> None:
    """Score the n-grams from `at` on. Both ends of the run move back to where a context starts."""
    edges = ngrams.context[at : at + _NGRAMS_AT_ONCE + 1 : _NGRAMS_AT_ONCE]
    part = slice(*[*np.searchsorted(ngrams.context, edges), len(counts)][:2])
    own = NGrams(*(column[part] for column in ngrams))
    _interpolate(own, counts[part], discount, gather(lower, own.suffix), backoff)


@kernel
def _interpolate(
    ngrams: NGrams, counts: Array, discount: Array, lower: Array, context_backoff: Array
) -> None:
    """Fill in plain probabilities for `ngrams`, and log back-offs for their contexts.

    `lower` holds the probability of each one's suffix.
    """
    start = 0
    while start < len(counts):
        context, stop = ngrams.context[start], start
        total = freed = 0.0
        while stop < len(counts) and ngrams.context[stop] == context:
            total += counts[stop]
            freed += discount[min(counts[stop], 3)]
            stop += 1
        for ngram in range(start, stop):
            kept = counts[ngram] - discount[min(counts[ngram], 3)]
            ngrams.probability[ngram] = (kept + freed * lower[ngram]) / total
        context_backoff[context] = np.log(np.float32(freed / total))
        start = stop
