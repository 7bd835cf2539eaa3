"""The outer loop of tuning: decode a part of dev, pool its n-best lists, improve the weights."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.progress import bar
from anubad_corpora.core.ragged import Array, Ragged, concatenate, offsets_of
from anubad_smt.decode.decoder import Decoded, Decoder, Sentences
from anubad_smt.features.standard import UNKNOWN_WORD, FeatureIndex
from anubad_smt.kernels.parallel import run_all, shards
from anubad_smt.tune.metrics import (
    ORDERS,
    bleu,
    chrf,
    code_points,
    match_statistics,
    objective,
    reference_totals,
)
from anubad_smt.tune.minimum_risk import NBestPool, improve_weights

NBEST = 100
L2_PENALTY = 100.0  # per dev sentence, so that a small dev set moves the weights less
MOMENTUM = 0.5
_RUNS_PER_PART, _MOST_PARTS = 4, 4
_WORDS_PER_RUN = 2000


class Score(NamedTuple):
    objective: float
    chrf: float
    bleu: float


class DevSet:
    """Sentences with references, in runs that are decoded at once. It notes the latest results."""

    def __init__(
        self, decoder: Decoder, sources: Sentences, references: Sequence[str], threads: int = 1
    ) -> None:
        offsets = offsets_of([len(source.words) for source in sources])
        wanted = _RUNS_PER_PART * _MOST_PARTS
        rounded = wanted * max(1, round(offsets[-1] / _WORDS_PER_RUN / wanted))
        runs = shards(offsets, max(-(-offsets[-1] // rounded), _WORDS_PER_RUN // 2))
        self.threads = threads
        self.sources = [sources[start:stop] for start, stop in runs]
        self.references = [code_points(references[start:stop]) for start, stop in runs]
        self.totals = np.array([reference_totals(run) for run in self.references])
        self._vocabulary = code_points(decoder.target_words.words)
        self._latest = np.zeros((len(runs), 2 * ORDERS))

    def decode(self, decoder: Decoder, nbest: int, run: int) -> NBestPool:
        decoded = decoder.decode(self.sources[run], nbest, distinct=True)
        pool = _pool_of(decoded, self._vocabulary, self.references[run])
        self._latest[run] = pool.statistics[pool.first[:-1]].sum(axis=0, dtype=np.float64)
        return pool

    def latest_score(self) -> Score:
        return score_of(self._latest.sum(axis=0), self.totals.sum(axis=0))

    def score(self, decoder: Decoder) -> Score:
        run_all(partial(self.decode, decoder, 1), range(len(self.sources)), self.threads)
        return self.latest_score()


def score_of(statistics: Array, totals: Array) -> Score:
    return Score(*(float(metric(statistics, totals)) for metric in (objective, chrf, bleu)))


def tune(
    decoder: Decoder, dev: DevSet, rounds: int, other_limits: Sequence[int] = ()
) -> tuple[Decoder, list[Score]]:
    """Return the tuned decoder, or this one if it is no worse, and the scores along the way.

    First it tries `other_limits` of distortion. The first score is then the initial weights', and
    the last is the result's. The weights move after each part of dev, so a round in between reports
    the translations that it happened to see.
    """
    tried = [decoder, *(_with_limit(decoder, limit) for limit in other_limits)]
    score, initial = max(((dev.score(own), own) for own in tried), key=itemgetter(0))
    decoder, history = initial, [score]
    lowest = lowest_weights(decoder.layout)
    parts = min(_MOST_PARTS, -(-len(dev.sources) // _RUNS_PER_PART))
    pools: dict[int, NBestPool] = {}
    visited = [decoder.weights]

    def extend(run: int) -> NBestPool:
        return _merge(dev.decode(decoder, NBEST, run), pools.get(run))

    with bar(rounds * parts, "Tuning", "step") as progress:
        for step in range(rounds * parts):
            runs = range(step % parts, len(dev.sources), parts)
            pools.update(zip(runs, run_all(extend, runs, dev.threads), strict=True))
            seen, totals = list(pools.values()), dev.totals[list(pools)].sum(axis=0)
            caution = L2_PENALTY / sum(len(pool.first) - 1 for pool in seen)
            weights = improve_weights(seen, totals, decoder.weights, lowest, caution, dev.threads)
            # Lists hold only what earlier weights liked, so they pull back: decode further ahead.
            ahead = np.fmax(weights + MOMENTUM * (weights - visited[-1]), lowest)
            visited.append(weights)
            decoder = replace(decoder, weights=ahead)
            if step % parts == parts - 1:
                history.append(dev.latest_score())
            progress.update()
    # The last steps circle the best weights, so their mean is nearer than any one of them.
    decoder = replace(decoder, weights=np.mean(visited[-min(parts, rounds) :], axis=0))
    if (final := dev.score(decoder)).objective > history[0].objective:
        return decoder, [*history, final]
    return initial, [*history, history[0]]


def lowest_weights(layout: FeatureIndex) -> Array:
    """A negative weight would reward improbable orders, which the lists are too narrow to show."""
    lowest = np.full(layout.size, -np.inf)
    for name, columns in layout.columns.items():
        if name in ("distortion", "reordering", "language_model", "word_order"):
            lowest[columns] = 0
    lowest[UNKNOWN_WORD] = np.nan
    return lowest


def _with_limit(decoder: Decoder, limit: int) -> Decoder:
    return replace(decoder, settings=replace(decoder.settings, distortion_limit=limit))


def _pool_of(decoded: Decoded, vocabulary: Ragged, references: Ragged) -> NBestPool:
    words, first = decoded.words(), decoded.derivations.first
    letters = concatenate([vocabulary, code_points(decoded.candidates.new_words)]).take(
        words.values
    )
    hypotheses = Ragged(letters.values, letters.offsets[words.offsets])
    statistics = match_statistics(hypotheses, first, references)
    return NBestPool(
        first, decoded.features().astype(np.float32), statistics, decoded.derivations.texts
    )


def _merge(new: NBestPool, old: NBestPool | None) -> NBestPool:
    """A text that both have keeps its new features: its best derivation under today's weights."""
    if old is None:
        return new
    sentences = np.concatenate([Ragged(p.texts, p.first).row_of_items() for p in (new, old)])
    keys = (
        sentences.astype(np.int64) << 48
        | np.concatenate([new.texts, old.texts]) >> 16 & (1 << 48) - 1
    )
    _, kept = np.unique(keys, return_index=True)
    first = np.searchsorted(sentences[kept], np.arange(len(new.first)))
    return NBestPool(
        first, *(np.concatenate(both)[kept] for both in zip(new[1:], old[1:], strict=True))
    )
