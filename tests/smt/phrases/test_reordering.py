"""The lexicalised reordering model against its definitions."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from pytest import approx

from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.extract import extract_instances
from anubad_smt.phrases.indexed_links import index_links
from anubad_smt.phrases.table import (
    load_table,
    unpad,
)
from tests.smt.phrases.naive import (
    instances_by_pair,
)
from tests.smt.phrases.toy import SPANS, built, encode, random_corpus


def test_reordering_scores_are_smoothed_shares(tmp_path):
    corpus = random_corpus(5)
    table = built(tmp_path, corpus, longest=3)
    for pair, seen in instances_by_pair(corpus, 3).items():
        expected = [
            (sum(instance[direction] == orientation for instance in seen) + 0.5) / (len(seen) + 1.5)
            for direction, orientation in product((1, 2), range(3))
        ]
        assert np.exp(table[pair]["reordering"]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_skipping_unlinked_words_is_like_deleting_them(seed):
    for source, target, links in random_corpus(seed):
        kept = [sorted({link[side] for link in links}) for side in range(2)]
        inner = {(kept[0].index(i), kept[1].index(j)) for i, j in links}
        compact = extract_instances(
            index_links(*encode([("a" * len(kept[0]), "X" * len(kept[1]), inner)])), 8
        )[SPANS]
        expected = {tuple(found[:4]): found[4:] for found in compact.tolist()}
        alignment = index_links(*encode([(source, target, links)]))
        found = extract_instances(alignment, 8, skip_unlinked=True)[SPANS]
        for at, to, length, size, *both in found.tolist():
            i, stop_i = np.searchsorted(kept[0], [at, at + length])
            j, stop_j = np.searchsorted(kept[1], [to, to + size])
            assert tuple(both) == expected[i, j, stop_i - i, stop_j - j]


def test_a_pairs_orientations_back_off_to_its_edge_words(tmp_path):
    corpus = random_corpus(9)
    build_table(tmp_path / "table", *encode(corpus), PhraseSettings(3), 1, np.ones(60, np.float32))
    table, (bitext, links) = load_table(tmp_path / "table"), encode(corpus)
    instances = extract_instances(index_links(bitext, links), 3, skip_unlinked=True)[SPANS].tolist()
    source, target = bitext.source.values.tolist(), bitext.target.values.tolist()
    counts = defaultdict(lambda: np.zeros(3))
    pairs = set()
    for at, to, length, size, *both in instances:
        pair = tuple(source[at : at + length]), tuple(target[to : to + size])
        pairs.add(pair)
        for edge, orientation in zip((0, -1), both, strict=True):
            for seen in ("all", pair, ("source", pair[0][edge]), ("target", pair[1][edge])):
                counts[edge, seen][orientation] += 1
    for pair in pairs:
        expected = []
        for edge in (0, -1):
            overall = (counts[edge, "all"] + 1) / (len(instances) + 3)
            by_source = counts[edge, ("source", pair[0][edge])] + 30 * overall
            by_target = counts[edge, ("target", pair[1][edge])] + 30 * overall
            prior = by_source * by_target / overall
            smoothed = counts[edge, pair] + 4 * prior / prior.sum()
            expected += list(smoothed / smoothed.sum())
        entries = table.look_up([bitext.source_words.words[word] for word in pair[0]])
        entry = entries[unpad(entries["target"]).tolist().index(list(pair[1]))]
        assert np.exp(entry["reordering"]) == approx(expected, rel=1e-4)
