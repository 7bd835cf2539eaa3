"""Future cost: the best score that the untranslated words could earn, ignoring their order.

Coverage is the first untranslated position, `gap`, and a 64-bit window of the positions from
there on. Every hole in the window is shorter than the distortion limit, so a narrow table and the
cost of each sentence tail are enough, and the work is linear in the length of the sentence.

The jumps that must still be made are charged too: back to the gap, and over each island of
translated words. Each costs distortion, and the monotone orientation of the phrases at its ends.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.features.standard import jump_in_kernel
from anubad_smt.kernels.jit import inline, trailing_zeros

MAX_DISTORTION = 62  # the window must hold a jump this long, and stay clear of the sign bit


class FutureCosts(NamedTuple):
    hole: Array  # float64 [start, length up to the distortion limit]
    tail: Array  # float64 [start]: from there to the end of the sentence
    entering: Array  # float64 [position]: the price of jumping to this word
    leaving: Array  # float64 [position]: and of jumping from it


def future_cost_table(longest_sentence: int, distortion_limit: int) -> FutureCosts:
    rows = longest_sentence + 1
    return FutureCosts(np.empty((rows, distortion_limit + 1)), *np.empty((3, rows)))


@inline
def estimate_future_costs(
    lattice: ScoredOptions, offset: int, words: int, costs: FutureCosts
) -> None:
    """Fill `costs` for the sentence of `words` words at position `offset` of the batch."""
    costs.tail[words] = costs.hole[words, 0] = costs.entering[words] = 0
    for start in range(words - 1, -1, -1):
        widest = min(costs.hole.shape[1] - 1, words - start)
        costs.tail[start] = -np.inf
        costs.entering[start] = costs.leaving[start] = 0
        for width in range(widest + 1):
            costs.hole[start, width] = -np.inf if width else 0
        for length in range(1, min(len(lattice.first_span), words - start) + 1):
            first_span = lattice.first_span[length - 1]
            for span in lattice.spans[first_span[offset + start] : first_span[offset + start + 1]]:
                estimate, stop = span.estimate, start + length
                if length == 1:
                    costs.entering[start], costs.leaving[start] = span.entering, span.leaving
                costs.tail[start] = max(costs.tail[start], estimate + costs.tail[stop])
                for width in range(length, widest + 1):
                    rest = costs.hole[stop, width - length]
                    costs.hole[start, width] = max(costs.hole[start, width], estimate + rest)


@inline
def future_cost(costs: FutureCosts, gap: int, window: int, stop: int, distortion: float) -> float:
    """For an unfinished hypothesis whose last phrase ends at `stop`."""
    jumped = abs(jump_in_kernel(stop, gap))
    total = -costs.entering[np.uint32(gap)] * (jumped > 0)
    while window:
        hole = trailing_zeros(window)
        island = trailing_zeros(~(window >> hole))
        total += costs.hole[np.uint32(gap), np.uint32(hole)]
        total -= costs.leaving[np.uint32(gap + hole - 1)]
        gap, window, jumped = gap + hole + island, window >> hole + island, jumped + island
        total -= costs.entering[np.uint32(gap)]
    return total + costs.tail[np.uint32(gap)] - distortion * jumped  # type: ignore[no-any-return]


@inline
def cover(gap: int, window: int, start: int, length: int) -> tuple[int, int]:
    """Return the coverage after translating a span that is still free."""
    if start > gap:
        return gap, window | ((1 << length) - 1) << (start - gap)
    window >>= min(length, 63)
    passed = trailing_zeros(~window)
    return gap + length + passed, window >> passed
