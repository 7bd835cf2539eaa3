"""The neural recipe:

    prepare -> subwords -> shortlist -> references -> predictions -> context

The network first reads reference contexts. It then translates the corpus, and goes on training
with a mixture of the two. The paper's systems have a sentence model in place of `references`, and
fine-tuning has a trained network. Monolingual text is first back-translated.
"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from anubad.engines import Recipe, TrainingJob
from anubad.model.manifest import MANIFEST, BuiltStage, Model
from anubad_corpora.core.errors import AnubadError, require
from anubad_corpora.core.progress import say
from anubad_nmt.settings import PRESETS, NeuralSettings

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_nmt.engine import NeuralEngine

# A fine-tuned context model reads its context as its base did.
_INHERITED = ("context", "architecture", "context_layers", "context_length")


def train(pipeline: "Pipeline", job: TrainingJob, settings: NeuralSettings) -> None:
    """Build the stages of a sentence model, a context model or a fine-tuned one."""
    start_torch(job.threads)
    from anubad.engines.nmt_stages import NeuralStages
    from anubad_nmt.training import distributed

    base = base_network(job)
    with distributed.leading(settings):
        stages = NeuralStages(pipeline, job, settings, synthetic=_back_translate(pipeline, job))
        settings = stages.settings
        if base and base.summary["settings"]["context"] != "none":
            inherited = {name: base.summary["settings"][name] for name in _INHERITED}
            settings = replace(settings, **inherited)
        elif settings.context != "none" and not stages.has_documents:
            say("The corpus marks no documents (train.docs), so only a sentence model is trained")
            settings = replace(settings, context="none")

        if base:
            stages.fine_tuned(settings, base)
        else:
            stages.network(settings)


def load(model: Model, threads: int) -> "NeuralEngine":
    """The engine for the model's last network."""
    start_torch(threads)
    from anubad_nmt.engine import NeuralEngine

    try:
        settings, subwords = NeuralSettings(**model.settings), model.stages["subwords"]
    except (TypeError, KeyError) as error:
        raise _damaged(model) from error
    shortlist = model.stages["shortlist"].folder if "shortlist" in model.stages else None
    return NeuralEngine.load(_network(model).folder, subwords.folder, settings, shortlist)


def reads_context(model: Model) -> bool:
    """Whether the network that translates is a context model."""
    return bool(_network(model).summary["settings"]["context"] != "none")


def start(settings: NeuralSettings, threads: int) -> None:
    """Start torch, and under `torchrun` put this process to work if it is not the first.

    Such a process does all its work here and exits: only the first touches files or has a model to
    return.
    """
    start_torch(threads)
    if os.environ.get("RANK", "0") != "0":
        from anubad_nmt.training import distributed

        distributed.assist(settings)
        raise SystemExit


def start_torch(threads: int) -> None:
    """Import the engine's libraries, or say how to install them."""
    for module in ("torch", "safetensors", "sentencepiece"):
        require(module, "torch")
    from anubad_nmt.network.hardware import use_threads

    use_threads(threads)


def _network(model: Model) -> BuiltStage:
    for name in ("guided", "fine-tuned", "context", "sentence"):
        if name in model.stages:
            return model.stages[name]
    raise _damaged(model)


def _damaged(model: Model) -> AnubadError:
    return AnubadError(f"{model.folder / MANIFEST} is damaged; copy or train the model again")


def _back_translate(pipeline: "Pipeline", job: TrainingJob) -> BuiltStage | None:
    """The phrase-based engine is far quicker to train, and on a small corpus better."""
    if not job.mono:
        return None
    from anubad.engines.back_translation import back_translation_stage
    from anubad_smt.settings import PRESETS as PHRASE_BASED

    return pipeline.build(back_translation_stage(job, PHRASE_BASED["default"]))


def base_network(job: TrainingJob) -> BuiltStage | None:
    """The network to start from, if there is one."""
    base = job.neural_base()
    return _network(base) if base else None


RECIPE = Recipe(
    PRESETS,
    load,
    train,
    start=start,
    search_settings=("beam", "length_penalty", "coverage", "shortlist", "device", "precision"),
    reads_context=reads_context,
)
