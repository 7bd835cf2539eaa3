"""Unsupervised transliteration mining among linked words (Sajjad, Fraser and Schmid 2012).

A pair of words comes from a mixture of two models, and EM finds the first and its prior. In the
transliteration model, the two words are generated together, left to right: each step writes a
letter on one side or on both. In the non-transliteration model, their letters are independent.
"""

from collections import Counter

import numpy as np

from anubad_corpora.core.bitext import Bitext, encode_bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.align.links import Links, link_ends
from anubad_smt.kernels.jit import kernel, row
from anubad_smt.transliteration.transliterator import LONGEST_WORD, script_of

NO_LETTER = UNKNOWN  # the empty side of an insertion or a deletion
_ITERATIONS = 12
_MOST_PAIRS = 200_000


def linked_words(bitext: Bitext, links: Links) -> list[tuple[str, str]]:
    """The distinct pairs of words that are linked one to one and cross into the target's script."""
    source_scripts = list(map(script_of, bitext.source_words.words))
    target_scripts = list(map(script_of, bitext.target_words.words))
    usual = Counter(filter(None, target_scripts)).most_common(1)
    script = usual[0][0] if usual else ""
    usable = (
        np.array([other not in (None, script) for other in source_scripts]),
        np.array([other == script for other in target_scripts]),
    )
    is_kept, words = np.ones(len(links.values), np.bool_), []
    for text, positions, is_usable in zip(
        bitext.texts, link_ends(bitext, links), usable, strict=True
    ):
        words.append(text.values[positions].astype(np.int64))
        is_kept &= (np.bincount(positions)[positions] == 1) & is_usable[words[-1]]
    pairs, counts = np.unique((words[0] << 32 | words[1])[is_kept], return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")[:_MOST_PAIRS]].tolist()
    sources, targets = bitext.source_words.words, bitext.target_words.words
    return [(sources[pair >> 32], targets[pair & 0xFFFFFFFF]) for pair in pairs]


def mine(pairs: list[tuple[str, str]]) -> Array:
    """For each pair of words, the posterior probability that it is a transliteration."""
    if not pairs:
        return np.zeros(0)
    letters = encode_bitext([" ".join(s) for s, _ in pairs], [" ".join(t) for _, t in pairs])
    unrelated, frequencies = np.ones(len(pairs)), []
    for text in letters.texts:
        frequencies.append(np.bincount(text.values) / len(text.values))
        unrelated *= np.multiply.reduceat(frequencies[-1][text.values], text.offsets[:-1])
        frequencies[-1][NO_LETTER] = 0.1
    steps, prior = np.outer(*frequencies), 0.5
    posteriors, tables = np.empty(len(pairs)), np.zeros((2, LONGEST_WORD + 2, LONGEST_WORD + 2))
    for _ in range(_ITERATIONS):
        counts = np.full(steps.shape, 1e-3)
        counts[NO_LETTER, NO_LETTER] = steps[NO_LETTER, NO_LETTER] = 0
        non_transliteration = unrelated * (1 - prior) / prior
        steps /= steps.sum()
        expect_steps(
            letters.source, letters.target, steps, non_transliteration, tables, posteriors, counts
        )
        steps, prior = counts, float(np.clip(posteriors.mean(), 1e-6, 1 - 1e-6))
    return posteriors


@kernel
def expect_steps(
    sources: Ragged,
    targets: Ragged,
    steps: Array,
    non_transliteration: Array,
    tables: Array,
    posteriors: Array,
    counts: Array,
) -> None:
    """The E-step: forward-backward over all the letter alignments of each pair.

    Input: `steps`, [source letter, target letter], the probability of each step; and each pair's
    probability under the `non_transliteration` model, times that model's prior odds.
    Output: each pair's posterior, and in `counts` the expected count of each step, weighted by it.
    `tables` is scratch space.
    """
    forward, backward = tables[0], tables[1]
    for pair in range(len(posteriors)):
        source, target = row(sources, pair), row(targets, pair)
        height, width = len(source), len(target)
        for i in range(height + 1):
            for j in range(width + 1):
                mass = 0.0 if i or j else 1.0
                if i:
                    mass += forward[i - 1, j] * steps[source[i - 1], NO_LETTER]
                if j:
                    mass += forward[i, j - 1] * steps[NO_LETTER, target[j - 1]]
                if i and j:
                    mass += forward[i - 1, j - 1] * steps[source[i - 1], target[j - 1]]
                forward[i, j] = mass
        total = forward[height, width] + non_transliteration[pair] + 1e-300
        posteriors[pair] = forward[height, width] / total
        if posteriors[pair] < 1e-3:
            continue
        for i in range(height, -1, -1):
            for j in range(width, -1, -1):
                backward[i, j] = 1 / total if i == height and j == width else 0.0
                for down, right in ((1, 0), (0, 1), (1, 1)):
                    if i + down <= height and j + right <= width:
                        step = source[i] if down else NO_LETTER, target[j] if right else NO_LETTER
                        onward = steps[step] * backward[i + down, j + right]
                        backward[i, j] += onward
                        counts[step] += forward[i, j] * onward
