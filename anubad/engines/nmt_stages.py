"""The neural engine's stages on a pipeline: what each depends on, and how they share the time."""

import math
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from anubad.engines import TrainingJob
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import MARKERS, Vocabulary
from anubad_corpora.prepare.prepared import Prepared
from anubad_nmt import auto_size, stages
from anubad_nmt.data.context import prediction_rate
from anubad_nmt.data.subwords import Subwords
from anubad_nmt.network.hardware import choose_device
from anubad_nmt.settings import Settings
from anubad_nmt.training import distributed
from anubad_nmt.training.schedule import Phase

_CONTEXT_SETTINGS = ("architecture", "k", "context_length", "context_layers", "warm_start")
_NOT_LEARNING = ("context_share", "prediction_beam", "beam", "length_penalty", "shortlist")
# The most that predicting may take of the context model's time, if training reads only predictions.
_PREDICTION_SHARE = 0.5
_FINE_TUNING = Phase(start=0.9, end=1, epochs=10)

# Time that --minutes keeps back for scoring the test sets. Beam search costs about as much for one
# subword as training does for `_SEARCH_COST`, which holds on a slow machine as on a fast one.
_SCORING_SECONDS = 2
_SEARCH_COST = 5


class NeuralStages:
    """Runs the subwords and shortlist stages at once, and the others when asked.

    With `timed_apart`, `job.minutes` is the training time of each network with those it starts
    from, and is not a deadline for the run.
    """

    def __init__(
        self, pipeline: Pipeline, job: TrainingJob, settings: Settings, timed_apart: bool = False
    ) -> None:
        self._pipeline, self._job = pipeline, job
        self._prepared = Prepared(job.prepared.folder, job.prepared.files)
        gpu = choose_device(settings.device).type == "cuda"
        self.data = self._subwords(settings, gpu)
        self.shortlist = self._shortlist(settings)
        self.has_documents = self.data.summary["with_context"] > 0
        machine = auto_size.Machine(gpu, job.threads * distributed.processes(), job.minutes)
        self.settings = auto_size.complete(settings, self.data.summary["target_tokens"], machine)
        self._epochs_chosen = settings.epochs > 0

        self._seconds = 60 * (job.minutes or math.inf)
        self._deadline, self._reserved_tokens = math.inf, 0.0
        if job.minutes and not timed_apart:
            self._deadline = job.started + self._seconds - _SCORING_SECONDS
            self._seconds = self._deadline - time.monotonic()
            self._reserved_tokens = _SEARCH_COST * self._test_tokens()
            if self._seconds <= 0:
                raise AnubadError(f"--minutes {job.minutes:g} was used up before training began")

    def sentence_model(self, settings: Settings, whole: bool) -> BuiltStage:
        """Train over the whole schedule, or over the part that a context model leaves."""
        share = 1 if whole else 1 - settings.context_share
        phase = Phase(
            start=0,
            end=share if settings.warm_start else 1,
            epochs=share * settings.epochs,
            seconds=self._allow(share * self._seconds),
            reserved_tokens=share * self._reserved_tokens,
        )
        neutral = {name: getattr(Settings(), name) for name in _CONTEXT_SETTINGS}
        return self._learn("sentence", replace(settings, context="none", **neutral), phase)

    def context_model(
        self, settings: Settings, sentence: BuiltStage, name: str = "context"
    ) -> BuiltStage:
        """Train over the rest of the schedule. With context=none this is the fair baseline."""
        share, sentence_epochs = settings.context_share, sentence.summary["epochs"]
        seconds = self._seconds - sentence.summary["training_seconds"]
        data = self._with_predictions(
            settings, sentence, seconds, epochs=sentence_epochs * share / (1 - share)
        )
        seconds -= 0 if data is self.data else data.seconds
        phase = Phase(1 - share, 1, share * settings.epochs, self._allow(seconds))
        phase = replace(phase, reserved_tokens=self._reserved_tokens)
        if not settings.warm_start:
            return self._learn(name, settings, replace(phase, start=0), data)
        return self._learn(name, settings, phase, data, sentence, math.ceil(sentence_epochs))

    def fine_tuned(self, settings: Settings, base: BuiltStage) -> BuiltStage:
        """Go on training `base` at the low rates of the schedule's end."""
        data = self._with_predictions(settings, base, self._seconds, _FINE_TUNING.epochs)
        phase = replace(
            _FINE_TUNING, seconds=self._allow(self._seconds), reserved_tokens=self._reserved_tokens
        )
        if self._epochs_chosen or self._job.minutes or settings.epochs < phase.epochs:
            phase = replace(phase, epochs=settings.epochs)
        return self._learn("fine-tuned", settings, phase, data, base)

    def _subwords(self, settings: Settings, gpu: bool) -> BuiltStage:
        job = self._job
        merges = auto_size.count_merges(settings, sum(job.prepared.summary["words"]), gpu)
        inherited = [job.start_from.stages["subwords"]] if job.start_from else []

        def build(folder: Path) -> dict[str, Any]:
            train, dev = self._prepared.sentences("train"), self._prepared.sentences("dev")
            if inherited:
                subwords = Subwords.load(inherited[0].folder)
            else:
                text = train.source + train.target
                subwords = Subwords.learn(text, merges, settings.subword_threshold)
            return stages.encode(train, dev, subwords, settings.max_length, folder)

        chosen = {"merges": merges, "threshold": settings.subword_threshold}
        needs = [job.prepared.only("train.*", "dev.*"), *inherited]
        return self._pipeline.run("subwords", build, chosen | {"max": settings.max_length}, needs)

    def _shortlist(self, settings: Settings) -> BuiltStage | None:
        """A network without one may know words that the new corpus lacks, so it gets none."""
        base = self._job.start_from
        earlier = base.stages.get("shortlist") if base else None
        is_useful = 0 < 3 * settings.shortlist < self.data.summary["vocabulary"]
        if not is_useful or (base and not earlier):
            return None
        align = partial(align_subwords, self._job.threads)
        added_to = earlier.folder if earlier else None
        build = partial(stages.shortlist, self.data.folder, align, added_to)
        return self._pipeline.run("shortlist", build, needs=[self.data, *filter(None, [earlier])])

    def _with_predictions(
        self, settings: Settings, network: BuiltStage, seconds: float, epochs: float
    ) -> BuiltStage:
        """The corpus for about so many epochs. Under --minutes, predictions get time in proportion
        to how often they will be read, which in the first epoch of sampling is never."""
        read = 1.0
        if self._job.minutes and settings.context == "sampled":
            read = prediction_rate(epochs, settings.k)
        if not (settings.needs_predictions and self.has_documents and read):
            return self.data
        allowed = self._allow(_PREDICTION_SHARE * read * seconds)
        build = partial(stages.predict, self.data.folder, network.folder, settings, allowed)
        chosen = {
            "beam": settings.prediction_beam,
            "length_penalty": settings.length_penalty,
            "minutes": self._job.minutes,
            "read": read,
        }
        return self._pipeline.run("predictions", build, chosen, [self.data, network])

    def _learn(
        self,
        name: str,
        settings: Settings,
        phase: Phase,
        data: BuiltStage | None = None,
        start: BuiltStage | None = None,
        earlier_epochs: int = 0,
    ) -> BuiltStage:
        data = data or self.data
        network = start.folder if start else None
        build = partial(stages.learn, data.folder, settings, phase, network, earlier_epochs)
        chosen = {key: value for key, value in asdict(settings).items() if key not in _NOT_LEARNING}
        # The span's seconds differ from run to run, so the fingerprint holds what was asked for.
        chosen |= {"span": [phase.start, phase.end, phase.epochs], "minutes": self._job.minutes}
        return self._pipeline.run(name, build, chosen, [data, *([start] if start else [])])

    def _allow(self, seconds: float) -> float | None:
        """So many seconds, if the deadline leaves them; None if there is no limit."""
        seconds = min(seconds, self._deadline - time.monotonic())
        return max(0, seconds) if math.isfinite(seconds) else None

    def _test_tokens(self) -> float:
        tests = [name for name in self._prepared.held_out() if name != "dev"]
        words = sum(len(line.split()) for n in tests for line in self._prepared.sentences(n).target)
        summary = self.data.summary
        return float(words * summary["target_tokens"] / self._job.prepared.summary["words"][1])


def align_subwords(
    threads: int, source: Ragged, target: Ragged, pieces: list[str]
) -> tuple[Array, Array]:
    """The engines know nothing of each other, so the recipe lends one the other's aligner."""
    from anubad_smt.align.aligner import AlignerSettings, train_aligner
    from anubad_smt.align.translation_table import WHOLE_WORD
    from anubad_smt.phrases.extract import link_ends

    words = Vocabulary(pieces[len(MARKERS) :])  # both vocabularies begin with three markers
    bitext = Bitext(source, target, words, words)
    settings = AlignerSettings(stem_lengths=(WHOLE_WORD,), threshold=0.2)
    return link_ends(bitext, train_aligner(bitext, settings, threads)[1])
