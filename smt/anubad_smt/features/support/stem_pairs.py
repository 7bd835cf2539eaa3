"""Pairs of stems with their support, as the lexicon holds them while it is being learned."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array

NO_SUPPORT, FULL_SUPPORT = 0.3, 0.7  # between these, a word's cost falls from 1 to nothing


class StemPairs(NamedTuple):
    """Distinct pairs, sorted by the first stem and then by the second."""

    firsts: Array  # int32 [pair]
    seconds: Array  # int32 [pair]
    support: Array  # float32 [pair]

    def swapped(self) -> "StemPairs":
        """The same pairs, with the other language first."""
        order = np.argsort(self.seconds, kind="stable")
        return StemPairs(self.seconds[order], self.firsts[order], self.support[order])

    def look_up(self, keys: Array) -> Array:
        """The support of these packed pairs; 0 for one that is not here."""
        own = pack(self.firsts, self.seconds)
        at = np.searchsorted(own, keys).clip(max=len(own) - 1)
        support: Array = self.support[at] * (own[at] == keys)
        return support

    def raised(self, keys: Array, support: Array) -> "StemPairs":
        """With at least so much support for each of these distinct packed pairs."""
        is_higher = support > self.look_up(keys)
        keys = np.append(keys[is_higher], pack(self.firsts, self.seconds))
        keys, first = np.unique(keys, return_index=True)
        support = np.append(support[is_higher], self.support)[first]
        return StemPairs(*unpack(keys), support.astype(np.float32))


def pack(firsts: Array, seconds: Array) -> Array:
    """int64: one key for each pair of numbers, which sorts as the pair does."""
    keys: Array = firsts.astype(np.int64) << 32 | seconds
    return keys


def unpack(keys: Array) -> tuple[Array, Array]:
    """The int32 numbers that `pack` was given."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def distinct(keys: Array) -> Array:
    """Sorted, each once. Asking for the counts makes NumPy sort, which is faster than hashing."""
    found: Array = np.unique(keys, return_counts=True)[0]
    return found
