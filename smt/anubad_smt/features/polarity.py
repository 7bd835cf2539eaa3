"""The polarity feature: a translation is negated where its source is, and nowhere else.

Before the search, negation/options.py gives each negation one carrier: the source word whose phrase
must have a negative translation. Any other phrase may have one only if it is close by, since many
languages say one negation in two words. Tuning hardly sees polarity, so it cannot lower the cost of
reversing it.
"""

from enum import IntEnum
from functools import partial

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_corpora.text.polarity import Negators, Sign
from anubad_smt.features.agreement import TargetKinds, charge_faults
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import NOT_TUNED, Column, Feature, FeatureValues

NEGATED = "negated"  # the origin of an option whose negation was built, not seen


class Role(IntEnum):
    """A source word's part in a negation."""

    NONE = 0
    SCOPE = 1  # it is close to a negator
    IMPLICIT = 2  # as "unknown", which may be translated with a negator or without
    CONCORD = 3  # a second negator, which may belong to the same negation
    CARRIER = 4


_COLUMNS = (
    Column("lost", "-1 for each negation lost; half if a word implies it", 12.0, NOT_TUNED),
    Column("invented", "-1 for each negator far from any in the source", 12.0, NOT_TUNED),
    Column("concord lost", "-1 for each second negator with no translation", 1.0, 0.5),
    Column("concord added", "-1 for each negator added close to another", 1.5, 1.0),
    Column("built", "-1 for each negative phrase that was built, not seen", 1.0, 1.0),
)


def polarity_feature(target: Negators, vocabulary_size: int) -> Feature:
    """The feature, for a decoder with these negators among so many target words."""
    evaluate = partial(_evaluate, TargetKinds(target.sign, vocabulary_size))
    return Feature("polarity", _COLUMNS, evaluate)


def _evaluate(targets: TargetKinds, batch: OptionBatch) -> FeatureValues:
    counts, first = targets.count(batch), batch.first_extra
    # A name that is spelled out or copied negates nothing, whatever letters it starts with.
    counts[first:][[bool(scores) for scores in batch.extra_oov_scores]] = 0
    built = np.zeros((batch.size, len(_COLUMNS)), np.float32)
    built[first:, -1][[origin == NEGATED for origin in batch.extra_origins]] = -1
    return FeatureValues(
        of_options=built,
        in_place=charge_faults(batch, batch.negation_roles, counts, _faults),
        forbids_deletion=batch.negation_roles == Role.CARRIER,
    )


def _faults(source: Array, target: Array) -> list[Array]:
    negators, carriers = target[:, Sign.NEGATIVE], source[:, Role.CARRIER]
    missing = np.maximum(carriers - negators, 0)
    added = negators * ~source[:, Role.IMPLICIT :].any(axis=1)
    is_in_scope = source[:, Role.SCOPE] > 0
    return [
        missing - np.minimum(missing, target[:, Sign.IMPLICIT]) / 2,
        added * ~is_in_scope,
        source[:, Role.CONCORD] * (negators == 0),
        added * is_in_scope,
        np.zeros(len(source)),
    ]
