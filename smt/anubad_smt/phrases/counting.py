"""Counting phrase pairs: the instances of each distinct pair, and the totals of each phrase.

No phrase is hashed or copied. Every n-gram of the corpus gets a number, so a pair is two integers,
and sorting them groups its instances.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.grouping import group_pairs, ngram_levels
from anubad_smt.kernels.parallel import run_all
from anubad_smt.phrases.table import ROOT, trie_keys


class PhraseCounts(NamedTuple):
    """One language's half of every distinct pair."""

    phrase: Array  # int32 [pair]: the number of its phrase
    counts: Array  # int32 [phrase]: its instances
    partners: Array  # int32 [phrase]: its distinct pairs


class PairCounts(NamedTuple):
    """The distinct phrase pairs of a corpus, in the order of their source phrases."""

    pairs: Ragged  # row = pair, values = its instances; so a row's length is c(s, t)
    source: PhraseCounts
    target: PhraseCounts


def count_pairs(
    bitext: Bitext, instances: Array, longest: int, threads: int
) -> tuple[PairCounts, list[Array]]:
    """The counts, and for each length the keys of a trie whose nodes are the source phrases."""
    trie: list[Array] = []
    texts = {"source": bitext.source, "target": bitext.target}
    words = {"source": bitext.source_words, "target": bitext.target_words}

    def number_phrases(side: str) -> tuple[Array, int]:
        """The number of each instance's phrase, and how many numbers there are."""
        ngram_at = np.empty((longest, len(texts[side].values)), np.int32)  # [length - 1, position]
        first_parent, size = ROOT, 0
        for row, level in enumerate(ngram_levels(texts[side], longest, words[side].size)):
            np.add(level.at, size, out=ngram_at[row])
            if side == "source":
                trie.append(trie_keys(level.prefix + first_parent, level.word))
            first_parent, size = size, size + len(level.word)
        return ngram_at[instances[f"{side}_length"] - 1, instances[f"{side}_start"]], size

    numbered = run_all(number_phrases, texts, threads)
    pairs = group_pairs(*(phrases for phrases, _ in numbered))
    first_instances = pairs.values[pairs.offsets[:-1]]

    def count_phrases(side: tuple[Array, int]) -> PhraseCounts:
        of_instance, size = side
        counts, partners = np.zeros((2, size), np.int32)
        of_pair = of_instance[first_instances]
        np.add.at(counts, of_instance, np.int32(1))
        np.add.at(partners, of_pair, np.int32(1))
        return PhraseCounts(of_pair, counts, partners)

    return PairCounts(pairs, *run_all(count_phrases, numbered, threads)), trie
