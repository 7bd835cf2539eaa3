"""Printing many lines at once. Text is a `Ragged` of UTF-8 bytes, with a row for each line."""

import math
from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.write_bytes import put_byte, put_word

_SPACE, _MINUS, _PLUS, _POINT, _ZERO, _E = b" -+.0e"
_DIGITS = 6
_WIDEST = len("-1.23457e-100 ")
_LARGEST_EXPONENT = 290
_POWERS = 10.0 ** np.arange(-300, 301)


def join_words(rows: Ragged, spellings: Ragged) -> Ragged:
    """Each row's words, joined by spaces. `spellings` is as `spelling.spellings` gives it."""
    ids = rows.values
    size = int((spellings.offsets[ids + 1] - spellings.offsets[ids]).sum())
    text = Ragged(np.empty(size, np.uint8), np.zeros(rows.rows + 1, np.int64))
    _spell(rows, spellings, text)
    return Ragged(text.values[: text.offsets[-1]], text.offsets)


def numerals(matrix: Array) -> Ragged:
    """Each row's numbers, joined by spaces, to six significant digits like C's `%g`."""
    largest = 10.0**_LARGEST_EXPONENT
    matrix = np.clip(np.nan_to_num(np.ascontiguousarray(matrix, np.float64)), -largest, largest)
    text = Ragged(np.empty(matrix.size * _WIDEST, np.uint8), np.zeros(len(matrix) + 1, np.int64))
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
    for line in range(len(ends)):
        at = ends[line]
        for item in range(part.offsets[line * stride], part.offsets[line * stride + 1]):
            at = put_byte(text, at, part.values[np.uint64(item)])
        ends[line] = at


@kernel
def _spell(rows: Ragged, spellings: Ragged, out: Ragged) -> None:
    at = 0
    for line in range(len(rows.offsets) - 1):
        for item in range(rows.offsets[line], rows.offsets[line + 1]):
            if item > rows.offsets[line]:
                at = put_byte(out.values, at, _SPACE)
            at = put_word(out.values, at, spellings, rows.values[item])
        out.offsets[line + 1] = at


@kernel
def _numerals(matrix: Array, out: Ragged) -> None:
    at = 0
    for line in range(len(matrix)):
        for column in range(matrix.shape[1]):
            if column:
                at = put_byte(out.values, at, _SPACE)
            at = _put_number(out.values, at, matrix[line, column])
        out.offsets[line + 1] = at


@inline
def _put_number(text: Array, at: int, number: float) -> int:
    if abs(number) < _POWERS[300 - _LARGEST_EXPONENT]:
        return put_byte(text, at, _ZERO)
    if number < 0:
        at, number = put_byte(text, at, _MINUS), -number
    exponent = math.floor(math.log10(number))
    digits, count = int(np.rint(number * _POWERS[300 + _DIGITS - 1 - exponent])), _DIGITS
    if digits >= 10**_DIGITS:  # rounding carried into a new place
        digits, exponent = digits // 10, exponent + 1
    is_plain = -4 <= exponent < _DIGITS
    whole = exponent + 1 if is_plain else 1  # digits before the point; negative for 0.00...
    while count > whole and digits % 10 == 0:
        digits, count = digits // 10, count - 1
    at = _put_digits(text, at, digits, max(whole, 1), count - whole)
    if not is_plain:
        at = put_byte(text, put_byte(text, at, _E), _MINUS if exponent < 0 else _PLUS)
        at = _put_digits(text, at, abs(exponent), 2 + (abs(exponent) > 99), 0)
    return at


@inline
def _put_digits(text: Array, at: int, digits: int, whole: int, decimals: int) -> int:
    stop = at + whole + decimals + (decimals > 0)
    for place in range(stop - 1, at - 1, -1):
        if place == at + whole:
            put_byte(text, place, _POINT)
        else:
            put_byte(text, place, _ZERO + digits % 10)
            digits //= 10
    return stop
