"""One view of both engines: sentences in, drafts out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from anubad.engines import phrase_engine
from anubad.translation.source import SourceSentence
from anubad_corpora.core.engine import Term

if TYPE_CHECKING:
    from anubad_nmt.engine import Translation
    from anubad_smt.decode.derivation import Derivation

Documents = Sequence[Sequence[str]]
Previous = tuple[str, str] | None


@dataclass(frozen=True, eq=False)
class Part:
    """A phrase, or a neural model's word. Its words share this one object."""

    tokens: Sequence[int]  # of the source
    origin: str
    alternatives: Sequence[str] = ()


class Word(NamedTuple):
    text: str
    links: Sequence[int]  # source tokens
    part: Part


class Draft(NamedTuple):
    text: str
    words: Sequence[Word] = ()  # only when details were asked for
    context: str = ""
    derivation: "Derivation | None" = None

    def spelled_out(self) -> list[Word]:
        unknown = Part((), "")
        return list(self.words) or [Word(word, (), unknown) for word in self.text.split()]

    def with_words(self, words: Sequence[Word]) -> "Draft":
        return self._replace(text=" ".join(word.text for word in words), words=words)


@dataclass(frozen=True)
class Drafter:
    engine: Any

    @property
    def is_phrase_based(self) -> bool:
        return phrase_engine(self.engine) is not None

    def first_terms(self, task: SourceSentence) -> list[Term]:
        """A forced token breaks up the phrases around it, so a phrase table tries without."""
        return task.terms if self.is_phrase_based or not task.owed else task.all_terms()

    def draft(
        self,
        documents: Documents,
        previous: Previous,
        terms: list[list[Term]],
        alternatives: int | None,
        given: Mapping[int, str] | None = None,
    ) -> list[list[Draft]]:
        """Each sentence's drafts, best first. With `alternatives` None, just one bare text.

        `given` holds the translations that are already settled, by sentence number.
        """
        if not self.is_phrase_based:
            details = {"links": alternatives is not None, "nbest": 1 + (alternatives or 0)}
            found = self.engine.translate_with_details(
                documents, previous, terms, given=given, **details
            )
            return list(map(_from_network, chain(*found), terms))
        if alternatives is None:
            texts = self.engine.translate(documents, previous, terms)
            return [[Draft(text)] for text in chain(*texts)]
        found = self.engine.derive(documents, previous, terms, 1 + alternatives)
        return [list(map(_from_derivation, derivations)) for derivations in found]


def _from_derivation(derivation: "Derivation") -> Draft:
    words = []
    for phrase in derivation.phrases:
        part = Part(phrase.tokens, phrase.origin, [text for text, _ in phrase.alternatives])
        for at, text in enumerate(phrase.target.split(" ") if phrase.target else ()):
            words.append(Word(text, [source for source, to in phrase.links if to == at], part))
    return Draft(derivation.text, words, "", derivation)


def _from_network(translation: "Translation", terms: list[Term]) -> list[Draft]:
    texts = translation.text.split()
    links: list[list[int]] = [[] for _ in texts]
    for source, target in translation.links:
        links[target].append(source)
    forced: dict[tuple[int, str], Part] = {}
    for term in terms:
        part = Part(range(term.start, term.stop), "forced")
        forced |= {
            (source, word): part for source in part.tokens for word in term.target.split(" ")
        }
    words = []
    for text, own in zip(texts, links, strict=True):
        parts = (forced[source, text] for source in own if (source, text) in forced)
        words.append(Word(text, own, next(parts, None) or Part(own, "network")))
    return [Draft(translation.text, words, translation.context), *map(Draft, translation.others)]
