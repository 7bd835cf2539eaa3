"""The input of the word-choice and word-order networks: a window of symbols around each word.

Symbols are a vocabulary small enough to learn from. A common word is its own symbol, a rare one
is known by its ending, as "quibbling" is by " ng", and each symbol belongs to a word class.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from anubad_smt.lm.classes import learn_classes

CLASSES = 64
RARE = 10  # a word seen less often is known by its ending alone


class Window(NamedTuple):
    """What a network sees of a word: the symbols and the classes at these distances from it."""

    symbols: tuple[int, ...]
    classes: tuple[int, ...]


class Symbols(NamedTuple):
    """The symbol vocabulary, and the word class of each symbol."""

    names: Vocabulary
    classes: Array  # int32 [symbol]

    def encode(self, words: Sequence[str]) -> Array:
        """int32 [word]: the symbol of each word, or else of its ending, or else UNKNOWN."""
        ids = {w: self.names.get(w) or self.names.get(ending(w), UNKNOWN) for w in set(words)}
        return np.fromiter(map(ids.__getitem__, words), np.int32, len(words))

    def count_features(self, window: Window) -> int:
        """How many rows an embedding table needs for this window."""
        return CLASSES * len(window.classes) + self.names.size * len(window.symbols)

    def features(self, text: Ragged, window: Window) -> Array:
        """int32 [position, feature]: rows of an embedding, for a text of symbols."""
        # The sentences are set apart by enough markers that no window reaches into another.
        reach = max(map(abs, (*window.symbols, *window.classes)))
        places = np.arange(len(text.values)) + reach * (2 * text.row_of_items() + 1)
        padded = np.full(len(places) + 2 * reach * text.rows, END, np.int32)
        starts = text.offsets[:-1] + 2 * reach * np.arange(text.rows)
        padded[starts[:, None] + np.arange(reach)] = START
        padded[places] = text.values
        features = np.empty((len(places), len(window.symbols) + len(window.classes)), np.int32)
        columns, classes = iter(features.T), self.classes.take(padded)
        for index, distance in enumerate(window.symbols):
            first = CLASSES * len(window.classes) + index * self.names.size
            next(columns)[:] = padded.take(places + distance) + first
        for index, distance in enumerate(window.classes):
            next(columns)[:] = classes.take(places + distance) + index * CLASSES
        return features


def learn_symbols(text: Ragged, words: Vocabulary, classes: int = CLASSES) -> tuple[Symbols, Array]:
    """The symbols of a text, and the symbol of each of its `words`."""
    names, counts = Vocabulary(), np.bincount(text.values, minlength=words.size).tolist()
    counted = list(zip(words.words, counts, strict=True))[len(MARKERS) :]
    symbol_ids = (names[word if count >= RARE else ending(word)] for word, count in counted)
    ids = np.array([*range(len(MARKERS)), *symbol_ids], np.int32)
    learned = learn_classes(Ragged(ids[text.values], text.offsets), names.size, classes)
    return Symbols(names, learned), ids


def ending(word: str) -> str:
    """The symbol of a rare word: its last two letters, or 0 for a number.

    A space comes first. No word starts with one, so an ending is never taken for a word.
    """
    return " 0" if word[-1:].isdigit() else " " + word[-2:]
