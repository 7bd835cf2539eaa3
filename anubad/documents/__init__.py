"""Translating a document into the same format, with everything but its text intact.

`formats` lists the formats and has a module for each. Such a module cuts a file into segments of
text and tags, has `markup` translate them in large batches, and writes them back. `files` and
`folders` do the reading and writing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anubad.documents.files import Options, translate_file, translate_html

__all__ = ["Options", "translate_file", "translate_html"]


def __getattr__(name: str) -> Any:
    """Import on first use, since `anubad --help` passes through here for the list of formats."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.files"), name)
    raise AttributeError(name)
