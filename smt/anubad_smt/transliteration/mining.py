"""Finding the transliterations among linked words, with no examples (Sajjad, Fraser, Schmid 2012).

A pair of words comes from one of two models, and EM finds both and their shares. In the first,
the two are spelled out together, left to right: each step writes a letter on one side or on both.
In the second, the letters of the two words have nothing to do with each other.
"""

from collections import Counter

import numpy as np

from anubad_corpora.core.bitext import Bitext, encode_bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.align.links import Links
from anubad_smt.kernels.jit import kernel, row
from anubad_smt.phrases.extract import link_ends
from anubad_smt.transliteration.transliterator import LONGEST_WORD, script_of

NO_LETTER = UNKNOWN
_ROUNDS = 12
_MOST_PAIRS = 200_000


def linked_words(bitext: Bitext, links: Links) -> list[tuple[str, str]]:
    """The distinct pairs of words that are linked one to one and cross into the target's script."""
    source_scripts, target_scripts = (list(map(script_of, words.words)) for words in bitext[2:])
    usual = Counter(filter(None, target_scripts)).most_common(1)
    script = usual[0][0] if usual else ""
    usable = (
        np.array([other not in (None, script) for other in source_scripts]),
        np.array([other == script for other in target_scripts]),
    )
    is_kept, words = np.ones(len(links.values), np.bool_), []
    for text, positions, is_usable in zip(
        bitext[:2], link_ends(bitext, links), usable, strict=True
    ):
        words.append(text.values[positions].astype(np.int64))
        is_kept &= (np.bincount(positions)[positions] == 1) & is_usable[words[-1]]
    pairs, counts = np.unique((words[0] << 32 | words[1])[is_kept], return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")[:_MOST_PAIRS]].tolist()
    sources, targets = bitext.source_words.words, bitext.target_words.words
    return [(sources[pair >> 32], targets[pair & 0xFFFFFFFF]) for pair in pairs]


def mine(pairs: list[tuple[str, str]]) -> Array:
    """For each pair of words, the probability that one spells out the other."""
    if not pairs:
        return np.zeros(0)
    letters = encode_bitext([" ".join(s) for s, _ in pairs], [" ".join(t) for _, t in pairs])
    unrelated, frequencies = np.ones(len(pairs)), []
    for text in letters[:2]:
        frequencies.append(np.bincount(text.values) / len(text.values))
        unrelated *= np.multiply.reduceat(frequencies[-1][text.values], text.offsets[:-1])
        frequencies[-1][NO_LETTER] = 0.1
    steps, share = np.outer(*frequencies), 0.5
    posteriors, tables = np.empty(len(pairs)), np.zeros((2, LONGEST_WORD + 2, LONGEST_WORD + 2))
    for _ in range(_ROUNDS):
        counts = np.full(steps.shape, 1e-3)
        counts[NO_LETTER, NO_LETTER] = steps[NO_LETTER, NO_LETTER] = 0
        rival = unrelated * (1 - share) / share
        expect_steps(*letters[:2], steps / steps.sum(), rival, tables, posteriors, counts)
        steps, share = counts, float(np.clip(posteriors.mean(), 1e-6, 1 - 1e-6))
    return posteriors


@kernel
def expect_steps(
    sources: Ragged,
    targets: Ragged,
    steps: Array,
    rival: Array,
    tables: Array,
    posteriors: Array,
    counts: Array,
) -> None:
    """Forward-backward over each pair's spellings. Counts are weighted by the pair's posterior."""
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
        total = forward[height, width] + rival[pair] + 1e-300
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
