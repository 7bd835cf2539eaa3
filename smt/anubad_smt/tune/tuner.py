"""The outer loop of tuning (Koehn 2010, section 9.3).

Decode a part of dev into n-best lists, merge them with the earlier lists, improve the weights on
all of them (minimum_risk.py), and repeat.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.progress import bar
from anubad_corpora.core.ragged import Array, Ragged, concatenate, offsets_of
from anubad_smt.decode.decoded import Decoded
from anubad_smt.decode.decoder import Decoder
from anubad_smt.decode.options import Source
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
_BATCHES_PER_PART, _MOST_PARTS = 4, 4
_WORDS_PER_BATCH = 2000
# After so many steps, a round that gains less than this share of the score is the last.
_FEWEST_STEPS, _LEAST_GAIN = 12, 0.01


class DevScore(NamedTuple):
    """How good the translations of dev are. Tuning maximises the first field."""

    objective: float
    chrf: float
    bleu: float


class DevSet:
    """Sentences with references, cut into batches. It notes each batch's latest results."""

    def __init__(
        self,
        decoder: Decoder,
        sources: Sequence[Source],
        references: Sequence[str],
        threads: int = 1,
    ) -> None:
        offsets = offsets_of([len(source.words) for source in sources])
        wanted = _BATCHES_PER_PART * _MOST_PARTS
        rounded = wanted * max(1, round(offsets[-1] / _WORDS_PER_BATCH / wanted))
        batches = shards(offsets, max(-(-offsets[-1] // rounded), _WORDS_PER_BATCH // 2))
        self.threads = threads
        self.sources = [sources[start:stop] for start, stop in batches]
        self.references = [code_points(references[start:stop]) for start, stop in batches]
        self.totals = np.array([reference_totals(batch) for batch in self.references])
        self._vocabulary = code_points(decoder.target_words.words)
        self._latest = np.zeros((len(batches), 2 * ORDERS))

    def decode(self, decoder: Decoder, nbest: int, batch: int) -> NBestPool:
        """The n-best lists of one batch."""
        decoded = decoder.decode(self.sources[batch], nbest, distinct=True)
        pool = _pool_of(decoded, self._vocabulary, self.references[batch])
        self._latest[batch] = pool.statistics[pool.first[:-1]].sum(axis=0, dtype=np.float64)
        return pool

    def latest_score(self) -> DevScore:
        """The score of each batch's latest translations, whatever weights made them."""
        return score_of(self._latest.sum(axis=0), self.totals.sum(axis=0))

    def score(self, decoder: Decoder) -> DevScore:
        """The score of this decoder on all of dev."""
        run_all(partial(self.decode, decoder, 1), range(len(self.sources)), self.threads)
        return self.latest_score()


def score_of(statistics: Array, totals: Array) -> DevScore:
    """The score for summed n-gram statistics, given the references' totals."""
    return DevScore(*(float(metric(statistics, totals)) for metric in (objective, chrf, bleu)))


def tune(
    decoder: Decoder, dev: DevSet, rounds: int, other_limits: Sequence[int] = ()
) -> tuple[Decoder, list[DevScore]]:
    """Return the tuned decoder, or this one if it is no worse, and the scores along the way.

    First it tries `other_limits` of distortion. The first score is then the initial weights', and
    the last is the result's. The weights move after each part of dev, so a round in between reports
    the translations that it happened to see. A large dev set may need fewer than `rounds`.
    """
    tried = [decoder, *(_with_limit(decoder, limit) for limit in other_limits)]
    score, initial = max(zip(map(dev.score, tried), tried, strict=True), key=itemgetter(0))
    decoder, history = initial, [score]
    lowest = decoder.feature_index.lowest_weights()
    parts = min(_MOST_PARTS, -(-len(dev.sources) // _BATCHES_PER_PART))
    pools: dict[int, NBestPool] = {}
    visited = [decoder.weights]

    def extend(batch: int) -> NBestPool:
        return _merge(dev.decode(decoder, NBEST, batch), pools.get(batch))

    with bar(rounds * parts, "Tuning", "step") as progress:
        for step in range(rounds * parts):
            batches = range(step % parts, len(dev.sources), parts)
            pools.update(zip(batches, run_all(extend, batches, dev.threads), strict=True))
            seen, totals = list(pools.values()), dev.totals[list(pools)].sum(axis=0)
            penalty = L2_PENALTY / sum(len(pool.first) - 1 for pool in seen)
            weights = improve_weights(seen, totals, decoder.weights, lowest, penalty, dev.threads)
            # Momentum. The lists come from earlier weights, which biases the optimum towards
            # those, so decode with weights a little past it.
            ahead = np.fmax(weights + MOMENTUM * (weights - visited[-1]), lowest)
            visited.append(weights)
            decoder = replace(decoder, weights=ahead)
            progress.update()
            if step % parts == parts - 1:
                history.append(dev.latest_score())
                is_level = history[-1].objective < (1 + _LEAST_GAIN) * history[-2].objective
                if is_level and step + 1 >= _FEWEST_STEPS:
                    break
    # The last steps circle the best weights, so their mean is nearer than any one of them.
    decoder = replace(decoder, weights=np.mean(visited[-min(parts, rounds) :], axis=0))
    if (final := dev.score(decoder)).objective > history[0].objective:
        return decoder, [*history, final]
    return initial, [*history, history[0]]


def _with_limit(decoder: Decoder, limit: int) -> Decoder:
    return replace(decoder, settings=replace(decoder.settings, distortion_limit=limit))


def _pool_of(decoded: Decoded, vocabulary: Ragged, references: Ragged) -> NBestPool:
    """The lists with their features and n-gram statistics. `vocabulary` is in code points."""
    words, first = decoded.words(), decoded.derivations.first
    letters = concatenate([vocabulary, code_points(decoded.batch.new_words)]).take(words.values)
    hypotheses = Ragged(letters.values, letters.offsets[words.offsets])
    statistics = match_statistics(hypotheses, first, references)
    return NBestPool(
        first, decoded.features().astype(np.float32), statistics, decoded.derivations.text_hashes
    )


def _merge(new: NBestPool, old: NBestPool | None) -> NBestPool:
    """The union of two pools. A text that both have keeps its features under the new weights."""
    if old is None:
        return new
    pools = new, old
    sentences = np.concatenate([Ragged(pool.texts, pool.first).row_of_items() for pool in pools])
    hashes = np.concatenate([pool.texts for pool in pools])
    # A key is the sentence's number above the top 48 bits of the text's hash.
    keys = (sentences.astype(np.int64) << 48) | ((hashes >> 16) & ((1 << 48) - 1))
    _, kept = np.unique(keys, return_index=True)
    return NBestPool(
        first=np.searchsorted(sentences[kept], np.arange(len(new.first))),
        features=np.concatenate([pool.features for pool in pools])[kept],
        statistics=np.concatenate([pool.statistics for pool in pools])[kept],
        texts=hashes[kept],
    )
