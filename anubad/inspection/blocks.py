"""What a view is made of. Every string is plain text: only the renderers know about markup."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from anubad_corpora.text.normalise import GLUE

_JOIN = "•"  # stands for the tokeniser's glue mark, which few fonts have
_CONTROL = regex.compile(r"[\p{Cc}\u2028\u2029]")  # no glyph, and they could drive a terminal


class Heading(NamedTuple):
    """The title of the blocks that follow."""

    text: str


class Note(NamedTuple):
    """A paragraph."""

    text: str
    is_warning: bool = False


class Key(NamedTuple):
    """What the columns or terms of the table above mean."""

    meanings: dict[str, str]


class Step(NamedTuple):
    """A piece of advice."""

    text: str
    commands: Sequence[str] = ()
    page: str = ""  # of the manual, without folder or extension

    @property
    def paragraph(self) -> str:
        """The text, and where to read more."""
        return f"{self.text} See docs/{self.page}.md." if self.page else self.text


class Steps(NamedTuple):
    """A numbered list of advice."""

    steps: Sequence[Step]


class Number(str):
    """A formatted number, which a table aligns to the right."""


class LanguageText(NamedTuple):
    """Text in a model's language, which a browser needs to know to choose its letter forms."""

    text: str
    language: str


Cell = str | LanguageText


class Table(NamedTuple):
    """Rows of cells."""

    columns: Sequence[str]  # none, if each row is a name and its value
    rows: Sequence[Sequence[Cell]]


class Curves(NamedTuple):
    """Lines that share their axes. Only a page shows them."""

    title: str
    x_name: str
    lines: dict[str, list[tuple[float, float]]]


class Grid(NamedTuple):
    """Source words across and target words down. Only a page shows it."""

    source: Sequence[LanguageText]
    target: Sequence[LanguageText]
    phrases: dict[tuple[int, int], int]  # (source word, target word) -> the phrase that holds both
    links: set[tuple[int, int]]


ViewBlock = Heading | Note | Key | Steps | Table | Curves | Grid


def number(value: float, form: str = ",") -> Number:
    """A cell that shows `value` in this format."""
    return Number(format(value, form))


def printable(cell: Cell) -> str:
    """A cell's text, in characters that a screen can draw."""
    text = cell.text if isinstance(cell, LanguageText) else cell
    return _CONTROL.sub(" ", text).replace(GLUE, _JOIN)
