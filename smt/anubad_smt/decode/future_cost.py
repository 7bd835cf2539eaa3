"""Future cost: the best score that the untranslated words could earn, ignoring their order.

Coverage is the first untranslated position, `gap`, and a 64-bit window of the positions from
there on. Every hole in the window is shorter than the distortion limit, so a narrow table and the
cost of each sentence tail are enough, and the work is linear in the length of the sentence.

Each island of translated words after a hole will have to be jumped over, and is charged for that.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array
from anubad_smt.decode.features import BACKWARD, DISTORTION, FORWARD
from anubad_smt.decode.options import Lattice
from anubad_smt.jit import inline, trailing_zeros
from anubad_smt.phrases.extract import DISCONTINUOUS

MAX_DISTORTION = 62  # the window must hold a jump this long, and stay clear of the sign bit
_SURPRISE_OF_A_JUMP = 0.3  # the log probability that it loses to a phrase's best orientation


class FutureCosts(NamedTuple):
    hole: Array  # float64 [start, length up to the distortion limit]
    tail: Array  # float64 [start]: from there to the end of the sentence
    per_island: float
    per_word: float  # of an island


def future_cost_table(longest_sentence: int, distortion_limit: int, weights: Array) -> FutureCosts:
    rows = longest_sentence + 1
    turns = weights[BACKWARD + DISCONTINUOUS] + weights[FORWARD + DISCONTINUOUS]
    jumping = float(_SURPRISE_OF_A_JUMP * turns), float(weights[DISTORTION])
    return FutureCosts(np.empty((rows, distortion_limit + 1)), np.empty(rows), *jumping)


@inline
def estimate_future_costs(lattice: Lattice, offset: int, words: int, costs: FutureCosts) -> None:
    """Fill `costs` for the sentence of `words` words at position `offset` of the batch."""
    costs.tail[words] = costs.hole[words, 0] = 0
    for start in range(words - 1, -1, -1):
        widest = min(costs.hole.shape[1] - 1, words - start)
        costs.tail[start] = -np.inf
        for width in range(widest + 1):
            costs.hole[start, width] = -np.inf if width else 0
        for length in range(1, min(len(lattice.first_span), words - start) + 1):
            first_span = lattice.first_span[length - 1]
            for span in range(first_span[offset + start], first_span[offset + start + 1]):
                estimate, stop = lattice.spans[span].estimate, start + length
                costs.tail[start] = max(costs.tail[start], estimate + costs.tail[stop])
                for width in range(length, widest + 1):
                    rest = costs.hole[stop, width - length]
                    costs.hole[start, width] = max(costs.hole[start, width], estimate + rest)


@inline
def future_cost(costs: FutureCosts, gap: int, window: int) -> float:
    total = 0.0
    while window:
        hole = trailing_zeros(window)
        island = trailing_zeros(~(window >> hole))
        total += costs.hole[np.uint32(gap), np.uint32(hole)]
        total -= costs.per_island + costs.per_word * island
        gap, window = gap + hole + island, window >> hole + island
    return total + costs.tail[np.uint32(gap)]  # type: ignore[no-any-return]


@inline
def cover(gap: int, window: int, start: int, length: int) -> tuple[int, int]:
    """Return the coverage after translating a span that is still free."""
    if start > gap:
        return gap, window | ((1 << length) - 1) << (start - gap)
    window >>= min(length, 63)
    passed = trailing_zeros(~window)
    return gap + length + passed, window >> passed
