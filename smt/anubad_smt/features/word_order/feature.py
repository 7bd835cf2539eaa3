"""The word-order feature: what it costs to translate one source word before another.

For each two nearby words, the order model gives the log odds of a swap. The likelier order is
free, and the other costs the odds against it, damped with the distance.
"""

from pathlib import Path

import numpy as np

from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import Column, Feature, FeatureValues, OrderCosts
from anubad_smt.features.word_order.model import OrderModel, load_order_model
from anubad_smt.features.word_order.network import DAMPING

ORDER_FILE = "order.bin"

_COLUMN = Column("", "log odds against each unlikely order of two words", 0.22, lowest_weight=0)


def word_order_feature(model: OrderModel) -> Feature:
    """The feature that scores with this model."""

    def evaluate(batch: OptionBatch) -> FeatureValues:
        odds = model.swap_odds(batch.words, batch.offsets) / DAMPING
        costs = OrderCosts(kept=np.minimum(-odds, 0), swapped=np.minimum(odds, 0))
        return FeatureValues(of_orders=costs)

    return Feature("word_order", [_COLUMN], evaluate)


def load_word_order(folder: Path) -> Feature:
    """The feature, from the folder of the stage that trained it."""
    return word_order_feature(load_order_model(folder / ORDER_FILE))
