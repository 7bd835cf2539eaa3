"""The neural recipe:

    prepare -> subwords -> shortlist -> sentence model -> predicted contexts -> context model

Fine-tuning starts from a trained network in place of the sentence model.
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

    base = _check_base(job)
    with distributed.leading(settings):
        stages = NeuralStages(pipeline, job, settings)
        settings = stages.settings
        if base and base.summary["settings"]["context"] != "none":
            inherited = {name: base.summary["settings"][name] for name in _INHERITED}
            settings = replace(settings, **inherited)
        elif settings.context != "none" and not stages.has_documents:
            say("The corpus marks no documents (train.docs), so only a sentence model is trained")
            settings = replace(settings, context="none")

        if base:
            stages.fine_tuned(settings, base)
        elif settings.context == "none":
            stages.sentence_model(settings, whole=True)
        else:
            stages.context_model(settings, stages.sentence_model(settings, whole=False))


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
    for name in ("fine-tuned", "context", "sentence"):
        if name in model.stages:
            return model.stages[name]
    raise _damaged(model)


def _damaged(model: Model) -> AnubadError:
    return AnubadError(f"{model.folder / MANIFEST} is damaged; copy or train the model again")


def _check_base(job: TrainingJob) -> BuiltStage | None:
    """The network to fine-tune, if there is one."""
    if job.mono:
        raise AnubadError("only the phrase-based engine can use monolingual text")
    base = job.neural_base()
    return _network(base) if base else None


RECIPE = Recipe(
    PRESETS,
    load,
    train,
    start=start,
    search_settings=("beam", "length_penalty", "shortlist", "device", "precision"),
    reads_context=reads_context,
)
