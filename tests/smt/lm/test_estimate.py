import math
from collections import Counter

import numpy as np
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.vocabulary import START, Vocabulary
from anubad_smt.kernels import grouping
from anubad_smt.lm import kneser_ney
from anubad_smt.lm.automaton import compile_automaton, list_ngrams, score_sentences
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from tests.smt.lm import naive

TEXTS = {
    "one word": ["a"],
    "one sentence": ["we eat rice"] * 3,
    "mostly empty": ["", "a b", ""],
    "small": naive.toy_text(12, 5),
    "larger": naive.toy_text(300, 200),
}


def train(lines, threads=1, **settings):
    words = Vocabulary()
    text = words.add(lines)
    return estimate(text, words.size, LanguageModelSettings(**settings), threads), words


def score(orders, words, lines):
    sentences = words.encode([line.split() for line in lines])
    return score_sentences(compile_automaton(orders), sentences)


@pytest.mark.parametrize("order", [1, 2, 3, 5, 6])
@pytest.mark.parametrize("lines", TEXTS.values(), ids=TEXTS)
def test_kneser_ney_equals_its_definition(lines, order):
    queries = [*lines[:20], *naive.toy_text(30, 300, seed=1), "rice we eat", ""]
    oracle = naive.KneserNey(lines, order)
    expected = [naive.log_probability(oracle, line) for line in queries]
    assert score(*train(lines, order=order), queries) == pytest.approx(expected, rel=1e-5)


def test_the_larger_text_needs_no_fallback_discounts():
    assert [0, 0.5, 1, 1.5] not in naive.KneserNey(TEXTS["larger"], 3).discounts


@pytest.mark.parametrize(
    "settings", [{"order": 1}, {"order": 3}, {"order": 6}, {"smoothing": "add-one"}]
)
@pytest.mark.parametrize("lines", TEXTS.values(), ids=TEXTS)
def test_every_context_sums_to_one(lines, settings):
    orders, words = train(lines, **settings)
    table = np.ones((1, words.size))  # [context, word]
    suffix, backoff = [0], np.zeros(1)
    for order in orders:
        table = table[suffix] * np.exp(backoff)[:, None]
        table[order.context, order.word] = np.exp(order.probability)
        assert np.delete(table, START, axis=1).sum(axis=1) == pytest.approx(1, abs=1e-5)
        suffix, backoff = order.suffix, order.backoff


def test_add_one_is_the_papers_equation_9():
    lines, queries = TEXTS["small"], naive.toy_text(30, 8, seed=1)
    bigrams = Counter(step for line in lines for step in naive.predictions(line, 2))
    contexts = Counter(context for context, _ in bigrams.elements())
    types = len({word for _, word in bigrams}) + 1  # the unknown word is one more

    def log_probability(context, word):
        return math.log((bigrams[context, word] + 1) / (contexts[context] + types))

    expected = [sum(log_probability(*step) for step in naive.predictions(q, 2)) for q in queries]
    assert score(*train(lines, smoothing="add-one"), queries) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("order", [1, 2, 6])
@pytest.mark.parametrize("lines", TEXTS.values(), ids=TEXTS)
def test_an_automaton_lists_the_ngrams_that_made_it(lines, order):
    orders, words = train(lines, order=order)
    model = compile_automaton(orders)
    listed = list_ngrams(model)
    assert score(listed, words, lines).tolist() == score(orders, words, lines).tolist()
    for ours, theirs in zip(listed, orders, strict=False):
        assert sorted(zip(*ours, strict=True)) == sorted(zip(*theirs, strict=True))
    best = [
        max(o.probability[o.word == w].max(initial=-99) for o in orders) for w in range(words.size)
    ]
    assert model.best.tolist() == best


def test_threads_and_shards_change_nothing(monkeypatch):
    def model(threads):
        orders, _ = train(TEXTS["larger"], threads)
        return [array.tobytes() for array in compile_automaton(orders, threads)]

    whole = model(1)
    monkeypatch.setattr(kneser_ney, "_NGRAMS_AT_ONCE", 50)
    monkeypatch.setattr(grouping, "_ITEMS_AT_ONCE", 50)
    assert model(2) == model(5) == whole


@pytest.mark.parametrize("bad", [{"order": 0}, {"order": 7}, {"smoothing": "witten-bell"}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(AnubadError):
        LanguageModelSettings(**bad)
