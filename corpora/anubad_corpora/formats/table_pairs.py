"""The pairs in a table's rows. The user's choice of columns comes first, then the layout."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.formats.aligned_pairs import is_guarded, unguarded
from anubad_corpora.formats.cells import Rows, are_categories, cell, column_values, has_letters
from anubad_corpora.formats.columns import (
    TableLayout,
    find_layout,
    missing_column,
)
from anubad_corpora.formats.delimited import Row
from anubad_corpora.formats.entries import SAMPLE, OtherLanguagesError, ReadOptions, SentencePair
from anubad_corpora.formats.errors import UnclearColumnsError
from anubad_corpora.formats.header_row import TITLE_ROWS
from anubad_corpora.formats.headings import (
    Content,
    content_headed,
    headed_columns,
    is_heading,
    is_other_language,
    languages_headed,
)
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.scripts import scripts_differ, side_of_most

_DOCUMENT = re.compile(r"(?i)(doc|document|dialogue|conversation)s?[ _-]?(id)?")


def table_entries(
    rows: Iterable[Row], name: str, pair: Pair, options: ReadOptions
) -> Iterator[SentencePair]:
    """The pairs in a table. Raises `UnclearColumnsError` before it yields any, or not at all."""
    filled = (Row(line, cells) for line, raw in rows if any(cells := list(map(str.strip, raw))))
    sample = list(islice(filled, SAMPLE))
    if not sample:
        return
    table = [row.cells for row in sample]
    layout = find_layout(table, pair, options.columns or ())
    headings = layout.headings
    if not layout.data and headed_columns(headings, pair)[1]:
        return
    if options.columns:
        source, target = _chosen_columns(layout, name, options.columns)
    else:
        source, target = _found_columns(layout, name, pair, options.in_order)
    if layout.header is None:  # a title has one cell
        first = next((n for n, row in enumerate(table) if sum(map(bool, row)) > 1), 0)
    else:
        first = layout.header + 1
        is_named = {*map(str.casefold, headings)} & {*map(str.casefold, options.columns or ())}
        is_known = all(is_heading(cell(headings, n), pair) for n in (source, target))
        if (line := sample[layout.header].line) and not (is_named or is_known):
            say(f"{name}: the pairs start after line {line}, which is taken for a header")
    document = next((n for n, text in enumerate(headings) if _DOCUMENT.fullmatch(text)), None)
    width = max(len(headings), _usual_width(table), source + 1, target + 1)
    has_guards = is_guarded(headings)
    for line, cells in chain(sample[first:], filled):
        if len(cells) > width and any(cells[width:]) and not options.columns:
            raise AnubadError(
                f"{name}, line {line}: {len(cells)} cells where other rows have {width}; quote "
                "text that holds the separator, or name the columns to keep with --columns"
            )
        if cells != headings:  # joined files repeat the header
            cells += [""] * (width - len(cells))
            if has_guards:
                cells[:] = map(unguarded, cells)
            document_id = None if document is None else cells[document] or None
            yield SentencePair(cells[source], cells[target], line, document_id)


def _chosen_columns(layout: TableLayout, name: str, labels: tuple[str, str]) -> tuple[int, int]:
    width = max(map(len, [layout.headings, *layout.data]))
    found = []
    for label in labels:
        column = layout.column(label)
        if column is None or not 0 <= column < width:
            raise UnclearColumnsError(f"{name} has no column '{label.strip()}' for --columns")
        found.append(column)
    if found[0] == found[1]:
        raise AnubadError("--columns names the same column twice")
    return found[0], found[1]


def _found_columns(layout: TableLayout, name: str, pair: Pair, in_order: bool) -> tuple[int, int]:
    sources, targets = layout.sources, layout.targets
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0]
    if not all(headed_columns(layout.headings, pair)):
        if others := languages_headed(layout.headings):
            raise OtherLanguagesError(name, others, pair)
        if in_order and (columns := _two_columns(layout, pair)):
            return columns
    rows = [layout.headings, *layout.data]
    if not any(sum(map(bool, row)) > 1 for row in rows):
        raise UnclearColumnsError(f"{name} has one column, and pairs need two columns or two files")
    is_side_known = scripts_differ(pair) or any(headed_columns(layout.headings, pair))
    if is_side_known and len(sources + targets) == len(layout.texts) == 1:
        raise missing_column(name, pair.target if sources else pair.source, layout, "--columns")
    raise UnclearColumnsError(
        f"{name}: cannot tell which columns hold {pair.source} and {pair.target}; name them with "
        "--columns SOURCE,TARGET, by heading or number "
        f"({layout.describe(range(max(map(len, rows))))})"
    )


def _two_columns(layout: TableLayout, pair: Pair) -> tuple[int, int] | None:
    """A list of terms: its two columns with letters, even if they look like keys, as MP3 does."""
    if scripts_differ(pair) and len(layout.data) > TITLE_ROWS and len(layout.texts) > 1:
        return None  # with so many rows, the scripts would have told
    rows = [row for row in layout.data if sum(map(bool, row)) > 1]
    columns = [
        n
        for n in range(_usual_width(rows))
        if any(map(has_letters, column_values(rows, n)))
        and content_headed(cell(layout.headings, n)) is not Content.ID
        and not is_other_language(cell(layout.headings, n), pair)
    ]
    if len(columns) > 2:
        columns = [n for n in layout.texts if n in columns]
        columns = [n for n in columns if not are_categories(column_values(rows, n))]
    if len(columns) != 2:
        return None
    first, second = columns
    sides = [side_of_most(column_values(rows, n), pair) for n in columns]
    is_reversed = layout.targets == [first] or sides == [1, 0]
    return (second, first) if is_reversed else (first, second)


def _usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], -width), default=0)
