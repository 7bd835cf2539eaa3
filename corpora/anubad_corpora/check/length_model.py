"""The length model: whether two lines look like translations, without knowing a word.

Translations have proportional lengths (Gale and Church 1993), and share numbers and questions.
Evidence is a log likelihood ratio: translations, against two lines drawn at random.
"""

import re
from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array

# A line's surface features: its log length, a hash of its digits, and whether it is a question.
SURFACE = np.dtype([("length", "f4"), ("numbers", "i4"), ("asks", "?")])

_DIGIT = re.compile(r"\d")
_FREE_TRANSLATIONS = 0.05  # the share of true pairs whose lengths follow no rule
_SAME_NUMBERS, _OTHER_NUMBERS, _BOTH_ASK, _ONE_ASKS = 2.5, -1.0, 1.5, -1.5


def surface_features(lines: Sequence[str]) -> Array:
    """SURFACE [line]."""
    features = np.zeros(len(lines), SURFACE)
    features["length"] = np.log1p([len(line) for line in lines])
    features["numbers"] = [_digits(line) if _DIGIT.search(line) else 0 for line in lines]
    features["asks"] = ["?" in line or "？" in line for line in lines]
    return features


class LengthModel:
    """A Gaussian model of the log length of a translation, given that of its source.

    It is estimated from each side alone, so it holds however many lines are out of step.
    """

    def __init__(self, source: Array, target: Array) -> None:
        self._means = source["length"].mean(), target["length"].mean()
        self._variance = max(float(target["length"].var()), 0.05)

    def evidence(self, source: Array, target: Array) -> Array:
        """The log likelihood ratio for each pair of lines, given their surface features."""
        expected, found = source["length"] - self._means[0], target["length"] - self._means[1]
        variance = 0.03 + np.exp(-source["length"])  # short lines vary more
        ratio = _density(found - expected, variance) - _density(found, self._variance)
        lengths = np.logaddexp(np.log(_FREE_TRANSLATIONS), np.minimum(ratio, 3))
        numbers = np.select(
            [source["numbers"] != target["numbers"], source["numbers"] != 0],
            [_OTHER_NUMBERS, _SAME_NUMBERS],
        )
        asks = np.select([source["asks"] != target["asks"], source["asks"]], [_ONE_ASKS, _BOTH_ASK])
        total: Array = lengths + numbers + asks
        return total


def _digits(line: str) -> int:
    """A hash of the line's digits, whatever their order and script."""
    return sum(7 ** int(digit) for digit in _DIGIT.findall(line)) % (1 << 31)


def _density(deviation: Array, variance: Array | float) -> Array:
    """The log density of a Gaussian, without its constant."""
    logs: Array = -0.5 * (deviation**2 / variance + np.log(variance))
    return logs
