"""A mock GPU: torch's meta device, made to compute and to keep CUDA's rules.

A meta tensor has a shape and no data. Here each one's storage is paired with a CPU storage, and
every operation runs on those, after a check that CUDA would take its mixture of devices and types.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

GPU = torch.device("meta")
# The CPU takes bfloat16 input with float32 weights in these. Products it refuses by itself.
ONE_TYPE = {"native_layer_norm", "native_layer_norm_backward", "native_group_norm"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # indices may be on the CPU


class _Computing(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self._data, self._meta_storages = {}, {}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        with self:  # under inference_mode, operations arrive before they are taken apart
            if (result := operation.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        reads_gpu, device = any(tensor.is_meta for tensor in tensors), kwargs.get("device")
        if not reads_gpu and device != GPU:
            return operation(*args, **kwargs)
        name = operation.overloadpacket.__name__
        if reads_gpu:
            _check(name, args, tensors)
        on_cpu = tree_map_only(torch.Tensor, self._to_cpu, (args, kwargs))
        result = operation(*on_cpu[0], **on_cpu[1] | ({"device": "cpu"} if device else {}))
        if name.endswith("_") or "out" in kwargs:
            return None if result is None else kwargs.get("out", args[0])
        if device not in (None, GPU):
            return result
        return tree_map_only(torch.Tensor, self._to_gpu, result)

    def _to_cpu(self, tensor):
        return _over(self._data[tensor.untyped_storage()], tensor) if tensor.is_meta else tensor

    def _to_gpu(self, tensor):
        data = tensor.untyped_storage()
        if data not in self._meta_storages:
            self._meta_storages[data] = torch.UntypedStorage(data.nbytes(), device=GPU)
            self._data[self._meta_storages[data]] = data
        return _over(self._meta_storages[data], tensor)


def _over(storage, like):
    empty = torch.empty(0, dtype=like.dtype, device=storage.device)
    return empty.set_(storage, like.storage_offset(), like.shape, like.stride())


def _check(name, args, tensors):
    if name in INDEXING:
        assert args[0].is_meta, f"{name}: GPU indices into a CPU tensor"
        tensors = [args[0], *args[2:3]]
    if name != "copy_":
        assert all(t.is_meta or not t.ndim for t in tensors), f"{name}: tensors on two devices"
    if name in ONE_TYPE:
        # The backward pass also takes the mean and deviation, which are always float32.
        given = [args[0], args[1], args[5], args[6]] if name.endswith("backward") else tensors
        assert len({tensor.dtype for tensor in given}) == 1, f"{name}: tensors of two types"


@contextmanager
def mock_gpu():
    """Within this, `GPU` is a device that works, and `choose_device` callers should be given it."""
    tensor = torch.tensor

    def keep_data(data, device=None, **options):  # on the meta device, torch would drop the data
        return tensor(data, **options).to(device)

    with (
        patch("torch.tensor", keep_data),
        patch("torch.optim.adam._device_dtype_check_for_fused"),
        patch("torch.nn.utils.clip_grad._device_has_foreach_support", return_value=True),
        _Computing(),
    ):
        yield
