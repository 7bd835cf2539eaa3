"""The E-step over a corpus: link posteriors in both directions, one block of sentences at a time.

Training by agreement (Liang, Taskar and Klein 2006) counts a link by the product of its two
posteriors. Threads first share out a block's sentences, then share out the source words to count,
so every sum is made in corpus order whatever the number of threads.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anubad_corpora.bitext import Bitext
from anubad_corpora.ragged import Array, Ragged, offsets_of
from anubad_smt.align.hmm import BUCKETS, Workspace, hmm_posteriors, workspace
from anubad_smt.align.model1 import Trellis, model1_posteriors
from anubad_smt.align.slots import Slots, number_pairs
from anubad_smt.jit import inline, kernel, row
from anubad_smt.parallel import Shard, run_all, shards

NULL = 0.15  # the prior probability that a word has no link
DIAGONAL = 0.5
_BLOCK_CELLS = 1 << 20
_SENTENCES_FOR_JUMPS = 20_000  # enough to estimate 15 numbers


class Grids(NamedTuple):
    """Each sentence pair's grid: a line for each source word, a column for each target word."""

    source: Ragged
    target: Ragged
    offsets: Array  # int64 [sentence + 1]: its first cell
    slots: Slots


class Parameters(NamedTuple):
    association: Array  # float32 [slot]: the emission of both directions
    source_null: Array  # float32 [source word]: the null word's emission, on the same scale
    target_null: Array  # float32 [target word]
    jumps: Array  # float32 [direction, bucket]; no rows for Model 1


class Block(NamedTuple):
    """Posteriors for the sentences from `start` to `stop`, with cells counted from the block's."""

    start: int
    stop: int
    forward: Array  # float32 [cell]: that the target word comes from the source word
    backward: Array  # float32 [cell]: that the source word comes from the target word
    jump_counts: Array  # float32 [sampled sentence, direction, bucket]
    sample_every: int


def make_grids(bitext: Bitext, threads: int) -> Grids:
    source, target = bitext.source, bitext.target
    sizes = bitext.source_words.size, bitext.target_words.size
    slots = number_pairs(source.values, source.row_of_items(), target, *sizes, threads)
    return Grids(source, target, offsets_of(source.lengths * target.lengths), slots)


def posteriors(grids: Grids, parameters: Parameters, threads: int) -> Iterator[Block]:
    """Yield block after block. Each one's arrays are overwritten by the next."""
    longest = int(max(grids.source.lengths.max(initial=1), grids.target.lengths.max(initial=1)))
    scratch = [(_trellis(longest), _trellis(longest), workspace(longest)) for _ in range(threads)]
    buffers = np.empty((2, _BLOCK_CELLS + longest * longest), np.float32)
    sample_every = max(1, grids.source.rows // _SENTENCES_FOR_JUMPS)
    for start, stop in shards(grids.offsets, _BLOCK_CELLS):
        cells = grids.offsets[stop] - grids.offsets[start]
        jump_counts = np.zeros(((stop - start) // sample_every + 1, 2, BUCKETS), np.float32)
        block = Block(
            start, stop, buffers[0, :cells], buffers[1, :cells], jump_counts, sample_every
        )
        parts = shards(grids.offsets[start : stop + 1], cells // threads + 1)
        work = [(grids, parameters, block, *job) for job in zip(parts, scratch * 2, strict=False)]
        run_all(lambda arguments: _fill_block(*arguments), work, threads)
        yield block


class Counts(NamedTuple):
    links: Array  # float32 [slot]
    source_null: Array  # float64 [source word]
    target_null: Array  # float64 [target word]
    jumps: Array  # float64 [direction, bucket]


def expected_counts(grids: Grids, parameters: Parameters, threads: int) -> Counts:
    nulls = np.zeros(len(parameters.source_null)), np.zeros(len(parameters.target_null))
    counts = Counts(np.zeros_like(parameters.association), *nulls, np.zeros((2, BUCKETS)))
    for block in posteriors(grids, parameters, threads):
        work = [(grids, block, counts, part, threads) for part in range(threads)]
        run_all(lambda arguments: _count_block(*arguments), work, threads)
        counts.jumps[:] += block.jump_counts.sum(axis=0)
    return counts


def _trellis(longest: int) -> Trellis:
    emission, posterior = np.zeros((2, longest, longest), np.float32)
    return Trellis(emission, np.zeros(longest, np.float32), posterior)


@kernel
def _fill_block(
    grids: Grids,
    parameters: Parameters,
    block: Block,
    part: Shard,
    scratch: tuple[Trellis, Trellis, Workspace],
) -> None:
    forward, backward, work = scratch
    for index in range(part[0], part[1]):
        sentence = block.start + index
        source, target = row(grids.source, sentence), row(grids.target, sentence)
        if len(source) == 0 or len(target) == 0:
            continue
        _gather(grids, parameters, sentence, forward, backward)
        for direction in range(2):
            trellis = backward if direction else forward
            steps, n = (len(source), len(target)) if direction else (len(target), len(source))
            if len(parameters.jumps):
                counts = block.jump_counts[index // block.sample_every, direction]
                wanted = counts[: 0 if index % block.sample_every else BUCKETS]
                hmm_posteriors(trellis, steps, n, NULL, parameters.jumps[direction], wanted, work)
            else:
                model1_posteriors(trellis, steps, n, NULL, DIAGONAL)
        cell = np.uint64(grids.offsets[sentence] - grids.offsets[block.start])
        for i in range(len(source)):
            for j in range(len(target)):
                block.forward[cell] = forward.posterior[j, i]
                block.backward[cell] = backward.posterior[i, j]
                cell += np.uint64(1)


@inline
def _gather(
    grids: Grids, parameters: Parameters, sentence: int, forward: Trellis, backward: Trellis
) -> None:
    source, target = row(grids.source, sentence), row(grids.target, sentence)
    for i in range(len(source)):
        cells = grids.slots.cells[grids.offsets[sentence] + i * len(target) :]
        association = parameters.association[grids.slots.pairs.offsets[source[i]] :]
        for j in range(len(target)):
            forward.emission[j, i] = backward.emission[i, j] = association[np.uint32(cells[j])]
        backward.null_emission[i] = parameters.source_null[source[i]]
    for j in range(len(target)):
        forward.null_emission[j] = parameters.target_null[target[j]]


@kernel
def _count_block(grids: Grids, block: Block, counts: Counts, part: int, parts: int) -> None:
    """Count for the words whose id leaves `part` when divided by `parts`."""
    for sentence in range(block.start, block.stop):
        source, target = row(grids.source, sentence), row(grids.target, sentence)
        first = grids.offsets[sentence] - grids.offsets[block.start]
        for i in range(len(source)):
            if np.uint32(source[i]) % np.uint32(parts) == part:
                line = i * len(target)
                cells = grids.slots.cells[grids.offsets[sentence] + line :]
                forward, backward = block.forward[first + line :], block.backward[first + line :]
                links = counts.links[grids.slots.pairs.offsets[source[i]] :]
                unlinked = np.float32(1)
                for j in range(len(target)):
                    links[np.uint32(cells[j])] += forward[j] * backward[j]
                    unlinked -= backward[j]
                counts.source_null[source[i]] += unlinked
        for j in range(len(target)):
            if np.uint32(target[j]) % np.uint32(parts) == part:
                unlinked = np.float32(1)
                for i in range(len(source)):
                    unlinked -= block.forward[np.uint64(first + i * len(target) + j)]
                counts.target_null[target[j]] += unlinked
