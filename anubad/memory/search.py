"""Looking text up in one model's corrections and corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self, get_args

from rapidfuzz.distance import Levenshtein

from anubad.memory.index import Effort
from anubad.memory.repair import Repairer
from anubad.memory.stored import CORRECTION, Entry, Store, corpus_store, corrections_store
from anubad.memory.vetting import Vetter
from anubad.memory.words import Skeletons, Word, split_words
from anubad.model.manifest import Model
from anubad.offsets import Span
from anubad.tracing import Difference, Match
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.prepare.prepared import LONGEST_KEPT, RawPair

# Of the corpus: every row, or those that were not set aside for scoring the model, or no memory.
Scope = Literal["all", "training", "none"]

LEAST_SHOWN = 0.7

_ALL_BUT_EXACT = 0.99  # the score of a match that has the same skeleton
_THOROUGH = Effort(postings=3000, compared=30)
_QUICK = Effort(postings=200, compared=4)
_PAIRS_FOR_EFFORT = 200_000  # a search reads as many postings again for each of these


class Found(NamedTuple):
    """A pair, and how similar its source is to the text that was looked up."""

    similarity: float
    pair: RawPair


@dataclass(frozen=True)
class Memory:
    """A translation memory. Threads may share it."""

    vetter: Vetter
    skeletons: Skeletons
    corpus: Store | None
    scope: Scope = "all"
    corrections: Sequence[tuple[str, str]] = ()  # oldest first

    @classmethod
    def of(cls, model: Model, vetter: Vetter, scope: Scope) -> Self:
        """The memory of a model's corpus."""
        if scope not in get_args(Scope):
            raise AnubadError(f"memory must be one of {', '.join(get_args(Scope))}, not {scope!r}")
        corpus = None if scope == "none" else corpus_store(model)
        return cls(vetter, Skeletons(model.pair.source), corpus, scope)

    def with_corrections(self, corrections: Sequence[tuple[str, str]]) -> Self:
        """The same memory, with these corrections and no others."""
        return replace(self, corrections=corrections)

    def recall(self, texts: Sequence[str], contexts: Sequence[str] = ()) -> dict[int, str]:
        """The user's own translations, repaired if need be, by the position of their text.

        An exact match comes first. Then a correction, then the same context, then the majority.
        """
        skeletons, entries = self._skeletons(texts), dict[int, list[Entry]]()
        for store in self._stores if texts else ():
            for at, number in enumerate(store.index.find(skeletons)):
                if number >= 0 and skeletons[at]:
                    entries.setdefault(at, []).extend(self._group(store, number, texts[at]))
        rivals = {
            at: self._rivals(texts[at], contexts[at] if contexts else "", listed)
            for at, listed in entries.items()
        }
        recalled: dict[int, str] = {}
        # Nearly always the first choice is sound, so the others are not even repaired.
        while best := {at: one for at, rest in rivals.items() if (one := next(rest, None))}:
            is_sound = self._are_sound([pair for _, pair in best.values()], to_serve=True)
            recalled |= {at: best[at][0] for at, ok in zip(best, is_sound, strict=True) if ok}
            rivals = {at: rivals[at] for at in best if at not in recalled}
        return recalled

    def closest(self, texts: Sequence[str], least: float) -> dict[int, Found]:
        """The best sound match of each text that has one. The search is quick, and may miss it."""
        return {at: best for at, (best,) in self._search(texts, least, _QUICK, 1).items()}

    def matches(self, texts: Sequence[str], limit: int) -> list[list[Match]]:
        """For each text, its sound matches of 70% or more, best first."""
        found = self._search(texts, LEAST_SHOWN, _THOROUGH, limit)
        return [[_match(text, one) for one in found.get(at, ())] for at, text in enumerate(texts)]

    @cached_property
    def _stores(self) -> list[Store]:
        stores = [self.corpus] if self.corpus else []
        if self.corrections and self.scope != "none":
            stores.insert(0, corrections_store(self.corrections, self.skeletons.remembered))
        return stores

    def _skeletons(self, texts: Sequence[str]) -> list[str]:
        return [self.skeletons.of(text) if len(text) <= LONGEST_KEPT else "" for text in texts]

    def _group(self, store: Store, number: int, text: str) -> list[Entry]:
        entries = store.group(number, text)
        if self.scope == "all":
            return entries
        # With the text's own rows withheld, what is left are rare variants that the finished
        # model would never serve for it. The engine is the fairer stand-in.
        words = text.split()
        if any(pair.set_aside and pair.source.split() == words for pair, _ in entries):
            return []
        return [entry for entry in entries if not entry.pair.set_aside]

    def _rivals(
        self, text: str, context: str, entries: list[Entry]
    ) -> Iterator[tuple[str, RawPair]]:
        """The translations that the entries give `text`, best first, each with its pair."""
        # Translations that differ only as their sources do count as one.
        skeleton = self.skeletons.of if len(entries) > 1 else str
        words, votes = text.split(), Counter[tuple[bool, str]]()
        for pair, count in entries:
            votes[pair.source.split() != words, skeleton(pair.target)] += count

        def rank(pair: RawPair) -> tuple[int, ...]:
            is_other = pair.source.split() != words
            distance = is_other and Levenshtein.distance(text, pair.source)
            is_foreign = pair.context != context
            majority = votes[is_other, skeleton(pair.target)]
            # A text with no context of its own is served by the majority, whatever theirs.
            by_context = bool(context) and is_foreign
            return is_other, pair.origin != CORRECTION, by_context, -majority, distance, is_foreign

        repairer = Repairer(self.vetter.source, self.vetter.target)
        for pair in sorted((entry.pair for entry in entries), key=rank):
            target: str | None = pair.target
            if pair.source.split() != words:
                target = repairer.repair(text, pair.source, pair.target)
            elif pair.source != text:
                target = pair.target.strip()
            if target and "\n" not in text and ("\n" in target or "\r" in target):
                target = " ".join(target.split())  # one line in, one line out
            if target:
                yield target, pair

    def _search(
        self, texts: Sequence[str], least: float, effort: Effort, limit: int
    ) -> dict[int, list[Found]]:
        skeletons, candidates = self._skeletons(texts), dict[int, list[Found]]()
        for store in self._stores:
            scale = 1 + len(store.entries) // _PAIRS_FOR_EFFORT
            scaled = effort._replace(postings=effort.postings * scale)
            for at, similar in store.index.similar(skeletons, least, scaled).items():
                text = texts[at]
                for similarity, number in similar[: limit + 1] if skeletons[at] else ():
                    candidates.setdefault(at, []).extend(
                        Found(_score(text, pair.source, similarity), pair)
                        for pair, _ in self._group(store, number, text)
                    )
        for at, listed in candidates.items():
            listed.sort(key=lambda one: -one.similarity)  # stable, so corrections stay first
            distinct = {one.pair[:2]: one for one in reversed(listed)}
            candidates[at] = [one for one in listed if distinct[one.pair[:2]] is one][: limit + 1]
        is_sound = iter(self._are_sound([one.pair for some in candidates.values() for one in some]))
        sound = {at: [one for one in some if next(is_sound)] for at, some in candidates.items()}
        return {at: listed[:limit] for at, listed in sound.items() if listed}

    def _are_sound(self, pairs: Sequence[RawPair], to_serve: bool = False) -> list[bool]:
        """A correction is beyond doubt."""
        doubted = [pair for pair in pairs if pair.origin != CORRECTION]
        is_aligned = iter(self.vetter.are_aligned(doubted, to_serve))
        return [pair.origin == CORRECTION or next(is_aligned) for pair in pairs]


def _score(text: str, source: str, similarity: float) -> float:
    return 1.0 if text.split() == source.split() else min(similarity, _ALL_BUT_EXACT)


def _match(text: str, found: Found) -> Match:
    source, target, origin, *_ = found.pair
    new, old = split_words(text), split_words(source)
    steps = Levenshtein.opcodes([word.text for word in new], [word.text for word in old])
    differences = [
        Difference(
            _span(new, step.src_start, step.src_end), _span(old, step.dest_start, step.dest_end)
        )
        for step in steps
        if step.tag != "equal"
    ]
    return Match(round(found.similarity, 3), source, target, differences, origin)


def _span(words: Sequence[Word], first: int, stop: int) -> Span:
    """The characters of some words. Of none, the place where they would stand."""
    if first < stop:
        return words[first].start, words[stop - 1].stop
    at = words[first - 1].stop if first else 0
    return at, at
