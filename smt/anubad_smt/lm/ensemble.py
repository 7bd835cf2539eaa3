"""The language models of one translation model, as files in a folder. Each gets a tuned weight.

A model of word classes can have a higher order than a model of words on the same text, and still
scores word order where every word is rare (Wuebker et al. 2013).
"""

from collections.abc import Collection, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_corpora.core.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from anubad_smt.kernels.storage import load_arrays, save_arrays
from anubad_smt.lm.automaton import (
    LanguageModel,
    compile_automaton,
    load_language_model,
    save_language_model,
)
from anubad_smt.lm.classes import learn_classes
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from anubad_smt.lm.pruning import prune_ngrams

_CLASS_ORDER = 6
_WORDS_FOR_CLASSES = 4_000_000  # a sample of this size is enough to learn classes from
WORD_MAP = "word map"


class Ensemble(NamedTuple):
    """The language models that the decoder scores with, and the target vocabulary."""

    words: Vocabulary
    models: tuple[LanguageModel, ...]
    word_maps: tuple[Array | None, ...]  # each model's id for each of `words`; None if the same


def train_ensemble(
    folder: Path,
    texts: Sequence[Ragged],
    words: Vocabulary,
    settings: LanguageModelSettings,
    classes: int,
    threads: int,
    share_kept: float = 1,
) -> None:
    """Write a model of each text to `folder`, and one of the word classes in them all.

    A large model is pruned to `share_kept` of its longer n-grams. The classes' model keeps that
    share of that share, since its rare n-grams say even less.
    """
    for text in texts:
        orders = prune_ngrams(estimate(text, words.size, settings, threads), share_kept)
        add_model(folder, compile_automaton(orders, threads), words)
        del orders
    if classes:
        text = concatenate(texts)
        text = text.take(np.arange(0, text.rows, 1 + len(text.values) // _WORDS_FOR_CLASSES))
        ids = _class_ids(text, words.size, classes)
        names = Vocabulary([f"class{number}" for number in range(classes)])
        text = Ragged(ids[text.values], text.offsets)
        orders = estimate(text, names.size, LanguageModelSettings(order=_CLASS_ORDER), threads)
        orders = prune_ngrams(orders, share_kept**2)
        add_model(folder, compile_automaton(orders, threads), names, ids)


def add_model(
    folder: Path, model: LanguageModel, words: Vocabulary, ids: Array | None = None
) -> None:
    """Save one more model in `folder`. `ids` is its id for each target word, unless the same."""
    path = folder / f"lm{len(list(folder.glob('lm?.bin')))}.bin"
    save_language_model(path, model, words)
    if ids is not None:
        save_arrays(path.with_suffix(".map"), WORD_MAP, {"ids": ids})


def add_foreign_model(
    folder: Path, words: Vocabulary, model: LanguageModel, model_words: Vocabulary
) -> None:
    """Save a model that was trained elsewhere, and so numbers its words in another way."""
    ids = model_words.encode([words.words]).values
    ids[: len(MARKERS)] = UNKNOWN, START, END
    add_model(folder, model, model_words, ids)


def load_ensemble(folder: Path, files: Collection[str]) -> Ensemble:
    """Map the models in `folder`.

    `files` names what training wrote, since a user may have put others in the folder.
    """
    paths = [folder / name for name in sorted(files) if fnmatch(name, "lm?.bin")]
    models, vocabularies = zip(*map(load_language_model, paths), strict=True)
    maps = (path.with_suffix(".map") for path in paths)
    word_maps = (
        load_arrays(path, WORD_MAP)["ids"] if path.name in files else None for path in maps
    )
    return Ensemble(vocabularies[0], models, tuple(word_maps))


def _class_ids(text: Ragged, vocabulary_size: int, classes: int) -> Array:
    """A word that the text lacks joins the class that most of the rarest words are in."""
    ids = learn_classes(text, vocabulary_size, classes) + np.int32(len(MARKERS))
    counts = np.bincount(text.values, minlength=vocabulary_size)
    ids[counts == 0] = np.bincount(ids[counts == counts[counts > 0].min()]).argmax()
    ids[[START, END]] = START, END
    return ids
