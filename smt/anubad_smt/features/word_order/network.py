"""Pairwise reordering: a small network that predicts whether two source words change places.

Each word gets three vectors, as the sum of its features' embeddings: one for when it is the left
word of a pair, one for the right, and one for when it lies between. Then

    hidden(i, j) = relu(left(i) + right(j) + max(0, between(i + 1 .. j - 1)) + distance(j - i))
    p(swap i, j) = sigmoid(output . hidden(i, j))

after Tromble and Eisner (2009) and de Gispert, Iglesias and Byrne (2015). It is trained by
Adagrad, a sentence at a time on one thread, so the result does not depend on the thread count.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.vectors import ZERO, adagrad_step, clear, embed, larger, relu

HIDDEN = 32
LEFT, RIGHT, BETWEEN = range(3)
REACH = 8  # the greatest distance between the words of a pair
RATE = 0.05
UNLINKED = -1.0  # the target position of a word with no link
# Near pairs matter most, so a pair counts 1 / DAMPING[distance - 1], in training and in the search.
DAMPING = 1 + np.arange(1, REACH + 1, dtype=np.float32) / 4


class OrderNetwork(NamedTuple):
    """The parameters."""

    embeddings: Array  # float32 [feature, 3 * HIDDEN]: left, right and between
    shared: Array  # float32 [1 + REACH, HIDDEN]: row 0 is the output layer, row d a distance


class Workspace(NamedTuple):
    """The activations and gradients of one sentence, float32 throughout."""

    vectors: Array  # [position, 3 * HIDDEN]
    pooled: Array  # [distance, HIDDEN]: the maximum between the left word and each right word
    hidden: Array  # [distance, HIDDEN]
    odds: Array  # [distance - 1]
    vector_gradients: Array  # as `vectors`
    shared_gradients: Array  # as `OrderNetwork.shared`
    pooled_gradient: Array  # [HIDDEN]: on its way back to the word that set the maximum


def initial_network(features: int, random: "np.random.Generator") -> OrderNetwork:
    """Random parameters, with an embedding for each of so many features."""
    embeddings = random.standard_normal((features, 3 * HIDDEN), np.float32) * np.float32(0.02)
    return OrderNetwork(embeddings, random.standard_normal((1 + REACH, HIDDEN), np.float32) / 8)


def workspace(longest: int) -> Workspace:
    """A workspace for sentences of up to `longest` words."""
    by_position, by_distance = (longest, 3 * HIDDEN), (REACH + 2, HIDDEN)
    return Workspace(
        vectors=np.zeros(by_position, np.float32),
        pooled=np.zeros(by_distance, np.float32),
        hidden=np.zeros(by_distance, np.float32),
        odds=np.zeros(REACH, np.float32),
        vector_gradients=np.zeros(by_position, np.float32),
        shared_gradients=np.zeros(by_distance, np.float32),
        pooled_gradient=np.zeros(HIDDEN, np.float32),
    )


@kernel
def predict(
    network: OrderNetwork, features: Array, offsets: Array, work: Workspace, out: Array
) -> None:
    """Fill `out[position, d - 1]` with the log odds that the word swaps with the one d later.

    `features` is int32 [position, feature], and `offsets` gives where each sentence starts.
    """
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        _embed(network, features[start:stop], work)
        for left in range(stop - start):
            _forward(network, left, stop - start, work, out[start + left])


@kernel
def train_epoch(
    network: OrderNetwork,
    squares: OrderNetwork,
    features: Array,
    places: Array,
    spans: Array,
    work: Workspace,
) -> float:
    """Learn from each (start, stop) in `spans`, and return the share of pairs that it got right.

    `places` is where each word's translation stands, and `squares` holds Adagrad's sums.
    """
    correct_pairs = pairs = 0
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        _embed(network, features[start:stop], work)
        for left in range(stop - start - 1):
            if places[start + left] != UNLINKED:
                _forward(network, left, stop - start, work, work.odds)
                correct, seen = _backward(network, left, places[start:stop], work)
                correct_pairs, pairs = correct_pairs + correct, pairs + seen
        for position in range(stop - start):
            gradient = work.vector_gradients[position]
            for feature in features[start + position]:
                adagrad_step(
                    network.embeddings[feature], squares.embeddings[feature], gradient, RATE
                )
            clear(gradient)
        for index in range(1 + REACH):
            gradient = work.shared_gradients[index]
            adagrad_step(network.shared[index], squares.shared[index], gradient, RATE)
            clear(gradient)
    return correct_pairs / max(pairs, 1)


@inline
def _embed(network: OrderNetwork, features: Array, work: Workspace) -> None:
    for position in range(len(features)):
        embed(network.embeddings, features[position], work.vectors[position])


@inline
def _forward(network: OrderNetwork, left: int, words: int, work: Workspace, odds: Array) -> None:
    """The forward pass: the log odds of a swap, for each pair that starts at `left`."""
    first, output = work.vectors[left], network.shared[0]
    for apart in range(1, min(REACH + 1, words - left)):
        second, distance = work.vectors[left + apart], network.shared[apart]
        pooled, hidden, next_pooled = work.pooled[apart], work.hidden[apart], work.pooled[apart + 1]
        logit = ZERO
        for unit in range(HIDDEN):
            total = first[unit] + second[RIGHT * HIDDEN + unit] + pooled[unit] + distance[unit]
            hidden[unit] = total = relu(total)
            logit += output[unit] * total
        for unit in range(HIDDEN):
            next_pooled[unit] = larger(pooled[unit], second[BETWEEN * HIDDEN + unit])
        odds[apart - 1] = logit


@inline
def _backward(network: OrderNetwork, left: int, places: Array, work: Workspace) -> tuple[int, int]:
    """The backward pass: add the gradient of the log loss of the pairs that start at `left`.

    Return how many of them were predicted correctly, and how many there were.
    """
    output, output_gradient, pooled_gradient = (
        network.shared[0],
        work.shared_gradients[0],
        work.pooled_gradient,
    )
    first = work.vector_gradients[left]
    correct = seen = 0
    clear(pooled_gradient)
    for apart in range(min(REACH, len(places) - 1 - left), 0, -1):
        right, second = left + apart, work.vector_gradients[left + apart]
        pooled, hidden, next_pooled = work.pooled[apart], work.hidden[apart], work.pooled[apart + 1]
        for unit in range(HIDDEN):
            taken = pooled_gradient[unit] * np.float32(next_pooled[unit] > pooled[unit])
            second[BETWEEN * HIDDEN + unit] += taken
            pooled_gradient[unit] -= taken
        if places[right] == UNLINKED:
            continue
        logit, is_swapped = work.odds[apart - 1], places[right] < places[left]
        correct, seen = correct + ((logit > 0) == is_swapped), seen + 1
        error = np.float32((1 / (1 + np.exp(-logit)) - is_swapped) / DAMPING[apart - 1])
        distance = work.shared_gradients[apart]
        for unit in range(HIDDEN):
            output_gradient[unit] += error * hidden[unit]
            hidden[unit] = error * output[unit] * np.float32(hidden[unit] > 0)
        _add(first, hidden)
        _add(second[RIGHT * HIDDEN :], hidden)
        _add(distance, hidden)
        _add(pooled_gradient, hidden)
    return correct, seen


@inline
def _add(total: Array, part: Array) -> None:
    for unit in range(HIDDEN):
        total[unit] += part[unit]
