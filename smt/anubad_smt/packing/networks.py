"""The word-choice and word-order networks in packed form, with their embeddings quantised."""

from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.windows import CLASSES, Symbols
from anubad_smt.features.word_choice import model as choice
from anubad_smt.features.word_choice import network as choice_network
from anubad_smt.features.word_order import model as order
from anubad_smt.features.word_order import network as order_network
from anubad_smt.kernels.storage import load_arrays
from anubad_smt.kernels.vectors import quantise
from anubad_smt.packing.checks import ANY, Arrays, indices, reals, shaped, vocabulary

_STEPS_PER_DEVIATION = 3  # of a matrix's values
_LARGEST = 1e3  # a score is a product of three sums of these, and of a weight
_LARGEST_SCALE = (_LARGEST / 127) ** 2


def pack_choice(path: Path) -> Arrays:
    """The packed form of a word-choice model."""
    arrays = load_arrays(path, choice.KIND)
    scale = float(arrays.get("scale", 1))
    for name in ("embeddings", "vectors"):
        arrays[name], step = _coarsely(arrays[name])
        scale *= step
    return arrays | {"scale": np.array(scale, np.float32)}


def unpack_choice(arrays: Arrays, path: Path) -> None:
    """Check a packed word-choice model and save it."""
    symbols, hidden = _symbols(arrays, "symbols"), choice_network.HIDDEN
    model = choice.ChoiceModel(
        symbols,
        embeddings=_codes(arrays["embeddings"], symbols.count_features(choice.WINDOW), hidden),
        null_scores=reals(arrays["silence"], symbols.names.size),
        is_common=shaped(arrays["is_common"], "b", symbols.names.size),
        vectors=_codes(arrays["vectors"], ANY, hidden),
        scale=float(reals(arrays["scale"], least=0, most=_LARGEST_SCALE)),
    )
    choice.save_choice_model(path, model)


def pack_order(path: Path) -> Arrays:
    """The packed form of a word-order model."""
    arrays = load_arrays(path, order.KIND)
    arrays["embeddings"], step = _coarsely(arrays["embeddings"])
    return arrays | {"step": np.array(step, np.float32)}


def unpack_order(arrays: Arrays, path: Path) -> None:
    """Check a packed word-order model and save it."""
    symbols, hidden = _symbols(arrays, "forms"), order_network.HIDDEN
    codes = _codes(arrays["embeddings"], symbols.count_features(order.WINDOW), 3 * hidden)
    network = order_network.OrderNetwork(
        reals(codes * reals(arrays["step"]), *codes.shape, least=-_LARGEST, most=_LARGEST),
        reals(arrays["shared"], 1 + order_network.REACH, hidden, least=-_LARGEST, most=_LARGEST),
    )
    order.save_order_model(path, order.OrderModel(symbols, network))


def _symbols(arrays: Arrays, name: str) -> Symbols:
    names = vocabulary(arrays[name])
    return Symbols(names, indices(arrays["classes"], CLASSES, names.size))


def _coarsely(matrix: Array) -> tuple[Array, float]:
    """Round to a grid. Most values take a few of its points, which compression rewards."""
    return quantise(matrix, float(matrix.std()) / _STEPS_PER_DEVIATION)


def _codes(matrix: Array, *shape: int) -> Array:
    return shaped(matrix, "i", *shape).astype(np.int8)
