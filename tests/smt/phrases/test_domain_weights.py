"""Domain weights on corpora whose parts are known."""

import random

import numpy as np
from pytest import approx

from anubad_corpora.core.ragged import from_rows
from anubad_smt.phrases.domain_weights import domain_weights, find_parts


def test_the_part_that_resembles_dev_is_found_with_or_without_origins():
    rng = random.Random(0)

    def lines(words, count):
        return [rng.choices(words, k=10) for _ in range(count)]

    train = from_rows(lines(range(3, 30), 3000) + lines(range(25, 50), 1000))
    dev = from_rows(lines(range(25, 60), 100))  # some of its words are in no training line
    for origins in (["one file"] * 4000, ["old"] * 3000 + ["new"] * 1000):
        weights = domain_weights(find_parts(origins, train.lengths), [train], [dev])
        assert weights[:3000].max() < 0.1 and weights[3000:].min() > 0.6


def test_every_part_counts_alike_when_dev_shares_no_word_with_them():
    train, parts = from_rows([[3, 4], [5]]), np.array([0, 1])
    assert domain_weights(parts, [train], [from_rows([[0]])]) == approx([1, 1])
