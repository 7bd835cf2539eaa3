"""A second opinion: a model of whole sentences reranks the decoder's n-best lists.

    final score = model score + weights @ (log p, words, letters, floored log p, the judge's tokens)

A judge likes short sentences, so the three lengths get weights to set that right. It also knows
less of rare words than the phrase table does, so in the floored sum no one token can sink a
translation. Its context is the sentence before with the decoder's own best translation, which lets
a document go in one batch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from anubad_corpora.core.engine import AlignedPair, Documents, Hypothesis, Previous, Request
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.decode.decoder import Decoded
from anubad_smt.decode.derivation import as_hypothesis, describe
from anubad_smt.engine import PhraseEngine
from anubad_smt.tune.metrics import code_points, match_statistics, reference_totals
from anubad_smt.tune.minimum_risk import NBestPool, improve_weights
from anubad_smt.tune.tuner import L2_PENALTY, Score, score_of
from anubad_smt.unknown.source import Preprocessed

# For each tokenised (source, context, translation), log p of each of the judge's own tokens.
Reranker = Callable[[Sequence[str], Sequence[Previous], Sequence[str]], Sequence[Array]]

CANDIDATES = 100
_FLOOR = -8.0  # stored weights were tuned for this
_LOWEST = np.array([0.05, 0, -np.inf, -np.inf, 0, -np.inf])  # a judge's dislike is never a merit
_TUNING_STEPS = 6


class _Judged(NamedTuple):
    """A run of sentences with their lists."""

    decoded: Decoded
    analysed: list[Preprocessed]
    texts: list[str]
    features: Array  # float64 [derivation, 6]: the model score, and then what `weights` weigh


@dataclass(frozen=True)
class RerankingEngine:
    phrase_engine: PhraseEngine
    judge: Reranker
    weights: Sequence[float] = ()  # a feature past its end counts for nothing

    forces_numbers = False

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """A derivation's score includes the reranker's share, which none of its phrases does."""
        if not any(self.weights):
            return self.phrase_engine.translate(request)
        hypotheses = []
        for run in self._judge(request):
            (chosen, first), scores = self._rank(run, request.nbest)
            if request.nbest == 1 and not request.with_links:
                hypotheses += [[Hypothesis(run.texts[at])] for at in chosen]
                continue
            found = run.decoded.derivations
            steps, first_step = Ragged(found.steps, found.first_step).take(chosen)
            kept = type(found)(first, first_step, steps, scores[chosen], found.texts[chosen])
            lists = describe(run.decoded._replace(derivations=kept), run.analysed)
            hypotheses += [list(map(as_hypothesis, derivations)) for derivations in lists]
        return hypotheses

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """As the phrase-based engine aligns them."""
        return self.phrase_engine.align(pairs)

    def adapted(self, pairs: Sequence[AlignedPair]) -> Self:
        """The same reranker over an adapted phrase-based engine."""
        return replace(self, phrase_engine=self.phrase_engine.adapted(pairs))

    def tuned(
        self, documents: Documents, references: Sequence[str]
    ) -> tuple["RerankingEngine", list[Score]]:
        """The engine with the best weights found, and the scores without and with the judge."""
        spelled, pools, done = code_points(references), [], 0
        for run in self._judge(Request(documents)):
            first, texts = run.decoded.derivations.first, run.decoded.derivations.texts
            own = spelled.between(done, done + len(run.analysed))
            statistics = match_statistics(code_points(run.texts), first, own)
            pools.append(NBestPool(first, run.features.astype(np.float32), statistics, texts))
            done += len(run.analysed)
        totals, tried = reference_totals(spelled), [np.eye(len(_LOWEST))[0]]
        for _ in range(_TUNING_STEPS):
            weights = improve_weights(pools, totals, tried[-1], _LOWEST, L2_PENALTY / done, 1)
            tried.append(weights / weights[0])
        scores = [
            score_of(np.sum([_best(pool, own) for pool in pools], 0), totals) for own in tried
        ]
        best = int(np.argmax([score.objective for score in scores]))
        return replace(self, weights=tried[best][1:].tolist()), [scores[0], scores[best]]

    def _rank(self, run: _Judged, nbest: int) -> tuple[Ragged, Array]:
        """Each sentence's best derivations, and every derivation's final score."""
        scores = run.features[:, : 1 + len(self.weights)] @ np.array([1, *self.weights])
        lists = pairwise(run.decoded.derivations.first.tolist())
        rows = [a + np.argsort(-scores[a:b], kind="stable")[:nbest] for a, b in lists]
        return Ragged(np.concatenate(rows), offsets_of(list(map(len, rows)))), scores

    def _judge(self, request: Request) -> Iterator[_Judged]:
        sentences, previous = request.sentences, request.previous
        openings = set(offsets_of(list(map(len, request.documents)))[1:].tolist())
        decode = self.phrase_engine.decode
        runs = decode(sentences, lambda *run: run, request.terms, CANDIDATES, distinct=True)
        number = 0
        for decoded, analysed in runs:
            texts, found = decoded.texts(), decoded.derivations
            sources, contexts = [], []
            for start, stop in pairwise(found.first.tolist()):
                sources += [sentences[number]] * (stop - start)
                contexts += [None if number in openings else previous] * (stop - start)
                previous, number = (sentences[number], texts[start]), number + 1
            features = _features(texts, self.judge(sources, contexts, texts))
            yield _Judged(decoded, analysed, texts, np.column_stack([found.scores, *features]))


def _features(texts: Sequence[str], judged: Sequence[Array]) -> list[Array]:
    words = np.array([text.count(" ") + 1 for text in texts])
    letters = np.array(list(map(len, texts))) - words + 1
    tokens, first = np.concatenate(judged, dtype=np.float64), offsets_of(list(map(len, judged)))
    # The end of the sentence is a token, so no row is empty.
    whole, floored = np.add.reduceat([tokens, np.maximum(tokens, _FLOOR)], first[:-1], axis=1)
    return [whole, words, letters, floored, np.diff(first)]


def _best(pool: NBestPool, weights: Array) -> Array:
    scores = pool.features @ weights
    best = [start + scores[start:stop].argmax() for start, stop in pairwise(pool.first.tolist())]
    totals: Array = pool.statistics[best].sum(axis=0, dtype=np.float64)
    return totals
