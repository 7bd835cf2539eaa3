"""The symbols that Moses reserves, and the XML entities that its tokeniser escapes them with."""

import re

from anubad_corpora.core.vocabulary import MARKERS

_ESCAPES = {
    **{"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;"},
    **{"'": "&apos;", '"': "&quot;", "[": "&#91;", "]": "&#93;"},
}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_SYMBOLS = {escaped: symbol for symbol, escaped in _ESCAPES.items()}
_ESCAPED = re.compile("|".join(_SYMBOLS))


def escape(text: str) -> str:
    """Replace every reserved symbol by its entity, as Moses's tokeniser does."""
    return text.translate(_ESCAPE_TABLE)


def unescape(text: str) -> str:
    """The inverse of `escape`."""
    return _ESCAPED.sub(lambda match: _SYMBOLS[match[0]], text)


def escape_if_needed(word: str) -> str:
    """Escape only what would break a table: a bar, a sentence marker or a word like `[X]`."""
    is_reserved = "|" in word or word in MARKERS or word[:1] + word[-1:] == "[]"
    return escape(word) if is_reserved else word


def unescape_if_needed(word: str) -> str:
    """The inverse of `escape_if_needed`."""
    return plain if escape_if_needed(plain := unescape(word)) == word else word


def hide_separator(text: str) -> str:
    """Escape only `|||`, which separates the fields of an n-best list."""
    return text.replace("|||", "&#124;" * 3)
