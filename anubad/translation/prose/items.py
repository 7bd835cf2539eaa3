"""Items: stretches of prose that must move as one unit and keep their value."""

import re
from collections.abc import Iterable
from typing import NamedTuple

QUANTITY, LITERAL = "number", "literal"  # only a quantity's digits follow `--native-digits`
LABEL = "label"  # a literal that stays behind the word that it follows: vitamin A
BLANK = "\ufffc"  # hides each character of a placeholder from the recognisers


class Item(NamedTuple):
    """A span of a line, and a translation of it that is sure to be right.

    With `accepts`, the engine sees the words and may do better; `text` is forced only if its
    output does not match that pattern. Without, the engine sees a mask token.
    """

    start: int
    stop: int
    text: str
    kind: str = LITERAL
    accepts: str = ""  # for tokens in small letters and ASCII digits, without glue
    changed: tuple[tuple[str, str], ...] = ()  # numbers as `text` has them, and as they were typed


def any_word(words: Iterable[str], stems: Iterable[str] = ()) -> str:
    """A pattern for one of the words, or for any word that starts with one of the stems."""
    # A short stem is a whole word, and as a prefix it would match far too much.
    options = [re.escape(word.lower()) for word in words]
    options += [re.escape(stem) + r"\S*" * (len(stem) > 3 or not stem.isascii()) for stem in stems]
    return rf"(?:{'|'.join(options)})(?!\S)"


def as_typed(words: list[str]) -> str:
    """A pattern for any of the words in raw text, which is yet to be normalised."""
    pattern = "|".join(words).replace("য\u09bc", "(?:য\u09bc|\u09df)").replace("ৰ", "[ৰর]")
    return pattern.replace("ड\u093c", "(?:ड\u093c|\u095c)") or "(?!)"
