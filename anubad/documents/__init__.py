"""Translating a file into the same format, with everything but its text intact.

A format's module cuts the file into segments of text and tags (`tags`), has them translated in
large batches (`segments`, `placing`), and writes them back. Each is imported only when needed.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.documents.job import Earlier, Job, Options
from anubad.documents.markup.segments import translate_segments
from anubad.model.outputs import check_outputs
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM, plain_name, read_bytes, replacing

if TYPE_CHECKING:
    from anubad.translator import Translator

__all__ = ["FORMATS", "Options", "translate_file", "translate_html"]

MAX_BYTES = 64 << 20  # a file is held in memory, at a few kilobytes a segment
_MODULES = {
    ".txt": "plain",
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".srt": "subtitles",
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".xlf", ".xliff"], "xliff"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    ".xlsx": "workbooks",
}
FORMATS = tuple(_MODULES)
# Read as lines, these would come out broken.
_FOREIGN = {
    *(".doc", ".docx", ".epub", ".ods", ".odt", ".pdf", ".pptx", ".rtf", ".xls", ".xlsm"),
    *(".ass", ".ftl", ".json", ".jsonl", ".mo", ".properties", ".rst", ".strings", ".tex"),
    *(".tmx", ".toml", ".ts", ".vtt", ".xml", ".yaml", ".yml"),
}


def translate_file(
    translator: "Translator",
    source: Path,
    output: Path,
    *,
    options: Options | None = None,
    merge: bool = True,
) -> int:
    """Write all of `output` or none of it. Returns the number of segments translated.

    An existing PO or XLIFF output keeps its translations, unless `merge` is false.
    """
    options = options or Options()
    suffix = suffix_of(source, options)
    name = "standard input" if source == STANDARD_STREAM else str(source)
    if suffix not in _MODULES:
        raise AnubadError(f"cannot translate {name}: the formats are {', '.join(FORMATS)}")
    check_outputs([output], [source], model_folders(translator))
    check_same_format(suffix, output)
    data, job = _read(source, name), Job(translator, name, suffix, options)
    if merge and is_catalog(suffix) and output != STANDARD_STREAM and output.is_file():
        held = _read(output, str(output)) if output.stat().st_size else b""
        job.earlier = Earlier(str(output), held) if held.strip() else None
    with replacing(output) as file:  # opened first, so that a bad path costs no translating
        file.write(
            import_module(f"anubad.documents.formats.{_MODULES[suffix]}").translate(data, job)
        )
    return job.translated


def translate_html(translator: "Translator", fragments: Sequence[str]) -> list[str]:
    """Translate pages or parts of pages in one batch. Each is a document of its own."""
    from anubad.documents.formats.html import read_html

    templates = [read_html(fragment, translator.pair) for fragment in fragments]
    slots = [(slot, n) for n, template in enumerate(templates) for slot in template.slots()]
    segments = [slot.segment for slot, _ in slots]
    translated = translate_segments(translator, segments, [n for _, n in slots])
    for (slot, _), segment in zip(slots, translated, strict=True):
        slot.segment = segment
    return list(map(str, templates))


def suffix_of(path: Path, options: Options) -> str:
    if options.format:
        return "." + options.format.lower().lstrip(".")
    return Path(plain_name(path)).suffix.lower()


def is_catalog(suffix: str) -> bool:
    """Whether the format holds sources beside translations, so that two files can be merged."""
    return _MODULES.get(suffix) in ("po", "xliff")


def model_folders(translator: "Translator") -> list[Path]:
    return [model.folder for model in translator.models]


def is_lines(path: Path, options: Options) -> bool:
    """Whether to read the file as plain lines, as we do a corpus's `test.en` and a pipe."""
    suffix = suffix_of(path, options)
    if suffix in _FOREIGN:
        raise AnubadError(
            f"cannot translate {path}: the formats are {', '.join(FORMATS)}; "
            "to translate its lines as plain text, add --format txt"
        )
    return _MODULES.get(suffix, "plain") == "plain"


def check_same_format(suffix: str, output: Path) -> None:
    """Text that is safe in one format may be a formula or markup in another."""
    wanted = _MODULES.get(output.suffix.lower(), "plain")
    if wanted not in ("plain", _MODULES[suffix]):
        raise AnubadError(
            f"{output} would hold {suffix}, since a file keeps its format; "
            "give it another name, or name the input's format with --format"
        )


def _read(path: Path, name: str) -> bytes:
    too_large = path.is_file() and path.stat().st_size > MAX_BYTES
    if too_large or len(data := read_bytes(path)) > MAX_BYTES:
        raise AnubadError(f"{name} is over {MAX_BYTES >> 20} MB; split it")
    return data
