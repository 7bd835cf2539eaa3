"""CSV and TSV. Cells that are not translated keep their quoting, character for character."""

import io
import re
from itertools import pairwise

from anubad.documents.formats.columns import plan_table
from anubad.documents.job import DocumentJob, Entry
from anubad.documents.markup.messages import read_message
from anubad_corpora.core.encoding import encode_like
from anubad_corpora.formats.cells import cell
from anubad_corpora.formats.delimited import Dialect, find_dialect, split_rows

# A spreadsheet may split on another separator than ours, so a formula may also start after one.
_FORMULA = re.compile(
    r'^(?=[\s"]*+[=+@-])|(?<=[;,\t])(?="*+[=+@-](?![\d.]++(?:\s|$)))|(?<=[\r\n])(?==)'
)


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate the chosen columns of a CSV or TSV file."""
    text = job.decode(data)
    dialect = find_dialect(text, job.suffix)
    parsed = list(split_rows(text, job.name, dialect))
    records = _records(text, [row.line for row in parsed])
    rows = [row.cells for row in parsed]
    if re.match(r'"?sep=."?[\r\n]', text):  # Excel's way to name the separator
        rows[0] = []
    plan = plan_table(rows, job.name, job)
    cells, entries = [], []
    for number, source, target in plan.cells(rows, job.is_review):
        if not rows[number][source].startswith("="):  # the user's own formula
            cells.append((number, target, unit := read_message(rows[number][source])))
            old = cell(rows[number], target) if source != target else ""
            entries.append(Entry(unit.segment, "", read_message(old).segment if old else None))
    edits = {}
    results = job.translate_entries(entries)
    for (number, target, unit), entry, result in zip(cells, entries, results, strict=True):
        if result and result.segment is not entry.translation:
            unit.segment = result.segment
            edits[number, target] = str(unit)
    for source, target in plan.column_pairs:
        if source != target:  # a new column reaches every row, so that the table stays square
            for number in range(plan.header or 0, len(rows)):
                if any(rows[number]) and len(rows[number]) <= target:
                    edits.setdefault((number, target), "")
            if plan.header is not None and plan.new_heading:
                edits[plan.header, target] = plan.new_heading
    for (number, column), value in edits.items():
        records[number] = _with_cell(records[number], column, _FORMULA.sub("'", value), dialect)
    return encode_like(data, "".join(records))


def _records(text: str, first_lines: list[int]) -> list[str]:
    """Each row's own characters, given its first line from 1. A quoted cell may span lines."""
    lines = io.StringIO(text, newline="").readlines()
    starts = [line - 1 for line in first_lines]
    return ["".join(lines[start:stop]) for start, stop in pairwise([*starts, len(lines)])]


def _with_cell(record: str, column: int, value: str, dialect: Dialect) -> str:
    """The row with one cell replaced, and quoted if it was before or now has to be."""
    body, separator = record.rstrip("\r\n"), dialect.delimiter
    if not dialect.quoted:
        cells = body.split(separator)
        value = value.replace(separator, " ")
    else:
        bar = re.escape(separator)
        cells = re.findall(rf'{bar}( *+"(?:[^"]|"")*+"|[^{bar}]*+)', separator + body)
    cells += [""] * (column + 1 - len(cells))
    was_quoted = (cells[column] or cells[0]).lstrip(" ").startswith('"')
    if dialect.quoted and (was_quoted or separator in value or re.search(r'["\r\n]|^ ', value)):
        value = '"' + value.replace('"', '""') + '"'
    cells[column] = value
    return separator.join(cells) + record[len(body) :]
