"""The links inside a phrase pair, and which instance of a pair has the commonest ones.

A pair's links fit one uint64: bit `8 * target position + source position`.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import inline, kernel, row
from anubad_smt.phrases.extract import Alignment

MAX_LENGTH = 8

# Equally common link patterns are ordered as Moses orders them, as lists of sorted lists.
_SUBSETS = [[bit for bit in range(8) if subset >> bit & 1] for subset in range(256)]
_SUBSET_RANK = np.argsort(sorted(range(256), key=_SUBSETS.__getitem__)).astype(np.uint64)


class Summary(NamedTuple):
    """What a run of phrase pairs' instances have to say."""

    links: Array  # uint64 [pair]
    typical: Array  # int32 [pair, direction]: an instance with the commonest links
    orientations: Array  # float32 [pair, 6]: counts, backward and then forward


def summarise(pairs: Ragged, instances: Array, alignment: Alignment) -> Summary:
    """`pairs` has a row of instance indices for each phrase pair."""
    size, most = pairs.rows, int(pairs.lengths.max(initial=1))
    summary = Summary(
        np.empty(size, np.uint64), np.empty((size, 2), np.int32), np.zeros((size, 6), np.float32)
    )
    _summarise(pairs, instances, alignment, summary, np.empty((most, 3), np.uint64))
    return summary


def list_links(links: int) -> list[tuple[int, int]]:
    """The (source, target) positions in a pair's links, by target position."""
    return [(bit & 7, bit >> 3) for bit in range(links.bit_length()) if links >> bit & 1]


@kernel
def _summarise(
    pairs: Ragged, instances: Array, alignment: Alignment, out: Summary, patterns: Array
) -> None:
    """`patterns` tallies one pair's link patterns: the links, their count and an instance."""
    for pair in range(len(out.links)):
        distinct = 0
        for index in row(pairs, pair):
            instance = instances[index]
            out.orientations[pair, instance.backward] += 1
            out.orientations[pair, 3 + instance.forward] += 1
            links, at = _links_of(instance, alignment.sources_of), 0
            while at < distinct and patterns[at, 0] != links:
                at += 1
            if at == distinct:
                patterns[at, 0], patterns[at, 1], patterns[at, 2] = links, 0, index
                distinct += 1
            patterns[at, 1] += np.uint64(1)
        for direction in range(2):
            best = 0
            for at in range(1, distinct):
                if patterns[at, 1] > patterns[best, 1] or (
                    patterns[at, 1] == patterns[best, 1]
                    and _rank(patterns[at, 0], direction) > _rank(patterns[best, 0], direction)
                ):
                    best = at
            out.typical[pair, direction] = patterns[best, 2]
            if direction == 0:
                out.links[pair] = patterns[best, 0]


@inline
def _links_of(instance: Array, sources_of: Ragged) -> np.uint64:
    links = np.uint64(0)
    for target in range(instance["target_length"]):
        for source in row(sources_of, instance["target_start"] + target):
            links |= np.uint64(1) << np.uint64(8 * target + source - instance["source_start"])
    return links


@inline
def _rank(links: np.uint64, transposed: int) -> np.uint64:
    rank = np.uint64(0)
    for outer in range(8):
        subset = np.int64(0)
        for inner in range(8):
            bit = 8 * inner + outer if transposed else 8 * outer + inner
            subset |= (np.int64(links) >> bit & 1) << inner
        rank = rank << np.uint64(8) | _SUBSET_RANK[subset]
    return rank
