"""Lexical selection: a small network that scores a translation in its source word's context.

    state(i) = relu(the sum of the embeddings of the window around source word i)
    score(i, t) = state(i) . vector(t)

A target word's vector is the sum of its features' embeddings too. Training is noise-contrastive
estimation (Gutmann and Hyvärinen 2010): logistic regression tells a word's real translation from
negative samples, which are the translations that the same word has elsewhere. The optimal score is
then log p(t | word, neighbours) - log p(t | word): just what the phrase table does not know, with
no softmax to compute. It runs on one thread, so the result does not depend on the thread count.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.vectors import adagrad_step, clear, dot, embed, relu

HIDDEN = 64


class ChoiceNetwork(NamedTuple):
    """The two embedding tables, which are all the parameters."""

    source: Array  # float32 [source feature, HIDDEN]
    target: Array  # float32 [target feature, HIDDEN]


class Examples(NamedTuple):
    """Source words in context, each with its translation and its negative samples."""

    windows: Array  # int32 [example, feature]
    translations: Array  # int32 [example, 1 + negative sample]: the real one first
    target_features: Array  # int32 [translation, feature]


@kernel
def encode_contexts(embeddings: Array, windows: Array, out: Array) -> None:
    """Fill `out`, float32 [position, HIDDEN], with the state of each source word."""
    for position in range(len(windows)):
        _encode_context(embeddings, windows[position], out[position])


@kernel
def train_examples(
    network: ChoiceNetwork, squares: ChoiceNetwork, examples: Examples, rate: float, work: Array
) -> float:
    """Take an Adagrad step for each example, and return their summed log loss.

    `squares` holds Adagrad's sums, and `work` is float32 [4, HIDDEN] of scratch space.
    """
    state, state_gradient, vector, vector_gradient = work[0], work[1], work[2], work[3]
    loss, negatives = 0.0, examples.translations.shape[1] - 1
    for example in range(len(examples.windows)):
        _encode_context(network.source, examples.windows[example], state)
        clear(state_gradient)
        for place in range(1 + negatives):
            features = examples.target_features[examples.translations[example, place]]
            embed(network.target, features, vector)
            is_real = place == 0
            probability = 1 / (1 + np.exp(-dot(state, vector)))
            weight = 1 if is_real else 1 / negatives  # the negative samples together count as one
            loss -= weight * np.log(1e-9 + (probability if is_real else 1 - probability))
            error = np.float32(weight * (probability - is_real))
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
def _encode_context(embeddings: Array, window: Array, state: Array) -> None:
    embed(embeddings, window, state)
    for unit in range(len(state)):
        state[unit] = relu(state[unit])
