"""A corpus's instances of phrase pairs, dealt into buckets by their source phrases.

No phrase is hashed or copied. Every n-gram of the corpus gets a number, so a pair is two integers.
A bucket has all the instances of a range of source numbers, so it can be sorted, counted and scored
while the others wait on disk. That is an external distribution sort.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.align.links import Links
from anubad_smt.kernels.grouping import ngram_levels
from anubad_smt.kernels.parallel import Shard, in_order, shards
from anubad_smt.kernels.spill import Spill, Spilled
from anubad_smt.phrases.extract import INSTANCE, extract_instances
from anubad_smt.phrases.indexed_links import index_links
from anubad_smt.phrases.lexical import log_factors, log_weights
from anubad_smt.phrases.reordering import count_edge_words
from anubad_smt.phrases.table import ROOT, trie_keys

_SIDES = "source", "target"
_WORDS_AT_ONCE, _NGRAMS_IN_A_BUCKET = 1 << 16, 1 << 17
_MOST_PARTS = 256  # runs of sentences, and buckets: each bucket is read in a piece from each run


class Numbering(NamedTuple):
    """The numbers of one language's n-grams, shortest first, and then in the order of a trie."""

    size: int
    at: list[Spilled]  # for each length, int32 [position]: the n-gram that starts there
    trie: list[Spilled]  # for each length, int64 [n-gram]: its key; see table.py
    cuts: list[int]  # the first number of each bucket


class Buckets(NamedTuple):
    """All the instances of a corpus."""

    runs: list[tuple[Spilled, Array]]  # a run of sentences' instances, and where each bucket starts
    source: Numbering
    target: Numbering
    edge_counts: list[Array]  # see `count_edge_words`

    @property
    def numbers(self) -> range:
        """Those of the buckets, in the order of their source phrases."""
        return range(len(self.source.cuts))

    def read(self, bucket: int) -> Array:
        """One bucket's INSTANCE records."""
        pieces = [run.between(at[bucket], at[bucket + 1]) for run, at in self.runs]
        return join_instances(pieces)


def fill_buckets(
    spill: Spill, bitext: Bitext, links: Links, longest: int, weights: Array | None, threads: int
) -> Buckets:
    """Extract every instance. `weights` are the sentences', for an enriched table."""
    numberings = [
        _number_ngrams(spill, text, words.size, longest, threads)
        for text, words in zip(bitext.texts, bitext.vocabularies, strict=True)
    ]
    factors = log_factors(bitext, links)
    cuts = np.array([*numberings[0].cuts, numberings[0].size])

    def extract(sentences: Shard) -> tuple[Array, list[Array]]:
        source, target = (text.between(*sentences) for text in bitext.texts)
        part = bitext._replace(source=source, target=target)
        indexed = index_links(part, links.between(*sentences))
        found = extract_instances(indexed, longest, skip_unlinked=weights is not None)
        edges = count_edge_words(part, found) if weights is not None else []
        if weights is not None:
            of_words = np.repeat(weights[slice(*sentences)], source.lengths)
            found["weight"] = of_words[found["source_start"]]
        for side, text, numbering, logs in zip(
            _SIDES, bitext.texts, numberings, factors, strict=True
        ):
            _describe(found, side, text.offsets[list(sentences)], numbering, logs)
        order = np.sort(found["source"].astype(np.int64) << 32 | np.arange(len(found)))
        return found.take(order.astype(np.int32)), edges

    size = max(_WORDS_AT_ONCE, len(bitext.target.values) / _MOST_PARTS)
    runs, edge_counts = [], list[Array]()
    for found, edges in in_order(extract, shards(bitext.target.offsets, size) or [(0, 0)], threads):
        runs.append((spill.add(found), np.searchsorted(found["source"], cuts)))
        edge_counts = list(map(np.add, edge_counts, edges)) if edge_counts else edges
    return Buckets(runs, numberings[0], numberings[1], edge_counts)


def join_instances(pieces: list[Array]) -> Array:
    """Concatenate INSTANCE records. numpy would copy them a field at a time, far more slowly."""
    return np.concatenate([piece.view(np.uint8) for piece in pieces]).view(INSTANCE)


def _number_ngrams(spill: Spill, text: Ragged, words: int, longest: int, threads: int) -> Numbering:
    at, trie, cuts = [], [], list[int]()
    first_parent, first = ROOT, 0
    size = max(_NGRAMS_IN_A_BUCKET, longest * len(text.values) // _MOST_PARTS)
    for level in ngram_levels(text, longest, words, threads):
        at.append(spill.add(level.at + np.int32(first)))
        trie.append(spill.add(trie_keys(level.prefix + first_parent, level.word)))
        cuts += (first + cut for cut in _cuts(level.counts, size))
        first_parent, first = first, first + len(level.word)
        del level  # before the next is made
    return Numbering(first, at, trie, sorted({0, *cuts}))


def _cuts(counts: Array, size: int) -> Iterator[int]:
    """Where to cut a list of n-grams into runs that occur about `size` times."""
    ends = np.cumsum(counts, dtype=np.int32)
    marks = np.arange(0, counts.sum(), size, dtype=np.int32)
    yield from ends.searchsorted(marks, "right").tolist()


def _describe(found: Array, side: str, span: Array, numbering: Numbering, factors: Array) -> None:
    """Fill in one language's fields. `span` gives the part of the corpus that was extracted."""
    (first, last), starts, lengths = span.tolist(), found[f"{side}_start"], found[f"{side}_length"]
    numbers = np.stack([level.between(first, last) for level in numbering.at])
    found[side] = numbers[lengths - 1, starts]
    found[f"{side}_lexical"] = log_weights(factors[first:last], starts, lengths)
    starts += first
