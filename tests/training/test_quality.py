"""Floors on the quality of the default phrase-based system, so that a worse model fails a test.

The starter model's own test set has 50 sentences, which is too few to tell two systems apart. So
the comparisons hold out every fifth document of the starter corpus.
"""

from dataclasses import replace

import pytest

import anubad
from anubad.model.manifest import Model
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.sets.corpus import STARTER
from anubad_smt.decode.decoder import SearchSettings


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    files = {end: read_lines(STARTER / "en-as" / f"train.{end}") for end in ("en", "as", "docs")}
    numbers = {name: number for number, name in enumerate(dict.fromkeys(files["docs"]))}
    sets = [{0: "test", 1: "dev"}.get(numbers[name] % 5, "train") for name in files["docs"]]
    for name in set(sets):
        for end, lines in files.items():
            chosen = [line for line, where in zip(lines, sets, strict=True) if where == name]
            write_lines(folder / f"{name}.{end}", chosen)
    return folder


def held_out(model):
    return model.stages["evaluate"].summary["test"]


@pytest.fixture(scope="module")
def default(corpus):
    return anubad.train(corpus=corpus, model=corpus / "default", threads=1)


def test_the_starter_model_keeps_its_scores(trained_starter):
    scores = held_out(Model.open(trained_starter))
    assert scores["chrf"] > 61 and scores["bleu"] > 34.7


def test_the_default_system_keeps_its_scores(default):
    assert held_out(default)["chrf"] > 52 and held_out(default)["bleu"] > 30


@pytest.mark.parametrize(
    ("rival", "margin"), [({"settings": {"tuning_rounds": 0}}, 1), ({"preset": "paper"}, 12)]
)
def test_the_default_beats_its_untuned_self_and_the_paper(corpus, default, tmp_path, rival, margin):
    other = anubad.train(corpus=corpus, model=tmp_path, threads=1, **rival)
    assert held_out(default)["chrf"] > held_out(other)["chrf"] + margin


def test_the_default_search_loses_little_against_an_exact_one(corpus, default):
    translator = anubad.Translator(default, 1)
    lines = map(translator.source.encode, read_lines(corpus / "test.en"))
    short = [line for line in lines if line.count(" ") < 7][:100]
    engine = translator.engine
    sources = [sentence.source for sentence in engine.preprocess(short)]
    exact = SearchSettings(5000, engine.decoder.settings.distortion_limit, 0, 1.0)
    best = replace(engine.decoder, settings=exact).decode(sources).derivations.scores
    losses = best - engine.decoder.decode(sources).derivations.scores
    assert losses.min() > -1e-3
    assert losses.mean() < 0.02
