"""A file as its own characters, with text units where the text is. Nothing else can change.

`<h1>Rice</h1>` is `"<h1>"`, a text unit for `Rice`, and `"</h1>"`. Localisation tools call the
fixed part the skeleton.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from re import Match, Pattern
from typing import Self

from anubad.documents.markup.tags import Role, Tag, TaggedSegment


class TextUnit:
    """A text unit: a segment to translate, with the function that writes it in its format."""

    def __init__(self, segment: TaggedSegment, write: Callable[[TaggedSegment], str]) -> None:
        self.segment = segment
        self._write = write

    def __str__(self) -> str:
        return self._write(self.segment)


class Template:
    """A file or a part of one, as fixed strings and text units. `str` writes it.

    A tag's markup may be a template too: a picture's `alt` is text inside a tag.
    """

    def __init__(self, parts: Iterable["str | TextUnit | Template"]) -> None:
        self.parts = list(parts)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def translate(self, translate: Callable[[list[TaggedSegment]], list[TaggedSegment]]) -> Self:
        """Replace the segment of every text unit by its translation, in one call."""
        units = list(self.units())
        for unit, segment in zip(units, translate([unit.segment for unit in units]), strict=True):
            unit.segment = segment
        return self

    def units(self) -> Iterator[TextUnit]:
        """The text units in reading order, those inside tags included."""
        for part in self.parts:
            if isinstance(part, Template):
                yield from part.units()
            elif isinstance(part, TextUnit):
                yield part
                for piece in part.segment:
                    if isinstance(piece, Tag) and isinstance(piece.markup, Template):
                        yield from piece.markup.units()


def serialise(segment: TaggedSegment, escape: Callable[[str], str] = str) -> str:
    """A segment as a string: its tags as they were read, and its text through `escape`."""
    return "".join(escape(p) if isinstance(p, str) else str(p) for p in joined(segment))


def joined(segment: TaggedSegment) -> TaggedSegment:
    """The segment with neighbouring texts joined, since two harmless halves can make markup."""
    pieces: TaggedSegment = []
    for kind, group in groupby(segment, type):
        run = list(group)
        pieces += ["".join(map(str, run))] if kind is str else run
    return pieces


def cut(text: str, pattern: Pattern[str], tag: Callable[[Match[str]], Tag]) -> TaggedSegment:
    """The text as a segment, with a tag in place of each match of `pattern`."""
    pieces: TaggedSegment = []
    at = 0
    for match in pattern.finditer(text):
        pieces += [text[at : match.start()], tag(match)]
        at = match.end()
    return [piece for piece in [*pieces, text[at:]] if piece]


def as_break(match: Match[str]) -> Tag:
    """A tag that keeps the matched text where it is. For `cut`."""
    return Tag(Role.BREAK, match[0])
