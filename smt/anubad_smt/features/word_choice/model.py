"""The word-choice (lexical selection) model: its inputs, its training data and its file.

A source word's translation is the last target word linked to it, or NOTHING if it has no link.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.align.links import Links, is_mostly_linked, link_ends
from anubad_smt.features.windows import RARE, Symbols, Window, ending, learn_symbols
from anubad_smt.features.word_choice.network import (
    HIDDEN,
    ChoiceNetwork,
    Examples,
    encode_contexts,
    train_examples,
)
from anubad_smt.kernels.grouping import group_by
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words
from anubad_smt.kernels.vectors import quantise

KIND = "choice model"
NOTHING = UNKNOWN  # an id that training text never holds
WINDOW = Window(symbols=(-2, -1, 0, 1, 2), classes=(-3, -2, -1, 0, 1, 2, 3))
EPOCHS, NEGATIVE_SAMPLES, RATE = 3, 4, 0.04
_MOST_WORDS = 1_500_000  # to learn from, over all the epochs
_LEAST_WEIGHT = 0.2  # added to every sentence's domain weight
_STEM = 4  # letters
_RATE_STEPS = 20  # the learning rate falls in so many steps


class WordContexts(NamedTuple):
    """The model's encoding of some sentences, from which the decoder scores their options."""

    states: Array  # float32 [position, HIDDEN]
    null_scores: Array  # float32 [position]: log p(NOTHING | word)
    is_common: Array  # bool [position]
    vectors: Array  # [target word, HIDDEN]


class ChoiceModel(NamedTuple):
    """The trained network, with each target word's embeddings already summed into a vector.

    Both matrices are int8 multiples of a step. A model of format 2 has float32, and steps of 1.
    """

    symbols: Symbols
    embeddings: Array  # [source feature, HIDDEN]
    null_scores: Array  # float32 [symbol]: log p(NOTHING | symbol)
    is_common: Array  # bool [symbol]: whether it is a word and not an ending
    vectors: Array  # [target word, HIDDEN]
    scale: float = 1  # the product of the two steps

    def read(self, words: Sequence[str], offsets: Array) -> WordContexts:
        """Encode each word in its context. `offsets` gives where each sentence starts."""
        text = Ragged(self.symbols.encode(words), offsets)
        states = np.empty((len(words), HIDDEN), np.float32)
        encode_contexts(self.embeddings, self.symbols.features(text, WINDOW), states)
        states *= self.scale  # the same as scaling the matrices, since relu(c x) = c relu(x)
        return WordContexts(
            states, self.null_scores[text.values], self.is_common[text.values], self.vectors
        )


def train_choice_model(
    bitext: Bitext, links: Links, domain_weights: Array
) -> tuple[ChoiceModel, float]:
    """Return the model, and its loss at the end of training. Chance has a loss of 2 log 2."""
    random = np.random.default_rng(0)
    symbols, symbol_of = learn_symbols(bitext.source, bitext.source_words)
    words, translations = _sample(bitext, links, domain_weights, random)
    text = Ragged(symbol_of[words.values], words.offsets)
    target_features = _target_features(bitext.target, bitext.target_words)
    sizes = symbols.count_features(WINDOW), target_features.max() + 1
    network = ChoiceNetwork(*(random.standard_normal((n, HIDDEN), np.float32) / 32 for n in sizes))
    squares = ChoiceNetwork(*(np.full((n, 1), 0.1, np.float32) for n in sizes))
    candidates = np.column_stack(
        [translations, translations[_negative_positions(words.values, random)]]
    )
    work, loss = np.empty((4, HIDDEN), np.float32), 0.0
    for part, (start, stop) in enumerate(
        pairwise(np.linspace(0, text.rows, _RATE_STEPS + 1, dtype=int))
    ):
        windows = symbols.features(text.between(start, stop), WINDOW)
        examples = Examples(
            windows, candidates[text.offsets[start] : text.offsets[stop]], target_features
        )
        rate = RATE * min(1, 2 * (1 - part / _RATE_STEPS))
        loss = train_examples(network, squares, examples, rate, work) / max(len(windows), 1)
    null_scores = _null_scores(text.values, translations, symbols.names.size)
    vectors = np.asarray(sum(network.target[column] for column in target_features.T))
    is_common = np.zeros(len(null_scores), np.bool_)
    is_common[symbol_of] = np.bincount(bitext.source.values, minlength=len(symbol_of)) >= RARE
    (embeddings, step), (vectors, other_step) = quantise(network.source), quantise(vectors)
    model = ChoiceModel(symbols, embeddings, null_scores, is_common, vectors, step * other_step)
    return model, float(loss)


def save_choice_model(path: Path, model: ChoiceModel) -> None:
    """Write the model as one file of arrays."""
    arrays = {
        "symbols": pack_words(model.symbols.names),
        "embeddings": model.embeddings,
        "silence": model.null_scores,  # its name in released models
        "is_common": model.is_common,
        "vectors": model.vectors,
        "classes": model.symbols.classes,
        "scale": np.array(model.scale, np.float32),
    }
    save_arrays(path, KIND, arrays, compressed=["vectors"])


def load_choice_model(path: Path) -> ChoiceModel:
    """Map a file that `save_choice_model` wrote."""
    arrays = load_arrays(path, KIND)
    symbols = Symbols(unpack_words(arrays.pop("symbols")), arrays.pop("classes"))
    scale = float(arrays.pop("scale", 1))
    return ChoiceModel(symbols, null_scores=arrays.pop("silence"), scale=scale, **arrays)


def _sample(
    bitext: Bitext, links: Links, domain_weights: Array, random: "np.random.Generator"
) -> tuple[Ragged, Array]:
    """Shuffled source sentences, drawn by domain weight, and each word's translation."""
    source = bitext.source
    translations = np.full(len(source.values), NOTHING, np.int32)
    sources, targets = link_ends(bitext, links)
    is_last = np.diff(sources, append=-1) != 0
    translations[sources[is_last]] = bitext.target.values[targets[is_last]]
    weights = (domain_weights + _LEAST_WEIGHT) * is_mostly_linked(source, translations != NOTHING)
    words_weighed = (weights * source.lengths).sum() + 1
    times = weights * min(EPOCHS / weights.max(initial=1), _MOST_WORDS / words_weighed)
    chosen = np.repeat(np.arange(source.rows), (times + random.random(source.rows)).astype(int))
    random.shuffle(chosen)
    positions = ranges(source.offsets[chosen], source.lengths[chosen])
    words = Ragged(source.values[positions], offsets_of(source.lengths[chosen]))
    return words, translations[positions]


def _null_scores(symbols: Array, translations: Array, size: int) -> Array:
    """[symbol]: the log probability of the null translation, smoothed towards 5%."""
    untranslated = np.bincount(symbols, translations == NOTHING, size)
    return np.log(
        (untranslated + 0.1) / (np.bincount(symbols, minlength=size) + 2), dtype=np.float32
    )


def _negative_positions(words: Array, random: "np.random.Generator") -> Array:
    """[position, negative sample]: positions, drawn at random, that hold the same word."""
    places = group_by(words, int(words.max(initial=0)) + 1)
    draws = random.integers(places.lengths[words, None], size=(len(words), NEGATIVE_SAMPLES))
    positions: Array = places.values[places.offsets[words, None] + draws]
    return positions


def _target_features(text: Ragged, words: Vocabulary) -> Array:
    """int32 [word, feature]: its symbol, class, stem and ending. The rare stems share a row."""
    symbols, symbol_of = learn_symbols(text, words)
    stems, endings = Vocabulary(), Vocabulary()
    stem_of = np.array([stems[word[:_STEM]] for word in words.words])
    stem_of[np.bincount(stem_of[text.values], minlength=stems.size)[stem_of] < RARE] = UNKNOWN
    ending_of = np.array([endings[ending(word)] for word in words.words])
    columns = np.column_stack([symbol_of, symbols.classes[symbol_of], stem_of, ending_of]) + 1
    columns[NOTHING] = 0  # rows of its own, since it is unlike any word
    return np.asarray(columns + offsets_of(columns.max(axis=0) + 1)[:-1], np.int32)
