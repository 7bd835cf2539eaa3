"""Link posteriors in both directions, for one block of batches at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.batches import Grids, batch_shape
from anubad_smt.align.hmm import BUCKETS, Workspace, hmm_posteriors, workspace
from anubad_smt.align.model1 import Trellis, model1_posteriors
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import Shard, in_order, shards
from anubad_smt.kernels.prefetch import prefetch
from anubad_smt.kernels.simd import empty_rows, store

Result = TypeVar("Result")

NULL = 0.15  # the prior probability that a word has no link
DIAGONAL = 0.6
_BLOCK_ROWS = 1 << 14
_CELLS_AHEAD = 128
_PAIRS_FOR_JUMPS = 20_000  # enough to estimate 15 numbers


class Parameters(NamedTuple):
    association: Array  # float32 [slot]: the emission of both directions
    source_null: Array  # float32 [source word]: the null word's emission, on the same scale
    target_null: Array  # float32 [target word]
    jumps: Array  # float32 [direction, bucket]; no rows for Model 1


class Block(NamedTuple):
    """The batches from `start` to `stop`. A lane that holds no pair holds nonsense."""

    start: int
    stop: int
    forward: Array  # float32 [row, lane]: that the target word comes from the source word
    backward: Array  # float32 [row, lane]: that the source word comes from the target word
    jump_counts: Array  # float64 [direction, bucket], from a sample of the batches


class _Scratch(NamedTuple):
    emission: Array  # float32 [cell, lane]
    source_null: Array  # float32 [line, lane]
    target_null: Array  # float32 [column, lane]
    jump_counts: Array  # float32 [bucket, lane]
    hmm: Workspace
    null: float
    diagonal: float


def read_posteriors(
    grids: Grids, parameters: Parameters, read: Callable[[Block], Result], threads: int
) -> Iterator[Result]:
    """Yield what `read` makes of each block. Blocks do not depend on the number of threads."""
    longest = np.maximum(grids.source.lengths, grids.target.lengths)[grids.first_pair[:-1]]
    cells = np.diff(grids.first_row)
    sample_every = max(1, grids.source.rows // _PAIRS_FOR_JUMPS)

    def work(batches: Shard) -> Result:
        start, stop = batches
        posteriors = empty_rows(2, grids.first_row[stop] - grids.first_row[start])
        block = Block(start, stop, posteriors[0], posteriors[1], np.zeros((2, BUCKETS)))
        scratch = _scratch(longest[start:stop].max(), cells[start:stop].max())
        _fill_block(grids, parameters, block, sample_every, scratch)
        return read(block)

    return in_order(work, shards(grids.first_row, _BLOCK_ROWS), threads)


def _scratch(longest: int, most_cells: int) -> _Scratch:
    emission, nulls = empty_rows(most_cells), empty_rows(2, longest)
    emission[:] = nulls[:] = 1  # idle lanes compute too, and are slow on stray bit patterns
    work = workspace(longest, most_cells)
    return _Scratch(emission, nulls[0], nulls[1], empty_rows(BUCKETS), work, NULL, DIAGONAL)


@kernel
def _fill_block(
    grids: Grids, parameters: Parameters, block: Block, sample_every: int, scratch: _Scratch
) -> None:
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(grids, batch)
        _gather(grids, parameters, batch, scratch)
        first, emission = grids.first_row[batch] - grids.first_row[block.start], scratch.emission
        forward, backward = block.forward[first:], block.backward[first:]
        one: Any = np.intp(1)  # a literal would give the two directions different types
        trellises = (
            Trellis(width, height, one, width, emission, scratch.target_null, forward),
            Trellis(height, width, width, one, emission, scratch.source_null, backward),
        )
        for direction in range(2):
            if len(parameters.jumps) == 0:
                model1_posteriors(trellises[direction], scratch.null, scratch.diagonal)
                continue
            counts = scratch.jump_counts[: 0 if batch % sample_every else BUCKETS]
            for bucket in range(len(counts)):
                store(counts, bucket, 0)
            jumps = parameters.jumps[direction]
            hmm_posteriors(trellises[direction], scratch.null, jumps, counts, scratch.hmm)
            for bucket in range(len(counts)):
                for lane in range(pairs):
                    block.jump_counts[direction, bucket] += counts[bucket, lane]


@inline
def _gather(grids: Grids, parameters: Parameters, batch: int, scratch: _Scratch) -> None:
    pairs, height, width = batch_shape(grids, batch)
    pair = grids.first_pair[batch]
    source = grids.source.values[grids.source.offsets[pair] :]
    target = grids.target.values[grids.target.offsets[pair] :]
    cell, last_cell = grids.first_cell[batch], len(grids.cells) - 1
    for line in range(height):
        for lane in range(pairs):
            word = np.uint32(source[np.uint64(lane * height + line)])
            scratch.source_null[line, lane] = parameters.source_null[word]
            for column in range(width):
                coming = np.uint64(min(cell + _CELLS_AHEAD, last_cell))
                prefetch(parameters.association, grids.cells[coming])
                association = parameters.association[grids.cells[np.uint64(cell)]]
                scratch.emission[np.uint64(line * width + column), lane] = association
                cell += 1
    for lane in range(pairs):
        for column in range(width):
            word = np.uint32(target[np.uint64(lane * width + column)])
            scratch.target_null[column, lane] = parameters.target_null[word]
