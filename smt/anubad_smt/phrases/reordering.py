"""Lexicalised reordering (Koehn 2010, section 5.4; Koehn et al. 2005).

Two phrases that follow one another in the target have an orientation in the source:

    monotone        the second starts where the first stops
    swap            the second stops where the first starts
    discontinuous   anything else

Each phrase pair has two distributions p(orientation | pair): backward, to the phrase before it,
and forward, to the phrase after it. The decoder knows its phrases, and uses `orientation`.
Training text has only word links, so extraction uses `instance_orientations`. The counts of those
become probabilities in `estimate_reordering`, or with back-off in `EdgeWordModel`.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import Record, inline
from anubad_smt.phrases.indexed_links import IndexedLinks, is_linked

MONOTONE, SWAP, DISCONTINUOUS = range(3)
ORIENTATION_NAMES = ("monotone", "swap", "discontinuous")

# A pair's counts and log probabilities stand at BACKWARD_COLUMN or FORWARD_COLUMN + orientation.
BACKWARD_COLUMN, FORWARD_COLUMN, REORDERING_COLUMNS = 0, 3, 6
REORDERING_NAMES = tuple(
    f"{name}, {direction}" for direction in ("backward", "forward") for name in ORIENTATION_NAMES
)

_ADDED_COUNT = 0.5  # for each orientation, as in Moses
_PAIR_PRIOR = 4.0  # instances: the weight of the edge words' distribution in a pair's
_WORD_PRIOR = 30.0  # instances: the weight of the corpus's distribution in an edge word's


@inline
def orientation(previous_start: int, previous_stop: int, start: int, stop: int) -> int:
    """The orientation of two source spans that are translated one after the other."""
    if start == previous_stop:
        return MONOTONE
    return SWAP if stop == previous_start else DISCONTINUOUS


@inline
def instance_orientations(
    links: IndexedLinks, sentence: int, instance: Record, skip_unlinked: bool
) -> tuple[int, int]:
    """The backward and forward orientation of an extracted pair, from the links at its corners.

    With `skip_unlinked`, the corners move outwards to the nearest words that have links.
    """
    left = instance.source_start - 1
    right = instance.source_start + instance.source_length
    before = instance.target_start - 1
    after = instance.target_start + instance.target_length
    if skip_unlinked:
        left, right = _nearest_linked(links.targets_of, left, right, links.source_offsets, sentence)
        before, after = _nearest_linked(
            links.sources_of, before, after, links.target_offsets, sentence
        )
    return (
        _corner_orientation(links, sentence, before, left, right),
        _corner_orientation(links, sentence, after, right, left),
    )


def estimate_reordering(counts: Array, pair_counts: Array) -> Array:
    """log p(orientation | pair), with half a count added to each orientation.

    `counts` and the result are [pair, reordering column]. `pair_counts` is [pair].
    """
    totals = pair_counts[:, None] + np.float32(3 * _ADDED_COUNT)
    return np.asarray(np.log((counts + _ADDED_COUNT) / totals))


class EdgeWordModel(NamedTuple):
    """Orientation given the words at a pair's edge: the first for backward, the last for forward.

    Most pairs are seen once, so their own counts say little, and they back off to this model.
    """

    bitext: Bitext
    # Source and target float32 [orientation, word], whose product is in proportion to the model.
    backward: tuple[Array, Array]
    forward: tuple[Array, Array]

    def estimate_reordering(self, counts: Array, examples: Array) -> Array:
        """log p(orientation | pair), given each pair's counts and one of its instances."""
        by_column = counts.T.copy()  # numpy is slow along a short last axis
        directions = (
            (by_column[:FORWARD_COLUMN], self.backward, _first_words(self.bitext, examples)),
            (by_column[FORWARD_COLUMN:], self.forward, _last_words(self.bitext, examples)),
        )
        for seen, (by_source, by_target), (source_words, target_words) in directions:
            prior = by_source.take(source_words, axis=1) * by_target.take(target_words, axis=1)
            seen += _PAIR_PRIOR * prior / prior.sum(axis=0)
            seen /= seen.sum(axis=0)
        return np.asarray(np.log(by_column).T)


def count_edge_words(bitext: Bitext, instances: Array) -> list[Array]:
    """Counts as [orientation, word]: backward by source and by target word, and then forward."""
    directions = ("backward", _first_words), ("forward", _last_words)
    return [
        np.bincount(3 * words + instances[direction], minlength=3 * known.size).reshape(-1, 3).T
        for direction, edge in directions
        for words, known in zip(edge(bitext, instances), bitext.vocabularies, strict=True)
    ]


def estimate_edge_words(bitext: Bitext, counts: list[Array]) -> EdgeWordModel:
    """The back-off model, from `count_edge_words` of all the instances."""

    def smoothed(counts: Array) -> Array:
        overall = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + 3)
        # The two sides' tables are multiplied, which must count the overall rates only once.
        return np.ascontiguousarray((counts + _WORD_PRIOR * overall) / np.sqrt(overall), np.float32)

    tables = list(map(smoothed, counts))
    return EdgeWordModel(bitext, (tables[0], tables[1]), (tables[2], tables[3]))


def _first_words(bitext: Bitext, instances: Array) -> tuple[Array, Array]:
    return (
        bitext.source.values[instances["source_start"]],
        bitext.target.values[instances["target_start"]],
    )


def _last_words(bitext: Bitext, instances: Array) -> tuple[Array, Array]:
    return (
        bitext.source.values[instances["source_start"] + instances["source_length"] - 1],
        bitext.target.values[instances["target_start"] + instances["target_length"] - 1],
    )


@inline
def _corner_orientation(
    links: IndexedLinks, sentence: int, neighbour: int, straight: int, crossed: int
) -> int:
    """Monotone if the target word `neighbour` links to the source word `straight`, and swap if it
    links to `crossed`. Both or neither is discontinuous.
    """
    if neighbour < links.target_offsets[sentence]:  # the sentences' starts count as linked
        return MONOTONE if straight < links.source_offsets[sentence] else DISCONTINUOUS
    if neighbour == links.target_offsets[sentence + 1]:  # and so do their ends
        return MONOTONE if straight == links.source_offsets[sentence + 1] else DISCONTINUOUS
    is_straight = is_crossed = False
    sources_of = links.sources_of
    for link in range(sources_of.offsets[neighbour], sources_of.offsets[neighbour + 1]):
        is_straight |= sources_of.values[link] == straight
        is_crossed |= sources_of.values[link] == crossed
    if is_straight == is_crossed:
        return DISCONTINUOUS
    return MONOTONE if is_straight else SWAP


@inline
def _nearest_linked(
    links_of: Ragged, left: int, right: int, offsets: Array, sentence: int
) -> tuple[int, int]:
    """Move two positions outwards, to a linked word or to just outside the sentence."""
    while left >= offsets[sentence] and not is_linked(links_of, left):
        left -= 1
    while right < offsets[sentence + 1] and not is_linked(links_of, right):
        right += 1
    return left, right
