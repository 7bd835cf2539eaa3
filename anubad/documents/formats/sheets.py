"""One worksheet's XML: the text of its cells, and putting new text in them."""

from __future__ import annotations

import re
from copy import deepcopy
from itertools import groupby

from lxml import etree

from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.workbooks import column_index
from anubad_corpora.formats.xml import XML_SPACE, local_name

MAX_COLUMNS, MAX_CELL_LENGTH = 16384, 32767  # Excel's own limits
_REFERENCE = re.compile(r"([A-Z]{1,3})\d+")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})\d+")


class Sheet:
    """A worksheet. `rows` has the text of its cells, and `root` the XML that `write` changes.

    Rows are counted among those that the file stores, and columns from A as 0.
    """

    def __init__(self, root: etree._Element, shared: list[etree._Element], name: str) -> None:
        self.root, self.name, self._shared = root, name, shared
        self._prefix = str(root.tag).removesuffix(local_name(root))  # the namespace
        self._rows = root.findall(f"{self._prefix}sheetData/{self._prefix}row")
        self._cells = [self._by_column(row) for row in self._rows]
        self.rows = [
            [self._shown(cells.get(column)) for column in range(max(cells, default=-1) + 1)]
            for cells in self._cells
        ]
        self._table_headings: list[tuple[str, range]] = []  # a row's number, and columns
        for row in self.rows:  # a cell may have a style and no value
            while row and not row[-1]:
                row.pop()

    def keep_headings(self, table: etree._Element) -> None:
        """Leave an Excel table's header as it is: Excel repairs a file in which it has changed."""
        corners = _RANGE.fullmatch(table.get("ref", ""))
        if corners and table.get("headerRowCount") != "0":
            columns = range(column_index(corners[1]), column_index(corners[3]) + 1)
            self._table_headings.append((corners[2], columns))

    def is_table_heading(self, row: int, column: int) -> bool:
        """Whether the cell is in a header that `keep_headings` noted."""
        number = self._rows[row].get("r")
        return any(number == top and column in columns for top, columns in self._table_headings)

    def read(self, row: int, column: int) -> TaggedSegment | None:
        """A cell's text, with tags where its font changes. None for a formula, number or date."""
        string = self._string(self._cells[row][column])
        if string is None:
            return None
        runs = string.findall(self._prefix + "r")
        if not runs:
            return read_message(self.rows[row][column]).segment
        fonts = [
            (run.find(self._prefix + "rPr"), run.findtext(self._prefix + "t", "")) for run in runs
        ]
        usual = max(fonts, key=lambda font: len(font[1]))[0]
        # An opening tag's markup is a tuple of its font, and a closing tag's is the empty tuple.
        segment: TaggedSegment = [Tag(Role.OPEN, (usual,), "usual")]
        for key, group in groupby(fonts, lambda font: _font_key(font[0])):
            same = list(group)
            pieces = read_message("".join(text for _, text in same)).segment
            if key != _font_key(usual):
                pieces = [Tag(Role.OPEN, (same[0][0],), "run"), *pieces, Tag(Role.CLOSE, (), "run")]
            segment += pieces
        return [*segment, Tag(Role.CLOSE, (), "usual")]

    def write(self, row: int, column: int, segment: TaggedSegment, like: int) -> None:
        """Put a segment in a cell, which if it is new gets the style of the column `like`.

        It is stored as an inline string, which is never a formula, whatever it starts with.
        """
        cell = self._cells[row].get(column)
        if cell is None:
            cell = self._add_cell(row, column, like)
        del cell[:]
        cell.set("t", "inlineStr")
        string = etree.SubElement(cell, self._prefix + "is")
        fonts: list[etree._Element | None] = []
        length = 0
        for is_text, pieces in groupby(segment, lambda p: isinstance(p, str) or _is_text(p)):
            if not is_text:
                for tag in (piece for piece in pieces if isinstance(piece, Tag)):
                    fonts = [*fonts, *tag.markup] if tag.markup else fonts[:-1]
                continue
            run = etree.SubElement(string, self._prefix + "r") if fonts else string
            if fonts and fonts[-1] is not None:
                run.append(deepcopy(fonts[-1]))
            text = "".join(map(str, pieces))
            etree.SubElement(run, self._prefix + "t", {XML_SPACE: "preserve"}).text = text
            length += len(text)
        if length > MAX_CELL_LENGTH:
            raise AnubadError(f"{self.name}: the translation for {cell.get('r')} overfills a cell")

    def _add_cell(self, row: int, column: int, like: int) -> etree._Element:
        element, cells = self._rows[row], self._cells[row]
        if column >= MAX_COLUMNS:
            raise AnubadError(f"{self.name} has no room for another column")
        for index, other in cells.items():  # a writer may leave positions out if it skips none
            other.set("r", f"{_column_letters(index)}{element.get('r')}")
        cell = element.makeelement(
            self._prefix + "c", r=f"{_column_letters(column)}{element.get('r')}"
        )
        if like in cells and (style := cells[like].get("s")):
            cell.set("s", style)
        element.insert(sum(index < column for index in cells), cell)
        element.attrib.pop("spans", "")
        cells[column] = cell
        return cell

    def widen(self, column: int) -> None:
        """Make the sheet's stated size reach this column, since streaming readers stop there."""
        for size in self.root.iterchildren(self._prefix + "dimension"):
            corners = size.get("ref", "").split(":")
            if (last := _REFERENCE.fullmatch(corners[-1])) and column_index(last[1]) < column:
                size.set("ref", f"{corners[0]}:{_column_letters(column)}{last[0][len(last[1]) :]}")

    def _by_column(self, row: etree._Element) -> dict[int, etree._Element]:
        if "r" not in row.attrib:
            above = row.getprevious()
            row.set("r", str(1 if above is None else int(above.get("r", 0)) + 1))
        cells, column = {}, -1
        for cell in row.iterchildren(self._prefix + "c"):
            reference = _REFERENCE.fullmatch(cell.get("r", ""))
            column = column_index(reference[1]) if reference else column + 1
            cells[column] = cell
        return cells

    def _string(self, cell: etree._Element) -> etree._Element | None:
        """The element with a cell's text, shared or inline. None if it holds anything else."""
        children = {local_name(child): child for child in cell}
        if "f" in children:
            return None
        if cell.get("t") == "s" and "v" in children and children["v"].text:
            return self._shared[int(children["v"].text)]
        return children.get("is")

    def _shown(self, cell: etree._Element | None) -> str:
        if cell is None or not len(cell):
            return ""
        if (string := self._string(cell)) is None:
            return "=" if local_name(cell[0]) == "f" else cell[0].text or ""
        texts = string.iter(self._prefix + "t")  # but not a reading aid, which is <rPh>
        return "".join(t.text or "" for t in texts if local_name(t.getparent()) != "rPh")


def _is_text(tag: Tag) -> bool:
    return isinstance(tag.markup, str)


def _font_key(font: etree._Element | None) -> bytes:
    return b"" if font is None else etree.tostring(font, with_tail=False)


def _column_letters(column: int) -> str:
    return (_column_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
