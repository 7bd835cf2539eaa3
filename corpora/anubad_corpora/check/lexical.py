"""Whether a pair's words belong together, judged by the corpus itself.

An anchor is a common stem whose partner, the stem with the best Dice coefficient on the other side,
is there in most of its pairs. Each anchor found or missed adds to a log likelihood ratio.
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
_LONGEST = 100  # distinct stems in a pair that is learned from, since its cost is their square
_FEWEST_MEETINGS, _LEAST_DICE, _SUREST = 4, 0.2, 0.9


class Anchors:
    def __init__(self, bitext: Bitext, source_rows: Array, target_rows: Array) -> None:
        """Learn from the pairs that the rows make, most of which should be true."""
        self._source = _common_stems(bitext.source, bitext.source_words)
        self._target = _common_stems(bitext.target, bitext.target_words)
        longer = np.maximum(self._source.lengths[source_rows], self._target.lengths[target_rows])
        short = np.flatnonzero(longer <= _LONGEST)
        sample = short[:: 1 + len(short) // _SAMPLE]
        known = self._source.take(source_rows[sample]), self._target.take(target_rows[sample])
        meetings = _count_meetings(*known)
        self._forward = _find_partners(meetings, *known)
        self._backward = _find_partners(meetings.T, *known[::-1])

    def evidence(self, source_rows: Array, target_rows: Array) -> Array:
        totals = np.zeros(len(source_rows))
        for at in range(0, len(totals), _PAIRS_AT_ONCE):
            here = slice(at, at + _PAIRS_AT_ONCE)
            source = self._source.take(source_rows[here])
            target = self._target.take(target_rows[here])
            forward = _evidence(self._forward, source, target)
            backward = _evidence(self._backward, target, source)
            totals[here] = (forward + backward) / 2  # the two directions see the same meetings
        return totals


class _Partners(NamedTuple):
    """Each array is [stem]."""

    partner: Array
    expected: Array  # the share of the stem's pairs that hold its partner; 0 unless an anchor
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


def _count_meetings(source: Ragged, target: Ragged) -> Array:
    """[source stem, target stem]: the pairs that hold both."""
    meetings = np.zeros(_STEMS * _STEMS, np.float32)
    for left, right in zip(_in_chunks(source), _in_chunks(target), strict=True):
        rows = left.row_of_items()
        partners = right.values[ranges(right.offsets[rows], right.lengths[rows])]
        cells = np.repeat(left.values * _STEMS, right.lengths[rows]) + partners
        meetings += np.bincount(cells, minlength=len(meetings))
    return meetings.reshape(_STEMS, _STEMS)


def _find_partners(meetings: Array, text: Ragged, other: Ragged) -> _Partners:
    own, theirs = (np.bincount(side.values, minlength=_STEMS) for side in (text, other))
    dice = 2 * meetings / np.add.outer(own, theirs + 1, dtype=np.float32)
    partner = dice.argmax(axis=1)
    met = meetings[np.arange(_STEMS), partner]
    is_anchor = (met >= _FEWEST_MEETINGS) & (dice.max(axis=1) >= _LEAST_DICE)
    expected = np.minimum(met / (own + 1), _SUREST) * is_anchor
    return _Partners(partner, expected, theirs[partner] / (theirs.sum() + 1))


def _evidence(partners: _Partners, lines: Ragged, others: Ragged) -> Array:
    rows, stems = lines.row_of_items(), lines.values
    found = np.isin(_keys(lines, partners.partner[stems]), _keys(others, others.values))
    if_true = partners.expected[stems]
    if_random = 1 - (1 - partners.rate[stems]) ** others.lengths[rows]
    tells = if_random < if_true
    if_true, if_random, found = if_true[tells], if_random[tells], found[tells]
    odds = np.where(found, if_true, 1 - if_true) / np.where(found, if_random, 1 - if_random)
    return np.bincount(rows[tells], np.log(odds), lines.rows)


def _keys(lines: Ragged, stems: Array) -> Array:
    keys: Array = lines.row_of_items().astype(np.int64) * _STEMS + stems
    return keys


def _in_chunks(text: Ragged) -> Iterator[Ragged]:
    return (text.between(at, at + _PAIRS_AT_ONCE) for at in range(0, text.rows, _PAIRS_AT_ONCE))
