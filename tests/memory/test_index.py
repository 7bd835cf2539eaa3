import random

import pytest
from rapidfuzz.distance import Levenshtein

from anubad.memory.index import Effort, SkeletonIndex
from anubad.memory.words import Skeletons


@pytest.mark.parametrize("seed", range(3))
def test_the_index_finds_what_comparing_with_everything_finds(seed):
    draw, letters = random.Random(seed), [chr(0x10000 + n) for n in range(30)]
    stored = ["".join(draw.choices(letters, k=draw.randrange(1, 25))) for _ in range(300)]
    queries = [
        "".join(draw.choice([c] * 12 + ["", c + letters[0], letters[1]]) for c in one) or letters[2]
        for one in stored[:100]
    ]
    index, numbers = SkeletonIndex.build(stored)
    found = index.similar(queries, 0.7, Effort(postings=10_000, compared=300))
    for at, query in enumerate(queries):
        scores = (Levenshtein.normalized_similarity(query, one) for one in stored)
        wanted = {n for n, score in zip(numbers, scores, strict=True) if round(score, 6) >= 0.7}
        assert {one.number for one in found.get(at, ())} == wanted
    assert len(found) > 50
    assert index.find([*stored, "?"]) == [*numbers, -1]


def test_an_empty_index_finds_nothing():
    index, _ = SkeletonIndex.build([])
    assert index.find(["a"]) == [-1]
    assert index.similar(["a", ""], 0.7, Effort(10, 2)) == {}


def test_a_skeleton_leaves_out_only_what_can_be_repaired():
    skeleton = Skeletons("en").of
    assert skeleton("1. Take 2 _tablets.") == skeleton("TAKE %d TABLETS")
    assert skeleton("Take 2 tablets") not in map(skeleton, ["Take two tablets", "Take 2, tablets"])
