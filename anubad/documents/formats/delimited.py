"""CSV and TSV. Cells that are not translated keep their quoting, character for character."""

import io
import re

from anubad.documents.formats.columns import plan_table
from anubad.documents.job import Job, encode_like
from anubad.documents.markup.messages import read_message
from anubad.documents.markup.template import Template
from anubad_corpora.formats.delimited import Dialect, find_dialect, split_rows

# A spreadsheet may split on another separator than ours, so a formula may also start after one.
_FORMULA = re.compile(
    r'^(?=[\s"]*+[=+@-])|(?<=[;,\t])(?="*+[=+@-](?![\d.]++(?:\s|$)))|(?<=[\r\n])(?==)'
)


def translate(data: bytes, job: Job) -> bytes:
    text = job.decode(data)
    dialect = find_dialect(text, job.suffix)
    parsed = list(split_rows(text, job.name, dialect))
    lines = io.StringIO(text, newline="").readlines()
    stops = [row.line - 1 for row in parsed[1:]] + [len(lines)]
    records = [
        "".join(lines[row.line - 1 : stop]) for row, stop in zip(parsed, stops, strict=False)
    ]
    rows = [row.cells for row in parsed]
    if re.match(r'"?sep=."?[\r\n]', text):
        rows[0] = []
    plan = plan_table(rows, job.name, job)
    cells = [
        (number, target, read_message(rows[number][source]))
        for number, source, target in plan.cells(rows)
        if not rows[number][source].startswith("=")  # the user's own formula
    ]
    Template(slot for _, _, slot in cells).translate(job.translate)
    edits = {(number, target): str(slot) for number, target, slot in cells}
    for source, target in plan.moves:
        if source != target:  # a new column reaches every row, so that the table stays square
            for number in range(plan.header or 0, len(rows)):
                if any(rows[number]) and len(rows[number]) <= target:
                    edits.setdefault((number, target), "")
            if plan.header is not None and plan.new_heading:
                edits[plan.header, target] = plan.new_heading
    for (number, column), value in edits.items():
        records[number] = _with_cell(records[number], column, _FORMULA.sub("'", value), dialect)
    return encode_like(data, "".join(records))


def _with_cell(record: str, column: int, value: str, dialect: Dialect) -> str:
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
