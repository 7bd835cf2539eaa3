"""The order network against plain numpy, and its cost in the search against its definition."""

import random
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.ragged import from_rows
from anubad_smt.features.word_order import network
from anubad_smt.features.word_order.feature import word_order_feature
from anubad_smt.features.word_order.model import (
    load_order_model,
    save_order_model,
    train_order_model,
)
from anubad_smt.features.word_order.network import (
    HIDDEN,
    REACH,
    UNLINKED,
    OrderNetwork,
    initial_network,
    workspace,
)
from tests.smt.decode import toy

FEATURES = np.random.default_rng(0).integers(0, 9, (12, 3)).astype(np.int32)


def random_network():
    first = initial_network(9, np.random.default_rng(1))
    return OrderNetwork(first.embeddings * 20, first.shared * 3)


def plain_odds(net, features):
    left, right, between = np.split(net.embeddings[features].sum(axis=1, dtype=float), 3, axis=1)
    odds = np.zeros((len(features), REACH))
    for i, j in combinations(range(len(features)), 2):
        if j - i <= REACH:
            hidden = (
                left[i] + right[j] + between[i + 1 : j].max(axis=0, initial=0) + net.shared[j - i]
            )
            odds[i, j - i - 1] = net.shared[0] @ np.maximum(hidden, 0)
    return odds


def test_prediction_follows_the_formula_and_stops_at_each_sentence_end():
    net, odds = random_network(), np.zeros((12, REACH), np.float32)
    network.predict(net, FEATURES, np.array([0, 1, 1, 12]), workspace(11), odds)
    assert odds == approx(np.vstack([np.zeros(REACH), plain_odds(net, FEATURES[1:])]), abs=1e-4)


def test_a_training_step_follows_the_gradient_of_the_loss():
    places = np.array([3, 1, UNLINKED, 0, 7, 7, 2, 9, UNLINKED, 4, 5, 8], np.float32)

    def loss(net):
        odds = plain_odds(net, FEATURES)
        pairs = ((i, j) for i, j in combinations(np.flatnonzero(places >= 0), 2) if j - i <= REACH)
        return sum(
            np.logaddexp(0, odds[i, j - i - 1] * (-1 if places[j] < places[i] else 1))
            / (1 + (j - i) / 4)
            for i, j in pairs
        )

    before, after = (
        OrderNetwork(*(part.astype(float) for part in random_network())),
        random_network(),
    )
    # Sums this large make Adagrad plain gradient descent.
    squares = OrderNetwork(*(np.full((len(part), 1), 1e4, np.float32) for part in after))
    network.train_epoch(after, squares, FEATURES, places, np.array([[0, 12]]), workspace(12))
    rng = random.Random(0)
    for part, moved in zip(before, after, strict=True):
        for _ in range(40):
            at, start = (rng.randrange(len(part)), rng.randrange(part.shape[1])), loss(before)
            found = (part[at] - moved[at]) * 100 / network.RATE
            part[at] += 1e-6
            assert found == approx((loss(before) - start) / 1e-6, abs=0.01, rel=0.01)
            part[at] -= 1e-6
    assert after.embeddings.shape[1] == 3 * HIDDEN


@pytest.fixture(scope="module")
def verbs_go_last(tmp_path_factory):
    """A model of a language in which "a" and "b" are verbs, translated after the other words."""
    rng = random.Random(0)
    lines = [
        [*rng.choices("cd", k=rng.randint(1, 3)), rng.choice("ab"), *rng.choices("cd", k=2)]
        for _ in range(400)
    ]
    orders = [sorted(range(len(line)), key=lambda at: line[at] in "ab") for line in lines]
    links = from_rows([sorted(i << 16 | j for j, i in enumerate(order)) for order in orders])
    bitext = encode_bitext(*[list(map(" ".join, lines))] * 2)
    model, accuracy = train_order_model(bitext, links, np.ones(len(lines)))
    assert accuracy > 0.99
    save_order_model(path := tmp_path_factory.mktemp("order") / "order.bin", model)
    return load_order_model(path)


def test_it_learns_where_the_verb_goes(verbs_go_last):
    swaps = verbs_go_last.swap_odds(list("cadc"), np.array([0, 4])) > 0
    assert np.argwhere(swaps).tolist() == [[1, 0], [1, 1]]


def order_cost(odds, steps, limit):
    phrase = {at: n for n, (start, stop, _) in enumerate(steps) for at in range(start, stop)}
    return sum(
        min(0, odds[i, j - i - 1] * np.sign(phrase[i] - phrase[j])) / (1 + (j - i) / 4)
        for i, j in combinations(range(len(phrase)), 2)
        if j - i < limit
    )


@pytest.mark.parametrize("limit", [0, 1, 3, 6])
def test_the_search_and_the_features_pay_for_each_unlikely_order(verbs_go_last, limit):
    plain = toy.make_toy(limit, distortion_limit=limit, **toy.UNPRUNED)
    decoder = toy.with_feature(plain.decoder, word_order_feature(verbs_go_last), 0.7)
    weights = decoder.weights
    sentences = toy.random_sentences(limit, 8, 4)
    decoded = decoder.decode(sentences, nbest=5)
    assert decoded.features() @ weights == approx(decoded.derivations.scores, abs=1e-3)
    assert decoded.features(by_step=True)[:, -1].sum() == approx(decoded.features()[:, -1].sum())
    for source, found in zip(sentences, toy.lists_of(decoded), strict=True):
        size = len(source.words)
        odds = verbs_go_last.swap_odds(source.words, np.array([0, size]))
        scores = [
            toy.features_of(plain.decoder, steps) @ weights[:-1]
            + 0.7 * order_cost(odds, steps, limit)
            for steps in toy.derivations(toy.options_of(plain, source), set(range(size)), limit)
        ]
        assert [score for score, _ in found] == approx(sorted(scores, reverse=True)[:5], abs=1e-3)
