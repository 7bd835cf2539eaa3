"""The punctuation feature: no stop is added or lost, and quotes and brackets stay in pairs.

Translators split and join sentences, so a table is full of phrases with a stop or half of a pair
on one side only. Commas and colons do differ between languages, so dev decides what they cost.
"""

from functools import lru_cache, partial

import numpy as np
import regex

from anubad_corpora.core.ragged import Array
from anubad_corpora.text.normalise import GLUE
from anubad_smt.features.agreement import NO_KIND, TargetKinds, charge_faults
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import NOT_TUNED, Column, Feature, FeatureValues

STOP, QUOTE, OPENING, CLOSING, COLON, COMMA = range(1, 7)
_MARKS = regex.compile(
    # A danda is often typed as the Bengali numerator four, which looks like one.
    r"([\p{Sentence_Terminal}…৷]+)|(\p{Quotation_Mark}+)|(\p{Ps}+)|(\p{Pe}+)|([:;：；؛])|([,，、،])"
)
_COLUMNS = (
    Column("unmatched", "-1 for each stop, quote or bracket added or lost", 6.0, NOT_TUNED),
    Column("pause lost", "-1 for each comma, colon or semicolon lost"),
    Column("pause added", "-1 for each one added", 0.3, 0),
    Column("colon added", "-1 for each colon or semicolon added", 3.0, NOT_TUNED),
)


@lru_cache(1 << 16)
def kind_of_mark(token: str) -> int:
    """STOP, QUOTE and so on, or NO_KIND for a word or any other symbol."""
    match = not token[:1].isalpha() and _MARKS.fullmatch(token.strip(GLUE))
    return (match and match.lastindex) or NO_KIND


def punctuation_feature(vocabulary_size: int) -> Feature:
    """The feature, for a decoder with so many target words."""
    evaluate = partial(_evaluate, TargetKinds(kind_of_mark, vocabulary_size))
    return Feature("punctuation", _COLUMNS, evaluate)


def _evaluate(targets: TargetKinds, batch: OptionBatch) -> FeatureValues:
    kinds = np.array(list(map(kind_of_mark, batch.words)), np.int8)
    return FeatureValues(
        in_place=charge_faults(batch, kinds, targets.count(batch), _faults),
        forbids_deletion=(kinds != NO_KIND) & (kinds < COLON),
    )


def _faults(source: Array, target: Array) -> list[Array]:
    surplus = (target - source).T
    unmatched = abs(surplus[[STOP, QUOTE, OPENING, CLOSING]]).sum(axis=0)
    pauses = surplus[COLON] + surplus[COMMA]
    return [unmatched, (-pauses).clip(0), pauses.clip(0), surplus[COLON].clip(0)]
