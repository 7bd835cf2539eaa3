"""Transliteration: mining against enumeration, and a made-up cipher learned end to end."""

import random
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.ragged import from_rows
from anubad_smt.transliteration.mining import NO_LETTER, expect_steps, linked_words, mine
from anubad_smt.transliteration.transliterator import Transliterator, script_of
from anubad_smt.unknown.training import train_transliterator

CIPHER = str.maketrans("abdegiklmnoprstu", "абдегиклмнопрсту")


def made_up_words(seed, count):
    rng = random.Random(seed)
    syllables = [c + v for c in "bdgklmnprst" for v in "aeiou"]
    return ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(count)]


def alignments(source, target):
    """Every way to write the two words together, as lists of steps."""
    if not source and not target:
        yield []
    for down, right in ((1, 0), (0, 1), (1, 1)):
        if down <= len(source) and right <= len(target):
            step = source[0] if down else NO_LETTER, target[0] if right else NO_LETTER
            yield from ([step, *rest] for rest in alignments(source[down:], target[right:]))


@pytest.mark.parametrize("seed", range(3))
def test_forward_backward_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    steps, rival = rng.random((5, 5)) + 0.2, rng.random(6)
    sides = [[rng.integers(1, 5, rng.integers(1, 5)).tolist() for _ in rival] for _ in range(2)]
    posteriors, counts = np.zeros(6), np.zeros((5, 5))
    expect_steps(*map(from_rows, sides), steps, rival, np.zeros((2, 6, 6)), posteriors, counts)
    expected = np.zeros((5, 5))
    for pair, words in enumerate(zip(*sides, strict=True)):
        paths = [(path, np.prod([steps[step] for step in path])) for path in alignments(*words)]
        total = sum(mass for _, mass in paths)
        assert posteriors[pair] == approx(total / (total + rival[pair]))
        for path, mass in paths:
            for step, times in Counter(path).items():
                expected[step] += times * mass / (total + rival[pair])
    assert counts == approx(expected)


def test_a_few_transliterations_are_found_among_many_translations():
    real = [(word, word.translate(CIPHER)) for word in made_up_words(0, 200)]
    noise = zip(made_up_words(1, 1000), made_up_words(2, 1000), strict=True)
    chances = mine([*real, *((word, other.translate(CIPHER)) for word, other in noise)])
    assert np.mean(chances[:200] > 0.5) > 0.95
    # Consonants and vowels alternate in all these words, so some resemble each other by chance.
    assert np.mean(chances[200:] > 0.5) < 0.2


def test_only_plain_words_linked_one_to_one_across_scripts_are_candidates():
    bitext = encode_bitext(["ram zx9 tea big cat html"], ["рам зх9 чай кот кошка html"])
    links = from_rows([[0, 1 << 16 | 1, 2 << 16 | 2, 3 << 16 | 3, 4 << 16 | 3, 5 << 16 | 5]])
    assert sorted(linked_words(bitext, links)) == [("ram", "рам"), ("tea", "чай")]
    assert (
        linked_words(encode_bitext(["le chat"], ["the cat"]), from_rows([[0, 1 << 16 | 1]])) == []
    )


@pytest.mark.parametrize("code", ["ZX9", "userName", "%s", "{0}", "a_b", "a.com", "12", "x"])
def test_a_code_has_no_script(code):
    assert script_of(code) is None


def test_the_transliterator_writes_new_words_and_declines_unknown_letters(tmp_path):
    pairs = [(word, word.translate(CIPHER)) for word in made_up_words(0, 300)]
    transliterator = Transliterator(
        tmp_path, **train_transliterator(tmp_path, pairs, [t for _, t in pairs], 1)
    )
    words = made_up_words(9, 20)
    assert [best[0][0] for best in transliterator.transliterate(words)] == [
        w.translate(CIPHER) for w in words
    ]
    assert transliterator.transliterate(["baçu"]) == [[]]
    # So few pairs are trusted with names only.
    assert [transliterator.takes(token) for token in ("Balu", "balu", "Балу")] == [
        True,
        False,
        False,
    ]
