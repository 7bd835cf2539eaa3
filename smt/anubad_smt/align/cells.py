"""Numbering the word pairs, so that EM never hashes.

The distinct word pairs (e, f) are numbered once, and each cell of a sentence pair's grid holds its
word pair's number. t(f|e) and c(e, f) are then arrays by that number, in both directions. A corpus
has some twenty cells for each word, so they are numbered a section at a time, and spilled.

One source word is handled at a time, so an array by target word serves as the hash table.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_smt.align.batches import Batches, make_batches
from anubad_smt.kernels.grouping import group_by
from anubad_smt.kernels.instructions import prefetch
from anubad_smt.kernels.jit import inline, kernel, row
from anubad_smt.kernels.parallel import Shard, run_all, shards
from anubad_smt.kernels.spill import Spill, Spilled

_CELLS_AT_ONCE = 60_000_000
_SHARDS = 32
_LINES_AHEAD = 8


class Grids(NamedTuple):
    """The batches, with the word pair in each of their cells."""

    batches: Batches
    word_pairs: Ragged  # row = source word, values = the target words that it meets, by number
    sections: list[tuple[int, Spilled]]  # the first cell of each, and its cells

    def cells(self, start: int, stop: int) -> Array:
        """uint32 [(batch, line, pair, column)]: the word pairs' numbers, for a run of batches."""
        first, last = self.batches.first_cell[[start, stop]].tolist()
        pieces = [
            cells.between(max(first - at, 0), min(last - at, cells.size))
            for at, cells in self.sections
            if at < last and first < at + cells.size
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def make_grids(spill: Spill, bitext: Bitext, threads: int) -> Grids:
    """Sort the sentence pairs into batches, and number their word pairs."""
    batches, (sources, targets) = make_batches(bitext), bitext.vocabularies
    word_pairs = _list_word_pairs(batches, sources.size, targets.size, threads)
    number = partial(_number_section, batches, word_pairs, targets.size, threads)
    sections = [
        (int(batches.first_cell[section[0]]), spill.add(number(section)))
        for section in shards(batches.first_cell, _CELLS_AT_ONCE)
    ]
    return Grids(batches, word_pairs, sections)


def _list_word_pairs(batches: Batches, sources: int, targets: int, threads: int) -> Ragged:
    tokens, pair_of = group_by(batches.source.values, sources), batches.source.row_of_items()
    longest = int(batches.target.lengths.max(initial=0))

    def list_met(words: Shard) -> Ragged:
        found = tokens.between(*words)
        most = np.minimum(found.lengths * longest, targets).sum()
        met = Ragged(np.empty(most + 1, np.int32), np.zeros(found.rows + 1, np.int64))
        pairs = found._replace(values=pair_of.take(found.values))
        _list_met(pairs, batches.target, np.full(targets, -1, np.int32), met)
        return Ragged(met.values[: met.offsets[-1]].copy(), met.offsets)

    return concatenate(run_all(list_met, _word_shards(tokens), threads))


def _number_section(
    batches: Batches, word_pairs: Ragged, targets: int, threads: int, section: Shard
) -> Array:
    """The cells of a run of batches."""
    first_pair = batches.first_pair[section[0] : section[1] + 1]
    first_cell = batches.first_cell[section[0] : section[1] + 1] - batches.first_cell[section[0]]
    source = batches.source.between(first_pair[0], first_pair[-1])
    target = batches.target.between(first_pair[0], first_pair[-1])
    # Where each source token's line of cells starts.
    sizes, width, pair_of = np.diff(first_pair), target.lengths, source.row_of_items()
    lane = np.arange(source.rows) - np.repeat(first_pair[:-1] - first_pair[0], sizes)
    starts, strides = (
        np.repeat(first_cell[:-1], sizes) + lane * width,
        np.repeat(sizes, sizes) * width,
    )
    line_at = starts[pair_of] + strides[pair_of] * (
        np.arange(len(pair_of)) - source.offsets[pair_of]
    )
    tokens, cells = group_by(source.values, word_pairs.rows), np.empty(first_cell[-1], np.uint32)

    def fill(words: Shard) -> None:
        found = tokens.between(*words)
        pairs = found._replace(values=pair_of.take(found.values))
        met = word_pairs._replace(offsets=word_pairs.offsets[words[0] :])
        number_of = np.empty(targets, np.uint32)
        _fill_cells(pairs, target, met, number_of, line_at.take(found.values), cells)

    run_all(fill, _word_shards(tokens), threads)
    return cells


def _word_shards(tokens: Ragged) -> list[Shard]:
    return shards(tokens.offsets, max(len(tokens.values) / _SHARDS, 10_000))


@kernel
def _list_met(pairs: Ragged, target: Ragged, latest: Array, met: Ragged) -> None:
    """List the target words in each source word's sentence `pairs`, once each.

    `latest[target word]` is the last source word that met it.
    """
    size = 0
    for word in range(len(pairs.offsets) - 1):
        for line in range(pairs.offsets[word], pairs.offsets[word + 1]):
            _prefetch_sentences(pairs, target, line)
            for other in row(target, pairs.values[line]):
                # A branch would often be mispredicted, so the next overwrites one that is not new.
                met.values[np.uint64(size)] = other
                size += latest[np.uint32(other)] != word
                latest[np.uint32(other)] = word
        met.offsets[word + 1] = size


@kernel
def _fill_cells(
    pairs: Ragged, target: Ragged, met: Ragged, number_of: Array, line_at: Array, cells: Array
) -> None:
    """Write the line of cells of each source word, in each of its sentence `pairs`."""
    for word in range(len(pairs.offsets) - 1):
        if pairs.offsets[word] < pairs.offsets[word + 1]:
            for number in range(met.offsets[word], met.offsets[word + 1]):
                number_of[np.uint32(met.values[np.uint64(number)])] = number
        for line in range(pairs.offsets[word], pairs.offsets[word + 1]):
            _prefetch_sentences(pairs, target, line)
            prefetch(cells, line_at[min(line + _LINES_AHEAD, len(line_at) - 1)])
            others, out = row(target, pairs.values[line]), cells[line_at[line] :]
            for column in range(len(others)):
                out[column] = number_of[np.uint32(others[column])]


@inline
def _prefetch_sentences(pairs: Ragged, target: Ragged, line: int) -> None:
    last = len(pairs.values) - 1
    prefetch(target.offsets, pairs.values[min(line + 2 * _LINES_AHEAD, last)])
    coming = pairs.values[min(line + _LINES_AHEAD, last)]
    prefetch(target.values, target.offsets[coming])
    prefetch(target.values, target.offsets[coming + 1] - 1)
