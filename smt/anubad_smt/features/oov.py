"""The feature that chooses among the options for an out-of-vocabulary (OOV) word.

unknown/options.py proposes the options, and gives each its `OovScores`.
"""

from typing import NamedTuple

import numpy as np

from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import Column, Feature, FeatureValues


class OovScores(NamedTuple):
    """One option's values, in the order of the feature's columns."""

    transliterated: float = 0.0
    name: float = 0.0
    transliteration_score: float = 0.0
    in_vocabulary: float = 0.0
    variant: float = 0.0
    copied: float = 0.0


def _evaluate(batch: OptionBatch) -> FeatureValues:
    values = np.zeros((batch.size, len(OovScores._fields)), np.float32)
    for option, scores in enumerate(batch.extra_oov_scores, batch.first_extra):
        if scores:
            values[option] = scores
    return FeatureValues(of_options=values)


OOV = Feature(
    "guess",
    [
        Column("transliterated", "1 for each transliteration", -1.3),
        Column("name", "1 for each transliteration of a capitalised word", 0.4),
        Column("transliteration score", "its score, less the best transliteration's", 0.7),
        Column("in vocabulary", "1 for each transliteration that is a known target word", 0.6),
        Column("variant", "1 for each word translated as a spelling variant of it", 0.5),
        Column("copied", "1 for each word copied though it had other options", -0.8),
    ],
    _evaluate,
    title="OOV handling",
)
