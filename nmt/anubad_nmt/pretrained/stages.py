"""The steps of a training run that need transformers. Each fills one folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anubad_corpora.prepare.prepared import Prepared
from anubad_nmt.network.files import TensorFile
from anubad_nmt.network.hardware import keep_freed_memory
from anubad_nmt.pretrained.base.conversion import convert
from anubad_nmt.pretrained.base.published import PublishedModel
from anubad_nmt.pretrained.settings import TuningSettings
from anubad_nmt.pretrained.subwords import Prompt
from anubad_nmt.pretrained.tuning.adapters import merge_adapters
from anubad_nmt.pretrained.tuning.learner import ADAPTERS, AdapterLearner
from anubad_nmt.training.schedule import Phase, TimeLimit
from anubad_nmt.training.trainer import Trainer


@dataclass(frozen=True)
class TuningRun:
    """What decides the adapters, beside the corpus and the base model's files."""

    tuning: TuningSettings
    prompt: Prompt
    minutes: float | None


def fine_tune(
    base: PublishedModel,
    corpus: Prepared,
    limit: Callable[[], TimeLimit],
    settings: TuningRun,
    folder: Path,
) -> dict[str, Any]:
    """Train adapters, and keep those that are best on dev. `limit` is asked once all is loaded."""
    keep_freed_memory()
    learner = AdapterLearner(base, corpus, settings.tuning)
    phase = Phase(start=0, end=1, epochs=settings.tuning.epochs)
    return Trainer(learner, learner.dev_loss, phase, limit(), folder).run("fine-tuning")


def merge_and_convert(
    base: PublishedModel, adapters: Path | None, _: Prompt, folder: Path
) -> dict[str, Any]:
    """Write the model for CTranslate2, with the adapters in that folder, if there is one."""
    network = base.load_network()
    if adapters:
        merge_adapters(network, TensorFile.read(adapters / ADAPTERS).tensors)
    summary = {
        "model": base.files.name,
        "family": base.family.name,
        "licence": base.licence,
        "parameters": network.num_parameters(),
    }
    convert(base, network, folder)
    return summary
