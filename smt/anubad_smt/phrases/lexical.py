"""Lexical weights (Koehn, Och and Marcu 2003).

    lex(target | source) = the product over target words of the mean w(word | linked source word)

A consistent pair holds all the links of its words, so each factor depends on the word's position
alone. One running sum of logs over the corpus then gives any instance's weight by a subtraction.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.kernels.grouping import group_pairs, label_groups
from anubad_smt.kernels.parallel import run_all
from anubad_smt.phrases.indexed_links import IndexedLinks

NULL_WORD = UNKNOWN  # an id that training text never holds


class LexicalWeights(NamedTuple):
    """Running sums of log lexical weights: entry p covers the corpus's first p words."""

    source: Array  # float64 [source position + 1]
    target: Array  # float64 [target position + 1]

    def direct(self, instances: Array) -> Array:
        """Each instance's log lex(target | source)."""
        return _span_sums(self.target, instances["target_start"], instances["target_length"])

    def inverse(self, instances: Array) -> Array:
        """Each instance's log lex(source | target)."""
        return _span_sums(self.source, instances["source_start"], instances["source_length"])


def estimate_lexical_weights(bitext: Bitext, links: IndexedLinks, threads: int) -> LexicalWeights:
    """The weights in both directions. w(word | word) is the relative frequency of their link."""
    source = bitext.source.values, links.targets_of
    target = bitext.target.values, links.sources_of
    directions = (*source, *target), (*target, *source)
    return LexicalWeights(*run_all(lambda sides: _running_sums(*sides), directions, threads))


def _running_sums(words: Array, links: Ragged, given: Array, given_links: Ragged) -> Array:
    """Entry p is the log lexical weight of `words[:p]`. `links` has a row for each of `words`."""
    unlinked = np.flatnonzero(links.lengths == 0).astype(np.int32)
    positions = np.concatenate([links.row_of_items(), unlinked])
    conditions = np.concatenate([given[links.values], np.full_like(unlinked, NULL_WORD)])
    # A word's unlinked occurrences are translations into the null word, and count in its total.
    totals = np.bincount(np.concatenate([conditions, given[given_links.lengths == 0]]))
    pairs = group_pairs(conditions, words[positions])
    probabilities = pairs.lengths[label_groups(pairs, len(positions))] / totals[conditions]
    means = np.bincount(positions, probabilities, len(words)) / np.maximum(links.lengths, 1)
    return np.concatenate([[0], np.cumsum(np.log(means))])


def _span_sums(running: Array, starts: Array, lengths: Array) -> Array:
    sums: Array = running[starts + lengths] - running[starts]
    return sums
