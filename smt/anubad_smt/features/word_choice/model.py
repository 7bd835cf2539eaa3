"""What the choice network sees of a sentence, and how it learns from word links.

A source word's translation is the last target word linked to it, or NOTHING.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.align.links import Links
from anubad_smt.features.windows import RARE, Symbols, Window, ending, learn_symbols
from anubad_smt.features.word_choice.network import HIDDEN, Examples, Network, find_states, learn
from anubad_smt.kernels.grouping import group_by
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words
from anubad_smt.phrases.extract import is_mostly_linked, link_ends

KIND = "choice model"
NOTHING = UNKNOWN  # an id that training text never holds
WINDOW = Window(symbols=(-2, -1, 0, 1, 2), classes=(-3, -2, -1, 0, 1, 2, 3))
EPOCHS, DECOYS, RATE = 3, 4, 0.04
_MOST_WORDS = 1_500_000  # to learn from, over all the epochs
_LEAST_RELEVANCE = 0.2
_STEM = 4  # letters
_RATES = 20  # the learning rate falls in so many steps


class WordContexts(NamedTuple):
    """What the model makes of some sentences."""

    states: Array  # float32 [position, HIDDEN]
    silence: Array  # float32 [position]: log p(NOTHING | word)
    is_common: Array  # bool [position]
    vectors: Array  # float32 [target word, HIDDEN]


class ChoiceModel(NamedTuple):
    symbols: Symbols
    embeddings: Array  # float32 [source feature, HIDDEN]
    silence: Array  # float32 [symbol]
    is_common: Array  # bool [symbol]: whether it is a word and not an ending
    vectors: Array

    def read(self, words: Sequence[str], offsets: Array) -> WordContexts:
        text = Ragged(self.symbols.encode(words), offsets)
        states = np.empty((len(words), HIDDEN), np.float32)
        find_states(self.embeddings, self.symbols.features(text, WINDOW), states)
        return WordContexts(
            states, self.silence[text.values], self.is_common[text.values], self.vectors
        )


def train_choice_model(bitext: Bitext, links: Links, relevance: Array) -> tuple[ChoiceModel, float]:
    """Return the model, and its loss at the end of training. Chance has a loss of 2 log 2."""
    random = np.random.default_rng(0)
    symbols, symbol_of = learn_symbols(bitext.source, bitext.source_words)
    words, translations = _sample(bitext, links, relevance, random)
    text = Ragged(symbol_of[words.values], words.offsets)
    descriptions = _describe(bitext.target, bitext.target_words)
    sizes = symbols.count_features(WINDOW), descriptions.max() + 1
    network = Network(*(random.standard_normal((n, HIDDEN), np.float32) / 32 for n in sizes))
    squares = Network(*(np.full((n, 1), 0.1, np.float32) for n in sizes))
    shown = np.column_stack([translations, translations[_namesakes(words.values, random)]])
    work, loss = np.empty((4, HIDDEN), np.float32), 0.0
    for step, (start, stop) in enumerate(
        pairwise(np.linspace(0, text.rows, _RATES + 1, dtype=int))
    ):
        windows = symbols.features(text.between(start, stop), WINDOW)
        examples = Examples(windows, shown[text.offsets[start] : text.offsets[stop]], descriptions)
        rate = RATE * min(1, 2 * (1 - step / _RATES))
        loss = learn(network, squares, examples, rate, work) / max(len(windows), 1)
    silence = _silence(text.values, translations, symbols.names.size)
    vectors = np.asarray(sum(network.target[column] for column in descriptions.T))
    is_common = np.zeros(len(silence), np.bool_)
    is_common[symbol_of] = np.bincount(bitext.source.values, minlength=len(symbol_of)) >= RARE
    return ChoiceModel(symbols, network.source, silence, is_common, vectors), float(loss)


def save_choice_model(path: Path, model: ChoiceModel) -> None:
    arrays = {"symbols": pack_words(model.symbols.names), "classes": model.symbols.classes}
    save_arrays(path, KIND, model._asdict() | arrays)


def load_choice_model(path: Path) -> ChoiceModel:
    arrays = load_arrays(path, KIND)
    return ChoiceModel(
        Symbols(unpack_words(arrays.pop("symbols")), arrays.pop("classes")), **arrays
    )


def _sample(
    bitext: Bitext, links: Links, relevance: Array, random: np.random.Generator
) -> tuple[Ragged, Array]:
    """Shuffled source sentences, the relevant ones oftenest, and each word's translation."""
    source = bitext.source
    translations = np.full(len(source.values), NOTHING, np.int32)
    sources, targets = link_ends(bitext, links)
    is_last = np.diff(sources, append=-1) != 0
    translations[sources[is_last]] = bitext.target.values[targets[is_last]]
    weights = (relevance + _LEAST_RELEVANCE) * is_mostly_linked(source, translations != NOTHING)
    words_weighed = (weights * source.lengths).sum() + 1
    times = weights * min(EPOCHS / weights.max(initial=1), _MOST_WORDS / words_weighed)
    chosen = np.repeat(np.arange(source.rows), (times + random.random(source.rows)).astype(int))
    random.shuffle(chosen)
    positions = ranges(source.offsets[chosen], source.lengths[chosen])
    words = Ragged(source.values[positions], offsets_of(source.lengths[chosen]))
    return words, translations[positions]


def _silence(symbols: Array, translations: Array, size: int) -> Array:
    """Smoothed towards a rate of 5%."""
    silent = np.bincount(symbols, translations == NOTHING, size)
    return np.log((silent + 0.1) / (np.bincount(symbols, minlength=size) + 2), dtype=np.float32)


def _namesakes(words: Array, random: np.random.Generator) -> Array:
    """[position, decoy]: other positions, drawn at random, that hold the same word."""
    places = group_by(words, int(words.max(initial=0)) + 1)
    draws = random.integers(places.lengths[words, None], size=(len(words), DECOYS))
    positions: Array = places.values[places.offsets[words, None] + draws]
    return positions


def _describe(text: Ragged, words: Vocabulary) -> Array:
    """int32 [word, feature]: its symbol, class, stem and ending. The rare stems share a row."""
    symbols, symbol_of = learn_symbols(text, words)
    stems, endings = Vocabulary(), Vocabulary()
    stem_of = np.array([stems[word[:_STEM]] for word in words.words])
    stem_of[np.bincount(stem_of[text.values], minlength=stems.size)[stem_of] < RARE] = UNKNOWN
    ending_of = np.array([endings[ending(word)] for word in words.words])
    columns = np.column_stack([symbol_of, symbols.classes[symbol_of], stem_of, ending_of]) + 1
    columns[NOTHING] = 0  # rows of its own, since it is unlike any word
    return np.asarray(columns + offsets_of(columns.max(axis=0) + 1)[:-1], np.int32)
