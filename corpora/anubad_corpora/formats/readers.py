"""Sentence pairs from any file that holds them, or from two files of lines."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from itertools import count
from pathlib import Path

from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import aligned_rows
from anubad_corpora.formats.entries import Entry, ReadOptions, orient_by_script
from anubad_corpora.text.languages import Pair

__all__ = ["Entry", "ReadOptions", "format_of", "line_entries", "read_pairs", "stream_pairs"]

Reader = Callable[[Path, Pair, ReadOptions], Iterator[Entry]]

# A module of `formats` and its function. Each is imported on first use, with its library.
_DELIMITED = ("tables", "read_delimited")
_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], _DELIMITED),
    **dict.fromkeys([".xlsx", ".xlsm"], ("tables", "read_workbook")),
    **dict.fromkeys([".jsonl", ".ndjson"], ("tables", "read_json_lines")),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], ("xliff", "read_xliff")),
    **dict.fromkeys([".mo", ".gmo"], ("catalogs", "read_mo")),
    ".po": ("catalogs", "read_po"),
    ".tmx": ("tmx", "read_tmx"),
}
_UNREAD = {".xls", ".ods", ".doc", ".docx", ".odt", ".pdf", ".json", ".xml", ".parquet", ".tar"}
_AS_IT_SAYS = ReadOptions()


def read_pairs(
    paths: Path | Sequence[Path], pair: Pair, reading: ReadOptions = _AS_IT_SAYS
) -> list[Entry]:
    """The pairs with text on both sides, in one file or in a source and a target file."""
    entries = stream_pairs([paths] if isinstance(paths, Path) else paths, pair, reading)
    return [entry for entry in entries if entry.source.strip() and entry.target.strip()]


def stream_pairs(paths: Sequence[Path], pair: Pair, reading: ReadOptions) -> Iterator[Entry]:
    """`read_pairs` an entry at a time, and with the rows that have an empty side."""
    if len(paths) == 2 and not any(map(format_of, paths)):
        return orient_by_script(line_entries(paths[0], paths[1], reading.encoding), pair)
    if len(paths) != 1:
        raise AnubadError("give one file of pairs, or a source and a target file of lines")
    suffix = Path(plain_name(paths[0])).suffix.lower()
    if suffix in _UNREAD:
        raise AnubadError(
            f"cannot read pairs from {paths[0]}; "
            "save it as CSV, TSV, XLSX, JSON Lines (.jsonl), TMX, XLIFF or PO"
        )
    module, function = _READERS.get(suffix, _DELIMITED)
    reader: Reader = getattr(import_module(f"anubad_corpora.formats.{module}"), function)
    return reader(paths[0], pair, reading)


def format_of(path: Path) -> str | None:
    """The file's extension, if it is one of a file that holds both sides."""
    suffix = Path(plain_name(path)).suffix.lower()
    return suffix if suffix in _READERS else None


def line_entries(
    source: Path,
    target: Path,
    encoding: str | None,
    documents: Path | None = None,
    origins: Path | None = None,
) -> Iterator[Entry]:
    """Pairs from files of lines, with each line's document and origin if files give them."""
    rows = aligned_rows(source, target, *filter(None, [documents, origins]), encoding=encoding)
    for line, row in zip(count(1), rows):
        document, origin = row[2] if documents else None, row[-1] if origins else None
        yield Entry(row[0], row[1], line, document, origin)
