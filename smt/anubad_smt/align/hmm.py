"""The HMM alignment model (Vogel, Ney and Tillmann 1996), by forward-backward.

The chain starts at place 0, emits words from places 1 to n, and ends at place n + 1. A step
either emits from the null word and stays where it is (Och and Ney 2003), or jumps. Jumps of FAR
or more in one direction share a bucket, whose mass is spread evenly (Liang, Taskar and Klein
2006). So a step costs a short convolution and two running sums: linear in n, not quadratic.
`hmm` in tests/smt/align/naive.py is the same model, by listing every alignment.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.align.model1 import Trellis, cell_at
from anubad_smt.kernels.instructions import every_lane, load, store
from anubad_smt.kernels.jit import inline
from anubad_smt.kernels.simd import empty_rows

FAR = 7
BUCKETS = 2 * FAR + 1  # bucket b is the jump b - FAR


class HmmWorkspace(NamedTuple):
    """Forward-backward's float32 arrays. `padded` has place p at p + FAR, and zeros around it."""

    near: Array  # [place]: turns a bucket's weight into the probability of a near jump from here
    left: Array  # [place]: the probability of each far jump to the left
    right: Array  # [place]
    alpha: Array  # [(step, place), lane]: where the chain is before the step; sums to 1
    scale: Array  # [step, lane]: 1 / what the next alphas summed to before they were scaled
    padded: Array  # [place + 2 FAR, lane]
    moved: Array  # [place, lane]: the result of one jump, forward or backward
    beta: Array  # [place, lane]: the probability of the remaining steps from here, scaled


def make_workspace(longest: int, most_cells: int) -> HmmWorkspace:
    """Room for any batch with up to `longest` words on a side and `most_cells` in a grid."""
    near, left, right = np.empty((3, longest + 2), np.float32)
    alpha = empty_rows(most_cells + 2 * longest + 1)
    scale, padded, moved, beta = empty_rows(4, longest + BUCKETS + 2)
    return HmmWorkspace(near, left, right, alpha, scale, padded, moved, beta)


def initial_jumps() -> Array:
    """The jump weights that EM starts from. They peak at +1, the next word."""
    weights: Array = 1 / (1 + np.abs(np.arange(BUCKETS) - (FAR + 1)))
    weights[[0, -1]] = 0.5
    return np.asarray(weights / weights.sum(), np.float32)


def estimate_jumps(counts: Array) -> Array:
    """The M-step for jumps: add-one relative frequencies of the counts [direction, bucket]."""
    smoothed = counts + 1
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True), np.float32)


@inline
def hmm_posteriors(
    trellis: Trellis, null: float, jumps: Array, counts: Array, work: HmmWorkspace
) -> None:
    """Fill in the posteriors of the links under the HMM, by forward-backward.

    The expected jumps are added to `counts` [bucket, lane], unless it is empty.
    """
    n = trellis.positions
    _normalise_jumps(jumps, n, work)
    _forward(trellis, null, jumps, work)

    # The last jump goes to the end, and decides the total that the scaled alphas leave over.
    for place in range(n + 1):
        store(work.padded, place + FAR, 0)
        store(work.beta, place, 0)
    store(work.padded, n + 1 + FAR, 1 / load(work.moved, n + 1))
    stay = every_lane(0)
    for step in range(trellis.steps, -1, -1):
        if step < trellis.steps:
            move = (1 - null) * load(work.scale, step)
            stay = null * load(trellis.null_emission, step) * load(work.scale, step)
            for position in range(n):
                cell = cell_at(trellis, step, position)
                onward = move * load(trellis.emission, cell) * load(work.beta, position + 1)
                store(work.padded, position + 1 + FAR, onward)
                store(trellis.posterior, cell, onward * load(trellis.posterior, cell))
            store(work.padded, n + 1 + FAR, 0)
        _jump_backward(n, jumps, work)
        if len(counts):
            _count_jumps(step * (n + 1), n, jumps, counts, work)
        for place in range(n + 1):
            store(work.beta, place, load(work.moved, place) + stay * load(work.beta, place))


@inline
def _normalise_jumps(jumps: Array, n: int, work: HmmWorkspace) -> None:
    """Make the jump weights sum to 1 from each place, over the places that the sentence has."""
    for place in range(n + 1):
        far_left, far_right = place - FAR, n + 2 - place - FAR  # how many places lie that far
        total = np.float32(0)
        for bucket in range(max(0, 1 - far_left), min(BUCKETS, far_right + 2 * FAR)):
            total += jumps[bucket]
        work.near[place] = 1 / total
        work.left[place] = jumps[0] / total / far_left if far_left > 0 else 0
        work.right[place] = jumps[BUCKETS - 1] / total / far_right if far_right > 0 else 0
    for index in range(n + BUCKETS + 1):
        store(work.padded, index, 0)


@inline
def _forward(trellis: Trellis, null: float, jumps: Array, work: HmmWorkspace) -> None:
    """Fill in alpha, and leave in each posterior the mass that jumps to that position."""
    n = trellis.positions
    for place in range(n + 1):
        store(work.alpha, place, place == 0)
    for step in range(trellis.steps + 1):
        before, after = step * (n + 1), (step + 1) * (n + 1)
        _jump_forward(before, n, jumps, work)
        if step == trellis.steps:
            break
        stay = null * load(trellis.null_emission, step)
        total = stay * load(work.alpha, before)
        store(work.alpha, after, total)
        for place in range(1, n + 1):
            cell, arrived = cell_at(trellis, step, place - 1), load(work.moved, place)
            store(trellis.posterior, cell, arrived)
            mass = (1 - null) * load(trellis.emission, cell) * arrived
            mass += stay * load(work.alpha, before + place)
            store(work.alpha, after + place, mass)
            total += mass
        scale = 1 / total
        store(work.scale, step, scale)
        for place in range(n + 1):
            store(work.alpha, after + place, scale * load(work.alpha, after + place))


@inline
def _jump_forward(first: int, n: int, jumps: Array, work: HmmWorkspace) -> None:
    """moved[q] = the sum over p of alpha[first + p] * P(q | p), for q from 1 to n + 1."""
    for place in range(n + 1):
        store(work.padded, place + FAR, load(work.alpha, first + place) * work.near[place])
    for place in range(1, n + 2):
        total = every_lane(0)
        for bucket in range(1, BUCKETS - 1):
            total += jumps[bucket] * load(work.padded, place + 2 * FAR - bucket)
        store(work.moved, place, total)
    rightward = leftward = every_lane(0)
    for place in range(n + 2 - FAR):
        rightward += load(work.alpha, first + place) * work.right[place]
        store(work.moved, place + FAR, load(work.moved, place + FAR) + rightward)
    for place in range(n - FAR, 0, -1):
        leftward += load(work.alpha, first + place + FAR) * work.left[np.uint32(place + FAR)]
        store(work.moved, place, load(work.moved, place) + leftward)


@inline
def _jump_backward(n: int, jumps: Array, work: HmmWorkspace) -> None:
    """moved[p] = the sum over q of P(q | p) * padded[q], for p from 0 to n."""
    for place in range(n + 1):
        total = every_lane(0)
        for bucket in range(1, BUCKETS - 1):
            total += jumps[bucket] * load(work.padded, place + bucket)
        store(work.moved, place, total * work.near[place])
    on_left = on_right = every_lane(0)
    for place in range(n + 1 - FAR, -1, -1):
        on_right += load(work.padded, place + 2 * FAR)
        store(work.moved, place, load(work.moved, place) + on_right * work.right[np.uint32(place)])
    for place in range(FAR + 1, n + 1):
        on_left += load(work.padded, place)
        store(work.moved, place, load(work.moved, place) + on_left * work.left[place])


@inline
def _count_jumps(first: int, n: int, jumps: Array, counts: Array, work: HmmWorkspace) -> None:
    """The terms of `_jump_backward`, weighted by alpha and summed by bucket."""
    for bucket in range(1, BUCKETS - 1):
        total = every_lane(0)
        for place in range(n + 1):
            leaving = load(work.alpha, first + place) * work.near[place]
            total += leaving * load(work.padded, place + bucket)
        store(counts, bucket, load(counts, bucket) + total * jumps[bucket])
    on_left = on_right = every_lane(0)
    for place in range(n + 1 - FAR, -1, -1):
        on_right += load(work.padded, place + 2 * FAR)
        went = load(work.alpha, first + place) * on_right * work.right[place]
        store(counts, BUCKETS - 1, load(counts, BUCKETS - 1) + went)
    for place in range(FAR + 1, n + 1):
        on_left += load(work.padded, place)
        went = load(work.alpha, first + place) * on_left * work.left[place]
        store(counts, 0, load(counts, 0) + went)
