"""Refusing a format that we lack, with a way to get its text into one that we have."""

import shlex
from pathlib import Path

from anubad.documents.formats import list_extensions
from anubad_corpora.core.compression import open_unpacked, read_errors
from anubad_corpora.core.encoding import marked_codec
from anubad_corpora.core.errors import AnubadError

_CONVERSIONS = {
    **dict.fromkeys([".doc", ".dot", ".dotx", ".docm", ".rtf", ".pages", ".wps"], "docx"),
    **dict.fromkeys([".ppt", ".pps", ".ppsx", ".pptm", ".odp"], "pptx"),
    **dict.fromkeys([".xls", ".xlsm", ".xlsb", ".ods", ".numbers"], "xlsx"),
}
_COMMANDS = {
    ".pdf": "pdftotext {} text.txt, and translate that with --paragraphs",
    ".epub": "pandoc {} -o book.docx, and translate that",
    ".rst": "pandoc {} -o page.md, and translate that",
    ".tex": "pandoc {} -o text.docx, and translate that",
    ".mo": "msgunfmt {} -o messages.po, and translate that",
    ".ts": "ts2po {} messages.po, from the Translate Toolkit, and translate that",
    ".yaml": "yaml2po {} messages.po, from the Translate Toolkit, and translate that",
}
_COMMANDS[".yml"] = _COMMANDS[".yaml"]
_SIGNATURES = {b"%PDF-": ".pdf", b"{\\rtf": ".rtf"}
_BINARY = ".bin"
_HEAD_BYTES = 1024


def refusal(name: str, suffix: str) -> AnubadError:
    """The error for a file whose format has this extension."""
    file = shlex.quote(name)
    if kind := _CONVERSIONS.get(suffix):
        advice = f"save it as {kind.upper()}, or run soffice --headless --convert-to {kind} {file}"
    elif suffix in _COMMANDS:
        advice = "run " + _COMMANDS[suffix].format(file)
    elif suffix == _BINARY:
        advice = "it is not text; if it has one of them, name that with --format"
    else:
        advice = "copy its text into one of them, or add --format txt if every line is prose"
    return AnubadError(f"cannot translate {name}: the formats are {list_extensions()}; {advice}")


def suffix_by_content(path: Path, encoding: str | None) -> str | None:
    """The extension that a file deserves, if its first bytes show that it is not lines of text."""
    if not path.is_file():  # reading a pipe would use up its start
        return None
    with read_errors(path), open_unpacked(path) as file:
        head = file.read(_HEAD_BYTES)
    for signature, suffix in _SIGNATURES.items():
        if head.startswith(signature):
            return suffix
    # In UTF-16 and UTF-32 a zero is part of a letter; unmarked, they get their own message.
    is_wide = encoding or marked_codec(head) or b"\0" in head[:2]
    return _BINARY if b"\0\0" in head and not is_wide else None
