"""The experiment of Mino et al. (2020), Tables 2 to 4, on any corpus with documents.

For each seed, the paper's systems start from one sentence model and train for the rest of one
schedule. The baseline does so too, without context, so no system gains by training longer. Our
pointer architecture has the same schedule, and reads its context in both parts of it.
"""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from anubad.engines import TrainingJob, ctx_nmt
from anubad.model.manifest import BuiltStage
from anubad.model.pipeline import Pipeline, open_pipeline
from anubad.model.replacing import EXPERIMENT, check_same_corpus, check_same_kind, note_corpus
from anubad.model.settings import choose
from anubad.model.stage import Stage, Summary, select
from anubad.training.experiment_report import SystemRun, check_report_files, write_report
from anubad.training.stages import prepare_stage
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import default_corpus, find_sets
from anubad_corpora.text.languages import parse_pair
from anubad_nmt.settings import DecodingSettings, NeuralSettings

BASELINE = "sentence"
# Each system's context and architecture.
SYSTEMS = {
    BASELINE: ("none", "multi-encoder"),
    "concat-source": ("source", "concat"),
    "concat-2to2": ("source", "concat-2to2"),
    "concat-reference": ("reference", "concat"),
    "concat-predicted": ("predicted", "concat"),
    "concat-sampled": ("sampled", "concat"),
    "multi-source": ("source", "multi-encoder"),
    "multi-reference": ("reference", "multi-encoder"),
    "multi-predicted": ("predicted", "multi-encoder"),
    "multi-sampled": ("sampled", "multi-encoder"),
    "pointer-sampled": ("sampled", "pointer"),
}
# Systems that are also tested with a context that is not their own: Table 3, and a control.
_GIVEN_CONTEXT = {
    "multi-reference": "reference",
    "multi-sampled": "shuffled",
    "pointer-sampled": "shuffled",
}
_OUTPUT = "test.output"


def run_experiment(
    pair: str = "en-as",
    *,
    corpus: Path | None = None,
    output: Path | None = None,
    seeds: int = 5,
    systems: Sequence[str] = (),
    minutes: float | None = None,
    tokenized: bool = False,
    threads: int | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
) -> str:
    """Train and test the systems (all by default), write the report, and return its table.

    `minutes` is each system's training time. Finished stages in `output` are not run again.
    """
    languages, threads = parse_pair(pair), count_threads(threads)
    chosen: NeuralSettings = choose(ctx_nmt.RECIPE.presets, preset, settings or {})
    if unknown := sorted(set(systems) - set(SYSTEMS)):
        raise AnubadError(f"no system '{unknown[0]}'; choose from {', '.join(SYSTEMS)}")
    if seeds < 1:
        raise AnubadError(f"seeds must be 1 or more, not {seeds}")
    names = [name for name in SYSTEMS if name in (*(systems or SYSTEMS), BASELINE)]
    path = Path(corpus or default_corpus(languages))
    folder = output or Path("experiments", str(languages))
    sets = find_sets(path, languages)
    check_report_files(folder)
    ctx_nmt.start_torch(threads)
    with open_pipeline(folder) as pipeline:
        check_same_kind(pipeline, EXPERIMENT, languages, force=True)  # it replaces no model
        if not (corpus or force):
            check_same_corpus(pipeline, path, sets, languages)
        prepared = pipeline.build(prepare_stage(sets, languages, tokenized))
        experiment = _Experiment(
            pipeline,
            TrainingJob(languages, prepared, threads, time.monotonic(), minutes=minutes),
            chosen,
        )
        runs = [run for n in range(seeds) for run in experiment.run(names, chosen.seed + n)]
        if not pipeline.earlier:  # otherwise the note belongs to the model in this folder
            note_corpus(pipeline, [path])
        return write_report(pipeline.folder, runs, experiment.test.target, tokenized)


@dataclass(frozen=True)
class _TestSettings:
    """What the stage that translates the test set reads."""

    decoding: DecodingSettings
    given: str  # as in `SystemRun`
    seed: int  # for shuffling


class _Experiment:
    """Trains the systems on one corpus, and translates its test set with each."""

    def __init__(self, pipeline: Pipeline, job: TrainingJob, settings: NeuralSettings) -> None:
        from anubad.engines.nmt_stages import NeuralStages

        self._pipeline, self._job = pipeline, job
        prepared = Prepared(job.prepared.folder, job.prepared.files)
        if "test" not in prepared.held_out():
            raise AnubadError("the experiment needs a set named test, and the corpus has none")
        self.test = prepared.raw("test")
        self._source, self._target = prepared.processors()
        self._stages = NeuralStages(pipeline, job, settings, timed_apart=True)
        if not self._stages.has_documents:
            raise AnubadError("the experiment needs documents: add train.docs")
        self._ids = self.test.documents
        if len(set(self._ids)) == len(self._ids):
            say("The test set marks no documents (test.docs), so it is read as one, as a file is")
            self._ids = self._ids[:1] * len(self._ids)

    def run(self, names: Sequence[str], seed: int) -> list[SystemRun]:
        common = replace(self._stages.settings, seed=seed)
        runs = []
        for name in names:
            context, architecture = SYSTEMS[name]
            settings = replace(common, context=context, architecture=architecture)
            network = self._stages.first_model(settings)
            if name != BASELINE or settings.warm_start:
                network = self._stages.context_model(settings, network, f"{name}-seed{seed}")
            for given in filter(None, ["own", _GIVEN_CONTEXT.get(name)]):
                tested = self._test(
                    f"{name}-seed{seed}-test-{given}",
                    network,
                    _TestSettings(select(DecodingSettings, settings), given, seed),
                )
                lines = read_lines(tested.folder / _OUTPUT)
                runs.append(SystemRun(name, given, seed, lines, network.summary))
        return runs

    def _test(self, name: str, network: BuiltStage, settings: _TestSettings) -> BuiltStage:
        needs = [self._job.prepared, self._stages.data, network]
        if self._stages.shortlist:
            needs.append(self._stages.shortlist)
        return self._pipeline.build(Stage(name, partial(self._translate, network), settings, needs))

    def _translate(self, network: BuiltStage, settings: _TestSettings, folder: Path) -> Summary:
        from anubad_nmt.engine import NeuralEngine

        shortlist = self._stages.shortlist.folder if self._stages.shortlist else None
        engine = NeuralEngine.load(
            network.folder, self._stages.data.folder, settings.decoding, shortlist
        )
        given = settings.given
        lines = [self._source.sentences(line) for line in self.test.source]
        documents: list[list[str]] = []
        ids = self._ids
        for number, sentences in enumerate(lines):
            if number == 0 or ids[number] != ids[number - 1]:
                documents.append([])
            documents[-1] += sentences
        outputs = best_texts(engine, Request(documents))
        if given != "own":
            follows = [place > 0 for document in documents for place in range(len(document))]
            before = self._references(lines, outputs) if given == "reference" else list(outputs)
            if given == "shuffled":
                random.Random(settings.seed).shuffle(before)
            contexts = [("", before[i - 1]) if follows[i] else None for i in range(len(outputs))]
            sources = list(chain.from_iterable(lines))
            outputs = [one.text for one in engine.translate_in_contexts(sources, contexts)]
        remaining = iter(outputs)
        pairs = zip(lines, self.test.source, strict=True)
        decoded = [self._target.decode(islice(remaining, len(line)), raw) for line, raw in pairs]
        write_lines(folder / _OUTPUT, decoded)
        return {}

    def _references(self, lines: list[list[str]], outputs: list[str]) -> list[str]:
        """Each source sentence's reference. Where the two sides of a line split differently, the
        last sentences are paired and the others keep the system's own output."""
        references: list[str] = []
        for sentences, line in zip(lines, self.test.target, strict=True):
            reference = self._target.sentences(line)
            if len(reference) != len(sentences):
                translated = outputs[len(references) : len(references) + len(sentences)]
                reference = translated[:-1] + (reference or translated)[-1:] if translated else []
            references += reference
        return references
