"""The text of a corrections file, as we write it and as a spreadsheet saves it again.

A *plain* file is UTF-8 with no byte order mark and with line feeds, and every character in it is
text. Earlier releases wrote nothing else, so only other files are searched for quoting and damage.
Text that a spreadsheet would alter is written after an apostrophe, under a first row that says so.
"""

import json
import re
from collections.abc import Iterator, Sequence

from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import encode_lines
from anubad_corpora.text.languages import Pair

Sides = tuple[str, str]

# A row, because a spreadsheet keeps nothing else. Its Assamese shows whether letters were kept.
_NOTICE = ("# Anubad corrections", "অনুবাদ: keep this row. A leading ' stops a cell being altered")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_ERROR = r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|ERROR)!)|Err:\d{3}"
_ALTERED = re.compile(  # a formula, a quoted cell, a truth value, a number, a date or a time
    rf"[=+\-@\"'\ufeff]|(?:true|false|{_ERROR}|{_NOTICE[0]})$"
    rf"|(?=(?:[\W\d]|{_MONTH}|[ap]m|e)++$)\D*+\d",
    re.IGNORECASE,
)
_FAILED_FORMULA = re.compile(_ERROR)
_LOST_LETTERS = re.compile(r"(?<![\w?])\?{2,}|(?<=[A-Za-z])\?++(?=[a-z])|^\?")
_FIRST_BYTE = re.compile("[Â-ï\ufffd]")
_TRAILING_BYTE = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"  # of UTF-8, shown as Windows-1252
_GARBLED = re.compile(
    f"\ufffd|[a-z]Ã{_TRAILING_BYTE}|(?:[Â-ß]{_TRAILING_BYTE}|[à-ï]{_TRAILING_BYTE}{{2}}){{2}}"
)
_QUOTED = r'"(?:[^"\t]|"")*+"'


class _Row:
    def __init__(self, line: int, cells: list[str]) -> None:
        self.line, self.cells = line, cells
        self.texts = list(filter(None, map(str.strip, cells)))


def parse(data: bytes, name: str, pair: Pair) -> list[Sides | None]:
    """Each row's source and translation, or None for an empty row. Damage is an error."""
    try:
        text = decode(data, name)
    except AnubadError as error:  # no option names this file's encoding
        raise AnubadError(str(error).partition(", or name its")[0]) from error
    rows = _split_plainly(text)
    if _is_plain(data, text, rows):
        return [(row.texts[0], row.texts[1]) if row.texts else None for row in rows]
    if "\r" in text:
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
        rows = _split_plainly(text)
    if "\t" not in text or text.startswith('"') or '\t"' in text or '\n"' in text:
        rows = _split_sheet(text) or rows
    return list(_read_sheet(rows, name, pair))


def render(rows: Sequence[Sides | None]) -> bytes:
    """A plain file, unless a spreadsheet would alter some text or `parse` would suspect it."""
    if not any(map(_needs_notice, filter(None, rows))):
        return encode_lines("\t".join(row or ()) for row in rows)
    lines = ("\t".join("'" * bool(_ALTERED.match(t)) + t for t in row or ()) for row in rows)
    return encode_lines(["\ufeff" + "\t".join(_NOTICE), *lines])


def has_notice(data: bytes) -> bool:
    """Whether a file that starts with `data` says that it holds corrections."""
    return _NOTICE[0] in data.decode(json.detect_encoding(data), "replace")


def _needs_notice(sides: Sides) -> bool:
    special = ('"' in t or "\0" in t or _ALTERED.match(t) for t in sides)
    return any(special) or bool(_find_damage(*sides))


def _is_plain(data: bytes, text: str, rows: Sequence[_Row]) -> bool:
    """LibreOffice also saves with line feeds, so two things that nobody types give it away."""
    if (
        json.detect_encoding(data) != "utf-8"
        or "\r\n" in text
        or ("\n" not in text and "\r" in text)
    ):
        return False
    filled = [texts for row in rows if (texts := row.texts)]
    if any(len(texts) != 2 or texts[0] == _NOTICE[0] for texts in filled):
        return False
    if text.isascii() and any(_is_all_lost(a, b) or _is_all_lost(b, a) for a, b in filled):
        return False
    if '""' not in text:
        return True
    marked = [cell for row in rows for cell in row.cells if '"' in cell]
    return not (all(map(_is_quoted, marked)) and any(map(_has_doubled_mark, marked)))


def _is_all_lost(side: str, other: str) -> bool:
    return side.count("?") > 3 and "??" not in other and not any(map(str.isalpha, side))


def _split_plainly(text: str) -> list[_Row]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return [_Row(number, line.split("\t")) for number, line in enumerate(lines, 1)]


def _split_sheet(text: str) -> list[_Row] | None:
    """None unless the cells are quoted, or divided by something other than tabs."""
    if "\t" in text:
        rows = _split_quoted(text, "\t")
        return _unquote(rows) if _uses_quoting(rows) else None
    for separator in ";,|":
        rows = _split_quoted(text, separator)
        # A line that lost its tab must not be cut at "Yes, please" or "1,000".
        in_prose = re.search(rf"[{separator}] |\d,\d", re.sub(_QUOTED, '""', text))
        if not in_prose and all(len(row.texts) in (0, 2) for row in _unquote(rows)):
            return _unquote(rows)
    return None


def _split_quoted(text: str, separator: str) -> list[_Row]:
    """Rows whose cells keep their quotation marks. The csv module would not tell which had any."""
    rows: list[_Row] = []
    cells, line = [], 1
    cell = re.compile(f"({_QUOTED}|[^{separator}\n]*+)([{separator}\n])")
    for content, end in cell.findall(text.removesuffix("\n") + "\n"):
        cells.append(content)
        if end == "\n":
            rows.append(_Row(line, cells))
            cells, line = [], line + 1 + "".join(cells).count("\n")
    return rows


def _uses_quoting(rows: Sequence[_Row]) -> bool:
    """A text editor leaves marks as typed. A spreadsheet quotes every text, or those in need."""
    cells = [cell for row in rows for cell in row.texts]
    marked = [cell for cell in cells if '"' in cell]
    if any(map(_has_doubled_mark, marked)):
        return True
    return all(map(_is_quoted, marked)) and (
        all(re.search('[,;\n]|^" | "$|^""$', cell) for cell in marked)
        or all('"' in cell or not any(map(str.isalpha, cell)) for cell in cells)
    )


def _is_quoted(cell: str) -> bool:
    return bool(re.fullmatch(_QUOTED, cell))


def _has_doubled_mark(cell: str) -> bool:
    return _is_quoted(cell) and '""' in cell[1:-1]


def _unquote(rows: Sequence[_Row]) -> list[_Row]:
    def content(cell: str) -> str:
        return cell[1:-1].replace('""', '"') if _is_quoted(cell) else cell

    return [_Row(row.line, list(map(content, row.cells))) for row in rows]


def _read_sheet(rows: Sequence[_Row], name: str, pair: Pair) -> Iterator[Sides | None]:
    filled = [row for row in rows if row.texts]
    notices = {row.line: tuple(row.texts) for row in filled if row.texts[0] == _NOTICE[0]}
    letters_kept = _NOTICE in notices.values()
    widths = {len(row.cells) for row in filled}
    has_spare_columns = len(widths) == 1 and widths != {2}
    for row in rows:
        if not (texts := row.texts):
            yield None
        elif row.line not in notices:
            where = f"{name}, line {row.line}"
            if len(texts) != 2 or (has_spare_columns and _columns(row) != _columns(filled[0])):
                raise AnubadError(f"{where}: expected a source, one tab and its translation")
            if failed := _FAILED_FORMULA.fullmatch(texts[0]) or _FAILED_FORMULA.fullmatch(texts[1]):
                raise AnubadError(
                    f"{where}: a spreadsheet took the text for a formula and left {failed[0]}; "
                    "type the text again"
                )
            source, target = map(_without_apostrophe, texts) if notices else texts
            if not letters_kept and (damage := _find_damage(source, target)):
                raise AnubadError(
                    f"{where}: {damage}, as when a spreadsheet uses another encoding; "
                    "restore the text and save it as UTF-8, or delete the line"
                )
            if row is not filled[0] or not _is_header(source, target, where, pair):
                yield source, target


def _columns(row: _Row) -> list[int]:
    return [at for at, cell in enumerate(row.cells) if cell.strip()]


def _without_apostrophe(text: str) -> str:
    return text[1:] if text[0] == "'" and _ALTERED.match(text[1:]) else text


def _find_damage(source: str, target: str) -> str | None:
    both = f"{source}\t{target}"
    if _FIRST_BYTE.search(both) and _GARBLED.search(both):  # the first search is much quicker
        return "the letters are garbled"
    if "?" not in both:
        return None
    runs = [_LOST_LETTERS.findall(side) for side in (source, target)]
    if runs[0] != runs[1] and ((runs[0] and source.isascii()) or (runs[1] and target.isascii())):
        return "letters have become question marks"
    return None


def _is_header(first: str, second: str, where: str, pair: Pair) -> bool:
    from anubad_corpora.formats.headings import heading_side

    sides = heading_side(first, pair), heading_side(second, pair)
    if sides == (1, 0):
        raise AnubadError(f"{where}: the source must be the first column, not '{first}'")
    return sides == (0, 1)
