"""Files of text: perhaps compressed, in any Unicode encoding. Only a line feed ends a line.

An older encoding is never guessed, because such a file cannot be told from UTF-8 with a damaged
byte, and a wrong guess garbles text without a sign.
"""

import codecs
import io
import json
import os
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from anubad_corpora.core.errors import AnubadError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
STANDARD_STREAM = Path("-")
BATCH_BYTES = 1 << 20
MAX_LINE = 16_000_000  # characters; several long novels, and many blocks
_REPLACE_PAUSES = (0.01, 0.1, 1)  # seconds
# Text shrinks 3 to 10 times, and repetitive XML about 50 times.
MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 200, 256 << 20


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
    for whole, row in enumerate(rows):
        if None in row:
            counts, unmatched = [whole] * len(paths), False
            for rest in chain([row], rows):
                counts = [n + (line is not None) for n, line in zip(counts, rest, strict=True)]
                unmatched = unmatched or any(line and line.strip() for line in rest)
            for path, count in zip(paths, counts, strict=True) if unmatched else ():
                check_aligned(str(paths[0]), counts[0], str(path), count)
            return
        yield row


def check_aligned(name: str, count: int, other_name: str, other_count: int) -> None:
    if count != other_count:
        raise UnequalFilesError(
            f"{name} has {count} lines but {other_name} has {other_count}; "
            "they must correspond line by line"
        )


def read_bytes(path: Path) -> bytes:
    return b"".join(_blocks(path))


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    return "".join(_decode_blocks([data], name, encoding))


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """The codec for text that starts with `data`: the one named, or else UTF-8, 16 or 32."""
    if encoding is None:
        return json.detect_encoding(data)
    try:
        "text".encode(encoding)
    except (LookupError, ValueError) as error:
        raise AnubadError(
            f"no encoding '{encoding}'; --encoding takes a name such as cp1252"
        ) from error
    return codecs.lookup(encoding).name


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed):
        raise AnubadError(f"{name} expands to over {MAX_EXPANSION} times its size")


def plain_name(path: Path) -> str:
    """The name that the file would have once it was unpacked."""
    if path.suffix.lower() == ".zip":
        with _reading(path), zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive).filename).name
    return path.stem if path.suffix.lower() in COMPRESSED else path.name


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
        partial.unlink(missing_ok=True)  # a killed writer may have had our process id
        # Whoever opens a file while its mode allows it can read on after the mode has changed.
        partial.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with xopen(partial, "wb", threads=0) as file:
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
    name = "standard input" if path == STANDARD_STREAM else str(path)
    pending: list[str] = []  # the line that has yet to end
    line, length = 1, 0
    for text in _decode_blocks(_blocks(path), name, encoding):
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


def _decode_blocks(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    blocks = iter(blocks)
    first = next(blocks, b"")
    try:
        codec = encoding_of(first, encoding)
    except AnubadError as error:
        raise AnubadError(f"{name}: {error}") from error
    decoder, line = codecs.getincrementaldecoder(codec)(), 1
    for index, block in enumerate(chain([first], blocks, [b""])):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                decoder.setstate(state)
                decoder.errors = "replace"
                good = len(block) - (len(error.object) - error.start)
                line += decoder.decode(block[: max(good, 0)]).count("\n")
            raise AnubadError(
                f"{name}, line {line}: not {codec.removesuffix('-sig').upper()}; "
                "save it as UTF-8, or name its encoding with --encoding"
            ) from error
        line += text.count("\n")
        yield text if index else text.removeprefix("\ufeff")


def _blocks(path: Path) -> Iterator[bytes]:
    with _reading(path), _open(path) as file:
        packed, unpacked = path.stat().st_size if path.is_file() else sys.maxsize, 0
        while block := cast(io.BufferedIOBase, file).read1(BATCH_BYTES):
            unpacked += len(block)
            check_expansion("it", packed, unpacked)
            yield block


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each decompressor has error types of its own
        reason = getattr(error, "strerror", None) or error
        raise AnubadError(f"cannot read {path}: {reason}") from error


def _open(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:  # an open member keeps the file open
            return cast(BinaryIO, archive.open(_only_member(archive)))
    return xopen(path, "rb", threads=0) if path.suffix.lower() in COMPRESSED else path.open("rb")


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [member for member in archive.infolist() if not member.is_dir()]
    files = [member for member in files if not Path(member.filename).name.startswith(".")]
    if len(files) != 1:
        raise AnubadError(f"it holds {len(files)} files, not one; unpack it first")
    return files[0]
