"""Word segmentation for Thai, Lao, Khmer and Burmese, by ICU's dictionaries.

These scripts put a space only between phrases. Such a space becomes a token, the bare glue mark,
which the engines translate like a comma; all other spaces between their words are ours.
"""

from collections.abc import Iterable

import regex

from anubad_corpora.core.errors import require
from anubad_corpora.text.normalise import GLUE

_LETTER = r"\p{Line_Break=Complex_Context}"
_WORDS = regex.compile(rf"(?=.*?{_LETTER})\w+")
_RUN = regex.compile(rf"{_LETTER}+|\P{{Line_Break=Complex_Context}}+")
_WORD_SPACE = regex.compile(f"(?<={_LETTER}) (?={_LETTER})")
_PHRASE_SPACE = regex.compile(f"(?<={_LETTER}) {GLUE} (?={_LETTER})")
_KEPT_SPACE = "\0"  # normalising leaves none in any token


def segment(text: str, language: str) -> list[str]:
    """A token's words, with glue beside those in another script. A link stays whole."""
    if not _WORDS.fullmatch(text):
        return [text]
    words: list[str] = []
    for run in _RUN.findall(text):
        words += [GLUE] if words else []
        is_ours = _WORDS.fullmatch(run)
        words += require("icu4py.breakers", "icu").WordBreaker(run, language) if is_ours else [run]
    return words


def join_phrases(phrases: Iterable[str]) -> str:
    """Join tokenised phrases, with a token for each space that would otherwise be lost."""
    parts: list[str] = []
    for phrase in filter(None, phrases):
        is_lost = parts and _WORD_SPACE.search(f"{parts[-1][-1]} {phrase[0]}")
        parts += [GLUE, phrase] if is_lost else [phrase]
    return " ".join(parts)


def join_words(tokens: Iterable[str]) -> list[str]:
    """Tokens with the words of each phrase run together again."""
    text = _WORD_SPACE.sub("", _PHRASE_SPACE.sub(_KEPT_SPACE, " ".join(tokens)))
    return text.replace(_KEPT_SPACE, " ").split()
