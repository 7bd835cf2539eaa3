"""The exchange algorithm against the likelihood that it is meant to raise."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from anubad_corpora.core.ragged import from_rows
from anubad_corpora.core.vocabulary import END, Vocabulary
from anubad_smt.lm import classes
from anubad_smt.lm.classes import learn_classes


def likelihood(rows, assigned):
    ring = [assigned[word] for row in rows for word in [*row, END]]
    pairs = Counter(zip(ring, ring[1:] + ring[:1], strict=True))
    entropy = lambda counts: sum(n * math.log(n) for n in counts.values())  # noqa: E731
    return entropy(pairs) - 2 * entropy(Counter(ring))


@pytest.mark.parametrize("seed", range(4))
def test_no_single_move_raises_the_likelihood_at_the_end(seed, monkeypatch):
    monkeypatch.setattr(classes, "_ITERATIONS", 30)
    rng = random.Random(seed)
    rows = [rng.choices(range(3, 14), k=rng.randint(0, 7)) for _ in range(40)]
    assigned = learn_classes(from_rows(rows), 14, 4).tolist()
    best = likelihood(rows, assigned)
    for word in range(END, 14):
        for other in range(4):
            assert likelihood(rows, [*assigned[:word], other, *assigned[word + 1 :]]) < best + 1e-6


def test_words_that_fill_the_same_slot_share_a_class():
    slots = ["we they you", "eat buy see", "rice fish tea"]
    rng, words = random.Random(0), Vocabulary()
    # Enough lines that some counts are past the table of n log n.
    lines = [" ".join(rng.choice(slot.split()) for slot in slots) for _ in range(70_000)]
    assigned = learn_classes(words.add(lines), words.size, 4)
    found = [np.unique([assigned[words[word]] for word in slot.split()]) for slot in slots]
    assert [len(members) for members in found] == [1, 1, 1]
    assert len(np.unique(found)) == 3
