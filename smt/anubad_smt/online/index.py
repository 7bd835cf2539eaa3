"""On-demand phrase extraction from the aligned sentence pairs that users have corrected.

Nothing is extracted until a phrase is asked for (Lopez 2008), so thousands of pairs cost little
to load, and taking one away leaves no residue.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from anubad_corpora.core.engine import AlignedPair

Words = tuple[str, ...]

LONGEST = 7  # words, on either side


class ExtractedPhrase(NamedTuple):
    """The target side of a phrase pair found in a correction."""

    target: Words
    unlinked_source: int  # how many words have no link
    unlinked_target: int


class PhraseIndex:
    """An inverted index from words to sentence pairs, for finding source phrases."""

    def __init__(self, pairs: Sequence[AlignedPair]) -> None:
        self._pairs = pairs
        self._padded = [f" {pair.source} " for pair in pairs]
        self._pairs_with: dict[str, list[int]] = defaultdict(list)  # by word
        for number, pair in enumerate(pairs):
            for word in set(pair.source.split(" ")):
                self._pairs_with[word].append(number)

    def occurrences(self, phrase: Words) -> Iterator[tuple[AlignedPair, int]]:
        """Each pair that has the phrase, newest first, with the position of its first word."""
        sought = f" {' '.join(phrase)} "
        for number in reversed(min((self._pairs_with.get(word, []) for word in phrase), key=len)):
            if (at := self._padded[number].find(sought)) >= 0:
                yield self._pairs[number], self._padded[number].count(" ", 0, at)


def extract(pair: AlignedPair, start: int, stop: int) -> ExtractedPhrase | None:
    """The tightest target that is consistent with a source span, if there is one.

    A whole source needs no links: the user has said what it means.
    """
    if stop - start > pair.source.count(" "):
        return ExtractedPhrase(tuple(pair.target.split(" ")), 0, 0)
    targets_of, sources_of, words = unpack(pair)
    targets = set().union(*targets_of[start:stop])
    if not targets:
        return None
    first, last = min(targets), max(targets)
    if last - first >= LONGEST:
        return None
    if not all(start <= at < stop for sources in sources_of[first : last + 1] for at in sources):
        return None
    unlinked_source = targets_of[start:stop].count([])
    return ExtractedPhrase(
        words[first : last + 1], unlinked_source, last + 1 - first - len(targets)
    )


def encode_links(links: Iterable[tuple[int, int]]) -> str:
    """Links as `AlignedPair` holds them: a character for each source and each target position."""
    return "".join(chr(source) + chr(target) for source, target in links)


def decode_links(links: str) -> Iterator[tuple[int, int]]:
    """The inverse of `encode_links`."""
    return zip(map(ord, links[::2]), map(ord, links[1::2]), strict=True)


@lru_cache(1 << 14)
def unpack(pair: AlignedPair) -> tuple[list[list[int]], list[list[int]], Words]:
    """Each source word's links, each target word's links, and the target words."""
    words = tuple(pair.target.split(" "))
    targets_of: list[list[int]] = [[] for _ in pair.source.split(" ")]
    sources_of: list[list[int]] = [[] for _ in words]
    for source, target in decode_links(pair.links):
        targets_of[source].append(target)
        sources_of[target].append(source)
    return targets_of, sources_of, words
