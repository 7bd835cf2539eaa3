"""Tuning: its statistics against counting, its gradient against differences, and its promises."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from anubad_smt.tune.metrics import code_points, match_statistics, objective, reference_totals
from anubad_smt.tune.minimum_risk import NBestPool, expected_objective
from anubad_smt.tune.tuner import DevSet, tune
from tests.smt.decode import toy


def random_texts(rng, count):
    words = ["a", "ab", "ba", "abc", "ভাত", "b"]
    return [" ".join(rng.choices(words, k=rng.randint(0, 9))) for _ in range(count)]


def ngrams(text):
    sequences = [(text.replace(" ", ""), 6), (tuple(text.split()), 4)]
    return [
        Counter(items[at : at + n] for at in range(len(items) - n + 1))
        for items, longest in sequences
        for n in range(1, longest + 1)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_statistics_are_clipped_ngram_matches(seed):
    rng = random.Random(seed)
    hypotheses, references = random_texts(rng, 40), random_texts(rng, 10)
    found = match_statistics(code_points(hypotheses), np.arange(0, 41, 4), code_points(references))
    for at, text in enumerate(hypotheses):
        pairs = list(zip(ngrams(text), ngrams(references[at // 4]), strict=True))
        matches, totals = [(a & b).total() for a, b in pairs], [a.total() for a, _ in pairs]
        assert found[at].tolist() == matches + totals


def test_the_expected_objective_and_its_gradient():
    rng, first = random.Random(0), np.arange(0, 61, 6)
    references = code_points(random_texts(rng, 10))
    statistics = match_statistics(code_points(random_texts(rng, 60)), first, references)
    features = np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32)
    pool, totals = (
        NBestPool(first, features, statistics, np.arange(60)),
        reference_totals(references),
    )

    def plain(weights):
        odds = np.exp(features @ weights).reshape(10, 6)
        return objective((odds / odds.sum(axis=1, keepdims=True)).ravel() @ statistics, totals)

    weights = np.array([0.5, -1.0, 0.2])
    value, gradient = expected_objective([pool], totals, weights, 1)
    assert value == approx(plain(weights), abs=1e-3)
    slopes = [
        (plain(weights + nudge) - plain(weights - nudge)) / 2e-4 for nudge in 1e-4 * np.eye(3)
    ]
    assert gradient == approx(slopes, abs=1e-2)


@pytest.fixture(scope="module")
def task():
    """References made by a decoder whose weights the tuner is not told."""
    oracle = toy.make_toy(3, translations=4, beam=10).decoder
    oracle = replace(oracle, weights=np.fmax(oracle.weights, oracle.feature_index.lowest_weights()))
    sources = [source for source in toy.random_sentences(0, 700, 8) if source.words]
    start = oracle.feature_index.vector(
        {"unknown_word": [1], "language_model": [1], "distortion": [1]}
    )
    return oracle, replace(oracle, weights=start), sources, oracle.decode(sources).texts()


def test_tuning_recovers_good_weights_on_any_number_of_threads(task):
    _, untuned, sources, references = task
    tuned, scores = tune(untuned, DevSet(untuned, sources, references), 6)
    assert scores[-1].chrf > max(scores[0].chrf + 20, 75)
    assert scores[-1] == DevSet(tuned, sources, references).score(tuned)
    assert tuned.weights_of("unknown_word") == 1
    assert not (tuned.weights < tuned.feature_index.lowest_weights()).any()
    again, _ = tune(untuned, DevSet(untuned, sources, references, threads=3), 6)
    assert again.weights.tolist() == tuned.weights.tolist()


def test_weights_that_cannot_be_bettered_are_kept_with_the_limit_that_suits_them(task):
    oracle, _, sources, references = task
    monotone = replace(oracle, settings=replace(oracle.settings, distortion_limit=0))
    dev = DevSet(oracle, sources, references)
    tuned, scores = tune(monotone, dev, 1, other_limits=[1, 6])
    assert tuned.settings.distortion_limit == 6
    assert tuned.weights.tolist() == oracle.weights.tolist()
    assert scores[-1].chrf == approx(100)
