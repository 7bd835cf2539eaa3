"""A cache language model (Kuhn and De Mori 1990) of the corrections' target words.

What a translator has just written is likely to be written again. Mixing the cache into the
language model raises each word's log probability by

    log(1 + share * p_cache(word) / p_model(word))

p_model is the word's unigram probability. Kneser-Ney makes that small for a common word that
follows few others, so a small gain is no news, and would only pad the output. That much is taken
off every word's.

The gain is a feature of each option, so the trained model stays as it is, and an undone
correction leaves nothing behind. Older corrections fade.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anubad_corpora.core.engine import AlignedPair
from anubad_corpora.core.memo import Memo
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.decode.decoder import Decoder
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import NOT_TUNED, Column, Feature, FeatureValues
from anubad_smt.features.standard import LANGUAGE_MODEL

# Chosen by replaying dev sets.
_SHARE = 0.1
_WINDOW = 1000  # corrections; one counts for less the nearer it is to falling out
_PRIOR_WORDS = 500  # so that a few corrections do not make a whole distribution
_ORDINARY_GAIN, _MOST_GAIN = 0.5, 3.0


def with_cache(decoder: Decoder, corrections: Sequence[AlignedPair]) -> Decoder:
    """The decoder with the cache of these corrections, oldest first, as one more feature."""
    if not corrections:
        return decoder
    counts = Counter[str]()
    for age, pair in enumerate(reversed(corrections[-_WINDOW:])):
        for word in set(pair.target.split(" ")):
            counts[word] += _WINDOW - age
    total = counts.total() + _PRIOR_WORDS * _WINDOW
    unigrams, word_map = decoder.models[0].arcs["probability"], decoder.word_maps[0]

    def gain(word: str) -> float:
        if word not in counts:
            return 0
        number = decoder.target_words.get(word, UNKNOWN)
        trained = math.exp(max(unigrams[number if word_map is None else word_map[number]], -30))
        mixed = math.log1p(_SHARE * counts[word] / total / trained)
        return min(max(mixed - _ORDINARY_GAIN, 0), _MOST_GAIN)

    gains = Memo(gain).__getitem__

    def evaluate(batch: OptionBatch) -> FeatureValues:
        return FeatureValues(of_options=batch.sum_over_target(gains).astype(np.float32))

    weight = float(decoder.weights_of(LANGUAGE_MODEL).sum())
    column = Column("", "how much likelier corrections make its words", weight, NOT_TUNED)
    features = [*decoder.features, Feature("cache_model", [column], evaluate)]
    return replace(decoder, features=features, weights=np.append(decoder.weights, weight))
