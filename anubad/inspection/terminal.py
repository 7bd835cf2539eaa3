"""Blocks as plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable

import regex

from anubad.inspection.blocks import Cell, Heading, LanguageText, Note, Number, Table, ViewBlock

_NOTE_WIDTH = 96
_CONTROL = regex.compile(r"[\p{Cc}\u2028\u2029]")  # in a corpus, these could drive the terminal


def as_text(blocks: Iterable[ViewBlock]) -> str:
    """The blocks for a terminal, without the charts and grids that only a page shows."""
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Heading):
            lines.append(_plain(block.text))
        elif isinstance(block, Note):
            lines += [*(f"  {line}" for line in textwrap.wrap(_plain(block.text), _NOTE_WIDTH)), ""]
        elif isinstance(block, Table):
            lines += [*_table(block), ""]
    return "\n".join(lines).rstrip()


def _table(table: Table) -> list[str]:
    rows = [[_plain(cell) for cell in row] for row in [table.columns, *table.rows] if row]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    is_numeric = [
        bool(table.columns) and any(isinstance(row[at], Number) for row in table.rows)
        for at in range(len(widths))
    ]
    return ["  " + "  ".join(map(_pad, row, widths, is_numeric)).rstrip() for row in rows]


def _plain(cell: Cell) -> str:
    return _CONTROL.sub(" ", cell.text if isinstance(cell, LanguageText) else cell)


def _pad(text: str, width: int, on_the_left: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if on_the_left else text + padding


def _width(text: str) -> int:
    """The columns that text takes in a terminal.

    Terminals disagree about Indic scripts, so views put such text in the last column.
    """
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
