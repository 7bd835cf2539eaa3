import random
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

from anubad_smt.decode.coverage import cover
from anubad_smt.decode.future_cost import future_cost
from anubad_smt.decode.options import Source
from anubad_smt.kernels.jit import kernel
from tests.smt.decode.toy import Translation, features_of, make_toy, options_of, table_of


@pytest.mark.parametrize("limit", [0, 3, 62])
def test_coverage_and_its_cost_follow_their_definitions(limit):
    rng, toy = random.Random(limit), make_toy(limit, distortion_limit=limit)
    source = Source(rng.choices("abcd?", k=100))
    for needs_context in ("distortion", "reordering", "language_model"):
        toy.decoder.weights_of(needs_context)[:] = 0
    options = [
        (start, stop, features_of(toy.decoder, [(start, stop, one)]) @ toy.decoder.weights)
        for start, stop, one in options_of(toy, source)
    ]
    costs = toy.decoder.decode([source]).search.future_costs
    costs.entering[:], costs.leaving[:] = np.random.default_rng(limit).random((2, 101))

    @cache
    def best(free):
        if not free:
            return 0
        usable = [o for o in options if free[: o[1] - o[0]] == tuple(range(*o[:2]))]
        return max(score + best(free[stop - start :]) for start, stop, score in usable)

    free, uncovered, window, stop = tuple(range(100)), 0, 0, 0
    while free:
        assert uncovered == free[0]
        assert {uncovered + bit for bit in range(64) if window >> bit & 1} == {
            *range(uncovered, 100)
        } - {*free}
        jumps = [
            (uncovered + m.start(), uncovered + m.end())
            for m in re.finditer("1+", f"{window:b}"[::-1])
        ]
        jumping = sum(costs.leaving[a - 1] + (b - a) / 4 + costs.entering[b] for a, b in jumps)
        jumping += (stop != uncovered) * (abs(stop - uncovered) / 4 + costs.entering[uncovered])
        assert cost_of(costs, uncovered, window, stop) == approx(best(free) - jumping, rel=1e-5)
        start = rng.choice([word for word in free if word == uncovered or word < uncovered + limit])
        length = 1 + (start + 1 in free and start + 2 <= uncovered + limit)
        stop = start + length
        free = tuple(word for word in free if not start <= word < stop)
        uncovered, window = covered(uncovered, window, start, length)
    assert (uncovered, window) == (100, 0)


def test_a_jump_is_priced_by_the_orientations_that_it_rules_out():
    table = table_of({("a",): [Translation(("S",), reordering=(-1, -4, -3, -2, -7, -9))]})
    decoder = make_toy(0).decoder
    decoder = replace(
        decoder, table=table, weights=decoder.feature_index.vector({"reordering": [1] * 6})
    )
    costs = decoder.decode([Source("a?")]).search.future_costs
    assert costs.tail.tolist() == [-3, 0, 0]
    assert (costs.entering[:2].tolist(), costs.leaving[:2].tolist()) == ([2, 0], [5, 0])


@kernel
def cost_of(costs, uncovered, window, stop):
    return future_cost(costs, uncovered, window, stop, 0.25)


@kernel
def covered(uncovered, window, start, length):
    return cover(uncovered, window, start, length)
