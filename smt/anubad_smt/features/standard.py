"""The log-linear model's features, defined once for search, n-best lists and tuning.

A translation's score is `features @ weights`. The vector has a fixed head, then one column for
each language model, one for each score in the phrase table, and then, in a model that has them,
the scores of guesses, the scores of word choice and the word-order cost.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline
from anubad_smt.phrases.extract import DISCONTINUOUS, MONOTONE, SWAP

UNKNOWN_WORD, WORD_PENALTY, PHRASE_PENALTY, DISTORTION, BACKWARD = range(5)
FORWARD = BACKWARD + 3
LANGUAGE_MODEL = FORWARD + 3

UNKNOWN_COST = -100.0
MAX_LANGUAGE_MODELS = 4

# What is known of a guess at a word that the table lacks (see words/guessing.py).
GUESS_SCORES = ("transliterated", "name", "spelling", "seen", "variant", "copied")
# What depends on a phrase's place in its sentence (see in_context.py).
CHOICE_SCORES = ("fit", "silence", "swallowed")

Weights = Mapping[str, Sequence[float]]


class FeatureIndex(NamedTuple):
    language_models: int
    table_scores: int
    guess_scores: int = 0
    choice_scores: int = 0
    word_order: bool = False

    @property
    def size(self) -> int:
        return LANGUAGE_MODEL + sum(self)

    @property
    def columns(self) -> dict[str, slice]:
        table, guess, choice, order, end = (LANGUAGE_MODEL + size for size in accumulate(self))
        optional = {
            "guess": slice(guess, choice),
            "word_choice": slice(choice, order),
            "word_order": slice(order, end),
        }
        return {
            "unknown_word": slice(UNKNOWN_WORD, WORD_PENALTY),  # -100 for each
            "word_penalty": slice(WORD_PENALTY, PHRASE_PENALTY),  # -1 for each target word
            "phrase_penalty": slice(PHRASE_PENALTY, DISTORTION),  # +1 for each phrase
            "distortion": slice(DISTORTION, BACKWARD),  # -1 for each word jumped
            "reordering": slice(BACKWARD, LANGUAGE_MODEL),
            "language_model": slice(LANGUAGE_MODEL, table),
            "translation": slice(table, guess),
        } | {name: at for name, at in optional.items() if at.stop > at.start}

    def vector(self, weights: Weights) -> Array:
        """Features that `weights` does not name get weight 0."""
        vector = np.zeros(self.size)
        for name, values in weights.items():
            vector[self.columns[name]] = values
        return vector

    def named(self, vector: Array) -> dict[str, list[float]]:
        return {name: vector[columns].tolist() for name, columns in self.columns.items()}


def jump(previous_stop: int, start: int) -> int:
    """The distortion `start - previous end - 1`. The first phrase's `previous_stop` is 0."""
    return start - previous_stop


jump_in_kernel = inline(jump)


@inline
def orientation(previous_start: int, previous_stop: int, start: int, stop: int) -> int:
    if start == previous_stop:
        return MONOTONE
    return SWAP if stop == previous_start else DISCONTINUOUS
