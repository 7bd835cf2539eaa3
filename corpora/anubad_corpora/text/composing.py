"""Unicode's composed form (NFC), without Python's quadratic worst case."""

import unicodedata
from itertools import groupby

import regex

_MOST_MARKS = 30  # in a row, in any real text (Unicode's stream-safe format, UAX #15)
_MANY_MARKS = regex.compile(rf"\p{{M}}{{{_MOST_MARKS + 1},}}")


def composed(text: str) -> str:
    """The text in NFC. Python orders marks by insertion, so a long run of them is sorted first."""
    if len(text) > _MOST_MARKS:
        text = _MANY_MARKS.sub(_in_canonical_order, text)
    return unicodedata.normalize("NFC", text)


def _in_canonical_order(run: regex.Match[str]) -> str:
    marks = "".join(unicodedata.normalize("NFD", mark) for mark in run[0])
    groups = groupby(marks, lambda mark: unicodedata.combining(mark) > 0)  # class 0 never moves
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
