"""Lexical weights (Koehn, Och and Marcu 2003).

    lex(target | source) = the product over target words of the mean w(word | linked source word)

w is the relative frequency of a link, and a word with no link is linked to the null word. A
consistent pair holds all the links of its words, so each factor depends on the word's position
alone. A running sum of their logs then gives any instance's weight by a subtraction.
"""

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.align.links import Links, link_ends
from anubad_smt.kernels.grouping import group_pairs, label_groups

_UNIT = 2.0**-24  # logs are whole numbers of these, so equal phrases get exactly equal sums


def log_factors(bitext: Bitext, links: Links) -> list[Array]:
    """For the source and for the target, int32 [position]: the log of the word's factor."""
    texts, ends = [text.values for text in bitext.texts], link_ends(bitext, links)
    pairs = group_pairs(texts[0][ends[0]], texts[1][ends[1]])
    together = pairs.lengths.astype(np.int32)[label_groups(pairs, len(links.values))]
    del pairs
    degrees = [_count(at, len(text)) for at, text in zip(ends, texts, strict=True)]
    factors = []
    for own, given in (0, 1), (1, 0):
        # A word's unlinked occurrences are translations into the null word, and count in its total.
        totals = np.bincount(texts[given], np.maximum(degrees[given], 1))
        means = np.zeros(len(texts[own]))
        np.add.at(means, ends[own], together / totals[texts[given][ends[given]]])
        means /= np.maximum(degrees[own], 1)
        unlinked = texts[own][degrees[own] == 0]
        means[degrees[own] == 0] = np.bincount(unlinked)[unlinked] / max(len(unlinked), 1)
        factors.append((np.log(means, out=means) / _UNIT).astype(np.int32))
    return factors


def log_weights(factors: Array, starts: Array, lengths: Array) -> Array:
    """The log lexical weight of each span of a text whose words have these `log_factors`."""
    running = offsets_of(factors)
    weights: Array = (running[starts + lengths] - running[starts]) * _UNIT
    return weights


def _count(values: Array, size: int) -> Array:
    counts = np.zeros(size, np.int32)
    np.add.at(counts, values, np.int32(1))
    return counts
