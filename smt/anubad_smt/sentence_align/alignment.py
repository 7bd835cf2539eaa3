"""One pair of documents' alignment, and which parts of it can be trusted."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array

CONFIDENT = 0.8  # the posterior of a bead that the next round builds on
_NEIGHBOURS = 15  # sentences on either hand
_DENSE = 0.45  # the share of them that must be aligned
# Documents are related if this share of the shorter one aligns, or else so many sentences with
# such a mean score. Translations score 4 or more a bead, and chance about 1.
_MOSTLY, _PART, _STRONG = 0.6, 20, 2.0
_WIDEST_DOUBT = 800  # sentences on the shorter side of a stretch that is searched in full


class Bead(NamedTuple):
    """Sentences that translate each other, numbered through their documents from 0."""

    source: range
    target: range
    probability: float


class Alignment(NamedTuple):
    """The best path through a lattice. Each step is a bead or a gap."""

    path: Array  # int64 [node, side]
    probabilities: Array  # float64 [step]
    score: float

    @property
    def is_match(self) -> Array:
        """bool [step]: whether it has sentences on both sides."""
        matches: Array = np.diff(self.path, axis=0).min(axis=1) > 0
        return matches

    def beads(self) -> list[Bead]:
        """The beads that stand among others; none if the documents seem unrelated.

        Unrelated texts offer so many pairs of sentences that a few always look like translations.
        """
        (sources, targets), probabilities = self.path.T.tolist(), self.probabilities.tolist()
        beads = [
            Bead(range(*sources[n : n + 2]), range(*targets[n : n + 2]), probabilities[n])
            for n in np.flatnonzero(self.is_match & (self._aligned_share() >= _DENSE))
        ]
        aligned = sum(bead.probability * min(len(bead.source), len(bead.target)) for bead in beads)
        is_mostly_aligned = aligned >= _MOSTLY * min(sources[-1], targets[-1])
        has_aligned_part = aligned >= _PART and self.score >= _STRONG * len(beads)
        return beads if is_mostly_aligned or has_aligned_part else []

    def guide(self) -> Array:
        """The nodes for the next search to keep near.

        A band holds the whole rectangle between two of them. So where the path is in doubt, as it
        may be after a missing chapter, the search is free to find another.
        """
        is_sure = self.is_match & (self.probabilities > CONFIDENT)
        is_sure &= self._aligned_share() > CONFIDENT
        is_kept = np.append(True, is_sure)
        is_kept[-1] = True
        is_wide = np.diff(self.path[is_kept], axis=0).min(axis=1) > _WIDEST_DOUBT
        is_kept |= np.append(is_wide, False)[np.cumsum(is_kept) - 1]
        nodes: Array = self.path[is_kept]
        return nodes

    def _aligned_share(self) -> Array:
        """float64 [step]: how much of the text around it is aligned, on the side that has more."""
        shares = []
        for positions in self.path.T:
            aligned = np.repeat(self.probabilities * self.is_match, np.diff(positions))
            sums = np.append(0, np.cumsum(aligned))
            start = np.maximum(positions[:-1] - _NEIGHBOURS, 0)
            stop = np.minimum(positions[1:] + _NEIGHBOURS, positions[-1])
            shares.append((sums[stop] - sums[start]) / (stop - start))
        share: Array = np.maximum(*shares)
        return share
