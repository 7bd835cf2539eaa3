"""Processor instructions that Python has no word for. Only kernels can call them."""

from collections.abc import Callable
from typing import Any

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import Deferred
from anubad_smt.kernels.simd import Lanes


def _intrinsic(name: str) -> Any:
    def find() -> Any:
        from anubad_smt.kernels import intrinsics

        return getattr(intrinsics, name)

    return Deferred(find)


trailing_zeros: Callable[[Any], Any] = _intrinsic("trailing_zeros")

# A hint that an element of a flat array is needed soon. An index out of its range does no harm.
prefetch: Callable[[Array, int], None] = _intrinsic("prefetch")

# The array is float32 [row, lane]. A plain number that is stored goes to every lane.
load: Callable[[Array, int], Lanes] = _intrinsic("load")
store: Callable[[Array, int, Lanes], None] = _intrinsic("store")
every_lane: Callable[[float], Lanes] = _intrinsic("every_lane")
