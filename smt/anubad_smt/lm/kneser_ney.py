"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as Heafield et al. (2013) state it.

    p(word | context) = (a - D(a)) / total(context) + backoff(context) * p(word | shorter context)

`a` is the adjusted count, and backoff(context) is the share that the discounts D set free.
Unigrams interpolate with the uniform distribution, which gives the unknown word its mass.

The steps are those of KenLM's lmplz: count (`ngrams.py`), adjust the counts, find the discounts,
and interpolate each order with the one below. `tests/smt/lm/naive.py` has them with dictionaries.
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
    """Estimate a modified Kneser-Ney model.

    Input: a row of word ids for each sentence, with no sentence markers.
    Output: the n-grams of orders 1 to `order`, each order sorted by context, with natural log
    probabilities and back-offs. Every word has a unigram, and every context's probabilities sum
    to 1. The result is the same for any number of threads.
    """
    orders, counts = count_ngrams(text, order, vocabulary_size, threads)
    run_all(lambda n: _adjust_counts(counts[n - 1], orders[n]), range(order - 1, 0, -1), threads)
    # Below the unigrams is the uniform distribution over every word but the start marker.
    lower = np.array([1 / (vocabulary_size - 1)], np.float32)
    backoff = np.zeros(1, np.float32)
    for ngrams in orders:
        adjusted = counts.pop(0)
        fill = partial(_interpolate_run, ngrams, adjusted, discounts(adjusted), lower, backoff)
        run_all(fill, range(0, len(adjusted), _NGRAMS_AT_ONCE), threads)
        lower, backoff = ngrams.probability, ngrams.backoff
    run_all(lambda ngrams: np.log(ngrams.probability, out=ngrams.probability), orders, threads)
    return orders


def discounts(counts: Array) -> Array:
    """The discounts of one order.

    Input: the adjusted count of each of its n-grams.
    Output: D(0) = 0, D(1), D(2) and D(3 or more), from how many n-grams have counts of 1 to 4.
    Where too little text leaves one undefined or not positive, all are FALLBACK_DISCOUNTS.
    """
    n1, n2, n3, n4 = (int(np.count_nonzero(counts == count)) for count in (1, 2, 3, 4))
    if n1 and n2 and n3:
        y = n1 / (n1 + 2 * n2)
        found = (0.0, 1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3)
        if min(found[1:]) > 0:
            return np.array(found)
    return np.array(FALLBACK_DISCOUNTS)


def _adjust_counts(counts: Array, longer: NGrams) -> None:
    """Turn the counts of one order into adjusted (continuation) counts, in place.

    Input: plain counts, and the n-grams of the order above.
    Output: how many different words are seen before each n-gram. So "Francisco" counts 1, however
    often "San Francisco" occurs. An n-gram that opens a sentence keeps its plain count.
    """
    predecessors = np.zeros_like(counts)
    add_at(predecessors, longer.suffix, np.broadcast_to(np.int32(1), len(longer.suffix)))
    np.copyto(counts, predecessors, where=predecessors > 0)


def _interpolate_run(
    ngrams: NGrams, counts: Array, discount: Array, lower: Array, backoff: Array, at: int
) -> None:
    """`_interpolate` the run of n-grams from `at` on.

    Both ends of the run move back to where a context starts, so no two threads share a context.
    """
    start, stop = np.searchsorted(ngrams.context, ngrams.context[at]), len(counts)
    if at + _NGRAMS_AT_ONCE < len(counts):
        stop = int(np.searchsorted(ngrams.context, ngrams.context[at + _NGRAMS_AT_ONCE]))
    part = slice(start, stop)
    run = NGrams(*(column[part] for column in ngrams))
    _interpolate(run, counts[part], discount, gather(lower, run.suffix), backoff)


@kernel
def _interpolate(
    ngrams: NGrams, counts: Array, discount: Array, lower: Array, context_backoff: Array
) -> None:
    """Apply the formula at the top of this file.

    Input: the n-grams of whole contexts, sorted by context; their adjusted counts; and in `lower`
    the probability of each one's suffix.
    Output: `ngrams.probability`, not yet in logs because the next order reads it, and the log
    back-off of each of their contexts in `context_backoff`.
    """
    start = 0
    while start < len(counts):
        context, stop = ngrams.context[start], start
        total = discounted = 0.0
        while stop < len(counts) and ngrams.context[stop] == context:
            total += counts[stop]
            discounted += discount[min(counts[stop], 3)]
            stop += 1
        for ngram in range(start, stop):
            kept = counts[ngram] - discount[min(counts[ngram], 3)]
            ngrams.probability[ngram] = (kept + discounted * lower[ngram]) / total
        context_backoff[context] = np.log(np.float32(discounted / total))
        start = stop
