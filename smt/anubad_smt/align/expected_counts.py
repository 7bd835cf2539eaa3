"""The E-step: expected counts over a corpus, from the link posteriors of posteriors.py.

Training by agreement (Liang, Taskar and Klein 2006) counts a link by the product of its two
posteriors. Threads list each block's increments, and the lists are added up in corpus order, so
the sums are the same for any number of threads.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.batches import Batches, batch_shape
from anubad_smt.align.cells import Grids
from anubad_smt.align.hmm import BUCKETS
from anubad_smt.align.posteriors import Parameters, PosteriorBlock, read_posteriors
from anubad_smt.kernels.grouping import add_at
from anubad_smt.kernels.instructions import every_lane, load, store
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.simd import empty_rows

# After a few rounds most cells count for less than this, and each would cost a cache miss.
NEGLIGIBLE = 1e-7


class ExpectedCounts(NamedTuple):
    """How often each event is expected to have happened in the corpus."""

    links: Array  # float32 [word pair]: c(e, f)
    source_null: Array  # float32 [source word]: how often it has no link
    target_null: Array  # float32 [target word]
    jumps: Array  # float64 [direction, bucket]


class _Increments(NamedTuple):
    """Amounts to add to the links, source nulls and target nulls, laid end to end."""

    places: Array  # uint32 [entry]
    amounts: Array  # float32 [entry]


def collect_counts(grids: Grids, parameters: Parameters, threads: int) -> ExpectedCounts:
    """Sum the posteriors of every sentence pair's links, null links and jumps."""
    tables = parameters.translation, parameters.source_null, parameters.target_null
    totals = np.zeros(sum(map(len, tables)), np.float32)
    jumps = np.zeros((2, BUCKETS))
    # Where the source words' and the target words' null counts start among the totals.
    null_places = len(tables[0]), len(tables[0]) + len(tables[1])
    count = partial(_list_increments, grids.batches, null_places)
    for increments, jump_counts in read_posteriors(grids, parameters, count, threads):
        add_at(totals, *increments)
        jumps += jump_counts
    links, source_null, target_null = np.split(totals, null_places)
    return ExpectedCounts(links, source_null, target_null, jumps)


def _list_increments(
    batches: Batches, null_places: tuple[int, int], block: PosteriorBlock
) -> tuple[_Increments, Array]:
    start, stop = batches.first_pair[block.start], batches.first_pair[block.stop]
    most = len(block.cells)
    for side in (batches.source, batches.target):  # an increment for each cell, and each word
        most += side.offsets[stop] - side.offsets[start]
    increments = _Increments(np.empty(most, np.uint32), np.empty(most, np.float32))
    size = _count_block(batches, block, null_places, empty_rows(1), increments)
    return _Increments(increments.places[:size], increments.amounts[:size]), block.jump_counts


@kernel
def _count_block(
    batches: Batches,
    block: PosteriorBlock,
    null_places: tuple[int, int],
    unlinked: Array,
    increments: _Increments,
) -> int:
    (source_nulls, target_nulls), size = null_places, 0
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(batches, batch)
        pair = batches.first_pair[batch]
        first = batches.first_row[batch] - batches.first_row[block.start]
        first_cell = batches.first_cell[batch] - batches.first_cell[block.start]
        source = batches.source.values[batches.source.offsets[pair] :]
        target = batches.target.values[batches.target.offsets[pair] :]
        for line in range(height):
            _find_unlinked(block.backward, first + line * width, 1, width, unlinked)
            for lane in range(pairs):
                word = source[np.uint64(lane * height + line)]
                size = _append(increments, size, source_nulls + word, unlinked[0, lane])
                cells = block.cells[first_cell + (line * pairs + lane) * width :]
                for column in range(width):
                    row = np.uint64(first + line * width + column)
                    agreed = block.forward[row, lane] * block.backward[row, lane]
                    size = _append(increments, size, cells[column], agreed)
        for column in range(width):
            _find_unlinked(block.forward, first + column, width, height, unlinked)
            for lane in range(pairs):
                place = target_nulls + target[np.uint64(lane * width + column)]
                size = _append(increments, size, place, unlinked[0, lane])
    return size


@inline
def _find_unlinked(posterior: Array, first: int, stride: int, count: int, out: Array) -> None:
    """One word's posterior of the null word: 1 less those of its `count` cells."""
    rest = every_lane(1)
    for index in range(count):
        rest -= load(posterior, first + index * stride)
    store(out, 0, rest)


@inline
def _append(increments: _Increments, size: int, place: int, amount: float) -> int:
    """Add an increment, and return the new size.

    A negligible one is written all the same, and then overwritten: a branch would cost more.
    """
    increments.places[np.uint64(size)], increments.amounts[np.uint64(size)] = place, amount
    return size + int(amount > np.float32(NEGLIGIBLE))
