"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache, reduce

from anubad_corpora.core.compression import check_expansion
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.delimited import Row

# The reader holds a sheet as a full rectangle, so one far cell could exhaust memory.
MAX_CELLS = 50_000_000
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,12})""")


def check_workbook(data: bytes, name: str) -> None:
    """Refuse a workbook that is damaged, or too large once it is unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            check_expansion(name, len(data), sum(member.file_size for member in members))
            for member in members:
                content = archive.read(member)  # which also proves its stated size
                if b"sheetData" in content and _area(content) > MAX_CELLS:
                    raise AnubadError(
                        f"{name} has a sheet that spans over {MAX_CELLS:,} cells; "
                        "delete the rows and columns beyond the text"
                    )
    except AnubadError:
        raise
    except Exception as error:  # a damaged archive fails in many ways
        raise AnubadError(f"{name} is not an XLSX workbook, or has a password: {error}") from error


def read_sheets(data: bytes, name: str) -> Iterator[tuple[str, list[Row]]]:
    """Each visible sheet's title and rows."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    check_workbook(data, name)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                yield sheet.name, [Row(n, list(map(cell_text, r))) for n, r in enumerate(rows, 1)]
    except CalamineError as error:
        raise AnubadError(f"{name} is not an XLSX workbook: {error}") from error


def cell_text(value: object) -> str:
    """A value as it was typed: 1947, not 1947.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


@cache
def column_index(letters: str) -> int:
    """0 for A, and 26 for AA."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0) - 1


def _area(sheet: bytes) -> int:
    """The cells in the rectangle from A1 to the farthest row and column in a sheet's XML."""
    widths = (column_index(name[:8].decode().upper()) + 1 for name in set(_COLUMN.findall(sheet)))
    return max(widths, default=0) * max(map(int, set(_ROW.findall(sheet))), default=0)
