"""The E-step: expected counts over a corpus.

Training by agreement (Liang, Taskar and Klein 2006) counts a link by the product of its two
posteriors. Threads list each block's counts, and the lists are added up in corpus order, so the
sums are the same for any number of threads.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.batches import Grids, batch_shape
from anubad_smt.align.hmm import BUCKETS
from anubad_smt.align.posteriors import Block, Parameters, read_posteriors
from anubad_smt.kernels.grouping import add_at
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.simd import empty_rows, every_lane, load, store

# After a few rounds most cells count for less than this, and each would cost a cache miss.
NEGLIGIBLE = 1e-7


class Counts(NamedTuple):
    links: Array  # float32 [slot]
    source_null: Array  # float32 [source word]
    target_null: Array  # float32 [target word]
    jumps: Array  # float64 [direction, bucket]


class _Tally(NamedTuple):
    """Amounts to add to the links, source nulls and target nulls, laid end to end."""

    places: Array  # uint32 [entry]
    amounts: Array  # float32 [entry]


def expected_counts(grids: Grids, parameters: Parameters, threads: int) -> Counts:
    totals = np.zeros(sum(map(len, parameters[:3])), np.float32)
    jumps = np.zeros((2, BUCKETS))
    for tally, jump_counts in read_posteriors(grids, parameters, partial(_tally, grids), threads):
        add_at(totals, *tally)
        jumps += jump_counts
    links, source_null, target_null = np.split(totals, _null_places(grids))
    return Counts(links, source_null, target_null, jumps)


def _null_places(grids: Grids) -> tuple[int, int]:
    return len(grids.word_pairs.values), len(grids.word_pairs.values) + grids.word_pairs.rows


def _tally(grids: Grids, block: Block) -> tuple[_Tally, Array]:
    start, stop = grids.first_pair[block.start], grids.first_pair[block.stop]
    most = grids.first_cell[block.stop] - grids.first_cell[block.start]
    most += sum(side.offsets[stop] - side.offsets[start] for side in (grids.source, grids.target))
    tally = _Tally(np.empty(most, np.uint32), np.empty(most, np.float32))
    size = _tally_block(grids, block, _null_places(grids), empty_rows(1), tally)
    return _Tally(tally.places[:size], tally.amounts[:size]), block.jump_counts


@kernel
def _tally_block(
    grids: Grids, block: Block, null_places: tuple[int, int], unlinked: Array, tally: _Tally
) -> int:
    size = 0
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(grids, batch)
        pair, first = grids.first_pair[batch], grids.first_row[batch] - grids.first_row[block.start]
        source = grids.source.values[grids.source.offsets[pair] :]
        target = grids.target.values[grids.target.offsets[pair] :]
        for line in range(height):
            _find_unlinked(block.backward, first + line * width, 1, width, unlinked)
            for lane in range(pairs):
                word = source[np.uint64(lane * height + line)]
                size = _append(tally, size, null_places[0] + word, unlinked[0, lane])
                cells = grids.cells[grids.first_cell[batch] + (line * pairs + lane) * width :]
                for column in range(width):
                    row = np.uint64(first + line * width + column)
                    agreed = block.forward[row, lane] * block.backward[row, lane]
                    size = _append(tally, size, cells[column], agreed)
        for column in range(width):
            _find_unlinked(block.forward, first + column, width, height, unlinked)
            for lane in range(pairs):
                place = null_places[1] + target[np.uint64(lane * width + column)]
                size = _append(tally, size, place, unlinked[0, lane])
    return size


@inline
def _find_unlinked(posterior: Array, first: int, stride: int, count: int, out: Array) -> None:
    rest = every_lane(1)
    for index in range(count):
        rest -= load(posterior, first + index * stride)
    store(out, 0, rest)


@inline
def _append(tally: _Tally, size: int, place: int, amount: float) -> int:
    """A negligible amount is written all the same, and overwritten: a branch would cost more."""
    tally.places[np.uint64(size)], tally.amounts[np.uint64(size)] = place, amount
    return size + int(amount > np.float32(NEGLIGIBLE))
