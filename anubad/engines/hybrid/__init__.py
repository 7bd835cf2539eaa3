"""The hybrid recipe: the phrase-based engine drafts a translation, and a network rewrites it.

    prepare -> the phrase-based stages -> drafts -> subwords -> shortlist -> guided -> selection

`drafts` makes the drafts that the network trains on, `selection` chooses between a draft and its
rewrites, `tuning` fits that choice to dev, and `engine` translates.

A hybrid of format 2 has a stage "rescore" instead: its network reranks the decoder's n-best lists.
"""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

from anubad.engines import TrainingJob, ctx_nmt, smt
from anubad.model.manifest import BuiltStage, Model
from anubad_corpora.core.engine import Engine
from anubad_corpora.core.errors import AnubadError
from anubad_nmt.settings import NeuralSettings
from anubad_smt.settings import Settings

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_nmt.engine import NeuralEngine

# The network's own output, its context when translating, is better than a draft. So references
# stay in the sample of contexts for longer than when a network predicted the others.
_SAMPLING_K = 6.0
_MOST_EPOCHS = 30  # revising is learnt much sooner than translating


def train(pipeline: "Pipeline", job: TrainingJob, settings: Settings) -> None:
    """`settings` are the phrase-based engine's, and `job.minutes` is for training the network."""
    # Imported here, so that translating never loads the trainers.
    from anubad.engines.hybrid.drafts import drafts_stage
    from anubad.engines.hybrid.tuning import selection_stage

    if job.rescore:
        raise AnubadError("a hybrid is revised by its neural model; it cannot take --rescore")
    base = ctx_nmt.base_network(job)
    smt.train(pipeline, replace(job, minutes=None, start_from=None), settings)
    drafts = pipeline.build(drafts_stage(dict(pipeline.stages), job, settings))
    _train_network(pipeline, job, drafts, base)
    model = pipeline.model("hybrid", job.pair, asdict(settings))
    pipeline.build(selection_stage(model, partial(_load_network, model), job.threads))


def load(model: Model, threads: int) -> Engine:
    """The hybrid engine, or just the phrase-based one if the network gained nothing on dev."""
    if "rescore" in model.stages:
        return smt.load_with_reranker(model, threads, _load_network(model, threads).score_subwords)
    drafter = smt.load(model, threads).phrase_engine
    if not _uses_network(model):
        return drafter
    from anubad.engines.hybrid.engine import HybridEngine
    from anubad.engines.hybrid.selection import Selector

    return HybridEngine(drafter, _load_network(model, threads), Selector.of(model))


def _train_network(
    pipeline: "Pipeline", job: TrainingJob, drafts: BuiltStage, base: BuiltStage | None
) -> None:
    from anubad.engines.nmt_stages import NeuralStages

    # The lexicon is in the phrase table, so the drafts bring its words.
    job = replace(job, lexicon=())
    synthetic = pipeline.stages.get("back-translate")
    settings = NeuralSettings(**job.start_from.settings) if job.start_from else _neural_settings()
    stages = NeuralStages(
        pipeline, job, settings, timed_apart=True, synthetic=synthetic, drafts=drafts
    )
    settings = replace(
        stages.settings,
        architecture="pointer",
        context="sampled" if stages.has_documents else "none",
        k=_SAMPLING_K,
        epochs=min(stages.settings.epochs, _MOST_EPOCHS),
    )
    stages.guided_model(settings, base)


def _neural_settings() -> NeuralSettings:
    return ctx_nmt.RECIPE.presets["default"]


def _load_network(model: Model, threads: int) -> "NeuralEngine":
    return ctx_nmt.load(replace(model, settings=asdict(_neural_settings())), threads)


def _uses_network(model: Model) -> bool:
    return "rescore" in model.stages or bool(model.stages["selection"].summary["weights"])


RECIPE = replace(
    smt.RECIPE,
    load=load,
    train=train,
    start=lambda _, threads: ctx_nmt.start_torch(threads),
    reads_context=lambda model: _uses_network(model) and ctx_nmt.reads_context(model),
)
