"""The phrase table against its definitions, worked out by brute force on random corpora."""

import math
import random
from collections import Counter, defaultdict
from itertools import combinations, product

import numpy as np
import pytest

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import from_rows
from anubad_smt.phrases import scoring
from anubad_smt.phrases.extract import extract_instances
from anubad_smt.phrases.indexed_links import index_links
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.phrases.scoring import PhraseSettings, build_table
from anubad_smt.phrases.table import load_table, unpad

MONOTONE, SWAP, DISCONTINUOUS = range(3)


def random_corpus(seed, size=60):
    """(source words, target words, links). Few words, so that pairs repeat with other links."""
    rng = random.Random(seed)
    corpus = []
    for _ in range(size):
        source, target = (rng.choices(words, k=rng.randint(0, 9)) for words in ("abc", "XYZ"))
        cells = product(range(len(source)), range(len(target)))
        links = {(i, j) for i, j in cells if rng.random() < (0.45 if i == j else 0.07)}
        corpus.append((source, target, links))
    return corpus


def encode(corpus):
    bitext = encode_bitext(*([" ".join(pair[side]) for pair in corpus] for side in range(2)))
    return bitext, from_rows([sorted(i << 16 | j for i, j in pair[2]) for pair in corpus])


def consistent_spans(source, target, links, longest):
    spans = [
        [range(a, b) for a, b in combinations(range(len(side) + 1), 2) if b - a <= longest]
        for side in (source, target)
    ]
    for across, down in product(*spans):
        ends_inside = {(i in across) + (j in down) for i, j in links}
        if 2 in ends_inside and 1 not in ends_inside:
            yield across, down


def orientations(source, target, links, across, down):
    links = links | {(-1, -1), (len(source), len(target))}

    def judge(straight, crossed):
        found = straight in links, crossed in links
        return {(True, False): MONOTONE, (False, True): SWAP}.get(found, DISCONTINUOUS)

    left, right, above, below = across.start - 1, across.stop, down.start - 1, down.stop
    return judge((left, above), (right, above)), judge((right, below), (left, below))


def instances_by_pair(corpus, longest):
    """(source phrase, target phrase) -> a list of (inner links, backward, forward)."""
    pairs = defaultdict(list)
    for source, target, links in corpus:
        for across, down in consistent_spans(source, target, links, longest):
            inner = frozenset((i - across[0], j - down[0]) for i, j in links if i in across)
            pair = tuple(source[i] for i in across), tuple(target[j] for j in down)
            pairs[pair].append((inner, *orientations(source, target, links, across, down)))
    return pairs


def word_counts(corpus):
    """How often each two words are linked. An unlinked word is linked to None."""
    counts = Counter()
    for source, target, links in corpus:
        counts.update((source[i], target[j]) for i, j in links)
        counts.update((w, None) for i, w in enumerate(source) if all(i != a for a, _ in links))
        counts.update((None, w) for j, w in enumerate(target) if all(j != b for _, b in links))
    return counts


def lexical_weight(counts, given, words, links):
    def probability(condition, word):
        return counts[condition, word] / sum(n for (c, _), n in counts.items() if c == condition)

    weight = 1.0
    for j, word in enumerate(words):
        conditions = [given[i] for i, other in links if other == j] or [None]
        weight *= sum(probability(c, word) for c in conditions) / len(conditions)
    return weight


def built(tmp_path, corpus, **settings):
    """(source phrase, target phrase) -> entry, in the table's order."""
    path = tmp_path / "-".join(["table", *map(str, settings.values())])
    build_table(path, *encode(corpus), PhraseSettings(**settings))
    table = load_table(path)
    nodes = np.repeat(np.arange(len(table.keys)), np.diff(table.offsets))
    sources = map(table.source_words.decode, table.source_phrases(nodes).tolist())
    targets = map(table.target_words.decode, unpad(table.entries["target"]).tolist())
    pairs = [(tuple(s.split()), tuple(t.split())) for s, t in zip(sources, targets, strict=True)]
    assert len(set(pairs)) == len(pairs)
    return dict(zip(pairs, table.entries, strict=True))


@pytest.mark.parametrize("longest", [1, 3, 8])
def test_extraction_and_orientations_equal_their_definitions(longest):
    corpus = random_corpus(longest)
    bitext, links = encode(corpus)
    expected = [
        (at + across[0], to + down[0], len(across), len(down), *orientations(*pair, across, down))
        for pair, at, to in zip(corpus, bitext.source.offsets, bitext.target.offsets, strict=False)
        for across, down in consistent_spans(*pair, longest)
    ]
    found = extract_instances(index_links(bitext, links), longest, 1).tolist()
    assert sorted(found) == sorted(expected)
    assert {turn for instance in expected for turn in instance[4:]} == {0, 1, 2}


@pytest.mark.parametrize("smoothing", ["none", "kneser-ney"])
def test_counts_and_probabilities(tmp_path, smoothing):
    corpus = random_corpus(4)
    counts = {pair: len(seen) for pair, seen in instances_by_pair(corpus, 3).items()}
    table = built(tmp_path, corpus, longest=3, smoothing=smoothing)
    assert table.keys() == counts.keys()
    counts_of_counts = Counter(counts.values())
    discount = counts_of_counts[1] / (counts_of_counts[1] + 2 * counts_of_counts[2])
    discount *= smoothing == "kneser-ney"
    for pair, entry in table.items():
        source, target = (
            [count for other, count in counts.items() if other[side] == pair[side]]
            for side in range(2)
        )
        assert entry["counts"].tolist() == [sum(target), sum(source), counts[pair]]
        joint = counts[pair] - discount + discount * len(source) * len(target) / len(counts)
        expected = [joint / sum(target), joint / sum(source)]
        assert np.exp(entry["scores"][[0, 2]]) == pytest.approx(expected, rel=1e-5)


def test_reordering_scores_are_smoothed_shares(tmp_path):
    corpus = random_corpus(5)
    table = built(tmp_path, corpus, longest=3)
    for pair, seen in instances_by_pair(corpus, 3).items():
        expected = [
            (sum(instance[direction] == turn for instance in seen) + 0.5) / (len(seen) + 1.5)
            for direction, turn in product((1, 2), range(3))
        ]
        assert np.exp(table[pair]["reordering"]) == pytest.approx(expected, rel=1e-5)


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
        assert entry["scores"][[1, 3]] == pytest.approx(expected, abs=1e-4)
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


def test_threads_and_shards_do_not_change_the_file(tmp_path, monkeypatch):
    bitext, links = encode(random_corpus(8, 1000) * 20)  # enough words for several shards
    build_table(tmp_path / "one", bitext, links, PhraseSettings(), 1)
    monkeypatch.setattr(scoring, "_PAIRS_AT_ONCE", 100)
    build_table(tmp_path / "three", bitext, links, PhraseSettings(), 3)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


@pytest.mark.parametrize("corpus", [[("a", "X", set())], [("", "", set())]])
def test_a_corpus_without_links_gives_an_empty_table(tmp_path, corpus):
    assert built(tmp_path, corpus) == {}


@pytest.mark.parametrize("wrong", [{"longest": 9}, {"smoothing": "good-turing"}, {"keep": -1}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(AnubadError):
        PhraseSettings(**wrong)
