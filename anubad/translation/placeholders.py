"""Text that must pass through translation untouched: placeholders, URLs, addresses and tags.

Each is swapped for a mask token that the tokeniser leaves whole. The first masks are `%s` and
`%d`, because a model that has seen software strings knows what to do with the words around those.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

import regex

from anubad.offsets import Span
from anubad_corpora.text import patterns

RESERVED = "ↀ"  # marks verbatim text on its way to the output, so the user's original is protected

_KINDS = {
    "link": patterns.LINK,
    "named": patterns.NAMED_PLACEHOLDER,
    # These take their values, or pair up, by position.
    "ordered": f"{patterns.ORDERED_PLACEHOLDER}|{patterns.TAG}",
    "symbol": rf"%%|{patterns.ENTITY}|\b[A-Z]{{1,3}}&[A-Z]{{1,3}}\b|{RESERVED}",
    # The tokeniser cuts up dates, ranges and signed numbers, and the parts could change places.
    "number": patterns.RANGE_OR_SIGNED_NUMBER,
}
_HINT = re.compile(rf"[%${{<&@{RESERVED}]|[:\d]/|\.[A-Za-z]{{2}}|[-–−+]\d|[wW]\.\w")
_COUNTS = re.compile(r"^%.*[diuf]$|count|num|total", re.IGNORECASE)


class Protected(NamedTuple):
    """A span of protected text."""

    start: int
    stop: int
    kind: str  # a key of _KINDS


def find_protected(text: str) -> list[Span]:
    """The spans that a translation repeats exactly. Plain numbers are checked apart from these."""
    return [(start, stop) for start, stop, _ in scan(text)]


def scan(text: str) -> list[Protected]:
    """The protected spans of a text, in order, each with its kind."""
    if not _HINT.search(text):
        return []
    return [Protected(*match.span(), str(match.lastgroup)) for match in _pattern().finditer(text)]


def mask_tokens(text: str, found: list[Protected]) -> Iterator[str]:
    """A different mask token for each protected span."""
    unused, numbers = {"%s", "%d"}, count()
    for start, stop, kind in found:
        original = text[start:stop]
        is_count = kind == "number" or (kind != "link" and _COUNTS.search(original))
        natural = "%d" if is_count else "%s"
        neighbours = text[start - 1 : start] + text[stop : stop + 1]
        would_merge = any(near.isascii() and near.isalnum() for near in neighbours)
        if natural in unused and not would_merge and original[0] != "<" and kind != "symbol":
            unused.remove(natural)
            yield natural
        else:
            yield f"{{{next(numbers)}}}"


@cache
def _pattern() -> regex.Pattern[str]:
    return regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
