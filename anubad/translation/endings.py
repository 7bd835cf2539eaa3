"""Letting a glossary's term take the ending that its sentence needs.

A forced term is a fixed string, so "to the hospital" would lose the ending that says "to". The
sentence is therefore translated again with its terms free. That translation is taken if it has
every term, and at least one with an ending. In a language that adds case endings to any noun, a
synonym's ending also passes to the term.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from anubad.checks.checker import Checker
from anubad.translation.constraints import ConstrainedDecoder
from anubad.translation.source import SourceSentence, examples_of
from anubad_corpora.core.engine import AlignedWord, Hypothesis, Request, Segment, Term
from anubad_corpora.core.memo import Memo
from anubad_corpora.text import languages

_LONGEST_ENDING, _SHORTEST_STEM = 6, 3  # characters
_FEWEST_STEMS, _LEAST_SHARE = 3, 0.002  # that take an ending, and of the vocabulary
_LONGEST_RETRIED = 1000  # characters


class Endings:
    """The endings of a model's target language: what many of its words add to another word."""

    def __init__(self, checker: Checker, language: str) -> None:
        self._checker = checker
        self._is_agglutinative = languages.base(language) in languages.DANDA
        self._is_ending = Memo(self._is_productive).__getitem__

    def inflect_terms(
        self,
        decoder: ConstrainedDecoder,
        sentences: Sequence[SourceSentence],
        lists: list[list[Hypothesis]],
        nbest: int,
    ) -> None:
        """Put first, for each sentence that has one, the translation whose terms have endings."""
        chosen = [
            at
            for at, one in enumerate(sentences)
            if one.terms and not one.correction and len(one.tokens) <= _LONGEST_RETRIED
            if all(term.target[-1].isalpha() or _is_mark(term.target[-1]) for term in one.terms)
        ]
        if not chosen or not self._counts or decoder.preprocessor.source.tokenized:
            return
        free = [replace(sentences[at], terms=[], repairs=[]) for at in chosen]
        request = Request(
            [[one.tokens] for one in free],
            terms=list(map(decoder.terms, free)),
            examples=examples_of(free),
            with_links=True,
        )
        found = decoder.enforce(free, decoder.engine.translate(request), request)
        for at, retried, (best, *_) in zip(chosen, free, found, strict=True):
            words = self._with_terms(list(best.words), sentences[at].terms)
            if words and not retried.repairs:
                best = best.with_words(words)
                if not self._checker.polarity.mismatch(retried.tokens, best.text):
                    others = [other for other in lists[at] if other.text != best.text]
                    lists[at] = [best, *others][:nbest]

    def _with_terms(self, words: list[AlignedWord], terms: Sequence[Term]) -> list[AlignedWord]:
        """The words with each term in its place; none if one has no place, or none an ending."""
        has_ending = False
        for start, stop, target in terms:
            *first, stem = target.split(" ")
            linked = [
                at for at, word in enumerate(words) if any(start <= n < stop for n in word.links)
            ]
            for at in linked:
                before = [word.text for word in words[max(0, at - len(first)) : at]]
                ending = self._ending(words[at].text, stem, may_pass=len(linked) == 1)
                if before == first and ending is not None:
                    segment = Segment(range(start, stop), "forced")
                    for place, text in enumerate([*first, stem + ending], at - len(first)):
                        words[place] = AlignedWord(text, words[place].links, segment)
                    has_ending |= bool(ending)
                    break
            else:
                return []
        return words if has_ending else []

    def _ending(self, word: str, stem: str, may_pass: bool) -> str | None:
        """The ending that `stem` should have where the engine wrote `word`, if that is clear."""
        if word.startswith(stem):
            ending = word.removeprefix(stem)
            return ending if not ending or self._is_ending(ending) else None
        if not (may_pass and self._is_agglutinative and word[0].isalpha()):
            return None
        counts = self._counts
        for cut in range(_SHORTEST_STEM, len(word)):
            other, ending = word[:cut], word[cut:]
            # An ending that starts with a vowel sign may change its form with the stem.
            fits = stem + ending in counts or not _is_mark(ending[0])
            if fits and 4 * counts.get(other, 0) > counts.get(word, 0) and self._is_ending(ending):
                return ending
        return ""

    def _is_productive(self, ending: str) -> bool:
        if len(ending) > _LONGEST_ENDING:
            return False
        words = self._counts
        stems = (word.removesuffix(ending) for word in words if word.endswith(ending))
        known = sum(len(stem) >= _SHORTEST_STEM and stem in words for stem in stems)
        return known >= max(_FEWEST_STEMS, _LEAST_SHARE * len(words))

    @cached_property
    def _counts(self) -> dict[str, int]:
        """The target words of the training text. Only a glossary makes them needed."""
        tables = self._checker.tables[1]
        words = zip(
            tables.words.tobytes().decode().split("\n"), tables.counts.tolist(), strict=True
        )
        return {word: count for word, count in words if count}


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
