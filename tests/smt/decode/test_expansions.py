import numpy as np
import pytest
from pytest import approx

from anubad_smt.decode.expansions import BUCKETS, EXPANSION, Queue, bucket_floor, fill_queue, pop
from anubad_smt.decode.options import Source
from anubad_smt.decode.stacks import NONE
from anubad_smt.kernels.jit import kernel
from tests.smt.decode.toy import make_toy


@kernel
def drain(queue, order, floors):
    best, count = fill_queue(queue, len(order)), 0
    for bucket in range(BUCKETS):
        while queue.buckets[bucket] != NONE:
            order[count], floors[count] = pop(queue, bucket), bucket_floor(best, bucket)
            count += 1


def test_the_queue_gives_every_expansion_and_none_after_the_floor_has_passed_it():
    expansions = np.zeros(500, EXPANSION)
    expansions["bound"] = [*np.random.default_rng(0).normal(0, 2, 498), -1e30, -np.inf]
    order, floors = np.full(500, NONE), np.empty(500)
    drain(Queue(expansions, np.empty(BUCKETS, np.int32)), order, floors)
    bounds = expansions["bound"][order]
    assert sorted(order) == list(range(500))
    assert (bounds >= floors).all() and len(set(floors)) > 100
    assert all((bounds[floors < floor] <= floor).all() for floor in set(floors))


@pytest.mark.parametrize("seed", range(3))
def test_a_group_is_all_of_a_stack_that_agrees_on_the_source_side(seed):
    search = make_toy(seed, beam=30, distortion_limit=3).decoder.decode([Source("abcdabca")]).search
    stacks, groups = search.stacks, search.groups
    for stack in range(1, 8):
        expected = {}
        for index in stacks.members[stack, : stacks.sizes[stack]]:
            first, window, start, stop = stacks.hypotheses[index][
                ["first_uncovered", "window", "start", "stop"]
            ].item()
            can_swap = start > first and not window >> start - 1 - first & 1
            expected.setdefault((first, window, stop, can_swap and start), []).append(index)
        leaders = groups.first[stack, : groups.counts[stack]]
        assert sorted(leaders) == sorted(group[0] for group in expected.values())
        for group in expected.values():
            hypotheses, members = stacks.hypotheses[group], groups.members[group]
            forward = search.scored.options["forward"][hypotheses["option"]]
            scores = hypotheses["score"][:, None] + forward
            assert members["next"].tolist() == [*group[1:], NONE]
            assert members["score"] == approx(scores)
            assert members["bound"] == approx(np.maximum.accumulate(scores[::-1])[::-1])
