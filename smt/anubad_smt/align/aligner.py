"""Training the aligner by EM, and using a trained one on new text."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.bitext import Bitext
from anubad_corpora.errors import AnubadError
from anubad_corpora.progress import bar
from anubad_corpora.ragged import Array, Ragged, concatenate
from anubad_corpora.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.align.expectation import (
    Counts,
    Grids,
    Parameters,
    expected_counts,
    make_grids,
    posteriors,
)
from anubad_smt.align.hmm import initial_jumps
from anubad_smt.align.links import Links, grow_diag_final_and_links, posterior_links
from anubad_smt.align.stems import (
    FLOOR,
    WHOLE_WORD,
    View,
    add_view,
    associate,
    make_view,
    null_emissions,
    stem,
)
from anubad_smt.parallel import run_all
from anubad_smt.storage import load_arrays, pack_words, save_arrays, unpack_words

KIND = "aligner"
_WORTH_SAVING = 1e-3  # expected links
_NEW_WORD, _NEW_PAIR = 10, 3000  # associations, as multiples of a new word's null emission


@dataclass(frozen=True)
class AlignerSettings:
    model1_rounds: int = 4
    hmm_rounds: int = 5
    stem_lengths: tuple[int, ...] = (WHOLE_WORD, 5, 3)
    links: str = "posterior"
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if self.links not in ("posterior", "grow-diag-final-and"):
            raise AnubadError(f"links must be posterior or grow-diag-final-and, not {self.links}")
        if not 0 < self.threshold < 1:
            raise AnubadError(f"the link threshold must lie between 0 and 1, not {self.threshold}")
        if self.model1_rounds < 1 or self.hmm_rounds < 0:
            raise AnubadError("model1_rounds must be 1 or more, and hmm_rounds 0 or more")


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
    source_null: Array
    target_null: Array
    jumps: Array


def train_aligner(
    bitext: Bitext, settings: AlignerSettings, threads: int = 1
) -> tuple[Aligner, Links]:
    """Run Model 1 and then the HMM, and return the model with the training text's links."""
    grids = make_grids(bitext, threads)
    views = [make_view(bitext, grids.slots.pairs, n, threads) for n in settings.stem_lengths]
    sizes = len(grids.slots.pairs.values), bitext.source_words.size, bitext.target_words.size
    first_jumps = np.stack([initial_jumps()] * 2)
    association, source_null, target_null = (np.ones(size, np.float32) for size in sizes)
    parameters = Parameters(association, source_null, target_null, first_jumps[:0])
    rounds = settings.model1_rounds + settings.hmm_rounds
    with bar(rounds, "Aligning", "round") as progress:
        for done in range(rounds):
            if done == settings.model1_rounds:
                parameters = parameters._replace(jumps=first_jumps)
            counts = expected_counts(grids, parameters, threads)
            parameters, associations = _maximise(grids, views, counts, parameters, threads)
            progress.update()
    learned = zip(settings.stem_lengths, views, associations, strict=True)
    tables = [_stem_table(*view, counts.links) for view in learned]
    aligner = Aligner(tables, bitext.source_words, bitext.target_words, *parameters[1:])
    return aligner, _draw_links(grids, parameters, settings, threads)


def align(aligner: Aligner, bitext: Bitext, settings: AlignerSettings, threads: int = 1) -> Links:
    """Link new text. A new word is known by whichever of its stems the aligner has seen."""
    grids = make_grids(bitext, threads)
    association = np.full(len(grids.slots.pairs.values), FLOOR, np.float32)
    for table in aligner.tables:
        association += _look_up(table, bitext, grids.slots.pairs) / len(aligner.tables)
    source_ids = aligner.source_words.encode([bitext.source_words.words]).values
    target_ids = aligner.target_words.encode([bitext.target_words.words]).values
    # A new word may link to anything, and most readily to a new word on the other side.
    source_is_new = np.repeat(source_ids == UNKNOWN, grids.slots.pairs.lengths)
    target_is_new = (target_ids == UNKNOWN)[grids.slots.pairs.values]
    chance = np.sqrt(aligner.source_null[UNKNOWN] * aligner.target_null[UNKNOWN])
    association += chance * (_NEW_WORD * (source_is_new | target_is_new))
    association += chance * (_NEW_PAIR * (source_is_new & target_is_new))
    nulls = aligner.source_null[source_ids], aligner.target_null[target_ids]
    parameters = Parameters(association, *nulls, aligner.jumps)
    return _draw_links(grids, parameters, settings, threads)


def save_aligner(path: Path, aligner: Aligner) -> None:
    arrays = {name: getattr(aligner, name) for name in ("source_null", "target_null", "jumps")}
    arrays["source_words"] = pack_words(aligner.source_words)
    arrays["target_words"] = pack_words(aligner.target_words)
    arrays["stem_lengths"] = np.array([table.length for table in aligner.tables], np.int64)
    for length, source_stems, target_stems, *pairs in aligner.tables:
        parts = [pack_words(source_stems), pack_words(target_stems), *pairs]
        arrays |= {f"{n}.{length}": p for n, p in zip(StemTable._fields[1:], parts, strict=True)}
    save_arrays(path, KIND, arrays)


def load_aligner(path: Path) -> Aligner:
    arrays = load_arrays(path, KIND)
    tables = []
    for length in arrays["stem_lengths"].tolist():
        source, target, *pairs = (arrays[f"{name}.{length}"] for name in StemTable._fields[1:])
        tables.append(StemTable(length, unpack_words(source), unpack_words(target), *pairs))
    words = unpack_words(arrays["source_words"]), unpack_words(arrays["target_words"])
    return Aligner(tables, *words, arrays["source_null"], arrays["target_null"], arrays["jumps"])


def _maximise(
    grids: Grids, views: list[View], counts: Counts, old: Parameters, threads: int
) -> tuple[Parameters, list[Array]]:
    associations = run_all(lambda view: associate(view, counts.links), views, threads)
    mean = old.association
    cuts = np.linspace(0, len(mean), threads + 1).astype(int).tolist()

    def average(part: int) -> None:
        mean[cuts[part] : cuts[part + 1]] = FLOOR
        for view, association in zip(views, associations, strict=True):
            add_view(view.slot_of, association, 1 / len(views), cuts[part], cuts[part + 1], mean)

    run_all(average, range(threads), threads)
    source_null = null_emissions(counts.source_null, grids.source)
    target_null = null_emissions(counts.target_null, grids.target)
    jumps = counts.jumps[: len(old.jumps)] + 1
    jumps = (jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32)
    return Parameters(mean, source_null, target_null, jumps), associations


def _draw_links(
    grids: Grids, parameters: Parameters, settings: AlignerSettings, threads: int
) -> Links:
    blocks = posteriors(grids, parameters, threads)
    if settings.links == "posterior":
        return concatenate([posterior_links(grids, block, settings.threshold) for block in blocks])
    return concatenate([grow_diag_final_and_links(grids, block) for block in blocks])


def _stem_table(length: int, view: View, association: Array, links: Array) -> StemTable:
    is_kept = np.zeros(len(association), np.bool_)
    is_kept[view.slot_of[links > _WORTH_SAVING]] = True
    slots = np.flatnonzero(is_kept)
    sources = np.searchsorted(view.pairs.offsets, slots, side="right") - 1
    keys = sources << 32 | view.pairs.values[slots]
    order = np.argsort(keys)
    stems = view.source_stems, view.target_stems
    return StemTable(length, *stems, keys[order], association[slots[order]])


def _look_up(table: StemTable, bitext: Bitext, pairs: Ragged) -> Array:
    def ids(words: Vocabulary, stems: Vocabulary) -> Array:
        found = [stems.get(stem(word, table.length), UNKNOWN) for word in words.words]
        return np.array(found, np.int64)

    if not len(table.keys):
        return np.zeros(len(pairs.values), np.float32)
    keys = np.repeat(ids(bitext.source_words, table.source_stems) << 32, pairs.lengths)
    keys |= ids(bitext.target_words, table.target_stems)[pairs.values]
    found = np.minimum(np.searchsorted(table.keys, keys), len(table.keys) - 1)
    return np.where(table.keys[found] == keys, table.association[found], np.float32(0))
