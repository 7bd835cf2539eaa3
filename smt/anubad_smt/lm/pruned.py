"""Filling in a pruned ARPA model, so that it can be compiled.

Its n-grams come in any order, and pruning may have removed an n-gram's context or its suffix.
The automaton needs both, so they are put back as blanks: n-grams with the very probability that
backing off would give them, and no back-off cost of their own. For example, a file may list
"a b c" but not "a b". The state for "a b" is the only way to reach "a b c", so "a b" is added,
with probability backoff(a) * p(b).
"""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.hashing import FREE, home_slot, mix, next_slot
from anubad_smt.kernels.jit import kernel
from anubad_smt.lm.ngrams import NGrams


class NGramList:
    """Collects n-grams. Every word needs a unigram; of two equal n-grams, the later counts."""

    def __init__(self, expected: list[int]) -> None:
        """`expected` gives each order's size, as a hint."""
        self.numberings = [_Numbering(count) for count in expected]
        self.scored: list[list[tuple[Array, Array]]] = [[] for _ in expected]

    def add(self, words: Array, scores: Array) -> None:
        """`words` is int32 [n-gram, n]; `scores` holds each one's log probability and back-off."""
        ids = np.ascontiguousarray(words[:, 0])
        for place in range(1, words.shape[1]):
            ids = self.numberings[place].number(ids, words[:, place])
        self.scored[words.shape[1] - 1].append((ids, scores))

    def orders(self, vocabulary_size: int) -> list[NGrams]:
        """The finished model, blanks included. This empties the list."""
        words = np.arange(vocabulary_size, dtype=np.int32)
        self.numberings[0].number(np.zeros_like(words), words)
        orders: list[NGrams] = []
        for suffix in self._suffixes():
            context, word = self.numberings.pop(0).pairs(0)
            probability = np.full(len(word), np.nan, np.float32)
            backoff = np.zeros(len(word), np.float32)
            for ids, scores in self.scored.pop(0):
                probability[ids], backoff[ids] = scores.T
            if orders:
                blanks, below = np.flatnonzero(np.isnan(probability)), orders[-1]
                probability[blanks] = (
                    below.backoff[context[blanks]] + below.probability[suffix[blanks]]
                )
            orders.append(NGrams(context, word, suffix, probability, backoff))
        return orders

    def _suffixes(self) -> list[Array]:
        """An n-gram's suffix is its context's suffix and its last word."""
        suffixes = [np.zeros(0, np.int32) for _ in self.numberings]
        suffixes[0] = np.zeros(self.numberings[0].size, np.int32)
        for longest in range(1, len(suffixes)):
            for level in range(longest, 0, -1):  # a new blank needs a suffix in its turn
                context, word = self.numberings[level].pairs(len(suffixes[level]))
                if len(word):
                    found = self.numberings[level - 1].number(suffixes[level - 1][context], word)
                    suffixes[level] = np.concatenate([suffixes[level], found])
        return suffixes


class _Numbering:
    """Numbers (context, word) pairs in order of first sight, by linear probing."""

    def __init__(self, expected: int) -> None:
        self.expected, self.size = expected, 0
        self.keys, self.slots = np.empty(0, np.int64), np.empty(0, np.int32)

    def number(self, contexts: Array, words: Array) -> Array:
        """The number of each pair. A new pair gets the next one."""
        keys, ids = contexts.astype(np.int64) << 32 | words, np.empty(len(words), np.int32)
        done = 0
        while done < len(keys):
            if self.size == len(self.keys):
                self._grow()
            more, self.size = _number(self.slots, self.keys, self.size, keys[done:], ids[done:])
            done += more
        return ids

    def pairs(self, start: int) -> tuple[Array, Array]:
        """The contexts and the words of the pairs from number `start` on."""
        keys = self.keys[start : self.size]
        return (keys >> 32).astype(np.int32), keys.astype(np.int32)

    def _grow(self) -> None:
        # The ARPA header's count may be wrong, so allocate at most 16 times the n-grams so far.
        known, room = self.keys, max(2 * self.size, min(self.expected, 16 * self.size)) + 1024
        self.keys, self.slots = np.empty(room, np.int64), np.full(2 * room, FREE, np.int32)
        _number(self.slots, self.keys, 0, known, np.empty(len(known), np.int32))


@kernel
def _number(slots: Array, known: Array, size: int, keys: Array, ids: Array) -> tuple[int, int]:
    """Return how many keys were numbered before `known` filled up, and its new size."""
    for index in range(len(keys)):
        slot = home_slot(mix(keys[index]), len(slots))
        while slots[slot] != FREE and known[slots[slot]] != keys[index]:
            slot = next_slot(slot, len(slots))
        if slots[slot] == FREE:
            if size == len(known):
                return index, size
            slots[slot], known[size] = size, keys[index]
            size += 1
        ids[index] = slots[slot]
    return len(keys), size
