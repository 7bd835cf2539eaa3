"""Writing words and numbers straight into bytes. Each `put_` returns the place after its text."""

import math
from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.files import encode_lines
from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import inline

LONGEST_DECIMAL = 20  # bytes
LONGEST_GENERAL = len("-1.23457e-100")
LARGEST_GENERAL = 1e290  # leaves room to scale by a power of ten

_MINUS, _PLUS, _POINT, _ZERO, _E = b"-+.0e"
_PLACES = 7
_UNIT = 10**_PLACES
_SIGNIFICANT = 6
_SMALLEST_GENERAL = 1e-290
_BIAS = 300
_POWERS_OF_TEN = 10.0 ** np.arange(-_BIAS, _BIAS + 1)  # [exponent + _BIAS]


def utf8_rows(words: Sequence[str]) -> Ragged:
    """A row of bytes for each word, with a line feed that `put_word` leaves out."""
    text = np.frombuffer(encode_lines(words), np.uint8)
    return Ragged(text, np.append(0, np.flatnonzero(text == ord("\n")) + 1))


@inline
def put_byte(out: Array, at: int, byte: int) -> int:
    """Write one byte."""
    out[np.uint64(at)] = byte
    return at + 1


@inline
def put_word(out: Array, at: int, words: Ragged, word: int) -> int:
    """Write a word, given its id and the vocabulary's `utf8_rows`."""
    index, stop = words.offsets[np.uint64(word)], words.offsets[np.uint64(word + 1)] - 1
    while index < stop:
        at = put_byte(out, at, words.values[np.uint64(index)])
        index += 1
    return at


@inline
def put_integer(out: Array, at: int, number: int) -> int:
    """Write an integer, which must not be negative."""
    digits, limit = 1, 10
    while number >= limit:
        digits, limit = digits + 1, limit * 10
    return _put_digits(out, at, number, digits)


@inline
def put_decimal(out: Array, at: int, number: float) -> int:
    """Write a number below 10**11 in size to seven decimal places, less trailing zeros."""
    units = int(abs(number) * _UNIT + 0.5)
    if number < 0 and units:
        at = put_byte(out, at, _MINUS)
    at = put_integer(out, at, units // _UNIT)
    return _put_fraction(out, at, units % _UNIT, _PLACES)


@inline
def put_general(out: Array, at: int, number: float) -> int:
    """Write a number up to LARGEST_GENERAL in size to six significant digits, like C's `%g`."""
    if abs(number) < _SMALLEST_GENERAL:
        return put_byte(out, at, _ZERO)
    if number < 0:
        at, number = put_byte(out, at, _MINUS), -number
    exponent = math.floor(math.log10(number))
    digits = int(np.rint(number * _POWERS_OF_TEN[_BIAS + _SIGNIFICANT - 1 - exponent]))
    if digits >= 10**_SIGNIFICANT:  # rounding carried into a new place
        digits, exponent = digits // 10, exponent + 1
    is_scientific = not -4 <= exponent < _SIGNIFICANT
    places = _SIGNIFICANT - 1 - (0 if is_scientific else exponent)
    unit = round(_POWERS_OF_TEN[_BIAS + places])
    at = _put_fraction(out, put_integer(out, at, digits // unit), digits % unit, places)
    if is_scientific:
        at = put_byte(out, put_byte(out, at, _E), _MINUS if exponent < 0 else _PLUS)
        at = _put_digits(out, at, abs(exponent), 3 if abs(exponent) > 99 else 2)
    return at


@inline
def _put_fraction(out: Array, at: int, fraction: int, places: int) -> int:
    """The point and what follows it, if anything: 250 in four places is `.025`."""
    if fraction:
        at = _put_digits(out, put_byte(out, at, _POINT), fraction, places)
        while out[np.uint64(at - 1)] == _ZERO:
            at -= 1
    return at


@inline
def _put_digits(out: Array, at: int, number: int, digits: int) -> int:
    """Exactly `digits` digits, with zeros in front."""
    rest = np.uint64(number)
    for place in range(digits):
        out[np.uint64(at + digits - 1 - place)] = np.uint64(_ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return at + digits
