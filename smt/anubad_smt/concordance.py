"""Finding a phrase in a few aligned sentence pairs, and what it became there.

Nothing is extracted until a phrase is asked for (Lopez 2008), so thousands of pairs cost little
to load, and taking one away leaves no residue.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Words = tuple[str, ...]

LONGEST = 7  # words, on either side


class Lesson(NamedTuple):
    """An aligned pair. It is all strings, which are the quickest thing to save and load."""

    source: str  # tokens
    target: str
    links: str  # two characters each, whose codes are a source and a target position


class Rendering(NamedTuple):
    target: Words
    loose_source: int  # how many words have no link
    loose_target: int


class Concordance:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        self._padded = [f" {lesson.source} " for lesson in lessons]
        self._holding: dict[str, list[int]] = defaultdict(list)  # word -> lessons
        for number, lesson in enumerate(lessons):
            for word in set(lesson.source.split(" ")):
                self._holding[word].append(number)

    def occurrences(self, phrase: Words) -> Iterator[tuple[Lesson, int]]:
        """Each lesson that has the phrase, newest first, with the position of its first word."""
        sought = f" {' '.join(phrase)} "
        for number in reversed(min((self._holding.get(word, []) for word in phrase), key=len)):
            if (at := self._padded[number].find(sought)) >= 0:
                yield self._lessons[number], self._padded[number].count(" ", 0, at)


def extract(lesson: Lesson, start: int, stop: int) -> Rendering | None:
    """The tightest target that is consistent with a source span, if there is one.

    A whole source needs no links: the user has said what it means.
    """
    if stop - start > lesson.source.count(" "):
        return Rendering(tuple(lesson.target.split(" ")), 0, 0)
    links = list(zip(map(ord, lesson.links[::2]), map(ord, lesson.links[1::2]), strict=True))
    inside = [(source, target) for source, target in links if start <= source < stop]
    if not inside:
        return None
    sources, targets = map(set, zip(*inside, strict=True))
    first, last = min(targets), max(targets)
    if last - first >= LONGEST or len(inside) < sum(first <= to <= last for _, to in links):
        return None
    words = tuple(lesson.target.split(" ")[first : last + 1])
    return Rendering(words, stop - start - len(sources), len(words) - len(targets))
