"""Writing a benchmark's input in the formats that people use."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from html import escape

Pairs = Sequence[tuple[str, str]]  # English and Assamese


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file of these rows."""
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def as_workbook(rows: Iterable[Sequence[object]]) -> bytes:
    """An XLSX file with these rows in its one sheet."""
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def _each(pairs: Pairs, frame: str, quote: Callable[[str], str]) -> str:
    return "".join(frame.format(*map(quote, pair)) for pair in pairs)


def _json_string(text: str) -> str:
    """For printable text, this is also a string of a PO file."""
    return json.dumps(text, ensure_ascii=False)


def _tmx(pairs: Pairs) -> bytes:
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="as"><seg>{}</seg></tuv></tu>\n'
    return f"<tmx><header/><body>{_each(pairs, unit, escape)}</body></tmx>".encode()


def _xliff(pairs: Pairs) -> bytes:
    unit = "<trans-unit><source>{}</source><target>{}</target></trans-unit>\n"
    file = '<file source-language="en" target-language="as"><body>{}</body></file>'
    return f'<xliff version="1.2">{file.format(_each(pairs, unit, escape))}</xliff>'.encode()


def _po(pairs: Pairs) -> bytes:
    header = ("", "Language: as\nContent-Type: text/plain; charset=UTF-8\n")
    return _each([header, *pairs], "msgid {}\nmsgstr {}\n\n", _json_string).encode()


CORPUS_WRITERS: dict[str, Callable[[Pairs], bytes]] = {
    "csv": lambda pairs: as_csv([("en", "as"), *pairs]),
    "tsv": lambda pairs: _each(pairs, "{}\t{}\n", str).encode(),
    "jsonl": lambda pairs: _each(pairs, '{{"en": {}, "as": {}}}\n', _json_string).encode(),
    "tmx": _tmx,
    "xlf": _xliff,
    "po": _po,
    "xlsx": lambda pairs: as_workbook([("English", "Assamese"), *pairs]),
}
