"""What the cells of a table hold: text, or numbers and keys."""

import re
from collections.abc import Sequence

Cells = Sequence[str]
Rows = Sequence[Cells]

# One ASCII token with a digit, an underscore, inner punctuation or camel case: btn_ok, a.b, s12.
_IDENTIFIER = re.compile(r"(?=[!-~]*?(?:[\d_@]|\w[./:]\w|[a-z][A-Z]))[!-~]+")


def cell(row: Cells, column: int) -> str:
    """A cell without the spaces around it. A short row's missing cells are empty."""
    return row[column].strip() if column < len(row) else ""


def column_values(rows: Rows, column: int) -> list[str]:
    """The cells of a column that are not empty."""
    return [text for row in rows if (text := cell(row, column))]


def has_letters(text: str) -> bool:
    """Whether the text has a letter of any script."""
    return any(map(str.isalpha, text))


def text_columns(rows: Rows) -> dict[int, list[str]]:
    """The columns that hold mostly words, not numbers, keys or addresses; each with its words."""
    found = {}
    for column in range(max(map(len, rows), default=0)):
        values = column_values(rows, column)
        words = [text for text in values if has_letters(text) and not _IDENTIFIER.fullmatch(text)]
        if words and 2 * len(words) >= len(values):
            found[column] = words
    return found


def are_categories(values: Cells) -> bool:
    """Whether a few values repeat down a column, as a domain or a status does."""
    return 3 * len(set(values)) <= len(values)
