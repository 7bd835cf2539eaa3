"""A table's layout: its header, and the columns that hold the source and the target.

Headings decide first, then what the columns hold. Reading a corpus and translating a table both
start from this, and each asks the user when it does not find the columns that it needs.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from anubad_corpora.formats.cells import (
    Cells,
    Rows,
    are_categories,
    cell,
    column_values,
    text_columns,
)
from anubad_corpora.formats.entries import SAMPLE
from anubad_corpora.formats.errors import UnclearColumnsError
from anubad_corpora.formats.header_row import TITLE_ROWS, find_header
from anubad_corpora.formats.headings import (
    Content,
    content_headed,
    headed_columns,
    is_other_language,
    is_source_or_provenance,
)
from anubad_corpora.text.languages import Pair, language_name
from anubad_corpora.text.scripts import scripts_differ, side_by_script, side_of_most

Texts = dict[int, list[str]]  # the words in each column of text


class TableLayout(NamedTuple):
    """Where things are in a table. Columns count from 0."""

    header: int | None  # the index of the last row that is not data
    headings: Cells  # that row, or nothing
    data: Rows  # a sample of the rows below it, without the empty ones
    texts: list[int]  # the columns of text, in any language
    sources: list[int]  # more than one if the table is ambiguous
    targets: list[int]  # likewise; a column with the target's heading may be empty

    def column(self, label: str) -> int | None:
        """The column that a heading, a letter or a number from 1 names. It may not exist."""
        label, names = label.strip().casefold(), [text.casefold() for text in self.headings]
        if re.fullmatch("[0-9]{1,5}", label):
            return int(label) - 1
        if label in names:
            return names.index(label)
        return ord(label) - ord("a") if re.fullmatch("[a-z]", label) else None

    def describe(self, columns: Iterable[int]) -> str:
        """Columns for a message: each one's number, and its heading or first value."""
        names = {n: column_values([self.headings, *self.data], n) for n in columns}
        shown = (f"{n + 1} {values[0][:24]!r}" for n, values in names.items() if values)
        return ", ".join(islice(shown, 8))


def find_layout(table: Rows, pair: Pair, labels: Sequence[str] = ()) -> TableLayout:
    """The layout of a table's first rows. `labels`, the user's columns, help to find the header."""
    filled = (n for n, row in enumerate(table) if "".join(row).strip())
    end = max(islice(filled, TITLE_ROWS + SAMPLE), default=-1) + 1
    rows = [[text.strip() for text in row] for row in table[:end]]
    header = find_header(rows, pair, labels)
    headings, top = ([], 0) if header is None else (rows[header], header + 1)
    body = [row for row in rows[top:] if any(row) and row != headings]
    texts = text_columns(_without_title(body) if header is None else body)
    sources, targets = _find_sides(headings, texts, pair)
    is_named = any(headed_columns(headings, pair)) or (labels and header is not None)
    if len(sources) == len(targets) == 1 and scripts_differ(pair) and not is_named:
        header = _header_by_script(rows, header, sources[0], targets[0], pair)
        headings, top = ([], 0) if header is None else (rows[header], header + 1)
    data = [row for row in rows[top:] if any(row)]
    return TableLayout(header, headings, data, list(texts), sources, targets)


def missing_column(
    name: str, language: str, layout: TableLayout, option: str
) -> UnclearColumnsError:
    """The error for a table with no column in a language. `option` lets the user name one."""
    columns = range(max(map(len, [layout.headings, *layout.data])))
    return UnclearColumnsError(
        f"{name} has no {language_name(language)} column; add it, or name it with {option} "
        f"({layout.describe(columns)})"
    )


def _without_title(rows: Rows) -> Rows:
    """The rows below any few at the top that have one cell, which would mislead about a column."""
    first = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    return rows[first:] if 2 * first <= len(rows) else rows


def _find_sides(headings: Cells, texts: Texts, pair: Pair) -> tuple[list[int], list[int]]:
    """The columns that may be the source, and those that may be the target."""
    sources, targets = headed_columns(headings, pair)
    scripts = {
        n: _side_written(words, pair)
        for n, words in texts.items()
        if not is_other_language(cell(headings, n), pair)
    }
    if len(sources) == 1 and is_source_or_provenance(headings, sources[0]):
        rivals = [n for n in scripts if content_headed(cell(headings, n)) is Content.TEXT]
        if rivals := [n for n in rivals if scripts[n] != 1]:
            return _prefer(sorted(sources + rivals), _is_varied(texts)), targets
        sources = sources if targets else []
    if [scripts.get(n) for n in targets] == [0] and is_source_or_provenance(headings, targets[0]):
        targets = []
    if sources and targets:
        # A "source" column is the source of the table's maker, who may have gone the other way.
        is_reversed = [scripts.get(n) for n in sources + targets] == [1, 0]
        return (targets, sources) if is_reversed else (sources, targets)

    headed = [sources, targets]
    for side, columns in enumerate(headed):
        is_contradicted = [scripts.get(n) for n in columns] == [1 - side]
        if is_contradicted and (side in scripts.values() or len(texts) == 1):
            headed[side] = []
    free = [n for n in scripts if n not in headed[0] + headed[1]]
    free = [n for n in free if content_headed(cell(headings, n)) is not Content.ID]
    sources = [n for n in free if scripts[n] == 0 or not scripts_differ(pair)]
    targets = [n for n in free if scripts[n] == 1]
    if headed[0]:  # the source is known, and notes in the target's script are not its translation
        targets = [n for n in targets if content_headed(cell(headings, n)) is not Content.NOTES]
    sources, targets = headed[0] or sources, headed[1] or _likeliest(targets, headings, texts)
    return (_likeliest(sources, headings, texts) if targets else sources), targets


def _side_written(words: Cells, pair: Pair) -> int | None:
    """The side whose script a column is in. An unknown heading must not outvote a short one."""
    side = side_of_most(words, pair)
    return side_of_most(words[1:], pair) if side is None else side


def _likeliest(columns: list[int], headings: Cells, texts: Texts) -> list[int]:
    """Narrow a side's columns: pass over notes, keys and categories, and prefer "Sentence"."""
    content = {n: content_headed(cell(headings, n)) for n in columns}
    columns = _prefer(columns, lambda n: content[n] not in (Content.NOTES, Content.KEY))
    columns = _prefer(columns, lambda n: content[n] is Content.TEXT)
    return _prefer(columns, _is_varied(texts))


def _is_varied(texts: Texts) -> Callable[[int], bool]:
    return lambda column: not are_categories(texts.get(column, []))


def _prefer(columns: list[int], is_better: Callable[[int], bool]) -> list[int]:
    return list(filter(is_better, columns)) or columns


def _header_by_script(
    rows: Rows, header: int | None, source: int, target: int, pair: Pair
) -> int | None:
    """The last of the top rows that are in the wrong scripts: titles, and unknown headings."""
    below = range(0 if header is None else header + 1, len(rows) - 1)
    untranslated = 0
    for n in islice((n for n in below if any(rows[n])), TITLE_ROWS):
        texts = [cell(rows[n], source), cell(rows[n], target)]
        if not all(texts):
            untranslated += 1
            continue
        # A name that is kept as it is makes a pair too.
        if texts[0] == texts[1] or [side_by_script(text, pair) for text in texts] == [0, 1]:
            break
        if untranslated and header is not None and any(rows[n - 1]):
            break  # the data has begun, with rows that await their translations
        header, untranslated = n, 0
    return header
