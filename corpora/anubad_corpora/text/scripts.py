"""Telling a pair's languages apart by their letters.

Latin letters are weak evidence: names, commands and placeholders carry them into every script.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import regex

from anubad_corpora.text import languages
from anubad_corpora.text.languages import Pair

_MAJORITY = 0.6


def side_by_script(text: str, pair: Pair) -> int | None:
    """0 if the text's script is the source's, 1 if it is the target's; None if it does not tell."""
    for side, letter in _distinctive_letters(pair):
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


def is_wrong_script(text: str, language: str) -> bool:
    """Whether the text has no letter of the language's script, or is Latin only in a small part."""
    scripts = languages.scripts(language)
    if not scripts or (scripts == ["Latin"] and text.isascii()):
        return False
    letter = _letter(*scripts)
    if scripts == ["Latin"]:
        return 2 * len(letter.findall(text)) < sum(map(str.isalpha, text))
    return not letter.search(text) and any(map(str.isalpha, text))


def scripts_differ(pair: Pair) -> bool:
    """Whether letters alone can tell the pair's languages apart."""
    return bool(_distinctive_letters(pair))


@cache
def _distinctive_letters(pair: Pair) -> list[tuple[int, regex.Pattern[str]]]:
    """Each side with a pattern for the letters that only it uses, the stronger evidence first."""
    source, target = scripts = [set(languages.scripts(language)) for language in pair]
    if source & target or source | target <= {"Latin"}:
        return []
    strongest_first = sorted((0, 1), key=lambda side: scripts[side] <= {"Latin"})
    return [(side, _letter(*scripts[side])) for side in strongest_first]


@cache
def _letter(*scripts: str) -> regex.Pattern[str]:
    """Any letter of the scripts. A language that we do not know may have any letter at all."""
    classes = "".join(rf"\p{{{script}}}" for script in scripts) or r"\p{L}"
    return regex.compile(rf"[\p{{L}}&&[{classes}]]", regex.V1)
