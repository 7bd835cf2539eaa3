"""Features written outside the package: searched exactly, tuned, stored and explained."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import anubad
from anubad.inspection.blocks import Table
from anubad.inspection.explanation import explain
from anubad_smt.decode.options import Source
from anubad_smt.features import feature_list
from anubad_smt.features.feature import Column, Feature, FeatureValues, OrderCosts
from tests.models import translate
from tests.smt.decode import toy

COLUMN = Column("", "a test", lowest_weight=0)


def length_difference(batch):
    return FeatureValues(of_options=abs(batch.targets.lengths - batch.source_lengths))


LENGTH_DIFFERENCE = Feature(
    "length_difference",
    [Column("", "how far the phrases' lengths differ", initial_weight=-0.1, lowest_weight=-1)],
    length_difference,
)


def every_hook(batch):
    """Lets "a" be deleted, and rewards "S" for "b" and a long phrase late in the sentence."""
    words = np.array(batch.words, str)
    places = np.arange(len(words)) - np.repeat(batch.offsets[:-1], np.diff(batch.offsets))
    return FeatureValues(
        of_options=batch.sum_over_source("b".__eq__) * batch.sum_over_target("S".__eq__),
        in_place=lambda placed: places[placed.start] * batch.targets.lengths[placed.option] / 4,
        of_deletions=places - 1.0,
        allows_deletion=words == "a",
    )


def every_hook_slowly(words, start, stop, one, deleted):
    value = words[start:stop].count("b") * one.target.count("S") + start * len(one.target) / 4
    return value + sum(at - 1 for at in range(start - deleted, start))


def order_feature(name, kept, swapped, reach):
    def evaluate(batch):
        ones = np.ones((len(batch.words), reach))
        return FeatureValues(of_orders=OrderCosts(kept * ones, swapped * ones))

    return Feature(name, [COLUMN], evaluate)


def order_slowly(steps, kept, swapped, reach):
    phrase = {at: n for n, (start, stop, _) in enumerate(steps) for at in range(start, stop)}
    pairs = [(phrase[i], phrase[j]) for i, j in combinations(sorted(phrase), 2) if j - i <= reach]
    return sum(kept if first < second else swapped for first, second in pairs if first != second)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_with_every_hook_equals_exhaustive_search(seed):
    plain = toy.make_toy(seed, distortion_limit=3, **toy.UNPRUNED)
    decoder = toy.with_feature(plain.decoder, order_feature("near", -1, 0, reach=1), 0.9)
    decoder = toy.with_feature(decoder, order_feature("far", 0, -1, reach=2), 0.2)
    decoder = toy.with_feature(decoder, Feature("hooks", [COLUMN], every_hook), 0.7)
    sentences = [*toy.random_sentences(seed, 6, 4), Source("aaab")]
    decoded = decoder.decode(sentences, nbest=8)
    assert decoded.features() @ decoder.weights == approx(decoded.derivations.scores, abs=1e-3)
    for source, found in zip(sentences, toy.lists_of(decoded), strict=True):
        words = "".join(source.words)
        options = {
            (start - deleted, stop, one): every_hook_slowly(words, start, stop, one, deleted)
            for start, stop, one in toy.options_of(plain, source)
            for deleted in range(3)
            if words[:start].endswith("a" * deleted)
        }
        scores = [
            toy.features_of(plain.decoder, steps) @ plain.decoder.weights
            + 0.9 * order_slowly(steps, -1, 0, reach=1)
            + 0.2 * order_slowly(steps, 0, -1, reach=2)
            + 0.7 * sum(map(options.get, steps))
            for steps in toy.derivations(list(options), set(range(len(words))), 3)
        ]
        assert [score for score, _ in found] == approx(sorted(scores, reverse=True)[:8], abs=1e-3)


def test_one_feature_can_forbid_a_deletion_that_another_allows():
    def forbid(batch):
        return FeatureValues(forbids_deletion=np.array(batch.words) == "?")

    def allow(batch):
        everywhere = np.ones(len(batch.words), bool)
        return FeatureValues(of_deletions=everywhere, allows_deletion=everywhere)

    decoder = toy.with_feature(toy.make_toy(0).decoder, Feature("allow", [COLUMN], allow), 1)
    assert "?" not in decoder.decode([Source("?a")]).texts()[0]
    decoder = toy.with_feature(decoder, Feature("forbid", [], forbid), [])
    assert "?" in decoder.decode([Source("?a")]).texts()[0]


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (Feature("short", [COLUMN], lambda _: FeatureValues(np.zeros(1))), "short gave shape"),
        (order_feature("reward", 1, 0, 1), "above 0"),
        (order_feature("free", -1, 0, 1)._replace(columns=[Column("", "")]), "lowest_weight=0"),
        (LENGTH_DIFFERENCE._replace(name="distortion"), "two features are named"),
    ],
)
def test_a_feature_that_would_corrupt_the_search_is_refused(feature, message):
    with pytest.raises(ValueError, match=message):
        toy.with_feature(toy.make_toy(0).decoder, feature, 1).decode([Source("abc")])


def test_a_listed_feature_is_tuned_stored_and_explained(trained_starter, tmp_path, monkeypatch):
    sentence = "I am going to the market."
    before = translate(trained_starter, sentence)
    monkeypatch.setattr(feature_list, "UNTRAINED", [*feature_list.UNTRAINED, LENGTH_DIFFERENCE])
    monkeypatch.chdir(tmp_path)
    model = anubad.train(model="model", threads=1)
    [weight] = model.stages["tune"].summary["weights"]["length_difference"]
    assert weight >= -1 and weight != approx(-0.1, abs=1e-3)

    translator = anubad.Translator(model, threads=1)
    tables = [block for block in explain(translator, sentence) if isinstance(block, Table)]
    [row] = [row for table in tables for row in table.rows if row[0] == "length difference"]
    assert (row[2], row[4]) == (f"{weight:.3f}", "how far the phrases' lengths differ")

    decoder = translator.engine.decoder
    sources = [translator.engine.preprocess([translator.source.encode(sentence)])[0].source]
    strict = replace(decoder, weights=decoder.weights.copy())
    strict.weights_of("length_difference")[:] = -50
    assert decoder.decode(sources).features()[0, -1] == float(row[1]) > 0
    assert strict.decode(sources).features()[0, -1] == 0

    older = anubad.Translator(trained_starter, threads=1)
    assert "length_difference" not in older.engine.decoder.feature_index.features
    assert older.translate(sentence) == before
