"""Counting by grouping: the one operation behind n-grams, phrases and lexicons.

An n-gram is the pair (its first n - 1 words, its last word), and a phrase pair is the pair
(source phrase, target phrase). Grouping equal pairs numbers them and counts them at once.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.kernels.instructions import prefetch
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import Shard, in_order, run_all, shards

_LOW_HALF = 0xFFFFFFFF
_AHEAD = 64  # items; how far a loop prefetches
_ITEMS_AT_ONCE = 1 << 17


class NGramLevel(NamedTuple):
    """A text's distinct n-grams of one length, sorted by prefix and then by last word."""

    at: Array  # int32 [position]: the n-gram that starts there, or -1 if the row ends too soon
    prefix: Array  # int32 [n-gram]: its first n - 1 words, in the level before
    word: Array  # int32 [n-gram]: its last word
    example: Array  # int32 [n-gram]: a position where it starts
    counts: Array  # int32 [n-gram]


def group_pairs(first: Array, second: Array) -> Ragged:
    """One row for each distinct (first, second), in sorted order, holding its rising indices.

    Both are int32 and not negative, except that a negative `first` leaves an index out.
    For example, [1, 0, 1] and [5, 7, 5] give the rows [1] for (0, 7) and [0, 2] for (1, 5).
    """
    first_ends = np.zeros(int(first.max(initial=0)) + 2, np.int32)
    second_ends = np.zeros(int(second.max(initial=0)) + 2, np.int32)
    size = int(np.count_nonzero(first >= 0))
    scratch, tagged = np.empty(size + 1, np.int64), np.empty(size, np.int64)
    _sort_pairs(first, second, first_ends, second_ends, scratch, tagged)
    groups = Ragged(np.empty(size, np.int32), scratch)
    rows = _cut_groups(tagged, first_ends, groups)
    return Ragged(groups.values, groups.offsets[: rows + 1])


def group_by(keys: Array, key_count: int) -> Ragged:
    """A row for each key from 0 to `key_count`, holding the rising indices where it occurs."""
    ends, indices = np.zeros(key_count + 2, np.int64), np.empty(len(keys), np.int32)
    _sort_keys(keys, ends, indices)
    return Ragged(indices, ends[:-1])


def label_groups(groups: Ragged, size: int, threads: int = 1) -> Array:
    """For each of `size` indices, the row that holds it, or -1."""
    labels = np.full(size, -1, np.int32)
    run_all(
        lambda part: _label_items(groups, part, labels),
        shards(groups.offsets, _ITEMS_AT_ONCE),
        threads,
    )
    return labels


def gather(values: Array, places: Array, threads: int = 1) -> Array:
    """`values[places]`, with prefetching, for arrays too large for the processor's cache."""
    out = np.empty(len(places), values.dtype)
    parts = (slice(at, at + _ITEMS_AT_ONCE) for at in range(0, len(places), _ITEMS_AT_ONCE))
    run_all(lambda part: _gather(values, places[part], out[part]), parts, threads)
    return out


def ngram_levels(
    text: Ragged, longest: int, vocabulary_size: int, threads: int = 1
) -> Iterator[NGramLevel]:
    """Number the n-grams within the rows of `text`. A unigram's number is its word's id.

    Positions stay grouped by the n-gram that starts there. So the next level only has to split
    each group by the word that follows, and groups can be split apart from each other.
    """
    words = np.arange(vocabulary_size, dtype=np.int32)
    groups = group_by(text.values, vocabulary_size)
    example = np.append(groups.values, np.int32(0))[groups.offsets[:-1]]
    yield NGramLevel(
        text.values, np.zeros_like(words), words, example, groups.lengths.astype(np.int32)
    )
    continuing = text.values.copy()  # each word that has another before it in its row, or else -1
    continuing[text.offsets[:-1][text.lengths > 0]] = -1
    continuing = np.append(continuing, np.int32(-1))
    position_bits, word_bits = len(text.values).bit_length(), vocabulary_size.bit_length()
    bits = position_bits, word_bits
    size = min(_ITEMS_AT_ONCE, 1 << 63 - position_bits - word_bits)  # a sort key must fit int64
    for length in range(2, longest + 1):
        split = partial(_split_groups, groups, continuing[length - 1 :], bits)
        # A large text's levels are most of the memory in use, so little is ever held twice.
        columns, filled = [np.empty(len(groups.values), np.int32) for _ in range(5)], [0] * 5
        for part in in_order(split, shards(groups.offsets, size), threads):
            for column, values in enumerate(part):
                columns[column][filled[column] : filled[column] + len(values)] = values
                filled[column] += len(values)
        del split, groups
        positions, *ngrams = (column[:used] for column, used in zip(columns, filled, strict=True))
        del columns
        groups = Ragged(positions, offsets_of(ngrams[-1]))
        yield NGramLevel(label_groups(groups, len(text.values), threads), *ngrams)
        del positions, ngrams


def _split_groups(
    groups: Ragged, following: Array, bits: tuple[int, int], part: Shard
) -> list[Array]:
    """The positions in their new order, and the new groups' prefix, word, example and count."""
    keys = np.empty(groups.offsets[part[1]] - groups.offsets[part[0]], np.int64)
    keys = keys[: _pack_keys(groups, following, bits, part, keys)]
    keys.sort()
    columns = np.empty((5, len(keys)), np.int32)
    size = _unpack_keys(groups, bits, part[0], keys, columns)
    return [columns[0], *columns[1:, :size]]


@kernel
def _pack_keys(
    groups: Ragged, following: Array, bits: tuple[int, int], part: Shard, keys: Array
) -> int:
    """Write a sort key for each position that has a following word, and return their number.

    From its high bits down, a key holds where its group starts in the shard, the following word
    and the position. One sort of plain integers then splits every group of the shard.
    """
    position_bits, word_bits = bits
    size, first, last = 0, groups.offsets[part[0]], len(groups.values) - 1
    for group in range(part[0], part[1]):
        high = groups.offsets[group] - first << word_bits
        for item in range(groups.offsets[group], groups.offsets[group + 1]):
            prefetch(following, groups.values[np.uint64(min(item + _AHEAD, last))])
            position = groups.values[np.uint64(item)]
            word = following[np.uint32(position)]
            keys[np.uint64(size)] = (high | word) << position_bits | position
            size += word >= 0  # no branch: the next key overwrites one that is not wanted
    return size


@kernel
def _unpack_keys(groups: Ragged, bits: tuple[int, int], group: int, keys: Array, out: Array) -> int:
    """Fill `out` with the five columns of `_split_groups`, and return the number of new groups."""
    position_bits, word_bits = bits
    positions, prefixes, words, examples, counts = out[0], out[1], out[2], out[3], out[4]
    size, previous, first = 0, -1, groups.offsets[group]
    for item in range(len(keys)):
        ngram = keys[item] >> position_bits
        positions[item] = position = keys[item] - (ngram << position_bits)
        if ngram != previous:
            while groups.offsets[group + 1] <= first + (ngram >> word_bits):
                group += 1
            prefixes[size], words[size] = group, ngram & (1 << word_bits) - 1
            examples[size], counts[size] = position, 0
            size, previous = size + 1, ngram
        counts[size - 1] += 1
    return size


@kernel
def _label_items(groups: Ragged, part: Shard, labels: Array) -> None:
    last = len(groups.values) - 1
    for group in range(part[0], part[1]):
        for item in range(groups.offsets[group], groups.offsets[group + 1]):
            prefetch(labels, groups.values[np.uint64(min(item + _AHEAD, last))])
            labels[np.uint32(groups.values[np.uint64(item)])] = group


@kernel
def add_at(totals: Array, places: Array, amounts: Array) -> None:
    """`np.add.at`, several times faster, and without the GIL."""
    for index in range(len(places)):
        prefetch(totals, places[np.uint64(min(index + _AHEAD, len(places) - 1))])
        totals[np.uint64(places[index])] += amounts[index]


@kernel
def _gather(values: Array, places: Array, out: Array) -> None:
    for index in range(len(places)):
        prefetch(values, places[np.uint64(min(index + _AHEAD, len(places) - 1))])
        out[index] = values[np.uint64(places[index])]


@kernel
def _sort_keys(keys: Array, ends: Array, out: Array) -> None:
    """Counting sort. Counts go two places on, so that `ends` finishes as the rows' offsets."""
    for index in range(len(keys)):
        ends[keys[index] + 2] += 1
    _accumulate(ends)
    for index in range(len(keys)):
        out[ends[keys[index] + 1]] = index
        ends[keys[index] + 1] += 1


@kernel
def _sort_pairs(
    first: Array, second: Array, first_ends: Array, second_ends: Array, scratch: Array, out: Array
) -> None:
    """Radix sort by `second`, then by `first`. An item holds its other key above its index."""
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
    """Start a row wherever the sorted pairs change, and return the number of rows."""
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
