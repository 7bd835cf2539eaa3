import numpy as np

from anubad_corpora.core.bitext import encode_bitext
from anubad_smt.align.links import (
    LAST_POSITION,
    link_ends,
    link_keys,
    link_pairs,
    links_from_keys,
    pack_links,
)


def make_links(triples, rows):
    row, source, target = np.array(triples).T
    return links_from_keys(link_keys(row, pack_links(source, target)), rows)


def test_links_come_back_sorted_and_without_repeats():
    last = LAST_POSITION
    links = make_links([(2, last, last), (0, 1, 0), (0, 0, last), (0, 1, 0)], 4)
    assert [link_pairs(links, row) for row in range(4)] == [
        [(0, last), (1, 0)],
        [],
        [(last, last)],
        [],
    ]


def test_link_ends_count_from_the_start_of_the_corpus():
    bitext = encode_bitext(["a b", "c d"], ["x y z", "w"])
    source, target = link_ends(bitext, make_links([(0, 0, 2), (1, 1, 0)], 2))
    assert (source.tolist(), target.tolist()) == ([0, 3], [2, 3])
