"""Sentence pairs made from target-language text, by a model of the other direction.

Their source side is poor, but their target side has the word forms and names that a small corpus
lacks, in real contexts (Bertoldi and Federico 2009; Sennrich, Haddow and Birch 2016).
"""

import heapq
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import xxhash

from anubad.engines import TrainingJob, smt
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_smt.settings import Settings

_SHORTEST, _LONGEST = 4, 40  # words
_MOST_WORDS = 2_000_000
_FOR_EACH_REAL_WORD = 1.3
_TUNING_ROUNDS, _BEAM = 2, 8  # rough translations are enough


def back_translate(
    job: TrainingJob, settings: Settings, sentences: Iterable[str], folder: Path
) -> dict[str, Any]:
    """Write a sample of the tokenised `sentences` to `target`, and their sources to `source`."""
    words = min(_MOST_WORDS, _FOR_EACH_REAL_WORD * job.prepared.summary["words"][1])
    targets = _sample(sentences, int(words))
    say(f"Training the other direction, to back-translate {len(targets):,} sentences")
    rounds = min(settings.tuning_rounds, _TUNING_ROUNDS)
    settings = replace(settings, tuning_rounds=rounds, beam=_BEAM)
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        pipeline = Pipeline(Path(scratch))
        prepared = pipeline.run("prepare", partial(_swap_sides, job.prepared))
        smt.train(
            pipeline, TrainingJob(job.pair.reversed(), prepared, job.threads, job.started), settings
        )
        sources = best_texts(
            smt.assemble(pipeline.stages, settings, job.threads), Request([targets])
        )
    write_lines(folder / "source", sources)
    write_lines(folder / "target", targets)
    return {"pairs": len(targets)}


def _sample(sentences: Iterable[str], words: int) -> list[str]:
    """Those with the lowest hashes: a fair sample, in bounded memory, whatever their order."""
    usable = (own for own in sentences if _SHORTEST <= own.count(" ") + 1 <= _LONGEST)
    lowest = heapq.nsmallest(words // _SHORTEST, usable, key=_hash)
    distinct = list(dict.fromkeys(lowest))
    totals = accumulate(sentence.count(" ") + 1 for sentence in distinct)
    return [sentence for sentence, total in zip(distinct, totals, strict=True) if total <= words]


def _hash(sentence: str) -> int:
    return xxhash.xxh3_64_intdigest(sentence.encode())


def _swap_sides(prepared: BuiltStage, folder: Path) -> dict[str, Any]:
    other = {"source": "target", "target": "source"}
    for name in prepared.only("train.*", "dev.*", "text.*").files:
        swapped = ".".join(other.get(part, part) for part in name.split("."))
        shutil.copyfile(prepared.folder / name, folder / swapped)
    return {}
