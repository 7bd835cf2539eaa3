"""XLSX workbooks. Only the sheets that get a translation are rewritten."""

from anubad.documents.formats.columns import TablePlan, plan_table
from anubad.documents.formats.sheets import Sheet
from anubad.documents.job import DocumentJob, Entry
from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import TaggedSegment
from anubad.documents.office.package import Package, related_id
from anubad_corpora.formats.cells import cell
from anubad_corpora.formats.errors import UnclearColumnsError
from anubad_corpora.formats.workbooks import check_workbook

_BOOK = "xl/workbook.xml"


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate the chosen columns of a workbook's visible sheets."""
    check_workbook(data, job.name)
    package = Package(data, job.name, "an XLSX workbook")
    try:
        sheets = _visible_sheets(package)
    except (KeyError, IndexError, ValueError) as error:
        raise package.damaged() from error
    plans = _plans(list(sheets.values()), job)
    cells = [
        (sheet, row, source, target, segment)
        for sheet, plan in plans.items()
        for row, source, target in plan.cells(sheet.rows, job.is_review)
        if not sheet.is_table_heading(row, source) and (segment := sheet.read(row, source))
    ]
    entries = [
        Entry(segment, "", _existing(sheet, row, target) if source != target else None)
        for sheet, row, source, target, segment in cells
    ]
    results = job.translate_entries(entries)
    for (sheet, row, source, target, _), entry, new in zip(cells, entries, results, strict=True):
        if new and new.segment is not entry.translation:
            sheet.write(row, target, new.segment, like=source)
    for sheet, plan in plans.items():
        for source, target in plan.column_pairs:
            sheet.widen(target)
            if plan.header is not None and plan.new_heading:
                sheet.write(plan.header, target, [plan.new_heading], like=source)
    for path, sheet in sheets.items():
        if sheet in plans:
            package.save(path)
    return package.packed()


def _existing(sheet: Sheet, row: int, column: int) -> TaggedSegment | None:
    text = cell(sheet.rows[row], column)
    return read_message(text).segment if text else None


def _visible_sheets(package: Package) -> dict[str, Sheet]:
    """The sheets that are not hidden, each by its path in the archive."""
    if not (paths := package.related(_BOOK, "worksheet")):
        raise package.damaged()
    strings = package.related(_BOOK, "sharedStrings").values()
    shared = [string for path in strings for string in package.root(path).iterchildren("{*}si")]
    sheets = {}
    for sheet in package.root(_BOOK).iterfind("{*}sheets/{*}sheet"):
        part = paths.get(related_id(sheet))
        if part and part not in sheets and sheet.get("state", "visible") == "visible":
            name = f"{package.name}, sheet {sheet.get('name')}"
            sheets[part] = Sheet(package.root(part), shared, name)
            for table in package.related(part, "table").values():
                sheets[part].keep_headings(package.root(table))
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
            job.warn(f"Left as it was: {sheet.name}")
    return paired or plans
