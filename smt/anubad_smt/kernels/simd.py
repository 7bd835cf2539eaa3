"""SIMD vectors: LANES float32 numbers that a kernel treats as one, in a vector register.

Sentences are too short for the compiler to vectorise their loops well. So a kernel takes LANES
sentences of the same length at once, one in each lane, and reads as if it handled one. Lanes add,
subtract, multiply and divide with each other and with plain numbers. LLVM picks the instructions,
so this runs on any processor. instructions.py has the ways to make lanes and to store them.
"""

import math
from typing import Any

import numpy as np

from anubad_corpora.core.ragged import Array

LANES = 16
Lanes = Any  # exists only inside kernels


def empty_rows(*shape: int) -> Array:
    """float32 [*shape, lane], placed so that no row straddles two cache lines."""
    size = math.prod(shape) * LANES
    spare = np.empty(size + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + size].reshape(*shape, LANES)
