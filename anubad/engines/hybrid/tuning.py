"""The stage in which dev decides when a draft stands, and whether the network has a say at all."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from anubad.checks.stored import polarity_of
from anubad.engines.hybrid.drafts import folds_of
from anubad.engines.hybrid.engine import HybridEngine
from anubad.engines.hybrid.selection import FEATURES, Candidates, Selector, features_of, words_of
from anubad.model.manifest import Model
from anubad.model.stage import Stage, Summary
from anubad_corpora.core.engine import Request
from anubad_corpora.core.progress import say
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_nmt.engine import NeuralEngine
from anubad_smt.engine import load_engine
from anubad_smt.settings import Settings
from anubad_smt.tune.metrics import (
    bleu,
    chrf,
    code_points,
    match_statistics,
    objective,
    reference_totals,
)
from anubad_smt.tune.minimum_risk import NBestPool, improve_weights
from anubad_smt.tune.tuner import L2_PENALTY

_COMMON_WORDS = 150
_MOST_SENTENCES = 2000
_STEPS = 6
_FOLDS = 4
_MARGINS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)  # nats by which a rewrite may have to beat the draft


def selection_stage(
    model: Model, load_network: Callable[[int], NeuralEngine], threads: int
) -> Stage[Settings]:
    """Tune the selector of a model that has all its other stages."""
    build = partial(_tune, model, load_network, threads)
    return Stage("selection", build, Settings(**model.settings), list(model.stages.values()))


def _tune(
    model: Model,
    load_network: Callable[[int], NeuralEngine],
    threads: int,
    settings: Settings,
    _: Path,
) -> Summary:
    counts = Counter(w for line in model.corpus.sentences("train").target for w in words_of(line))
    common = [word for word, _ in counts.most_common(_COMMON_WORDS)]
    summary: Summary = {"common_words": common, "weights": []}
    dev = model.corpus.sentences("dev")
    in_sample = folds_of(len(dev.source), len(dev.source) // (_MOST_SENTENCES + 1) + 1) == 0
    dev = dev.select(np.flatnonzero(in_sample).tolist())
    if len(dev.source) >= _FOLDS:
        drafter = load_engine(model.stages, settings, threads)
        selector = Selector(polarity_of(model.stages, model.pair), frozenset(common))
        engine = HybridEngine(drafter, load_network(threads), selector)
        lines = groupby(zip(dev.documents, dev.source, strict=True), itemgetter(0))
        documents = [[sentence for _, sentence in members] for _, members in lines]
        found = engine.revise(Request(documents), _by_network)
        lists = [found[number].candidates for number in range(len(found))]
        summary |= tune_selector(lists, features_of(drafter.decoder, lists), dev.target)
    if not summary["weights"]:
        say("The network gained nothing on dev, so the phrase-based drafts will stand")
    return summary


def _by_network(lists: list[Candidates]) -> list[list[int]]:
    """The ranking before there are weights, which only provides the contexts."""
    return [np.argsort([-one.score / one.subwords for one in own]).tolist() for own in lists]


def tune_selector(
    lists: Sequence[Candidates], features: Array, references: Sequence[str]
) -> Summary:
    """The weights, with the scores of the drafts and of the selection.

    The selection is scored by cross-validation. Unless it then beats the drafts, there are no
    weights.
    """
    first, spelled = offsets_of(list(map(len, lists))), code_points(references)
    texts = code_points([one.text for candidates in lists for one in candidates])
    statistics = match_statistics(texts, first, spelled)
    pool = NBestPool(first, features.astype(np.float32), statistics, np.arange(len(features)))
    folds, totals = folds_of(len(lists), _FOLDS), reference_totals(spelled)
    selected = np.zeros(statistics.shape[1])
    for fold in range(_FOLDS):
        others = np.flatnonzero(folds != fold)
        weights = _fit(_part(pool, others), spelled.take(others))
        selected += _chosen(_part(pool, np.flatnonzero(folds == fold)), weights)
    drafts = _chosen(pool, [])
    gains = objective(selected, totals) > objective(drafts, totals)
    scores = [{"chrf": chrf(one, totals), "bleu": bleu(one, totals)} for one in (drafts, selected)]
    return {"weights": _fit(pool, spelled) if gains else [], "rounds": scores}


def _fit(pool: NBestPool, references: Ragged) -> list[float]:
    """The best weights found that lose neither chrF++ nor BLEU to the drafts, if there are any."""
    totals, drafts = reference_totals(references), _chosen(pool, [])
    network, subwords, is_draft = map(FEATURES.index, ("network", "subwords", "is draft"))
    units = np.eye(pool.features.shape[1])
    lowest = np.full(len(units), -np.inf)
    lowest[network], lowest[len(FEATURES) :] = 0.05, 0  # no model's dislike is a merit
    mean_loss = -pool.features[:, network].sum() / pool.features[:, subwords].sum()
    weights = units[network] + mean_loss * units[subwords]
    for _ in range(_STEPS):
        weights = improve_weights([pool], totals, weights, lowest, L2_PENALTY / references.rows, 1)
        weights = weights / weights[network]
    best: list[float] = []
    highest = objective(drafts, totals)
    for margin in _MARGINS:
        tried = (weights + margin * units[is_draft]).tolist()
        chosen = _chosen(pool, tried)
        loses = any(metric(chosen, totals) < metric(drafts, totals) for metric in (chrf, bleu))
        if not loses and objective(chosen, totals) > highest:
            best, highest = tried, objective(chosen, totals)
    return best


def _chosen(pool: NBestPool, weights: list[float]) -> Array:
    """The summed statistics of each sentence's best candidate; with no weights, of its draft."""
    scores = pool.features @ weights if weights else np.zeros(len(pool.features))
    best = [start + scores[start:stop].argmax() for start, stop in pairwise(pool.first.tolist())]
    totals: Array = pool.statistics[best].sum(axis=0, dtype=np.float64)
    return totals


def _part(pool: NBestPool, sentences: Array) -> NBestPool:
    sizes = np.diff(pool.first)[sentences]
    rows = ranges(pool.first[sentences], sizes)
    return NBestPool(offsets_of(sizes), *(column[rows] for column in pool[1:]))
