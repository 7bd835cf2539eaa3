"""The HMM alignment model (Vogel, Ney and Tillmann 1996), by forward-backward.

The chain starts at place 0, emits words from places 1 to n, and ends at place n + 1. A step
either emits from the null word and stays where it is (Och and Ney 2003), or jumps. Jumps of FAR
or more in one direction share a bucket, whose mass is spread evenly (Liang, Taskar and Klein
2006). So a step costs a short convolution and two running sums: linear in n, not quadratic.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array
from anubad_smt.align.model1 import Trellis
from anubad_smt.jit import inline, kernel

FAR = 7
BUCKETS = 2 * FAR + 1  # bucket b is the jump b - FAR


class Workspace(NamedTuple):
    """float32 throughout. A padded array holds place p at p + FAR, with zeros around it."""

    alpha: Array  # [step + 1, place]: where the chain is before the step; each row sums to 1
    scale: Array  # [step]: 1 / what the next row summed to before it was scaled
    near: Array  # [place]: turns a bucket's weight into the probability of a near jump from here
    left: Array  # [place]: the probability of each far jump to the left
    right: Array  # [place]
    padded: Array  # [place + 2 FAR]
    moved: Array  # [place]
    beta: Array  # [place]


def workspace(longest: int) -> Workspace:
    width = longest + 2 * BUCKETS
    rows = [np.zeros(width, np.float32) for _ in Workspace._fields[1:]]
    return Workspace(np.zeros((longest + 1, width), np.float32), *rows)


def initial_jumps() -> Array:
    weights: Array = 1 / (1 + np.abs(np.arange(BUCKETS) - (FAR + 1)))
    weights[[0, -1]] = 0.5
    return np.asarray(weights / weights.sum(), np.float32)


@kernel
def hmm_posteriors(
    trellis: Trellis, steps: int, n: int, null: float, jumps: Array, counts: Array, work: Workspace
) -> None:
    """Fill in the posteriors, and add the expected jumps to `counts` unless it is empty."""
    _normalise_jumps(jumps, n, work)
    _forward(trellis, steps, n, null, jumps, work)

    # The last jump goes to the end, and decides the total that the scaled rows leave over.
    _jump_forward(work.alpha[steps], n, jumps, work)
    for place in range(n + 1):
        work.padded[place + FAR] = 0
    work.padded[n + 1 + FAR] = 1 / work.moved[n + 1]
    _jump_backward(work.alpha[steps], n, jumps, counts, work)
    work.padded[n + 1 + FAR] = 0
    for place in range(n + 1):
        work.beta[place] = work.moved[place]

    for step in range(steps - 1, -1, -1):
        emission, posterior = trellis.emission[step], trellis.posterior[step]
        move = np.float32(1 - null) * work.scale[step]
        stay = np.float32(null) * trellis.null_emission[step] * work.scale[step]
        for position in range(n):
            onward = move * emission[position] * work.beta[position + 1]
            work.padded[position + 1 + FAR] = onward
            posterior[position] *= onward
        _jump_backward(work.alpha[step], n, jumps, counts, work)
        for place in range(n + 1):
            work.beta[place] = work.moved[place] + stay * work.beta[place]


@inline
def _normalise_jumps(jumps: Array, n: int, work: Workspace) -> None:
    for place in range(n + 1):
        far_left, far_right = place - FAR, n + 2 - place - FAR  # how many places lie that far
        total = np.float32(0)
        for bucket in range(max(0, 1 - far_left), min(BUCKETS, far_right + 2 * FAR)):
            total += jumps[bucket]
        work.near[place] = 1 / total
        work.left[place] = jumps[0] / total / far_left if far_left > 0 else 0
        work.right[place] = jumps[BUCKETS - 1] / total / far_right if far_right > 0 else 0
    for index in range(n + 1, n + 1 + BUCKETS + 1):
        work.padded[index] = 0


@inline
def _forward(
    trellis: Trellis, steps: int, n: int, null: float, jumps: Array, work: Workspace
) -> None:
    """Fill in alpha, and leave in each posterior the mass that jumps to that position."""
    for place in range(n + 1):
        work.alpha[0, place] = place == 0
    move = np.float32(1 - null)
    for step in range(steps):
        before, after = work.alpha[step], work.alpha[step + 1]
        emission, posterior = trellis.emission[step], trellis.posterior[step]
        _jump_forward(before, n, jumps, work)
        stay = np.float32(null) * trellis.null_emission[step]
        after[0] = total = stay * before[0]
        for position in range(n):
            posterior[position] = arrived = work.moved[position + 1]
            mass = move * emission[position] * arrived + stay * before[position + 1]
            after[position + 1] = mass
            total += mass
        work.scale[step] = scale = np.float32(1) / total
        for place in range(n + 1):
            after[place] *= scale


@inline
def _jump_forward(alpha: Array, n: int, jumps: Array, work: Workspace) -> None:
    """moved[q] = the sum over p of alpha[p] * P(q | p), for q from 1 to n + 1."""
    for place in range(n + 1):
        work.padded[place + FAR] = alpha[place] * work.near[place]
    for place in range(n + 2):
        total = np.float32(0)
        for bucket in range(1, BUCKETS - 1):
            total += jumps[bucket] * work.padded[place + (2 * FAR - bucket)]
        work.moved[place] = total
    rightward = leftward = np.float32(0)
    for place in range(n + 2 - FAR):
        rightward += alpha[place] * work.right[place]
        work.moved[place + FAR] += rightward
        mirror = np.uint32(n - place)
        leftward += alpha[mirror] * work.left[mirror]
        work.moved[np.uint32(max(n - place - FAR, 0))] += leftward


@inline
def _jump_backward(alpha: Array, n: int, jumps: Array, counts: Array, work: Workspace) -> None:
    """moved[p] = the sum over q of P(q | p) * padded[q], for p from 0 to n."""
    work.padded[FAR] = 0  # nothing jumps to the start
    for place in range(n + 1):
        total = np.float32(0)
        for bucket in range(1, BUCKETS - 1):
            total += jumps[bucket] * work.padded[place + bucket]
        work.moved[place] = total * work.near[place]
    on_left = on_right = went_left = went_right = np.float32(0)
    for place in range(n + 2 - FAR):
        mirror = np.uint32(n + 1 - FAR - place)
        on_right += work.padded[mirror + 2 * FAR]
        work.moved[mirror] += on_right * work.right[mirror]
        went_right += alpha[mirror] * on_right * work.right[mirror]
        if place + FAR <= n:
            on_left += work.padded[place + FAR]
            work.moved[place + FAR] += on_left * work.left[place + FAR]
            went_left += alpha[place + FAR] * on_left * work.left[place + FAR]
    if len(counts):
        counts[0] += went_left
        counts[BUCKETS - 1] += went_right
        for bucket in range(1, BUCKETS - 1):
            total = np.float32(0)
            for place in range(n + 1):
                total += alpha[place] * work.near[place] * work.padded[place + bucket]
            counts[bucket] += total * jumps[bucket]
