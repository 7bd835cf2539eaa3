"""Writing words and numbers straight into bytes. Each `put_` returns the place after its text."""

from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.files import encode_lines
from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import inline

LONGEST_DECIMAL = 20  # bytes
_MINUS, _POINT, _ZERO = b"-.0"
_PLACES = 7
_UNIT = 10**_PLACES


def utf8_rows(words: Sequence[str]) -> Ragged:
    """A row of bytes for each word, with a line feed that `put_word` leaves out."""
    text = np.frombuffer(encode_lines(words), np.uint8)
    return Ragged(text, np.append(0, np.flatnonzero(text == ord("\n")) + 1))


@inline
def put_byte(out: Array, at: int, byte: int) -> int:
    out[np.uint64(at)] = byte
    return at + 1


@inline
def put_word(out: Array, at: int, words: Ragged, word: int) -> int:
    index, stop = words.offsets[np.uint64(word)], words.offsets[np.uint64(word + 1)] - 1
    while index < stop:
        at = put_byte(out, at, words.values[np.uint64(index)])
        index += 1
    return at


@inline
def put_integer(out: Array, at: int, number: int) -> int:
    """`number` must not be negative."""
    digits, limit = 1, 10
    while number >= limit:
        digits, limit = digits + 1, limit * 10
    return _put_digits(out, at, number, digits)


@inline
def put_decimal(out: Array, at: int, number: float) -> int:
    """Seven decimal places, less trailing zeros. The number must be below 10**11 in size."""
    units = int(abs(number) * _UNIT + 0.5)
    if number < 0 and units:
        at = put_byte(out, at, _MINUS)
    at = put_integer(out, at, units // _UNIT)
    if units % _UNIT:
        at = _put_digits(out, put_byte(out, at, _POINT), units % _UNIT, _PLACES)
        while out[np.uint64(at - 1)] == _ZERO:
            at -= 1
    return at


@inline
def _put_digits(out: Array, at: int, number: int, digits: int) -> int:
    rest = np.uint64(number)
    for place in range(digits):
        out[np.uint64(at + digits - 1 - place)] = np.uint64(_ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return at + digits
