"""Phrase extraction (Koehn 2010, section 5.2; Och et al. 1999).

A source span and a target span are consistent with a word alignment when they hold a link, and no
link has just one end inside them. Each such occurrence is an instance of a phrase pair.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.jit import Record, inline, kernel
from anubad_smt.phrases.indexed_links import IndexedLinks, is_linked
from anubad_smt.phrases.phrase_alignment import links_within
from anubad_smt.phrases.reordering import instance_orientations

INSTANCE = np.dtype(
    [
        ("links", "u8"),  # see phrase_alignment.py
        ("source_start", "i4"),  # positions count from the start of the text
        ("target_start", "i4"),
        ("source_length", "u1"),
        ("target_length", "u1"),
        ("backward", "u1"),  # its orientation to the phrase before it; see reordering.py
        ("forward", "u1"),  # and to the phrase after it
        # buckets.py fills in the rest.
        ("source", "i4"),  # the number of its source phrase
        ("target", "i4"),
        ("source_lexical", "f4"),  # log lex(source | target)
        ("target_lexical", "f4"),
        ("weight", "f4"),  # its sentence's
    ]
)


class _Extraction(NamedTuple):
    links: IndexedLinks
    longest: int
    skip_unlinked: bool
    out: Array  # INSTANCE [instance]; empty while instances are only counted


def extract_instances(links: IndexedLinks, longest: int, *, skip_unlinked: bool = False) -> Array:
    """Every consistent pair of spans of up to `longest` words, as INSTANCE records.

    A first pass counts them, since a kernel cannot grow an array. `skip_unlinked` affects only
    their orientations.
    """
    counting = _Extraction(links, longest, skip_unlinked, np.empty(0, INSTANCE))
    instances = np.zeros(_extract(counting), INSTANCE)
    _extract(counting._replace(out=instances))
    return instances


@kernel
def _extract(extraction: _Extraction) -> int:
    """Extract from every sentence, and return the number of instances.

    For each target span, `low` to `high` is the shortest source span that holds all of its links.
    """
    links, longest, count = extraction.links, extraction.longest, 0
    sources_of = links.sources_of
    for sentence in range(len(links.target_offsets) - 1):
        target_end = links.target_offsets[sentence + 1]
        for start in range(links.target_offsets[sentence], target_end):
            low, high = links.source_offsets[sentence + 1], 0
            for stop in range(start + 1, min(start + longest, target_end) + 1):
                if is_linked(sources_of, stop - 1):
                    low = min(low, sources_of.values[sources_of.offsets[stop - 1]])
                    high = max(high, sources_of.values[sources_of.offsets[stop] - 1] + 1)
                if high - low > longest:
                    break
                if low < high and _is_consistent(links.targets_of, low, high, start, stop):
                    count = _add_instances(extraction, sentence, (low, high), (start, stop), count)
    return count


@inline
def _is_consistent(targets_of: Ragged, low: int, high: int, start: int, stop: int) -> bool:
    """Whether the source words from `low` to `high` link only to targets from `start` to `stop`."""
    inside = True
    for link in range(targets_of.offsets[low], targets_of.offsets[high]):
        inside &= start <= targets_of.values[link] < stop
    return inside


@inline
def _add_instances(
    extraction: _Extraction,
    sentence: int,
    source: tuple[int, int],
    target: tuple[int, int],
    count: int,
) -> int:
    """Add a pair of spans, and each widening of its source span over unlinked words."""
    links, longest = extraction.links, extraction.longest
    (low, high), (target_start, target_stop) = source, target
    first, last = links.source_offsets[sentence], links.source_offsets[sentence + 1]
    for start in range(low, max(first, high - longest) - 1, -1):
        if start < low and is_linked(links.targets_of, start):
            break
        for stop in range(high, min(last, start + longest) + 1):
            if stop > high and is_linked(links.targets_of, stop - 1):
                break
            if len(extraction.out):
                instance: Record = extraction.out[count]
                instance.source_start, instance.source_length = start, stop - start
                instance.target_start = target_start
                instance.target_length = target_stop - target_start
                instance.links = links_within(instance, links.sources_of)
                instance.backward, instance.forward = instance_orientations(
                    links, sentence, instance, extraction.skip_unlinked
                )
            count += 1
    return count
