"""Lexical evidence that two lines are translations, from the corpus's co-occurrence counts.

A common stem's partner is the stem on the other side with the best Dice coefficient. Where the two
are strongly associated, finding the partner in a pair, or missing it, adds to a log likelihood
ratio: translations, against two lines drawn at random.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_corpora.core.vocabulary import Vocabulary

_STEM = 5  # characters
_STEMS = 2500  # the commonest, on each side
_SAMPLE, _PAIRS_AT_ONCE = 60_000, 10_000
_LONGEST = 100  # distinct stems in a pair that is counted, since its cost is their square
_FEWEST_COOCCURRENCES, _LEAST_DICE, _MOST_EXPECTED = 4, 0.2, 0.9


class LexicalModel:
    """Each common stem's partner in the other language, in both directions."""

    def __init__(self, bitext: Bitext, source_rows: Array, target_rows: Array) -> None:
        """Estimate from the pairs that the rows make, most of which should be true."""
        self._source = _common_stems(bitext.source, bitext.source_words)
        self._target = _common_stems(bitext.target, bitext.target_words)
        longer = np.maximum(self._source.lengths[source_rows], self._target.lengths[target_rows])
        short = np.flatnonzero(longer <= _LONGEST)
        sample = short[:: 1 + len(short) // _SAMPLE]
        source = self._source.take(source_rows[sample])
        target = self._target.take(target_rows[sample])
        cooccurrences = _count_cooccurrences(source, target)
        self._forward = _find_partners(cooccurrences, source, target)
        self._backward = _find_partners(cooccurrences.T, target, source)

    def evidence(self, source_rows: Array, target_rows: Array) -> Array:
        """The log likelihood ratio for each source row beside its target row."""
        totals = np.zeros(len(source_rows))
        for at in range(0, len(totals), _PAIRS_AT_ONCE):
            here = slice(at, at + _PAIRS_AT_ONCE)
            source = self._source.take(source_rows[here])
            target = self._target.take(target_rows[here])
            forward = _evidence(self._forward, source, target)
            backward = _evidence(self._backward, target, source)
            totals[here] = (forward + backward) / 2  # the two directions see the same counts
        return totals


class _Partners(NamedTuple):
    """Each array is [stem]."""

    partner: Array
    expected: Array  # the share of the stem's pairs that hold its partner; 0 if weakly associated
    rate: Array  # the partner's share of all stems


def _common_stems(text: Ragged, words: Vocabulary) -> Ragged:
    """Each line's distinct common stems, numbered from the commonest, in rising order."""
    stems = Vocabulary()
    stem_of = np.array([stems[word.lower()[:_STEM]] for word in words.words])
    counts = np.bincount(stem_of, np.bincount(text.values, minlength=words.size))
    rank_of = np.argsort(np.argsort(-counts, kind="stable"))[stem_of]
    values, lengths = [], []
    for lines in _in_chunks(text):
        ranks = rank_of[lines.values]
        keys = np.unique(_keys(lines, ranks)[ranks < _STEMS])
        values.append((keys % _STEMS).astype(np.int32))
        lengths.append(np.bincount(keys // _STEMS, minlength=lines.rows))
    return Ragged(np.concatenate(values), offsets_of(np.concatenate(lengths)))


def _count_cooccurrences(source: Ragged, target: Ragged) -> Array:
    """[source stem, target stem]: the pairs that hold both."""
    cooccurrences = np.zeros(_STEMS * _STEMS, np.float32)
    for left, right in zip(_in_chunks(source), _in_chunks(target), strict=True):
        rows = left.row_of_items()
        partners = right.values[ranges(right.offsets[rows], right.lengths[rows])]
        cells = np.repeat(left.values * _STEMS, right.lengths[rows]) + partners
        cooccurrences += np.bincount(cells, minlength=len(cooccurrences))
    return cooccurrences.reshape(_STEMS, _STEMS)


def _find_partners(cooccurrences: Array, text: Ragged, other: Ragged) -> _Partners:
    counts, other_counts = (np.bincount(side.values, minlength=_STEMS) for side in (text, other))
    dice = 2 * cooccurrences / np.add.outer(counts, other_counts + 1, dtype=np.float32)
    partner = dice.argmax(axis=1)
    together = cooccurrences[np.arange(_STEMS), partner]
    is_associated = (together >= _FEWEST_COOCCURRENCES) & (dice.max(axis=1) >= _LEAST_DICE)
    expected = np.where(is_associated, np.minimum(together / (counts + 1), _MOST_EXPECTED), 0)
    return _Partners(partner, expected, other_counts[partner] / (other_counts.sum() + 1))


def _evidence(partners: _Partners, lines: Ragged, others: Ragged) -> Array:
    rows, stems = lines.row_of_items(), lines.values
    found = np.isin(_keys(lines, partners.partner[stems]), _keys(others, others.values))
    if_true = partners.expected[stems]
    if_random = 1 - (1 - partners.rate[stems]) ** others.lengths[rows]
    informative = if_random < if_true
    if_true, if_random, found = if_true[informative], if_random[informative], found[informative]
    odds = np.where(found, if_true, 1 - if_true) / np.where(found, if_random, 1 - if_random)
    return np.bincount(rows[informative], np.log(odds), lines.rows)


def _keys(lines: Ragged, stems: Array) -> Array:
    """One integer for each line and stem."""
    keys: Array = lines.row_of_items().astype(np.int64) * _STEMS + stems
    return keys


def _in_chunks(text: Ragged) -> Iterator[Ragged]:
    return (text.between(at, at + _PAIRS_AT_ONCE) for at in range(0, text.rows, _PAIRS_AT_ONCE))
