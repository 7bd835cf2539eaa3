"""The word aligner: training it, saving it, and using a trained one on new text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.align.cells import Grids, make_grids
from anubad_smt.align.em import TrainingText, run_em
from anubad_smt.align.links import Links, links_from_keys
from anubad_smt.align.posteriors import HMM, MODEL_1, Parameters, read_posteriors
from anubad_smt.align.stem_tables import (
    StemTable,
    make_stem_table,
    prune_word_pairs,
    stem_table_from_arrays,
)
from anubad_smt.align.symmetrise import grow_diag_final_and_keys, posterior_keys
from anubad_smt.align.translation_table import FLOOR, WHOLE_WORD, level_weights, make_level
from anubad_smt.kernels.parallel import run_all
from anubad_smt.kernels.spill import Spill
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words

KIND = "aligner"
# What t(f|e) gains if one word or both are new, in multiples of a new word's t(f|null).
_NEW_WORD, _NEW_PAIR = 5, 300


@dataclass(frozen=True)
class AlignerSettings:
    """How the aligner is trained, and how its two directions are combined."""

    model1_rounds: int = 4
    hmm_rounds: int = 3
    stem_lengths: tuple[int, ...] = (WHOLE_WORD, 5, 3)  # frequent words rely on the first
    links: str = "posterior"  # the method of symmetrisation
    threshold: float = 0.5  # the mean posterior that a link needs

    def __post_init__(self) -> None:
        if self.links not in ("posterior", "grow-diag-final-and"):
            raise AnubadError(f"links must be posterior or grow-diag-final-and, not {self.links}")
        if not 0 < self.threshold < 1:
            raise AnubadError(f"the link threshold must lie between 0 and 1, not {self.threshold}")
        if self.model1_rounds < 1 or self.hmm_rounds < 0:
            raise AnubadError("model1_rounds must be 1 or more, and hmm_rounds 0 or more")
        if min(self.stem_lengths, default=-1) < 0:
            raise AnubadError("there must be at least one stem length, and none below 0")


class Aligner(NamedTuple):
    """A trained alignment model. Unlike `Parameters`, it is not tied to one corpus's word pairs."""

    model: int  # MODEL_1 or HMM
    tables: list[StemTable]
    source_words: Vocabulary
    target_words: Vocabulary
    source_confidence: Array  # float32 [source word]
    target_confidence: Array  # float32 [target word]
    source_null: Array  # float32 [source word]
    target_null: Array  # float32 [target word]
    jumps: Array  # float32 [direction, bucket]


def train_aligner(
    bitext: Bitext, settings: AlignerSettings, threads: int = 1, scratch: Path | None = None
) -> tuple[Aligner, Links]:
    """Train by EM, and return the model with the training text's links.

    A pair with an empty side, or one over LONGEST_SENTENCE, is left out and gets no links. A large
    corpus needs room in the folder `scratch`, by default the system's temporary one.
    """
    with Spill(scratch) as spill:
        text = _prepare(spill, bitext, settings, threads)
        parameters, counts = run_em(text, settings.model1_rounds, settings.hmm_rounds, threads)
        word_pairs, link_counts = prune_word_pairs(text.grids.word_pairs, counts.links)
        del counts
        keys = _symmetrise(text.grids, parameters, settings, threads)
    levels, confidences = text.levels, text.confidences
    model, jumps = parameters.model, parameters.jumps
    nulls = parameters.source_null, parameters.target_null
    del text, parameters  # nearly all of the memory
    tables = run_all(
        partial(make_stem_table, confidences, word_pairs, link_counts), levels, threads
    )
    aligner = Aligner(model, tables, *bitext.vocabularies, *confidences, *nulls, jumps)
    return aligner, links_from_keys(keys, bitext.source.rows)


def align(aligner: Aligner, bitext: Bitext, settings: AlignerSettings, threads: int = 1) -> Links:
    """Link new text. A new word is known by whichever of its stems the aligner has seen."""
    with Spill() as spill:
        grids = make_grids(spill, bitext, threads)
        parameters = _parameters_for(aligner, bitext, grids.word_pairs)
        keys = _symmetrise(grids, parameters, settings, threads)
    return links_from_keys(keys, bitext.source.rows)


def save_aligner(path: Path, aligner: Aligner) -> None:
    """Write an aligner as one file of arrays. A Model 1 aligner is stored with no jumps."""
    arrays = {
        "source_trust": aligner.source_confidence,
        "target_trust": aligner.target_confidence,
        "source_null": aligner.source_null,
        "target_null": aligner.target_null,
        "jumps": aligner.jumps if aligner.model == HMM else aligner.jumps[:0],
        "source_words": pack_words(aligner.source_words),
        "target_words": pack_words(aligner.target_words),
        "stem_lengths": np.array([table.length for table in aligner.tables], np.int64),
    }
    for table in aligner.tables:
        arrays |= table.to_arrays()
    words = [name for name in arrays if "_words" in name or "_stems" in name]
    save_arrays(
        path, KIND, arrays, compressed=[*words, *(f"keys.{t.length}" for t in aligner.tables)]
    )


def load_aligner(path: Path, standalone: bool = False) -> Aligner:
    """Map an aligner that `save_aligner` wrote. A `standalone` one is no part of a model folder."""
    arrays = load_arrays(path, KIND, standalone)
    lengths = arrays["stem_lengths"].tolist()
    return Aligner(
        model=HMM if len(arrays["jumps"]) else MODEL_1,
        tables=[stem_table_from_arrays(arrays, length) for length in lengths],
        source_words=unpack_words(arrays["source_words"]),
        target_words=unpack_words(arrays["target_words"]),
        source_confidence=arrays["source_trust"],
        target_confidence=arrays["target_trust"],
        source_null=arrays["source_null"],
        target_null=arrays["target_null"],
        jumps=arrays["jumps"],
    )


def _prepare(spill: Spill, bitext: Bitext, settings: AlignerSettings, threads: int) -> TrainingText:
    # Stem levels are made in Python, so they can share the time that the batches' kernels take.
    makers: list[Callable[[], Any]] = [partial(make_grids, spill, bitext, threads)]
    makers += [partial(make_level, bitext, length) for length in settings.stem_lengths]
    grids, *levels = run_all(call, makers, threads)
    return TrainingText(
        grids,
        levels,
        np.bincount(grids.batches.source.values, minlength=bitext.source_words.size),
        np.bincount(grids.batches.target.values, minlength=bitext.target_words.size),
    )


def _parameters_for(aligner: Aligner, bitext: Bitext, word_pairs: Ragged) -> Parameters:
    """The aligner's parameters for the words and word pairs of another text."""
    source_ids = aligner.source_words.encode([bitext.source_words.words]).values
    target_ids = aligner.target_words.encode([bitext.target_words.words]).values
    confidence = np.repeat(aligner.source_confidence[source_ids], word_pairs.lengths)
    confidence *= aligner.target_confidence[target_ids][word_pairs.values]
    translation = np.full(len(confidence), FLOOR, np.float32)
    for index, table in enumerate(aligner.tables):
        base, slope = level_weights(index, len(aligner.tables))
        translation += table.look_up(bitext, word_pairs) * (base + slope * confidence)
    # A new word may link to anything, and most readily to a new word on the other side.
    source_is_new = np.repeat(source_ids == UNKNOWN, word_pairs.lengths)
    target_is_new = (target_ids == UNKNOWN)[word_pairs.values]
    null = np.sqrt(aligner.source_null[UNKNOWN] * aligner.target_null[UNKNOWN])
    translation += null * np.where(source_is_new | target_is_new, _NEW_WORD, 0)
    translation += null * np.where(source_is_new & target_is_new, _NEW_PAIR, 0)
    nulls = aligner.source_null[source_ids], aligner.target_null[target_ids]
    return Parameters(aligner.model, translation, *nulls, aligner.jumps)


def _symmetrise(
    grids: Grids, parameters: Parameters, settings: AlignerSettings, threads: int
) -> Array:
    """The keys of the links that the model gives the text."""
    choose = partial(grow_diag_final_and_keys, grids.batches)
    if settings.links == "posterior":
        choose = partial(posterior_keys, grids.batches, settings.threshold)
    keys = [np.empty(0, np.int64), *read_posteriors(grids, parameters, choose, threads)]
    return np.concatenate(keys)
