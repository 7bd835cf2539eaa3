"""Tensors and a JSON header in one safetensors file, which is written whole or not at all."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import replacing
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.subwords import SYMBOLS
from anubad_nmt.network.transformer import Transformer

NETWORK = "network.safetensors"
_HEADER = "header"


class TensorFile(NamedTuple):
    """The contents of a safetensors file. The header is stored as one more tensor, of bytes."""

    header: dict[str, Any]
    tensors: dict[str, Tensor]

    def to_bytes(self) -> bytes:
        """The file's bytes."""
        header = torch.frombuffer(bytearray(json.dumps(self.header).encode()), dtype=torch.uint8)
        return safetensors.torch.save({**self.tensors, _HEADER: header})

    @classmethod
    def from_bytes(cls, data: bytes) -> "TensorFile":
        """The inverse of `to_bytes`."""
        tensors = safetensors.torch.load(data)
        return cls(json.loads(tensors.pop(_HEADER).numpy().tobytes()), tensors)

    def write(self, path: Path) -> None:
        """Replace the file at `path` atomically."""
        with replacing(path) as file:
            file.write(self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> "TensorFile":
        """Read a file, or say that it is missing or damaged."""
        try:
            return cls.from_bytes(path.read_bytes())
        except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
            raise AnubadError(f"{path} is missing or damaged; train again.") from error

    def section(self, name: str) -> dict[str, Tensor]:
        """The tensors that `sections` filed under `name`."""
        return {
            key.removeprefix(f"{name}/"): tensor
            for key, tensor in self.tensors.items()
            if key.startswith(f"{name}/")
        }


def sections(**groups: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Several groups of tensors in one mapping, each named "group/tensor"."""
    return {f"{name}/{key}": group[key] for name, group in groups.items() for key in group}


def pack_network(model: Transformer) -> TensorFile:
    """A network's configuration and weights."""
    return TensorFile({"config": asdict(model.config)}, sections(network=model.state_dict()))


def unpack_network(stored: TensorFile) -> Transformer:
    """The inverse of `pack_network`."""
    weights = stored.section("network")
    model = Transformer(NetworkConfig(**stored.header["config"]), weights["outputs"])
    model.load_state_dict(weights)
    return model


def save_network(model: Transformer, folder: Path) -> None:
    """Write the network to `folder`."""
    pack_network(model).write(folder / NETWORK)


def load_network(folder: Path) -> Transformer:
    """The network in `folder`, on the CPU, with its shapes and indices checked."""
    damaged = AnubadError(f"{folder / NETWORK} does not hold a usable network; train again.")
    try:
        model = unpack_network(TensorFile.read(folder / NETWORK))
    except (KeyError, TypeError, RuntimeError) as error:
        raise damaged from error
    outputs = model.outputs.tolist()
    if outputs[:SYMBOLS] != list(range(SYMBOLS)):
        raise damaged
    ids = [buffer for buffer in model.buffers() if not buffer.is_floating_point()]
    if any(one.min() < 0 or one.max() >= model.config.vocabulary for one in ids):
        raise damaged
    return model
