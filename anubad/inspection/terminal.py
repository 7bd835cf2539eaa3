"""Blocks as plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable

from anubad.inspection.blocks import Heading, Key, Note, Number, Steps, Table, ViewBlock, printable

_NOTE_WIDTH = 80


def as_text(blocks: Iterable[ViewBlock]) -> str:
    """The blocks for a terminal, without the charts and grids that only a page shows."""
    lines: list[str] = []
    for block in blocks:
        match block:
            case Heading():
                lines.append(printable(block.text))
            case Note():
                lines += [*_wrap(block.text), ""]
            case Key() if block.meanings:
                width = max(map(len, block.meanings)) + 2
                for term, meaning in block.meanings.items():
                    lines += _wrap(meaning, term.ljust(width))
                lines.append("")
            case Steps():
                for at, step in enumerate(block.steps, 1):
                    lines += _wrap(step.paragraph, f"{at}. ")
                    lines += [f"       {command}" for command in step.commands]
                lines.append("")
            case Table():
                lines += [*_table(block), ""]
    return "\n".join(lines).rstrip()


def _wrap(text: str, label: str = "") -> list[str]:
    """A paragraph that hangs from its label."""
    first, rest = f"  {label}", " " * (2 + len(label))
    wrapper = textwrap.TextWrapper(_NOTE_WIDTH, first, rest, break_on_hyphens=False)
    return wrapper.wrap(printable(text))


def _table(table: Table) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in [table.columns, *table.rows] if row]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    is_numeric = [
        bool(table.columns) and any(isinstance(row[at], Number) for row in table.rows)
        for at in range(len(widths))
    ]
    return ["  " + "  ".join(map(_pad, row, widths, is_numeric)).rstrip() for row in rows]


def _pad(text: str, width: int, on_the_left: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if on_the_left else text + padding


def _width(text: str) -> int:
    """The columns that text takes in a terminal.

    Terminals disagree about Indic scripts, so views put such text in the last column.
    """
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
