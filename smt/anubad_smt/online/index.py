"""Finding a phrase in a few aligned sentence pairs, and what it became there.

Nothing is extracted until a phrase is asked for (Lopez 2008), so thousands of pairs cost little
to load, and taking one away leaves no residue.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from anubad_corpora.core.engine import AlignedPair

Words = tuple[str, ...]

LONGEST = 7  # words, on either side


class ExtractedPhrase(NamedTuple):
    target: Words
    loose_source: int  # how many words have no link
    loose_target: int


class PhraseIndex:
    def __init__(self, lessons: Sequence[AlignedPair]) -> None:
        self._lessons = lessons
        self._padded = [f" {lesson.source} " for lesson in lessons]
        self._holding: dict[str, list[int]] = defaultdict(list)  # word -> lessons
        for number, lesson in enumerate(lessons):
            for word in set(lesson.source.split(" ")):
                self._holding[word].append(number)

    def occurrences(self, phrase: Words) -> Iterator[tuple[AlignedPair, int]]:
        """Each lesson that has the phrase, newest first, with the position of its first word."""
        sought = f" {' '.join(phrase)} "
        for number in reversed(min((self._holding.get(word, []) for word in phrase), key=len)):
            if (at := self._padded[number].find(sought)) >= 0:
                yield self._lessons[number], self._padded[number].count(" ", 0, at)


def extract(lesson: AlignedPair, start: int, stop: int) -> ExtractedPhrase | None:
    """The tightest target that is consistent with a source span, if there is one.

    A whole source needs no links: the user has said what it means.
    """
    if stop - start > lesson.source.count(" "):
        return ExtractedPhrase(tuple(lesson.target.split(" ")), 0, 0)
    targets_of, sources_of, words = _unpack(lesson)
    targets = set().union(*targets_of[start:stop])
    if not targets:
        return None
    first, last = min(targets), max(targets)
    if last - first >= LONGEST:
        return None
    if not all(start <= at < stop for own in sources_of[first : last + 1] for at in own):
        return None
    loose_source = targets_of[start:stop].count([])
    return ExtractedPhrase(words[first : last + 1], loose_source, last + 1 - first - len(targets))


@lru_cache(1 << 14)
def _unpack(lesson: AlignedPair) -> tuple[list[list[int]], list[list[int]], Words]:
    """Each source word's links, each target word's links, and the target words."""
    words = tuple(lesson.target.split(" "))
    targets_of: list[list[int]] = [[] for _ in lesson.source.split(" ")]
    sources_of: list[list[int]] = [[] for _ in words]
    for source, target in zip(
        map(ord, lesson.links[::2]), map(ord, lesson.links[1::2]), strict=True
    ):
        targets_of[source].append(target)
        sources_of[target].append(source)
    return targets_of, sources_of, words
