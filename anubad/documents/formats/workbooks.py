"""XLSX workbooks. Only the sheets that get a translation are rewritten.

A library that loads and saves a workbook drops what it does not model: charts, shapes, the
values of formulas. Here every other part of the archive is copied as it is.
"""

import io
import posixpath
import zipfile

from lxml import etree

from anubad.documents.formats.columns import TablePlan, plan_table
from anubad.documents.formats.sheets import Sheet
from anubad.documents.job import DocumentJob
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.formats.columns import UnclearColumnsError
from anubad_corpora.formats.workbooks import check_workbook
from anubad_corpora.formats.xml import parse_xml


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate the chosen columns of a workbook's visible sheets."""
    check_workbook(data, job.name)
    archive = zipfile.ZipFile(io.BytesIO(data))
    try:
        sheets = _visible_sheets(archive, job.name)
    except (KeyError, IndexError, ValueError) as error:
        raise AnubadError(f"{job.name} is not an XLSX workbook, or is damaged") from error
    plans = _plans(list(sheets.values()), job)
    cells = [
        (sheet, row, source, target, segment)
        for sheet, plan in plans.items()
        for row, source, target in plan.cells(sheet.rows)
        if not sheet.is_table_heading(row, source) and (segment := sheet.read(row, source))
    ]
    translated = job.translate([segment for *_, segment in cells])
    for (sheet, row, source, target, _), segment in zip(cells, translated, strict=True):
        sheet.write(row, target, segment, like=source)
    for sheet, plan in plans.items():
        for source, target in plan.column_pairs:
            sheet.widen(target)
            if plan.header is not None and plan.new_heading:
                sheet.write(plan.header, target, [plan.new_heading], like=source)
    changed = {path: sheet.root for path, sheet in sheets.items() if sheet in plans}
    return _repacked(archive, changed)


def _visible_sheets(archive: zipfile.ZipFile, name: str) -> dict[str, Sheet]:
    """The sheets that are not hidden, each by its path in the archive."""

    def parse(path: str) -> etree._Element:
        return parse_xml(archive.read(path), f"{name}: {path}")

    def related(part: str, kind: str) -> dict[str, str]:
        """The paths of the parts of one kind that a part refers to, by their ids."""
        folder, file = posixpath.split(part)
        index = f"{folder}/_rels/{file}.rels"
        relations = parse(index).iterchildren("{*}Relationship") if index in members else ()
        return {
            r.attrib["Id"]: posixpath.normpath(posixpath.join("/", folder, r.attrib["Target"]))[1:]
            for r in relations
            if r.attrib["Type"].endswith("/" + kind)
        }

    members = set(archive.namelist())
    if not (paths := related("xl/workbook.xml", "worksheet")):
        raise KeyError("no worksheet")
    strings = related("xl/workbook.xml", "sharedStrings").values()
    shared = [string for path in strings for string in parse(path).iterchildren("{*}si")]
    sheets = {}
    for sheet in parse("xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
        keys = (value for key, value in sheet.items() if key.endswith("}id"))
        part = paths.get(next(keys, ""))
        if part and part not in sheets and sheet.get("state", "visible") == "visible":
            sheets[part] = Sheet(parse(part), shared, f"{name}, sheet {sheet.get('name')}")
            for table in related(part, "table").values():
                sheets[part].keep_headings(parse(table))
    return sheets


def _plans(sheets: list[Sheet], job: DocumentJob) -> dict[Sheet, TablePlan]:
    """The sheets to translate. Beside one with a column for translations, the rest are notes."""
    plans, unclear = {}, []
    for sheet in sheets:
        try:
            if any(sheet.rows) and (plan := plan_table(sheet.rows, sheet.name, job)).column_pairs:
                plans[sheet] = plan
        except UnclearColumnsError as error:
            unclear.append(error)
    paired = {sheet: plan for sheet, plan in plans.items() if not plan.is_in_place}
    if unclear and not (paired or (plans and job.options.columns)):
        raise unclear[0]
    for sheet in sheets:
        if any(sheet.rows) and sheet not in (paired or plans):
            say(f"Left as it was: {sheet.name}")
    return paired or plans


def _repacked(archive: zipfile.ZipFile, changed: dict[str, etree._Element]) -> bytes:
    """A copy of the archive, with the `changed` parts in place of its own."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as copy:
        for path in dict.fromkeys(archive.namelist()):
            if path in changed:
                content = etree.tostring(changed[path], encoding="UTF-8", standalone=True)
            else:
                content = archive.read(path)
            member = zipfile.ZipInfo(path, archive.getinfo(path).date_time)
            copy.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
