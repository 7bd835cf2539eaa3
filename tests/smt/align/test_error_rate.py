import random

import numpy as np
import pytest
from nltk.translate.metrics import alignment_error_rate

from anubad_smt.align.error_rate import score_links
from anubad_smt.align.links import link_keys, links_from_keys, pack_links


def test_the_error_rate_agrees_with_nltk():
    draw = random.Random(0)
    rows, source, target = np.indices((3, 4, 4)).reshape(3, -1)
    keys = link_keys(rows, pack_links(source, target)).tolist()
    found, possible = draw.sample(keys, 20), draw.sample(keys, 25)
    sets = found, possible[:12], possible
    scores = score_links(*(links_from_keys(np.array(chosen), 3) for chosen in sets))
    expected = alignment_error_rate(set(sets[1]), set(found), set(possible))
    assert scores.error_rate == pytest.approx(100 * expected)
    assert scores.precision == pytest.approx(100 * len(set(found) & set(possible)) / 20)
    assert scores.recall == pytest.approx(100 * len(set(found) & set(sets[1])) / 12)
