"""The part of a bead's score that its words give, after IBM Model 1.

The lexicon gives a stem f its translations p(e|f). They sum to r(f), below 1: the chance that a
translation of a sentence with f holds one of them at all. With u(e) for a stem's frequency, the
likelihood ratio that f gives a span E of the other side is

    1 - r(f) + sum over e in E of p(e|f) / u(e) / |E|

Its mean over unrelated spans is 1, and a stem of which nothing is known always gives 1.

The lexicon is learned from the beads that it will then score. So a pair of stems counts for one
bead less than it was linked in, or every wrong bead would confirm itself.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import MARKERS, UNKNOWN
from anubad_smt.align.aligner import AlignerSettings, train_aligner
from anubad_smt.align.links import link_ends
from anubad_smt.align.translation_table import WHOLE_WORD
from anubad_smt.kernels.jit import kernel, row
from anubad_smt.sentence_align.band import Band
from anubad_smt.sentence_align.lattice import LONGEST_SPAN, WordEvidence
from anubad_smt.sentence_align.texts import Text

WEIGHT = 0.6  # of each direction's logs, since both tell mostly of the same links
_MOST_RELIABLE = 0.95
_SAME_SPELLING = 0.7  # p(e|f) for a stem that both texts have, before any link is seen
_PRIOR_LINKS = 1.0  # the occurrences that this is worth
_KNOWN = 0.7  # the links that a known pair of words counts for
_ALIGNER = AlignerSettings(model1_rounds=4, hmm_rounds=2, stem_lengths=(WHOLE_WORD, 3))


class Lexicon(NamedTuple):
    """One direction's table, by the stem e of the span."""

    translations: Ragged  # row = e: the stems f
    ratios: Array  # float32 [entry]: p(e|f) / u(e)
    unexplained: Array  # float32 [f]: 1 - r(f)


class LinkCounts(NamedTuple):
    """What word alignment found in some sentence pairs."""

    stems: Array  # int64 [side, pair of stems]
    links: Array  # float64 [pair of stems]
    occurrences: list[Array]  # for each side, float64 [stem]


def count_links(beads: Bitext, known: Bitext, threads: int) -> LinkCounts:
    """Align the words of the beads, and add those of `known`, whose rows are single words."""
    sizes = [vocabulary.size for vocabulary in beads.vocabularies]
    is_whole = (known.source.lengths == 1) & (known.target.lengths == 1)
    given = [text.values[text.offsets[:-1][is_whole]].astype(np.int64) for text in known.texts]
    keys, counts = np.unique(given[0] * sizes[1] + given[1], return_counts=True)
    links = counts * _KNOWN
    occurrences = [np.bincount(given[n], minlength=sizes[n]).astype(float) for n in (0, 1)]
    if beads.source.rows:
        found = train_aligner(beads, _ALIGNER, threads)[1]
        source, target = (
            text.values[ends].astype(np.int64)
            for text, ends in zip(beads.texts, link_ends(beads, found), strict=True)
        )
        new_keys, counts = _count_but_one(source * sizes[1] + target, found.row_of_items())
        keys, links = np.append(keys, new_keys), np.append(links, counts)
        for text, totals in zip(beads.texts, occurrences, strict=True):
            stems, counts = _count_but_one(text.values, text.row_of_items())
            totals[stems] += counts
    return LinkCounts(np.array(np.divmod(keys, sizes[1])), links, occurrences)


def estimate_lexicons(texts: tuple[Text, Text], counts: LinkCounts) -> list[Lexicon]:
    """The lexicon for source spans, and that for target spans."""
    frequencies = [np.bincount(t.stems.values, minlength=t.vocabulary.size) for t in texts]
    same = _same_spellings(texts)
    stems = np.hstack([counts.stems, same])
    lexicons = []
    for side, other in ((0, 1), (1, 0)):
        e, f, size = stems[side], stems[other], len(frequencies[other])
        # A stem that is far commoner on one side is mostly another word there.
        balance = frequencies[side][same[side]] / np.maximum(frequencies[other][same[other]], 1)
        prior = _PRIOR_LINKS * _SAME_SPELLING * np.minimum(balance, 1)
        links = np.append(counts.links, prior) * (frequencies[side][e] > 0)
        totals = np.maximum(counts.occurrences[other], np.bincount(f, links, size) - _PRIOR_LINKS)
        chances = _MOST_RELIABLE * links / (totals[f] + _PRIOR_LINKS)
        ratios = chances * frequencies[side].sum() / np.maximum(frequencies[side][e], 1)
        order = np.argsort(e, kind="stable")
        offsets = offsets_of(np.bincount(e, minlength=len(frequencies[side])))
        unexplained = (1 - np.bincount(f, chances, size)).astype(np.float32)
        translations = Ragged(f[order].astype(np.int32), offsets)
        lexicons.append(Lexicon(translations, ratios[order].astype(np.float32), unexplained))
    return lexicons


def word_evidence(lexicon: Lexicon, spans: Ragged, sentences: Ragged, band: Band) -> WordEvidence:
    """What `sentences` say about the spans of the other side, which are the band's rows."""
    band = band.extended_back(LONGEST_SPAN)
    sums = np.zeros((band.nodes, LONGEST_SPAN), np.float32)
    support = np.zeros((len(lexicon.unexplained), LONGEST_SPAN), np.float32)
    _sum_evidence(lexicon, spans, sentences, band, support, np.empty((2, LONGEST_SPAN)), sums)
    sums *= WEIGHT
    return WordEvidence(band.origin, sums)


def _count_but_one(keys: Array, rows: Array) -> tuple[Array, Array]:
    """The distinct keys and their counts, less one row's share."""
    order = np.lexsort((rows, keys))
    keys, rows = keys[order], rows[order]
    distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
    is_new_row = (np.diff(keys, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
    in_rows = np.diff(offsets_of(is_new_row)[np.append(first, len(keys))])
    kept = counts * (in_rows - 1) / in_rows
    return distinct[kept > 0], kept[kept > 0]


def _same_spellings(texts: tuple[Text, Text]) -> Array:
    """int64 [side, pair]: numbers, marks, names and cognates. Short words agree by chance."""
    source, target = (text.vocabulary for text in texts)
    pairs = [
        (source[stem], twin)
        for stem in source.words[len(MARKERS) :]
        if (twin := target.get(stem, UNKNOWN)) != UNKNOWN
        and not (len(stem) < 3 and stem.isascii() and stem.isalpha())
    ]
    return np.array(pairs, np.int64).reshape(-1, 2).T


@kernel
def _sum_evidence(
    lexicon: Lexicon,
    spans: Ragged,
    sentences: Ragged,
    band: Band,
    support: Array,
    work: Array,
    sums: Array,
) -> None:
    """Fill `sums`. For one row at a time, `support[f, size - 1]` holds the formula's sum."""
    offsets, logs, products = lexicon.translations.offsets, work[0], work[1]
    for i in range(1, len(band.first)):
        for size in range(min(i, LONGEST_SPAN)):
            stems = spans.values[spans.offsets[i - size - 1] : spans.offsets[i]]
            for e in stems:
                for at in range(offsets[e], offsets[e + 1]):
                    f = np.uint32(lexicon.translations.values[at])
                    support[f, size] += lexicon.ratios[at] / len(stems)
        for size in range(LONGEST_SPAN):
            logs[size] = 0
        for j in range(band.first[i], band.last[i]):
            stems = row(sentences, j)
            for start in range(0, len(stems), 32):  # one log serves a product this long
                for size in range(LONGEST_SPAN):
                    products[size] = 1
                for f in stems[start : start + 32]:
                    unexplained = lexicon.unexplained[np.uint32(f)]
                    for size in range(LONGEST_SPAN):
                        products[size] *= unexplained + support[np.uint32(f), size]
                for size in range(LONGEST_SPAN):
                    logs[size] += np.log(products[size])
            for size in range(LONGEST_SPAN):
                sums[band.origin[i] + j + 1, size] = logs[size]
        for e in spans.values[spans.offsets[max(i - LONGEST_SPAN, 0)] : spans.offsets[i]]:
            for f in row(lexicon.translations, e):
                for size in range(LONGEST_SPAN):
                    support[np.uint32(f), size] = 0
