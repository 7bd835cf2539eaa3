"""Extracting the phrase pairs that are consistent with a word alignment (Och et al. 1999).

A pair of spans is consistent when it holds a link, and no link has just one end inside it.
Each instance also gets its orientation to the previous and the next target phrase, judged by the
links at its corners (Koehn et al. 2005), or by the nearest links beyond them.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.align.links import Links, unpack_links
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.kernels.parallel import run_all, shards

MONOTONE, SWAP, DISCONTINUOUS = range(3)

INSTANCE = np.dtype(
    [
        ("source_start", "i4"),  # positions count from the start of the corpus
        ("target_start", "i4"),
        ("source_length", "u1"),
        ("target_length", "u1"),
        ("backward", "u1"),
        ("forward", "u1"),
    ]
)


class Alignment(NamedTuple):
    """A corpus's links, indexed both ways. Positions count from the start of the corpus."""

    targets_of: Ragged  # row = source position, values = target positions, rising
    sources_of: Ragged  # row = target position, values = source positions, rising
    source_offsets: Array  # int64 [sentence + 1]
    target_offsets: Array
    looks_past_unlinked: bool = False  # when judging orientation


def link_ends(bitext: Bitext, links: Links) -> tuple[Array, Array]:
    """Each link's source and target position, counted from the start of the corpus."""
    source, target = unpack_links(links)
    source += np.repeat(bitext.source.offsets[:-1].astype(np.int32), links.lengths)
    target += np.repeat(bitext.target.offsets[:-1].astype(np.int32), links.lengths)
    return source, target


def is_mostly_linked(text: Ragged, is_linked: Array) -> Array:
    """For each sentence, whether half of its words have links. If not, it may be no translation."""
    enough: Array = 2 * np.bincount(text.row_of_items(), is_linked, text.rows) >= text.lengths
    return enough


def index_links(bitext: Bitext, links: Links) -> Alignment:
    source, target = link_ends(bitext, links)
    by_target = np.argsort(target, kind="stable")
    return Alignment(
        Ragged(target, offsets_of(np.bincount(source, minlength=len(bitext.source.values)))),
        Ragged(
            source[by_target], offsets_of(np.bincount(target, minlength=len(bitext.target.values)))
        ),
        bitext.source.offsets,
        bitext.target.offsets,
    )


def extract_instances(alignment: Alignment, longest: int, threads: int) -> Array:
    """Every consistent pair of spans of up to `longest` words, as INSTANCE records."""
    parts = shards(alignment.target_offsets, 1 << 16)
    nowhere = np.empty(0, INSTANCE)
    counts = run_all(lambda part: _extract(alignment, *part, longest, nowhere), parts, threads)
    offsets = offsets_of(counts)
    instances = np.empty(offsets[-1], INSTANCE)

    def fill(part: int) -> None:
        _extract(alignment, *parts[part], longest, instances[offsets[part] : offsets[part + 1]])

    run_all(fill, range(len(parts)), threads)
    return instances


@kernel
def _extract(alignment: Alignment, first: int, last: int, longest: int, out: Array) -> int:
    """Count the instances in a run of sentences, and write them unless `out` is empty."""
    count = 0
    sources_of = alignment.sources_of
    for sentence in range(first, last):
        target_end = alignment.target_offsets[sentence + 1]
        for start in range(alignment.target_offsets[sentence], target_end):
            low, high = alignment.source_offsets[sentence + 1], 0
            for stop in range(start + 1, min(start + longest, target_end) + 1):
                if _is_linked(sources_of, stop - 1):
                    low = min(low, sources_of.values[sources_of.offsets[stop - 1]])
                    high = max(high, sources_of.values[sources_of.offsets[stop] - 1] + 1)
                if high - low > longest:
                    break
                if low < high and _stays_within(alignment.targets_of, low, high, start, stop):
                    count = _widen(alignment, sentence, low, high, start, stop, longest, out, count)
    return count


@inline
def _widen(
    alignment: Alignment,
    sentence: int,
    low: int,
    high: int,
    target_start: int,
    target_stop: int,
    longest: int,
    out: Array,
    count: int,
) -> int:
    """Emit the source span from `low` to `high`, and each widening over unlinked words."""
    first, last = alignment.source_offsets[sentence], alignment.source_offsets[sentence + 1]
    for start in range(low, max(first, high - longest) - 1, -1):
        if start < low and _is_linked(alignment.targets_of, start):
            break
        for stop in range(high, min(last, start + longest) + 1):
            if stop > high and _is_linked(alignment.targets_of, stop - 1):
                break
            if len(out):
                found = out[count]
                found.source_start, found.source_length = start, stop - start
                found.target_start, found.target_length = target_start, target_stop - target_start
                left, right, before, after = start - 1, stop, target_start - 1, target_stop
                if alignment.looks_past_unlinked:
                    ends = alignment.source_offsets[sentence:], alignment.target_offsets[sentence:]
                    left, right = _nearest_links(alignment.targets_of, left, right, ends[0])
                    before, after = _nearest_links(alignment.sources_of, before, after, ends[1])
                found.backward = _orient(alignment, sentence, before, left, right)
                found.forward = _orient(alignment, sentence, after, right, left)
            count += 1
    return count


@inline
def _orient(alignment: Alignment, sentence: int, target: int, straight: int, crossed: int) -> int:
    """Monotone if the neighbouring `target` word links to `straight` alone of the two corners."""
    if target < alignment.target_offsets[sentence]:  # the sentences' starts count as linked
        return MONOTONE if straight < alignment.source_offsets[sentence] else DISCONTINUOUS
    if target == alignment.target_offsets[sentence + 1]:  # and so do their ends
        return MONOTONE if straight == alignment.source_offsets[sentence + 1] else DISCONTINUOUS
    is_straight = is_crossed = False
    links = alignment.sources_of
    for link in range(links.offsets[target], links.offsets[target + 1]):
        is_straight |= links.values[link] == straight
        is_crossed |= links.values[link] == crossed
    if is_straight == is_crossed:
        return DISCONTINUOUS
    return MONOTONE if is_straight else SWAP


@inline
def _nearest_links(links: Ragged, left: int, right: int, ends: Array) -> tuple[int, int]:
    while left >= ends[0] and not _is_linked(links, left):
        left -= 1
    while right < ends[1] and not _is_linked(links, right):
        right += 1
    return left, right


@inline
def _is_linked(links: Ragged, position: int) -> bool:
    return links.offsets[position + 1] > links.offsets[position]  # type: ignore[no-any-return]


@inline
def _stays_within(links: Ragged, low: int, high: int, start: int, stop: int) -> bool:
    inside = True
    for link in range(links.offsets[low], links.offsets[high]):
        inside &= start <= links.values[link] < stop
    return inside
