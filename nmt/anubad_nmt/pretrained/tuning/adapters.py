"""Low-rank adapters (LoRA; Hu et al., 2022), which fine-tune a frozen network:

    W'  =  W  +  scale * up @ down

Only `up` and `down` have gradients, optimiser state and checkpoints, and in the end they are added
into W, so translating costs no more. `scale` follows the size of W, which differs a hundredfold
between families and within T5, so that one learning rate suits them all.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


def add_adapters(network: Any, rank: int) -> dict[str, nn.Parameter]:
    """Give every layer's matrices an adapter that changes nothing yet, and return the weights."""
    for _, layer in _adapted_layers(network):
        outputs, inputs = layer.weight.shape
        layer.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        layer.up = nn.Parameter(torch.zeros(outputs, rank))
        layer.register_forward_hook(partial(_adapt, _scale(layer.weight, rank)))
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def merge_adapters(network: Any, weights: Mapping[str, Tensor]) -> None:
    """Add trained adapters into a network that has none."""
    for name, layer in _adapted_layers(network):
        up, down = weights[f"{name}.up"], weights[f"{name}.down"]
        layer.weight.addmm_(up, down, alpha=_scale(layer.weight, len(down)))


def _adapted_layers(network: Any) -> Iterator[tuple[str, nn.Linear]]:
    """All but the output layer, whose matrix is usually the embeddings' too."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear) and layer is not network.get_output_embeddings():
            yield name, layer


def _scale(weight: Tensor, rank: int) -> float:
    """With this, entries of `up` of size u change a layer's output by a share of about u."""
    return float(weight.norm() / (len(weight) * rank) ** 0.5)


def _adapt(scale: float, layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    return output + linear(scale * linear(inputs[0], layer.down), layer.up)
