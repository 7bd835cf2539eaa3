"""Numbering the word pairs that meet in a sentence pair.

Each cell of each sentence's grid is resolved to a slot once, so EM never hashes: it gathers from
an array of slots and scatters back to one. Both directions share the slots.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array, Ragged, offsets_of
from anubad_smt.grouping import group_pairs
from anubad_smt.jit import kernel, row
from anubad_smt.parallel import run_all


class Slots(NamedTuple):
    """A grid has a line for each key and a column for each item that it meets."""

    cells: Array  # int32 [cell], line by line: the cell's slot, counted from its key's first
    pairs: Ragged  # row = key, values = the distinct items it meets; a slot indexes the values


def number_pairs(
    keys: Array, partner: Array, items: Ragged, key_count: int, item_count: int, threads: int
) -> Slots:
    """Give a slot to each distinct (key, item). `keys[k]` meets row `partner[k]` of `items`.

    One key is handled at a time, so an array over the items serves where a hash table would.
    """
    line_offsets = offsets_of(items.lengths[partner])
    cells = np.empty(line_offsets[-1], np.int32)
    by_key = group_pairs(keys, np.zeros_like(keys))
    lines = _Lines(keys, partner, line_offsets, items)
    sizes = np.zeros(key_count, np.int64)

    def number(part: int) -> None:
        seen = np.full((item_count, 2), -1, np.int32)
        _number_cells(lines, by_key, part, threads, seen, cells, sizes)

    run_all(number, range(threads), threads)
    offsets = offsets_of(sizes)
    slots = Slots(cells, Ragged(np.empty(offsets[-1], np.int32), offsets))
    run_all(lambda part: _name_slots(lines, by_key, part, threads, slots), range(threads), threads)
    return slots


class _Lines(NamedTuple):
    keys: Array
    partner: Array
    offsets: Array
    items: Ragged


@kernel
def _number_cells(
    lines: _Lines, by_key: Ragged, part: int, parts: int, seen: Array, cells: Array, sizes: Array
) -> None:
    """`seen[item]` holds the last key that met the item, and the slot that they got."""
    for group in range(part, len(by_key.offsets) - 1, parts):
        key, size = lines.keys[by_key.values[by_key.offsets[group]]], 0
        for line in row(by_key, group):
            first_item = lines.items.offsets[lines.partner[line]]
            for column in range(lines.offsets[line + 1] - lines.offsets[line]):
                item = lines.items.values[first_item + column]
                if seen[item, 0] != key:
                    seen[item, 0], seen[item, 1] = key, size
                    size += 1
                cells[lines.offsets[line] + column] = seen[item, 1]
        sizes[key] = size


@kernel
def _name_slots(lines: _Lines, by_key: Ragged, part: int, parts: int, slots: Slots) -> None:
    for group in range(part, len(by_key.offsets) - 1, parts):
        for line in row(by_key, group):
            first_item = lines.items.offsets[lines.partner[line]]
            first_slot = slots.pairs.offsets[lines.keys[line]]
            for column in range(lines.offsets[line + 1] - lines.offsets[line]):
                slot = first_slot + slots.cells[lines.offsets[line] + column]
                slots.pairs.values[slot] = lines.items.values[first_item + column]
