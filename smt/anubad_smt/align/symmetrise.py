"""Symmetrisation (Koehn 2010, section 4.5): one set of links from two directions' posteriors.

Both methods take a block of posteriors, and return its links as keys (see links.py).
"""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.batches import LONGEST_SENTENCE, Batches, batch_shape
from anubad_smt.align.links import link_keys, pack_links
from anubad_smt.align.posteriors import PosteriorBlock
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.simd import LANES

# A cell's marks: that the forward or the backward direction links it, and that the result does.
FORWARD, BACKWARD, CHOSEN = 1, 2, 4
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


def posterior_keys(batches: Batches, threshold: float, block: PosteriorBlock) -> Array:
    """Link where the mean of the two posteriors passes the threshold."""
    return _keys_at(batches, block, np.flatnonzero(block.forward + block.backward > 2 * threshold))


def grow_diag_final_and_keys(batches: Batches, block: PosteriorBlock) -> Array:
    """Give each word its likeliest link in each direction, and combine the two."""
    marks = np.zeros(block.forward.shape, np.uint8)
    _symmetrise_block(batches, block, marks, np.zeros((2, LONGEST_SENTENCE), np.bool_))
    return _keys_at(batches, block, np.flatnonzero(marks & CHOSEN))


@kernel
def grow_diag_final_and(marks: Array, height: int, width: int, linked: Array) -> None:
    """Koehn et al.'s (2005) heuristic: add CHOSEN to a flat grid of FORWARD and BACKWARD marks.

    `linked` is room for bool [source or target, position]: whether a word has a chosen link.
    """
    for index in range(max(height, width)):
        linked[0, index] = linked[1, index] = False
    for cell in range(height * width):  # the intersection
        if marks[cell] == FORWARD | BACKWARD:
            _choose(marks, cell // width, cell % width, width, linked)
    grew = True
    while grew:  # grow-diag: neighbours from the union, if either word has no link yet
        grew = False
        for cell in range(height * width):
            if marks[cell] & CHOSEN:
                for down, right in _NEIGHBOURS:
                    i, j = cell // width + down, cell % width + right
                    is_marked = 0 <= i < height and 0 <= j < width and marks[i * width + j] != 0
                    if is_marked and not (linked[0, i] and linked[1, j]):
                        _choose(marks, i, j, width, linked)
                        grew = True
    for direction in (FORWARD, BACKWARD):  # final-and: any other, if neither word has one
        for cell in range(height * width):
            i, j = cell // width, cell % width
            if marks[cell] & direction and not linked[0, i] and not linked[1, j]:
                _choose(marks, i, j, width, linked)


@inline
def _choose(marks: Array, i: int, j: int, width: int, linked: Array) -> None:
    marks[i * width + j] |= CHOSEN
    linked[0, i] = linked[1, j] = True


@kernel
def _symmetrise_block(batches: Batches, block: PosteriorBlock, marks: Array, linked: Array) -> None:
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(batches, batch)
        first = batches.first_row[batch] - batches.first_row[block.start]
        for lane in range(pairs):
            grid = marks[first:, lane]
            for j in range(width):
                _mark_likeliest(block.forward[first:, lane], j, width, height, grid, FORWARD)
            for i in range(height):
                _mark_likeliest(block.backward[first:, lane], i * width, 1, width, grid, BACKWARD)
            grow_diag_final_and(grid, height, width, linked)


@inline
def _mark_likeliest(
    posterior: Array, first: int, stride: int, count: int, marks: Array, mark: int
) -> None:
    """Mark the best of one word's cells, unless the null word is likelier still."""
    best, unlinked = first, 1.0
    for index in range(count):
        cell = first + index * stride
        unlinked -= posterior[cell]
        if posterior[cell] > posterior[best]:
            best = cell
    if posterior[best] > unlinked:
        marks[best] |= mark


def _keys_at(batches: Batches, block: PosteriorBlock, chosen: Array) -> Array:
    found = np.empty((3, len(chosen)), np.int32)
    rows, source, target = found[:, : _locate_cells(batches, block.start, chosen, found)]
    return link_keys(rows, pack_links(source, target))


@kernel
def _locate_cells(batches: Batches, start: int, chosen: Array, out: Array) -> int:
    """Write the bitext row, source position and target position of cells, and return how many.

    `chosen` holds rising indices into a block's posteriors. Those of idle lanes are dropped.
    """
    size, batch = 0, start
    for index in chosen:
        row, lane = batches.first_row[start] + index // LANES, index % LANES
        while row >= batches.first_row[batch + 1]:
            batch += 1
        pairs, _, width = batch_shape(batches, batch)
        if lane < pairs:
            out[0, size] = batches.origin[batches.first_pair[batch] + lane]
            out[1, size], out[2, size] = divmod(row - batches.first_row[batch], width)
            size += 1
    return size
