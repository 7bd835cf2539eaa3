"""Negative word forms: the affixes that turn one word of a language into its negation.

An affix counts if many negative words are a positive word plus that affix, as the Assamese নাখাব
("do not eat") is না and খাব. A language that negates with a separate word has none.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Ragged
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.text.polarity import Negators, Polarity, Sign

Affix = tuple[str, str]  # a prefix and a suffix, of which one is empty

_LONGEST_AFFIX, _SHORTEST_STEM = 4, 2
_FEWEST_STEMS, _MOST_AFFIXES = 5, 8


class NegativeForms(NamedTuple):
    """How one language negates."""

    affixes: Sequence[Affix]  # the most productive first
    negator: str  # its commonest negative word; "" if it has none

    def negatives_of(self, word: str) -> Iterator[str]:
        """The word with each affix. Most of these are no words."""
        return (prefix + word + suffix for prefix, suffix in self.affixes)

    def positives_of(self, word: str) -> Iterator[str]:
        """The word without each affix that it has."""
        return (stem for affix, stem in _cuts(word) if affix in self.affixes)


class Negation(NamedTuple):
    """All that a model knows of negation in its two languages."""

    polarity: Polarity
    source: NegativeForms
    target: NegativeForms

    def to_json(self) -> dict[str, Any]:
        """Plain values, which `from_json` reads."""
        return {"polarity": self.polarity.to_json(), "forms": [self.source, self.target]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """The inverse of `to_json`."""
        forms = (NegativeForms(list(map(tuple, each)), word) for each, word in saved["forms"])
        return cls(Polarity.from_json(saved["polarity"]), *forms)


def learn_negation(bitext: Bitext, polarity: Polarity) -> Negation:
    """The forms of a corpus's negators."""
    return Negation(polarity, *map(_learn_forms, polarity, bitext.texts, bitext.vocabularies))


def _learn_forms(negators: Negators, text: Ragged, words: Vocabulary) -> NegativeForms:
    counts = np.bincount(text.values, minlength=words.size)
    negative = [word for word in words.words if negators.sign(word) is Sign.NEGATIVE]
    stems = Counter(
        affix
        for word in negative
        for affix, stem in _cuts(word)
        if stem in words and negators.sign(stem) is Sign.POSITIVE
    )
    affixes = [affix for affix, count in stems.most_common(_MOST_AFFIXES) if count >= _FEWEST_STEMS]
    return NegativeForms(affixes, max(negative, key=lambda word: counts[words[word]], default=""))


def _cuts(word: str) -> Iterator[tuple[Affix, str]]:
    for size in range(1, min(_LONGEST_AFFIX, len(word) - _SHORTEST_STEM) + 1):
        yield (word[:size], ""), word[size:]
        yield ("", word[-size:]), word[:-size]
