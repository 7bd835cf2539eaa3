"""Relevance and the other extra scores, against their definitions."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from anubad_corpora.core.ragged import from_rows
from anubad_smt.phrases.domain_weights import domain_weights, find_parts
from anubad_smt.phrases.extract import extract_instances
from anubad_smt.phrases.indexed_links import index_links
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.phrases.scoring import PhraseSettings, build_table
from anubad_smt.phrases.table import load_table
from tests.smt.phrases.test_scoring import consistent_spans, encode, random_corpus


@pytest.mark.parametrize("seed", range(2))
def test_the_extra_scores(tmp_path, seed):
    corpus, weights = random_corpus(seed), np.random.default_rng(seed).random(60, np.float32)
    build_table(tmp_path / "table", *encode(corpus), PhraseSettings(3, "none"), 1, weights)
    table, pairs, sources = load_table(tmp_path / "table"), Counter(), Counter()
    for (source, target, links), weight in zip(corpus, weights.tolist(), strict=True):
        for across, down in consistent_spans(source, target, links, 3):
            phrase = tuple(source[i] for i in across)
            pairs[phrase, tuple(target[j] for j in down)] += weight
            sources[phrase] += weight
    assert len(table.entries) == len(pairs)
    for phrase, total in sources.items():
        for entry in table.look_up(phrase):
            target = tuple(table.target_words.words[at] for at in entry["target"] if at >= 0)
            overall, links = math.exp(entry["scores"][2]), list_links(int(entry["links"]))
            assert entry["scores"][4:] == approx(
                [
                    math.log((pairs[phrase, target] + 2 * overall) / (total + 2) / overall),
                    1 / entry["counts"][2],
                    len(phrase) - len({i for i, _ in links}),
                    len(target) - len({j for _, j in links}),
                    len(target) / 5,
                ],
                abs=1e-4,
            )
            assert np.exp(entry["reordering"]).reshape(2, 3).sum(axis=1) == approx([1, 1])


@pytest.mark.parametrize("seed", range(2))
def test_looking_past_unlinked_words_is_like_deleting_them(seed):
    for source, target, links in random_corpus(seed):
        kept = [sorted({link[side] for link in links}) for side in range(2)]
        inner = {(kept[0].index(i), kept[1].index(j)) for i, j in links}
        compact = extract_instances(
            index_links(*encode([("a" * len(kept[0]), "X" * len(kept[1]), inner)])), 8, 1
        )
        turns = {tuple(found[:4]): found[4:] for found in compact.tolist()}
        alignment = index_links(*encode([(source, target, links)]))
        found = extract_instances(alignment, 8, 1, skip_unlinked=True)
        for at, to, length, size, *own in found.tolist():
            i, stop_i = np.searchsorted(kept[0], [at, at + length])
            j, stop_j = np.searchsorted(kept[1], [to, to + size])
            assert tuple(own) == turns[i, j, stop_i - i, stop_j - j]


def test_the_part_that_resembles_dev_is_found_with_or_without_origins():
    rng = random.Random(0)

    def lines(words, count):
        return [rng.choices(words, k=10) for _ in range(count)]

    train = from_rows(lines(range(3, 30), 3000) + lines(range(25, 50), 1000))
    dev = from_rows(lines(range(25, 60), 100))  # some of its words are in no training line
    for origins in (["one file"] * 4000, ["old"] * 3000 + ["new"] * 1000):
        weights = domain_weights(find_parts(origins, train.lengths), [train], [dev])
        assert weights[:3000].max() < 0.1 and weights[3000:].min() > 0.6


def test_every_part_counts_alike_when_dev_shares_no_word_with_them():
    train, parts = from_rows([[3, 4], [5]]), np.array([0, 1])
    assert domain_weights(parts, [train], [from_rows([[0]])]) == approx([1, 1])
