"""A back-off model as a list of n-grams: what estimators produce and ARPA files hold.

p(word | context) = probability(context word)                      if that n-gram is listed
                  = backoff(context) * p(word | shorter context)   otherwise
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import END, START
from anubad_smt.kernels.grouping import gather, ngram_levels

MAX_ORDER = 6
INDEX_LIMIT = 2**31 - 2  # positions and n-grams are numbered in int32


class NGrams(NamedTuple):
    """The n-grams of one length. Unigram w is word w, for every word.

    The trigram "a b c" has the bigram "a b" as its context, and the bigram "b c" as its suffix.
    """

    context: Array  # int32 [n-gram]: all but the last word, as an index into the order below
    word: Array  # int32 [n-gram]
    suffix: Array  # int32 [n-gram]: all but the first word, as an index into the order below
    probability: Array  # float32 [n-gram], natural log
    backoff: Array  # float32 [n-gram], natural log; 0 where nothing extends the n-gram


def count_ngrams(
    text: Ragged, order: int, vocabulary_size: int, threads: int = 1
) -> tuple[list[NGrams], list[Array]]:
    """Count the n-grams of a text.

    Input: a row of word ids for each sentence. <s> and </s> are added here.
    Output: for each order from 1 up, its distinct n-grams, sorted by context and still unscored;
    and their counts. The unigrams are the whole vocabulary, so some may have a count of 0.
    """
    orders, counts = [], []
    shorter_at = None
    for level in ngram_levels(_with_markers(text), order, vocabulary_size, threads):
        if shorter_at is None:
            suffix = level.prefix  # a unigram's suffix is as empty as its context
        else:  # the shorter n-gram that starts one position later
            suffix = gather(shorter_at[1:], level.example, threads)
        probability, backoff = (np.zeros(len(level.word), np.float32) for _ in range(2))
        orders.append(NGrams(level.prefix, level.word, suffix, probability, backoff))
        counts.append(level.counts)
        shorter_at = level.at
        del level  # before the next is made
    counts[0][START] = 0  # it is given, never predicted
    return orders, counts


def _with_markers(text: Ragged) -> Ragged:
    offsets = text.offsets + 2 * np.arange(text.rows + 1)
    is_word = np.ones(offsets[-1], np.bool_)
    is_word[offsets[:-1]] = is_word[offsets[1:] - 1] = False
    values = np.full(offsets[-1], END, np.int32)
    values[offsets[:-1]] = START
    values[is_word] = text.values
    return Ragged(values, offsets)
