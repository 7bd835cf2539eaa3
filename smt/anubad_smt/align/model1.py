"""IBM Model 1 (Brown et al. 1993), with a prior that leans towards the diagonal.

Each step, a word f of one sentence, picks a position in the other sentence or the null word, with
no regard to the other steps. So its posterior is prior * t(f|e), normalised over those choices.
em.py trains the model, and `model1` in tests/smt/align/naive.py is this file in four lines.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.instructions import every_lane, load, store
from anubad_smt.kernels.jit import inline


class Trellis(NamedTuple):
    """One direction of a batch of sentence pairs, one in each lane.

    Both directions read the same grid of emissions, one by lines and the other by columns. A
    step's emissions matter only relative to each other, so they need not be probabilities.
    """

    steps: int
    positions: int
    step_stride: int
    position_stride: int
    emission: Array  # float32 [cell, lane]: t(f|e)
    null_emission: Array  # float32 [step, lane]: t(f|null)
    posterior: Array  # float32 [cell, lane]; what a step lacks to 1 belongs to the null word


@inline
def cell_at(trellis: Trellis, step: int, position: int) -> int:
    """The grid's cell for the link between a step and a position."""
    return step * trellis.step_stride + position * trellis.position_stride


@inline
def model1_posteriors(trellis: Trellis, null: float, diagonal: float) -> None:
    """Fill in the posteriors of the links under Model 1.

    `null` is the null word's prior. A position's prior falls by `diagonal` from the diagonal to the
    far corner.
    """
    slope = np.float32(diagonal / trellis.positions)
    for step in range(trellis.steps):
        centre = np.float32((step + 0.5) * trellis.positions / trellis.steps - 0.5)
        priors, total = np.float32(0), every_lane(0)
        for position in range(trellis.positions):
            cell = cell_at(trellis, step, position)
            prior = np.float32(1) - slope * abs(np.float32(position) - centre)
            mass = prior * load(trellis.emission, cell)
            store(trellis.posterior, cell, mass)
            priors += prior
            total += mass
        scale = 1 / (total + priors * null / (1 - null) * load(trellis.null_emission, step))
        for position in range(trellis.positions):
            cell = cell_at(trellis, step, position)
            store(trellis.posterior, cell, scale * load(trellis.posterior, cell))
