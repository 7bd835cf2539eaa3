"""The word-choice feature (lexical selection): how well each translation suits its context.

It also lets the decoder delete a source word that probably has no translation where it stands, as
English articles and prepositions have none in a language of case endings.
"""

from functools import partial
from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.features.batch import OptionBatch, PlacedOptions
from anubad_smt.features.feature import Column, Feature, FeatureValues
from anubad_smt.features.word_choice.model import (
    NOTHING,
    ChoiceModel,
    WordContexts,
    load_choice_model,
)
from anubad_smt.kernels.jit import kernel, row
from anubad_smt.kernels.vectors import dot

CHOICE_FILE = "choice.bin"
LIKELY_NULL = np.log(0.3)  # a word can be deleted above this log p(no translation | context)

_COLUMNS = (
    Column("context", "how much likelier its neighbours make each word's translation", 0.3),
    Column("null translation", "probability of no translation, for each word with none", 0.6),
    Column("deletion", "1 for each source word deleted", -1.4),
)
_CONTEXT, _NULL = 0, 1


def word_choice_feature(model: ChoiceModel) -> Feature:
    """The feature that scores with this model."""
    return Feature("word_choice", _COLUMNS, partial(_evaluate, model))


def load_word_choice(folder: Path) -> Feature:
    """The feature, from the folder of the stage that trained it."""
    return word_choice_feature(load_choice_model(folder / CHOICE_FILE))


def _evaluate(model: ChoiceModel, batch: OptionBatch) -> FeatureValues:
    contexts = model.read(batch.words, batch.offsets)

    def in_place(placed: PlacedOptions) -> Array:
        values = np.zeros((len(placed.option), len(_COLUMNS)))
        _score_placed(contexts, batch.targets, batch.links, placed, values)
        return values

    null_in_context = np.einsum("ph,h->p", contexts.states, contexts.vectors[NOTHING])
    deletions = np.column_stack([null_in_context, contexts.null_scores, np.ones(len(batch.words))])
    is_likely_null = deletions[:, _CONTEXT] + deletions[:, _NULL] > LIKELY_NULL
    return FeatureValues(
        in_place=in_place,
        of_deletions=deletions,
        # A rare word carries meaning, whatever the odds that the aligner would miss it.
        allows_deletion=is_likely_null & contexts.is_common,
    )


@kernel
def _score_placed(
    contexts: WordContexts, targets: Ragged, all_links: Array, placed: PlacedOptions, out: Array
) -> None:
    """A source word's translation is the last target word linked to it, or NOTHING."""
    for index in range(len(out)):
        option, start = placed.option[index], placed.start[index]
        links, target = np.int64(all_links[option]), row(targets, option)
        if not links:  # an extra option, whose words are not aligned
            continue
        context_score = null_score = 0.0
        for source in range(placed.stop[index] - start):
            word = NOTHING
            for place in range(len(target)):
                if links >> (8 * place + source) & 1:
                    word = target[place]
            context_score += float(dot(contexts.states[start + source], contexts.vectors[word]))
            null_score += contexts.null_scores[start + source] if word == NOTHING else 0.0
        out[index, _CONTEXT], out[index, _NULL] = context_score, null_score
