"""The symbols that Moses reserves, and how its tokeniser hides them."""

import re

from anubad_corpora.core.vocabulary import MARKERS

_ESCAPES = {
    **{"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;"},
    **{"'": "&apos;", '"': "&quot;", "[": "&#91;", "]": "&#93;"},
}
_HIDE = str.maketrans(_ESCAPES)
_SYMBOLS = {escaped: symbol for symbol, escaped in _ESCAPES.items()}
_ESCAPED = re.compile("|".join(_SYMBOLS))


def escape(text: str) -> str:
    return text.translate(_HIDE)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: _SYMBOLS[match[0]], text)


def escape_if_needed(word: str) -> str:
    """For text that may be escaped already: hide only a bar, a marker or a word like `[X]`."""
    is_reserved = "|" in word or word in MARKERS or word[:1] + word[-1:] == "[]"
    return escape(word) if is_reserved else word


def unescape_if_needed(word: str) -> str:
    return plain if escape_if_needed(plain := unescape(word)) == word else word


def hide_separator(text: str) -> str:
    return text.replace("|||", "&#124;" * 3)
