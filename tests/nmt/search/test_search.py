import math
import random
from itertools import product

import numpy as np
import pytest
import torch

from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import EMPTY, END, SYMBOLS
from anubad_nmt.network.loss import log_probabilities
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.beam import BeamSearch, best_continuations
from anubad_nmt.search.repetition import PERIODS, most_copies
from anubad_nmt.search.scoring import score_tokens
from tests.nmt import toy


def full_score(model, example, ids):
    target = np.array([*ids, END], np.int32)
    return float(log_probabilities(model, [example._replace(target=target)]).mean())


@pytest.mark.parametrize("system", toy.SYSTEMS)
@pytest.mark.parametrize("beam", [1, 4])
def test_cached_search_scores_as_a_full_pass_does_alone_or_in_a_batch(system, beam):
    model = toy.random_network(vocabulary=150, **system)
    examples = toy.random_examples(model.config, 8, longest=7)
    search = BeamSearch(model, beam)
    for example, best in zip(examples, search(examples), strict=True):
        assert best.score == pytest.approx(full_score(model, example, best.ids), abs=1e-4)
        assert search([example])[0].ids.tolist() == best.ids.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_equals_exhaustive_search(seed):
    model = toy.random_network(vocabulary=SYMBOLS + 3, seed=seed)
    example = compose(model.config, SYMBOLS + np.arange(3, dtype=np.int32), EMPTY)
    allowed = [ids for ids in product(range(SYMBOLS, SYMBOLS + 3), repeat=3) if len(set(ids)) > 1]
    (best,) = BeamSearch(model, beam=27)([example], fixed_length=3)
    assert tuple(best.ids) == max(allowed, key=lambda ids: full_score(model, example, ids))


def test_the_pointer_writes_subwords_that_the_output_layer_lacks():
    config = toy.random_network(**toy.POINTER, reads_draft=True).config
    model, draft = Transformer(config, torch.arange(20)), np.int32([35, 15, 31, 35, 38])
    with torch.no_grad():  # it follows the draft
        model.pointer.bias[:] = torch.tensor([0, 0, 0, -50, 50, -100, 0, -50, 20])
    example = compose(config, np.int32([16, 17]), np.int32([33]), draft=draft)
    (best,) = BeamSearch(model, 2)([example])
    assert best.ids.tolist() == draft.tolist()


def test_falling_short_of_the_draft_lowers_the_score():
    model = toy.random_network(**toy.POINTER, reads_draft=True)
    with torch.no_grad():  # it would like to end at once
        model.decoder_norm.bias += 5 * model.embedding[END]
    example = compose(model.config, np.int32([16]), EMPTY, draft=np.int32([20, 21] * 4))
    short = [one for one in BeamSearch(model, 4).ranked([example], 4)[0] if 0 < len(one.ids) < 8]
    assert short
    for found in short:
        cost = 0.5 * (8 - len(found.ids)) / (len(found.ids) + 1)
        assert found.score == pytest.approx(full_score(model, example, found.ids) - cost, abs=1e-3)


def uncovered(prior, source, ids):
    total = 0.0
    for subword in source.tolist():
        table = zip(prior.targets[subword].tolist(), prior.chances[subword].tolist(), strict=True)
        evidence = [(y, math.log(1 + t / (float(prior.rates[y]) + 0.001))) for y, t in table]
        total += max(e for _, e in evidence) - max((e for y, e in evidence if y in ids), default=0)
    return total


@pytest.mark.parametrize("system", [toy.SYSTEMS[0], toy.SYSTEMS[2], toy.POINTER])
def test_with_coverage_a_translation_pays_for_the_source_words_that_it_leaves_out(system):
    model = toy.random_network(**system)
    draw = np.random.default_rng(0)
    sources, contexts = draw.integers(SYMBOLS, 40, (2, 8, 4), dtype=np.int32)
    examples = [compose(model.config, *pair) for pair in zip(sources, contexts, strict=True)]
    found = BeamSearch(model, 4, coverage=2.0)(examples)
    costs = [uncovered(model.lexical_prior, s, f.ids) for s, f in zip(sources, found, strict=True)]
    assert max(costs) > 0.1
    for example, best, cost in zip(examples, found, costs, strict=True):
        whole = full_score(model, example, best.ids) * (len(best.ids) + 1)
        assert best.score == pytest.approx(whole - 2.0 * cost, abs=1e-3)


def test_a_network_without_a_lexical_prior_searches_as_if_there_were_no_coverage():
    model = toy.random_network()
    examples = toy.random_examples(model.config, 8, longest=7)
    plain, covered = (BeamSearch(model, 3, coverage=weight)(examples) for weight in (0, 2))
    assert [one.score for one in plain] == [one.score for one in covered]


def test_grouped_selection_equals_top_k():
    torch.manual_seed(0)
    scores, steps = torch.randn(7, 5), torch.randn(7, 5, 384)
    best, parents, tokens = best_continuations(scores, steps, 5)
    expected = (scores[:, :, None] + steps).flatten(1).topk(5)
    assert torch.equal(best, expected.values)
    assert torch.equal(parents * 384 + tokens, expected.indices)


def copies_by_definition(ids):
    return max(
        copies
        for start, period, copies in product(range(len(ids)), range(1, PERIODS + 1), range(1, 13))
        if ids[start : start + period * copies] == ids[start : start + period] * copies
    )


def test_most_copies_equals_its_definition():
    draw = random.Random(0)
    for _ in range(60):
        ids = draw.choices(range(3), k=draw.randint(1, 12))
        assert most_copies(np.array(ids)) == copies_by_definition(ids)


def test_a_model_that_loops_is_stopped_unless_the_source_repeats_too():
    model = toy.random_network()
    with torch.no_grad():  # it always wants token 29, and never the end
        model.decoder_norm.weight.zero_()
        model.decoder_norm.bias.copy_(9 * model.embedding[29] - model.embedding[END])
    sources = [5], [5, 6, 7, 8, 10, 11, 12, 13], [5, 5, 5, 5]
    examples = [compose(model.config, 20 + np.array(ids, np.int32), EMPTY) for ids in sources]
    short, long, repeating = BeamSearch(model, beam=3)(examples)
    assert (len(short.ids), short.truncated) == (8, True)
    assert len(long.ids) == 22
    assert [most_copies(best.ids) for best in (short, long, repeating)] == [2, 2, 4]


@pytest.mark.parametrize("system", toy.SYSTEMS)
def test_prefix_trees_score_as_separate_passes_do(system):
    model, draw = toy.random_network(**system), np.random.default_rng(0)
    examples = [
        example._replace(
            target=np.array([*draw.integers(20, 23, draw.integers(12)), END], np.int32)
        )
        for example in toy.random_examples(model.config, 3)
        for _ in range(70)
    ]
    scores = np.concatenate(score_tokens(model, examples))
    assert scores == pytest.approx(log_probabilities(model, examples).numpy(), abs=1e-4)
