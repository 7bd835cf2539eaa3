"""Reading words and numbers straight from a file's bytes, with no Python string for each.

Tokens are separated by ASCII white space, as in `split_tokens`. A block of text is a uint8 array
that ends with a line feed, so a scan needs no other test for the end.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.files import encode_lines, utf8_blocks
from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_corpora.core.vocabulary import MARKERS, Vocabulary
from anubad_smt.kernels.hashing import FREE, extend_hash, home_slot, next_slot
from anubad_smt.kernels.jit import inline, kernel

LINE_FEED = ord("\n")
_SPACE, _TAB, _RETURN, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b" \t\r+-.0einf"
_LOWER_CASE = 0x20
_POWERS_OF_TEN = 10.0 ** np.arange(23)


class WordTable(NamedTuple):
    """A vocabulary for kernels: a hash table that numbers words from 0, in order of first sight."""

    slots: Array  # int32 [a power of two]: word ids, by linear probing; at most half are taken
    utf8: Array  # uint8: each word and a line feed
    offsets: Array  # int64 [word + 1], with room to spare
    size: Array  # int64 [1]

    def words(self) -> list[str]:
        """Every word, in the order of their ids."""
        return self.utf8[: self.offsets[self.size[0]]].tobytes().decode().split("\n")[:-1]


class LineEncoder:
    """Turns blocks of tokenised lines into word ids, as `Vocabulary.add` does with strings."""

    def __init__(self) -> None:
        self.table = word_table()
        self.parts: list[Ragged] = []

    def add(self, block: bytes) -> None:
        """Encode a run of whole lines."""
        self.table = with_room(self.table, len(block))
        offsets = np.zeros(block.count(b"\n") + 1, np.int64)
        rows = Ragged(np.empty(len(block) // 2, np.int32), offsets)
        _intern_lines(self.table, as_text(block), rows)
        self.parts.append(Ragged(rows.values[: offsets[-1]] + np.int32(len(MARKERS)), offsets))

    def finish(self) -> tuple[Ragged, Vocabulary]:
        """A row of word ids for each line so far, and the vocabulary."""
        return concatenate(self.parts), Vocabulary(self.table.words())


def text_blocks(path: Path, encoding: str | None = None) -> Iterator[bytes]:
    """The file as UTF-8, in runs of whole lines that each end with a line feed."""
    blocks = utf8_blocks(path, encoding)
    return (block if block.endswith(b"\n") else block + b"\n" for block in blocks)


def as_text(block: bytes) -> Array:
    """The block as the uint8 array that kernels read, with no copy."""
    return np.frombuffer(block, np.uint8)


def encode_blocks(blocks: Iterable[bytes]) -> tuple[Ragged, Vocabulary]:
    """A row of word ids for each line of the blocks, and the vocabulary."""
    encoder = LineEncoder()
    for block in blocks:
        encoder.add(block)
    return encoder.finish()


def encode_file(path: Path, encoding: str | None = None) -> tuple[Ragged, Vocabulary]:
    """A row of word ids for each line of a tokenised file, and the vocabulary."""
    return encode_blocks(text_blocks(path, encoding))


def word_table(first_words: Iterable[str] = ()) -> WordTable:
    """A table that holds only `first_words`."""
    offsets, size = np.zeros((2, 1), np.int64)
    table = WordTable(np.empty(0, np.int32), np.empty(0, np.uint8), offsets, size)
    block = encode_lines([" ".join(first_words)])
    table = with_room(table, len(block))
    rows = Ragged(np.empty(len(block), np.int32), np.zeros(2, np.int64))
    _intern_lines(table, as_text(block), rows)
    return table


def with_room(table: WordTable, text_bytes: int) -> WordTable:
    """The table, or a larger copy, that can take every word of a block of this size.

    Kernels cannot allocate, so this allows for the worst: a new word in every second byte.
    """
    slots, utf8, offsets, size = table
    words, used = int(size[0]) + text_bytes // 2 + 1, int(offsets[size[0]])
    if used + text_bytes > len(utf8):
        utf8 = np.concatenate([utf8[:used], np.empty(used + 2 * text_bytes, np.uint8)])
    if 2 * words <= len(slots):
        return WordTable(slots, utf8, offsets, size)
    slots = np.full(2 << words.bit_length(), FREE, np.int32)
    table = WordTable(slots, utf8, np.zeros(len(slots) // 2 + 1, np.int64), size)
    table.offsets[: size[0] + 1] = offsets[: size[0] + 1]
    _rehash(table)
    return table


@inline
def next_token(text: Array, at: int) -> tuple[int, int]:
    """Where the next token starts and stops. At the end of the line, both are its line feed."""
    while text[np.uint64(at)] != LINE_FEED and _is_space(text[np.uint64(at)]):
        at += 1
    stop = at
    while not _is_space(text[np.uint64(stop)]):
        stop += 1
    return at, stop


@inline
def intern_word(table: WordTable, text: Array, start: int, stop: int) -> int:
    """The id of the word between `start` and `stop`. A new word gets the next one."""
    slot = _find_slot(table, text, start, stop)
    if table.slots[slot] == FREE:
        word = table.slots[slot] = table.size[0]
        at = table.offsets[word]
        for index in range(stop - start):
            table.utf8[at + index] = text[start + index]
        table.utf8[at + stop - start] = LINE_FEED
        table.offsets[word + 1] = at + stop - start + 1
        table.size[0] += 1
    return table.slots[slot]  # type: ignore[no-any-return]


@inline
def parse_float(text: Array, start: int, stop: int) -> float:
    """The token as a decimal number or an infinity, or else NaN."""
    sign = -1.0 if text[start] == _MINUS else 1.0
    start += text[start] == _MINUS or text[start] == _PLUS
    value, at = _add_digits(0.0, text, start)
    digits, exponent = at - start, 0
    if text[at] == _POINT:
        value, end = _add_digits(value, text, at + 1)
        digits, exponent, at = digits + end - at - 1, at + 1 - end, end
    if not digits:
        return sign * np.inf if stop - start == 3 and _is_inf(text, start) else np.nan
    if text[at] | _LOWER_CASE == _E:
        first = at + 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
        power, end = _add_digits(0.0, text, first)
        exponent += int(min(power, 999.0)) * (-1 if text[at + 1] == _MINUS else 1)
        at = end if end > first else -1
    if at != stop:
        return np.nan
    size = abs(exponent)
    scale: float = _POWERS_OF_TEN[size] if size < len(_POWERS_OF_TEN) else 10.0 ** float(size)
    return sign * (value / scale if exponent < 0 else value * scale)


@inline
def _is_space(byte: int) -> bool:
    return byte <= _SPACE and (byte == _SPACE or _TAB <= byte <= _RETURN)


@inline
def _add_digits(value: float, text: Array, at: int) -> tuple[float, int]:
    """Append the digits from `at` on to `value`. Return it, and the place after them."""
    while _ZERO <= text[np.uint64(at)] <= _ZERO + 9:
        value = 10 * value + (text[np.uint64(at)] - _ZERO)
        at += 1
    return value, at


@inline
def _is_inf(text: Array, at: int) -> bool:
    letters = text[at] | _LOWER_CASE, text[at + 1] | _LOWER_CASE, text[at + 2] | _LOWER_CASE
    return bool(letters[0] == _I and letters[1] == _N and letters[2] == _F)


@inline
def _find_slot(table: WordTable, text: Array, start: int, stop: int) -> int:
    """The slot that holds the word, or the free one where it belongs."""
    code = 1
    for at in range(start, stop):
        code = extend_hash(code, text[np.uint64(at)])
    slot = home_slot(code, len(table.slots))
    while True:
        word = table.slots[np.uint64(slot)]
        if word == FREE:
            return slot
        at = table.offsets[np.uint64(word)]
        if table.offsets[np.uint64(word + 1)] - at - 1 == stop - start:
            for index in range(stop - start):
                if table.utf8[np.uint64(at + index)] != text[np.uint64(start + index)]:
                    break
            else:
                return slot
        slot = next_slot(slot, len(table.slots))


@kernel
def _rehash(table: WordTable) -> None:
    for word in range(table.size[0]):
        start, stop = table.offsets[word], table.offsets[word + 1] - 1
        table.slots[_find_slot(table, table.utf8, start, stop)] = word


@kernel
def _intern_lines(table: WordTable, text: Array, rows: Ragged) -> None:
    at = words = 0
    for line in range(len(rows.offsets) - 1):
        start, at = next_token(text, at)
        while start < at:
            rows.values[words] = intern_word(table, text, start, at)
            words += 1
            start, at = next_token(text, at)
        rows.offsets[line + 1] = words
        at += 1
