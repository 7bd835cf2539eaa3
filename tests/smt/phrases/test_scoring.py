"""The phrase table against its definitions, worked out by brute force on random corpora."""

import math
from collections import Counter

import numpy as np
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_smt.kernels import spill
from anubad_smt.phrases import buckets
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.phrases.table import (
    DIRECT_LEXICAL,
    DIRECT_PHRASE,
    INVERSE_LEXICAL,
    INVERSE_PHRASE,
)
from tests.smt.phrases.naive import (
    instances_by_pair,
    lexical_weight,
    word_counts,
)
from tests.smt.phrases.toy import built, encode, random_corpus


@pytest.mark.parametrize("smoothing", ["none", "kneser-ney"])
def test_counts_and_probabilities(tmp_path, smoothing):
    corpus = random_corpus(4)
    counts = {pair: len(seen) for pair, seen in instances_by_pair(corpus, 3).items()}
    table = built(tmp_path, corpus, longest=3, smoothing=smoothing)
    assert table.keys() == counts.keys()
    counts_of_counts = Counter(counts.values())
    discount = counts_of_counts[1] / (counts_of_counts[1] + 2 * counts_of_counts[2])
    if smoothing == "none":
        discount = 0
    for pair, entry in table.items():
        source, target = (
            [count for other, count in counts.items() if other[side] == pair[side]]
            for side in range(2)
        )
        assert entry["counts"].tolist() == [sum(target), sum(source), counts[pair]]
        joint = counts[pair] - discount + discount * len(source) * len(target) / len(counts)
        expected = [joint / sum(target), joint / sum(source)]
        assert np.exp(entry["scores"][[INVERSE_PHRASE, DIRECT_PHRASE]]) == pytest.approx(
            expected, rel=1e-5
        )


def test_lexical_weights_use_the_commonest_links_and_break_ties_as_moses_does(tmp_path):
    corpus = random_corpus(6, 150)
    direct = word_counts(corpus)
    inverse = Counter({pair[::-1]: count for pair, count in direct.items()})
    table = built(tmp_path, corpus, longest=3)

    def commonest(patterns, size):
        def rank(links):
            return patterns.count(links), [sorted(i for i, j in links if j == at) for at in size]

        return max(patterns, key=rank)

    contested = 0
    for (source, target), seen in instances_by_pair(corpus, 3).items():
        patterns = [instance[0] for instance in seen]
        contested += len(set(patterns)) > 1
        links = commonest(patterns, range(len(target)))
        flipped = commonest([{(j, i) for i, j in p} for p in patterns], range(len(source)))
        entry = table[source, target]
        assert set(list_links(int(entry["links"]))) == links
        expected = (
            math.log(lexical_weight(inverse, target, source, flipped)),
            math.log(lexical_weight(direct, source, target, links)),
        )
        assert entry["scores"][[INVERSE_LEXICAL, DIRECT_LEXICAL]] == pytest.approx(
            expected, abs=1e-4
        )
    assert contested > 10


def test_keeping_a_few_leaves_each_phrases_first_translations_unchanged(tmp_path):
    corpus = random_corpus(7)
    everything, kept = (built(tmp_path, corpus, longest=3, keep=keep) for keep in (0, 2))
    places, expected = Counter(), {}
    for pair, entry in everything.items():
        places[pair[0]] += 1
        if places[pair[0]] <= 2:
            expected[pair] = entry
    assert kept == expected
    assert len(kept) < len(everything)


def test_threads_buckets_and_the_disk_do_not_change_the_file(tmp_path, monkeypatch):
    bitext, links = encode(random_corpus(8, 1000))
    weights = np.random.default_rng(0).random(1000, np.float32)
    build_table(tmp_path / "one", bitext, links, PhraseSettings(), 1, weights)
    monkeypatch.setattr(buckets, "_WORDS_AT_ONCE", 500)
    monkeypatch.setattr(buckets, "_NGRAMS_IN_A_BUCKET", 700)
    monkeypatch.setattr(spill, "IN_MEMORY", 100_000)
    build_table(tmp_path / "three", bitext, links, PhraseSettings(), 3, weights)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


@pytest.mark.parametrize("corpus", [[("a", "X", set())], [("", "", set())]])
def test_a_corpus_without_links_gives_an_empty_table(tmp_path, corpus):
    assert built(tmp_path, corpus) == {}


@pytest.mark.parametrize("wrong", [{"longest": 9}, {"smoothing": "good-turing"}, {"keep": -1}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(AnubadError):
        PhraseSettings(**wrong)
