"""The word-order feature: what it costs to translate one word before another.

For each two nearby words, the order model gives the log odds of a swap. Taking the less likely
order costs the odds against it, and is paid when the first of the two is translated. Words within
one phrase cost nothing, since the phrase brings its own order.
"""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.future_cost import cover
from anubad_smt.features.word_order.network import DAMPING
from anubad_smt.kernels.jit import inline, kernel

NO_PRECEDENCE = np.zeros((0, 2), np.float32)


def precedence_table(odds: Array, distortion_limit: int) -> Array:
    """float32 [word b, j]: the cost if the words from b - reach up to b - reach + j precede b."""
    reach = max(0, min(odds.shape[1], distortion_limit - 1))  # further words can never swap
    costs = np.zeros((len(odds), 2 * reach + 2), np.float32)
    for distance in range(1, reach + 1):
        swapping = odds[:, distance - 1] / DAMPING[distance - 1]
        costs[:, reach + 1 + distance] = np.minimum(swapping, 0)
        costs[distance:, reach + 1 - distance] = np.minimum(-swapping, 0)[:-distance]
    return np.cumsum(costs, axis=1)


@inline
def precedence_cost(table: Array, start: int, stop: int, gap: int, window: int) -> float:
    """The cost of a span, given the coverage after it. `table` holds one sentence's rows."""
    total, width = np.float32(0), table.shape[1] - 1
    reach = width // 2
    for word in range(max(gap, start - reach), min(len(table), stop + reach)):
        sums = table[np.uint32(word)]
        first, last = max(start - word + reach, 0), min(stop - word + reach, width)
        is_waiting = ~window >> min(word - gap, 63) & 1
        total += (sums[np.uint32(last)] - sums[np.uint32(first)]) * np.float32(is_waiting)
    return total  # type: ignore[return-value]


@kernel
def step_costs(
    table: Array, offsets: Array, first: Array, first_step: Array, steps: Array, out: Array
) -> None:
    """The cost of each step of a batch's derivations."""
    for sentence in range(len(first) - 1):
        own = table[offsets[sentence] : offsets[sentence + 1]]
        for derivation in range(first[sentence], first[sentence + 1]):
            gap = window = 0
            for index in range(first_step[derivation], first_step[derivation + 1]):
                start, stop = steps[index].start, steps[index].stop
                gap, window = cover(gap, window, start, stop - start)
                out[index] = precedence_cost(own, start, stop, gap, window)
