"""The output layer: cross-entropy with label smoothing (Szegedy et al., 2016).

The logits are by far the largest array in a step. They are made a few rows at a time and used
while still in the cache, which means writing the gradient by hand; it is only

    d loss / d logits = softmax(logits) - (1 - smoothing) * one_hot(label) - smoothing / outputs

With sampled softmax (Jean et al., 2015) a step scores only the batch's labels and a random
sample of the others, each of which stands for its share of the ones left out.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from anubad_nmt.data.context import Example
from anubad_nmt.network.hardware import linear, weight_gradient
from anubad_nmt.network.packing import round_up
from anubad_nmt.network.transformer import Transformer

_CPU_ROWS = 512
_GPU_ROWS = 8192
_COLUMNS_ROUNDED = 256  # so that few shapes occur


def sample_outputs(
    layer: Tensor, labels: Tensor, others: int, random: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """The sampled softmax's (output layer, labels, counts).

    The layer is cut down to the labels' rows and at least `others` more, and the labels are
    renumbered to match. A count says how many outputs a row stands for. With `others` 0, or little
    to gain, the layer stays whole.
    """
    whole = layer, labels, torch.ones(len(layer), device=layer.device)
    if not others:
        return whole
    present, places = torch.unique(labels, return_inverse=True)
    drawn = round_up(len(present) + others, _COLUMNS_ROUNDED) - len(present)
    if 3 * (len(present) + drawn) > 2 * len(layer):
        return whole
    absent = np.delete(np.arange(len(layer)), present.cpu().numpy())
    rows = torch.from_numpy(random.choice(absent, drawn, replace=False)).to(layer.device)
    counts = torch.ones(len(present) + drawn, device=layer.device)
    counts[len(present) :] = len(absent) / drawn
    return layer.index_select(0, torch.cat([present, rows])), places, counts


def backpropagate(
    states: Tensor, layer: Tensor, labels: Tensor, counts: Tensor, smoothing: float
) -> Tensor:
    """Add the gradient of the mean smoothed loss to the weights; return the summed plain loss.

    `states` (rows, width) may end in filler rows, which have no label. The next three are as
    `sample_outputs` returns them.
    """
    state_gradients, layer_gradient = [], torch.zeros_like(layer)
    loss = torch.zeros((), device=states.device)
    log_counts = counts.log().to(layer)  # a sampled output weighs as all that it stands for
    uniform = (smoothing * counts / counts.sum()).to(layer)
    with torch.no_grad():
        for rows, wanted in _chunks(states, labels):
            gradient = linear(rows, layer).add_(log_counts)
            torch.softmax(gradient, -1, out=gradient)
            right = torch.arange(len(wanted), device=rows.device), wanted
            loss -= gradient[right].float().clamp_min(1e-30).log().sum()
            gradient -= uniform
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
