"""Word links, and the two ways to draw them from posteriors."""

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.align.batches import LONGEST_SENTENCE, Grids, batch_shape
from anubad_smt.align.posteriors import Block
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.simd import LANES

# A row for each sentence pair. A link is `source position << 16 | target position`; rows rise.
Links = Ragged
LAST_POSITION = 0x7FFF

FORWARD, BACKWARD, CHOSEN = 1, 2, 4


def pack_links(source: Array, target: Array) -> Array:
    return np.asarray(source << 16 | target, np.int32)


def unpack_links(links: Links) -> tuple[Array, Array]:
    return links.values >> 16, links.values & 0xFFFF


def link_keys(links: Links) -> Array:
    """One int64 for each link: `its row << 32 | the link`."""
    keys: Array = links.row_of_items().astype(np.int64) << 32 | links.values
    return keys


def links_from_keys(keys: Array, rows: int) -> Links:
    """Keys may come in any order, and more than once."""
    keys = np.sort(keys)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Links(keys.astype(np.int32), np.searchsorted(keys, np.arange(rows + 1) << 32))


def posterior_keys(grids: Grids, threshold: float, block: Block) -> Array:
    """Link where the mean of the two posteriors passes the threshold."""
    return _keys_at(grids, block, np.flatnonzero(block.forward + block.backward > 2 * threshold))


def grow_diag_final_and_keys(grids: Grids, block: Block) -> Array:
    """Give each word its likeliest link in each direction, and combine the two."""
    marks = np.zeros(block.forward.shape, np.uint8)
    _symmetrise_block(grids, block, marks, np.zeros((2, LONGEST_SENTENCE), np.bool_))
    return _keys_at(grids, block, np.flatnonzero(marks & CHOSEN))


def _keys_at(grids: Grids, block: Block, chosen: Array) -> Array:
    keys = np.empty(len(chosen), np.int64)
    return keys[: _name_links(grids, block.start, chosen, keys)]


@kernel
def _name_links(grids: Grids, start: int, chosen: Array, keys: Array) -> int:
    """`chosen` holds rising indices into a block's posteriors, idle lanes included."""
    size, batch = 0, start
    for index in chosen:
        row, lane = grids.first_row[start] + index // LANES, index % LANES
        while row >= grids.first_row[batch + 1]:
            batch += 1
        pairs, _, width = batch_shape(grids, batch)
        if lane < pairs:
            source, target = divmod(row - grids.first_row[batch], width)
            keys[size] = grids.origin[grids.first_pair[batch] + lane] << 32 | source << 16 | target
            size += 1
    return size


@kernel
def grow_diag_final_and(marks: Array, height: int, width: int, linked: Array) -> None:
    """Koehn et al. (2005). Add CHOSEN to a flat grid of FORWARD and BACKWARD marks."""
    for index in range(max(height, width)):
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
    for batch in range(block.start, block.stop):
        pairs, height, width = batch_shape(grids, batch)
        first = grids.first_row[batch] - grids.first_row[block.start]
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
