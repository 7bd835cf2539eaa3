"""Anubad: machine translation that trains on a laptop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from anubad_corpora.core.errors import AnubadError

if TYPE_CHECKING:
    from anubad.evaluation.metrics import evaluate
    from anubad.packing.packer import pack
    from anubad.parallel_documents.aligning import align_documents
    from anubad.training.run import train
    from anubad.translator import Translator

__all__ = ["AnubadError", "Translator", "align_documents", "evaluate", "pack", "train"]

# Loaded on first use, so that `anubad --help` does not wait for numpy.
_HOMES = {
    "align_documents": "parallel_documents.aligning",
    "evaluate": "evaluation.metrics",
    "pack": "packing.packer",
    "train": "training.run",
    "Translator": "translator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'anubad' has no attribute '{name}'")
    return getattr(import_module(f"anubad.{_HOMES[name]}"), name)
