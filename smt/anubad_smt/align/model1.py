"""IBM Model 1 (Brown et al. 1993), with a prior that leans towards the diagonal.

Each step, a word of one sentence, picks a position in the other sentence or the null word, with
no regard to the other steps.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.ragged import Array
from anubad_smt.jit import kernel


class Trellis(NamedTuple):
    """One direction of one sentence pair. The arrays may be larger than the sentences.

    A step's emissions matter only relative to each other, so they need not be probabilities.
    """

    emission: Array  # float32 [step, position]
    null_emission: Array  # float32 [step]
    posterior: Array  # float32 [step, position]; what a step lacks to 1 belongs to the null word


@kernel
def model1_posteriors(
    trellis: Trellis, steps: int, positions: int, null: float, diagonal: float
) -> None:
    """The prior of a position falls by `diagonal` from the diagonal to the far corner."""
    slope = np.float32(diagonal / positions)
    for step in range(steps):
        emission, posterior = trellis.emission[step], trellis.posterior[step]
        centre = np.float32((step + 0.5) * positions / steps - 0.5)
        priors = total = np.float32(0)
        for position in range(positions):
            prior = np.float32(1) - slope * abs(np.float32(position) - centre)
            posterior[position] = prior * emission[position]
            priors += prior
            total += posterior[position]
        scale = np.float32(1 / (total + priors * trellis.null_emission[step] * null / (1 - null)))
        for position in range(positions):
            posterior[position] *= scale
