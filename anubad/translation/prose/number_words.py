"""Recognising English numbers in words, which must keep their value as digits do.

An aligner takes a small number for a function word, so "twice" can come out as "une fois". And
few languages join tens and units as English does, so "twenty five" cannot go word by word.
"""

import re
from collections.abc import Iterator

from anubad.translation.prose.items import QUANTITY, Item
from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed
from anubad_corpora.text.languages import Pair

_SMALL = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
# From 2 to 10: the word to write, and then how else a right translation may start.
_TARGETS = {
    "as": "দুই|দু|দ্বি|উভয়|যোৰ|এযোৰ|এহাল তিনি|ত্ৰি|তৃ চাৰি|চতু পাঁচ|পাচ|পঞ্চ ছয়|ছ|ষ সাত|সপ্ত আঠ|অষ্ট ন দহ|দশ",
    "de": "zwei|zwo|beide|doppel|paar drei|dritt vier fünf sechs sieb acht neun zehn",
    "es": "dos|amb|dobl|segund|bi tres|terc|tri cuatro|cuart cinco|quin seis|se siete|sép "
    "ocho|oct nueve|nov diez|déc",
    "fr": "deux|doubl|second|bi trois|tri quatre|quat|quadr cinq|quin six|se sept huit "
    "neuf|neuv dix|diz|déc",
}
_TIMES = {"as": "দুবাৰ", "de": "zweimal", "es": "dos veces", "fr": "deux fois"}
_WORDS = {*_SMALL[1:], *_TENS, "twice"}
_NUMBER = re.compile(
    rf"(?<![\w-])(?:(?P<tens>{'|'.join(_TENS)})[ -](?P<units>{'|'.join(_SMALL[:9])})"
    rf"|{'|'.join(_SMALL[1:])}|twice)(?![\w'’-])",
    re.IGNORECASE | re.ASCII,
)


class NumberWords:
    """Finds the numbers that an English line spells out."""

    def __init__(self, pair: Pair) -> None:
        source, self._target = map(languages.base, pair)
        self._is_english = source == "en"
        self._starts = [one.split("|") for one in composed(_TARGETS.get(self._target, "")).split()]

    def find(self, line: str) -> Iterator[Item]:
        """Tens and units become digits. A small number is checked, if we know the target's."""
        if not self._is_english or _WORDS.isdisjoint(_plain_words(line)):
            return
        for match in _NUMBER.finditer(line):
            word = match[0].lower()
            if match["tens"]:
                tens, units = _TENS.index(match["tens"].lower()), match["units"].lower()
                yield Item(*match.span(), f"{tens + 2}{_SMALL.index(units) + 1}", QUANTITY)
            elif self._starts:
                value = 2 if word == "twice" else _SMALL.index(word) + 1
                starts = self._starts[value - 2]
                text = _TIMES[self._target] if word == "twice" else starts[0]
                yield Item(*match.span(), text, QUANTITY, rf"(?<!\S)(?:{value}|{'|'.join(starts)})")


def _plain_words(line: str) -> list[str]:
    """Several times quicker than searching for the words."""
    return line.encode(errors="replace").translate(_LETTERS).decode().split()


_LETTERS = bytes(c | 32 if chr(c).isascii() and chr(c).isalpha() else 32 for c in range(256))
