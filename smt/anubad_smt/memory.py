"""Phrases learned from corrections, usable at once beside the trained table.

A corrected pair is aligned with the model's own aligner and kept whole. A phrase's translations
are extracted only when a sentence asks for it, from its latest occurrences (Lopez 2008; Denkowski
et al. 2014), so thousands of corrections cost little to load and undoing one leaves no residue.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.bitext import encode_bitext
from anubad_corpora.cleaning import MAX_TOKENS
from anubad_smt.align.aligner import AlignerSettings, align, load_aligner
from anubad_smt.decode.candidates import Suggestion

LEARNED = "learned"
Words = tuple[str, ...]
Option = tuple[Words, list[float]]  # a target and its table scores

_LONGEST = 7
_SAMPLE = 20  # occurrences of a phrase
_KEPT = 4  # translations of a phrase
_LINKING = AlignerSettings(threshold=0.3)
_LINKED_WORD, _UNLINKED_WORD = -0.7, -4.0  # stand-ins for a word's log lexical weight
_load_aligner = lru_cache(maxsize=4)(load_aligner)


class Lesson(NamedTuple):
    source: str  # tokens
    target: str
    links: str  # two characters each: the codes are a source and a target position


@dataclass(frozen=True)
class Memory:
    aligner: Path | None = None  # without one, as in an imported model, nothing is learned
    lessons: Sequence[Lesson] = ()  # oldest first

    def adding(self, sources: Sequence[str], targets: Sequence[str]) -> "Memory":
        """A memory with one more lesson for each pair. This one stays as it is, for its readers."""
        if self.aligner is None:
            return self
        pairs = list(zip(sources, targets, strict=True))
        usable = [p for p in pairs if all(s and s.count(" ") < 2 * MAX_TOKENS for s in p)]
        links = {}
        if usable:
            bitext = encode_bitext(*zip(*usable, strict=True))
            rows = align(_load_aligner(self.aligner), bitext, _LINKING).tolist()
            for pair, row in zip(usable, rows, strict=True):
                links[pair] = "".join(chr(link >> 16) + chr(link & 0xFFFF) for link in row)
        added = [Lesson(*p, links[p]) if p in links else Lesson("", "", "") for p in pairs]
        return replace(self, lessons=[*self.lessons, *added])

    @cached_property
    def phrases(self) -> "Concordance | None":
        return Concordance(self.lessons) if self.lessons else None

    def suggest(self, words: Sequence[str], table_scores: int) -> list[Suggestion]:
        suggestions = []
        for start in range(len(words) if self.phrases else 0):
            for stop in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                options = self.phrases and self.phrases.options(tuple(words[start:stop]))
                if options is None:  # then no longer phrase occurs either
                    break
                for target, scores in options:
                    scores = scores + [0.0] * (table_scores - len(scores))
                    suggestions.append(Suggestion(start, stop, target, scores, LEARNED))
        return suggestions


class Concordance:
    """Finds phrases in the lessons, and what they became there."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        self._holding: dict[str, list[int]] = defaultdict(list)  # word -> lessons
        for number, lesson in enumerate(lessons):
            for word in set(lesson.source.split(" ")):
                self._holding[word].append(number)
        self._padded = [f" {lesson.source} " for lesson in lessons]
        self.options = lru_cache(1 << 17)(self._options)

    def _options(self, phrase: Words) -> list[Option] | None:
        """None if the phrase does not occur."""
        seen: Counter[tuple[Words, int, int]] = Counter()
        occurrences = 0
        for lesson, start in self._occurrences(phrase):
            occurrences += 1
            seen.update(extract(lesson, start, start + len(phrase)))
            if occurrences == _SAMPLE:
                break
        options = []
        for (target, loose_source, loose_target), count in seen.most_common(_KEPT):
            share = math.log(count / (occurrences + 1))
            lexical = _lexical(len(phrase), loose_source), _lexical(len(target), loose_target)
            options.append((target, [share, lexical[0], share, lexical[1]]))
        return options if occurrences else None

    def _occurrences(self, phrase: Words) -> Iterator[tuple[Lesson, int]]:
        """Newest first, with the position of the phrase's first word."""
        sought = f" {' '.join(phrase)} "
        for number in reversed(min((self._holding.get(word, []) for word in phrase), key=len)):
            if (at := self._padded[number].find(sought)) >= 0:
                yield self._lessons[number], self._padded[number].count(" ", 0, at)


def extract(lesson: Lesson, start: int, stop: int) -> list[tuple[Words, int, int]]:
    """The tightest target that is consistent with a source span, if there is one.

    It comes with the numbers of unlinked words on each side.
    """
    links = list(zip(map(ord, lesson.links[::2]), map(ord, lesson.links[1::2]), strict=True))
    inside = [(source, target) for source, target in links if start <= source < stop]
    if not inside:
        return []
    sources, targets = map(set, zip(*inside, strict=True))
    first, last = min(targets), max(targets)
    if last - first >= _LONGEST or len(inside) < sum(first <= to <= last for _, to in links):
        return []
    words = tuple(lesson.target.split(" ")[first : last + 1])
    return [(words, stop - start - len(sources), len(words) - len(targets))]


def _lexical(words: int, unlinked: int) -> float:
    return (words - unlinked) * _LINKED_WORD + unlinked * _UNLINKED_WORD
