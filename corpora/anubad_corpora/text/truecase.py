"""Truecasing (Lita et al. 2003): a sentence's first word takes the case it has elsewhere."""

from collections import Counter
from collections.abc import Callable, Iterable

import regex

from anubad_corpora.text.languages import DOTLESS_I

_FIRST_WORD = regex.compile(r"(?:[^\p{L}\p{N} ]+ )*+(\p{LC}[^ ]*)")
_PLAIN_WORD = regex.compile(r"\p{Ll}[\p{Ll}\p{M}']*")


def lower(text: str, language: str) -> str:
    """The text in small letters, by the rules of the language with this base code."""
    if language in DOTLESS_I:
        text = text.replace("I", "ı").replace("İ", "i")
    return text.lower()


def upper(text: str, language: str) -> str:
    """The text in capitals, with no character moved."""
    text = text.replace("i", "İ") if language in DOTLESS_I else text
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text.replace("ß", "ẞ"))


def _with_capital(word: str, language: str) -> str:
    return "İ" + word[1:] if word[0] == "i" and language in DOTLESS_I else word.capitalize()


def count_inner_words(sentences: Iterable[str], counts: Counter[str]) -> None:
    """Count each word but a capitalised first one, whose capital says nothing."""
    counts.update(" ".join(map(_without_first_capital, sentences)).split())


def lower_case_words(counts: Counter[str], language: str) -> set[str]:
    """The words that are at least as often small as capitalised inside a sentence."""
    return {
        word
        for word, count in counts.items()
        if word.islower() and count >= counts[_with_capital(word, language)]
    }


def truecase(sentence: str, lower_case: set[str], language: str) -> str:
    """Lower the first word if it is in `lower_case`, unless it has further capitals, as US has."""

    def usual(word: str) -> str:
        small = lower(word, language)
        return small if small in lower_case and word[1:] == small[1:] else word

    return _change_first_word(sentence, usual)


def capitalise(sentence: str, language: str) -> str:
    """Capitalise the first word, unless it is a name such as iPhone or a URL."""
    return _change_first_word(
        sentence,
        lambda word: _with_capital(word, language) if _PLAIN_WORD.fullmatch(word) else word,
    )


def starts_small(text: str) -> bool:
    """Whether the text starts with a small letter, after any quotation marks or brackets."""
    return text.lstrip(" \t\"'“‘«([¿¡")[:1].islower()


def _change_first_word(sentence: str, change: Callable[[str], str]) -> str:
    first = _FIRST_WORD.match(sentence)
    if not first:
        return sentence
    return sentence[: first.start(1)] + change(first[1]) + sentence[first.end() :]


def _without_first_capital(sentence: str) -> str:
    first = _FIRST_WORD.match(sentence)
    return sentence[first.end() :] if first and first[1][0].isupper() else sentence
