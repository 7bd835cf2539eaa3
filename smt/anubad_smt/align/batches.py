"""Laying out a corpus for EM.

A sentence pair is a grid, with a line for each source word and a column for each target word.
Each cell is resolved once to the slot of its two words, so EM never hashes: it gathers from an
array of slots and scatters back to one. Both directions share the slots.

Pairs are sorted by the shape of their grid, and up to LANES of one shape make a batch.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, concatenate, offsets_of
from anubad_smt.kernels.grouping import group_by, group_pairs
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import Shard, run_all, shards
from anubad_smt.kernels.prefetch import prefetch
from anubad_smt.kernels.simd import LANES

LONGEST_SENTENCE = 1000  # tokens; time and memory grow with the product of a pair's lengths
_SHARDS = 32
_LINES_AHEAD = 8


class Grids(NamedTuple):
    """The pairs that can be aligned: those with no empty or over-long side."""

    origin: Array  # int32 [pair]: its row in the bitext
    source: Ragged
    target: Ragged
    first_pair: Array  # int64 [batch + 1]
    first_row: Array  # int64 [batch + 1]: a batch takes a row of lanes for each cell of its shape
    first_cell: Array  # int64 [batch + 1]
    cells: Array  # uint32 [(batch, line, pair, column)]: the slot of the cell's two words
    word_pairs: Ragged  # row = source word, values = the target words it meets, one in each slot


def can_align(bitext: Bitext) -> Array:
    lengths = bitext.source.lengths, bitext.target.lengths
    fits: Array = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= LONGEST_SENTENCE)
    return fits


def make_grids(bitext: Bitext, threads: int) -> Grids:
    heights = np.where(can_align(bitext), bitext.source.lengths, -1).astype(np.int32)
    shapes = group_pairs(heights, bitext.target.lengths.astype(np.int32))
    rank = np.arange(len(shapes.values)) - shapes.offsets[shapes.row_of_items()]
    first_pair = np.append(np.flatnonzero(rank % LANES == 0), len(rank))
    source, target = run_all(lambda side: side.take(shapes.values), bitext[:2], threads)
    sizes = (source.lengths * target.lengths)[first_pair[:-1]]
    starts = first_pair, offsets_of(sizes), offsets_of(sizes * np.diff(first_pair))
    cells = np.empty(starts[-1][-1], np.uint32)
    grids = Grids(shapes.values, source, target, *starts, cells, word_pairs=concatenate([]))
    vocabularies = bitext.source_words.size, bitext.target_words.size
    return grids._replace(word_pairs=_number_slots(grids, *vocabularies, threads))


@inline
def batch_shape(grids: Grids, batch: int) -> tuple[int, int, int]:
    """How many pairs the batch holds, and their numbers of source and of target words."""
    pair = grids.first_pair[batch]
    height = grids.source.offsets[pair + 1] - grids.source.offsets[pair]
    width = grids.target.offsets[pair + 1] - grids.target.offsets[pair]
    return grids.first_pair[batch + 1] - pair, height, width


def _number_slots(grids: Grids, source_words: int, target_words: int, threads: int) -> Ragged:
    """One source word is handled at a time, so an array serves where a hash table would."""
    tokens, pair_of = group_by(grids.source.values, source_words), grids.source.row_of_items()
    layout, longest = _line_layout(grids), int(grids.target.lengths.max(initial=0))

    def number(words: Shard) -> Ragged:
        own = tokens.between(*words)
        most = np.minimum(own.lengths * longest, target_words).sum()
        met = Ragged(np.empty(most + 1, np.int32), np.zeros(own.rows + 1, np.int64))
        lines = layout.take(pair_of.take(own.values), axis=0)
        lines[:, 0] += lines[:, 1] * own.values
        _number_cells(grids, own.offsets, lines, np.full(target_words, -1, np.int32), met)
        return Ragged(met.values[: met.offsets[-1]], met.offsets)

    size = max(len(tokens.values) / _SHARDS, 10_000)
    word_pairs = concatenate(run_all(number, shards(tokens.offsets, size), threads))
    batches = shards(grids.first_cell, 1 << 22)
    run_all(lambda part: _add_first_slots(grids, word_pairs.offsets, part), batches, threads)
    return word_pairs


def _line_layout(grids: Grids) -> Array:
    """For each pair: a, b, its first target token and its width. Token t's line is at a + b t."""
    sizes, width = np.diff(grids.first_pair), grids.target.lengths
    lane = np.arange(len(width)) - np.repeat(grids.first_pair[:-1], sizes)
    stride = np.repeat(sizes, sizes) * width
    start = np.repeat(grids.first_cell[:-1], sizes) + lane * width
    columns = start - stride * grids.source.offsets[:-1], stride, grids.target.offsets[:-1], width
    return np.stack(columns, axis=1)


@kernel
def _number_cells(
    grids: Grids, first_line: Array, lines: Array, latest: Array, met: Ragged
) -> None:
    """Number each source word's slots from 0.

    `latest[target word]` is its last slot in `met`, which may be an earlier source word's.
    """
    slots = 0
    for word in range(len(first_line) - 1):
        first_slot = slots
        for line in range(first_line[word], first_line[word + 1]):
            cell, _, token, width = lines[min(line + _LINES_AHEAD, len(lines) - 1)]
            for column in (0, width >> 1, width - 1):
                prefetch(grids.cells, cell + column)
                prefetch(grids.target.values, token + column)
            cell, _, token, width = lines[line]
            for column in range(width):
                other = np.uint32(grids.target.values[np.uint64(token + column)])
                is_new = latest[other] < first_slot
                latest[other] = slot = max(latest[other], slots * is_new)
                met.values[np.uint64(slots)] = other  # kept only if it is new: no branch to miss
                slots += is_new
                grids.cells[np.uint64(cell + column)] = slot - first_slot
        met.offsets[word + 1] = slots


@kernel
def _add_first_slots(grids: Grids, first_slot: Array, batches: Shard) -> None:
    for batch in range(batches[0], batches[1]):
        pairs, height, width = batch_shape(grids, batch)
        source = grids.source.values[grids.source.offsets[grids.first_pair[batch]] :]
        for line in range(height):
            for lane in range(pairs):
                cells = grids.cells[grids.first_cell[batch] + (line * pairs + lane) * width :]
                first = np.uint32(first_slot[source[lane * height + line]])
                for column in range(width):
                    cells[column] += first
