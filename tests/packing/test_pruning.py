"""Pruning and quantising, with the sizes at which they start lowered to those of a toy corpus."""

from collections import defaultdict

import numpy as np
import pytest

import anubad
from anubad.model.manifest import Model
from anubad.packing.opening import open_model
from anubad_corpora.core.ragged import from_rows
from anubad_corpora.core.vocabulary import START, Vocabulary
from anubad_smt.lm import pruning as lm_pruning
from anubad_smt.lm.automaton import (
    compile_automaton,
    load_language_model,
    save_language_model,
    score_sentences,
)
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from anubad_smt.packing.language_model import pack_language_model, unpack_language_model
from anubad_smt.packing.table import pack_table, unpack_table
from anubad_smt.phrases import pruning
from anubad_smt.phrases.quantised import QuantisedEntries
from anubad_smt.phrases.table import load_table
from tests.models import SENTENCES, train, translate

WORDS = 12


@pytest.fixture
def text():
    random = np.random.default_rng(0)
    rows = [3 + random.zipf(1.5, random.integers(1, 9)) % (WORDS - 3) for _ in range(300)]
    return from_rows([row.tolist() for row in rows])


def table_path(folder):
    return Model.open(folder).stages["phrases"].folder / "phrases.bin"


def by_pair(table):
    """Each entry under its source and target phrase."""
    nodes = np.repeat(np.arange(len(table.keys)), np.diff(table.offsets))
    rows = zip(table.source_phrases(nodes).tolist(), table.entries[:], strict=True)
    return {(tuple(source), tuple(entry["target"])): entry for source, entry in rows}


def test_a_pruned_language_model_still_sums_to_one(text, monkeypatch):
    monkeypatch.setattr(lm_pruning, "FEWEST_NGRAMS", 1)
    whole = estimate(text, WORDS, LanguageModelSettings())
    orders = lm_pruning.prune_ngrams(whole, 0.3)
    sizes = [sum(len(order.word) for order in model[2:]) for model in (orders, whole)]
    assert 0.25 < sizes[0] / sizes[1] < 0.5 and len(orders[1].word) == len(whole[1].word)
    logs, backoffs, contexts = {}, {}, [()]
    for order in orders:
        ngrams = [(*contexts[c], w) for c, w in zip(order.context, order.word, strict=True)]
        assert all(n[1:] == contexts[s] for n, s in zip(ngrams, order.suffix, strict=True))
        logs |= zip(ngrams, order.probability, strict=True)
        backoffs |= zip(ngrams, order.backoff, strict=True)
        contexts = ngrams

    def log(ngram):
        return logs[ngram] if ngram in logs else backoffs.get(ngram[:-1], 0) + log(ngram[1:])

    for context in (ngram for ngram in logs if len(ngram) < len(orders)):
        total = sum(np.exp(log((*context, word))) for word in range(WORDS) if word != START)
        assert total == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("order", [1, 2, 5])
def test_a_packed_language_model_scores_within_its_rounding(text, order, tmp_path):
    model = compile_automaton(estimate(text, WORDS, LanguageModelSettings(order=order)))
    save_language_model(tmp_path / "lm", model, Vocabulary(list("abcdefghi")))
    unpack_language_model(pack_language_model(tmp_path / "lm"), tmp_path / "again")
    again, _ = load_language_model(tmp_path / "again")
    errors = abs(score_sentences(again, text) - score_sentences(model, text))
    assert (errors <= (text.lengths + 1) / 16 + 1e-4).all()


def test_a_packed_table_keeps_its_pairs_counts_and_links(trained_starter, tmp_path):
    unpack_table(pack_table(table_path(trained_starter)), tmp_path / "again")
    before, after = map(load_table, (table_path(trained_starter), tmp_path / "again"))
    assert (before.keys == after.keys).all() and (before.offsets == after.offsets).all()
    entries = after.entries[:]
    assert entries.dtype == before.entries.dtype
    for name in ("target", "counts", "links"):
        assert (entries[name] == before.entries[name]).all()
    for name in ("scores", "reordering"):
        assert abs(entries[name] - before.entries[name]).max() <= 1 / 4


def test_pruning_keeps_every_word_and_changes_no_entry(trained_starter, monkeypatch):
    whole = load_table(table_path(trained_starter))
    assert pruning.prune_table(whole, 0.1) is whole
    monkeypatch.setattr(pruning, "FEWEST_ENTRIES", 1)
    before, after = by_pair(whole), by_pair(pruning.prune_table(whole, 0.4))
    assert 0.39 < len(after) / len(before) < 0.5
    assert all(entry == before[pair] for pair, entry in after.items())
    of_words = defaultdict(list)
    for pair in (pair for pair in before if len(pair[0]) == 1):
        of_words[pair[0]].append(pair)
    best = (pair for pairs in of_words.values() for pair in pairs[: pruning.TRANSLATIONS_OF_A_WORD])
    assert all(pair in after for pair in best)


def test_training_and_packing_each_prune_a_large_table(toy_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "FEWEST_ENTRIES", 1)
    monkeypatch.setattr(lm_pruning, "FEWEST_NGRAMS", 1)
    whole = train("smt", toy_corpus, tmp_path / "whole", share_kept=1)
    pruned = train("smt", toy_corpus, tmp_path / "pruned", share_kept=0.4)
    packed = anubad.pack(pruned.folder, tmp_path / "m.anubad").path
    models = (whole, pruned, open_model(packed))
    tables = [load_table(model.stages["phrases"].folder / "phrases.bin") for model in models]
    sizes = [len(table.entries) / len(tables[0].entries) for table in tables]
    assert sizes == pytest.approx([1, 0.4, 0.3], abs=0.03)
    assert isinstance(tables[1].entries, QuantisedEntries)
    assert translate(pruned.folder, SENTENCES[:2]) == translate(whole.folder, SENTENCES[:2])
