"""Where the network runs, in what precision, and by which matrix product.

Weights are always float32. A layer computes in the type of its input, so precision is chosen
once, at the embedding.
"""

import os
from typing import Any

import psutil
import torch
from torch import Tensor

from anubad_corpora.core.errors import AnubadError

# oneDNN compiles a kernel for each shape, at the cost of several products, and by default keeps
# fewer than one epoch uses. It reads these when the first product runs. A kept kernel takes about
# half a megabyte, and together they may have a fifth of the machine's memory.
_KEPT_KERNELS = str(min(8192, psutil.virtual_memory().total // (5 << 19)))
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", _KEPT_KERNELS)
os.environ.setdefault("LRU_CACHE_CAPACITY", _KEPT_KERNELS)

# With AVX-512, oneDNN's float32 product can be twice as fast as torch's default, MKL's. But on
# Intel's own CPUs MKL's is the faster, and it compiles nothing for a new shape.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
_ONEDNN = _HAS_ONEDNN and "Intel" not in str(torch.cpu.get_capabilities().get("cpu_name"))


def use_threads(threads: int) -> None:
    """Limit the CPU threads that torch uses in this process."""
    torch.set_num_threads(threads)


# OpenMP's threads are not copied by a fork, and a child that waited for them would hang.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: use_threads(1))


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's memory to the system, only to fault it in again.

    Its threshold for doing so follows the largest block, up to 32 MB, that has been freed.
    """
    torch.empty(31 << 20, dtype=torch.uint8)


def choose_device(name: str = "auto") -> torch.device:
    """The GPU that `torchrun` gave this process, else the first GPU, else the CPU."""
    if name == "cuda" and not torch.cuda.is_available():
        raise AnubadError("device=cuda was asked for, but torch finds no GPU.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    rank, gpus = os.environ.get("LOCAL_RANK", "0"), torch.cuda.device_count()
    if not (rank.isdecimal() and int(rank) < gpus):
        raise AnubadError(
            f"LOCAL_RANK is {rank}, but torch finds {gpus} GPU(s) and each process needs its own. "
            f"Give torchrun --nproc-per-node {gpus}, or use --set device=cpu."
        )
    return torch.device("cuda", int(rank))


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is far slower than float32.

    int8 is for translating alone, so here it counts as "auto".
    """
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    if name == "bfloat16" and not native:
        raise AnubadError("precision=bfloat16 was asked for, but this hardware does not have it.")
    return torch.bfloat16 if native and name != "float32" else torch.float32


def has_int8(device: torch.device) -> bool:
    """Whether the device is a CPU with VNNI, the instructions that sum int8 products in int32."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(map(capabilities.get, ("avx512_vnni", "avx_vnni")))


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight.T` for two matrices, in the precision of `inputs`."""
    if not (_ONEDNN and inputs.is_cpu and inputs.dtype == torch.float32):
        return torch.nn.functional.linear(inputs, weight.to(inputs.dtype))
    if not torch.is_grad_enabled():
        return _onednn_linear(inputs, weight)
    product: Tensor = _OneDnnLinear.apply(inputs, weight)  # type: ignore[no-untyped-call]
    return product


def weight_gradient(gradient: Tensor, inputs: Tensor) -> Tensor:
    """`gradient.T @ inputs`, the gradient of `linear` with respect to its weight."""
    if gradient.dtype == torch.float32 and gradient.shape[1] > inputs.shape[1]:
        # oneDNN copies a transposed left operand, so the smaller matrix goes there.
        return linear(inputs.T, gradient.T).T
    return linear(gradient.T, inputs.T)


def _onednn_linear(inputs: Tensor, weight: Tensor) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")
    return product


class _OneDnnLinear(torch.autograd.Function):
    """The derivative that torch does not define for oneDNN's product."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _onednn_linear(inputs, weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        inputs, weight = ctx.saved_tensors
        return linear(gradient, weight.T), weight_gradient(gradient, inputs)
