"""The neural engine's stages on a pipeline: what each depends on, and how they share the time."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from anubad.engines import TrainingJob
from anubad.engines.nmt_data import TextSettings, read_text
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline
from anubad.model.stage import Stage, Summary, select
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import MARKERS, Vocabulary
from anubad_corpora.prepare.prepared import Prepared
from anubad_nmt import auto_size, stages
from anubad_nmt.data.context import prediction_rate
from anubad_nmt.data.text import TrainingText
from anubad_nmt.network.hardware import choose_device
from anubad_nmt.settings import HardwareSettings, NeuralSettings, TrainingSettings
from anubad_nmt.training import distributed
from anubad_nmt.training.schedule import Phase, TimeLimit

Chosen = TypeVar("Chosen")  # a stage's settings

_CONTEXT_SETTINGS = ("architecture", "k", "context_length", "context_layers")
# The most that predicting may take of the context model's time, if training reads only predictions.
_PREDICTION_SHARE = 0.5
_LEAST_READ = 0.05  # if fewer of the contexts would be predictions, none is made
_FINE_TUNING = Phase(start=0.9, end=1, epochs=10)

# Time that --minutes keeps back for translating dev and test. Beam search costs about as much for
# one subword as training does for `_SEARCH_COST`, which holds on a slow machine as on a fast one.
_SCORING_SECONDS = 2
_SEARCH_COST = 2.5


class NeuralStages:
    """The stages of one corpus. It builds subwords and shortlist at once, the rest when asked.

    With `timed_apart`, `job.minutes` is the training time of each network with those it starts
    from, and is not a deadline for the run. `synthetic` is a stage of back-translations, and
    `drafts` a hybrid's stage of that name.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        job: TrainingJob,
        settings: NeuralSettings,
        timed_apart: bool = False,
        synthetic: BuiltStage | None = None,
        drafts: BuiltStage | None = None,
    ) -> None:
        self._pipeline, self._job = pipeline, job
        self._synthetic, self._drafts = synthetic, drafts
        self._prepared = Prepared(job.prepared.folder, job.prepared.files)
        gpu = choose_device(settings.device).type == "cuda"
        self.data = self._subwords(settings, gpu)
        self.shortlist = self._shortlist()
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

    def network(self, settings: NeuralSettings) -> BuiltStage:
        """Train the model that the settings describe, in as many stages as it takes."""
        if settings.context == "none":
            return self.sentence_model(settings, whole=True)
        if _starts_with_context(settings) and not settings.needs_predictions:
            return self._from_nothing("context", settings, share=1)
        return self.context_model(settings, self.first_model(settings))

    def first_model(self, settings: NeuralSettings) -> BuiltStage:
        """The network that predicts the contexts, and that a context model continues.

        For the paper's systems it is the sentence model. The pointer architecture reads references.
        """
        if not _starts_with_context(settings):
            return self.sentence_model(settings, whole=False)
        references = replace(settings, context="reference", k=NeuralSettings.k)
        return self._from_nothing("references", references, 1 - settings.context_share)

    def sentence_model(self, settings: NeuralSettings, whole: bool) -> BuiltStage:
        """Train over the whole schedule, or over the part that a context model leaves."""
        share = 1 if whole else 1 - settings.context_share
        # It does not read these, so every context model can share one sentence model.
        defaults = {name: getattr(NeuralSettings(), name) for name in _CONTEXT_SETTINGS}
        return self._from_nothing("sentence", replace(settings, context="none", **defaults), share)

    def guided_model(self, settings: NeuralSettings, base: BuiltStage | None) -> BuiltStage:
        """Train a hybrid's network, from nothing or from `base`.

        The drafts serve as the predicted contexts too, so this takes one stage.
        """
        phase = Phase(start=0, end=1, epochs=settings.epochs)
        limit = TimeLimit(self._allow(self._seconds), self._reserved_tokens)
        return self._train("guided", settings, phase, limit, self.data, base)

    def context_model(
        self, settings: NeuralSettings, sentence: BuiltStage, name: str = "context"
    ) -> BuiltStage:
        """Train over the rest of the schedule. With context=none this is the fair baseline."""
        share, sentence_epochs = settings.context_share, sentence.summary["epochs"]
        seconds = self._seconds - sentence.summary["training_seconds"]
        data = self._with_predictions(
            settings, sentence, seconds, epochs=sentence_epochs * share / (1 - share)
        )
        seconds -= 0 if data is self.data else data.seconds
        phase = Phase(start=1 - share, end=1, epochs=share * settings.epochs)
        limit = TimeLimit(self._allow(seconds), self._reserved_tokens)
        if not settings.warm_start:
            return self._train(name, settings, replace(phase, start=0), limit, data)
        return self._train(
            name, settings, phase, limit, data, sentence, earlier_epochs=math.ceil(sentence_epochs)
        )

    def fine_tuned(self, settings: NeuralSettings, base: BuiltStage) -> BuiltStage:
        """Go on training `base` at the low rates of the schedule's end."""
        phase = _FINE_TUNING
        data = self._with_predictions(settings, base, self._seconds, phase.epochs)
        if self._epochs_chosen or self._job.minutes or settings.epochs < phase.epochs:
            phase = replace(phase, epochs=settings.epochs)
        limit = TimeLimit(self._allow(self._seconds), self._reserved_tokens)
        return self._train("fine-tuned", settings, phase, limit, data, base)

    def _from_nothing(self, name: str, settings: NeuralSettings, share: float) -> BuiltStage:
        """Train a new network for the first `share` of the run."""
        end = share if settings.warm_start else 1
        phase = Phase(start=0, end=end, epochs=share * settings.epochs)
        limit = TimeLimit(self._allow(share * self._seconds), share * self._reserved_tokens)
        return self._train(name, settings, phase, limit, self.data)

    def _subwords(self, settings: NeuralSettings, gpu: bool) -> BuiltStage:
        job = self._job
        earlier = job.start_from.stages["subwords"] if job.start_from else None
        chosen = stages.SubwordSettings(
            merges=auto_size.count_merges(settings, sum(job.prepared.summary["words"]), gpu),
            threshold=settings.subword_threshold,
            max_length=settings.max_length,
        )
        text = TextSettings(settings.relevance, job.pair, job.reading)
        read = partial(read_text, self._prepared, job.lexicon, self._synthetic, self._drafts)
        return self._build(
            "subwords",
            partial(_encode, read, _folder(earlier)),
            _EncodingSettings(text, chosen),
            *(job.prepared.only("train.*", "dev.*", "text.*"), earlier),
            *(self._synthetic, self._drafts),
            files=job.lexicon,
        )

    def _shortlist(self) -> BuiltStage | None:
        """The stage of the subwords' lexicon, which search and a new network's weights draw on.

        A fine-tuned network gets none unless its base had one, since it may know words that the
        new corpus lacks.
        """
        base = self._job.start_from
        earlier = base.stages.get("shortlist") if base else None
        if base and not earlier:
            return None
        align = partial(align_subwords, self._job.threads)
        build = partial(stages.shortlist, self.data.folder, align, _folder(earlier))
        return self._build("shortlist", build, None, self.data, earlier)

    def _with_predictions(
        self, settings: NeuralSettings, network: BuiltStage, seconds: float, epochs: float
    ) -> BuiltStage:
        """The corpus for about so many epochs of training, with predictions if they are needed.

        Under --minutes, predictions get time in proportion to how often they will be read, which
        in the first epoch of sampling is never.
        """
        share_read = 1.0
        if self._job.minutes and settings.context == "sampled":
            share_read = prediction_rate(epochs, settings.k)
        if not (settings.needs_predictions and self.has_documents) or share_read < _LEAST_READ:
            return self.data
        chosen = stages.PredictionSettings(
            beam=settings.prediction_beam,
            hardware=select(HardwareSettings, settings),
            minutes=self._job.minutes,
            share_read=share_read,
        )
        allowed = self._allow(_PREDICTION_SHARE * share_read * seconds)
        build = partial(stages.predict, self.data.folder, network.folder, allowed)
        return self._build("predictions", build, chosen, self.data, network)

    def _train(
        self,
        name: str,
        settings: NeuralSettings,
        phase: Phase,
        limit: TimeLimit,
        data: BuiltStage,
        start: BuiltStage | None = None,
        earlier_epochs: int = 0,
    ) -> BuiltStage:
        training = select(TrainingSettings, settings)
        chosen = stages.NetworkSettings(
            training, phase, earlier_epochs, self._job.minutes, reads_draft=bool(self._drafts)
        )
        lexicon = self.shortlist if settings.lexical_prior and not start else None
        build = partial(stages.train_network, data.folder, _folder(start), _folder(lexicon), limit)
        return self._build(name, build, chosen, data, start, lexicon)

    def _build(
        self,
        name: str,
        build: Callable[[Chosen, Path], Summary],
        settings: Chosen,
        *needs: BuiltStage | None,
        files: Sequence[Path] = (),
    ) -> BuiltStage:
        return self._pipeline.build(Stage(name, build, settings, list(filter(None, needs)), files))

    def _allow(self, seconds: float) -> float | None:
        """So many seconds, if the deadline leaves them; None if there is no limit."""
        seconds = min(seconds, self._deadline - time.monotonic())
        return max(0, seconds) if math.isfinite(seconds) else None

    def _test_tokens(self) -> float:
        """About how many target subwords dev and the test sets have."""
        tests = self._prepared.held_out()
        words = sum(len(line.split()) for n in tests for line in self._prepared.sentences(n).target)
        return float(words * self.data.summary["subwords_a_word"])


@dataclass(frozen=True)
class _EncodingSettings:
    text: TextSettings
    subwords: stages.SubwordSettings


def _encode(
    read: Callable[[TextSettings], tuple[TrainingText, TrainingText]],
    earlier: Path | None,
    settings: _EncodingSettings,
    folder: Path,
) -> Summary:
    return stages.encode(*read(settings.text), earlier, settings.subwords, folder)


def _starts_with_context(settings: NeuralSettings) -> bool:
    return settings.architecture == "pointer" and settings.warm_start


def _folder(stage: BuiltStage | None) -> Path | None:
    return stage.folder if stage else None


def align_subwords(
    threads: int, source: Ragged, target: Ragged, pieces: list[str]
) -> tuple[Array, Array]:
    """The two ends of each alignment link between two texts' subwords.

    The engines know nothing of each other, so the recipe lends one the other's aligner.
    """
    from anubad_smt.align.aligner import AlignerSettings, train_aligner
    from anubad_smt.align.links import link_ends
    from anubad_smt.align.translation_table import WHOLE_WORD

    words = Vocabulary(pieces[len(MARKERS) :])  # both vocabularies begin with three markers
    bitext = Bitext(source, target, words, words)
    settings = AlignerSettings(stem_lengths=(WHOLE_WORD,), threshold=0.2)
    return link_ends(bitext, train_aligner(bitext, settings, threads)[1])
