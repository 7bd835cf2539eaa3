"""Applying the table limit ahead of time, as Moses does when it loads a table.

Moses's tables keep thousands of translations of a common word. Which of them the search may use
depends on the weights alone, and an imported model's weights never change.
"""

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_smt.decode.decoder import Decoder
from anubad_smt.features.standard import LANGUAGE_MODEL, TRANSLATION, WORD_PENALTY
from anubad_smt.kernels.jit import kernel
from anubad_smt.lm.automaton import EMPTY_CONTEXT, LanguageModel, advance_over
from anubad_smt.phrases.table import PhraseTable, unpad


def apply_table_limit(decoder: Decoder) -> PhraseTable:
    """The table without the entries that `decoder` would never try."""
    table, limit = decoder.table, decoder.settings.table_limit
    sizes = np.diff(table.offsets)
    crowded = np.flatnonzero(sizes > limit)
    contested = ranges(table.offsets[crowded], sizes[crowded])
    estimates = _estimate(decoder, table.entries.take(contested))
    contested = contested[np.lexsort([-estimates, np.repeat(crowded, sizes[crowded])])]
    pruned = ranges(offsets_of(sizes[crowded])[:-1] + limit, sizes[crowded] - limit)
    entries = np.delete(table.entries[:], contested[pruned])
    return table._replace(offsets=offsets_of(np.minimum(sizes, limit)), entries=entries)


def _estimate(decoder: Decoder, entries: Array) -> Array:
    """The score of each entry with no context, less the penalty that all phrases pay."""
    targets = unpad(entries["target"])
    estimates: Array = entries["scores"] @ decoder.weights_of(TRANSLATION)
    estimates -= decoder.weights_of(WORD_PENALTY.name).item() * targets.lengths
    lm_weights = decoder.weights_of(LANGUAGE_MODEL)
    for model, ids, weight in zip(decoder.models, decoder.word_maps, lm_weights, strict=True):
        words = targets.values if ids is None else ids[targets.values]
        _add_lm_scores(model, Ragged(words, targets.offsets), weight, estimates)
    return estimates


@kernel
def _add_lm_scores(model: LanguageModel, phrases: Ragged, weight: float, out: Array) -> None:
    for phrase in range(len(out)):
        start, stop = phrases.offsets[phrase], phrases.offsets[phrase + 1]
        out[phrase] += weight * advance_over(model, EMPTY_CONTEXT, phrases.values, start, stop)[0]
