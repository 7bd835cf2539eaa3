"""The table scores beyond the standard four. A small corpus needs them most.

relevance   log of p(t|s) in the sentences that resemble dev, over p(t|s) in all of them
rarity      1 / the pair's count
unlinked    the numbers of source and of target words that have no link in the pair
letters     the target phrase's length in characters, over that of a typical word
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.phrases.phrase_alignment import count_linked_words
from anubad_smt.phrases.table import (
    ALL_SCORES,
    DIRECT_PHRASE,
    LETTERS,
    NO_WORD,
    PAIR_COUNT,
    RARITY,
    RELEVANCE,
    UNLINKED_SOURCE,
    UNLINKED_TARGET,
)

_RELEVANCE_PRIOR = 2.0  # instances: the weight of the overall p(t|s) in the in-domain one
_LETTERS_PER_WORD = 5


class CountFeatures(NamedTuple):
    """What the extra scores need to know of the corpus."""

    domain_weights: Array  # float32 [source position]: the weight of its sentence
    letters: Array  # float32 [target word + 1]; the last is for NO_WORD

    def weighted_counts(self, pairs: Ragged, instances: Array) -> Array:
        """Each pair's count, with every instance weighted by its sentence's domain weight."""
        weights = self.domain_weights[instances["source_start"][pairs.values]]
        return np.add.reduceat(weights, pairs.offsets[:-1])

    def add_shape_scores(self, entries: Array, source_lengths: Array) -> None:
        """Fill in the scores that follow from an entry's count, links and target phrase."""
        scores = entries["scores"]
        target_lengths = np.count_nonzero(entries["target"] != NO_WORD, axis=1)
        linked_source, linked_target = count_linked_words(entries["links"])
        scores[:, RARITY] = 1 / entries["counts"][:, PAIR_COUNT]
        scores[:, UNLINKED_SOURCE] = source_lengths - linked_source
        scores[:, UNLINKED_TARGET] = target_lengths - linked_target
        scores[:, LETTERS] = self.letters[entries["target"]].sum(axis=1)


def make_count_features(bitext: Bitext, domain_weights: Array) -> CountFeatures:
    """Prepare the extra scores, given a weight for each sentence pair (see domain_weights.py)."""
    letters = np.array([*map(len, bitext.target_words.words), 0], np.float32) / _LETTERS_PER_WORD
    return CountFeatures(np.repeat(domain_weights, bitext.source.lengths), letters)


def add_relevance(entries: Array, sizes: Array, weighted: Array, discounted: Array) -> None:
    """Fill in the relevance of entries that come in runs of `sizes`, one for each source phrase.

    `weighted` and `discounted` are the pairs' counts under domain weights and under smoothing.
    With k = discounted / plain count, the in-domain estimate is

        (k * weighted(s, t) + prior * p(t|s)) / (weighted(s) + prior)
    """
    scores = entries["scores"]
    totals = np.repeat(np.add.reduceat(weighted, offsets_of(sizes)[:-1]), sizes)
    kept_share = discounted / entries["counts"][:, PAIR_COUNT]
    over_direct = weighted * kept_share * np.exp(-scores[:, DIRECT_PHRASE])
    scores[:, RELEVANCE] = np.log((over_direct + _RELEVANCE_PRIOR) / (totals + _RELEVANCE_PRIOR))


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
