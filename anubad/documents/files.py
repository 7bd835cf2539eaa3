"""Translating one document: finding its format, reading it, and writing all of it or none."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.checks.tally import Tally
from anubad.documents.formats import (
    BY_EXTENSION,
    NOT_PLAIN_TEXT,
    PLAIN_TEXT,
    DocumentFormat,
)
from anubad.documents.job import DocumentJob, ExistingCatalog, Options
from anubad.documents.markup.segments import translate_segments
from anubad.documents.unsupported import refusal, suffix_by_content
from anubad.model.outputs import check_outputs
from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM, read_bytes, replacing
from anubad_corpora.core.progress import say

if TYPE_CHECKING:
    from anubad.translator import Translator

__all__ = [
    "MAX_BYTES",
    "Options",
    "check_same_format",
    "format_of",
    "is_plain_text",
    "require_format",
    "suffix_of",
    "translate_file",
    "translate_html",
]

MAX_BYTES = 64 << 20  # a file is held in memory, at a few kilobytes a segment


def translate_file(
    translator: "Translator",
    source: Path,
    output: Path,
    *,
    options: Options | None = None,
    merge: bool = True,
    tally: Tally | None = None,
) -> int:
    """Translate a document, and return the number of segments translated.

    `output` is written whole or not at all. If it is an existing catalog, such as a PO file, it
    keeps its translations, unless `merge` is false. The passages and their marks are counted in
    `tally`.
    """
    options = options or Options()
    suffix = suffix_of(source, options)
    name = "standard input" if source == STANDARD_STREAM else str(source)
    format = require_format(suffix, name)
    check_outputs([output], [source], [model.folder for model in translator.models])
    check_same_format(suffix, output)
    data, job = _read(source, name), DocumentJob(translator, name, suffix, options)
    if merge and format.merges(options.force) and output != STANDARD_STREAM and output.is_file():
        existing = _read(output, str(output)) if output.stat().st_size else b""
        job.earlier = ExistingCatalog(str(output), existing) if existing.strip() else None
    with replacing(output) as file:  # opened first, so that a bad path costs no translating
        file.write(format.load().translate(data, job))
    if tally:
        tally.update(job.tally)
    for warning in job.warnings:
        say(warning)
    return job.translated


def translate_html(translator: "Translator", fragments: Sequence[str]) -> list[str]:
    """Translate pages or parts of pages in one batch. Each is a document of its own."""
    from anubad.documents.formats.html import read_html

    templates = [read_html(fragment, translator.pair) for fragment in fragments]
    units = [(unit, n) for n, template in enumerate(templates) for unit in template.units()]
    segments = [unit.segment for unit, _ in units]
    translated = translate_segments(translator, segments, [n for _, n in units])
    for (unit, _), segment in zip(units, translated, strict=True):
        unit.segment = segment
    return list(map(str, templates))


def require_format(suffix: str, name: str) -> DocumentFormat:
    """The format of this extension, or an error with advice for the file called `name`."""
    if suffix not in BY_EXTENSION:
        raise refusal(name, suffix)
    return BY_EXTENSION[suffix]


def format_of(path: Path, options: Options) -> DocumentFormat | None:
    """The format that `options` names, or else that of the file's extension, if there is one."""
    return BY_EXTENSION.get(suffix_of(path, options))


def is_plain_text(path: Path, options: Options) -> bool:
    """Whether a file can be read as plain lines, as a corpus's `test.en` and a pipe can."""
    suffix = suffix_of(path, options)
    if BY_EXTENSION.get(suffix, PLAIN_TEXT) is not PLAIN_TEXT:
        return False
    if suffix in NOT_PLAIN_TEXT and suffix not in BY_EXTENSION:
        raise refusal(str(path), suffix)
    if not options.format and (real := suffix_by_content(path, options.encoding)):
        raise refusal(str(path), real)
    return True


def check_same_format(suffix: str, output: Path) -> None:
    """Refuse an output that is named as another format than that of `suffix`.

    Text that is safe in one format may be a formula or markup in another.
    """
    named = BY_EXTENSION.get(output.suffix.lower(), PLAIN_TEXT)
    if named is not PLAIN_TEXT and not named.is_like(BY_EXTENSION[suffix]):
        raise AnubadError(
            f"{output} would hold {suffix}, since a file keeps its format; "
            "give it another name, or name the input's format with --format"
        )


def suffix_of(path: Path, options: Options) -> str:
    """The extension that decides a file's format. Text such as `test.en` can have paragraphs."""
    if options.format:
        return "." + options.format.lower().lstrip(".")
    suffix = Path(plain_name(path)).suffix.lower()
    is_unknown = suffix not in BY_EXTENSION and suffix not in NOT_PLAIN_TEXT
    return PLAIN_TEXT.extensions[0] if options.paragraphs and is_unknown else suffix


def _read(path: Path, name: str) -> bytes:
    too_large = path.is_file() and path.stat().st_size > MAX_BYTES
    if too_large or len(data := read_bytes(path)) > MAX_BYTES:
        raise AnubadError(f"{name} is over {MAX_BYTES >> 20} MB; split it")
    return data
