"""Keeping track of character positions while text is tokenised and rewritten."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from anubad_corpora.text.normalise import GLUE, normalise

Span = tuple[int, int]  # start and stop

_SILENT = rf"\s{GLUE}\u200c\u200d"
_COUNTED, _UNCOUNTED = re.compile(f"[^{_SILENT}]"), re.compile(f"[{_SILENT}]")


class Edit(NamedTuple):
    """The replacement of a span by other text."""

    start: int
    stop: int
    text: str


class Rewrite:
    """Text after some edits, which must not overlap. A span that enters an edit takes all of it."""

    def __init__(self, original: str, edits: Iterable[Edit] = ()) -> None:
        self._old: list[Span] = []
        self._new: list[Span] = []
        parts, done, growth = [], 0, 0
        for start, stop, text in sorted(edits):
            parts += [original[done:start], text]
            self._old.append((start, stop))
            self._new.append((start + growth, start + growth + len(text)))
            done, growth = stop, growth + len(text) - (stop - start)
        self.text = "".join([*parts, original[done:]])
        self.has_edits = bool(parts)

    def forward(self, span: Span) -> Span:
        """Where a span of the original stands in `text`."""
        return _carry(span, self._old, self._new)

    def backward(self, span: Span) -> Span:
        """Where a span of `text` stood in the original."""
        return _carry(span, self._new, self._old)


def _carry(span: Span, here: list[Span], there: list[Span]) -> Span:
    start, stop = span
    if edit := bisect_right(here, start, key=lambda edited: edited[0]):
        past = start - here[edit - 1][1]
        start = there[edit - 1][1] + past if past >= 0 else there[edit - 1][0]
    if edit := bisect_left(here, stop, key=lambda edited: edited[0]):
        stop = there[edit - 1][1] + max(stop - here[edit - 1][1], 0)
    return start, max(start, stop)


def locate(tokens: Sequence[str], text: str, language: str | None = None) -> list[Span]:
    """Where each token stands in `text`. Give `language` if the tokens were normalised.

    Tokenising only moves spaces and changes case, so it is enough to count the other characters.
    """
    places = _counted(text, language)
    spans, done = [], 0
    for token in tokens:
        size = _size(token)
        if covered := places[done : done + size]:
            spans.append((covered[0][0], covered[-1][1]))
        else:
            end = places[done - 1][1] if 0 < done <= len(places) else len(text) * (done > 0)
            spans.append((end, end))
        done += size
    return spans


def _counted(text: str, language: str | None) -> list[Span]:
    """For each character that reaches a token, the raw characters that it came from."""
    if language is None or (text.isascii() and text.isprintable()):
        return [match.span() for match in _COUNTED.finditer(text)]
    places: list[Span] = []
    for cluster in regex.finditer(r"\S[\p{M}\u1160-\u11ff\u200c\u200d]*", text):
        places += [cluster.span()] * _size(normalise(cluster[0], language))
    return places


def _size(text: str) -> int:
    return len(_UNCOUNTED.sub("", text))
