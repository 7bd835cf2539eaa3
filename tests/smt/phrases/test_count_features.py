"""Relevance and the other extra scores, against their definitions."""

import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.phrases.table import (
    DIRECT_PHRASE,
    PAIR_COUNT,
    RELEVANCE,
    load_table,
)
from tests.smt.phrases.naive import (
    consistent_spans,
)
from tests.smt.phrases.toy import encode, random_corpus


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
            overall, links = (
                math.exp(entry["scores"][DIRECT_PHRASE]),
                list_links(int(entry["links"])),
            )
            assert entry["scores"][RELEVANCE:] == approx(
                [
                    math.log((pairs[phrase, target] + 2 * overall) / (total + 2) / overall),
                    1 / entry["counts"][PAIR_COUNT],
                    len(phrase) - len({i for i, _ in links}),
                    len(target) - len({j for _, j in links}),
                    len(target) / 5,
                ],
                abs=1e-4,
            )
            assert np.exp(entry["reordering"]).reshape(2, 3).sum(axis=1) == approx([1, 1])
