"""Adam (Kingma and Ba, 2015), and Muon (Jordan et al., 2024) for the layers' matrices.

Muon replaces a matrix's momentum by the nearest orthogonal matrix, so that a step moves it in
every direction at once. A short run learns much more from each batch that way. Its step is
scaled to the size of Adam's (Liu et al., 2025), so that one learning rate serves both.

`torch.optim.Muon` is not used because it always orthogonalises in bfloat16, which a CPU without
that type emulates far more slowly than float32. Ours uses the network's precision, and takes all
the matrices of one shape in one batch.
"""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor

from anubad_nmt.network.transformer import Transformer
from anubad_nmt.settings import TrainingSettings

_MOMENTUM = 0.95
_ADAM_BETAS = (0.9, 0.98)
_ADAM_STEP_SIZE = 0.2  # the root mean square of a typical Adam update
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_CLIP_NORM = 1.0


class Optimizer:
    """Updates every weight of a network, and holds a state that is nothing but named tensors."""

    def __init__(self, model: Transformer, settings: TrainingSettings) -> None:
        self._model = model
        self._weight_decay = settings.weight_decay
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        matrices, vectors = [], []
        for parameter in model.parameters():
            if parameter.ndim == 1:
                vectors.append(parameter)
            elif settings.optimizer == "adam" or parameter is model.embedding:
                matrices.append(parameter)
            else:
                by_shape[parameter.shape].append(parameter)
        # Matrices of one shape are orthogonalised together, as one batch.
        self._stacks = list(by_shape.values())
        self._momenta = [torch.zeros_like(torch.stack(stack)) for stack in self._stacks]
        groups = [
            {"params": matrices, "weight_decay": settings.weight_decay},
            {"params": vectors, "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(groups, betas=_ADAM_BETAS, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Clip the gradients, update the weights at this learning rate, and clear the gradients."""
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), _CLIP_NORM, foreach=True)
        for group in self._adam.param_groups:
            group["lr"] = rate
        self._adam.step()
        for stack, momentum in zip(self._stacks, self._momenta, strict=True):
            gradient = torch.stack([matrix.grad for matrix in stack if matrix.grad is not None])
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            nesterov = gradient.lerp_(momentum, _MOMENTUM)
            updates = orthogonalize(nesterov.to(self._model.precision)).float()
            size = rate * _ADAM_STEP_SIZE * max(stack[0].shape) ** 0.5
            for matrix, update in zip(stack, updates, strict=True):
                matrix.mul_(1 - rate * self._weight_decay).sub_(update, alpha=size)
        self._model.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """Muon's momenta and Adam's moments, by name."""
        tensors = {f"muon.{number}": momentum for number, momentum in enumerate(self._momenta)}
        for number, moments in self._adam.state_dict()["state"].items():
            tensors |= {f"adam.{number}.{name}": moment for name, moment in moments.items()}
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Take up what `state` returned."""
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            kind, number, *name = key.split(".")
            if kind == "muon":
                self._momenta[int(number)].copy_(tensor)
            else:
                moments[int(number)][name[0]] = tensor.clone()
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})


def orthogonalize(matrices: Tensor) -> Tensor:
    """Bring every singular value of (batch, rows, columns) near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).contiguous()
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
