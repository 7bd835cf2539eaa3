import random

import numpy as np
import pytest

from anubad.engines import ctx_nmt
from anubad_corpora.core.engine import Request, Term, best_texts
from anubad_nmt.data.placeholder_pairs import find_word_pairs, with_placeholders
from anubad_nmt.data.subwords import FIRST_PLACEHOLDER, SYMBOLS, Subwords
from anubad_nmt.engine import NeuralEngine
from anubad_nmt.settings import NeuralSettings
from tests.nmt import toy

SOURCE, TARGET, _ = toy.make_set(40, seed=7)
OPENINGS = [[source] for source in SOURCE[::5]]


@pytest.fixture(scope="module")
def engine(trained):
    return ctx_nmt.load(trained[0], threads=1)


def test_word_pairs_are_translations_and_take_the_same_placeholder():
    subwords = Subwords.learn(SOURCE + TARGET, merges=20)
    source, target = subwords.encode(SOURCE), subwords.encode(TARGET)
    draw, replaced = np.random.default_rng(0), 0
    for line, word_pairs in enumerate(find_word_pairs(source, target, subwords)):
        for a, b, c, d in word_pairs.reshape(-1, 4):
            word, translation = (
                subwords.decode(source[line][a:b]),
                subwords.decode(target[line][c:d]),
            )
            assert translation in (word[::-1], f"{word}o", f"{word}a", "nu")
        pair = with_placeholders(source[line], target[line], word_pairs, draw)
        placeholders = [sorted(ids[(ids >= FIRST_PLACEHOLDER) & (ids < SYMBOLS)]) for ids in pair]
        assert placeholders[0] == placeholders[1] == sorted(set(placeholders[0]))
        replaced += len(placeholders[0])
    assert replaced > len(SOURCE)


def test_a_term_takes_the_place_of_its_words_translation(engine):
    outputs = best_texts(engine, Request(OPENINGS, terms=[[Term(3, 4, "এই দৰে")]] * len(OPENINGS)))
    expected = [" ".join([*t.split()[:2], "এই দৰে", t.split()[3]]) for t in TARGET[::5]]
    assert sum(map(str.__eq__, outputs, expected)) >= 0.8 * len(expected)


@pytest.mark.parametrize("system", toy.SYSTEMS)
def test_even_an_untrained_network_writes_each_term_once_and_links_it(system):
    subwords = Subwords.learn(SOURCE, merges=50)
    network = toy.random_network(len(subwords), longest_source=12, **system)
    engine, draw = NeuralEngine(network, subwords, NeuralSettings(beam=2)), random.Random(0)
    sources = [" ".join(SOURCE[:lines]) for lines in (1, 2, 6)]
    terms = [
        [
            Term(start, start + draw.randint(1, 2), f"«{start}»")
            for start in range(0, len(source.split()), 2)
        ]
        for source in sources
    ]
    lists = engine.translate(Request([sources], terms=terms, nbest=3, with_links=True))
    for listed, wanted in zip(lists, terms, strict=True):
        for start, stop, target in wanted:
            assert all(one.text.split().count(target) == 1 for one in listed)
            (word,) = (word for word in listed[0].words if word.text == target)
            assert word.links == list(range(start, stop))


def test_links_and_other_translations_leave_the_text_alone(engine):
    lists = engine.translate(Request(OPENINGS, nbest=3, with_links=True))
    assert [listed[0].text for listed in lists] == best_texts(engine, Request(OPENINGS))
    for listed in lists:
        assert [len(word.links) for word in listed[0].words] == [1] * len(listed[0].text.split())
        assert 2 <= len({one.text for one in listed}) == len(listed) <= 3


def test_words_link_to_the_words_that_they_translate(engine):
    """The target swaps the source's last two words."""
    found = [one.words for (one,) in engine.translate(Request(OPENINGS, with_links=True))]
    links = [{(at, to) for to, word in enumerate(words) for at in word.links} for words in found]
    assert np.mean([link in some for some in links for link in ((1, 1), (3, 2), (2, 3))]) >= 0.8


def test_a_given_translation_is_the_next_sentences_context(engine):
    for noun, pronoun in (("cato", "il"), ("doga", "ela")):
        given = f"nu sees won {noun}"
        (first,), (second,) = engine.translate(Request([SOURCE[:2]], given={0: given}))
        assert (first.text, second.context, second.text.split()[0]) == (given, given, pronoun)
