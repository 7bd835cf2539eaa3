"""The registry of corpus formats, and reading sentence pairs from any of them.

To add a format, write a `Reader` in a module of this package and give it a row in `FORMATS`.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import aligned_rows
from anubad_corpora.formats.entries import ReadOptions, SentencePair, orient_by_script
from anubad_corpora.formats.keyed import keyed_format
from anubad_corpora.formats.keyed.matching import read_keyed_paths
from anubad_corpora.text.languages import Pair

__all__ = ["ReadOptions", "SentencePair", "format_of", "line_entries", "read_pairs", "stream_pairs"]

Reader = Callable[[Path, Pair, ReadOptions], Iterator[SentencePair]]


class CorpusFormat(NamedTuple):
    """A kind of file that holds both sides of its pairs."""

    name: str
    suffixes: tuple[str, ...]
    reader: str  # "module:function", imported on first use so that its library is loaded only then


_TSV = CorpusFormat("TSV", (".tsv", ".tab"), "tables:read_delimited")  # and any unknown suffix
FORMATS = (
    CorpusFormat("CSV", (".csv",), "tables:read_delimited"),
    _TSV,
    CorpusFormat("XLSX", (".xlsx", ".xlsm"), "tables:read_workbook"),
    CorpusFormat("JSON Lines (.jsonl)", (".jsonl", ".ndjson"), "tables:read_json_lines"),
    CorpusFormat("TMX", (".tmx",), "tmx:read_tmx"),
    CorpusFormat("XLIFF", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), "xliff:read_xliff"),
    CorpusFormat("PO", (".po",), "catalogs:read_po"),
    CorpusFormat("MO", (".mo", ".gmo"), "catalogs:read_mo"),
)
# Read as TSV, these would give nonsense.
_REFUSED = {".xls", ".ods", ".doc", ".docx", ".odt", ".pdf", ".parquet", ".tar"}
_NO_OPTIONS = ReadOptions()


def read_pairs(
    paths: Path | Sequence[Path], pair: Pair, options: ReadOptions = _NO_OPTIONS
) -> list[SentencePair]:
    """The pairs with text on both sides, in one file or in a source and a target file."""
    entries = stream_pairs([paths] if isinstance(paths, Path) else paths, pair, options)
    return [entry for entry in entries if entry.source.strip() and entry.target.strip()]


def stream_pairs(paths: Sequence[Path], pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """`read_pairs` an entry at a time, and with the rows that have an empty side."""
    if all(map(keyed_format, paths)) or (len(paths) == 2 and all(map(Path.is_dir, paths))):
        return read_keyed_paths(paths, pair, options.encoding)
    if len(paths) == 2 and not any(format_of(path) or keyed_format(path) for path in paths):
        return orient_by_script(line_entries(paths[0], paths[1], options.encoding), pair)
    if len(paths) != 1:
        raise AnubadError("give one file of pairs, or a source and a target file of lines")
    found = format_of(paths[0])
    if not found and _suffix(paths[0]) in _REFUSED:
        *names, last = (known.name for known in FORMATS)
        raise AnubadError(
            f"cannot read pairs from {paths[0]}; save it as {', '.join(names)} or {last}"
        )
    reader: Reader = resolve_name(f"anubad_corpora.formats.{(found or _TSV).reader}")
    return reader(paths[0], pair, options)


def format_of(path: Path) -> CorpusFormat | None:
    """The format that the file's extension names, if any."""
    suffix = _suffix(path)
    return next((known for known in FORMATS if suffix in known.suffixes), None)


def line_entries(
    source: Path,
    target: Path,
    encoding: str | None,
    documents: Path | None = None,
    origins: Path | None = None,
) -> Iterator[SentencePair]:
    """Pairs from files of lines, with each line's document and origin if files give them."""
    rows = aligned_rows(source, target, *filter(None, [documents, origins]), encoding=encoding)
    for line, row in enumerate(rows, 1):
        source_text, target_text, *labels = row
        document = labels[0] if documents else None
        origin = labels[-1] if origins else None
        yield SentencePair(source_text, target_text, line, document, origin)


def _suffix(path: Path) -> str:
    return Path(plain_name(path)).suffix.lower()
