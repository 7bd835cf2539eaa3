"""What tuning maximises: chrF++ plus twice BLEU, from n-gram statistics that add up over sentences.

Both metrics are computed on tokens, so they track sacreBLEU's closely without equalling them.
Statistics are [matches | hypothesis totals], each over 6 character orders and then 4 word orders.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.text.normalise import GLUE
from anubad_smt.kernels.hashing import MIXER, extend_hash
from anubad_smt.kernels.jit import inline, kernel, row

CHARACTER_ORDERS, WORD_ORDERS = 6, 4
ORDERS = CHARACTER_ORDERS + WORD_ORDERS
_CHRF_ORDERS = slice(CHARACTER_ORDERS + 2)  # with word unigrams and bigrams
_BLEU_ORDERS = slice(CHARACTER_ORDERS, ORDERS)
_SPACE = ord(" ")

# `count` is the reference's, and 0 marks a free slot. `used` is the count in the last `hypothesis`
# that had the n-gram, so the table needs no clearing between hypotheses.
_NGRAM_COUNT = np.dtype([("ngram", "i8"), ("count", "i2"), ("used", "i2"), ("hypothesis", "i4")])


class _Scratch(NamedTuple):
    characters: Array  # int64 [position], spaces left out
    words: Array  # int64 [position]: hashes
    table: Array  # _NGRAM_COUNT [a power of two]: the reference's n-grams


def code_points(texts: Sequence[str]) -> Ragged:
    """Each text as code points, after a space that marks the start of a word."""
    plain = [" " + text.replace(GLUE, "") for text in texts]
    points = np.frombuffer("".join(plain).encode("utf-32-le"), np.int32).copy()
    return Ragged(points, offsets_of([len(text) for text in plain]))


def match_statistics(hypotheses: Ragged, first: Array, references: Ragged) -> Array:
    """The sufficient statistics of BLEU and chrF++, as int16 [hypothesis, 2 * ORDERS].

    Both texts are `code_points`. Reference r has the hypotheses from `first[r]` on.
    """
    longest = int(max(hypotheses.lengths.max(initial=1), references.lengths.max(initial=1)))
    table = np.empty(1 << (2 * ORDERS * longest).bit_length(), _NGRAM_COUNT)
    statistics = np.zeros((hypotheses.rows, 2 * ORDERS), np.int16)
    scratch = _Scratch(np.empty(longest, np.int64), np.empty(longest, np.int64), table)
    _match(hypotheses, first, references, scratch, statistics)
    return statistics


def reference_totals(references: Ragged) -> Array:
    """float64 [ORDERS]: the number of n-grams of each order in all the references."""
    statistics = match_statistics(references, np.arange(references.rows + 1), references)
    totals: Array = statistics[:, ORDERS:].sum(axis=0, dtype=np.float64)
    return totals


def chrf(statistics: Array, reference: Array) -> Array:
    """chrF++, from summed statistics and `reference_totals`. Its beta of 2 favours recall."""
    matches, totals = _matches_and_totals(statistics, _CHRF_ORDERS)
    precision = (matches / np.maximum(totals, 1)).mean(axis=-1)
    recall = (matches / np.maximum(reference[_CHRF_ORDERS], 1)).mean(axis=-1)
    score: Array = 100 * 5 * precision * recall / np.maximum(4 * precision + recall, 1e-9)
    return score


def bleu(statistics: Array, reference: Array, smoothing: float = 1e-6) -> Array:
    """BLEU, from summed statistics and `reference_totals`, smoothed so that it is never 0.

    `smoothing` rounds off the corner of the brevity penalty, for the sake of gradients.
    """
    matches, totals = _matches_and_totals(statistics, _BLEU_ORDERS)
    precision = np.log((matches + 0.1) / (totals + 1)).mean(axis=-1)
    shortfall = reference[CHARACTER_ORDERS] / np.maximum(totals[..., 0], 1) - 1
    score: Array = 100 * np.exp(precision - smoothing * np.logaddexp(0, shortfall / smoothing))
    return score


def objective(statistics: Array, reference: Array) -> Array:
    """The tuning metric: chrF++ plus twice BLEU.

    chrF++ favours recall, so with less of BLEU tuning pads translations with common words.
    """
    score: Array = chrf(statistics, reference) + 2 * bleu(statistics, reference, smoothing=0.005)
    return score


def _matches_and_totals(statistics: Array, orders: slice) -> tuple[Array, Array]:
    matches, totals = statistics[..., :ORDERS], statistics[..., ORDERS:]
    return matches[..., orders], totals[..., orders]


@kernel
def _match(
    hypotheses: Ragged, first: Array, references: Ragged, work: _Scratch, out: Array
) -> None:
    for reference in range(len(first) - 1):
        characters, words = _split_text(row(references, reference), work)
        size = 64
        while size < 3 * (CHARACTER_ORDERS * characters + WORD_ORDERS * words) // 2 + 1:
            size *= 2
        table = work.table[: min(size, len(work.table))]
        for slot in range(len(table)):
            table[slot].count = 0
        _insert(table, work.characters, characters, CHARACTER_ORDERS)
        _insert(table, work.words, words, WORD_ORDERS)
        for index in range(first[reference], first[reference + 1]):
            characters, words = _split_text(row(hypotheses, index), work)
            found = out[index]
            _count_matches(table, work.characters, characters, CHARACTER_ORDERS, index, found)
            _count_matches(table, work.words, words, WORD_ORDERS, index, found[CHARACTER_ORDERS:])


@inline
def _split_text(text: Array, work: _Scratch) -> tuple[int, int]:
    """Put the text's characters and word hashes in `work`, and return how many there are."""
    characters = words = 0
    starts_word = True
    for point in text:
        if point != _SPACE:
            words += starts_word
            word = 1 if starts_word else work.words[words - 1]
            work.characters[characters], work.words[words - 1] = point, extend_hash(word, point)
            characters += 1
        starts_word = point == _SPACE
    return characters, words


@inline
def _find(table: Array, ngram: int) -> int:
    """The slot that holds the n-gram, or the free one where it belongs."""
    slot = ngram >> 32 & len(table) - 1
    while table[np.uint32(slot)].count and table[np.uint32(slot)].ngram != ngram:
        slot = slot + 1 & len(table) - 1
    return slot


@inline
def _insert(table: Array, symbols: Array, length: int, orders: int) -> None:
    for start in range(length):
        ngram = orders * MIXER
        for position in range(start, min(start + orders, length)):
            ngram = extend_hash(ngram, symbols[position])
            entry = table[_find(table, ngram)]
            entry.ngram, entry.count, entry.hypothesis = ngram, entry.count + 1, -1


@inline
def _count_matches(
    table: Array, symbols: Array, length: int, orders: int, hypothesis: int, out: Array
) -> None:
    """Clipped matches: each of the reference's n-grams can be used once by each hypothesis."""
    for order in range(orders):
        out[ORDERS + order] = max(length - order, 0)
    for start in range(length):
        ngram = orders * MIXER
        for order in range(min(orders, length - start)):
            ngram = extend_hash(ngram, symbols[np.uint32(start + order)])
            entry = table[np.uint32(_find(table, ngram))]
            if not entry.count:
                break  # nor can any longer n-gram match
            entry.used = entry.used + 1 if entry.hypothesis == hypothesis else 1
            entry.hypothesis = hypothesis
            out[order] += entry.used <= entry.count
