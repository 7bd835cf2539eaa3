"""Matrix products in int8, for translating with a wide network on a CPU.

Weights and inputs each have a scale for every row, and the sums are exact integers. So a row of
the result does not depend on the other rows, nor a translation on its batch.
"""

from typing import NamedTuple

import torch
from torch import Tensor

_HIGHEST = 127


class QuantizedMatrix(NamedTuple):
    """A layer's weights, rounded."""

    values: Tensor  # int8 (inputs, outputs)
    scales: Tensor  # float32 (1, outputs)

    @classmethod
    def of(cls, weight: Tensor) -> "QuantizedMatrix":
        """From float32 (outputs, inputs)."""
        values, scales = _quantize(weight)
        return cls(values.T.contiguous(), scales.T)

    def linear(self, inputs: Tensor) -> Tensor:
        """`inputs @ weight.T`, in float32."""
        values, scales = _quantize(inputs)
        return torch._int_mm(values, self.values).float().mul_(scales).mul_(self.scales)


def _quantize(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """int8 values and (rows, 1) scales, whose product is nearly the matrix."""
    scales = matrix.abs().amax(1, keepdim=True).div_(_HIGHEST).clamp_(min=1e-30)
    return (matrix / scales).round_().to(torch.int8), scales
