"""Lexical weights (Koehn, Och and Marcu 2003).

    lex(target | source) = the product over target words of the mean w(word | linked source word)

A consistent pair holds all the links of its words, so each factor depends on the word's position
alone. One running sum of logs over the corpus then gives any instance's weight by a subtraction.
"""

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.kernels.grouping import group_pairs, label_groups

NULL_WORD = UNKNOWN  # an id that training text never holds


def cumulative_weights(words: Array, links: Ragged, given: Array, given_links: Ragged) -> Array:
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
