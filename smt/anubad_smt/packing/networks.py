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
from anubad_smt.packing.checks import ANY, Arrays, indices, reals, shaped, vocabulary

_STEPS_PER_DEVIATION = 3  # of a matrix's values
_LARGEST = 1e3  # a score is a product of three sums of these, and of a weight


def pack_choice(path: Path) -> Arrays:
    """The packed form of a word-choice model."""
    return _quantise(load_arrays(path, choice.KIND), "embeddings", "vectors")


def unpack_choice(arrays: Arrays, path: Path) -> None:
    """Check a packed word-choice model and save it."""
    symbols, hidden = _symbols(arrays, "symbols"), choice_network.HIDDEN
    model = choice.ChoiceModel(
        symbols,
        embeddings=_matrix(arrays, "embeddings", symbols.count_features(choice.WINDOW), hidden),
        null_scores=reals(arrays["silence"], symbols.names.size),
        is_common=shaped(arrays["is_common"], "b", symbols.names.size),
        vectors=_matrix(arrays, "vectors", ANY, hidden),
    )
    choice.save_choice_model(path, model)


def pack_order(path: Path) -> Arrays:
    """The packed form of a word-order model."""
    return _quantise(load_arrays(path, order.KIND), "embeddings")


def unpack_order(arrays: Arrays, path: Path) -> None:
    """Check a packed word-order model and save it."""
    symbols, hidden = _symbols(arrays, "forms"), order_network.HIDDEN
    network = order_network.OrderNetwork(
        _matrix(arrays, "embeddings", symbols.count_features(order.WINDOW), 3 * hidden),
        reals(arrays["shared"], 1 + order_network.REACH, hidden, least=-_LARGEST, most=_LARGEST),
    )
    order.save_order_model(path, order.OrderModel(symbols, network))


def _symbols(arrays: Arrays, name: str) -> Symbols:
    names = vocabulary(arrays[name])
    return Symbols(names, indices(arrays["classes"], CLASSES, names.size))


def _quantise(arrays: dict[str, Array], *names: str) -> Arrays:
    """Round to an even grid. Most values take a few of its points, which compression rewards."""
    for name in names:
        matrix = arrays[name]
        step = max(matrix.std() / _STEPS_PER_DEVIATION, np.abs(matrix).max() / 127, 1e-9)
        arrays[name] = np.rint(matrix / step).astype(np.int8)
        arrays[f"{name}.step"] = np.array(step, np.float32)
    return arrays


def _matrix(arrays: Arrays, name: str, *shape: int) -> Array:
    matrix = shaped(arrays[name], "i", *shape) * reals(arrays[f"{name}.step"])
    return reals(matrix, *shape, least=-_LARGEST, most=_LARGEST)
