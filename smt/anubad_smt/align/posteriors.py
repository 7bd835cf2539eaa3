"""Link posteriors in both directions, for one block of batches at a time.

This gathers each batch's t(f|e) into a grid, and runs model1.py or hmm.py over it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.batches import Batches, batch_shape
from anubad_smt.align.cells import Grids
from anubad_smt.align.hmm import BUCKETS, HmmWorkspace, hmm_posteriors, make_workspace
from anubad_smt.align.model1 import Trellis, model1_posteriors
from anubad_smt.kernels.instructions import prefetch, store
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import Shard, in_order, shards
from anubad_smt.kernels.simd import empty_rows

Result = TypeVar("Result")

MODEL_1, HMM = range(2)

NULL = 0.15  # the prior probability that a word has no link
DIAGONAL = 0.6  # how strongly Model 1's prior favours the diagonal
_BLOCK_ROWS = 1 << 14
_CELLS_AHEAD = 128
_PAIRS_FOR_JUMPS = 20_000  # enough to estimate 15 numbers


class Parameters(NamedTuple):
    """An alignment model in both directions. See translation_table.py for the division by c(f)."""

    model: int  # MODEL_1 or HMM
    translation: Array  # float32 [word pair]: t(f|e) / c(f), which equals t(e|f) / c(e)
    source_null: Array  # float32 [source word]: t(e|null) / c(e)
    target_null: Array  # float32 [target word]: t(f|null) / c(f)
    jumps: Array  # float32 [direction, bucket]; only the HMM reads them


class PosteriorBlock(NamedTuple):
    """The posteriors of the batches from `start` to `stop`. A lane with no pair holds nonsense."""

    start: int
    stop: int
    cells: Array  # theirs; see cells.py
    forward: Array  # float32 [row, lane]: that the target word comes from the source word
    backward: Array  # float32 [row, lane]: that the source word comes from the target word
    jump_counts: Array  # float64 [direction, bucket], from a sample of the batches


class _Scratch(NamedTuple):
    emission: Array  # float32 [cell, lane]
    source_null: Array  # float32 [line, lane]
    target_null: Array  # float32 [column, lane]
    jump_counts: Array  # float32 [bucket, lane]
    hmm: HmmWorkspace
    null: float
    diagonal: float


def read_posteriors(
    grids: Grids, parameters: Parameters, read: Callable[[PosteriorBlock], Result], threads: int
) -> Iterator[Result]:
    """Yield what `read` makes of each block. Blocks do not depend on the number of threads."""
    batches = grids.batches
    longest = np.maximum(batches.source.lengths, batches.target.lengths)[batches.first_pair[:-1]]
    cells = np.diff(batches.first_row)
    sample_every = max(1, batches.source.rows // _PAIRS_FOR_JUMPS)

    def work(part: Shard) -> Result:
        start, stop = part
        posteriors = empty_rows(2, batches.first_row[stop] - batches.first_row[start])
        numbers, jump_counts = grids.cells(start, stop), np.zeros((2, BUCKETS))
        block = PosteriorBlock(start, stop, numbers, posteriors[0], posteriors[1], jump_counts)
        scratch = _scratch(longest[start:stop].max(), cells[start:stop].max())
        _fill_block(batches, parameters, block, sample_every, scratch)
        return read(block)

    return in_order(work, shards(batches.first_row, _BLOCK_ROWS), threads)


def _scratch(longest: int, most_cells: int) -> _Scratch:
    emission, nulls = empty_rows(most_cells), empty_rows(2, longest)
    emission[:] = nulls[:] = 1  # idle lanes compute too, and are slow on stray bit patterns
    work = make_workspace(longest, most_cells)
    return _Scratch(emission, nulls[0], nulls[1], empty_rows(BUCKETS), work, NULL, DIAGONAL)


@kernel
def _fill_block(
    batches: Batches,
    parameters: Parameters,
    block: PosteriorBlock,
    sample_every: int,
    scratch: _Scratch,
) -> None:
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(batches, batch)
        cells = block.cells[batches.first_cell[batch] - batches.first_cell[block.start] :]
        _gather(batches, parameters, batch, cells, scratch)
        first = batches.first_row[batch] - batches.first_row[block.start]
        emission = scratch.emission
        forward, backward = block.forward[first:], block.backward[first:]
        one: Any = np.intp(1)  # a literal would give the two directions different types
        # Forward, each target word is a step and picks a source position. Backward is the reverse.
        trellises = (
            Trellis(width, height, one, width, emission, scratch.target_null, forward),
            Trellis(height, width, width, one, emission, scratch.source_null, backward),
        )
        for direction in range(2):
            if parameters.model == MODEL_1:
                model1_posteriors(trellises[direction], scratch.null, scratch.diagonal)
                continue
            is_sampled = batch % sample_every == 0
            counts = scratch.jump_counts[: BUCKETS if is_sampled else 0]
            for bucket in range(len(counts)):
                store(counts, bucket, 0)
            jumps = parameters.jumps[direction]
            hmm_posteriors(trellises[direction], scratch.null, jumps, counts, scratch.hmm)
            for bucket in range(len(counts)):
                for lane in range(pairs):
                    block.jump_counts[direction, bucket] += counts[bucket, lane]


@inline
def _gather(
    batches: Batches, parameters: Parameters, batch: int, cells: Array, scratch: _Scratch
) -> None:
    """Copy a batch's translation and null probabilities into `scratch`, a pair in each lane."""
    pairs, height, width = batch_shape(batches, batch)
    pair = batches.first_pair[batch]
    source = batches.source.values[batches.source.offsets[pair] :]
    target = batches.target.values[batches.target.offsets[pair] :]
    cell, last_cell = 0, len(cells) - 1
    for line in range(height):
        for lane in range(pairs):
            word = np.uint32(source[np.uint64(lane * height + line)])
            scratch.source_null[line, lane] = parameters.source_null[word]
            for column in range(width):
                coming = np.uint64(min(cell + _CELLS_AHEAD, last_cell))
                prefetch(parameters.translation, cells[coming])
                translation = parameters.translation[cells[np.uint64(cell)]]
                scratch.emission[np.uint64(line * width + column), lane] = translation
                cell += 1
    for lane in range(pairs):
        for column in range(width):
            word = np.uint32(target[np.uint64(lane * width + column)])
            scratch.target_null[column, lane] = parameters.target_null[word]
