"""Turning `--preset` and `--set KEY=VALUE` into an engine's typed settings."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, TypeVar

from anubad_corpora.core.errors import AnubadError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def choose(presets: Mapping[str, Settings], preset: str, changes: Mapping[str, Any]) -> Settings:
    """The named preset, with these changes."""
    if preset not in presets:
        raise AnubadError(f"no preset '{preset}'; choose from {', '.join(presets)}")
    return change(presets[preset], changes)


def change(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A copy of the settings with these changes. Each value is parsed as its field's type."""
    current = asdict(settings)
    parsed = {}
    for spelling, value in changes.items():
        key = spelling.replace("-", "_")
        if key not in current:
            near = difflib.get_close_matches(key, current, n=1)
            hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(current)}"
            raise AnubadError(f"no setting '{spelling}'; {hint}")
        parsed[key] = _parse(key, str(value), type(current[key]))
    return replace(settings, **parsed)


def _parse(key: str, text: str, kind: type) -> Any:
    try:
        value = _TRUTH[text.lower()] if kind is bool else kind(text)
        if kind is float and not math.isfinite(value):
            raise ValueError(text)
    except (KeyError, ValueError):
        raise AnubadError(f"{key} must be {_KINDS[kind]}, not '{text}'") from None
    return value
