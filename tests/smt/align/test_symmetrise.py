import random

import numpy as np
from nltk.translate import gdfa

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
    written = (" ".join(f"{i}-{j}" for i, j in links) for links in (forward, backward))
    assert symmetrise(5, 5, forward, backward) == set(gdfa.grow_diag_final_and(5, 5, *written))
