"""The arithmetic that the small networks share. It is in float32, and also reads int8 weights."""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline

ZERO = np.float32(0)


def quantise(matrix: Array, least_step: float = 0) -> tuple[Array, float]:
    """The matrix as int8 multiples of a step, and that step."""
    step = max(least_step, float(max(matrix.max(), -float(matrix.min()))) / 127, 1e-9)
    return np.rint(matrix / np.float32(step)).astype(np.int8), step


@inline
def embed(embeddings: Array, features: Array, out: Array) -> None:
    """Set `out` to the sum of the features' embeddings."""
    clear(out)
    for feature in features:
        embedding = embeddings[np.uint32(feature)]
        for unit in range(len(out)):
            out[unit] += embedding[unit]


@inline
def dot(first: Array, second: Array) -> np.float32:
    """The dot product."""
    total = ZERO
    for unit in range(len(first)):
        total += first[unit] * second[unit]
    return total


@inline
def adagrad_step(weights: Array, square: Array, gradient: Array, rate: float) -> None:
    """One step of Adagrad (Duchi, Hazan and Singer 2011), with one sum of squares for the row."""
    square[0] += dot(gradient, gradient) / len(weights)
    step = np.float32(rate / np.sqrt(square[0]))
    for unit in range(len(weights)):
        weights[unit] -= step * gradient[unit]


@inline
def clear(vector: Array) -> None:
    """Set every element to 0."""
    for unit in range(len(vector)):
        vector[unit] = 0


@inline
def relu(value: np.float32) -> np.float32:
    """The rectified linear unit, max(value, 0)."""
    return larger(value, ZERO)


@inline
def larger(first: np.float32, second: np.float32) -> np.float32:
    """`max` without its care for NaN, which would stop the loops from being vectorised."""
    return first if first > second else second
