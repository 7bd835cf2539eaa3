"""A small network that says how well a translation suits a word's neighbours.

    state(i) = relu(the sum of the embeddings of the window around source word i)
    fit(i, t) = state(i) . vector(t)

A target word's vector is the sum of its features' embeddings too. Training tells a word's real
translation from those that the same word has elsewhere, by logistic regression (Gutmann and
Hyvärinen 2010). The best fit is then log p(t | word, neighbours) - log p(t | word): just what the
phrase table does not know, with no softmax to compute. It runs on one thread, so the result does
not depend on the thread count.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.vectors import ZERO, adagrad_step, clear, dot, embed, larger

HIDDEN = 64


class Network(NamedTuple):
    source: Array  # float32 [source feature, HIDDEN]
    target: Array  # float32 [target feature, HIDDEN]


class Examples(NamedTuple):
    windows: Array  # int32 [example, feature]
    translations: Array  # int32 [example, 1 + decoy]: the real one first
    descriptions: Array  # int32 [translation, feature]


@kernel
def find_states(embeddings: Array, windows: Array, out: Array) -> None:
    for position in range(len(windows)):
        _find_state(embeddings, windows[position], out[position])


@kernel
def learn(
    network: Network, squares: Network, examples: Examples, rate: float, work: Array
) -> float:
    """Take a step for each example, and return their summed loss. `work` is [4, HIDDEN]."""
    state, state_gradient, vector, vector_gradient = work[0], work[1], work[2], work[3]
    loss, decoys = 0.0, examples.translations.shape[1] - 1
    for example in range(len(examples.windows)):
        _find_state(network.source, examples.windows[example], state)
        clear(state_gradient)
        for place in range(1 + decoys):
            features = examples.descriptions[examples.translations[example, place]]
            embed(network.target, features, vector)
            is_real = place == 0
            belief = 1 / (1 + np.exp(-dot(state, vector)))
            weight = 1 if is_real else 1 / decoys  # the decoys together count as one
            loss -= weight * np.log(1e-9 + (belief if is_real else 1 - belief))
            error = np.float32(weight * (belief - is_real))
            for unit in range(len(state)):
                state_gradient[unit] += error * vector[unit] * np.float32(state[unit] > 0)
                vector_gradient[unit] = error * state[unit]
            for feature in features:
                adagrad_step(
                    network.target[feature], squares.target[feature], vector_gradient, rate
                )
        for feature in examples.windows[example]:
            adagrad_step(network.source[feature], squares.source[feature], state_gradient, rate)
    return loss


@inline
def _find_state(embeddings: Array, window: Array, state: Array) -> None:
    embed(embeddings, window, state)
    for unit in range(len(state)):
        state[unit] = larger(state[unit], ZERO)
