"""Parsing the lines of Moses's text tables, a block at a time.

source ||| target ||| scores [||| links [||| counts [||| ...]]]     phrase table
source ||| target ||| scores                                        reordering table
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import MARKERS, Vocabulary
from anubad_smt.kernels.hashing import extend_hash
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.read_bytes import (
    LINE_FEED,
    WordTable,
    as_text,
    intern_word,
    next_token,
    parse_float,
    text_blocks,
    with_room,
    word_table,
)
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH

MAX_WORDS = 50  # in either side of a phrase pair
FLOOR = -100.0  # Moses's least log score

_BAR, _HYPHEN, _ZERO = b"|-0"
_FIRST_WORD = len(MARKERS)
_END_OF_PHRASE = 1  # no word has this id, so "a b ||| c" and "a ||| b c" hash apart
_VALID, _SCORES, _EMPTY, _LONG, _LINKS = range(5)
_FAULTS = {
    _SCORES: "expected source ||| target ||| {} numbers, none negative",
    _EMPTY: "the source phrase is empty",
    _LONG: f"a phrase has more than {MAX_WORDS} words",
    _LINKS: "the fourth field must hold links such as 0-1, within the phrases",
}


class TableLines(NamedTuple):
    """A run of parsed lines, column by column."""

    source: Ragged
    target: Ragged
    scores: Array  # [line, score]: float64 as parsed, and then float32 natural logs
    links: Array  # uint64 [line]: see phrases/phrase_alignment.py
    counts: Array  # float32 [line, 3]
    keys: Array  # int64 [line]: a hash of the two phrases, which joins the two tables


class TableParser:
    """Parses tables. The files that one parser reads share their word ids, and so their keys."""

    def __init__(self) -> None:
        self._words = [word_table(), word_table()]

    def vocabularies(self) -> list[Vocabulary]:
        """The source words and the target words read so far."""
        return [Vocabulary(table.words()) for table in self._words]

    def read(self, path: Path, scores: int) -> Iterator[TableLines]:
        """The file's lines, a block at a time. Each must have so many `scores`."""
        before = total = 0
        for block in text_blocks(path):
            source, target = self._words = [with_room(table, len(block)) for table in self._words]
            lines = _room_for(block, scores)
            seen, rows, fault = _parse_lines(source, target, as_text(block), lines)
            before, total = before + seen, total + rows
            if fault:
                raise AnubadError(f"{path}, line {before}: {_FAULTS[fault].format(scores)}")
            yield _finish(lines, rows)
        if not total:
            raise AnubadError(f"{path} holds no phrase pair")


def _room_for(block: bytes, scores: int) -> TableLines:
    rows = min(block.count(b"\n"), len(block) // (2 * scores) + 1)
    source, target = (
        Ragged(np.empty(len(block) // 2, np.int32), np.zeros(rows + 1, np.int64)) for _ in range(2)
    )
    links, keys = np.zeros(rows, np.uint64), np.zeros(rows, np.int64)
    counts = np.zeros((rows, 3), np.float32)
    return TableLines(source, target, np.empty((rows, scores)), links, counts, keys)


def _finish(lines: TableLines, rows: int) -> TableLines:
    """The rows that were filled, with scores as logs. Copying the words frees the spare room."""
    source, target = lines.source.between(0, rows), lines.target.between(0, rows)
    return TableLines(
        source=Ragged(source.values.copy(), source.offsets),
        target=Ragged(target.values.copy(), target.offsets),
        scores=np.log(np.maximum(lines.scores[:rows], np.exp(FLOOR))).astype(np.float32),
        links=lines.links[:rows],
        counts=lines.counts[:rows],
        keys=lines.keys[:rows],
    )


@kernel
def _parse_lines(
    source: WordTable, target: WordTable, text: Array, out: TableLines
) -> tuple[int, int, int]:
    """Stop at the first fault. Return the lines seen, the rows filled and the fault."""
    at = seen = rows = 0
    while at < len(text):
        seen += 1
        start, stop = next_token(text, at)
        if start < stop:
            at, sources = _read_phrase(source, text, at, out.source, rows, out.keys)
            at, targets = _read_phrase(target, text, at, out.target, rows, out.keys)
            at, is_valid = _read_numbers(text, at, out.scores[rows])
            if not is_valid:
                return seen, rows, _SCORES
            if not sources or max(sources, targets) > MAX_WORDS:
                return seen, rows, _LONG if sources else _EMPTY
            at, is_valid = _read_links(text, at, sources, targets, out.links, rows)
            if not is_valid:
                return seen, rows, _LINKS
            # Counts are only shown to users, and their number differs between versions of Moses.
            at = _read_numbers(text, at, out.counts[rows])[0]
            rows += 1
        while text[np.uint64(at)] != LINE_FEED:
            at += 1
        at += 1
    return seen, rows, _VALID


@inline
def _read_phrase(
    words: WordTable, text: Array, at: int, out: Ragged, row: int, keys: Array
) -> tuple[int, int]:
    """Like each `_read_`, consume a field and its separator, and first return the place after."""
    item, key = out.offsets[row], keys[row]
    start, at = next_token(text, at)
    while _is_in_field(text, start, at):
        out.values[item] = intern_word(words, text, start, at) + _FIRST_WORD
        key = extend_hash(key, out.values[item])
        item += 1
        start, at = next_token(text, at)
    out.offsets[row + 1], keys[row] = item, extend_hash(key, _END_OF_PHRASE)
    return at, item - out.offsets[row]


@inline
def _read_numbers(text: Array, at: int, out: Array) -> tuple[int, bool]:
    """Fill `out`, and say whether the field had just so many numbers, none negative."""
    count = valid = 0
    start, at = next_token(text, at)
    while _is_in_field(text, start, at):
        number = parse_float(text, start, at)
        if count < len(out) and 0 <= number < 1e38:
            out[count] = number
            valid += 1
        count += 1
        start, at = next_token(text, at)
    return at, count == valid == len(out)


@inline
def _read_links(
    text: Array, at: int, sources: int, targets: int, out: Array, row: int
) -> tuple[int, bool]:
    """Links only explain a translation, so those of a pair too long for the bits are left out."""
    start, at = next_token(text, at)
    while _is_in_field(text, start, at):
        source, middle = _read_position(text, start)
        if not (source < sources and text[middle] == _HYPHEN):
            return at, False
        target, end = _read_position(text, middle + 1)
        if not (target < targets and end == at):
            return at, False
        if max(sources, targets) <= MAX_LENGTH:
            out[row] |= np.uint64(1) << np.uint64(MAX_LENGTH * target + source)
        start, at = next_token(text, at)
    return at, True


@inline
def _read_position(text: Array, start: int) -> tuple[int, int]:
    """A number, or MAX_WORDS if there is none, and the place after it."""
    position, at = 0, start
    while _ZERO <= text[at] <= _ZERO + 9:
        position, at = min(10 * position + text[at] - _ZERO, MAX_WORDS), at + 1
    return position if at > start else MAX_WORDS, at


@inline
def _is_in_field(text: Array, start: int, stop: int) -> bool:
    if stop - start == 3:
        return not text[start] == text[start + 1] == text[start + 2] == _BAR
    return start < stop
