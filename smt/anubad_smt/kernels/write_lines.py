"""Printing many lines at once. Text is a `Ragged` of UTF-8 bytes, with a row for each line."""

from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.write_bytes import (
    LARGEST_GENERAL,
    LONGEST_GENERAL,
    put_byte,
    put_general,
    put_word,
)

_SPACE = ord(" ")


def join_words(rows: Ragged, words: Ragged) -> Ragged:
    """Each row's words, joined by spaces. `words` is the vocabulary's `utf8_rows`."""
    ids = rows.values
    size = int((words.offsets[ids + 1] - words.offsets[ids]).sum())
    text = Ragged(np.empty(size, np.uint8), np.zeros(rows.rows + 1, np.int64))
    _join_words(rows, words, text)
    return Ragged(text.values[: text.offsets[-1]], text.offsets)


def numerals(matrix: Array) -> Ragged:
    """Each row's numbers, joined by spaces, to six significant digits like C's `%g`."""
    matrix = np.clip(
        np.nan_to_num(np.ascontiguousarray(matrix, np.float64)), -LARGEST_GENERAL, LARGEST_GENERAL
    )
    text = Ragged(
        np.empty(matrix.size * (LONGEST_GENERAL + 1), np.uint8), np.zeros(len(matrix) + 1, np.int64)
    )
    _numerals(matrix, text)
    return Ragged(text.values[: text.offsets[-1]], text.offsets)


def paste(parts: Sequence[Ragged | bytes]) -> Ragged:
    """Join texts side by side. Plain bytes go on every line."""
    offsets = offsets_of(sum(len(p) if isinstance(p, bytes) else p.lengths for p in parts))
    text, ends = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for part in parts:
        if isinstance(part, bytes):
            _append(Ragged(np.array(list(part), np.uint8), offsets_of([len(part)])), 0, text, ends)
        else:
            _append(part, 1, text, ends)
    return Ragged(text, offsets)


@kernel
def _append(part: Ragged, stride: int, text: Array, ends: Array) -> None:
    """Add a row of `part` to the end of each line. With a stride of 0, it is always the first."""
    for line in range(len(ends)):
        at = ends[line]
        for item in range(part.offsets[line * stride], part.offsets[line * stride + 1]):
            at = put_byte(text, at, part.values[np.uint64(item)])
        ends[line] = at


@kernel
def _join_words(rows: Ragged, words: Ragged, out: Ragged) -> None:
    at = 0
    for line in range(len(rows.offsets) - 1):
        for item in range(rows.offsets[line], rows.offsets[line + 1]):
            if item > rows.offsets[line]:
                at = put_byte(out.values, at, _SPACE)
            at = put_word(out.values, at, words, rows.values[item])
        out.offsets[line + 1] = at


@kernel
def _numerals(matrix: Array, out: Ragged) -> None:
    at = 0
    for line in range(len(matrix)):
        for column in range(matrix.shape[1]):
            if column:
                at = put_byte(out.values, at, _SPACE)
            at = put_general(out.values, at, matrix[line, column])
        out.offsets[line + 1] = at
