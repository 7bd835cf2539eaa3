"""The phrase-based stages that set weights on dev: the decoder's, and a reranker's."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from anubad.model.manifest import BuiltStage
from anubad.model.stage import Stage, Summary, select
from anubad_corpora.core.progress import say
from anubad_corpora.prepare.cleaning import MAX_TOKENS
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import ParallelText
from anubad_smt.engine import load_engine
from anubad_smt.reranking import Reranker, RerankingEngine
from anubad_smt.settings import CHOSEN_ON_DEV, OTHER_LIMITS, TuningSettings
from anubad_smt.tune.tuner import DevScore, DevSet, tune

BuiltStages = Mapping[str, BuiltStage]


def tuning_stage(
    stages: BuiltStages, settings: TuningSettings, threads: int
) -> Stage[TuningSettings]:
    """Tune the weights of the model that `stages` make up, and choose its distortion limit."""
    needs = [stage for name, stage in stages.items() if name != "prepare"]
    needs.append(stages["prepare"].only(*Prepared.DEV_AND_ORIGIN_FILES))
    return Stage("tune", partial(_tune, stages, threads), select(TuningSettings, settings), needs)


def _tune(stages: BuiltStages, threads: int, settings: TuningSettings, _: Path) -> Summary:
    engine, dev = load_engine(stages, settings, threads), _dev_sample(stages, settings)
    decoder = engine.decoder
    history: list[DevScore] = []
    if settings.tuning_rounds and dev.source:
        sources = [sentence.source for sentence in engine.preprocess(dev.source)]
        dev_set = DevSet(decoder, sources, dev.target, threads)
        limits = OTHER_LIMITS if settings.distortion_limit == CHOSEN_ON_DEV else ()
        decoder, history = tune(decoder, dev_set, settings.tuning_rounds, limits)
    elif settings.tuning_rounds:
        say("The corpus is too small to spare a dev set, so the weights are not tuned")
    return {
        "weights": decoder.feature_index.named(decoder.weights),
        "distortion_limit": decoder.settings.distortion_limit,
        "rounds": _curve(history),
    }


def reranking_stage(
    stages: BuiltStages,
    settings: TuningSettings,
    threads: int,
    make_reranker: Callable[[Path], Reranker],
    files: Sequence[Path] = (),
) -> Stage[TuningSettings]:
    """Tune a reranker's weights. `make_reranker` is given the stage's folder, and reads `files`."""
    build = partial(_tune_reranker, stages, threads, make_reranker)
    return Stage("rescore", build, select(TuningSettings, settings), list(stages.values()), files)


def _tune_reranker(
    stages: BuiltStages,
    threads: int,
    make_reranker: Callable[[Path], Reranker],
    settings: TuningSettings,
    folder: Path,
) -> Summary:
    engine = RerankingEngine(load_engine(stages, settings, threads), make_reranker(folder))
    dev = _dev_sample(stages, settings)
    history: list[DevScore] = []
    if dev.source:
        lines = groupby(zip(dev.documents, dev.source, strict=True), itemgetter(0))
        documents = [[sentence for _, sentence in members] for _, members in lines]
        engine, history = engine.tuned(documents, dev.target)
    if not any(engine.weights):
        say("Rescoring gained nothing on dev, so it has no say in the translations")
    return {"weights": list(engine.weights), "rounds": _curve(history)}


def _dev_sample(stages: BuiltStages, settings: TuningSettings) -> ParallelText:
    """A seeded sample, without the lines that are too long to train on."""
    dev = Prepared(stages["prepare"].folder, stages["prepare"].files).sentences("dev")
    pairs = enumerate(zip(dev.source, dev.target, strict=True))
    usable = [at for at, pair in pairs if max(side.count(" ") for side in pair) < 2 * MAX_TOKENS]
    size = min(len(usable), settings.tuning_sentences)
    return dev.select(sorted(random.Random(settings.seed).sample(usable, size)))


def _curve(history: list[DevScore]) -> list[dict[str, float]]:
    return [{"chrf": score.chrf, "bleu": score.bleu} for score in history]
