"""Which columns of a table hold the pairs.

The user's choice comes first, then headings, then scripts. Where none of them decides, we ask.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import regex

from anubad_corpora.errors import AnubadError
from anubad_corpora.formats.delimited import Row
from anubad_corpora.formats.entries import SAMPLE, Entry, OtherLanguagesError, Reading
from anubad_corpora.formats.headings import (
    TITLE_ROWS,
    column_number,
    find_header,
    headed_columns,
    languages_headed,
)
from anubad_corpora.languages import Pair
from anubad_corpora.progress import say
from anubad_corpora.scripts import scripts_differ, side_by_script, side_of_most

Cells = Sequence[str]

_DOCUMENT = regex.compile(r"(?i)(doc|document|dialogue|conversation)s?[ _-]?(id)?")
_IDENTIFIER = regex.compile(r"[!-~]*(?:[\d_]|\w[./]\w)[!-~]*")


class UnclearColumnsError(AnubadError):
    """Nothing says which columns hold the pairs."""


class Columns(NamedTuple):
    source: int
    target: int
    header: int | None  # the index of the last row that is not data, if any


def table_entries(rows: Iterable[Row], name: str, pair: Pair, reading: Reading) -> Iterator[Entry]:
    """The pairs in a table. Raises `UnclearColumnsError` before it yields any, or not at all."""
    filled = (Row(line, cells) for line, raw in rows if any(cells := list(map(str.strip, raw))))
    sample = list(islice(filled, SAMPLE))
    if not sample:
        return
    table = [row.cells for row in sample]
    source, target, header = find_columns(table, name, pair, reading)
    headings, first = ([], 0) if header is None else (table[header], header + 1)
    if (
        sum(map(bool, headings)) > 1
        and not reading.columns
        and find_header([headings], pair) is None
    ):
        say(f"{name}: the pairs start after line {sample[first - 1].line}, judging by script")
    document = next((i for i, cell in enumerate(headings) if _DOCUMENT.fullmatch(cell)), None)
    width = max(len(headings), _usual_width(table), source + 1, target + 1)
    for line, cells in chain(sample[first:], filled):
        if len(cells) > width and any(cells[width:]) and not reading.columns:
            raise AnubadError(
                f"{name}, line {line}: {len(cells)} cells where other rows have {width}; quote "
                "text that holds the separator, or name the columns to keep with --columns"
            )
        if cells != headings:  # joined files repeat the header
            cells += [""] * (width - len(cells))
            text = None if document is None else cells[document] or None
            yield Entry(cells[source], cells[target], line, text)


def find_columns(rows: Sequence[Cells], name: str, pair: Pair, reading: Reading) -> Columns:
    header = find_header(rows, pair)
    if reading.columns:
        return _chosen(rows, name, header, reading.columns)
    if header is not None:
        sources, targets = headed_columns(rows[header], pair)
        if len(sources) == len(targets) == 1:
            source, target = sources[0], targets[0]
            sides = [side_of_most(_column(rows[header + 1 :], i), pair) for i in (source, target)]
            # A "source" column is the source of the table's maker, who may have gone the other way.
            return Columns(*((target, source) if sides == [1, 0] else (source, target)), header)
    elif others := languages_headed(rows[0]):
        raise OtherLanguagesError(name, others, pair)
    elif found := _unheaded(rows, pair, reading.in_order):
        return found
    example = next((row for row in rows[header or 0 :] if sum(map(bool, row)) > 1), None)
    if example is None:
        raise UnclearColumnsError(f"{name} has one column, and pairs need two columns or two files")
    shown = ", ".join(f"{i} {cell[:24]!r}" for i, cell in enumerate(example[:8], 1))
    raise UnclearColumnsError(
        f"{name}: cannot tell which columns hold {pair.source} and {pair.target}; name them with "
        f"--columns SOURCE,TARGET, by heading or number ({shown})"
    )


def _chosen(
    rows: Sequence[Cells], name: str, header: int | None, labels: tuple[str, str]
) -> Columns:
    found = []
    for label in (label.strip().casefold() for label in labels):
        places = (
            (index, column)
            for index, row in enumerate(rows[:TITLE_ROWS])
            for column, cell in enumerate(row)
            if cell.casefold() == label and len(row) > 1 and not label.isdecimal()
        )
        header, column = next(places, (header, column_number(label)))
        if column is None or not 0 <= column < max(map(len, rows)):
            raise UnclearColumnsError(f"{name} has no column '{label}' for --columns")
        found.append(column)
    if found[0] == found[1]:
        raise AnubadError("--columns names the same column twice")
    return Columns(found[0], found[1], header)


def _unheaded(rows: Sequence[Cells], pair: Pair, in_order: bool) -> Columns | None:
    start = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    columns = {i: _column(rows[start:], i) for i in range(_usual_width(rows[start:]))}
    texts = [i for i, cells in columns.items() if any(map(str.isalpha, "".join(cells)))]
    if len(texts) > 2:
        texts = [i for i in texts if not _is_label(columns[i])]
    # An unknown heading is in Latin letters, and must not outvote a short column.
    sides = {i: side_of_most(columns[i], pair) for i in texts}
    sides = {i: side_of_most(columns[i][1:], pair) if s is None else s for i, s in sides.items()}
    sources, targets = ([i for i in texts if sides[i] == side] for side in (0, 1))
    if len(sources) == len(targets) == 1:
        source, target = sources[0], targets[0]
        while start < min(TITLE_ROWS, len(rows) - 1) and _is_title(
            rows[start], source, target, pair
        ):
            start += 1
    elif len(texts) == 2 and in_order and not (scripts_differ(pair) and len(rows) > TITLE_ROWS):
        source, target = texts
    else:
        return None
    return Columns(source, target, start - 1 if start else None)


def _is_title(row: Cells, source: int, target: int, pair: Pair) -> bool:
    """Whether a row at the top is in the wrong scripts. A name kept as it is still counts."""
    cells = [*_column([row], source), *_column([row], target)]
    return len(set(cells)) == 2 and [side_by_script(cell, pair) for cell in cells] != [0, 1]


def _is_label(cells: Cells) -> bool:
    """Whether a column holds keys or a few categories."""
    keys = sum(bool(_IDENTIFIER.fullmatch(cell[:200])) for cell in cells)
    return 2 * keys > len(cells) or 3 * len(set(cells)) <= len(cells)


def _column(rows: Sequence[Cells], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _usual_width(rows: Sequence[Cells]) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], -width), default=0)
