"""Streaming files of lines through a translator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from anubad.model.outputs import check_outputs
from anubad.translator import Line
from anubad_corpora.core.files import (
    STANDARD_STREAM,
    check_aligned,
    encode_lines,
    line_batches,
    replacing,
)

# Turns batches of input lines into batches of output lines, as `Translator.stream` does.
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
    check_outputs([output], [*files, docs])
    batches: Iterator[list[Line]] = (
        [(line, number) for line in batch]
        for number, path in enumerate(files)
        for batch in line_batches(path, encoding)
    )
    with replacing(output) as file:
        for lines in stream(_with_documents(batches, docs) if docs else batches):
            file.write(encode_lines(lines))
            file.flush()


def _with_documents(batches: Iterator[list[Line]], docs: Path) -> Iterator[list[Line]]:
    """The lines with their document ids from `docs`, which must have one for each."""
    ids = chain.from_iterable(line_batches(docs))
    lines_read = ids_read = 0
    for batch in batches:
        documents = list(islice(ids, len(batch)))
        lines_read += len(batch)
        ids_read += len(documents)
        if lines_read == ids_read:
            yield [(text, document) for (text, _), document in zip(batch, documents, strict=True)]
    check_aligned("the input", lines_read, str(docs), ids_read + sum(1 for _ in ids))
