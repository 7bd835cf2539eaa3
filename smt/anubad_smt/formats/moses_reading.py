"""Reading Moses's text tables, in any order of lines, into a `PhraseTable`.

    source ||| target ||| scores [||| links [||| counts [||| ...]]]     phrase table
    source ||| target ||| scores                                        reordering table

A batch of lines is cut into columns, and each column is converted in one call.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import line_batches
from anubad_corpora.ragged import Array, Ragged, concatenate, offsets_of
from anubad_corpora.vocabulary import Vocabulary
from anubad_smt.phrases.inner_links import MAX_LENGTH
from anubad_smt.phrases.table import NO_WORD, ROOT, PhraseTable, entry_type, trie_keys

MAX_WORDS = 50  # in either side of a phrase pair
FLOOR = -100.0  # Moses's least log score

_LINK = re.compile(r"([0-9]{1,3})-([0-9]{1,3})")


class ReorderingFile(NamedTuple):
    path: Path
    columns: slice  # which of an entry's six orientations it gives


class _Batch(NamedTuple):
    path: Path
    numbers: Sequence[int]  # of the lines in the file
    fields: list[Sequence[str]]  # five columns; "" where a line has fewer

    def refuse(self, is_wrong: Array, reason: str) -> None:
        if is_wrong.any():
            raise AnubadError(f"{self.path}, line {self.numbers[is_wrong.argmax()]}: {reason}")


class _Lines(NamedTuple):
    """A batch of a phrase table, converted."""

    source: Ragged
    target: Ragged
    scores: Array
    links: Array
    counts: Array
    keys: Array  # see `_pair_keys`


def read_table(
    path: Path, scores: int, reordering: ReorderingFile | None
) -> tuple[PhraseTable, int]:
    """Return the table, and how many of its pairs the reordering table lacks."""
    words = Vocabulary(), Vocabulary()
    parts = [_convert(batch, scores, *words) for batch in _batches(path)]
    if not parts:
        raise AnubadError(f"{path} holds no phrase pair")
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
    missing = _add_reordering(reordering, pair_keys, entries) if reordering else 0
    offsets = offsets_of(np.bincount(nodes, minlength=len(keys)))
    return PhraseTable(keys, offsets, entries, *words), missing


def _batches(path: Path) -> Iterator[_Batch]:
    first = 1
    for lines in line_batches(path):
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        if not all(filled := list(map(str.strip, lines))):
            lines, numbers = list(compress(lines, filled)), list(compress(numbers, filled))
        if lines:
            columns = zip_longest(*[line.split("|||", 5) for line in lines], fillvalue="")
            yield _Batch(path, numbers, [*columns, *[[""] * len(lines)] * 4][:5])


def _convert(batch: _Batch, scores: int, *words: Vocabulary) -> _Lines:
    logs = _log_scores(batch, scores)
    source, target = (side.add(batch.fields[column]) for column, side in enumerate(words))
    batch.refuse(source.lengths == 0, "the source phrase is empty")
    is_long = np.maximum(source.lengths, target.lengths) > MAX_WORDS
    batch.refuse(is_long, f"a phrase has more than {MAX_WORDS} words")
    links, *reach = np.array(list(map(_links, batch.fields[3])), np.uint64).T
    is_outside = (reach[0] > source.lengths) | (reach[1] > target.lengths)
    batch.refuse(is_outside, "the fourth field must hold links such as 0-1, within the phrases")
    # Counts are only shown to users, and their number differs between versions of Moses.
    counts = _matrix(batch.fields[4], 3)
    counts = np.zeros((len(logs), 3), np.float32) if counts is None else counts.astype(np.float32)
    return _Lines(source, target, logs, links.copy(), counts, _pair_keys(batch))


def _log_scores(batch: _Batch, size: int) -> Array:
    scores = _matrix(batch.fields[2], size)
    if scores is None:
        is_wrong = np.array([_matrix([field], size) is None for field in batch.fields[2]])
        batch.refuse(is_wrong, f"expected source ||| target ||| {size} numbers, none negative")
    assert scores is not None
    logs: Array = np.log(np.maximum(scores, np.exp(FLOOR))).astype(np.float32)
    return logs


def _matrix(fields: Sequence[str], size: int) -> Array | None:
    """None unless every field holds `size` numbers that could be probabilities or counts."""
    if not fields[0].strip():
        return None
    try:
        matrix = np.loadtxt(fields, comments=None, ndmin=2)
    except ValueError:
        return None
    is_sound = matrix.shape == (len(fields), size) and ((matrix >= 0) & (matrix < 1e38)).all()
    return matrix if is_sound else None


@lru_cache(1 << 16)
def _links(field: str) -> tuple[int, int, int]:
    """The links as bits, and how many source and target words they need.

    Links only explain a translation, so those of a pair too long for the bits are left out.
    """
    matches = [_LINK.fullmatch(link) for link in field.split()]
    links = {(int(m[1]), int(m[2])) if m else (MAX_WORDS, MAX_WORDS) for m in matches}
    sources, targets = (max((link[side] + 1 for link in links), default=0) for side in range(2))
    fits = max(sources, targets) <= MAX_LENGTH
    return sum(1 << 8 * target + source for source, target in links) * fits, sources, targets


def _pair_keys(batch: _Batch) -> Array:
    """A 64-bit hash of each line's phrases, by which the two tables' lines find each other."""
    strip: Callable[[str], str] = str.strip
    pairs = zip(map(strip, batch.fields[0]), map(strip, batch.fields[1]), strict=True)
    return np.fromiter(map(hash, pairs), np.int64)


def _build_trie(phrases: Ragged) -> tuple[Array, Array]:
    """The trie's keys, and each phrase's node."""
    nodes, levels, size = np.full(phrases.rows, ROOT), [], 0
    lengths, rows = phrases.lengths, np.arange(phrases.rows)
    while len(rows := rows[lengths[rows] > len(levels)]):
        words = phrases.values[phrases.offsets[rows] + len(levels)]
        keys, inverse = np.unique(trie_keys(nodes[rows], words), return_inverse=True)
        nodes[rows], size = size + inverse, size + len(keys)
        levels.append(keys)
    return np.concatenate(levels), nodes


def _entries(part: _Lines, longest: int) -> Array:
    entries = np.zeros(len(part.keys), entry_type(part.scores.shape[1], longest))
    entries["scores"], entries["links"], entries["counts"] = part.scores, part.links, part.counts
    entries["target"] = NO_WORD
    entries["target"][np.arange(longest) < part.target.lengths[:, None]] = part.target.values
    return entries


def _add_reordering(file: ReorderingFile, wanted: Array, entries: Array) -> int:
    """Fill in the pairs that the file has. As in Moses, the others keep scores of 0."""
    size = file.columns.stop - file.columns.start
    parts = [(_pair_keys(batch), _log_scores(batch, size)) for batch in _batches(file.path)]
    if not parts:
        raise AnubadError(f"{file.path} holds no phrase pair")
    keys, scores = map(np.concatenate, zip(*parts, strict=True))
    del parts
    lines, askers = np.argsort(keys), np.argsort(wanted)
    lines = lines.take(np.searchsorted(keys[lines], wanted[askers]), mode="clip")
    is_found = keys[lines] == wanted[askers]
    entries["reordering"][askers[is_found], file.columns] = scores[lines[is_found]]
    return int(np.count_nonzero(~is_found))
