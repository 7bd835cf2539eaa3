import math
import random

import pytest
from nltk.translate.ribes_score import word_rank_alignment

from anubad.ribes import sentence_ribes


def naive_ribes(reference, hypothesis):
    """nltk's links, and the formula spelled out: nltk's own tau differs between its releases."""
    ranks = word_rank_alignment(reference, hypothesis)
    pairs = [(a, b) for at, a in enumerate(ranks) for b in ranks[at + 1 :]]
    in_order = sum(a < b for a, b in pairs) / max(len(pairs), 1)
    brevity = min(1, math.exp(1 - len(reference) / len(hypothesis)))
    return in_order * (len(ranks) / len(hypothesis)) ** 0.25 * brevity**0.1


@pytest.mark.parametrize("words", ["ab", "abcd", "abcdefghijkl"])
def test_it_agrees_with_the_naive_score(words):
    chance = random.Random(0)
    for _ in range(300):
        pair = [chance.choices(words, k=chance.randint(1, 12)) for _ in range(2)]
        assert sentence_ribes(*pair) == pytest.approx(naive_ribes(*pair))


def test_only_order_matters_among_the_same_words():
    assert sentence_ribes(list("abcd"), list("abcd")) == 1
    assert sentence_ribes(list("abcd"), list("cdab")) == pytest.approx(2 / 6)
    assert sentence_ribes(list("abcd"), list("dcba")) == 0
