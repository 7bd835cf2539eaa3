"""The text that a network learns from: the corpus, a lexicon and back-translations, weighted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anubad.engines.smt_data import lexicon_pairs
from anubad.model.manifest import BuiltStage
from anubad_corpora.core.files import read_lines
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import Vocabulary, split_tokens
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import ParallelText
from anubad_corpora.text.languages import Pair
from anubad_nmt.data.text import TrainingText
from anubad_smt.phrases.domain_weights import domain_weights, find_parts

# A pair's weight is its chance of being drawn in an epoch.
_SYNTHETIC_WEIGHT = 0.5
_LOWEST_WEIGHT = 0.15  # text that is unlike dev still teaches words and grammar
_LEAST_GAIN = 0.1  # nats a word of dev; a corpus of one domain gains less, and is left alone


@dataclass(frozen=True)
class TextSettings:
    """What `read_text` reads."""

    relevance: bool
    pair: Pair  # with `reading`, how to read the lexicon
    reading: ReadOptions


def read_text(
    prepared: Prepared,
    lexicon: Sequence[Path],
    synthetic: BuiltStage | None,
    drafts: BuiltStage | None,
    settings: TextSettings,
) -> tuple[TrainingText, TrainingText]:
    """The training text and dev. `synthetic` holds back-translations, and `drafts` a hybrid's."""
    train, dev = prepared.sentences("train"), prepared.sentences("dev")
    weights = np.ones(len(train.source))
    if settings.relevance and dev.source:
        weights = _relevance(train, dev, prepared.origins())
    entries = lexicon_pairs(prepared, lexicon, settings.pair, settings.reading)
    made = read_synthetic(synthetic)
    for number, (source, target) in enumerate([*entries, *zip(*made, strict=True)]):
        train.source.append(source)
        train.target.append(target)
        train.documents.append(f"\n{number}")  # no line of a file is this id
    weights = np.concatenate([weights, [1] * len(entries), [_SYNTHETIC_WEIGHT] * len(made[0])])
    train_drafts, dev_drafts = (
        read_lines(drafts.folder / name) if drafts else [] for name in ("train", "dev")
    )
    return (
        TrainingText(train, weights, train_drafts, synthetic=len(made[0])),
        TrainingText(dev, np.ones(len(dev.source)), dev_drafts),
    )


def read_synthetic(stage: BuiltStage | None) -> tuple[list[str], list[str]]:
    """The sources and targets that a stage of back-translation wrote, if there is one."""
    if not stage:
        return [], []
    return read_lines(stage.folder / "source"), read_lines(stage.folder / "target")


def _relevance(train: ParallelText, dev: ParallelText, origins: Sequence[str]) -> Array:
    """Weights that favour the parts of the corpus that resemble dev, if some clearly do."""
    texts, wanted = [], []
    for own, held_out in ((train.source, dev.source), (train.target, dev.target)):
        words = Vocabulary()
        texts.append(words.add(own))
        wanted.append(words.encode(list(map(split_tokens, held_out))))
    weights = domain_weights(find_parts(origins, texts[0].lengths), texts, wanted)
    weights = np.maximum(np.sqrt(weights), _LOWEST_WEIGHT)
    gains = [_gain(*sides, weights) for sides in zip(texts, wanted, strict=True)]
    return weights if np.mean(gains) >= _LEAST_GAIN else np.ones_like(weights)


def _gain(train: Ragged, dev: Ragged, weights: Array) -> float:
    """How much likelier a word of dev is under the unigram model, once its counts are weighted."""
    size = dev.values.max(initial=0) + 1
    plain = np.bincount(train.values, minlength=size)
    weighted = np.bincount(train.values, np.repeat(weights, train.lengths), size)
    known = dev.values[plain[dev.values] > 0]
    ratios = weighted[known] / weighted.sum() / (plain[known] / plain.sum())
    return float(np.log(ratios).sum() / max(1, len(known)))
