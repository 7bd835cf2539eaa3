"""The values of a batch's features: weighted for the search, and summed over derivations.

This is the only reader of `FeatureValues`. It checks their shapes, as kernels check no bounds.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.batch import OptionBatch, PlacedOptions
from anubad_smt.features.feature import Feature, FeatureIndex, FeatureValues, OrderCosts
from anubad_smt.kernels.jit import kernel


class _Evaluated(NamedTuple):
    feature: Feature
    columns: slice
    values: FeatureValues

    def matrix(self, values: Array, rows: int) -> Array:
        """`values` as [row, column], in a type that the kernels are compiled for."""
        width = len(self.feature.columns)
        if values.shape != (rows, width) and (values.shape, width) != ((rows,), 1):
            raise ValueError(f"{self.feature.name} gave shape {values.shape}, not {rows, width}")
        dtype = np.float32 if values.dtype == np.float32 else np.float64
        return np.ascontiguousarray(values, dtype).reshape(rows, width)


class BatchValues:
    """Every feature that is computed outside the search, evaluated on one batch."""

    def __init__(self, index: FeatureIndex, batch: OptionBatch, weights: Array) -> None:
        self._batch, self._weights = batch, weights
        self._evaluated = [
            _Evaluated(feature, index.columns[name], feature.evaluate(batch))
            for name, feature in index.features.items()
            if feature.evaluate
        ]

    def option_scores(self) -> Array:
        """float64 [option]: the weighted sum of what depends on the phrase pair alone."""
        scores = np.zeros(self._batch.size)
        for one in self._evaluated:
            if one.values.of_options is not None:
                self._add_weighted(one, one.values.of_options, scores)
        return scores

    @property
    def depends_on_place(self) -> bool:
        """Whether any feature scores options in their places."""
        return any(one.values.in_place for one in self._evaluated)

    def place_scores(self, placed: PlacedOptions) -> Array:
        """float64 [placed option]: the weighted sum of what depends on the place."""
        scores = np.zeros(len(placed.option))
        for one in self._evaluated:
            if one.values.in_place:
                self._add_weighted(one, one.values.in_place(placed), scores)
        return scores

    def deletable(self) -> Array:
        """bool [position]: the source words that the features let the decoder delete."""
        is_allowed, is_forbidden = np.zeros((2, len(self._batch.words)), np.bool_)
        for one in self._evaluated:
            if one.values.allows_deletion is not None:
                is_allowed |= one.values.allows_deletion
            if one.values.forbids_deletion is not None:
                is_forbidden |= one.values.forbids_deletion
        deletable: Array = is_allowed & ~is_forbidden
        return deletable

    def deletion_scores(self) -> Array:
        """float64 [position]: the weighted sum for deleting each word."""
        scores = np.zeros(len(self._batch.words))
        for one in self._evaluated:
            if one.values.of_deletions is not None:
                self._add_weighted(one, one.values.of_deletions, scores)
        return scores

    def order_costs(self) -> dict[int, OrderCosts]:
        """The costs of each feature of word order, by its column."""
        found = {}
        for feature, columns, values in self._evaluated:
            if costs := values.of_orders:
                if len(feature.columns) != 1 or feature.columns[0].lowest_weight < 0:
                    raise ValueError(f"{feature.name} needs one column, with lowest_weight=0")
                if any(side.max(initial=0) > 0 for side in costs):
                    raise ValueError(f"{feature.name} gave an order cost above 0")
                found[columns.start] = costs
        return found

    def add_steps(
        self, options: Array, starts: Array, stops: Array, rows: Array, out: Array
    ) -> None:
        """Add the values of each step, given by its option and positions, to its row of `out`.

        A step's span starts with the words that it deletes, and the option translates the rest.
        """
        batch, steps = self._batch, np.arange(len(options), dtype=np.int32)
        placed = PlacedOptions(options, stops - batch.source_lengths[options], stops)
        for one in self._evaluated:
            values, first = one.values, one.columns.start
            if values.of_options is not None:
                _add_rows(one.matrix(values.of_options, batch.size), options, rows, first, out)
            if values.in_place:
                _add_rows(one.matrix(values.in_place(placed), len(steps)), steps, rows, first, out)
            if values.of_deletions is not None:
                deletions, counts = (
                    one.matrix(values.of_deletions, len(batch.words)),
                    placed.start - starts,
                )
                for word in range(counts.max(initial=0)):
                    deleting = counts > word
                    _add_rows(deletions, starts[deleting] + word, rows[deleting], first, out)

    def _add_weighted(self, one: _Evaluated, values: Array, scores: Array) -> None:
        _add_products(one.matrix(values, len(scores)), self._weights[one.columns], scores)


@kernel
def _add_products(values: Array, weights: Array, out: Array) -> None:
    """`out += values @ weights`, with no copy in float64 and no BLAS threads."""
    for row in range(len(out)):
        total = 0.0
        for column in range(len(weights)):
            total += weights[column] * values[row, column]
        out[row] += total


@kernel
def _add_rows(values: Array, chosen: Array, rows: Array, first_column: int, out: Array) -> None:
    """Add `values[chosen[i]]` to `out[rows[i]]` for each i, from `first_column` on."""
    for index in range(len(chosen)):
        source, target = values[chosen[index]], out[rows[index], first_column:]
        for column in range(len(source)):
            target[column] += source[column]
