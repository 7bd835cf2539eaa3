"""Counting kinds of words on both sides of a phrase, for the features that want them to agree.

If every phrase keeps a count, so does the sentence, and the search needs no state for it. That is
how punctuation.py keeps marks and polarity.py keeps negations.
"""

from collections.abc import Callable, Sequence

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.features.batch import OptionBatch, PlacedOptions

NO_KIND, _NOT_SEEN = 0, -1
# Each kind's count has one byte of an int64, so one addition counts them all. NO_KIND has none.
ONE_OF_KIND = np.array([0, *(1 << 8 * kind for kind in range(1, 8))])

# From the counts in source and target, both int16 [phrase, kind], to each column's faults.
Faults = Callable[[Array, Array], Sequence[Array]]


class TargetKinds:
    """The kind of each target word, from 1 to 7, found when first needed. Threads may share it."""

    def __init__(self, kind_of: Callable[[str], int], vocabulary_size: int) -> None:
        self._kind_of, self._kinds = kind_of, np.full(vocabulary_size, _NOT_SEEN, np.int8)

    def count(self, batch: OptionBatch) -> Array:
        """int64 [option]: the packed counts of its target phrase."""
        ids, words = batch.targets.values, batch.vocabulary.words
        is_new = ids >= len(self._kinds)
        kinds = self._kinds.take(ids, mode="clip")
        if unseen := list({*ids[(kinds == _NOT_SEEN) & ~is_new].tolist()}):
            self._kinds[unseen] = [self._kind_of(words[at]) for at in unseen]
            kinds = self._kinds.take(ids, mode="clip")
        if batch.new_words:
            new_kinds = np.array(list(map(self._kind_of, batch.new_words)), np.int8)
            kinds[is_new] = new_kinds[ids[is_new] - len(self._kinds)]
        counts = _running_counts(kinds).take(batch.targets.offsets)
        return counts[1:] - counts[:-1]


def charge_faults(
    batch: OptionBatch, source_kinds: Array, target_counts: Array, faults: Faults
) -> Callable[[PlacedOptions], Array]:
    """A feature's `in_place`: -1 for each fault. A forced phrase has no rival, and has none."""
    before = _running_counts(source_kinds)

    def in_place(placed: PlacedOptions) -> Array:
        source = before.take(placed.stop) - before.take(placed.start)
        target = target_counts.take(placed.option)
        counted = np.flatnonzero((source | target != 0) & ~batch.is_forced.take(placed.start))
        columns = faults(_unpack(source[counted]), _unpack(target[counted]))
        values = np.zeros((len(source), len(columns)), np.float32)
        values[counted] = 0.0 - np.array(columns).T
        return values

    return in_place


def _running_counts(kinds: Array) -> Array:
    """The sums may wrap around, but their differences over a phrase are exact."""
    return offsets_of(ONE_OF_KIND.take(kinds))


def _unpack(counts: Array) -> Array:
    return counts.astype("<i8").view(np.uint8).reshape(-1, 8).astype(np.int16)
