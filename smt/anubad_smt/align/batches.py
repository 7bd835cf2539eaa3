"""A corpus laid out for EM.

A sentence pair is a grid, with a line for each source word and a column for each target word.
Sentence pairs are sorted by the shape of their grid. Up to LANES of one shape make a batch, which
is computed as one, with a pair in each SIMD lane.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.kernels.grouping import group_pairs
from anubad_smt.kernels.jit import inline
from anubad_smt.kernels.simd import LANES

LONGEST_SENTENCE = 1000  # tokens; time and memory grow with the product of a pair's lengths


class Batches(NamedTuple):
    """The sentence pairs that can be aligned, in batches of one shape."""

    origin: Array  # int32 [pair]: its row in the bitext
    source: Ragged
    target: Ragged
    first_pair: Array  # int64 [batch + 1]
    first_row: Array  # int64 [batch + 1]: a batch takes a row of lanes for each cell of its shape
    first_cell: Array  # int64 [batch + 1]


def can_align(bitext: Bitext) -> Array:
    """For each sentence pair, whether neither side is empty or over LONGEST_SENTENCE."""
    lengths = bitext.source.lengths, bitext.target.lengths
    usable: Array = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= LONGEST_SENTENCE)
    return usable


def make_batches(bitext: Bitext) -> Batches:
    """Sort the sentence pairs into batches."""
    # `group_pairs` leaves out a negative key.
    heights = np.where(can_align(bitext), bitext.source.lengths, -1).astype(np.int32)
    shapes = group_pairs(heights, bitext.target.lengths.astype(np.int32))
    rank = np.arange(len(shapes.values)) - shapes.offsets[shapes.row_of_items()]
    first_pair = np.append(np.flatnonzero(rank % LANES == 0), len(rank))
    source, target = (text.take(shapes.values) for text in bitext.texts)
    grid_sizes = (source.lengths * target.lengths)[first_pair[:-1]]
    first_cell = offsets_of(grid_sizes * np.diff(first_pair))
    return Batches(shapes.values, source, target, first_pair, offsets_of(grid_sizes), first_cell)


@inline
def batch_shape(batches: Batches, batch: int) -> tuple[int, int, int]:
    """How many pairs the batch holds, and their numbers of source and of target words."""
    pair = batches.first_pair[batch]
    height = batches.source.offsets[pair + 1] - batches.source.offsets[pair]
    width = batches.target.offsets[pair + 1] - batches.target.offsets[pair]
    return batches.first_pair[batch + 1] - pair, height, width
