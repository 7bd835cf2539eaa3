"""Keyed formats: files in one language whose texts are found by a key or a verse number.

Each format has one parser, which gives a `Resource`. It serves both for translating a file and
for reading two files as a corpus. A parser is imported only when a file needs it.
"""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from anubad_corpora.core.compression import plain_name
from anubad_corpora.formats.keyed.resource import Resource

Parser = Callable[[bytes, str, str | None], Resource]  # of a file's data, name and encoding

_MODULES = {
    ".json": "json_messages",
    ".arb": "json_messages",
    ".xml": "android",
    ".ftl": "fluent",
    ".properties": "properties",
    ".usfm": "usfm",
    ".sfm": "usfm",
}


def keyed_format(path: Path) -> str | None:
    """The name of the keyed format that the file's extension suggests, if any."""
    name = path.name if path.suffix.lower() == ".zip" else plain_name(path)
    return _MODULES.get(Path(name).suffix.lower())


def parser_for(path: Path) -> Parser:
    """The parser of a file that has a keyed format."""
    parser: Parser = resolve_name(f"{__name__}.{keyed_format(path)}:parse")
    return parser
