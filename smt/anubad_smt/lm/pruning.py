"""Pruning a back-off model by weighted difference (Seymore and Rosenfeld 1996).

An n-gram is worth what the model's relative entropy would gain without it, to first order:

    worth(h w) = p(h w) * log( p(w | h) / (backoff(h) * p(w | shorter h)) )

Every unigram and bigram stays, so a rare word keeps its neighbours. So do the context and the
suffix of every n-gram that stays, which the automaton needs.
"""

from itertools import pairwise

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import END, START
from anubad_smt.lm.ngrams import NGrams

ALWAYS_KEPT = 2  # orders
FEWEST_NGRAMS = 300_000  # above those orders
# A model of letters or word classes has every short n-gram, so it backs off well and needs fewer.
_SMALL_VOCABULARY, _SMALL_SHARE = 1000, 1 / 3
_LEAST_MASS = 1e-6  # below this, float32 probabilities say nothing of what a context has left


def prune_ngrams(orders: list[NGrams], share: float) -> list[NGrams]:
    """The model with this share of its n-grams above the bigrams, but no fewer than a floor.

    The back-offs are set so that each context's probabilities still sum to 1.
    """
    size = sum(len(order.word) for order in orders[ALWAYS_KEPT:])
    fewest = FEWEST_NGRAMS * (_SMALL_SHARE if len(orders[0].word) < _SMALL_VOCABULARY else 1)
    most = int(max(fewest, share * size))
    if size <= most:
        return orders
    worths = _worths(orders)
    prunable = np.concatenate(worths[ALWAYS_KEPT:])
    least = np.partition(prunable, -most - 1)[-most - 1]
    kept = [(worth > least) | (n < ALWAYS_KEPT) for n, worth in enumerate(worths)]
    for n in range(len(orders) - 1, ALWAYS_KEPT, -1):
        kept[n - 1][orders[n].context[kept[n]]] = kept[n - 1][orders[n].suffix[kept[n]]] = True
    pruned = orders[:ALWAYS_KEPT]
    for n in range(ALWAYS_KEPT, len(orders)):
        at, ids = np.flatnonzero(kept[n]), np.cumsum(kept[n - 1], dtype=np.int32) - 1
        context, word, suffix, probability, backoff = (column[at] for column in orders[n])
        order = NGrams(ids[context], word, ids[suffix], probability, backoff)
        pruned[-1] = pruned[-1]._replace(backoff=_backoffs(pruned[-1], order))
        pruned.append(order)
    return pruned


def _worths(orders: list[NGrams]) -> list[Array]:
    """For each order, float32 [n-gram]."""
    joint = np.exp(orders[0].probability)
    joint[START] = joint[END]  # it is never predicted, but every sentence has one of each
    worths = [joint]
    for below, order in pairwise(orders):
        joint = joint[order.context] * np.exp(order.probability)
        backed_off = below.backoff[order.context] + below.probability[order.suffix]
        worths.append(joint * (order.probability - backed_off))
    return worths


def _backoffs(contexts: NGrams, order: NGrams) -> Array:
    """The mass that each context has left, over the mass that its suffix has left."""
    left, left_below = (
        np.maximum(1 - np.bincount(order.context, np.exp(logs), len(contexts.word)), _LEAST_MASS)
        for logs in (order.probability, contexts.probability[order.suffix])
    )
    backoffs: Array = np.log(left / left_below).astype(np.float32)
    return backoffs
