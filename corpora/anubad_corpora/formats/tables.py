"""Pairs from anything with columns: CSV, TSV, XLSX and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches, read_bytes
from anubad_corpora.core.progress import say
from anubad_corpora.formats.delimited import Row, find_dialect, split_rows
from anubad_corpora.formats.entries import SAMPLE, OtherLanguagesError, ReadOptions, SentencePair
from anubad_corpora.formats.errors import UnclearColumnsError
from anubad_corpora.formats.table_pairs import table_entries
from anubad_corpora.formats.workbooks import cell_text, read_sheets
from anubad_corpora.text.languages import Pair


def read_delimited(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in a CSV or TSV file."""
    text = decode(read_bytes(path), str(path), options.encoding)
    rows = split_rows(text, str(path), find_dialect(text, Path(plain_name(path)).suffix))
    return table_entries(rows, str(path), pair, options)


def read_workbook(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in every sheet that holds some. A sheet of notes beside them is no error."""
    unread: list[AnubadError] = []
    found = False
    for title, rows in read_sheets(read_bytes(path), str(path)):
        try:
            for entry in table_entries(rows, f"{path}, sheet {title}", pair, options):
                found = True
                yield entry._replace(sheet=title)
        except (UnclearColumnsError, OtherLanguagesError) as error:
            unread.append(error)
    for problem in unread:
        if not found:
            raise problem
        say(f"Skipped {problem}")


def read_json_lines(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in JSON Lines: arrays, or objects whose keys, perhaps nested, are the headings."""
    records = _records(path, options.encoding)
    sample = list(islice(records, SAMPLE))
    keys = list({key: None for _, record in sample if isinstance(record, dict) for key in record})
    rows = (Row(line, _cells(record, keys)) for line, record in chain(sample, records))
    return table_entries(chain([Row(0, keys)], rows), str(path), pair, options)


def _cells(record: dict[str, Any] | list[Any], keys: list[str]) -> list[str]:
    values = map(record.get, keys) if isinstance(record, dict) else record
    return list(map(cell_text, values))


def _records(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, Any] | list[Any]]]:
    for number, line in enumerate(chain.from_iterable(line_batches(path, encoding)), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if "\\ud" in line or "\\uD" in line:  # half a surrogate pair is not text
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise AnubadError(f"{path}, line {number}: not one JSON value ({reason})") from error
        if isinstance(record, dict):
            for key in [key for key, value in record.items() if isinstance(value, dict)]:
                inner = record.pop(key)
                record |= {f"{key}.{k}" if k in record else k: v for k, v in inner.items()}
        elif not isinstance(record, list):
            raise AnubadError(f"{path}, line {number}: neither an object nor an array")
        yield number, record
