"""Which cells of a table to translate, and where the translations go.

The user's choice comes first. Otherwise the source column fills the gaps in the target column,
which is added if a heading names the source language. A table's only column of text is translated
in place, unless an empty column may be waiting for it. Anything else is a question for the user.
"""

from collections.abc import Iterator
from typing import NamedTuple

from anubad.documents.errors import Column, ColumnChoiceError
from anubad.documents.job import DocumentJob
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.cells import Rows, cell, column_values, has_letters
from anubad_corpora.formats.columns import (
    TableLayout,
    find_layout,
    missing_column,
)
from anubad_corpora.formats.errors import UnclearColumnsError
from anubad_corpora.formats.headings import Content, content_headed, side_of_language


class TablePlan(NamedTuple):
    """What to translate in one table."""

    header: int | None  # the index of the last row that is not data
    column_pairs: list[tuple[int, int]]  # a column to read, and the column to write
    new_heading: str | None = None  # if the column to write has to be added

    @property
    def is_in_place(self) -> bool:
        """Whether the translations replace their sources."""
        return all(source == target for source, target in self.column_pairs)

    def cells(self, rows: Rows, filled_too: bool) -> Iterator[tuple[int, int, int]]:
        """Row, source column and target column, for each cell to translate."""
        for number in range(0 if self.header is None else self.header + 1, len(rows)):
            row = rows[number]
            for source, target in self.column_pairs:
                is_free = filled_too or source == target or not cell(row, target)
                is_heading = self.header is not None and row == rows[self.header]  # joined files
                if is_free and not is_heading and has_letters(cell(row, source)):
                    yield number, source, target


def plan_table(rows: Rows, name: str, job: DocumentJob) -> TablePlan:
    """Choose a table's source and target columns, or raise an error that lists the choices."""
    layout = find_layout(rows, job.pair, job.options.columns)
    width = max(map(len, rows), default=0)
    try:
        return _plan(rows, layout, width, name, job)
    except UnclearColumnsError as error:
        examples = (
            next(filter(None, (cell(row, at) for row in layout.data)), "") for at in range(width)
        )
        columns = [
            Column(at + 1, cell(layout.headings, at), text) for at, text in enumerate(examples)
        ]
        raise ColumnChoiceError(str(error), columns) from error


def _plan(rows: Rows, layout: TableLayout, width: int, name: str, job: DocumentJob) -> TablePlan:
    labels, into = job.options.columns, job.options.into
    if labels:
        sources = sorted({_column(label, layout, width, name) for label in labels})
    else:
        sources = _source(layout, name, job)
    if not sources or (labels and not into):
        return TablePlan(layout.header, [(source, source) for source in sources])
    source = sources[0]
    if not into:
        if (target := _target(layout, source, name, job)) is not None:
            return TablePlan(layout.header, [(source, target)])
        into = job.pair.target
    if layout.column(into) is None:
        data = rows if layout.header is None else rows[layout.header + 1 :]
        _check_width(data, len(layout.headings) or width, name)
        return TablePlan(layout.header, [(source, width)], None if layout.header is None else into)
    target = _column(into, layout, width + 1, name)
    if target == source:
        raise AnubadError("--into names the column that is to be translated")
    return TablePlan(layout.header, [(source, target)])


def _source(layout: TableLayout, name: str, job: DocumentJob) -> list[int]:
    """The column to translate, or none if the table has no text."""
    if len(layout.sources) == 1 or not layout.texts:
        return layout.sources[:1]
    if layout.sources:
        raise _which_source(layout, name)
    if len(layout.texts) == 1 and not (layout.targets or layout.headings):
        return layout.texts  # in a mixture of scripts
    raise missing_column(name, job.pair.source, layout, "--column")


def _target(layout: TableLayout, source: int, name: str, job: DocumentJob) -> int | None:
    """The column for the translations, perhaps the source itself. None if it is to be added."""
    if len(layout.targets) == 1:
        return layout.targets[0]
    if layout.targets:
        raise _which_target(layout, source, layout.targets, name)
    if side_of_language(cell(layout.headings, source), job.pair) == 0:
        return None
    if layout.texts != [source]:
        raise _which_source(layout, name)
    if empty := [
        column
        for column, heading in enumerate(layout.headings)
        if has_letters(heading)
        and content_headed(heading) not in (Content.NOTES, Content.KEY, Content.ID)
        and not column_values(layout.data, column)
    ]:
        raise _which_target(layout, source, empty, name)
    beside = source + 1
    has_room = layout.header is None and any(len(row) > beside for row in layout.data)
    return beside if has_room and not column_values(layout.data, beside) else source


def _which_source(layout: TableLayout, name: str) -> UnclearColumnsError:
    return UnclearColumnsError(
        f"{name}: cannot tell which column to translate; name it with --column, by heading or "
        f"number, and the column to fill with --into ({layout.describe(layout.texts)})"
    )


def _which_target(
    layout: TableLayout, source: int, columns: list[int], name: str
) -> UnclearColumnsError:
    return UnclearColumnsError(
        f"{name}: cannot tell where the translations go; name the column to fill with --into "
        f"({layout.describe(columns)}), or replace the text with --column {source + 1}"
    )


def _column(label: str, layout: TableLayout, width: int, name: str) -> int:
    column = layout.column(label)
    if column is None or not 0 <= column < width:
        raise UnclearColumnsError(f"{name} has no column '{label}'")
    return column


def _check_width(rows: Rows, width: int, name: str) -> None:
    """Refuse to add a column where a row already has text."""
    for row in rows:
        if extra := "".join(row[width:]).strip():
            raise AnubadError(
                f"{name}: {extra[:24]!r} lies beyond the last heading; give its column a "
                "heading, or quote text that holds the separator"
            )
