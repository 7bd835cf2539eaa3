"""CSV and TSV: finding the separator and the quoting, then splitting rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.entries import SAMPLE

MAX_CELL = 1 << 24  # characters
_BARS = " ||| "  # what word aligners put between the sides
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[\r\n]')  # Excel's first line
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"\t]|"")*+"(?![^\t\r\n])')


class Dialect(NamedTuple):
    """How a file separates its cells, and whether it may put them in quotation marks."""

    delimiter: str
    quoted: bool


class Row(NamedTuple):
    """One row of a table."""

    line: int  # where it starts, from 1
    cells: list[str]


class _DialectScore(NamedTuple):
    """How well a dialect suits a text. Greater is better, and the first field decides first."""

    agreeing_rows: int  # that have the commonest number of cells
    tight_separators: int  # with no space after them, unlike punctuation


def find_dialect(text: str, suffix: str) -> Dialect:
    """Take the separator that gives the most rows the same number of cells."""
    if declared := _DECLARED.match(text):
        return Dialect(declared[1], True)
    # Most programs write tabs with no quoting, so that a quotation mark is text. A file is
    # quoted only if every mark in it is where quoting would have put it.
    tabs = Dialect("\t", '"' not in text or '"' not in _QUOTED_CELL.sub("", text))
    commas = [Dialect(delimiter, True) for delimiter in ",;|"]
    usual = commas[0] if suffix.lower() == ".csv" else tabs
    bars = Dialect(_BARS, quoted=False)
    scores = {dialect: _score_dialect(text, dialect) for dialect in [tabs, bars, *commas]}
    # Sentences are full of commas, but never of tabs or triple bars.
    for dialect in (tabs, bars):
        if 2 * scores[dialect].agreeing_rows > max(
            score.agreeing_rows for score in scores.values()
        ):
            return dialect
    best = max(commas, key=scores.__getitem__)
    return best if scores[best].agreeing_rows else usual


def split_rows(text: str, name: str, dialect: Dialect) -> Iterator[Row]:
    """The rows of a file. A quoted cell may span several lines."""
    lines = (match[0] for match in _LINE.finditer(text))
    if not dialect.quoted:
        for number, line in enumerate(lines, 1):
            yield Row(number, line.rstrip("\r\n").split(dialect.delimiter))
        return
    csv.field_size_limit(MAX_CELL)
    reader = csv.reader(lines, delimiter=dialect.delimiter, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise AnubadError(
            f'{name}, line {start}: a quoted cell does not end properly ({error}); write " as ""'
        ) from error


def _score_dialect(text: str, dialect: Dialect) -> _DialectScore:
    widths: Counter[int] = Counter()
    with suppress(AnubadError):
        rows = (row.cells for row in split_rows(text, "", dialect) if row.cells not in ([], [""]))
        for cells in islice(rows, SAMPLE):
            widths[len(cells)] += 1
    del widths[1]
    start = text[: 100 * SAMPLE]
    tight = start.count(dialect.delimiter) - start.count(dialect.delimiter + " ")
    return _DialectScore(max(widths.values(), default=0), tight)
