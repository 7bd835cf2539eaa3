import numpy as np
import pytest
from pytest import approx

from anubad_smt.decode.options import Source
from tests.smt.decode.toy import (
    UNPRUNED,
    engine_of,
    exhaustive_search,
    lists_of,
    make_toy,
    random_sentences,
)


def assert_is_the_top(found, everything):
    assert [score for score, _ in found] == approx(
        [score for score, _ in everything[: len(found)]], abs=1e-4
    )
    for score, text in found:
        assert any(other == text and abs(rival - score) < 1e-4 for rival, other in everything)


@pytest.mark.parametrize("seed", range(6))
def test_lists_equal_brute_force(seed):
    toy = make_toy(seed, models=1 + seed % 3, distortion_limit=2 + seed % 3, **UNPRUNED)
    sentences = random_sentences(seed, 6, 4)
    lists = lists_of(toy.decoder.decode(sentences, nbest=40))
    distinct_lists = lists_of(toy.decoder.decode(sentences, nbest=10, distinct=True))
    for source, found, distinct in zip(sentences, lists, distinct_lists, strict=True):
        everything = exhaustive_search(toy, source)
        assert len(found) == min(40, len(everything))
        assert_is_the_top(found, everything)
        best_of_text = {text: score for score, text in reversed(everything)}
        assert len({text for _, text in distinct}) == len(distinct) == min(10, len(best_of_text))
        assert_is_the_top(distinct, sorted(((s, t) for t, s in best_of_text.items()), reverse=True))


def test_a_list_holds_every_derivation_once():
    toy, source = make_toy(1, **UNPRUNED), Source("abca")
    everything = exhaustive_search(toy, source)
    [found] = lists_of(toy.decoder.decode([source], nbest=len(everything) + 10))
    assert sorted(text for _, text in found) == sorted(text for _, text in everything)


@pytest.mark.parametrize("beam", [1, 3, 30])
def test_features_times_weights_is_the_score_under_any_pruning(beam):
    decoder = make_toy(beam, models=3, translations=6, beam=beam, table_limit=4).decoder
    sentences = random_sentences(beam, 30, 20)
    decoded = decoder.decode(sentences, nbest=25)
    found, features = decoded.derivations, decoded.features()
    assert features @ decoder.weights == approx(found.scores, abs=1e-3)
    has_steps = np.diff(found.first_step) > 0
    summed = np.add.reduceat(decoded.features(by_step=True), found.first_step[:-1][has_steps])
    assert summed == approx(features[has_steps], abs=1e-4)
    for listed, [best] in zip(lists_of(decoded), lists_of(decoder.decode(sentences)), strict=True):
        assert listed[0] == best
        assert np.diff([score for score, _ in listed]).max(initial=0) < 1e-6


@pytest.mark.parametrize("nbest", [1, 50])
def test_results_depend_on_neither_threads_nor_neighbours(nbest):
    decoder = make_toy(5, models=2, translations=12, beam=3).decoder
    sentences = [*random_sentences(5, 150, 12), Source("abcd" * 30)]
    alone = [lists_of(decoder.decode([source], nbest, True))[0] for source in sentences]
    for threads in (1, 2, 5):
        lines = [" ".join(source.words) for source in sentences]
        batches = engine_of(decoder, threads).decode(
            lines, lambda batch, _: lists_of(batch), None, nbest, True
        )
        assert [listed for batch in batches for listed in batch] == alone
