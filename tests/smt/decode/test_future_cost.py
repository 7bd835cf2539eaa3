import random
import re
from functools import cache

import pytest
from pytest import approx

from anubad_smt.decode.candidates import Source
from anubad_smt.decode.features import DISTORTION, LANGUAGE_MODEL
from anubad_smt.decode.future_cost import cover, future_cost
from anubad_smt.jit import kernel
from tests.smt.decode.toy import features_of, make_toy, options_of


@pytest.mark.parametrize("limit", [0, 3, 62])
def test_coverage_and_its_cost_follow_their_definitions(limit):
    rng, toy = random.Random(limit), make_toy(limit, distortion_limit=limit)
    source = Source(rng.choices("abcd?", k=100))
    toy.decoder.weights[DISTORTION : LANGUAGE_MODEL + 1] = 0  # leaves what needs no context
    options = [
        (start, stop, features_of(toy.decoder, [(start, stop, one)]) @ toy.decoder.weights)
        for start, stop, one in options_of(toy, source)
    ]
    costs = toy.decoder.decode([source]).search.costs._replace(per_island=1.5, per_word=0.25)

    @cache
    def best(free):
        if not free:
            return 0
        usable = [o for o in options if free[: o[1] - o[0]] == tuple(range(*o[:2]))]
        return max(score + best(free[stop - start :]) for start, stop, score in usable)

    free, gap, window = tuple(range(100)), 0, 0
    while free:
        assert gap == free[0]
        assert {gap + bit for bit in range(64) if window >> bit & 1} == {*range(gap, 100)} - {*free}
        islands = re.findall("1+", f"{window:b}")
        jumps = sum(1.5 + 0.25 * len(island) for island in islands)
        assert cost_of(costs, gap, window) == approx(best(free) - jumps, rel=1e-5)
        start = rng.choice([word for word in free if word == gap or word < gap + limit])
        length = 1 + (start + 1 in free and start + 2 <= gap + limit)
        free = tuple(word for word in free if not start <= word < start + length)
        gap, window = covered(gap, window, start, length)
    assert (gap, window) == (100, 0)


@kernel
def cost_of(costs, gap, window):
    return future_cost(costs, gap, window)


@kernel
def covered(gap, window, start, length):
    return cover(gap, window, start, length)
