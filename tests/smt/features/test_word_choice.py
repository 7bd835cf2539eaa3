"""The choice network against plain numpy, and its features against their definition."""

import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.ragged import from_rows
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.deletion import MOST_DELETED
from anubad_smt.decode.derivation import describe
from anubad_smt.decode.options import ExtraOption, Source
from anubad_smt.features.windows import Symbols
from anubad_smt.features.word_choice import network
from anubad_smt.features.word_choice.feature import LIKELY_NULL, word_choice_feature
from anubad_smt.features.word_choice.model import (
    NOTHING,
    WINDOW,
    ChoiceModel,
    load_choice_model,
    save_choice_model,
    train_choice_model,
)
from anubad_smt.features.word_choice.network import HIDDEN, ChoiceNetwork, Examples
from tests.smt.decode import toy

WEIGHTS = np.array([0.5, 0.3, 0.4])


def test_a_training_step_follows_the_gradient_of_the_loss():
    draw = np.random.default_rng(0)
    after = ChoiceNetwork(*draw.standard_normal((2, 9, HIDDEN), np.float32) / 5)
    before = ChoiceNetwork(*(part.astype(float) for part in after))
    window, target_features = np.int32([1, 4, 4, 7]), draw.integers(0, 9, (4, 3), np.int32)

    def loss(net):
        scores = net.target[target_features].sum(axis=1) @ np.maximum(
            net.source[window].sum(axis=0), 0
        )
        return np.logaddexp(0, -scores[2]) + np.logaddexp(0, scores[[0, 3]]).mean()

    # Sums this large make Adagrad plain gradient descent.
    squares = ChoiceNetwork(*np.full((2, 9, 1), 1e4, np.float32))
    examples = Examples(window[None], np.int32([[2, 0, 3]]), target_features)
    found = network.train_examples(
        after, squares, examples, 0.05, np.empty((4, HIDDEN), np.float32)
    )
    assert found == approx(start := loss(before), abs=0.02)
    for part, moved in zip(before, after, strict=True):
        for at in np.ndindex(9, 8):
            slope = (part[at] - moved[at]) * 100 / 0.05
            part[at] += 1e-6
            assert slope == approx((loss(before) - start) / 1e-6, abs=0.01)
            part[at] -= 1e-6


def test_it_learns_an_ending_from_a_preposition_that_has_no_word_of_its_own(tmp_path):
    rng, nouns, endings = random.Random(0), ["cat", "dog", "hen"], {"of": "or", "in": "ot"}
    choices = [(rng.choice(list(endings)), rng.choice(nouns)) for _ in range(2000)]
    bitext = encode_bitext(
        [f"{before} {noun}" for before, noun in choices],
        [noun + endings[before] for before, noun in choices],
    )
    model, loss = train_choice_model(bitext, from_rows([[1 << 16]] * 2000), np.ones(2000))
    assert loss < 2 * np.log(2) - 0.1
    save_choice_model(tmp_path / "choice.bin", model)
    words = ["of", "dog", "in", "dog", "yak"]
    contexts = load_choice_model(tmp_path / "choice.bin").read(words, np.array([0, 2, 4, 5]))
    scores = (
        contexts.states @ contexts.vectors[[bitext.target_words[w] for w in ("dogor", "dogot")]].T
    )
    # Either form has half of the word's occurrences, and all of those after its preposition.
    assert [scores[1, 0], scores[3, 1]] == approx([np.log(2)] * 2, abs=0.25)
    assert max(scores[1, 1], scores[3, 0]) < -1
    assert np.exp(contexts.null_scores[:4]) == approx([1, 0, 1, 0], abs=0.01)
    assert contexts.is_common.tolist() == [True] * 4 + [False]


def toy_with_choices(seed, **settings):
    """A plain toy whose phrases have links, a random choice model, and a decoder with both."""
    plain, rng, draw = toy.make_toy(seed, **settings), random.Random(seed), np.random.default_rng(0)

    def linked(source, one):
        cells = [(i, j) for i in range(len(source)) for j in range(len(one.target))]
        return one._replace(links=tuple(rng.sample(cells, min(len(cells), rng.randint(1, 3)))))

    phrases = {s: [linked(s, one) for one in ones] for s, ones in plain.phrases.items()}
    plain = toy.Toy(phrases, replace(plain.decoder, table=toy.table_of(phrases)))
    symbols = Symbols(Vocabulary(toy.SOURCE_WORDS), np.arange(7, dtype=np.int32) % 3)
    choice = ChoiceModel(
        symbols,
        draw.standard_normal((symbols.count_features(WINDOW), HIDDEN), np.float32) / 8,
        np.log(np.float32([0.9, 1, 1, 0.9, 0.4, 0.3, 0.01])),
        np.arange(7) >= 3,
        draw.standard_normal((plain.decoder.target_words.size, HIDDEN), np.float32) / 4,
    )
    return plain, choice, toy.with_feature(plain.decoder, word_choice_feature(choice), WEIGHTS)


def options_in_context(plain, choice, source):
    """The score of the choice features for each (start, stop, translation), deletions included."""
    size = len(source.words)
    states, null_scores, is_common, vectors = choice.read(source.words, np.array([0, size]))
    forced = {at for s in source.extra_options if s.is_forced for at in range(s.start, s.stop)}
    scores = {}
    for start, stop, one in toy.options_of(plain, source):
        features = np.zeros(3)
        for at in range(start, stop if one.links else start):
            last = max((j for i, j in one.links if start + i == at), default=None)
            word = NOTHING if last is None else plain.decoder.target_words[one.target[last]]
            features += [states[at] @ vectors[word], null_scores[at] * (last is None), 0]
        scores[start, stop, one] = features @ WEIGHTS
        for at in range(start - 1, max(-1, start - 1 - MOST_DELETED), -1):
            null_context = states[at] @ vectors[NOTHING]
            if (
                {at, start} & forced
                or not is_common[at]
                or null_context + null_scores[at] <= LIKELY_NULL
            ):
                break
            features += [null_context, null_scores[at], 1]
            scores[at, stop, one] = features @ WEIGHTS
    return scores


@pytest.mark.parametrize("seed", range(4))
def test_the_search_scores_each_option_in_its_own_context(seed):
    plain, choice, decoder = toy_with_choices(seed, distortion_limit=seed + 1, **toy.UNPRUNED)
    term = ExtraOption(1, 2, ["term"], [0.0, 0.0], "forced", is_forced=True)
    sentences = [*toy.random_sentences(seed, 10, 4), Source("aaab", [term])]
    decoded = decoder.decode(sentences, nbest=8)
    assert decoded.features() @ decoder.weights == approx(decoded.derivations.scores, abs=1e-3)
    assert decoded.features()[:, -1].any()
    for source, found in zip(sentences, toy.lists_of(decoded), strict=True):
        options = options_in_context(plain, choice, source)
        scores = [
            toy.features_of(plain.decoder, steps) @ plain.decoder.weights
            + sum(map(options.get, steps))
            for steps in toy.derivations(list(options), set(range(len(source.words))), seed + 1)
        ]
        assert [score for score, _ in found] == approx(sorted(scores, reverse=True)[:8], abs=1e-3)


def test_a_deleted_word_belongs_to_its_phrase_but_has_no_link():
    *_, decoder = toy_with_choices(0, beam=5)
    decoder.weights[-1] = 20
    sentences = toy.random_sentences(0, 40, 9)
    decoded = decoder.decode(sentences)
    assert toy.lists_of(decoded) == [toy.lists_of(decoder.decode([s]))[0] for s in sentences]
    deleted = 0
    for [found] in describe(decoded, [range(len(s.words)) for s in sentences]):
        for phrase in found.phrases:
            deleted += (count := int(phrase.features["word_choice"][2]))
            assert phrase.tokens == list(range(*phrase.span))
            assert {token for token, _ in phrase.links} <= set(phrase.tokens[count:])
    assert deleted > 10
