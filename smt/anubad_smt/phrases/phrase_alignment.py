"""The word alignment within a phrase pair.

A pair's links fit one uint64: bit `8 * target position + source position`. So 0-0 and 2-1 are
bits 0 and 10. Instances of a pair may be linked differently, and the commonest pattern is kept.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import Record, inline, kernel, row
from anubad_smt.phrases.indexed_links import IndexedLinks
from anubad_smt.phrases.reordering import BACKWARD_COLUMN, FORWARD_COLUMN, REORDERING_COLUMNS

MAX_LENGTH = 8
DIRECT, INVERSE = range(2)  # for lex(target | source) and lex(source | target)

# Equally common link patterns are ordered as Moses orders them, as lists of sorted lists.
_SUBSETS = [[bit for bit in range(8) if subset >> bit & 1] for subset in range(256)]
_SUBSET_RANK = np.argsort(sorted(range(256), key=_SUBSETS.__getitem__)).astype(np.uint64)
_PATTERN = np.dtype([("links", "u8"), ("times", "i4"), ("instance", "i4")])


class PairSummary(NamedTuple):
    """What the instances of each phrase pair show of its links and its orientations."""

    links: Array  # uint64 [pair]: the commonest links
    example: Array  # int32 [pair, DIRECT or INVERSE]: an instance with them; ties go by direction
    orientations: Array  # float32 [pair, reordering column]: counts


def summarise_instances(pairs: Ragged, instances: Array, links: IndexedLinks) -> PairSummary:
    """Summarise a run of phrase pairs. `pairs` has a row of indices into `instances` for each."""
    summary = PairSummary(
        links=np.empty(pairs.rows, np.uint64),
        example=np.empty((pairs.rows, 2), np.int32),
        orientations=np.zeros((pairs.rows, REORDERING_COLUMNS), np.float32),
    )
    patterns = np.empty(pairs.lengths.max(initial=1), _PATTERN)
    _summarise(pairs, instances, links.sources_of, patterns, summary)
    return summary


def list_links(links: int) -> list[tuple[int, int]]:
    """The (source, target) positions in a pair's links, by target position."""
    return [(bit & 7, bit >> 3) for bit in range(links.bit_length()) if links >> bit & 1]


def count_linked_words(links: Array) -> tuple[Array, Array]:
    """For each pair's links, how many of its source words and of its target words have any."""
    by_target = np.ascontiguousarray(links, "<u8").view(np.uint8).reshape(-1, MAX_LENGTH)
    linked_sources = np.bitwise_or.reduce(by_target, axis=1)
    return np.bitwise_count(linked_sources), np.count_nonzero(by_target, axis=1)


@kernel
def _summarise(
    pairs: Ragged, instances: Array, sources_of: Ragged, patterns: Array, out: PairSummary
) -> None:
    """`patterns` is room to count one pair's different link patterns."""
    for pair in range(len(out.links)):
        distinct = 0
        for index in row(pairs, pair):
            instance = instances[index]
            out.orientations[pair, BACKWARD_COLUMN + instance.backward] += 1
            out.orientations[pair, FORWARD_COLUMN + instance.forward] += 1
            links, at = _links_of(instance, sources_of), 0
            while at < distinct and patterns[at].links != links:
                at += 1
            pattern = patterns[at]
            if at == distinct:
                pattern.links, pattern.times, pattern.instance = links, 0, index
                distinct += 1
            pattern.times += 1
        for direction in (DIRECT, INVERSE):
            best = 0
            for at in range(1, distinct):
                if _is_preferred(patterns[at], patterns[best], direction):
                    best = at
            out.example[pair, direction] = patterns[best].instance
            if direction == DIRECT:
                out.links[pair] = patterns[best].links


@inline
def _is_preferred(pattern: Record, other: Record, direction: int) -> bool:
    if pattern.times != other.times:
        return bool(pattern.times > other.times)
    return bool(_rank(pattern.links, direction) > _rank(other.links, direction))


@inline
def _links_of(instance: Array, sources_of: Ragged) -> np.uint64:
    links = np.uint64(0)
    for target in range(instance["target_length"]):
        for source in row(sources_of, instance["target_start"] + target):
            links |= np.uint64(1) << np.uint64(8 * target + source - instance["source_start"])
    return links


@inline
def _rank(links: np.uint64, direction: int) -> np.uint64:
    """A number that orders link patterns as Moses does: a byte for each word's set of links."""
    rank = np.uint64(0)
    for outer in range(8):
        subset = np.int64(0)
        for inner in range(8):
            bit = 8 * inner + outer if direction == INVERSE else 8 * outer + inner
            subset |= (np.int64(links) >> bit & 1) << inner
        rank = rank << np.uint64(8) | _SUBSET_RANK[subset]
    return rank
