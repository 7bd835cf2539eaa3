"""A segment: a run of text with inline markup, in terms that every format shares.

`We eat <b>rice</b>.` is `["We eat ", OPEN, "rice", CLOSE, "."]`, where each tag has a `Role`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

MAX_DEPTH = 64  # pairs nested deeper than this stay where they are


class Role(Enum):
    """How a tag behaves when the words around it are translated and reordered."""

    OPEN = auto()  # with the CLOSE of the same name, it follows the words between them
    CLOSE = auto()
    WORD = auto()  # stands in the sentence as a word does: code, a placeholder
    PICTURE = auto()  # a word inside a sentence, but an ornament at either end of one
    POINT = auto()  # takes no room, and follows the word before it: a comment, a footnote mark
    BREAK = auto()  # never moves, and no sentence crosses it


_UNPAIRED = (Role.WORD, Role.PICTURE, Role.POINT)


@dataclass(eq=False, slots=True)
class Tag:
    """A piece of inline markup. It is never translated, and is compared by identity."""

    role: Role
    markup: Any  # whatever the format needs to write the tag again
    name: str = ""  # pairs OPEN with CLOSE; for a WORD, what the translator is to see
    ordered: bool = False  # such tags may move, but never past one another

    def __str__(self) -> str:
        return str(self.markup)


TaggedSegment = list[str | Tag]


def has_words(segment: TaggedSegment) -> bool:
    """Whether the segment has a letter outside its tags, and so needs translating."""
    return any(isinstance(piece, str) and any(map(str.isalpha, piece)) for piece in segment)


def passages(segment: TaggedSegment) -> Iterator[slice]:
    """The stretches of a segment to translate. In each, the tags nest properly.

    A break, or a tag with no partner, ends a passage and stays where it is. The segment must have
    been through `split_outer_spaces`.
    """
    partners = _partners(segment)
    start = 0
    for index, piece in enumerate([*segment, Tag(Role.BREAK, "")]):
        if isinstance(piece, str) or piece.role in _UNPAIRED or index in partners:
            continue
        if has_words(segment[start:index]):
            yield _trimmed(segment, start, index, partners)
        start = index + 1


def split_outer_spaces(segment: TaggedSegment) -> TaggedSegment:
    """The same segment, with the spaces at each end of a text as pieces of their own."""
    pieces: TaggedSegment = []
    for piece in segment:
        if isinstance(piece, str):
            pieces += filter(None, piece.partition(piece.strip() or " "))
        else:
            pieces.append(piece)
    return pieces


def _partners(segment: TaggedSegment) -> dict[int, int]:
    """The index of each paired tag's partner. A pair that crosses another, or a break, is none."""
    partners = {}
    opened: list[tuple[int, str]] = []
    for index, piece in enumerate(segment):
        if isinstance(piece, str) or piece.role in _UNPAIRED:
            continue
        if piece.role is Role.OPEN and len(opened) < MAX_DEPTH:
            opened.append((index, piece.name))
        elif piece.role is Role.CLOSE and opened and opened[-1][1] == piece.name:
            partners[index] = opening = opened.pop()[0]
            partners[opening] = index
        else:
            opened.clear()
    return partners


def _trimmed(segment: TaggedSegment, start: int, stop: int, partners: dict[int, int]) -> slice:
    """Leave out the spaces at the ends, and the tags there that need not move."""
    content = [
        index
        for index, piece in enumerate(segment[start:stop], start)
        if (not piece.isspace() if isinstance(piece, str) else piece.role is Role.WORD)
    ]
    first, last = content[0], content[-1]
    moving = [index for index in range(start, stop) if first < partners.get(index, first) < last]
    return slice(min([first, *moving]), max([last, *moving]) + 1)
