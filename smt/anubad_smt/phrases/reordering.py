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
    # Source and target float32 [word, orientation], whose product is in proportion to the model.
    backward: tuple[Array, Array]
    forward: tuple[Array, Array]

    def estimate_reordering(self, counts: Array, examples: Array) -> Array:
        """log p(orientation | pair), given each pair's counts and one of its instances."""
        directions = (
            (counts[:, :FORWARD_COLUMN], self.backward, _first_words(self.bitext, examples)),
            (counts[:, FORWARD_COLUMN:], self.forward, _last_words(self.bitext, examples)),
        )
        distributions = []
        for seen, (by_source, by_target), (source_words, target_words) in directions:
            prior = by_source[source_words] * by_target[target_words]
            smoothed = seen + _PAIR_PRIOR * prior / prior.sum(axis=1, keepdims=True)
            distributions.append(smoothed / smoothed.sum(axis=1, keepdims=True))
        return np.asarray(np.log(np.hstack(distributions)))


def count_edge_words(bitext: Bitext, instances: Array) -> EdgeWordModel:
    """Estimate the back-off model from all the extracted instances."""

    def tables(orientations: Array, source: Array, target: Array) -> tuple[Array, Array]:
        overall = (np.bincount(orientations, minlength=3) + 1) / (len(orientations) + 3)
        return (
            _word_table(source, bitext.source_words.size, orientations, overall),
            _word_table(target, bitext.target_words.size, orientations, overall),
        )

    backward = tables(instances["backward"], *_first_words(bitext, instances))
    forward = tables(instances["forward"], *_last_words(bitext, instances))
    return EdgeWordModel(bitext, backward, forward)


def _word_table(words: Array, vocabulary_size: int, orientations: Array, overall: Array) -> Array:
    counts = np.zeros(3 * vocabulary_size, np.int32)
    np.add.at(counts, 3 * words + orientations, np.int32(1))
    # The two sides' tables are multiplied, which must count the overall rates only once.
    table: Array = (counts.reshape(-1, 3) + _WORD_PRIOR * overall) / np.sqrt(overall)
    return table.astype(np.float32)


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
