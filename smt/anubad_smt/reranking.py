"""n-best reranking (Koehn 2010, section 9.1): a model of whole sentences picks from the lists.

    final score = model score + weights @ (log p, words, letters, floored log p, reranker's tokens)

A reranker prefers short sentences, so the three lengths get weights to set that right. It also
knows less of rare words than the phrase table does, so in the floored sum no one token can sink a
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
from anubad_smt.decode.decoded import Decoded
from anubad_smt.engine import PhraseEngine, read_hypotheses
from anubad_smt.tune.metrics import code_points, match_statistics, reference_totals
from anubad_smt.tune.minimum_risk import NBestPool, improve_weights
from anubad_smt.tune.tuner import L2_PENALTY, DevScore, score_of
from anubad_smt.unknown.source import Preprocessed

# For each tokenised (source, context, translation), log p of each of the reranker's own tokens.
Reranker = Callable[[Sequence[str], Sequence[Previous], Sequence[str]], Sequence[Array]]

LIST_SIZE = 100
_FLOOR = -8.0  # of a token's log p; stored weights were tuned for this
# Lower bounds on the weights of (model score, log p, words, letters, floored log p, tokens).
_LOWEST_WEIGHTS = np.array([0.05, 0, -np.inf, -np.inf, 0, -np.inf])
_TUNING_STEPS = 6


class _ScoredLists(NamedTuple):
    """A batch of sentences, with n-best lists that the reranker has scored."""

    decoded: Decoded
    sentences: list[Preprocessed]
    texts: list[str]
    features: Array  # float64 [derivation, 6]: the model score, and then what `weights` weigh


@dataclass(frozen=True)
class RerankingEngine:
    """A phrase-based engine whose n-best lists are reranked. It is an `Engine`, and `Adaptable`."""

    phrase_engine: PhraseEngine
    reranker: Reranker
    weights: Sequence[float] = ()  # all five, or none if it was not tuned

    forces_numbers = False

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """A derivation's score includes the reranker's share, which none of its phrases does."""
        if not any(self.weights):
            return self.phrase_engine.translate(request)
        hypotheses = []
        for lists in self._score_lists(request):
            found = lists.decoded.derivations
            scores = lists.features @ np.array([1, *self.weights])
            best = _best_of_each(scores, found.first, request.nbest)
            if request.nbest == 1 and not request.with_links:
                hypotheses += [[Hypothesis(lists.texts[at])] for at in best.values]
            else:
                reranked = lists.decoded._replace(derivations=found.take(best, scores))
                hypotheses += read_hypotheses(reranked, lists.sentences)
        return hypotheses

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """As the phrase-based engine aligns them."""
        return self.phrase_engine.align(pairs)

    def adapted(self, pairs: Sequence[AlignedPair]) -> Self:
        """The same reranker over an adapted phrase-based engine."""
        return replace(self, phrase_engine=self.phrase_engine.adapted(pairs))

    def tuned(self, documents: Documents, references: Sequence[str]) -> tuple[Self, list[DevScore]]:
        """The engine with the best weights found, and the scores without and with the reranker."""
        characters, pools, done = code_points(references), [], 0
        for lists in self._score_lists(Request(documents)):
            found, features = lists.decoded.derivations, lists.features.astype(np.float32)
            wanted = characters.between(done, done + len(lists.sentences))
            statistics = match_statistics(code_points(lists.texts), found.first, wanted)
            pools.append(NBestPool(found.first, features, statistics, found.text_hashes))
            done += len(lists.sentences)
        totals, penalty = reference_totals(characters), L2_PENALTY / done
        tried = [np.eye(len(_LOWEST_WEIGHTS))[0]]  # the model score alone
        for _ in range(_TUNING_STEPS):
            weights = improve_weights(pools, totals, tried[-1], _LOWEST_WEIGHTS, penalty, 1)
            tried.append(weights / weights[0])
        scores = [score_of(_statistics_of_best(pools, weights), totals) for weights in tried]
        best = int(np.argmax([score.objective for score in scores]))
        return replace(self, weights=tried[best][1:].tolist()), [scores[0], scores[best]]

    def _score_lists(self, request: Request) -> Iterator[_ScoredLists]:
        sentences, previous = request.sentences, request.previous
        document_starts = set(offsets_of(list(map(len, request.documents)))[1:].tolist())
        batches = self.phrase_engine.decode(
            sentences, lambda *batch: batch, request.terms, LIST_SIZE, distinct=True
        )
        number = 0
        for decoded, preprocessed in batches:
            texts, found = decoded.texts(), decoded.derivations
            sources, contexts = [], []
            for start, stop in pairwise(found.first.tolist()):
                sources += [sentences[number]] * (stop - start)
                contexts += [None if number in document_starts else previous] * (stop - start)
                previous = sentences[number], texts[start]
                number += 1
            features = _features(texts, self.reranker(sources, contexts, texts))
            features = [found.scores, *features]
            yield _ScoredLists(decoded, preprocessed, texts, np.column_stack(features))


def _features(texts: Sequence[str], token_scores: Sequence[Array]) -> list[Array]:
    words = np.array([text.count(" ") + 1 for text in texts])
    letters = np.array(list(map(len, texts))) - words + 1
    tokens = np.concatenate(token_scores, dtype=np.float64)
    first = offsets_of(list(map(len, token_scores)))
    # The end of the sentence is a token, so no row is empty.
    whole, floored = np.add.reduceat([tokens, np.maximum(tokens, _FLOOR)], first[:-1], axis=1)
    return [whole, words, letters, floored, np.diff(first)]


def _best_of_each(scores: Array, first: Array, count: int) -> Ragged:
    """A row for each list: its `count` best derivations. Ties go to the decoder's order."""
    rows = [
        start + np.argsort(-scores[start:stop], kind="stable")[:count]
        for start, stop in pairwise(first.tolist())
    ]
    return Ragged(np.concatenate(rows), offsets_of(list(map(len, rows))))


def _statistics_of_best(pools: Sequence[NBestPool], weights: Array) -> Array:
    """The summed BLEU and chrF statistics of the translations that these weights choose."""
    chosen = [
        pool.statistics[_best_of_each(pool.features @ weights, pool.first, 1).values]
        for pool in pools
    ]
    totals: Array = np.concatenate(chosen).sum(axis=0, dtype=np.float64)
    return totals
