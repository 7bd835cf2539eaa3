"""The support feature: it charges for content words that are dropped or invented.

A word of a phrase pair is accounted for by the word on the other side that has the most support
with it (lexicon.py). What is left of its content is lost if it is a source word, and invented if
it is a target word. chrF++ and BLEU hardly mind either, so the weights have a floor.
"""

from functools import partial

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.features.batch import OptionBatch, PlacedOptions
from anubad_smt.features.feature import Column, Feature, FeatureValues
from anubad_smt.features.support.lexicon import SupportLexicon
from anubad_smt.features.support.stem_pairs import FULL_SUPPORT, NO_SUPPORT
from anubad_smt.kernels.jit import inline, kernel, row
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH
from anubad_smt.phrases.table import ALL_SCORES, DIRECT_PHRASE, INVERSE_PHRASE, RARITY

_ESTABLISHED = 0.1  # the probability from which a phrase pair's repetitions count in full
_COLUMNS = (
    Column("dropped", "-1 for each source content word with no link", 2.5, 2.5),
    Column("invented", "-1 for each target content word with no link", 1.5, 1.5),
    Column("doubtful source", "up to -1 for each one whose link lacks support", 1.5, 1.5),
    Column("doubtful target", "the same for the target's content words", 1.5, 1.5),
)
_DROPPED, _INVENTED, _DOUBTFUL_SOURCE, _DOUBTFUL_TARGET = range(len(_COLUMNS))


def support_feature(lexicon: SupportLexicon) -> Feature:
    """The feature that scores with this lexicon."""
    return Feature("support", _COLUMNS, partial(_evaluate, lexicon))


def _evaluate(lexicon: SupportLexicon, batch: OptionBatch) -> FeatureValues:
    values = np.zeros((batch.size, len(_COLUMNS)), np.float32)
    best = np.empty(MAX_LENGTH, np.float32)
    _score_options(lexicon, batch.word_ids, batch.sources, batch.targets, batch.links, best, values)
    values *= lexicon.scepticism
    _excuse_idioms(batch.table_scores, values)
    deletions = np.zeros((len(batch.words), len(_COLUMNS)), np.float32)
    deletions[:, _DROPPED] = -lexicon.source_content[batch.word_ids]
    return FeatureValues(of_options=values, of_deletions=deletions)


@kernel
def _score_options(
    lexicon: SupportLexicon,
    words: Array,
    sources: PlacedOptions,
    targets: Ragged,
    all_links: Array,
    best: Array,
    out: Array,
) -> None:
    """`best` is room for the support of each source word of a phrase."""
    for option in range(len(out)):
        links, target = np.int64(all_links[option]), row(targets, option)
        source = words[sources.start[option] : sources.stop[option]]
        if not links:  # an extra option, whose words are not aligned
            continue
        for at in range(len(source)):
            best[at] = 0
        linked_sources = np.int64(0)
        for place in range(len(target)):
            stem, most = lexicon.target_stems[target[place]], np.float32(0)
            content, linked = lexicon.target_content[target[place]], links >> 8 * place & 0xFF
            for at in range(len(source)):
                if content or lexicon.source_content[source[at]]:
                    support = _support(lexicon, lexicon.source_stems[source[at]], stem)
                    most, best[at] = max(most, support), max(best[at], support)
            out[option, _DOUBTFUL_TARGET if linked else _INVENTED] -= content * (1 - most)
            linked_sources |= linked
        for at in range(len(source)):
            column = _DOUBTFUL_SOURCE if linked_sources >> at & 1 else _DROPPED
            out[option, column] -= lexicon.source_content[source[at]] * (1 - best[at])


@kernel
def _excuse_idioms(scores: Array, costs: Array) -> None:
    """A phrase pair may be right as a whole, though its words do not match one by one.

    It is believed as far as either side is usually translated by the other, and more so if it was
    seen repeatedly. Repetition alone proves nothing: a frequent phrase has frequent accidents.
    """
    for option in range(len(costs)):
        if costs[option, 0] + costs[option, 1] + costs[option, 2] + costs[option, 3] == 0:
            continue
        likelier = max(scores[option, DIRECT_PHRASE], scores[option, INVERSE_PHRASE])
        usual = np.exp(min(likelier, 0))  # a bonus can pass 0
        rarity = scores[option, RARITY] if scores.shape[1] == ALL_SCORES else 1
        repeated = min(usual / _ESTABLISHED, 1) * (1 - np.sqrt(min(rarity, 1)))
        for column in range(costs.shape[1]):
            costs[option, column] *= (1 - usual) * (1 - repeated)


@inline
def _support(lexicon: SupportLexicon, source: int, target: int) -> np.float32:
    """0 up to NO_SUPPORT and 1 from FULL_SUPPORT, by a binary search of the stem's partners."""
    low, count = lexicon.offsets[source], lexicon.offsets[source + 1] - lexicon.offsets[source]
    if not count:
        return np.float32(0)
    while count > 1:
        half = count // 2
        low += half * (lexicon.partners[np.uint32(low + half)] <= target)
        count -= half
    support = lexicon.support[low] if lexicon.partners[low] == target else 0
    return np.float32(min(max((support - NO_SUPPORT) / (FULL_SUPPORT - NO_SUPPORT), 0), 1))
