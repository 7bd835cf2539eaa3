"""Truecasing (Lita et al. 2003): a sentence's first word takes the case it has elsewhere."""

from collections import Counter
from collections.abc import Callable, Iterable

import regex

_FIRST_WORD = regex.compile(r"(?:[^\p{L}\p{N} ]+ )*+(\p{LC}[^ ]*)")
_PLAIN_WORD = regex.compile(r"\p{Ll}[\p{Ll}\p{M}']*")


def learn_lower_case(sentences: Iterable[str]) -> set[str]:
    """Return the words that are at least as often small as capitalised inside a sentence."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        first = _FIRST_WORD.match(sentence)
        # A small first letter is evidence too; a capital there says nothing.
        skipped = first.end() if first and first[1][0].isupper() else 0
        counts.update(sentence[skipped:].split())
    return {
        word
        for word, count in counts.items()
        if word.islower() and count >= counts[word.capitalize()]
    }


def truecase(sentence: str, lower_case: set[str]) -> str:
    def lower(word: str) -> str:
        return word.lower() if word.lower() in lower_case and word[1:] == word[1:].lower() else word

    return _change_first_word(sentence, lower)


def capitalise(sentence: str) -> str:
    """Capitalise the first word, unless it is a name such as iPhone or a URL."""
    return _change_first_word(
        sentence, lambda word: word.capitalize() if _PLAIN_WORD.fullmatch(word) else word
    )


def starts_small(text: str) -> bool:
    return text.lstrip(" \t\"'“‘«([¿¡")[:1].islower()


def _change_first_word(sentence: str, change: Callable[[str], str]) -> str:
    first = _FIRST_WORD.match(sentence)
    if not first:
        return sentence
    return sentence[: first.start(1)] + change(first[1]) + sentence[first.end() :]
