"""Counting by grouping: the one operation behind n-grams, phrases and lexicons.

An n-gram is the pair (its first n - 1 words, its last word), and a phrase pair is the pair
(source phrase, target phrase). Grouping equal pairs numbers them and counts them at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array, Ragged
from anubad_smt.jit import inline, kernel

_LOW_HALF = 0xFFFFFFFF


class Level(NamedTuple):
    """A text's distinct n-grams of one length, sorted by prefix and then by last word."""

    at: Array  # int32 [position]: the n-gram that starts there, or -1 if the row ends too soon
    prefix: Array  # int32 [n-gram]: its first n - 1 words, in the level before
    word: Array  # int32 [n-gram]: its last word
    example: Array  # int32 [n-gram]: a position where it starts
    counts: Array  # int32 [n-gram]


def group_pairs(first: Array, second: Array) -> Ragged:
    """One row for each distinct (first, second), in sorted order, holding its rising indices.

    Both are int32 and not negative, except that a negative `first` leaves an index out.
    """
    first_ends = np.zeros(int(first.max(initial=0)) + 2, np.int32)
    second_ends = np.zeros(int(second.max(initial=0)) + 2, np.int32)
    size = int(np.count_nonzero(first >= 0))
    scratch, tagged = np.empty(size + 1, np.int64), np.empty(size, np.int64)
    _sort_pairs(first, second, first_ends, second_ends, scratch, tagged)
    groups = Ragged(np.empty(size, np.int32), scratch)
    rows = _cut_groups(tagged, first_ends, groups)
    return Ragged(groups.values, groups.offsets[: rows + 1])


def label_groups(groups: Ragged, size: int) -> Array:
    """For each of `size` indices, the row that holds it, or -1."""
    labels = np.full(size, -1, np.int32)
    labels[groups.values] = groups.row_of_items()
    return labels


def ngram_levels(text: Ragged, longest: int, vocabulary_size: int) -> Iterator[Level]:
    """Number the n-grams within the rows of `text`. A unigram's number is its word's id."""
    words = np.arange(vocabulary_size, dtype=np.int32)
    counts = np.bincount(text.values, minlength=vocabulary_size).astype(np.int32)
    example = np.zeros(vocabulary_size, np.int32)
    example[text.values] = np.arange(len(text.values), dtype=np.int32)
    level = Level(text.values, np.zeros_like(words), words, example, counts)
    yield level
    for length in range(2, longest + 1):
        prefixes = level.at.copy()
        prefixes[text.offsets[1:][text.lengths >= length - 1] - (length - 1)] = -1
        last_words = text.values[length - 1 :]
        groups = group_pairs(prefixes[: len(last_words)], last_words)
        example = groups.values[groups.offsets[:-1]]
        at, counts = label_groups(groups, len(prefixes)), groups.lengths.astype(np.int32)
        del groups
        level = Level(at, prefixes[example], last_words[example], example, counts)
        yield level


@kernel
def _sort_pairs(
    first: Array, second: Array, first_ends: Array, second_ends: Array, scratch: Array, out: Array
) -> None:
    """Two stable counting sorts. Each item carries its other key above its index."""
    for index in range(len(first)):
        if first[index] >= 0:
            first_ends[first[index] + 1] += 1
            second_ends[second[index] + 1] += 1
    _accumulate(first_ends)
    _accumulate(second_ends)
    for index in range(len(first)):
        if first[index] >= 0:
            scratch[second_ends[second[index]]] = np.int64(first[index]) << 32 | index
            second_ends[second[index]] += 1
    start = 0
    for value in range(len(second_ends) - 1):
        for item in range(start, second_ends[value]):
            key = scratch[item] >> 32
            out[first_ends[key]] = value << 32 | scratch[item] & _LOW_HALF
            first_ends[key] += 1
        start = second_ends[value]


@kernel
def _cut_groups(tagged: Array, first_ends: Array, groups: Ragged) -> int:
    rows = start = 0
    for key in range(len(first_ends) - 1):
        previous = -1
        for item in range(start, first_ends[key]):
            groups.values[item] = tagged[item] & _LOW_HALF
            groups.offsets[rows] = item
            rows += tagged[item] >> 32 != previous
            previous = tagged[item] >> 32
        start = first_ends[key]
    groups.offsets[rows] = len(tagged)
    return rows


@inline
def _accumulate(counts: Array) -> None:
    for index in range(1, len(counts)):
        counts[index] += counts[index - 1]
