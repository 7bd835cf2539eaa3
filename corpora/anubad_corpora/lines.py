"""Files of lines: UTF-8, perhaps compressed, where only a line feed ends a line."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from anubad_corpora.errors import AnubadError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
STANDARD_STREAM = Path("-")
BATCH_BYTES = 1 << 20


def line_batches(path: Path) -> Iterator[list[str]]:
    """Yield lines in batches of whatever has arrived, so a pipe is answered without delay."""
    lines_before = 0
    for block in _blocks(path):
        if lines_before == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
        try:
            text = block.decode()
        except UnicodeDecodeError as error:
            line = lines_before + block.count(b"\n", 0, error.start) + 1
            name = "standard input" if path == STANDARD_STREAM else path
            raise AnubadError(f"{name}, line {line}: not UTF-8; save it as UTF-8") from error
        if text:
            lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
            lines_before += len(lines)
            yield lines


def read_lines(path: Path) -> list[str]:
    return [line for batch in line_batches(path) for line in batch]


def read_aligned(*paths: Path) -> list[list[str]]:
    """Read files whose lines correspond, refusing them if their lengths differ."""
    files = [read_lines(path) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        check_aligned(str(paths[0]), len(files[0]), str(path), len(lines))
    return files


def check_aligned(name: str, count: int, other_name: str, other_count: int) -> None:
    if count != other_count:
        raise AnubadError(
            f"{name} has {count} lines but {other_name} has {other_count}; "
            "they must correspond line by line"
        )


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        file.write(encode_lines(lines))


def encode_lines(lines: Iterable[str]) -> bytes:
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
        with xopen(partial, "wb", threads=0) as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _blocks(path: Path) -> Iterator[bytes]:
    """Yield the file's bytes, cut only after line feeds."""
    pending: list[bytes] = []
    try:
        with _open(path) as file:
            while block := cast(io.BufferedIOBase, file).read1(BATCH_BYTES):
                complete, line_feed, rest = block.rpartition(b"\n")
                if line_feed:
                    yield b"".join([*pending, complete, line_feed])
                    pending.clear()
                pending.append(rest)
    except Exception as error:  # each decompressor has error types of its own
        reason = getattr(error, "strerror", None) or error
        raise AnubadError(f"cannot read {path}: {reason}") from error
    yield b"".join(pending)


def _open(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    return xopen(path, "rb", threads=0) if path.suffix in COMPRESSED else path.open("rb")
