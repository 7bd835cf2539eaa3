"""Which cells of a table to translate, and where the translations go.

The user's choice comes first. A column headed with the source language fills the gaps in the
target language's, which is added if need be. A table's only column of text is translated in
place. Anything else is a question for the user.
"""

import re
from collections.abc import Iterator, Sequence
from statistics import mode
from typing import NamedTuple

from anubad.documents.job import Job
from anubad_corpora.errors import AnubadError
from anubad_corpora.formats.columns import UnclearColumnsError
from anubad_corpora.formats.entries import SAMPLE
from anubad_corpora.formats.headings import (
    TITLE_ROWS,
    column_number,
    find_header,
    headed_columns,
    heading_side,
)
from anubad_corpora.languages import Pair
from anubad_corpora.scripts import side_of_most

Rows = Sequence[Sequence[str]]

_USUAL_HEADING = re.compile(
    r"(?i)(?:id|key|text|sentence|string|message|label|title|description|comment|content|note)s?"
)
_IDENTIFIER = re.compile(r"(?=[!-~]*?(?:[\d_@]|\w[./:]\w|[a-z][A-Z]))[!-~]+")


class Plan(NamedTuple):
    header: int | None  # the index of the last row that is not data
    moves: list[tuple[int, int]]  # a column to read, and the column to write
    new_heading: str | None = None  # if the column to write has to be added

    def cells(self, rows: Rows) -> Iterator[tuple[int, int, int]]:
        """Row, source column and target column, for each cell to translate."""
        for number in range(0 if self.header is None else self.header + 1, len(rows)):
            row = rows[number]
            for source, target in self.moves:
                is_free = source == target or not cell(row, target)
                is_heading = self.header is not None and row == rows[self.header]  # joined files
                if is_free and not is_heading and any(map(str.isalpha, cell(row, source))):
                    yield number, source, target


def plan_table(rows: Rows, name: str, job: Job) -> Plan:
    labels, into = job.options.columns, job.options.into
    header = _find_header(rows, job.pair, labels)
    headings, top = ([], 0) if header is None else (rows[header], header + 1)
    width = max(map(len, rows), default=0)
    sources, targets = headed_columns(headings, job.pair)
    texts = _text_columns([row for row in rows[top:] if any(row)][:SAMPLE])
    if labels:
        sources, targets = [_column(label, headings, width, name) for label in labels], []
    elif len(sources) != 1 or len(targets) > 1 or not _is_trusted(headings, sources, targets, job):
        sources, targets = _by_content(texts, job.pair)
        if len(sources) != 1 and texts:
            shown = ", ".join(f"{n + 1} {(cell(headings, n) or texts[n][0])[:24]!r}" for n in texts)
            raise UnclearColumnsError(
                f"{name}: cannot tell which column to translate; name it with --column, by "
                f"heading or number ({shown[:300]})"
            )
    elif not (targets or into):
        into = job.pair.target
    if into and sources:
        if _position(into, headings) is None:
            _check_width(rows[top:], len(headings) or width, name)
            return Plan(header, [(sources[0], width)], None if header is None else into)
        targets = [_column(into, headings, width + 1, name)]
        if targets == sources:
            raise AnubadError("--into names the column that is to be translated")
    return Plan(header, [(n, targets[0] if targets else n) for n in sorted(set(sources))])


def cell(row: Sequence[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _find_header(rows: Rows, pair: Pair, labels: Sequence[str]) -> int | None:
    filled = [(n, row) for n, row in enumerate(rows[: SAMPLE + TITLE_ROWS]) if "".join(row).strip()]
    if not filled:
        return None
    wanted = {label.strip().casefold() for label in labels if not label.strip().isdecimal()}
    # Above the first full row there is only a title; in one column, a blank row sets it off.
    counts = [sum(map(bool, row)) for _, row in filled]
    first = next(i for i, count in enumerate(counts) if count >= min(mode(counts[::-1]), 3))
    candidates = [n for i, (n, _) in enumerate(filled[:TITLE_ROWS]) if i <= first + 2]
    if (header := find_header(rows, pair)) is not None:
        return header
    # The fullest row is the likeliest, and then one that names a language.
    candidates.sort(
        key=lambda n: (-sum(map(bool, rows[n])), not any(headed_columns(rows[n], pair)))
    )
    for n in candidates:
        cells = [text.strip() for text in rows[n]]
        named = wanted & {text.casefold() for text in cells if len(text) > 1}
        is_placed = n <= filled[first][0] or len(cells) > 1 or not any(rows[n - 1])
        if named or (is_placed and _is_header(cells, pair, n <= filled[first][0])):
            return n
    start = filled[first][0]
    is_header = _tops_numbers(rows[start], [row for _, row in filled[first + 1 :]])
    return start if is_header else None


def _is_header(cells: list[str], pair: Pair, is_first: bool) -> bool:
    """Further down, a list of words may well hold "Title", so there every cell must agree."""
    marks = [
        bool(_USUAL_HEADING.fullmatch(text)) or heading_side(text, pair) is not None
        for text in cells
        if text
    ]
    return all(marks) or (is_first and any(marks) and not any(map(str.isdecimal, cells)))


def _tops_numbers(row: Sequence[str], below: Rows) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    for column, heading in enumerate(row):
        values = "".join(cell(other, column) for other in below)
        if values and any(map(str.isalpha, heading)) and not any(map(str.isalpha, values)):
            return True
    return False


def _is_trusted(headings: Sequence[str], sources: list[int], targets: list[int], job: Job) -> bool:
    """A lone "Source" may be where a row came from. A language's name is read either way."""
    return bool(targets) or heading_side(headings[sources[0]], job.pair.reversed()) == 1


def _text_columns(rows: Rows) -> dict[int, list[str]]:
    """The columns in which most values are words, and not numbers, keys or addresses."""
    found = {}
    for column in range(max(map(len, rows), default=0)):
        values = [text for row in rows if (text := cell(row, column))]
        words = [v for v in values if any(map(str.isalpha, v)) and not _IDENTIFIER.fullmatch(v)]
        if words and 2 * len(words) >= len(values):
            found[column] = words
    return found


def _by_content(texts: dict[int, list[str]], pair: Pair) -> tuple[list[int], list[int]]:
    targets = [column for column, words in texts.items() if side_of_most(words, pair) == 1]
    sources = [column for column in texts if column not in targets]
    return (sources, targets) if len(targets) < 2 else ([], [])


def _column(label: str, headings: Sequence[str], width: int, name: str) -> int:
    column = _position(label, headings)
    if column is None or not 0 <= column < width:
        raise UnclearColumnsError(f"{name} has no column '{label}'")
    return column


def _position(label: str, headings: Sequence[str]) -> int | None:
    label, names = label.strip().casefold(), [text.strip().casefold() for text in headings]
    if label in names and not label.isdecimal():
        return names.index(label)
    return column_number(label)


def _check_width(rows: Rows, width: int, name: str) -> None:
    for row in rows:
        if extra := "".join(row[width:]).strip():
            raise AnubadError(
                f"{name}: {extra[:24]!r} lies beyond the last heading; give its column a "
                "heading, or quote text that holds the separator"
            )
