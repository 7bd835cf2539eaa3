"""What a phrase table can say beyond the textbook's scores. A small corpus needs it most.

Relevance compares p(t | s) in the sentences that resemble dev with p(t | s) in all of them. And as
most pairs are seen once, a pair's orientations back off to those of the words at its edges.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, offsets_of

TEXTBOOK_SCORES = 4
EXTRA_SCORES = ("relevance", "rarity", "unlinked source", "unlinked target", "letters")
ENRICHED_SCORES = TEXTBOOK_SCORES + len(EXTRA_SCORES)

_RELEVANCE_PRIOR, _ORIENTATION_PRIOR, _EDGE_PRIOR = 2.0, 4.0, 30.0  # in instances
_LETTERS_PER_WORD = 5


class CountFeatures(NamedTuple):
    bitext: Bitext
    relevance: Array  # float32 [source position]
    edges: list[list[Array]]  # [backward, forward][source, target] float32 [word, orientation]
    letters: Array  # float32 [target word + 1]; the last is for NO_WORD

    def relevance_scores(self, weights: Array, sizes: Array, pairs: Array, direct: Array) -> Array:
        """For pairs in runs of `sizes` by source phrase, with their instances' summed weights.

        `pairs` is each one's discounted count over its plain count, and `direct` log p(t | s).
        """
        totals = np.repeat(np.add.reduceat(weights, offsets_of(sizes)[:-1]), sizes)
        expected = weights * pairs * np.exp(-direct)
        scores: Array = np.log((expected + _RELEVANCE_PRIOR) / (totals + _RELEVANCE_PRIOR))
        return scores

    def weigh(self, instances: Array) -> Array:
        weights: Array = self.relevance[instances["source_start"]]
        return weights

    def shape_scores(self, entries: Array, source_lengths: Array) -> Array:
        """The scores after relevance. They need the entries' counts, links and targets."""
        rows = np.ascontiguousarray(entries["links"], "<u8").view(np.uint8).reshape(-1, 8)
        target_lengths = np.count_nonzero(entries["target"] >= 0, axis=1)
        return np.column_stack(
            [
                1 / entries["counts"][:, 2],
                source_lengths - np.bitwise_count(np.bitwise_or.reduce(rows, axis=1)),
                target_lengths - np.count_nonzero(rows, axis=1),
                self.letters[entries["target"]].sum(axis=1),
            ]
        )

    def reordering(self, examples: Array, counts: Array) -> Array:
        """Log probabilities, given an instance of each pair and its counts of orientations."""
        smoothed = []
        for is_forward, tables in enumerate(self.edges):
            source, target = (
                table[_edge_words(self.bitext, examples, side, is_forward)]
                for side, table in enumerate(tables)
            )
            prior = source * target
            own = counts[:, 3 * is_forward : 3 * is_forward + 3]
            total = own + _ORIENTATION_PRIOR * prior / prior.sum(axis=1, keepdims=True)
            smoothed.append(total / total.sum(axis=1, keepdims=True))
        return np.asarray(np.log(np.hstack(smoothed)))


def make_count_features(bitext: Bitext, instances: Array, relevance: Array) -> CountFeatures:
    edges: list[list[Array]] = [[], []]
    for is_forward, turns in enumerate([instances["backward"], instances["forward"]]):
        overall = (np.bincount(turns, minlength=3) + 1) / (len(turns) + 3)
        for side, words in enumerate(bitext[2:]):
            counts = np.zeros(3 * words.size, np.int32)
            np.add.at(
                counts, 3 * _edge_words(bitext, instances, side, is_forward) + turns, np.int32(1)
            )
            # The two sides' tables are multiplied, which must count the overall rates only once.
            table = (counts.reshape(-1, 3) + _EDGE_PRIOR * overall) / np.sqrt(overall)
            edges[is_forward].append(table.astype(np.float32))
    letters = np.array([*map(len, bitext.target_words.words), 0], np.float32) / _LETTERS_PER_WORD
    return CountFeatures(bitext, np.repeat(relevance, bitext.source.lengths), edges, letters)


def default_scores(
    columns: int, target: Sequence[str], seen: float = math.inf, unlinked: Sequence[int] = (0, 0)
) -> list[float]:
    """Table scores for a translation from elsewhere: neutral, but for its shape."""
    scores = [0.0] * columns
    if columns == ENRICHED_SCORES:
        shape = 1 / seen, *unlinked, sum(map(len, target)) / _LETTERS_PER_WORD
        scores[-len(shape) :] = shape  # as in `Enricher.shape_scores`
    return scores


def _edge_words(bitext: Bitext, instances: Array, side: int, is_last: int) -> Array:
    name, text = ("target", bitext.target) if side else ("source", bitext.source)
    starts = instances[f"{name}_start"]
    words: Array = text.values[starts + instances[f"{name}_length"] - 1 if is_last else starts]
    return words
