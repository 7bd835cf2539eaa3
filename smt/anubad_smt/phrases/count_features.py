"""The table scores beyond the standard four. A small corpus needs them most.

relevance   log of p(t|s) in the sentences that resemble dev, over p(t|s) in all of them
rarity      1 / the pair's count
unlinked    the numbers of source and of target words that have no link in the pair
letters     the target phrase's length in characters, over that of a typical word
"""

import math
from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.phrases.phrase_alignment import count_linked_words
from anubad_smt.phrases.table import (
    ALL_SCORES,
    LETTERS,
    PAIR_COUNT,
    RARITY,
    SOURCE_COUNT,
    UNLINKED_SOURCE,
    UNLINKED_TARGET,
)

_RELEVANCE_PRIOR = 2.0  # instances: the weight of the overall p(t|s) in the in-domain one
_LETTERS_PER_WORD = 5


def count_letters(words: Vocabulary) -> Array:
    """float32 [word + 1]: its length over that of a typical word. The last is for NO_WORD."""
    return np.array([*map(len, words.words), 0], np.float32) / _LETTERS_PER_WORD


def add_shape_scores(entries: Array, examples: Array, letters: Array) -> None:
    """Fill in the scores that follow from an entry's count and one of its instances."""
    scores = entries["scores"]
    linked_source, linked_target = count_linked_words(examples["links"])
    scores[:, RARITY] = 1 / entries["counts"][:, PAIR_COUNT]
    scores[:, UNLINKED_SOURCE] = examples["source_length"] - linked_source
    scores[:, UNLINKED_TARGET] = examples["target_length"] - linked_target
    scores[:, LETTERS] = sum(letters[column] for column in entries["target"].T)


def relevance(counts: Array, weighted: Array, sizes: Array) -> Array:
    """The relevance of pairs that come in runs of `sizes`, one for each source phrase.

    `counts` is [column, pair], and `weighted` has the pairs' counts under the weights of
    domain_weights.py. With k = smoothed / plain count, the in-domain estimate is

        (k * weighted(s, t) + prior * p(t|s)) / (weighted(s) + prior)

    p(t|s) is k * c(s, t) / c(s), so k cancels in their ratio.
    """
    totals = np.repeat(np.add.reduceat(weighted, offsets_of(sizes)[:-1]), sizes)
    over_direct = weighted * counts[SOURCE_COUNT] / counts[PAIR_COUNT]
    ratios: Array = np.log((over_direct + _RELEVANCE_PRIOR) / (totals + _RELEVANCE_PRIOR))
    return ratios


def default_scores(
    columns: int, target: Sequence[str], seen: float = math.inf, unlinked: Sequence[int] = (0, 0)
) -> list[float]:
    """Table scores for a translation that is not in the table, such as a transliteration.

    Its probabilities are 1. `seen` is its count, and `unlinked` its source and target words
    without links.
    """
    scores = [0.0] * columns
    if columns == ALL_SCORES:
        scores[RARITY] = 1 / seen
        scores[UNLINKED_SOURCE], scores[UNLINKED_TARGET] = unlinked
        scores[LETTERS] = sum(map(len, target)) / _LETTERS_PER_WORD
    return scores
