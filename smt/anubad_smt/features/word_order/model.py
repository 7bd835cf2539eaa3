"""The pairwise word-order model: its inputs, its training data and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, ranges
from anubad_smt.align.links import Links, is_mostly_linked, link_ends, unpack_links
from anubad_smt.features.windows import Symbols, Window, learn_symbols
from anubad_smt.features.word_order.network import (
    REACH,
    UNLINKED,
    OrderNetwork,
    initial_network,
    predict,
    train_epoch,
    workspace,
)
from anubad_smt.kernels.storage import load_arrays, pack_words, save_arrays, unpack_words

KIND = "order model"
WINDOW = Window(symbols=(0,), classes=(-1, 0, 1))
EPOCHS = 2
_MOST_WORDS = 1_000_000  # to learn from


class OrderModel(NamedTuple):
    """The trained network, and the symbols that it reads."""

    symbols: Symbols
    network: OrderNetwork

    def swap_odds(self, words: Sequence[str], offsets: Array) -> Array:
        """float32 [position, d - 1]: the log odds that the word d later is translated earlier."""
        text = Ragged(self.symbols.encode(words), offsets)
        odds = np.zeros((len(words), REACH), np.float32)
        work = workspace(int(text.lengths.max(initial=0)))
        predict(self.network, self.symbols.features(text, WINDOW), offsets, work, odds)
        return odds


def train_order_model(
    bitext: Bitext, links: Links, domain_weights: Array
) -> tuple[OrderModel, float]:
    """Return the model, and the share of word pairs that it ordered rightly in its last epoch."""
    symbols, symbol_of = learn_symbols(bitext.source, bitext.source_words)
    text = Ragged(symbol_of[bitext.source.values], bitext.source.offsets)
    random = np.random.default_rng(0)
    places = target_places(bitext, links)
    # A random order, in which sentences with a higher domain weight tend to come first.
    chosen = np.argsort(random.exponential(size=text.rows) / (domain_weights + 1e-3), kind="stable")
    chosen = chosen[is_mostly_linked(text, places != UNLINKED)[chosen]]
    chosen = chosen[np.cumsum(text.lengths[chosen]) <= _MOST_WORDS]
    sample = text.take(chosen)
    network = initial_network(symbols.count_features(WINDOW), random)
    features = symbols.features(sample, WINDOW)
    places = places[ranges(text.offsets[chosen], sample.lengths)]
    spans = np.column_stack([sample.offsets[:-1], sample.offsets[1:]])
    squares = OrderNetwork(*(np.full((len(part), 1), 0.01, np.float32) for part in network))
    work, accuracy = workspace(int(sample.lengths.max(initial=0))), 0.0
    for epoch in range(EPOCHS):
        # The last epoch ends on the sentences nearest to the domain.
        order = spans[::-1].copy() if epoch == EPOCHS - 1 else random.permutation(spans)
        accuracy = train_epoch(network, squares, features, places, order, work)
    return OrderModel(symbols, network), accuracy


def target_places(bitext: Bitext, links: Links) -> Array:
    """float32 [source position]: the mean position of its links in the target, or UNLINKED."""
    text = bitext.source
    sources, _ = link_ends(bitext, links)
    _, targets = unpack_links(links)  # within their sentences, which float32 holds exactly
    counts = np.bincount(sources, minlength=len(text.values))
    means = np.bincount(sources, targets, len(counts)) / np.maximum(counts, 1)
    return np.where(counts > 0, means, UNLINKED).astype(np.float32)


def save_order_model(path: Path, model: OrderModel) -> None:
    """Write the model as one file of arrays."""
    arrays = {"forms": pack_words(model.symbols.names), "classes": model.symbols.classes}
    save_arrays(path, KIND, arrays | model.network._asdict())


def load_order_model(path: Path) -> OrderModel:
    """Map a file that `save_order_model` wrote."""
    arrays = load_arrays(path, KIND)
    symbols = Symbols(unpack_words(arrays.pop("forms")), arrays.pop("classes"))
    return OrderModel(symbols, OrderNetwork(**arrays))
