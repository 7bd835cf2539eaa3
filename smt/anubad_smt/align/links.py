"""Word links, and the two ways to draw them from posteriors."""

import numpy as np

from anubad_corpora.ragged import Array, Ragged
from anubad_smt.align.expectation import Block, Grids
from anubad_smt.jit import inline, kernel

# A row for each sentence pair. A link is `source position << 16 | target position`; rows rise.
Links = Ragged
LAST_POSITION = 0x7FFF

FORWARD, BACKWARD, CHOSEN = 1, 2, 4


def pack_links(source: Array, target: Array) -> Array:
    return np.asarray(source << 16 | target, np.int32)


def unpack_links(links: Links) -> tuple[Array, Array]:
    return links.values >> 16, links.values & 0xFFFF


def posterior_links(grids: Grids, block: Block, threshold: float) -> Links:
    """Link where the mean of the two posteriors passes the threshold."""
    return _links_at(grids, block, np.flatnonzero(block.forward + block.backward > 2 * threshold))


def grow_diag_final_and_links(grids: Grids, block: Block) -> Links:
    """Give each word its likeliest link in each direction, and combine the two."""
    marks = np.zeros(len(block.forward), np.uint8)
    longest = int(max(grids.source.lengths.max(), grids.target.lengths.max()))
    _symmetrise_block(grids, block, marks, np.zeros((2, longest), np.bool_))
    return _links_at(grids, block, np.flatnonzero(marks & CHOSEN))


def _links_at(grids: Grids, block: Block, cells: Array) -> Links:
    first_cell = grids.offsets[block.start : block.stop + 1] - grids.offsets[block.start]
    offsets = np.searchsorted(cells, first_cell)
    sentence = Ragged(cells, offsets).row_of_items()
    widths = grids.target.between(block.start, block.stop).lengths
    return Links(pack_links(*np.divmod(cells - first_cell[sentence], widths[sentence])), offsets)


@kernel
def grow_diag_final_and(marks: Array, height: int, width: int, linked: Array) -> None:
    """Koehn et al. (2005). Add CHOSEN to a flat grid of FORWARD and BACKWARD marks."""
    for index in range(linked.shape[1]):
        linked[0, index] = linked[1, index] = False
    for cell in range(height * width):
        if marks[cell] == FORWARD | BACKWARD:
            _choose(marks, cell // width, cell % width, width, linked)
    grew = True
    while grew:
        grew = False
        for cell in range(height * width):
            if marks[cell] & CHOSEN:
                for down, right in _NEIGHBOURS:
                    i, j = cell // width + down, cell % width + right
                    is_marked = 0 <= i < height and 0 <= j < width and marks[i * width + j] != 0
                    if is_marked and not (linked[0, i] and linked[1, j]):
                        _choose(marks, i, j, width, linked)
                        grew = True
    for direction in (FORWARD, BACKWARD):
        for cell in range(height * width):
            i, j = cell // width, cell % width
            if marks[cell] & direction and not linked[0, i] and not linked[1, j]:
                _choose(marks, i, j, width, linked)


_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


@inline
def _choose(marks: Array, i: int, j: int, width: int, linked: Array) -> None:
    marks[i * width + j] |= CHOSEN
    linked[0, i] = linked[1, j] = True


@kernel
def _symmetrise_block(grids: Grids, block: Block, marks: Array, linked: Array) -> None:
    for sentence in range(block.start, block.stop):
        height = grids.source.offsets[sentence + 1] - grids.source.offsets[sentence]
        width = grids.target.offsets[sentence + 1] - grids.target.offsets[sentence]
        first = grids.offsets[sentence] - grids.offsets[block.start]
        for j in range(width):
            _mark_likeliest(block.forward, first + j, width, height, marks, FORWARD)
        for i in range(height):
            _mark_likeliest(block.backward, first + i * width, 1, width, marks, BACKWARD)
        grow_diag_final_and(marks[first:], height, width, linked)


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
    if count and posterior[best] > unlinked:
        marks[best] |= mark
