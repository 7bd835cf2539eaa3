"""A file as its own characters, with slots where the text is. What is no slot cannot change."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from re import Match, Pattern
from typing import Self

from anubad.documents.markup.tags import Role, Segment, Tag


class Slot:
    def __init__(self, segment: Segment, write: Callable[[Segment], str]) -> None:
        self.segment = segment
        self._write = write

    def __str__(self) -> str:
        return self._write(self.segment)


class Template:
    """A tag's markup may be a template too: a picture's `alt` is text inside a tag."""

    def __init__(self, parts: Iterable["str | Slot | Template"]) -> None:
        self.parts = list(parts)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def translate(self, translate: Callable[[list[Segment]], list[Segment]]) -> Self:
        """Translate all slots in one call, in the order of reading."""
        slots = list(self.slots())
        for slot, segment in zip(slots, translate([slot.segment for slot in slots]), strict=True):
            slot.segment = segment
        return self

    def slots(self) -> Iterator[Slot]:
        for part in self.parts:
            if isinstance(part, Template):
                yield from part.slots()
            elif isinstance(part, Slot):
                yield part
                for piece in part.segment:
                    if isinstance(piece, Tag) and isinstance(piece.markup, Template):
                        yield from piece.markup.slots()


def serialise(segment: Segment, escape: Callable[[str], str] = str) -> str:
    """Write tags as they were read, and text so that it stays text."""
    return "".join(escape(p) if isinstance(p, str) else str(p) for p in joined(segment))


def joined(segment: Segment) -> Segment:
    """Make neighbouring texts one, since two harmless halves can make markup."""
    pieces: Segment = []
    for kind, group in groupby(segment, type):
        run = list(group)
        pieces += ["".join(map(str, run))] if kind is str else run
    return pieces


def cut(text: str, pattern: Pattern[str], tag: Callable[[Match[str]], Tag]) -> Segment:
    """The text, with a tag in place of each match."""
    pieces: Segment = []
    at = 0
    for match in pattern.finditer(text):
        pieces += [text[at : match.start()], tag(match)]
        at = match.end()
    return [piece for piece in [*pieces, text[at:]] if piece]


def fixed(match: Match[str]) -> Tag:
    return Tag(Role.BREAK, match[0])
