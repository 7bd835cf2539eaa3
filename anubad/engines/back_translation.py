"""Back-translation: sentence pairs made from target-language text, by a reverse model.

Their source side is poor, but their target side has the word forms and names that a small corpus
lacks, in real contexts (Bertoldi and Federico 2009; Sennrich, Haddow and Birch 2016).
"""

import heapq
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import xxhash

from anubad.engines import TrainingJob
from anubad.engines.smt_data import HELD_OUT_FILES, monolingual_sentences
from anubad.engines.smt_stages import build_stages
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline
from anubad.model.stage import Stage, Summary
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_smt.engine import load_engine
from anubad_smt.settings import Settings

_SHORTEST, _LONGEST = 4, 40  # words
_MOST_WORDS = 2_000_000
_FOR_EACH_REAL_WORD = 1.3
_TUNING_ROUNDS, _BEAM = 2, 8  # rough translations are enough


@dataclass(frozen=True)
class _BackSettings:
    reverse: Settings  # of the model of the other direction
    reading: ReadOptions


def back_translation_stage(job: TrainingJob, settings: Settings) -> Stage[_BackSettings]:
    """Write a sample of the monolingual text to `target`, and its translation to `source`."""
    rounds = min(settings.tuning_rounds, _TUNING_ROUNDS)
    chosen = _BackSettings(replace(settings, tuning_rounds=rounds, beam=_BEAM), job.reading)
    read = job.prepared.only(
        *Prepared.TRAINING_FILES, *Prepared.DEV_AND_ORIGIN_FILES, *HELD_OUT_FILES
    )
    return Stage("back-translate", partial(_back_translate, job), chosen, [read], job.mono)


def _back_translate(job: TrainingJob, settings: _BackSettings, folder: Path) -> Summary:
    _, target_words = job.prepared.summary["words"]
    prepared = Prepared(job.prepared.folder, job.prepared.files)
    sentences = monolingual_sentences(prepared, job.mono, settings.reading.encoding)
    targets = _sample(sentences, int(min(_MOST_WORDS, _FOR_EACH_REAL_WORD * target_words)))
    say(f"Training the other direction, to back-translate {len(targets):,} sentences")
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        pipeline = Pipeline(Path(scratch))
        swapped = pipeline.build(Stage("prepare", partial(_swap_sides, job.prepared), None))
        reverse_job = TrainingJob(job.pair.reversed(), swapped, job.threads, job.started)
        build_stages(pipeline, reverse_job, settings.reverse)
        engine = load_engine(pipeline.stages, settings.reverse, job.threads)
        sources = best_texts(engine, Request([targets]))
        del engine  # Windows cannot remove files that are mapped
    write_lines(folder / "source", sources)
    write_lines(folder / "target", targets)
    return {"pairs": len(targets)}


def _sample(sentences: Iterable[str], words: int) -> list[str]:
    """Those with the lowest hashes: a fair sample, in bounded memory, whatever their order."""
    usable = (line for line in sentences if _SHORTEST <= line.count(" ") + 1 <= _LONGEST)
    lowest = heapq.nsmallest(words // _SHORTEST, usable, key=_hash)
    distinct = list(dict.fromkeys(lowest))
    totals = accumulate(sentence.count(" ") + 1 for sentence in distinct)
    return [sentence for sentence, total in zip(distinct, totals, strict=True) if total <= words]


def _hash(sentence: str) -> int:
    return xxhash.xxh3_64_intdigest(sentence.encode())


def _swap_sides(prepared: BuiltStage, _: None, folder: Path) -> Summary:
    other = {"source": "target", "target": "source"}
    for name in prepared.only("train.*", "dev.*", "text.*").files:
        swapped = ".".join(other.get(part, part) for part in name.split("."))
        shutil.copyfile(prepared.folder / name, folder / swapped)
    return {}
