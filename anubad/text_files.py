"""Streaming files of lines through a translator."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from anubad.translator import Line
from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import (
    STANDARD_STREAM,
    check_aligned,
    encode_lines,
    line_batches,
    replacing,
)

Stream = Callable[[Iterable[Sequence[Line]]], Iterable[list[str]]]


def translate_text_files(
    stream: Stream,
    files: Sequence[Path],
    output: Path,
    docs: Path | None = None,
    encoding: str | None = None,
) -> None:
    """Write what `stream` makes of the files' lines. Each file is a document, unless `docs`."""
    files = files or [STANDARD_STREAM]
    check_not_input([*files, *([docs] if docs else [])], output)
    batches: Iterator[list[Line]] = (
        [(line, number) for line in batch]
        for number, path in enumerate(files)
        for batch in line_batches(path, encoding)
    )
    with replacing(output) as file:
        for lines in stream(_with_documents(batches, docs) if docs else batches):
            file.write(encode_lines(lines))
            file.flush()


def check_not_input(inputs: Sequence[Path], output: Path) -> None:
    """Also through a link, and where the shell has opened the file as a standard stream."""
    written = file_identity(output, sys.stdout)
    if written and any(file_identity(path, sys.stdin) == written for path in inputs):
        name = "standard output" if output == STANDARD_STREAM else output
        raise AnubadError(f"{name} is also an input; write to another file")


def file_identity(path: Path, standard: TextIO | None = None) -> tuple[int, int] | None:
    """What all names of an ordinary file share. `standard` is the stream that `-` means."""
    try:
        status = (
            os.fstat(standard.fileno()) if standard and path == STANDARD_STREAM else path.stat()
        )
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _with_documents(batches: Iterator[list[Line]], docs: Path) -> Iterator[list[Line]]:
    ids = chain.from_iterable(line_batches(docs))
    lines_read = ids_read = 0
    for batch in batches:
        documents = list(islice(ids, len(batch)))
        lines_read += len(batch)
        ids_read += len(documents)
        if lines_read == ids_read:
            yield [(text, document) for (text, _), document in zip(batch, documents, strict=True)]
    check_aligned("the input", lines_read, str(docs), ids_read + sum(1 for _ in ids))
