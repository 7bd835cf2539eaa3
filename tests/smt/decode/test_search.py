import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from anubad_corpora.core.engine import Request
from anubad_corpora.core.errors import AnubadError
from anubad_smt.decode.decoder import SearchSettings
from anubad_smt.decode.options import ExtraOption, Source
from tests.smt.decode.toy import (
    UNPRUNED,
    Translation,
    engine_of,
    exhaustive_search,
    lists_of,
    make_toy,
    random_sentences,
    table_of,
)


def assert_finds_the_best(toy, sentences):
    for source, [(score, text)] in zip(
        sentences, lists_of(toy.decoder.decode(sentences)), strict=True
    ):
        everything = exhaustive_search(toy, source)
        assert score == approx(everything[0][0], abs=1e-4)
        assert text in [other for rival, other in everything if rival > score - 1e-4]


@pytest.mark.parametrize("seed", range(12))
def test_an_unbounded_beam_equals_exhaustive_search(seed):
    limit = (0, 1, 2, 3, 4, 62)[seed % 6]
    toy = make_toy(seed, models=1 + seed % 4, distortion_limit=limit, **UNPRUNED)
    assert_finds_the_best(toy, random_sentences(seed, 8, 6 if limit < 4 else 4))


@pytest.mark.parametrize("seed", range(4))
def test_extra_options_compete_unless_they_are_forced(seed):
    toy, rng = make_toy(seed, models=2, distortion_limit=3, **UNPRUNED), random.Random(seed)
    extra_options = [
        ExtraOption(0, 1, ["new", "S"], [-0.5, -0.25], "offered", is_unknown=seed == 0),
        ExtraOption(1, 3, ["forced"], [-50.0, -50.0], "forced", is_forced=True),
        ExtraOption(2, 4, ["overlapping"], [50.0, 50.0], "offered"),
        ExtraOption(3, 5, [], [-1.0, -1.0], "offered"),
    ]
    sentences = [Source(rng.choices("abcd?", k=5), extra_options) for _ in range(5)]
    assert_finds_the_best(toy, sentences)
    for text in toy.decoder.decode(sentences).texts():
        assert "forced" in text and "overlapping" not in text


def test_a_forced_span_may_be_longer_than_the_coverage_window():
    toy = make_toy(0, distortion_limit=2, **UNPRUNED)
    long = ExtraOption(2, 72, ["forced"], [0.0, 0.0], "forced", is_forced=True)
    assert_finds_the_best(toy, [Source(["a", "b"] * 37, [long])])


@pytest.mark.parametrize("limit", [0, 6, 62])
@pytest.mark.parametrize("length", [63, 64, 65, 2000])
def test_every_word_of_a_long_line_is_translated_once_within_the_limit(length, limit):
    decoder = make_toy(length, beam=4, distortion_limit=limit).decoder
    decoder.weights_of("distortion")[
        :
    ] = -0.5  # jumps are rewarded, so the limit is what holds them
    decoded = decoder.decode([Source(random.Random(limit).choices("abcd?", k=length))])
    spans = decoded.derivations.steps[["start", "stop"]].tolist()
    assert sorted(word for span in spans for word in range(*span)) == list(range(length))
    jumps = [abs(b[0] - a[1]) for a, b in zip([(0, 0), *spans], spans, strict=False)]
    assert limit // 2 <= max(jumps) <= limit
    assert decoded.features() @ decoder.weights == approx(decoded.derivations.scores, rel=1e-5)


def test_the_distortion_table_of_the_paper():
    """Singh, Borgohain and Gohain (2014), table 1: words 1-3, then 6, then 4-5, then 7."""
    phrases = {"123": "S", "6": "T", "45": "U", "7": "V"}
    table = table_of({tuple(s): [Translation((t,))] for s, t in phrases.items()})
    decoder = replace(make_toy(0, **UNPRUNED).decoder, table=table)
    decoded = decoder.decode([Source("1234567")], nbest=24)
    found, index = decoded.derivations, decoded.texts().index("S T U V")
    steps = slice(*found.first_step[index : index + 2])
    starts, stops = found.steps["start"][steps], found.steps["stop"][steps]
    assert (starts - np.append(0, stops[:-1])).tolist() == [0, +2, -3, +1]
    distortion = decoder.feature_index.columns["distortion"].start
    assert decoded.features(by_step=True)[steps, distortion].tolist() == [0, -2, -3, -1]


def test_a_wider_beam_scores_better_and_a_narrow_one_comes_close():
    decoder, sentences = make_toy(3, models=2, translations=8).decoder, random_sentences(3, 60, 14)
    means = [
        replace(decoder, settings=SearchSettings(beam)).decode(sentences).derivations.scores.mean()
        for beam in (1, 5, 50, 1000)
    ]
    assert means == sorted(means)
    assert means[3] - means[2] < (means[3] - means[0]) / 10


def test_the_table_limit_keeps_the_best_options_out_of_context():
    phrases = {("a",): [Translation((word,), (-9.0 * n, 0.0)) for n, word in enumerate("USTV")]}
    decoder = make_toy(0, table_limit=2).decoder
    weights = decoder.feature_index.vector({"translation": [1, 1], "language_model": [1]})
    decoder = replace(decoder, table=table_of({("a",): phrases[("a",)][::-1]}), weights=weights)
    assert decoder.decode([Source("a")], nbest=10).texts() == ["U", "S"]


def test_a_sentence_that_cannot_be_finished_is_an_error_and_not_a_missing_line():
    decoder = make_toy(0).decoder
    overlapping = [ExtraOption(n, n + 2, ["S"], [0.0, 0.0], "", is_forced=True) for n in (0, 1)]
    with pytest.raises(AnubadError, match="no translation"):
        decoder.decode([Source("abc", overlapping), Source("a")])
    with pytest.raises(AnubadError, match="no translation"):
        replace(decoder, weights=decoder.weights * np.nan).decode([Source("abc")])


def test_nothing_to_translate():
    decoder = make_toy(0).decoder
    assert engine_of(decoder, threads=2).translate(Request([[]])) == []
    assert decoder.decode([Source([]), Source(["?"]), Source([])]).texts() == ["", "?", ""]


@pytest.mark.parametrize("wrong", [{"beam": 0}, {"distortion_limit": 63}, {"table_limit": -1}])
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(AnubadError, match=next(iter(wrong))):
        SearchSettings(**wrong)


def test_too_many_language_models_are_refused():
    decoder = make_toy(0).decoder
    with pytest.raises(AnubadError, match="1 to 4 language models"):
        replace(decoder, models=decoder.models * 5)
