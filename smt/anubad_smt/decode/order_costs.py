"""Pairwise order costs in the search: what features charge for translating one word before another.

A pair's cost is paid when the first of its two words is translated, since their order is then
settled. Words within one phrase cost nothing, as the phrase brings its own order.
"""

from collections.abc import Sequence

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.feature import OrderCosts
from anubad_smt.kernels.jit import inline


def order_tables(features: Sequence[OrderCosts], positions: int, distortion_limit: int) -> Array:
    """float32 [feature, word b, j]: the cost if the j words from b - reach on all precede b.

    As these are running sums, a whole span's cost against one word is a subtraction.
    """
    widest = max((costs.kept.shape[1] for costs in features), default=0)
    reach = max(0, min(widest, distortion_limit - 1))  # further words can never swap
    tables = np.zeros((len(features), positions, 2 * reach + 2), np.float32)
    for table, (kept, swapped) in zip(tables, features, strict=True):
        for distance in range(1, min(reach, kept.shape[1]) + 1):
            table[:, reach + 1 + distance] = swapped[:, distance - 1]
            table[distance:, reach + 1 - distance] = kept[:-distance, distance - 1]
    return np.cumsum(tables, axis=2)


@inline
def order_cost(table: Array, start: int, stop: int, first_uncovered: int, window: int) -> float:
    """The cost of a span, given the coverage after it. `table` is one feature's, for a sentence."""
    total, width = np.float32(0), table.shape[1] - 1
    reach = width // 2
    for word in range(max(first_uncovered, start - reach), min(len(table), stop + reach)):
        sums = table[np.uint32(word)]
        first, last = max(start - word + reach, 0), min(stop - word + reach, width)
        # A factor of 0 or 1, since the processor could not predict a branch on it.
        is_uncovered = ~window >> min(word - first_uncovered, 63) & 1
        total += (sums[np.uint32(last)] - sums[np.uint32(first)]) * np.float32(is_uncovered)
    return total  # type: ignore[return-value]
