"""The M-step: word translation probabilities that share their evidence with the words' stems.

A view sees each word as its first few characters. Within a view, with c for expected links,

    association(E, F) = c(E, F) / (c(E) * c(F))

and a word pair's association is the mean over the views. Then t(f | e) = association * c(f) and
t(e | f) = association * c(e). The second factor is the same wherever the word links, so one table
serves both directions if the null word's emission is divided by it too.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.bitext import Bitext
from anubad_corpora.ragged import Array, Ragged
from anubad_corpora.vocabulary import MARKERS, Vocabulary
from anubad_smt.align.slots import number_pairs
from anubad_smt.jit import kernel

WHOLE_WORD = 0
IDENTITY_PRIOR = 0.5  # links granted to a stem that is spelled alike on both sides
SMOOTHING = 0.1  # added to c(E) and c(F), so that a rare word cannot claim its whole sentence
FLOOR = 1e-12


class View(NamedTuple):
    source_stems: Vocabulary
    target_stems: Vocabulary
    pairs: Ragged  # row = source stem, values = target stems
    slot_of: Array  # int32 [word slot]: its stem pair, as an index into `pairs.values`
    twin: Array  # int32 [source stem]: the target stem with the same spelling, if any


def stem(word: str, length: int) -> str:
    return word.lower()[: length or None]


def make_view(bitext: Bitext, word_pairs: Ragged, length: int, threads: int) -> View:
    source_stems, source_ids = _stem_words(bitext.source_words, length)
    target_stems, target_ids = _stem_words(bitext.target_words, length)
    met = Ragged(target_ids[word_pairs.values], word_pairs.offsets)
    rows = np.arange(met.rows, dtype=np.int32)
    slots = number_pairs(source_ids, rows, met, source_stems.size, target_stems.size, threads)
    slot_of = slots.cells
    slot_of += np.repeat(slots.pairs.offsets[source_ids].astype(np.int32), met.lengths)
    twin = target_stems.encode([source_stems.words]).values
    return View(source_stems, target_stems, slots.pairs, slot_of, twin)


def associate(view: View, links: Array) -> Array:
    """The association of each of the view's stem pairs, given the links of each word slot."""
    association = np.zeros(len(view.pairs.values), np.float32)
    totals = np.full(view.target_stems.size, SMOOTHING)
    _pool_links(view.pairs, view.slot_of, view.twin, links, association, totals)
    return association


def null_emissions(null_counts: Array, text: Ragged) -> Array:
    """t(word | null) / c(word), which puts it on the scale of the associations."""
    unlinked = np.maximum(null_counts, 0) + 1e-3
    linked = np.maximum(np.bincount(text.values, minlength=len(unlinked)) - unlinked, 0)
    emissions: Array = unlinked / unlinked.sum() / (linked + SMOOTHING)
    return emissions.astype(np.float32)


def _stem_words(words: Vocabulary, length: int) -> tuple[Vocabulary, Array]:
    stems = Vocabulary()
    ids = [stems[stem(word, length)] for word in words.words[len(MARKERS) :]]
    return stems, np.array([*range(len(MARKERS)), *ids], np.int32)


@kernel
def _pool_links(
    pairs: Ragged, slot_of: Array, twin: Array, links: Array, out: Array, target_totals: Array
) -> None:
    for slot in range(len(links)):
        out[np.uint32(slot_of[slot])] += links[slot]
    for source in range(len(twin)):
        row = out[pairs.offsets[source] : pairs.offsets[source + 1]]
        targets = pairs.values[pairs.offsets[source] :]
        total = SMOOTHING
        for index in range(len(row)):
            if targets[index] == twin[source]:
                row[index] += IDENTITY_PRIOR
            total += row[index]
            target_totals[np.uint32(targets[index])] += row[index]
        for index in range(len(row)):
            row[index] *= np.float32(1 / total)
    for slot in range(len(out)):
        out[slot] /= np.float32(target_totals[np.uint32(pairs.values[slot])])


@kernel
def add_view(
    slot_of: Array, association: Array, weight: float, start: int, stop: int, out: Array
) -> None:
    for slot in range(start, stop):
        out[slot] += np.float32(weight) * association[np.uint32(slot_of[slot])]
