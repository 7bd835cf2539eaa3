"""Future cost: the best score that the untranslated words could earn (Koehn 2010, section 6.3.3).

The untranslated words are holes between islands of translated ones, and then the sentence's tail.
Every hole is shorter than the distortion limit, so a narrow table and the cost of each tail are
enough, and the work is linear in the length of the sentence.

The jumps that must still be made are charged too: back to the first uncovered word, and over each
island. Each costs distortion, and the monotone orientation of the phrases at its ends.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.features.standard import jump_in_kernel
from anubad_smt.kernels.instructions import trailing_zeros
from anubad_smt.kernels.jit import inline


class FutureCosts(NamedTuple):
    """The future cost table of the sentence being searched."""

    hole: Array  # float64 [start, length up to the distortion limit]
    tail: Array  # float64 [start]: from there to the end of the sentence
    entering: Array  # float64 [position]: the price of jumping to this word
    leaving: Array  # float64 [position]: and of jumping from it


def future_cost_table(longest_sentence: int, distortion_limit: int) -> FutureCosts:
    """An empty table, which each sentence of a batch fills in turn."""
    rows = longest_sentence + 1
    return FutureCosts(np.empty((rows, distortion_limit + 1)), *np.empty((3, rows)))


@inline
def estimate_future_costs(
    scored: ScoredOptions, offset: int, words: int, costs: FutureCosts
) -> None:
    """Fill `costs` for the sentence of `words` words at position `offset` of the batch.

    From right to left: a stretch's cost is the best of a first span's estimate plus the rest's.
    """
    costs.tail[words] = costs.hole[words, 0] = costs.entering[words] = 0
    for start in range(words - 1, -1, -1):
        widest = min(costs.hole.shape[1] - 1, words - start)
        costs.tail[start] = -np.inf
        costs.entering[start] = costs.leaving[start] = 0
        for width in range(widest + 1):
            costs.hole[start, width] = -np.inf if width else 0
        for length in range(1, min(len(scored.first_span), words - start) + 1):
            first_span = scored.first_span[length - 1]
            for span in scored.spans[first_span[offset + start] : first_span[offset + start + 1]]:
                estimate, stop = span.estimate, start + length
                if length == 1:
                    costs.entering[start], costs.leaving[start] = span.entering, span.leaving
                costs.tail[start] = max(costs.tail[start], estimate + costs.tail[stop])
                for width in range(length, widest + 1):
                    rest = costs.hole[stop, width - length]
                    costs.hole[start, width] = max(costs.hole[start, width], estimate + rest)


@inline
def future_cost(
    costs: FutureCosts, first_uncovered: int, window: int, stop: int, distortion_weight: float
) -> float:
    """The future cost of an unfinished hypothesis whose last phrase ends at `stop`."""
    position = first_uncovered
    jumped = abs(jump_in_kernel(stop, position))
    total = -costs.entering[np.uint32(position)] * (jumped > 0)  # 0 or 1: no branch
    while window:
        hole = trailing_zeros(window)
        island = trailing_zeros(~(window >> hole))
        total += costs.hole[np.uint32(position), np.uint32(hole)]
        total -= costs.leaving[np.uint32(position + hole - 1)]
        position += hole + island
        window >>= hole + island
        jumped += island
        total -= costs.entering[np.uint32(position)]
    total += costs.tail[np.uint32(position)]
    return total - distortion_weight * jumped  # type: ignore[no-any-return]
