"""A corpus laid out for EM.

A sentence pair is a grid, with a line for each source word and a column for each target word.
The distinct word pairs (e, f) are numbered once, and each cell holds its word pair's number. So EM
never hashes: t(f|e) and c(e, f) are arrays by that number. Both directions share the numbers.

Sentence pairs are sorted by the shape of their grid. Up to LANES of one shape make a batch, which
is computed as one, with a pair in each SIMD lane.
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
_CELL, _STRIDE = 0, 1  # columns of `_line_layout`


class Batches(NamedTuple):
    """The sentence pairs that can be aligned, in batches of one shape."""

    origin: Array  # int32 [pair]: its row in the bitext
    source: Ragged
    target: Ragged
    first_pair: Array  # int64 [batch + 1]
    first_row: Array  # int64 [batch + 1]: a batch takes a row of lanes for each cell of its shape
    first_cell: Array  # int64 [batch + 1]
    cells: Array  # uint32 [(batch, line, pair, column)]: the number of the cell's word pair
    word_pairs: Ragged  # row = source word, values = the target words that it meets, by number


def can_align(bitext: Bitext) -> Array:
    """For each sentence pair, whether neither side is empty or over LONGEST_SENTENCE."""
    lengths = bitext.source.lengths, bitext.target.lengths
    usable: Array = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= LONGEST_SENTENCE)
    return usable


def make_batches(bitext: Bitext, threads: int) -> Batches:
    # `group_pairs` leaves out a negative key.
    """Sort the sentence pairs into batches, and number their word pairs."""
    heights = np.where(can_align(bitext), bitext.source.lengths, -1).astype(np.int32)
    shapes = group_pairs(heights, bitext.target.lengths.astype(np.int32))
    rank = np.arange(len(shapes.values)) - shapes.offsets[shapes.row_of_items()]
    first_pair = np.append(np.flatnonzero(rank % LANES == 0), len(rank))
    source, target = run_all(lambda text: text.take(shapes.values), bitext.texts, threads)
    grid_sizes = (source.lengths * target.lengths)[first_pair[:-1]]
    first_cell = offsets_of(grid_sizes * np.diff(first_pair))
    batches = Batches(
        origin=shapes.values,
        source=source,
        target=target,
        first_pair=first_pair,
        first_row=offsets_of(grid_sizes),
        first_cell=first_cell,
        cells=np.empty(first_cell[-1], np.uint32),
        word_pairs=concatenate([]),
    )
    vocabularies = bitext.source_words.size, bitext.target_words.size
    return batches._replace(word_pairs=_number_word_pairs(batches, *vocabularies, threads))


@inline
def batch_shape(batches: Batches, batch: int) -> tuple[int, int, int]:
    """How many pairs the batch holds, and their numbers of source and of target words."""
    pair = batches.first_pair[batch]
    height = batches.source.offsets[pair + 1] - batches.source.offsets[pair]
    width = batches.target.offsets[pair + 1] - batches.target.offsets[pair]
    return batches.first_pair[batch + 1] - pair, height, width


def _number_word_pairs(
    batches: Batches, source_words: int, target_words: int, threads: int
) -> Ragged:
    """Fill in the cells, and return the word pairs in the order of their numbers.

    One source word is handled at a time, so an array by target word serves as the hash table.
    """
    tokens, pair_of = group_by(batches.source.values, source_words), batches.source.row_of_items()
    layout, longest = _line_layout(batches), int(batches.target.lengths.max(initial=0))

    def number(words: Shard) -> Ragged:
        occurrences = tokens.between(*words)
        most = np.minimum(occurrences.lengths * longest, target_words).sum()
        met = Ragged(np.empty(most + 1, np.int32), np.zeros(occurrences.rows + 1, np.int64))
        lines = layout.take(pair_of.take(occurrences.values), axis=0)
        lines[:, _CELL] += lines[:, _STRIDE] * occurrences.values  # now each token's first cell
        _number_cells(batches, occurrences.offsets, lines, np.full(target_words, -1, np.int32), met)
        return Ragged(met.values[: met.offsets[-1]], met.offsets)

    size = max(len(tokens.values) / _SHARDS, 10_000)
    word_pairs = concatenate(run_all(number, shards(tokens.offsets, size), threads))
    parts = shards(batches.first_cell, 1 << 22)
    run_all(lambda part: _add_first_numbers(batches, word_pairs.offsets, part), parts, threads)
    return word_pairs


def _line_layout(batches: Batches) -> Array:
    """int64 [pair, 4]: base, stride, first target token, target length.

    Source token t's cells start at base + stride * t. Tokens count from the start of the corpus.
    """
    sizes, width = np.diff(batches.first_pair), batches.target.lengths
    lane = np.arange(len(width)) - np.repeat(batches.first_pair[:-1], sizes)
    stride = np.repeat(sizes, sizes) * width
    start = np.repeat(batches.first_cell[:-1], sizes) + lane * width
    columns = (
        start - stride * batches.source.offsets[:-1],
        stride,
        batches.target.offsets[:-1],
        width,
    )
    return np.stack(columns, axis=1)


@kernel
def _number_cells(
    batches: Batches, first_line: Array, lines: Array, latest: Array, met: Ragged
) -> None:
    """Number each source word's word pairs from 0, and list their target words in `met`.

    `latest[target word]` is its last place in `met`, which may be an earlier source word's.
    """
    numbered = 0
    for word in range(len(first_line) - 1):
        first_number = numbered
        for line in range(first_line[word], first_line[word + 1]):
            cell, _, token, width = lines[min(line + _LINES_AHEAD, len(lines) - 1)]
            for column in (0, width >> 1, width - 1):
                prefetch(batches.cells, cell + column)
                prefetch(batches.target.values, token + column)
            cell, _, token, width = lines[line]
            for column in range(width):
                other = np.uint32(batches.target.values[np.uint64(token + column)])
                # A branch here would often be mispredicted. So a new word pair takes the next
                # number by arithmetic, and `met` is written always but advances only if it is new.
                is_new = latest[other] < first_number
                latest[other] = number = max(latest[other], numbered * is_new)
                met.values[np.uint64(numbered)] = other
                numbered += is_new
                batches.cells[np.uint64(cell + column)] = number - first_number
        met.offsets[word + 1] = numbered


@kernel
def _add_first_numbers(batches: Batches, first_number: Array, part: Shard) -> None:
    """Turn the cells' numbers, which start at 0 for each source word, into the corpus's."""
    for batch in range(part[0], part[1]):
        pairs, height, width = batch_shape(batches, batch)
        source = batches.source.values[batches.source.offsets[batches.first_pair[batch]] :]
        for line in range(height):
            for lane in range(pairs):
                cells = batches.cells[batches.first_cell[batch] + (line * pairs + lane) * width :]
                first = np.uint32(first_number[source[lane * height + line]])
                for column in range(width):
                    cells[column] += first
