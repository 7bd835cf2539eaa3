"""Telling a pair's languages apart by their letters.

Latin letters are weak evidence: names, commands and placeholders carry them into every script.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import regex

from anubad_corpora import languages
from anubad_corpora.languages import Pair

_MAJORITY = 0.6


def side_by_script(text: str, pair: Pair) -> int | None:
    """0 if the text's script is the source's, 1 if it is the target's; None if it does not tell."""
    for side, letter in _telling_letters(pair):
        if letter.search(text):
            return side
    return None


def side_of_most(texts: Iterable[str], pair: Pair) -> int | None:
    """The side that most of the texts are written in. Those without letters have no say."""
    votes = Counter(side_by_script(text, pair) for text in texts if any(map(str.isalpha, text)))
    for side, count in votes.most_common(1):
        if count >= _MAJORITY * votes.total():
            return side
    return None


def scripts_differ(pair: Pair) -> bool:
    return bool(_telling_letters(pair))


@cache
def _telling_letters(pair: Pair) -> list[tuple[int, regex.Pattern[str]]]:
    """Each side with a pattern for the letters that only it uses, the stronger evidence first."""
    source, target = scripts = [set(languages.scripts(language)) for language in pair]
    if source & target or source | target <= {"Latin"}:
        return []
    strongest_first = sorted((0, 1), key=lambda side: scripts[side] <= {"Latin"})
    # A language that we do not know takes whatever letters the other one leaves.
    classes = ["".join(rf"\p{{{script}}}" for script in side) or r"\p{L}" for side in scripts]
    return [(s, regex.compile(rf"[\p{{L}}&&[{classes[s]}]]", regex.V1)) for s in strongest_first]
