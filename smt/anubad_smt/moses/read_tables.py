"""Reading Moses's text tables, in any order of lines, into a `PhraseTable`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, concatenate, offsets_of
from anubad_smt.moses.table_lines import TableLines, TableParser
from anubad_smt.phrases.table import NO_WORD, ROOT, PhraseTable, entry_type, trie_keys


class ReorderingFile(NamedTuple):
    """A lexicalised reordering table, which may hold only the backward or the forward model."""

    path: Path
    columns: slice  # which of an entry's six orientations it gives


def read_table(
    path: Path, scores: int, reordering: ReorderingFile | None
) -> tuple[PhraseTable, int]:
    """Read a phrase table with so many `scores` on each line, and join its reordering table.

    Return the table, and how many of its pairs the reordering table lacks.
    """
    parser = TableParser()
    parts, words = list(parser.read(path, scores)), parser.vocabularies()
    keys, nodes = _build_trie(concatenate([part.source for part in parts]))
    places = np.empty(len(nodes), np.int64)
    places[np.argsort(nodes, kind="stable")] = np.arange(len(nodes))
    longest = max(int(part.target.lengths.max(initial=1)) for part in parts)
    entries = np.zeros(len(nodes), entry_type(scores, longest))
    pair_keys, stop = np.empty(len(nodes), np.int64), len(nodes)
    while parts:  # each part is freed as its entries are filled
        part = parts.pop()
        at, stop = places[stop - len(part.keys) : stop], stop - len(part.keys)
        entries[at], pair_keys[at] = _entries(part, longest), part.keys
    missing = _add_reordering(parser, reordering, pair_keys, entries) if reordering else 0
    offsets = offsets_of(np.bincount(nodes, minlength=len(keys)))
    return PhraseTable(keys, offsets, entries, *words), missing


def _build_trie(phrases: Ragged) -> tuple[Array, Array]:
    """The trie's keys, and each phrase's node."""
    levels: list[Array] = []
    nodes, size = np.full(phrases.rows, ROOT), 0
    lengths, rows = phrases.lengths, np.arange(phrases.rows)
    while len(rows := rows[lengths[rows] > len(levels)]):
        words = phrases.values[phrases.offsets[rows] + len(levels)]
        keys, inverse = np.unique(trie_keys(nodes[rows], words), return_inverse=True)
        nodes[rows], size = size + inverse, size + len(keys)
        levels.append(keys)
    return np.concatenate(levels), nodes


def _entries(part: TableLines, longest: int) -> Array:
    entries = np.zeros(len(part.keys), entry_type(part.scores.shape[1], longest))
    entries["scores"], entries["links"], entries["counts"] = part.scores, part.links, part.counts
    entries["target"] = NO_WORD
    entries["target"][np.arange(longest) < part.target.lengths[:, None]] = part.target.values
    return entries


def _add_reordering(
    parser: TableParser, file: ReorderingFile, wanted: Array, entries: Array
) -> int:
    """Fill in the pairs that the file has. As in Moses, the others keep scores of 0."""
    size = file.columns.stop - file.columns.start
    parts = [(lines.keys, lines.scores) for lines in parser.read(file.path, size)]
    keys, scores = map(np.concatenate, zip(*parts, strict=True))
    del parts
    lines, by_key = np.argsort(keys), np.argsort(wanted)
    lines = lines.take(np.searchsorted(keys[lines], wanted[by_key]), mode="clip")
    is_found = keys[lines] == wanted[by_key]
    entries["reordering"][by_key[is_found], file.columns] = scores[lines[is_found]]
    return int(np.count_nonzero(~is_found))
