"""The outer loop of tuning: decode dev, pool the n-best lists, improve the weights, repeat."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anubad_corpora.progress import bar
from anubad_corpora.ragged import Array, Ragged, concatenate, offsets_of
from anubad_smt.decode.decoder import Decoded, Decoder, Sentences
from anubad_smt.decode.features import UNKNOWN_WORD
from anubad_smt.parallel import run_all, shards
from anubad_smt.tune.expected_score import Pool, improve_weights
from anubad_smt.tune.statistics import (
    bleu,
    chrf,
    match_statistics,
    objective,
    reference_totals,
    spellings,
)

NBEST = 100
_WORDS_PER_POOL = 2000
# Per dev sentence, so that a small dev set moves the weights less.
_CAUTION = 20.0


class Round(NamedTuple):
    weights: Array
    objective: float
    chrf: float
    bleu: float


def tune(
    decoder: Decoder, sources: Sentences, references: Sequence[str], rounds: int, threads: int = 1
) -> tuple[Round, list[Round]]:
    """Return the round that did best on dev, and all rounds. The first has the initial weights."""
    runs = shards(offsets_of([len(source.words) for source in sources]), _WORDS_PER_POOL)
    spelled = spellings(references)
    totals = reference_totals(spelled)
    vocabulary = spellings(decoder.target_words.words)
    is_free = np.arange(len(decoder.weights)) != UNKNOWN_WORD
    pools: list[Pool | None] = [None] * len(runs)

    def decode(index: int) -> Array:
        start, stop = runs[index]
        decoded = decoder.decode(sources[start:stop], NBEST, distinct=True)
        new = _pool_of(decoded, vocabulary, spelled.between(start, stop))
        pools[index] = _merge(new, pools[index])
        return new.statistics[new.first[:-1]].sum(axis=0, dtype=np.float64)  # type: ignore[no-any-return]

    history = []
    with bar(rounds + 1, "Tuning", "round") as progress:
        for done in range(rounds + 1):
            best = np.sum(run_all(decode, range(len(runs)), threads), axis=0)
            scores = (float(metric(best, totals)) for metric in (objective, chrf, bleu))
            history.append(Round(decoder.weights, *scores))
            if done < rounds:
                seen, caution = [pool for pool in pools if pool], _CAUTION / len(sources)
                weights = improve_weights(seen, totals, decoder.weights, is_free, caution, threads)
                decoder = replace(decoder, weights=weights)
            progress.update()
    return max(history, key=lambda round_: round_.objective), history


def _pool_of(decoded: Decoded, vocabulary: Ragged, references: Ragged) -> Pool:
    words, first = decoded.words(), decoded.derivations.first
    letters = concatenate([vocabulary, spellings(decoded.candidates.new_words)]).take(words.values)
    hypotheses = Ragged(letters.values, letters.offsets[words.offsets])
    statistics = match_statistics(hypotheses, first, references)
    return Pool(first, decoded.features().astype(np.float32), statistics, decoded.derivations.texts)


def _merge(new: Pool, old: Pool | None) -> Pool:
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
    return Pool(first, *(np.concatenate(both)[kept] for both in zip(new[1:], old[1:], strict=True)))
