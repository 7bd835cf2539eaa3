"""Polarity: whether a sentence is negated, and whether its translation agrees.

Languages do not agree on how many words a negation takes. English "nobody was" has one, French
"personne ne ... pas" more, and Assamese marks the verb where English marks the subject. So two
sentences are compared by whether they hold a negator, and not by how many or where.

polarity_seeds.py lists a few negators of each language, and polarity_learning.py finds the rest.
"""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Self

from anubad_corpora.core.memo import Memo
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.polarity_seeds import privatives, seeds

# Tokens that only their neighbours explain: "don ' t" in spaced text, and the "No" of "No. 5".
_SPACED_CONTRACTION = re.compile(rf"(?<=[nN] )({GLUE}?['’]{GLUE}? )[tT](?!\S)")
_NUMBER_SIGN = re.compile(rf"(?<!\S)[Nn][Oo](?= (?:{GLUE}?\.{GLUE}? )?\d)")


class Sign(IntEnum):
    """How negative a word is. A sentence has the sign of its most negative word."""

    POSITIVE = 0
    IMPLICIT = 1  # such as "unknown" or "failed", which a translation may or may not negate
    NEGATIVE = 2


def fold(token: str) -> str:
    """The form under which a token is listed."""
    return token.strip(GLUE).lower().replace("’", "'")


class Negators:
    """One language's negative words and affixes.

    `words` gives the sign of single words, and overrules the `affixes`: that is how a false friend
    is listed. An affix is a pattern with one `*`, such as "*n't", and covers unlisted words.
    `privatives` are patterns too, of words that are only implicitly negative.
    """

    def __init__(
        self, words: dict[str, int], affixes: Iterable[str] = (), privatives: Iterable[str] = ()
    ) -> None:
        self.words, self.affixes = words, sorted(set(affixes))
        self.privatives = list(privatives)
        self._affixed, self._privative = _compile(self.affixes), _compile(self.privatives)
        self.sign = Memo(self._sign).__getitem__  # of one token, whatever stands beside it

    @classmethod
    def seeded(cls, language: str) -> Self:
        """What is known of a language without a corpus, which may be nothing."""
        listed = list(map(fold, seeds(language)))
        words = {word: int(Sign.NEGATIVE) for word in listed if "*" not in word}
        return cls(words, (word for word in listed if "*" in word), privatives(language))

    def __bool__(self) -> bool:
        return bool(self.affixes) or Sign.NEGATIVE in self.words.values()

    def signs(self, sentence: str) -> list[Sign]:
        """The sign of each token of a tokenised sentence, in its context."""
        if "'" in sentence or "’" in sentence:
            sentence = _SPACED_CONTRACTION.sub(r"\1n't", sentence)
        if "no " in sentence or "No " in sentence or "NO " in sentence:
            sentence = _NUMBER_SIGN.sub("#", sentence)
        return list(map(self.sign, sentence.split(" ")))

    def sign_by_affix(self, word: str) -> Sign:
        """The sign that a folded word's form suggests, be it a false friend or not."""
        if self._affixed.fullmatch(word):
            return Sign.NEGATIVE
        return Sign.IMPLICIT if self._privative.fullmatch(word) else Sign.POSITIVE

    def _sign(self, token: str) -> Sign:
        word = fold(token)
        return Sign(self.words[word]) if word in self.words else self.sign_by_affix(word)


def _compile(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(one).replace(r"\*", ".*") for one in patterns) or "(?!)")


class Mismatch(NamedTuple):
    """A negation on one side only."""

    is_lost: bool  # or else it is invented
    tokens: Sequence[int]  # the negators: in the source if it is lost, else in the translation


class Polarity(NamedTuple):
    """The negators of a language pair. It is false unless both sides have some."""

    source: Negators
    target: Negators

    @classmethod
    def seeded(cls, pair: Pair) -> Self:
        """For a model that has no training text."""
        return cls(Negators.seeded(pair.source), Negators.seeded(pair.target))

    def __bool__(self) -> bool:
        return bool(self.source and self.target)

    def mismatch(self, source: str, translation: str) -> Mismatch | None:
        """How two tokenised sentences differ in polarity, if they do."""
        return self.compare(self.source.signs(source), self.target.signs(translation))

    def compare(self, before: list[Sign], after: list[Sign]) -> Mismatch | None:
        """As `mismatch`, given the signs of the source and of the translation."""
        if abs(max(before) - max(after)) < Sign.NEGATIVE or not self:
            return None
        is_lost = Sign.NEGATIVE in before
        signs = before if is_lost else after
        return Mismatch(is_lost, [at for at, sign in enumerate(signs) if sign is Sign.NEGATIVE])

    def to_json(self) -> list[dict[str, Any]]:
        """Plain values, which `from_json` reads."""
        return [
            {"words": side.words, "affixes": side.affixes, "privatives": side.privatives}
            for side in self
        ]

    @classmethod
    def from_json(cls, sides: Sequence[dict[str, Any]]) -> Self:
        """The inverse of `to_json`."""
        return cls(*(Negators(**side) for side in sides))
