"""The JSON in a packed model: what shape each part must have before its loader reads it."""

import json
import math
from typing import Any

from anubad_corpora.text.polarity import Sign
from anubad_smt.packing.checks import require

_LARGEST_WEIGHT = 1e4
_LONGEST_PATTERN = 100


def conforms(value: Any, shape: Any) -> bool:
    """Whether JSON has a shape, which is written like the value with types for its leaves.

    `[a]` is a list of any length, `(a, b)` a list of just those, `{str: a}` a dictionary with any
    keys, and `{"key": a}` one with no others. A function is a test of the value.
    """
    if isinstance(shape, type):
        return type(value) is shape
    if isinstance(shape, list):
        return isinstance(value, list) and all(conforms(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        is_sized = isinstance(value, list) and len(value) == len(shape)
        return is_sized and all(map(conforms, value, shape))
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(
            conforms(item, shape.get(key, shape.get(str, _never))) for key, item in value.items()
        )
    return bool(shape(value))


def read_json(content: bytes, shape: Any, name: str) -> Any:
    """The value, or ValueError if it has another shape."""
    value = json.loads(content)
    require(conforms(value, shape), f"{name} is malformed")
    return value


def is_weight(value: object) -> bool:
    """A number that leaves every score finite. NaN is none."""
    return isinstance(value, int | float) and abs(value) <= _LARGEST_WEIGHT


def is_real(value: object) -> bool:
    """Any finite number."""
    return isinstance(value, int | float) and math.isfinite(value)


def _is_pattern(value: object) -> bool:
    """More than one `*` could make matching take exponential time."""
    return isinstance(value, str) and value.count("*") <= 1 and len(value) <= _LONGEST_PATTERN


def _is_sign(value: object) -> bool:
    return type(value) is int and value in list(Sign)


def _is_transliterator(value: object) -> bool:
    shape = {"script": lambda name: isinstance(name, str | None), "weights": WEIGHTS}
    return value is None or conforms(value, shape | {"names_only": bool})


def _never(_: object) -> bool:
    return False


WEIGHTS = {str: [is_weight]}
_NEGATORS = {"words": {str: _is_sign}, "affixes": [_is_pattern], "privatives": [_is_pattern]}
_NEGATIVE_FORMS = ([(str, str)], str)

POLARITY = (_NEGATORS, _NEGATORS)
NEGATION = {"polarity": POLARITY, "forms": (_NEGATIVE_FORMS, _NEGATIVE_FORMS)}
GUESSES = {"rules": [(str, str)], "speller": _is_transliterator, "names": {str: is_weight}}
TEXT_PROCESSOR = {"language": str, "tokenized": bool, "lower_case": [str], "segmented": bool}
CONCORDANCE = {
    "lines": int,
    "counts": {str: int},
    "names": {str: [str]},
    "units": {str: [str]},
    "group_marks": {str: str},
}
CALIBRATION = [[is_weight]]
