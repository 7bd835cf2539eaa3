"""Text that must pass through translation untouched: placeholders, links, tags and code.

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
from anubad_corpora.text import code_patterns, patterns

RESERVED = "ↀ"  # marks verbatim text on its way to the output, so the user's original is protected

_KINDS = {
    "link": patterns.LINK,
    "code": code_patterns.CODE,
    "name": code_patterns.NAME,
    "named": patterns.NAMED_PLACEHOLDER,
    # These take their values, or pair up, by position.
    "ordered": f"{patterns.ORDERED_PLACEHOLDER}|{patterns.TAG}",
    "symbol": rf"%%|{patterns.ENTITY}|\b[A-Z]{{1,3}}&[A-Z]{{1,3}}\b|{RESERVED}",
    # The tokeniser cuts up dates, ranges and signed numbers, and the parts could change places.
    "number": patterns.RANGE_OR_SIGNED_NUMBER,
}
_CODE_KINDS = ("code", "name")
# Most lines have nothing to protect, and these say so at a small part of the patterns' cost. Each
# starts with a set of characters, which `re` skips to quickly.
_HINT = re.compile(
    rf"[%${{<&@{RESERVED}/.–−+-](?:(?<=[%${{<&@{RESERVED}])|(?<=[:\d]/)|(?<=\.)[A-Za-z]{{2}}"
    r"|(?<=[-–−+])\d|(?<=[wW]\.)\w)"
)
_CODE_HINT = re.compile(
    r"[/\\_#@=`+^⌘%{.:(A-Z-](?:(?<=[/\\_#@=`+^⌘%{])|(?<=[.:])[^\s\d.]|(?<=\.)7z|(?<=\()\d?\)"
    r"|(?<=[a-z\[][A-Z])|(?<=-)(?:(?<!\w-)\S|[A-Z]|(?<=[lL]-)\w\b))"
)
# Nothing starts in a run of plain words, so it is passed in one step. "Ctrl + C" is no such run.
_PROSE = r"(?<![\w’])(?:\p{L}[\p{Ll}\p{Lo}\p{M}’]*+,? (?!\+))++"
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
    may_hold_code = bool(_CODE_HINT.search(text))
    if not (may_hold_code or _HINT.search(text)):
        return []
    matches = _pattern(may_hold_code).finditer(text)
    return [Protected(*match.span(), _kind(match)) for match in matches if match.lastgroup]


def mask_tokens(text: str, found: list[Protected]) -> Iterator[str]:
    """A different mask token for each protected span."""
    unused, numbers = {"%s", "%d"}, count()
    for start, stop, kind in found:
        original = text[start:stop]
        is_count = kind == "number" or (kind in ("named", "ordered") and _COUNTS.search(original))
        natural = "%d" if is_count else "%s"
        neighbours = text[start - 1 : start] + text[stop : stop + 1]
        would_merge = any(near.isascii() and near.isalnum() for near in neighbours)
        if natural in unused and not would_merge and original[0] != "<" and kind != "symbol":
            unused.remove(natural)
            yield natural
        else:
            yield f"{{{next(numbers)}}}"


def _kind(match: regex.Match[str]) -> str:
    """Code with a placeholder in it, such as `--file=%s`, is bound as that placeholder is."""
    kind = str(match.lastgroup)
    if kind in _CODE_KINDS and _HINT.search(match[0]):
        inner = {found.lastgroup for found in _pattern(False).finditer(match[0])}
        return "ordered" if "ordered" in inner else "code" if "named" in inner else kind
    return kind


@cache
def _pattern(with_code: bool) -> regex.Pattern[str]:
    kinds = [kind for kind in _KINDS if with_code or kind not in _CODE_KINDS]
    return regex.compile("|".join([_PROSE, *(f"(?P<{kind}>{_KINDS[kind]})" for kind in kinds)]))
