"""What a view is made of. Every string is plain text: only the renderers know about markup."""

from collections.abc import Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    """The title of the blocks that follow."""

    text: str


class Note(NamedTuple):
    """A paragraph."""

    text: str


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


ViewBlock = Heading | Note | Table | Curves | Grid


def number(value: float, form: str = ",") -> Number:
    """A cell that shows `value` in this format."""
    return Number(format(value, form))
