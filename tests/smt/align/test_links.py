import random

import numpy as np
import pytest
from nltk.translate import gdfa
from nltk.translate.metrics import alignment_error_rate

from anubad_smt.align.error_rate import score_links
from anubad_smt.align.links import links_from_keys
from anubad_smt.align.symmetrise import BACKWARD, CHOSEN, FORWARD, grow_diag_final_and
from tests.smt.align import naive


def symmetrise(height, width, forward, backward):
    marks = np.zeros((height, width), np.uint8)
    for mark, links in ((FORWARD, forward), (BACKWARD, backward)):
        for link in links:
            marks[link] |= mark
    grow_diag_final_and(marks.ravel(), height, width, np.ones((2, 20), np.bool_))
    return set(map(tuple, np.argwhere(marks & CHOSEN).tolist()))


def test_grow_diag_final_and_equals_its_definition():
    draw = random.Random(0)
    for _ in range(300):
        height, width = draw.randint(1, 7), draw.randint(1, 7)
        forward = {(draw.randrange(height), j) for j in range(width) if draw.random() < 0.9}
        backward = {(i, draw.randrange(width)) for i in range(height) if draw.random() < 0.9}
        grid = height, width, forward, backward
        assert symmetrise(*grid) == naive.grow_diag_final_and(*grid)


def test_grow_diag_final_and_agrees_with_nltk_where_no_links_compete():
    # nltk 3.9 never finds a word already linked, so elsewhere it returns the whole union.
    forward, backward = {(0, 0), (1, 1), (1, 2), (4, 4)}, {(0, 0), (1, 1), (2, 3)}
    spelled = (" ".join(f"{i}-{j}" for i, j in links) for links in (forward, backward))
    assert symmetrise(5, 5, forward, backward) == set(gdfa.grow_diag_final_and(5, 5, *spelled))


def test_the_error_rate_agrees_with_nltk():
    draw = random.Random(0)
    keys = [row << 32 | i << 16 | j for row in range(3) for i in range(4) for j in range(4)]
    found, possible = draw.sample(keys, 20), draw.sample(keys, 25)
    sets = found, possible[:12], possible
    scores = score_links(*(links_from_keys(np.array(chosen), 3) for chosen in sets))
    expected = alignment_error_rate(set(sets[1]), set(found), set(possible))
    assert scores.error_rate == pytest.approx(100 * expected)
    assert scores.precision == pytest.approx(100 * len(set(found) & set(possible)) / 20)
    assert scores.recall == pytest.approx(100 * len(set(found) & set(sets[1])) / 12)
