"""Whether two lines look like translations, judged without knowing a word.

Translations have proportional lengths (Gale and Church 1993), and share numbers and questions.
Evidence is a log likelihood ratio: translations, against two lines drawn at random.
"""

import re
from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array

SHAPE = np.dtype([("length", "f4"), ("numbers", "i4"), ("asks", "?")])

_DIGIT = re.compile(r"\d")
_FREE_TRANSLATIONS = 0.05  # the share of true pairs whose lengths follow no rule
_SAME_NUMBERS, _OTHER_NUMBERS, _BOTH_ASK, _ONE_ASKS = 2.5, -1.0, 1.5, -1.5


def shapes_of(lines: Sequence[str]) -> Array:
    shapes = np.zeros(len(lines), SHAPE)
    shapes["length"] = np.log1p([len(line) for line in lines])
    shapes["numbers"] = [_digits(line) if _DIGIT.search(line) else 0 for line in lines]
    shapes["asks"] = ["?" in line or "？" in line for line in lines]
    return shapes


class ShapeModel:
    """Fitted to each side alone, so that it holds however many lines are out of step."""

    def __init__(self, source: Array, target: Array) -> None:
        self._means = source["length"].mean(), target["length"].mean()
        self._variance = max(float(target["length"].var()), 0.05)

    def evidence(self, source: Array, target: Array) -> Array:
        expected, found = source["length"] - self._means[0], target["length"] - self._means[1]
        variance = 0.03 + np.exp(-source["length"])  # short lines vary more
        ratio = _density(found - expected, variance) - _density(found, self._variance)
        lengths = np.logaddexp(np.log(_FREE_TRANSLATIONS), np.minimum(ratio, 3))
        numbers = np.where(
            source["numbers"] == target["numbers"],
            _SAME_NUMBERS * (source["numbers"] != 0),
            _OTHER_NUMBERS,
        )
        asks = np.where(source["asks"] == target["asks"], _BOTH_ASK * source["asks"], _ONE_ASKS)
        total: Array = lengths + numbers + asks
        return total


def _digits(line: str) -> int:
    """A number that stands for the line's digits, in any order and any script."""
    return sum(7 ** int(digit) for digit in _DIGIT.findall(line)) % (1 << 31)


def _density(deviation: Array, variance: Array | float) -> Array:
    logs: Array = -0.5 * (deviation**2 / variance + np.log(variance))
    return logs
