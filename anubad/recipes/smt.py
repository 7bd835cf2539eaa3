"""The phrase-based recipe.

prepare -> align -> phrases -+-> tune
prepare -> lm ---------------+
"""

import random
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anubad.model import Model, Stage
from anubad.recipes import Job
from anubad_corpora.bitext import Bitext, encode_bitext
from anubad_corpora.lines import line_batches
from anubad_corpora.prepare import Prepared
from anubad_corpora.progress import say
from anubad_corpora.ragged import concatenate
from anubad_smt.align.aligner import save_aligner, train_aligner
from anubad_smt.align.links import Links
from anubad_smt.analysis import Analyser
from anubad_smt.decode.decoder import Decoder
from anubad_smt.decode.features import Layout, Weights
from anubad_smt.engine import PhraseEngine
from anubad_smt.lm.automaton import compile_automaton, load_language_model, save_language_model
from anubad_smt.lm.estimate import estimate
from anubad_smt.memory import Memory
from anubad_smt.phrases.scoring import build_table
from anubad_smt.phrases.table import load_table
from anubad_smt.settings import INITIAL_WEIGHTS, PRESETS, Settings
from anubad_smt.storage import load_arrays, save_arrays
from anubad_smt.tune.tuner import tune

if TYPE_CHECKING:
    from anubad.pipeline import Pipeline

__all__ = ["PRESETS", "load", "train"]

ALIGNER, LINKS, TABLE, LANGUAGE_MODEL = "aligner.bin", "links.bin", "phrases.bin", "lm.bin"


def train(pipeline: "Pipeline", job: Job, settings: Settings) -> None:
    stages = _Stages(job, settings, pipeline.stages)
    text = job.prepared.only("train.source", "train.target")
    links = pipeline.run("align", stages.align, asdict(settings.aligner), [text]).only(LINKS)
    table = pipeline.run("phrases", stages.phrases, asdict(settings.phrases), [text, links])
    target = job.prepared.only("*.target.json", "train.target")
    lm = pipeline.run("lm", stages.lm, asdict(settings.language_model), [target], job.mono)
    pipeline.run("tune", stages.tune, asdict(settings), [table, lm, job.prepared.only("dev.*")])


def load(model: Model, threads: int) -> PhraseEngine:
    weights = model.stages["tune"].summary["weights"]
    return _engine(model.stages, Settings(**model.settings), weights, threads)


def _engine(
    stages: Mapping[str, Stage], settings: Settings, weights: Weights, threads: int
) -> PhraseEngine:
    table = load_table(stages["phrases"].folder / TABLE)
    model, words = load_language_model(stages["lm"].folder / LANGUAGE_MODEL)
    vector = Layout(1, table.entries.dtype["scores"].shape[0]).vector(weights)
    decoder = Decoder(table, words, (model,), (None,), vector, settings.search)
    aligner = stages["align"].folder / ALIGNER if "align" in stages else None
    return PhraseEngine(decoder, Analyser(), Memory(aligner), threads)


@dataclass(frozen=True)
class _Stages:
    job: Job
    settings: Settings
    done: Mapping[str, Stage]

    @cached_property
    def prepared(self) -> Prepared:
        return Prepared(self.job.prepared.folder)

    @cached_property
    def bitext(self) -> Bitext:
        return encode_bitext(*self.prepared.sentences("train")[:2])

    def align(self, folder: Path) -> dict[str, Any]:
        aligner, links = train_aligner(self.bitext, self.settings.aligner, self.job.threads)
        save_aligner(folder / ALIGNER, aligner)
        save_arrays(folder / LINKS, "links", links._asdict())
        return {"links": len(links.values)}

    def phrases(self, folder: Path) -> dict[str, Any]:
        links = Links(**load_arrays(self.done["align"].folder / LINKS, "links"))
        settings, threads = self.settings.phrases, self.job.threads
        return {"entries": build_table(folder / TABLE, self.bitext, links, settings, threads)}

    def lm(self, folder: Path) -> dict[str, Any]:
        # The vocabulary extends the phrase table's, so the two share their word ids.
        words, (_, target) = self.bitext.target_words.copy(), self.prepared.processors()
        batches = (batch for path in self.job.mono for batch in line_batches(path))
        mono = [words.add([s for line in b for s in target.sentences(line)]) for b in batches]
        text = concatenate([self.bitext.target, *mono])
        orders = estimate(text, words.size, self.settings.language_model)
        model = compile_automaton(orders, self.job.threads)
        save_language_model(folder / LANGUAGE_MODEL, model, words)
        return {"words": len(text.values), "ngrams": [len(order.word) for order in orders]}

    def tune(self, folder: Path) -> dict[str, Any]:
        settings, dev = self.settings, self.prepared.sentences("dev")
        engine = _engine(self.done, settings, INITIAL_WEIGHTS[settings.weights], self.job.threads)
        decoder = engine.decoder
        weights, history = decoder.weights, []
        if settings.tuning_rounds and dev.source:
            size = min(len(dev.source), settings.tuning_sentences)
            dev = dev.select(sorted(random.Random(settings.seed).sample(range(len(dev[0])), size)))
            sources = [analysed.source for analysed in engine.analyse(dev.source)]
            best, rounds = tune(
                decoder, sources, dev.target, settings.tuning_rounds, self.job.threads
            )
            weights, history = best.weights, [{"chrf": r.chrf, "bleu": r.bleu} for r in rounds]
        elif settings.tuning_rounds:
            say("The corpus is too small to spare a dev set, so the weights are not tuned")
        return {"weights": decoder.layout.named(weights), "rounds": history}
