"""The output layer: cross-entropy with label smoothing (Szegedy et al., 2016).

The logits are by far the largest array in a step. They are made a few rows at a time and used
while still in the cache, which means writing the gradient by hand; it is only

    d loss / d logits = softmax(logits) - (1 - smoothing) * one_hot(label) - smoothing / outputs
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from anubad_nmt.context import Example
from anubad_nmt.hardware import linear, weight_gradient
from anubad_nmt.model import Transformer

_CPU_ROWS = 512
_GPU_ROWS = 8192


def backpropagate(states: Tensor, layer: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Add the gradient of the mean smoothed loss to the weights; return the summed plain loss.

    `states` (rows, width) may end in filler rows, which have no label. `layer` is (outputs, width).
    """
    state_gradients, layer_gradient = [], torch.zeros_like(layer)
    loss = torch.zeros((), device=states.device)
    with torch.no_grad():
        for rows, wanted in _chunks(states, labels):
            gradient = linear(rows, layer)
            torch.softmax(gradient, -1, out=gradient)
            right = torch.arange(len(wanted), device=rows.device), wanted
            loss -= gradient[right].float().clamp_min(1e-30).log().sum()
            gradient -= smoothing / len(layer)
            gradient[right] -= 1 - smoothing
            gradient[len(wanted) :] = 0
            state_gradients.append(linear(gradient, layer.T))
            layer_gradient += weight_gradient(gradient, rows)
    gradients = torch.cat(state_gradients) / len(labels), layer_gradient / len(labels)
    torch.autograd.backward((states, layer), gradients)
    return loss


@torch.no_grad()
def log_probabilities(model: Transformer, examples: Sequence[Example]) -> Tensor:
    """float32 (tokens,): the log probability of every target token, sentence after sentence."""
    states, layer = model(examples)
    return torch.cat(
        [
            linear(rows, layer).float().log_softmax(-1).gather(1, wanted[:, None])[:, 0]
            for rows, wanted in _chunks(states, model.labels(examples))
        ]
    )


def _chunks(states: Tensor, labels: Tensor) -> list[tuple[Tensor, Tensor]]:
    size = _CPU_ROWS if states.is_cpu else _GPU_ROWS
    return [
        (states[start : start + size], labels[start : start + size])
        for start in range(0, len(states), size)
    ]
