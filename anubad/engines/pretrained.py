"""The pretrained recipe:

    prepare -> fine-tuned adapters -> converted model -> context trial

`--minutes 0` leaves out the adapters. Only `train` needs torch, transformers or a network.
"""

import math
import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.engines import Recipe, TrainingJob
from anubad.engines.ctx_nmt import start_torch
from anubad.model.manifest import MANIFEST, BuiltStage, Model
from anubad.model.memory_limit import GB, SETTING, memory_limit
from anubad.model.stage import Stage, Summary, select
from anubad_corpora.core.errors import AnubadError, require
from anubad_corpora.core.progress import say
from anubad_corpora.prepare.prepared import Prepared
from anubad_nmt.pretrained.settings import PRESETS, SearchSettings, Settings, TuningSettings
from anubad_nmt.training.schedule import TimeLimit

if TYPE_CHECKING:
    from anubad.model.pipeline import Pipeline
    from anubad_nmt.pretrained.engine import PretrainedEngine

# The smallest model that translates well among 200 languages, Assamese with them.
DEFAULT_MODEL = "facebook/nllb-200-distilled-600M"

# Time that --minutes keeps back for the later stages. Converting takes a few seconds for each
# gigabyte, and translating a word about as long as training on so many subwords.
_CONVERSION_BYTES_A_SECOND = 50e6
_SEARCH_COST = 1.2

_MEMORY = 1 * GB, 1.5  # the least that a run needs: so much, and so many times the weights' size


def train(pipeline: "Pipeline", job: TrainingJob, settings: Settings) -> None:
    """Fetch the base model if need be, and build the stages."""
    from anubad_nmt.pretrained import stages
    from anubad_nmt.pretrained.base.files import locate
    from anubad_nmt.pretrained.base.published import PublishedModel

    _check_job(job)
    began = time.monotonic()
    found = locate(job.foreign_base or DEFAULT_MODEL)
    base = PublishedModel(found, job.pair)  # which refuses a pair before the weights are fetched
    _check_memory(found.name, found.weight_bytes)
    files = found.fetch([*found.description, *found.weights])
    job = replace(job, started=job.started + time.monotonic() - began)
    corpus = Prepared(job.prepared.folder, job.prepared.files)

    adapters: list[BuiltStage] = []
    if job.minutes != 0:
        tuning = select(TuningSettings, settings)
        if tuning.context == "always":  # the two train alike
            tuning = replace(tuning, context="auto")
        limit = partial(_time_limit, job, corpus, settings, found.weight_bytes)
        tune = partial(stages.fine_tune, base, corpus, limit)
        run = stages.TuningRun(tuning, base.prompt, job.minutes)
        needs = [job.prepared.only("train.*", "dev.*", "text.*")]
        adapters.append(pipeline.build(Stage("fine-tuned", tune, run, needs, files)))
    convert = partial(stages.merge_and_convert, base, adapters[0].folder if adapters else None)
    converted = pipeline.build(Stage("converted", convert, base.prompt, adapters, files))
    if settings.context == "auto":
        trial = partial(_try_context, converted.folder, corpus, job.threads)
        needs = [converted, job.prepared.only("dev.*", "text.*")]
        pipeline.build(Stage("context", trial, select(SearchSettings, settings), needs))


def load(model: Model, threads: int) -> "PretrainedEngine":
    """The engine for the converted model."""
    search = select(SearchSettings, Settings(**model.settings))
    return _engine(
        model.stages["converted"].folder, model.corpus, search, reads_context(model), threads
    )


def reads_context(model: Model) -> bool:
    """Whether the user asked for context, or left it to the dev set and that showed no loss."""
    trial = model.stages.get("context")
    return bool(trial.summary["used"] if trial else model.settings["context"] == "always")


def start(settings: Settings, threads: int) -> None:
    """Import the libraries that training needs, or say how to install them."""
    for module in ("ctranslate2", "transformers", "torch"):
        require(module, "pretrained")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise AnubadError("the pretrained engine trains in one process; run it without torchrun")
    start_torch(threads)


def _engine(
    folder: Path, corpus: Prepared, settings: SearchSettings, with_context: bool, threads: int
) -> "PretrainedEngine":
    for module in ("ctranslate2", "sentencepiece"):
        require(module, "pretrained")
    from anubad_nmt.pretrained.engine import PretrainedEngine

    return PretrainedEngine(folder, corpus.processors(), settings, with_context, threads)


def _try_context(
    converted: Path, corpus: Prepared, threads: int, settings: SearchSettings, folder: Path
) -> Summary:
    from anubad_nmt.pretrained.context_trial import try_context

    load_engine = partial(_engine, converted, corpus, settings, True, threads)
    summary = try_context(load_engine, corpus.sentences("dev"))
    if not summary["sentences"]:
        say("The dev set marks no documents (dev.docs), so sentences are translated one by one")
    elif not summary["used"]:
        say("Context lowers the score on dev, so sentences are translated one by one")
    # A later stage depends on files, and the scores depend on this.
    (folder / "used").write_text(f"{summary['used']}\n")
    return summary


def _time_limit(job: TrainingJob, corpus: Prepared, settings: Settings, size: int) -> TimeLimit:
    """What `--minutes` leaves for fine-tuning, from now."""
    from anubad_nmt.pretrained.context_trial import SENTENCES

    if job.minutes is None:
        return TimeLimit()
    seconds = job.started + 60 * job.minutes - size / _CONVERSION_BYTES_A_SECOND - time.monotonic()
    if seconds <= 0:
        raise AnubadError(f"--minutes {job.minutes:g} was used up before training began")
    dev = corpus.sentences("dev")
    with_context = settings.context != "none" and len(set(dev.documents)) < len(dev.documents)
    lines = [line for n in corpus.held_out() if n != "dev" for line in corpus.sentences(n).target]
    # A sample of dev is translated to fit the confidence, and twice more in the context trial.
    lines += dev.target[:SENTENCES] * (3 if with_context else 1)
    words = sum(line.count(" ") + 1 for line in lines)
    return TimeLimit(seconds, _SEARCH_COST * words * (2 if with_context else 1))


def _check_memory(name: str, size: int) -> None:
    needed, limit = _MEMORY[0] + _MEMORY[1] * size, memory_limit()
    if needed > limit:
        raise AnubadError(
            f"{name} needs {needed / GB:,.1f} GB of memory or more, and there is "
            f"{limit / GB:,.1f} GB; choose a smaller model with --from, "
            f"or set {SETTING}={math.ceil(needed / GB)} to try anyway"
        )


def _check_job(job: TrainingJob) -> None:
    if job.mono or job.lexicon or job.lm or job.rescore:
        raise AnubadError("only the phrase-based engine can use mono, lexicon, lm or rescore")
    if job.minutes is not None and not 0 <= job.minutes < math.inf:
        raise AnubadError(f"--minutes must be 0 or more, not {job.minutes:g}")
    if job.foreign_base and Path(job.foreign_base, MANIFEST).exists():
        raise AnubadError(
            f"{job.foreign_base} is a model of Anubad's; start from the published model, "
            "with the old corpus and the new together"
        )


RECIPE = Recipe(
    PRESETS,
    load,
    train,
    start=start,
    search_settings=("beam", "length_penalty"),
    reads_context=reads_context,
    starts_from_foreign=True,
    is_pretrained=True,
)
