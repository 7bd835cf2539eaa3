"""The drafts that a hybrid's network trains on, made by jackknifing.

A phrase-based model translates its own training text almost perfectly, so a network trained on
those drafts would learn only to copy. The corpus is therefore cut into folds, and each is
translated by a model of the others.
"""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from anubad.checks import stored as checks
from anubad.engines import TrainingJob
from anubad.engines.nmt_data import read_synthetic
from anubad.engines.smt_stages import build_stages
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline
from anubad.model.stage import Stage, Summary
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.core.ragged import Array
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.prepared import Prepared
from anubad_smt.engine import load_engine
from anubad_smt.settings import Settings

FOLDS = 5
# Neighbouring lines share names and phrases that new text would not, so they stay together.
_BLOCK = 40
_TUNING_ROUNDS = 2


@dataclass(frozen=True)
class _DraftSettings:
    phrase_based: Settings
    reading: ReadOptions


def drafts_stage(
    stages: Mapping[str, BuiltStage], job: TrainingJob, settings: Settings
) -> Stage[_DraftSettings]:
    """Write the files `train` and `dev`. `stages` make up the phrase-based model.

    `train` has a line for each training pair, and then for each back-translation.
    """
    needs = [stage for name, stage in stages.items() if name != "prepare"]
    needs.append(job.prepared.only("train.*", "dev.*", "text.*"))
    chosen = _DraftSettings(settings, job.reading)
    return Stage("drafts", partial(_write_drafts, stages, job), chosen, needs, job.lexicon)


def folds_of(lines: int, count: int = FOLDS) -> Array:
    """Each line's fold. The folds take turns at blocks of lines."""
    return np.arange(lines) // min(_BLOCK, max(1, lines // count)) % count


def _write_drafts(
    stages: Mapping[str, BuiltStage], job: TrainingJob, chosen: _DraftSettings, folder: Path
) -> Summary:
    settings, prepared = chosen.phrase_based, Prepared(job.prepared.folder, job.prepared.files)
    real = prepared.sentences("train").source
    sources = real + read_synthetic(stages.get("back-translate"))[0]
    folds = np.concatenate([folds_of(len(real)), folds_of(len(sources) - len(real))])
    # The folds' models do without the monolingual text, since the back-translations' targets are in
    # it. They then have other features than the whole model, and cannot take its weights.
    tuned = None if job.mono or job.lm else stages["tune"]
    drafts = [""] * len(sources)
    for fold in np.unique(folds).tolist():
        say(f"Drafting fold {fold + 1} of {FOLDS} with a model of the others")
        kept = np.flatnonzero(folds[: len(real)] != fold).tolist() or [0]  # one pair has no others
        rounds = 0 if tuned else min(settings.tuning_rounds, _TUNING_ROUNDS)
        lines = np.flatnonzero(folds == fold).tolist()
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            pipeline = Pipeline(Path(scratch))
            part = pipeline.build(Stage("prepare", partial(_select, job.prepared, kept), None))
            pipeline.stages[checks.STAGE] = stages[checks.STAGE]  # the negators need no second look
            part_job = replace(job, prepared=part, mono=(), lm=None)
            build_stages(pipeline, part_job, replace(settings, tuning_rounds=rounds))
            tuned = tuned or pipeline.stages["tune"]
            wanted = [sources[line] for line in lines]
            found = _translate(pipeline.stages | {"tune": tuned}, settings, wanted, job.threads)
        for line, draft in zip(lines, found, strict=True):
            drafts[line] = draft
    write_lines(folder / "train", drafts)
    dev = prepared.sentences("dev").source
    write_lines(folder / "dev", _translate(stages, settings, dev, job.threads))
    return {"drafts": len(drafts)}


def _translate(
    stages: Mapping[str, BuiltStage], settings: Settings, sources: list[str], threads: int
) -> list[str]:
    return best_texts(load_engine(stages, settings, threads), Request([sources]))


def _select(stage: BuiltStage, lines: list[int], _: None, folder: Path) -> Summary:
    """The prepared corpus, with only these lines to train on."""
    for name in stage.only("dev.*", "text.*").files:
        shutil.copyfile(stage.folder / name, folder / name)
    whole = Prepared(stage.folder, stage.files)
    origins = whole.origins()
    Prepared(folder).write("train", whole.sentences("train").select(lines))
    write_lines(folder / "train.origin", [origins[line] for line in lines])
    return stage.summary
