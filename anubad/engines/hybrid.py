"""The hybrid recipe: both engines in one folder, the neural one reranking the other's n-best lists.

prepare -> the phrase-based stages -+-> rescore
prepare -> the neural stages -------+
"""

import shutil
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.engines import TrainingJob, ctx_nmt, smt
from anubad.model.manifest import BuiltStage, Model
from anubad.model.stage import Stage, Summary
from anubad_corpora.core.errors import AnubadError
from anubad_smt.reranking import Reranker, RerankingEngine
from anubad_smt.settings import Settings

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline


def train(pipeline: "Pipeline", job: TrainingJob, settings: Settings) -> None:
    """`settings` are the phrase-based engine's, and `job.minutes` is for the neural one alone."""
    from anubad.engines.smt_tuning import reranking_stage  # translating never loads it

    if job.rescore:
        raise AnubadError("a hybrid is rescored by its neural model; it cannot take --rescore")
    base = job.neural_base()
    smt.train(pipeline, replace(job, minutes=None, start_from=None), settings)
    if base:
        for name, stage in base.stages.items():
            if name not in ("prepare", "checks", "shortlist", "confidence", "evaluate"):
                pipeline.build(Stage(name, partial(_copy, stage), None, [stage]))
    else:
        neural = TrainingJob(
            job.pair, job.prepared, job.threads, time.monotonic(), minutes=job.minutes
        )
        # Scoring needs every output, so a shortlist would go unused.
        ctx_nmt.train(pipeline, neural, replace(ctx_nmt.RECIPE.presets["default"], shortlist=0))

    model = pipeline.model("hybrid", job.pair, {})
    reranker = partial(_network_reranker, model, job.threads)
    pipeline.build(reranking_stage(pipeline.stages, settings, job.threads, reranker))


def load(model: Model, threads: int) -> RerankingEngine:
    """The phrase-based engine, with the network as its reranker."""
    return smt.load_with_reranker(model, threads, _network_reranker(model, threads))


def _network_reranker(model: Model, threads: int, _: Path | None = None) -> Reranker:
    settings = asdict(ctx_nmt.RECIPE.presets["default"])
    return ctx_nmt.load(replace(model, settings=settings), threads).score_subwords


def _copy(stage: BuiltStage, _: None, folder: Path) -> Summary:
    for name in stage.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(stage.folder / name, folder / name)
    return stage.summary


RECIPE = replace(
    smt.RECIPE,
    load=load,
    train=train,
    start=lambda _, threads: ctx_nmt.start_torch(threads),
    reads_context=ctx_nmt.reads_context,
)
