"""What a feature of the log-linear model is, and where its columns lie in the feature vector.

    score(translation) = sum over the columns k of weight[k] * value[k](translation)

The search is compiled and cannot call Python. So a feature is evaluated before the search, for a
batch of sentences at once, and hands over arrays. The decoder weights the same arrays for the
search and sums them for n-best lists, tuning and `explain`, so a feature is written once.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.batch import OptionBatch, PlacedOptions

Weights = Mapping[str, Sequence[float]]  # by feature name, as a model stores them

NOT_TUNED = math.nan  # as a `lowest_weight`: the weight keeps its initial value


class Column(NamedTuple):
    """One value of a feature, which has a weight of its own."""

    name: str  # "" for a feature's only column
    description: str  # what the value is, for `explain`
    initial_weight: float = 0.0
    lowest_weight: float = -math.inf  # that tuning may give it


class OrderCosts(NamedTuple):
    """What each order of two source words costs, if they are in different phrases.

    Both arrays are [position, d - 1], for the word at `position` and the one d words later. No
    cost may be above 0, as the search discards a hypothesis before it has added these.
    """

    kept: Array
    swapped: Array


class FeatureValues(NamedTuple):
    """A feature's values for one batch. It gives the fields that it needs, and they add up.

    A feature with one column may leave out the column axis.
    """

    # [option, column]: for what depends on the phrase pair alone. These count towards the table
    # limit, so they also decide which options the search sees.
    of_options: Array | None = None
    # Returns [placed option, column]: for what depends on the rest of the source sentence.
    in_place: Callable[[PlacedOptions], Array] | None = None
    # [position, column]: for deleting that source word (see decode/deletion.py).
    of_deletions: Array | None = None
    # bool [position]: a word can be deleted if some feature allows it and none forbids it.
    allows_deletion: Array | None = None
    forbids_deletion: Array | None = None
    # For a feature with one column, whose `lowest_weight` is at least 0.
    of_orders: OrderCosts | None = None


class Feature(NamedTuple):
    """A feature function: a named group of columns, and how to compute their values."""

    name: str  # models store its weights under this name, so it never changes
    columns: Sequence[Column]
    # Threads call this at once. It is None if the values depend on the phrase before, as only the
    # search kernel knows that: distortion, lexicalised reordering and the language models.
    evaluate: Callable[[OptionBatch], FeatureValues] | None
    moses_name: str | None = None  # of the feature function in moses.ini, if Moses has it
    title: str = ""  # for people, if `name` will not do

    @property
    def label(self) -> str:
        """The feature's name as people see it."""
        return self.title or self.name.replace("_", " ")


class FeatureIndex:
    """A model's features, and the columns that each has in the feature and weight vectors."""

    def __init__(self, features: Iterable[Feature]) -> None:
        self.features: dict[str, Feature] = {}
        self.columns: dict[str, slice] = {}
        self.size = 0
        for feature in features:
            if feature.name in self.features:
                raise ValueError(f"two features are named {feature.name}")
            self.features[feature.name] = feature
            self.columns[feature.name] = slice(self.size, self.size + len(feature.columns))
            self.size += len(feature.columns)

    def vector(self, weights: Weights) -> Array:
        """The weight vector. A feature that `weights` lacks gets 0, as do a short list's last."""
        vector = np.zeros(self.size)
        for name, values in weights.items():
            vector[self.columns[name]][: len(values)] = values
        return vector

    def named(self, vector: Array) -> dict[str, list[float]]:
        """The inverse of `vector`."""
        return {name: vector[columns].tolist() for name, columns in self.columns.items()}

    def initial_weights(self) -> Array:
        """The weight vector that tuning starts from."""
        return np.array([column.initial_weight for column in self._all_columns()], np.float64)

    def lowest_weights(self) -> Array:
        """The lower bound of each weight in tuning, or NOT_TUNED."""
        return np.array([column.lowest_weight for column in self._all_columns()], np.float64)

    def _all_columns(self) -> list[Column]:
        return [column for feature in self.features.values() for column in feature.columns]
