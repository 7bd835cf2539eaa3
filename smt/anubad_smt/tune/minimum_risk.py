"""Minimum-risk training over fixed n-best lists (Smith and Eisner 2006; Rosti et al. 2011).

Weights give each sentence's hypotheses a softmax distribution. The metric of the expected
statistics is smooth in the weights, so gradient ascent can maximise it. The one sample is seeded,
so tuning lands in the same place on every run.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import run_all
from anubad_smt.tune.metrics import ORDERS, objective

SOFTMAX_SCALE = 5.0  # the standard deviation of model scores within a list, at the start
RIDGE = 0.01  # a feature that seldom varies in the lists may still vary in the search
_STEPS = 8
_SAMPLE = 2000  # pairs of hypotheses from each pool, to estimate the features' scales
_NEGLIGIBLE = -12.0  # a hypothesis this far below the best in log probability is skipped


class NBestPool(NamedTuple):
    """The merged n-best lists of all iterations so far, for a run of sentences."""

    first: Array  # int64 [sentence + 1]
    features: Array  # float32 [hypothesis, feature]
    statistics: Array  # int16 [hypothesis, 2 * ORDERS]
    texts: Array  # int64 [hypothesis]: hashes


def improve_weights(
    pools: list[NBestPool],
    reference: Array,
    weights: Array,
    lower_bounds: Array,
    l2_penalty: float,
    threads: int,
) -> Array:
    """Weights near `weights` that have a higher expected metric on the lists.

    `reference` is the references' n-gram totals. `l2_penalty` is the price, in metric points, of
    the squared distance moved. No weight goes below its lower bound, and one whose bound is NaN
    stays as it is. The result spreads the scores within a list as widely as `weights` does.
    """
    is_free = ~np.isnan(lower_bounds)
    covariance = sum(run_all(_scatter, pools, threads), np.zeros((len(weights),) * 2))
    covariance = covariance[np.ix_(is_free, is_free)] / sum(len(pool.texts) for pool in pools)
    deviation = np.sqrt(weights[is_free] @ covariance @ weights[is_free])
    if deviation < 1e-9:
        return weights
    start, bounds = (values * SOFTMAX_SCALE / deviation for values in (weights, lower_bounds))
    # Whiten the features: a step of length 1 then changes the scores within a list by about 1.
    ridge = 1e-3 * np.diag(np.diag(covariance)) + RIDGE * np.eye(len(covariance))
    root = np.linalg.cholesky(covariance + ridge)
    # Scaling all the weights changes no translation, so no step goes that way.
    along = root.T @ start[is_free]
    across = np.eye(len(along)) - np.outer(along, along) / (along @ along)
    basis = np.zeros((len(weights), len(along)))
    basis[is_free] = np.linalg.inv(root).T @ across

    def value_and_gradient(step: Array) -> tuple[float, Array]:
        moved = start + basis @ step
        value, gradient = expected_objective(pools, reference, np.fmax(moved, bounds), threads)
        gradient[moved < bounds] = 0
        return value - l2_penalty * float(step @ step), gradient @ basis - 2 * l2_penalty * step

    improved = np.fmax(start + basis @ _maximise(value_and_gradient, len(along)), bounds)
    improved *= deviation / np.sqrt(improved[is_free] @ covariance @ improved[is_free])
    return np.where(is_free, np.fmax(improved, lower_bounds), weights)


def expected_objective(
    pools: list[NBestPool], reference: Array, weights: Array, threads: int
) -> tuple[float, Array]:
    """The metric of the expected statistics under `weights`, and its gradient."""
    float32_weights = weights.astype(np.float32)

    def expect(pool: NBestPool) -> tuple[Array, Array]:
        probabilities, statistics = np.empty(len(pool.texts), np.float32), np.zeros(2 * ORDERS)
        _expect(pool, float32_weights, probabilities, statistics)
        return probabilities, statistics

    expectations = run_all(expect, pools, threads)
    totals = np.sum([statistics for _, statistics in expectations], axis=0)
    # The metric's slope along each statistic, by central differences.
    deltas = 0.01 * np.eye(len(totals))
    slopes = (objective(totals + deltas, reference) - objective(totals - deltas, reference)) / 0.02

    def differentiate(index: int) -> Array:
        gradient, gains = np.zeros(len(weights)), np.empty(len(pools[index].texts))
        _differentiate(pools[index], expectations[index][0], slopes, gains, gradient)
        return gradient

    gradient = np.sum(run_all(differentiate, range(len(pools)), threads), axis=0)
    return float(objective(totals, reference)), gradient


def _scatter(pool: NBestPool) -> Array:
    """The scatter matrix of the features about each sentence's mean, from a sample.

    Two hypotheses of a sentence differ by twice the variance, so the means are not needed.
    """
    random = np.random.default_rng(0)
    sampled = np.sort(random.integers(len(pool.texts), size=_SAMPLE))
    sentences = pool.first.searchsorted(sampled, "right") - 1
    others = random.integers(pool.first[sentences], pool.first[sentences + 1])
    differences = (pool.features[sampled] - pool.features[others]).T.copy()
    products = np.einsum("ih,jh->ij", differences, differences).astype(np.float64)
    scatter: Array = products * len(pool.texts) / _SAMPLE / 2
    return scatter


def _maximise(function: Callable[[Array], tuple[float, Array]], size: int) -> Array:
    """BFGS ascent from the origin, halving each step until it gains."""
    point, inverse_hessian = np.zeros(size), np.eye(size)
    value, gradient = function(point)
    for _ in range(_STEPS):
        step = inverse_hessian @ gradient
        for _ in range(6):
            new_value, new_gradient = function(point + step)
            if new_value > value:
                break
            step /= 2
        else:
            break
        change = gradient - new_gradient
        if (curvature := step @ change) > 1e-12:
            update = np.eye(size) - np.outer(step, change) / curvature
            inverse_hessian = update @ inverse_hessian @ update.T + np.outer(step, step) / curvature
        gain, point, value, gradient = new_value - value, point + step, new_value, new_gradient
        if gain < 1e-3:
            break
    return point


@kernel
def _expect(pool: NBestPool, weights: Array, probabilities: Array, statistics: Array) -> None:
    """Set each hypothesis's softmax probability, and add the expected statistics."""
    for sentence in range(len(pool.first) - 1):
        first, last = pool.first[sentence], pool.first[sentence + 1]
        best = np.float32(-np.inf)
        for index in range(first, last):
            features, score = pool.features[index], np.float32(0)
            for column in range(len(weights)):
                score += features[column] * weights[column]
            probabilities[index], best = score, max(best, score)
        total = 0.0
        for index in range(first, last):
            margin = probabilities[index] - best
            probabilities[index] = np.exp(margin) if margin > _NEGLIGIBLE else 0
            total += probabilities[index]
        for index in range(first, last):
            if probabilities[index]:
                probabilities[index] = probability = probabilities[index] / total
                for column in range(2 * ORDERS):
                    statistics[column] += probability * pool.statistics[index, column]


@kernel
def _differentiate(
    pool: NBestPool, probabilities: Array, slopes: Array, gains: Array, gradient: Array
) -> None:
    """The gradient is the covariance of the features with each hypothesis's gain."""
    for sentence in range(len(pool.first) - 1):
        first, last = pool.first[sentence], pool.first[sentence + 1]
        mean = 0.0
        for index in range(first, last):
            if probabilities[index]:
                gain = 0.0
                for column in range(2 * ORDERS):
                    gain += slopes[column] * pool.statistics[index, column]
                gains[index] = gain
                mean += probabilities[index] * gain
        for index in range(first, last):
            if probabilities[index]:
                share = probabilities[index] * (gains[index] - mean)
                for column in range(len(gradient)):
                    gradient[column] += share * (
                        pool.features[index, column] - pool.features[first, column]
                    )
