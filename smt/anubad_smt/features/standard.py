"""The standard features of a phrase-based model, defined as in Moses (Koehn et al. 2007).

Distortion, lexicalised reordering and the language models depend on the phrase before, so they
stay in the kernels: decode/search.py scores them, and decode/step_features.py reports them.
Their weights may not fall below 0. That would reward improbable orders, and n-best lists are too
narrow to show tuning the harm.
"""

from collections.abc import Iterable

import numpy as np

from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import NOT_TUNED, Column, Feature, FeatureIndex, FeatureValues
from anubad_smt.kernels.jit import inline
from anubad_smt.phrases.reordering import REORDERING_NAMES
from anubad_smt.phrases.table import ALL_SCORES, SCORE_NAMES, STANDARD_SCORES

MAX_LANGUAGE_MODELS = 4
LANGUAGE_MODEL, TRANSLATION = "language_model", "translation"  # their columns depend on the model

# p(source | target) * d(jump) * p(target), with d(x) = 0.6 ** abs(x). All else gets 0.
NOISY_CHANNEL_WEIGHTS = {
    "unknown_word": [1.0],
    "distortion": [0.51],
    LANGUAGE_MODEL: [1.0],
    TRANSLATION: [1.0],
}

_FIRST_LM_WEIGHT, _OTHER_LM_WEIGHT = 0.24, 0.08
# The description and the initial weight of each of the table's scores.
_TABLE_COLUMNS = (
    ("inverse phrase translation probability", 0.15),
    ("inverse lexical weight", 0.07),
    ("direct phrase translation probability", 0.17),
    ("direct lexical weight", 0.08),
    ("how much likelier the pair is in text like dev", 0.5),
    ("1 / the pair's count", -0.4),
    ("source words with no link", 0.0),
    ("target words with no link", 0.0),
    ("letters in the target phrase / 5", 0.25),
)


def _unknown_words(batch: OptionBatch) -> FeatureValues:
    return FeatureValues(of_options=-100.0 * batch.is_unknown)


def _words(batch: OptionBatch) -> FeatureValues:
    return FeatureValues(of_options=-batch.targets.lengths)


def _phrases(batch: OptionBatch) -> FeatureValues:
    return FeatureValues(of_options=np.ones(batch.size))


def _table_scores(batch: OptionBatch) -> FeatureValues:
    return FeatureValues(of_options=batch.table_scores)


UNKNOWN_WORD = Feature(
    "unknown_word",
    [Column("", "-100 for each word that is copied for lack of any option", 1.0, NOT_TUNED)],
    _unknown_words,
    moses_name="UnknownWordPenalty",
)
WORD_PENALTY = Feature(
    "word_penalty",
    [Column("", "-1 for each target word", -0.55)],
    _words,
    moses_name="WordPenalty",
)
PHRASE_PENALTY = Feature(
    "phrase_penalty",
    [Column("", "1 for each phrase")],
    _phrases,
    moses_name="PhrasePenalty",
)
DISTORTION = Feature(
    "distortion",
    [Column("", "-1 for each source word jumped", 0.05, lowest_weight=0)],
    evaluate=None,
    moses_name="Distortion",
)
REORDERING = Feature(
    "reordering",
    [Column(name, "probability of this orientation", 0.17, 0) for name in REORDERING_NAMES],
    evaluate=None,
    moses_name="LexicalReordering",
)


def index_features(
    language_models: int, table_scores: int, others: Iterable[Feature] = ()
) -> FeatureIndex:
    """The standard features of a model with so many language models and scores, then `others`."""
    fixed = UNKNOWN_WORD, WORD_PENALTY, PHRASE_PENALTY, DISTORTION, REORDERING
    sized = _language_models(language_models), _translation_model(table_scores)
    return FeatureIndex([*fixed, *sized, *others])


def _language_models(count: int) -> Feature:
    columns = [
        Column(
            str(number) if count > 1 else "",
            "probability of the target words",
            _FIRST_LM_WEIGHT if number == 1 else _OTHER_LM_WEIGHT,
            lowest_weight=0,
        )
        for number in range(1, count + 1)
    ]
    return Feature(LANGUAGE_MODEL, columns, evaluate=None, moses_name="KENLM")


def _translation_model(scores: int) -> Feature:
    """An imported table may have any number of scores, and only its first four are known."""
    known = scores if scores == ALL_SCORES else STANDARD_SCORES
    columns = [
        Column(SCORE_NAMES[at], *_TABLE_COLUMNS[at])
        if at < known
        else Column(str(at + 1), "a score in the phrase table")
        for at in range(scores)
    ]
    return Feature(TRANSLATION, columns, _table_scores, moses_name="PhraseDictionaryMemory")


def jump(previous_stop: int, start: int) -> int:
    """The distortion `start - previous end - 1`. The first phrase's `previous_stop` is 0."""
    return start - previous_stop


jump_in_kernel = inline(jump)
