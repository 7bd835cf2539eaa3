"""Reading and writing files of lines. Only a line feed ends a line.

A file may be compressed (see `compression`) and in any encoding (see `encoding`). The path "-" is
standard input or output.
"""

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import BinaryIO, cast

from anubad_corpora.core.compression import (
    COMPRESSED,
    check_expansion,
    open_compressed,
    open_unpacked,
    read_errors,
)
from anubad_corpora.core.encoding import decode_blocks
from anubad_corpora.core.errors import AnubadError

STANDARD_STREAM = Path("-")
BATCH_BYTES = 1 << 20
MAX_LINE = 16_000_000  # characters; several long novels, and many blocks
_REPLACE_PAUSES = (0.01, 0.1, 1)  # seconds


class UnequalFilesError(AnubadError):
    """Files whose lines should correspond have different numbers of them."""


def line_batches(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield lines in batches of whatever has arrived, so a pipe is answered without delay."""
    for text in _whole_lines(path, encoding):
        yield text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def utf8_blocks(path: Path, encoding: str | None = None) -> Iterator[bytes]:
    """The file as UTF-8 with no byte order mark, cut only after line feeds."""
    return map(str.encode, _whole_lines(path, encoding))


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """All the lines of a file, without their line ends."""
    return list(chain.from_iterable(line_batches(path, encoding)))


def read_aligned(*paths: Path) -> list[list[str]]:
    """Read files whose lines correspond, refusing them if their lengths differ."""
    files = [read_lines(path) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        check_aligned(str(paths[0]), len(files[0]), str(path), len(lines))
    return files


def aligned_rows(*paths: Path, encoding: str | None = None) -> Iterator[tuple[str, ...]]:
    """`read_aligned`, a line at a time. Blank lines past the end of another file are ignored."""
    rows = zip_longest(*(chain.from_iterable(line_batches(path, encoding)) for path in paths))
    for complete_rows, row in enumerate(rows):
        if None in row:
            counts, unmatched = [complete_rows] * len(paths), False
            for rest in chain([row], rows):
                counts = [n + (line is not None) for n, line in zip(counts, rest, strict=True)]
                unmatched = unmatched or any(line and line.strip() for line in rest)
            if unmatched:
                for path, count in zip(paths, counts, strict=True):
                    check_aligned(str(paths[0]), counts[0], str(path), count)
            return
        yield row


def check_aligned(name: str, count: int, other_name: str, other_count: int) -> None:
    """Refuse two texts that should correspond line by line, if their line counts differ."""
    if count != other_count:
        raise UnequalFilesError(
            f"{name} has {count} lines but {other_name} has {other_count}; "
            "they must correspond line by line"
        )


def read_bytes(path: Path) -> bytes:
    """The whole content of a file, decompressed."""
    return b"".join(byte_blocks(path))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write all the lines or, if that fails, leave the file as it was."""
    with replacing(path) as file:
        file.write(encode_lines(lines))


def encode_lines(lines: Iterable[str]) -> bytes:
    """The lines as UTF-8, each with a line feed."""
    return "\n".join([*lines, ""]).encode()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for writing. It keeps its old content unless the whole write succeeds."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise AnubadError(f"cannot write {path}: its folder does not exist")
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        partial.unlink(missing_ok=True)  # a killed writer may have had our process id
        # Whoever opens a file while its mode allows it can read on after the mode has changed.
        partial.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        is_plain = path.suffix.lower() not in COMPRESSED
        with partial.open("wb") if is_plain else open_compressed(partial, "wb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses for as long as a reader has the old file open, which is seldom long."""
    for pause in _REPLACE_PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def _whole_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """The file's text, in blocks that end at a line feed or at the end of the file."""
    name = "standard input" if path == STANDARD_STREAM else str(path)
    pending: list[str] = []  # the line that has yet to end
    line, length = 1, 0
    for text in decode_blocks(byte_blocks(path), name, encoding):
        complete, line_feed, rest = text.rpartition("\n")
        length += text.index("\n") if line_feed else len(text)
        if length > MAX_LINE:
            raise AnubadError(
                f"{name}, line {line}: over {MAX_LINE:,} characters; "
                "only a line feed ends a line, and the text needs more of them"
            )
        if line_feed:
            line, length = line + text.count("\n"), len(rest)
            yield "".join([*pending, complete, line_feed])
            pending.clear()
        pending.append(rest)
    if last := "".join(pending):
        yield last


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The file's content, decompressed, in blocks that may end anywhere."""
    with read_errors(path), _open(path) as file:
        packed, unpacked = path.stat().st_size if path.is_file() else sys.maxsize, 0
        while block := cast(io.BufferedIOBase, file).read1(BATCH_BYTES):
            unpacked += len(block)
            check_expansion("it", packed, unpacked)
            yield block


def _open(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else open_unpacked(path)
