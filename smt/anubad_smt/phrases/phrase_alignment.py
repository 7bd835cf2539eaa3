"""The word alignment within a phrase pair.

A pair's links fit one uint64: bit `8 * target position + source position`. So 0-0 and 2-1 are
bits 0 and 10. Instances of a pair may be linked differently, and the commonest pattern is kept.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import Record, inline, kernel, row
from anubad_smt.phrases.reordering import BACKWARD_COLUMN, FORWARD_COLUMN, REORDERING_COLUMNS

MAX_LENGTH = 8
DIRECT, INVERSE = range(2)  # for lex(target | source) and lex(source | target)

# Equally common link patterns are ordered as Moses orders them, as lists of sorted lists.
_SUBSETS = [[bit for bit in range(8) if subset >> bit & 1] for subset in range(256)]
_SUBSET_RANK = np.argsort(sorted(range(256), key=_SUBSETS.__getitem__)).astype(np.uint64)
_LOW_BYTE, _LOW_BITS = np.uint64(0xFF), np.uint64(0x0101010101010101)
_PATTERN = np.dtype([("links", "u8"), ("times", "i4"), ("instance", "i4")])


class PairSummary(NamedTuple):
    """What the instances of each phrase pair show of its links, orientations and domain."""

    example: Array  # int32 [pair, DIRECT or INVERSE]: one with the commonest links; ties differ
    orientations: Array  # float32 [pair, reordering column]: counts
    weighted: Array  # float64 [pair]: the sum of their weights


def summarise_instances(pairs: Ragged, instances: Array) -> PairSummary:
    """Summarise a run of phrase pairs. `pairs` has a row of indices into `instances` for each."""
    summary = PairSummary(
        example=np.empty((pairs.rows, 2), np.int32),
        orientations=np.zeros((pairs.rows, REORDERING_COLUMNS), np.float32),
        weighted=np.zeros(pairs.rows),
    )
    patterns = np.empty(pairs.lengths.max(initial=1), _PATTERN)
    _summarise(pairs, instances, patterns, summary)
    return summary


def list_links(links: int) -> list[tuple[int, int]]:
    """The (source, target) positions in a pair's links, by target position."""
    return [(bit & 7, bit >> 3) for bit in range(links.bit_length()) if links >> bit & 1]


def count_linked_words(links: Array) -> tuple[Array, Array]:
    """For each pair's links, how many of its source words and of its target words have any."""
    by_source, by_target = links.copy(), links.copy()
    for shift in 4, 2, 1:  # fold the bytes onto the lowest, and each byte's bits onto its lowest
        by_source |= by_source >> np.uint64(8 * shift)
        by_target |= by_target >> np.uint64(shift)
    return np.bitwise_count(by_source & _LOW_BYTE), np.bitwise_count(by_target & _LOW_BITS)


@inline
def links_within(instance: Array, sources_of: Ragged) -> np.uint64:
    """An instance's links, given the source positions that each target word is linked to."""
    links = np.uint64(0)
    for target in range(instance["target_length"]):
        for source in row(sources_of, instance["target_start"] + target):
            links |= np.uint64(1) << np.uint64(8 * target + source - instance["source_start"])
    return links


@kernel
def _summarise(pairs: Ragged, instances: Array, patterns: Array, out: PairSummary) -> None:
    """`patterns` is room to count one pair's different link patterns."""
    for pair in range(len(out.example)):
        distinct = 0
        for index in row(pairs, pair):
            instance = instances[index]
            out.orientations[pair, BACKWARD_COLUMN + instance.backward] += 1
            out.orientations[pair, FORWARD_COLUMN + instance.forward] += 1
            out.weighted[pair] += instance.weight
            links, at = instance.links, 0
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


@inline
def _is_preferred(pattern: Record, other: Record, direction: int) -> bool:
    if pattern.times != other.times:
        return bool(pattern.times > other.times)
    return bool(_rank(pattern.links, direction) > _rank(other.links, direction))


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
