"""Training the aligner by EM, and using a trained one on new text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import bar
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.align.batches import Grids, make_grids
from anubad_smt.align.em import expected_counts
from anubad_smt.align.hmm import initial_jumps
from anubad_smt.align.links import Links, links_from_keys
from anubad_smt.align.posteriors import Parameters, read_posteriors
from anubad_smt.align.symmetrise import grow_diag_final_and_keys, posterior_keys
from anubad_smt.align.translation_table import (
    FLOOR,
    WHOLE_WORD,
    View,
    associate,
    make_view,
    null_emissions,
    null_padding,
    stems_of,
    trust,
    view_weights,
)
from anubad_smt.kernels.parallel import run_all
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words

KIND = "aligner"
_WORTH_SAVING = 1e-3  # expected links
_NEW_WORD, _NEW_PAIR = 5, 300  # associations, as multiples of a new word's null emission


@dataclass(frozen=True)
class AlignerSettings:
    model1_rounds: int = 4
    hmm_rounds: int = 3
    stem_lengths: tuple[int, ...] = (WHOLE_WORD, 5, 3)  # frequent words rely on the first
    links: str = "posterior"
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if self.links not in ("posterior", "grow-diag-final-and"):
            raise AnubadError(f"links must be posterior or grow-diag-final-and, not {self.links}")
        if not 0 < self.threshold < 1:
            raise AnubadError(f"the link threshold must lie between 0 and 1, not {self.threshold}")
        if self.model1_rounds < 1 or self.hmm_rounds < 0:
            raise AnubadError("model1_rounds must be 1 or more, and hmm_rounds 0 or more")
        if min(self.stem_lengths, default=-1) < 0:
            raise AnubadError("there must be at least one stem length, and none below 0")


class StemTable(NamedTuple):
    """What one view learned."""

    length: int
    source_stems: Vocabulary
    target_stems: Vocabulary
    keys: Array  # int64 [pair], rising: source stem << 32 | target stem
    association: Array  # float32 [pair]


class Aligner(NamedTuple):
    tables: list[StemTable]
    source_words: Vocabulary
    target_words: Vocabulary
    source_trust: Array
    target_trust: Array
    source_null: Array
    target_null: Array
    jumps: Array


_ARRAYS = Aligner._fields[3:]


def train_aligner(
    bitext: Bitext, settings: AlignerSettings, threads: int = 1
) -> tuple[Aligner, Links]:
    """Run Model 1 and then the HMM, and return the model with the training text's links.

    A pair with an empty side, or one over LONGEST_SENTENCE, gets no links and teaches nothing.
    """
    # Views are made in Python, so they can share the time that the grids' kernels take.
    viewers = [partial(make_view, bitext, length) for length in settings.stem_lengths]
    makers: list[Callable[[], Any]] = [partial(make_grids, bitext, threads), *viewers]
    grids, *views = run_all(call, makers, threads)
    frequencies = (
        np.bincount(grids.source.values, minlength=bitext.source_words.size),
        np.bincount(grids.target.values, minlength=bitext.target_words.size),
    )
    parameters, word_pairs, counts = _run_em(grids, views, frequencies, settings, threads)
    keys, nulls_and_jumps = _draw_links(grids, parameters, settings, threads), parameters[1:]
    del grids, parameters  # nearly all of the memory
    trusts = trust(frequencies[0]), trust(frequencies[1])
    tables = run_all(partial(_stem_table, trusts, word_pairs, counts), views, threads)
    aligner = Aligner(tables, bitext.source_words, bitext.target_words, *trusts, *nulls_and_jumps)
    return aligner, links_from_keys(keys, bitext.source.rows)


def align(aligner: Aligner, bitext: Bitext, settings: AlignerSettings, threads: int = 1) -> Links:
    """Link new text. A new word is known by whichever of its stems the aligner has seen."""
    grids = make_grids(bitext, threads)
    source_ids = aligner.source_words.encode([bitext.source_words.words]).values
    target_ids = aligner.target_words.encode([bitext.target_words.words]).values
    trusted = np.repeat(aligner.source_trust[source_ids], grids.word_pairs.lengths)
    trusted *= aligner.target_trust[target_ids][grids.word_pairs.values]
    association = np.full(len(trusted), FLOOR, np.float32)
    for index, table in enumerate(aligner.tables):
        share, tilt = view_weights(index, len(aligner.tables))
        association += _look_up(table, bitext, grids.word_pairs) * (share + tilt * trusted)
    # A new word may link to anything, and most readily to a new word on the other side.
    source_is_new = np.repeat(source_ids == UNKNOWN, grids.word_pairs.lengths)
    target_is_new = (target_ids == UNKNOWN)[grids.word_pairs.values]
    chance = np.sqrt(aligner.source_null[UNKNOWN] * aligner.target_null[UNKNOWN])
    association += chance * (_NEW_WORD * (source_is_new | target_is_new))
    association += chance * (_NEW_PAIR * (source_is_new & target_is_new))
    nulls = aligner.source_null[source_ids], aligner.target_null[target_ids]
    parameters = Parameters(association, *nulls, aligner.jumps)
    return links_from_keys(_draw_links(grids, parameters, settings, threads), bitext.source.rows)


def save_aligner(path: Path, aligner: Aligner) -> None:
    arrays = {name: getattr(aligner, name) for name in _ARRAYS}
    arrays["source_words"] = pack_words(aligner.source_words)
    arrays["target_words"] = pack_words(aligner.target_words)
    arrays["stem_lengths"] = np.array([table.length for table in aligner.tables], np.int64)
    for length, source_stems, target_stems, *pairs in aligner.tables:
        parts = [pack_words(source_stems), pack_words(target_stems), *pairs]
        arrays |= {f"{n}.{length}": p for n, p in zip(StemTable._fields[1:], parts, strict=True)}
    save_arrays(path, KIND, arrays)


def load_aligner(path: Path, standalone: bool = False) -> Aligner:
    arrays = load_arrays(path, KIND, standalone)
    tables = []
    for length in arrays["stem_lengths"].tolist():
        source, target, *pairs = (arrays[f"{name}.{length}"] for name in StemTable._fields[1:])
        tables.append(StemTable(length, unpack_words(source), unpack_words(target), *pairs))
    words = unpack_words(arrays["source_words"]), unpack_words(arrays["target_words"])
    return Aligner(tables, *words, *(arrays[name] for name in _ARRAYS))


def _run_em(
    grids: Grids,
    views: list[View],
    frequencies: tuple[Array, Array],
    settings: AlignerSettings,
    threads: int,
) -> tuple[Parameters, Ragged, Array]:
    """The parameters, the word pairs worth saving, and their expected links."""
    source_counts, target_counts = frequencies
    trusts = trust(source_counts), trust(target_counts)
    sizes = len(grids.word_pairs.values), len(source_counts), len(target_counts)
    association, source_null, target_null = (np.ones(size, np.float32) for size in sizes)
    first_jumps = np.stack([initial_jumps()] * 2)
    parameters = Parameters(association, source_null, target_null, first_jumps[:0])
    padding = null_padding(len(grids.source.values), len(grids.target.values), grids.source.rows)
    rounds = settings.model1_rounds + settings.hmm_rounds
    with bar(rounds, "Aligning", "round") as progress:
        for done in range(rounds):
            if done == settings.model1_rounds:
                parameters = parameters._replace(jumps=first_jumps)
            counts = expected_counts(grids, parameters, threads)
            associate(views, trusts, grids.word_pairs, counts.links, association, threads)
            jumps = counts.jumps[: len(parameters.jumps)] + 1
            parameters = Parameters(
                association,
                null_emissions(counts.source_null, source_counts, padding),
                null_emissions(counts.target_null, target_counts, padding),
                (jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
            )
            progress.update()
    kept, pairs = np.flatnonzero(counts.links > _WORTH_SAVING), grids.word_pairs
    kept_pairs = Ragged(pairs.values[kept], np.searchsorted(kept, pairs.offsets))
    return parameters, kept_pairs, counts.links[kept]


def _draw_links(
    grids: Grids, parameters: Parameters, settings: AlignerSettings, threads: int
) -> Array:
    draw = partial(grow_diag_final_and_keys, grids)
    if settings.links == "posterior":
        draw = partial(posterior_keys, grids, settings.threshold)
    keys = [np.empty(0, np.int64), *read_posteriors(grids, parameters, draw, threads)]
    return np.concatenate(keys)


def _stem_table(
    trusts: tuple[Array, Array], word_pairs: Ragged, links: Array, view: View
) -> StemTable:
    association = np.empty_like(links)
    associate([view], trusts, word_pairs, links, association, 1)
    keys = np.repeat(view.source_stem_of.astype(np.int64) << 32, word_pairs.lengths)
    keys, slots = np.unique(keys | view.target_stem_of[word_pairs.values], return_index=True)
    return StemTable(view.length, view.source_stems, view.target_stems, keys, association[slots])


def _look_up(table: StemTable, bitext: Bitext, pairs: Ragged) -> Array:
    def ids(words: Vocabulary, stems: Vocabulary) -> Array:
        return stems.encode([stems_of(words.words, table.length)]).values.astype(np.int64)

    if not len(table.keys):
        return np.zeros(len(pairs.values), np.float32)
    keys = np.repeat(ids(bitext.source_words, table.source_stems) << 32, pairs.lengths)
    keys |= ids(bitext.target_words, table.target_stems)[pairs.values]
    found = np.minimum(np.searchsorted(table.keys, keys), len(table.keys) - 1)
    return np.where(table.keys[found] == keys, table.association[found], np.float32(0))
