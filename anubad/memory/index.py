"""Finding the skeletons within a small edit distance of another, among millions.

An edit spoils at most two of a sentence's bigrams, so a close match shares many of them (the
q-gram lemma: Ukkonen 1992). An inverted index gives the skeletons that share the query's rarest
bigrams, and only the few that share most are compared in full. A whole batch is searched at once.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from anubad.memory.words import hash_text
from anubad_corpora.core.ragged import Array, offsets_of, ranges

_BOUNDARY = "\n"  # stands before and after each skeleton, so that its ends make bigrams too
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_LOW = (1 << 32) - 1
_BUILT_AT_ONCE = 1 << 20  # bigrams
_SEARCHED_AT_ONCE = 1 << 18  # postings
_FIRST_SHORT, _SHORT_CODES = 0x80, 0xD800 - 0x80  # between ASCII and the surrogates


class Effort(NamedTuple):
    """How hard to look for each query."""

    postings: int  # the most to read
    compared: int  # the most skeletons to compare in full


class Similar(NamedTuple):
    """A skeleton that was found."""

    similarity: float  # 1 - edit distance / the longer one's length
    number: int


class SkeletonIndex(NamedTuple):
    """Distinct skeletons, numbered in the order of their hashes. It is all arrays, for mapping."""

    hashes: Array  # uint64 [skeleton]
    text: Array  # uint16: the code points of all, each after a boundary; see `_pack`
    starts: Array  # uint32 [skeleton + 1]: where each one's boundary is
    buckets: Array  # uint32 [hash of a bigram + 1], into `postings`
    postings: Array  # uint32: skeletons

    @classmethod
    def build(cls, skeletons: Sequence[str]) -> tuple[Self, Array]:
        """The index, and each of these skeletons' number in it."""
        hashes, firsts, numbers = np.unique(_hashes(skeletons), True, True)
        text, starts = _pack([skeletons[at] for at in firsts.tolist()])
        size = 1 + len(text) // 2
        keys = np.repeat(np.arange(len(hashes), dtype=np.int64), np.diff(starts))
        for at in range(0, len(keys), _BUILT_AT_ONCE):
            stop = at + _BUILT_AT_ONCE
            keys[at:stop] |= _bigrams(text[at : stop + 1], size) << 32
        keys.sort()
        postings = keys.astype(np.uint32)
        keys >>= 32
        buckets = offsets_of(np.bincount(keys, minlength=size)).astype(np.uint32)
        return cls(hashes, text, starts.astype(np.uint32), buckets, postings), numbers

    def find(self, skeletons: Sequence[str]) -> list[int]:
        """Each skeleton's number, or -1."""
        if not len(self.hashes):
            return [-1] * len(skeletons)
        wanted = _hashes(skeletons)
        numbers = self.hashes.searchsorted(wanted)
        found = np.where(self.hashes.take(numbers, mode="clip") == wanted, numbers, -1)
        return list(found.tolist())

    def similar(
        self, skeletons: Sequence[str], least: float, effort: Effort
    ) -> dict[int, list[Similar]]:
        """By the position of each query that has any: those at least so similar, best first."""
        found: dict[int, list[Similar]] = {}
        step = max(1, _SEARCHED_AT_ONCE // effort.postings)
        for first in range(0, len(skeletons), step):
            text, starts = _pack(skeletons[first : first + step])
            queries, numbers = self._candidates(text, starts, least, effort)
            wanted = _unpack(text[:-1])
            pairs = zip((first + queries).tolist(), numbers.tolist(), strict=True)
            for (at, number), other in zip(pairs, self._skeletons(numbers), strict=True):
                similarity = Levenshtein.normalized_similarity(wanted[at - first], other)
                if round(similarity, 6) >= least:
                    found.setdefault(at, []).append(Similar(similarity, number))
        for listed in found.values():
            listed.sort(reverse=True)
        return found

    def _candidates(
        self, text: Array, starts: Array, least: float, effort: Effort
    ) -> tuple[Array, Array]:
        """Pairs of a query's position and the number of a skeleton that is worth comparing."""
        lengths = np.diff(starts) - 1
        query = np.repeat(np.arange(len(lengths)), lengths + 1)
        bucket = _bigrams(text, len(self.buckets) - 1)
        firsts = self.buckets[bucket].astype(np.int64)
        sizes = self.buckets[bucket + 1] - firsts
        rarest_first = np.argsort(query << 32 | sizes)
        firsts, sizes = firsts[rarest_first], sizes[rarest_first]
        before = offsets_of(sizes)
        read = (effort.postings - before[:-1] + before[starts[query]]).clip(0, sizes)
        keys = np.repeat(query << 32, read) | self.postings[ranges(firsts, read)]
        keys, shared = np.unique(keys, return_counts=True)

        # The lemma bounds what a match shares of the bigrams that were read in full.
        whole = np.bincount(query, read == sizes, len(lengths))
        spoiled = 2 * np.floor(lengths * (1 - least) / least + 1e-6)
        needed = np.maximum(whole - spoiled, 1 + (whole >= 6))
        is_kept = shared >= needed[keys >> 32]
        query, number, shared = keys[is_kept] >> 32, keys[is_kept] & _LOW, shared[is_kept]
        own = lengths[query]
        other = self.starts[number + 1].astype(np.int64) - self.starts[number] - 1
        longer = np.maximum(own, other)
        likeness = np.minimum(shared / (longer + 2), 0.999)
        kept = np.flatnonzero(np.minimum(own, other) + 1e-6 >= least * longer)
        kept = kept[np.argsort(query[kept] - likeness[kept], kind="stable")]
        query, number = query[kept], number[kept]
        is_best = np.arange(len(query)) - query.searchsorted(query) < effort.compared
        return query[is_best], number[is_best]

    def _skeletons(self, numbers: Array) -> list[str]:
        starts = self.starts[numbers].astype(np.int64)
        return _unpack(self.text[ranges(starts, self.starts[numbers + 1] - starts)])


def _hashes(skeletons: Sequence[str]) -> Array:
    return np.fromiter(map(hash_text, skeletons), np.uint64, len(skeletons))


def _pack(skeletons: Sequence[str]) -> tuple[Array, Array]:
    """The code points of the skeletons between boundaries, and where the boundaries are.

    Code points are folded into two bytes. So about one pair of different words in 55,000 counts as
    equal in a similarity, though never in `find`.
    """
    text = np.frombuffer(_BOUNDARY.join(["", *skeletons, ""]).encode("utf-32-le"), "<u4")
    text = np.where(text < _FIRST_SHORT, text, _FIRST_SHORT + text % _SHORT_CODES).astype("<u2")
    return text, np.flatnonzero(text == ord(_BOUNDARY))


def _unpack(text: Array) -> list[str]:
    """The skeletons of a packed text, in which each follows a boundary."""
    return text.tobytes().decode("utf-16-le").split(_BOUNDARY)[1:]


def _bigrams(text: Array, buckets: int) -> Array:
    """int64 [character - 1]: the bucket of the bigram that starts there."""
    hashes = (text[:-1].astype(np.uint64) << np.uint64(21) | text[1:]) * _MULTIPLIER
    hashes = (hashes ^ hashes >> np.uint64(29)) * _MULTIPLIER >> np.uint64(32)
    found: Array = (hashes * np.uint64(buckets) >> np.uint64(32)).astype(np.int64)
    return found
