"""What the order network sees of a sentence, and how it learns from word links."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.bitext import Bitext
from anubad_corpora.ragged import Array, Ragged, ranges
from anubad_corpora.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from anubad_smt.align.links import Links, unpack_links
from anubad_smt.lm.classes import learn_classes
from anubad_smt.order.network import (
    REACH,
    UNLINKED,
    Network,
    initial_network,
    predict,
    train_epoch,
    workspace,
)
from anubad_smt.phrases.extract import link_ends
from anubad_smt.storage import load_arrays, pack_words, save_arrays, unpack_words

KIND = "order model"
CLASSES = 64
RARE = 10  # a word seen less often is known by its ending alone
EPOCHS = 2
_MOST_WORDS = 1_000_000  # to learn from
_LINKED_SHARE = 0.5  # a sentence with fewer of its words linked is not learned from
_NEIGHBOURS = (-1, 0, 1)  # the words whose classes the network sees


class OrderModel(NamedTuple):
    forms: Vocabulary  # common words, and the endings that stand for the rest
    classes: Array  # int32 [form]
    network: Network

    def swap_odds(self, words: Sequence[str], offsets: Array) -> Array:
        """float32 [position, d - 1]: the log odds that the word d later is translated earlier."""
        forms = {w: self.forms.get(w) or self.forms.get(_ending(w), UNKNOWN) for w in set(words)}
        text = Ragged(np.fromiter(map(forms.__getitem__, words), np.int32), offsets)
        odds = np.zeros((len(words), REACH), np.float32)
        work = workspace(int(text.lengths.max(initial=0)))
        predict(self.network, self.features(text), offsets, work, odds)
        return odds

    def features(self, text: Ragged) -> Array:
        """int32 [position, feature]: rows of the embeddings, for a text of forms."""
        sentence = text.row_of_items()
        features = [text.values + CLASSES * len(_NEIGHBOURS)]
        for slot, offset in enumerate(_NEIGHBOURS):
            positions = np.arange(len(sentence)) + offset
            forms = text.values.take(positions, mode="clip")
            forms[positions < text.offsets[sentence]] = START
            forms[positions >= text.offsets[sentence + 1]] = END
            features.append(slot * CLASSES + self.classes[forms])
        return np.column_stack(features)


def train_order_model(bitext: Bitext, links: Links, relevance: Array) -> tuple[OrderModel, float]:
    """Return the model, and the share of word pairs that it ordered rightly in its last epoch."""
    forms, text = _as_forms(bitext.source, bitext.source_words)
    random = np.random.default_rng(0)
    places, is_trusted = target_places(bitext, links)
    # Relevant sentences come first, in a random order weighted by relevance.
    chosen = np.argsort(random.exponential(size=text.rows) / (relevance + 1e-3), kind="stable")
    chosen = chosen[is_trusted[chosen]]
    chosen = chosen[np.cumsum(text.lengths[chosen]) <= _MOST_WORDS]
    sample = text.take(chosen)
    network = initial_network(CLASSES * len(_NEIGHBOURS) + forms.size, random)
    model = OrderModel(forms, learn_classes(text, forms.size, CLASSES), network)
    features, places = model.features(sample), places[ranges(text.offsets[chosen], sample.lengths)]
    spans = np.column_stack([sample.offsets[:-1], sample.offsets[1:]])
    squares = Network(*(np.full((len(part), 1), 0.01, np.float32) for part in network))
    work, accuracy = workspace(int(sample.lengths.max(initial=0))), 0.0
    for epoch in range(EPOCHS):
        # The last epoch ends on the most relevant sentences.
        order = spans[::-1].copy() if epoch == EPOCHS - 1 else random.permutation(spans)
        accuracy = train_epoch(network, squares, features, places, order, work)
    return model, accuracy


def target_places(bitext: Bitext, links: Links) -> tuple[Array, Array]:
    """Where each source word's translation stands, and which sentences are mostly linked."""
    text = bitext.source
    sources, _ = link_ends(bitext, links)
    _, targets = unpack_links(links)  # within their sentences, which float32 holds exactly
    counts = np.bincount(sources, minlength=len(text.values))
    means = np.bincount(sources, targets, len(counts)) / np.maximum(counts, 1)
    linked = np.bincount(text.row_of_items(), counts > 0, text.rows)
    places = np.where(counts > 0, means, UNLINKED).astype(np.float32)
    return places, linked >= _LINKED_SHARE * text.lengths


def save_order_model(path: Path, model: OrderModel) -> None:
    arrays = {"forms": pack_words(model.forms), "classes": model.classes}
    save_arrays(path, KIND, arrays | model.network._asdict())


def load_order_model(path: Path) -> OrderModel:
    arrays = load_arrays(path, KIND)
    return OrderModel(unpack_words(arrays.pop("forms")), arrays.pop("classes"), Network(**arrays))


def _as_forms(text: Ragged, words: Vocabulary) -> tuple[Vocabulary, Ragged]:
    forms, counts = Vocabulary(), np.bincount(text.values, minlength=words.size).tolist()
    counted = list(zip(words.words, counts, strict=True))[len(MARKERS) :]
    ids = [*range(len(MARKERS)), *(forms[w if n >= RARE else _ending(w)] for w, n in counted)]
    return forms, Ragged(np.array(ids, np.int32)[text.values], text.offsets)


def _ending(word: str) -> str:
    """No word starts with a space, so an ending is never taken for one."""
    return " 0" if word[-1:].isdigit() else " " + word[-2:]
