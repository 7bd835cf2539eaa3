"""Corpus cleaning: which training pairs to drop, and why."""

from collections import Counter

import numpy as np

from anubad_corpora.core.ragged import Array

MAX_TOKENS = 100
MAX_RATIO = 9

SOUND, EMPTY, LONG, UNEVEN, HELD_OUT = range(5)
REASONS = {
    EMPTY: "an empty side",
    LONG: f"over {MAX_TOKENS} tokens",
    UNEVEN: f"one side over {MAX_RATIO} times the other",
    HELD_OUT: "also in dev or test",
}
LINES_NAMED = 5


def find_faults(measures: Array) -> Array:
    """Each pair's first fault of length, or SOUND."""
    shorter, longer = measures["length"].min(axis=1), measures["length"].max(axis=1)
    tests = [shorter == 0, longer > MAX_TOKENS, longer > MAX_RATIO * shorter]
    return np.select(tests, [EMPTY, LONG, UNEVEN], SOUND)


def shares_a_line(measures: Array, others: Array) -> Array:
    """Whether each pair has the source or the target of one of the others."""
    found = np.zeros(len(measures), bool)
    for side in (0, 1):
        has_text = measures["length"][:, side] > 0
        found |= has_text & np.isin(measures["key"][:, side], others["key"][:, side])
    return found


class FaultCounts:
    """How many pairs have each fault, and where the first few are."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first: dict[str, list[tuple[str, int]]] = {}

    def add(self, reason: str, place: str, line: int) -> None:
        """Count one pair, at a line of a file or sheet."""
        self.counts[reason] += 1
        if self.counts[reason] <= LINES_NAMED:
            self._first.setdefault(reason, []).append((place, line))

    def where(self, reason: str) -> str:
        """The first places with the fault, such as "a.tsv, line 3, 8; b.po, line 40, ..."."""
        places: dict[str, list[str]] = {}
        for place, line in self._first.get(reason, []):
            places.setdefault(place, []).append(str(line))
        named = "; ".join(f"{place}, line {', '.join(lines)}" for place, lines in places.items())
        return f"{named}, ..." if self.counts[reason] > LINES_NAMED else named
