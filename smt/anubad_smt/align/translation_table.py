"""The M-step: word translation probabilities that share their evidence with the words' stems.

A view sees each word as its first few characters. Within a view, with c for expected links,

    association(E, F) = c(E, F) / (c(E) * c(F))

A pair of rare words takes the mean over the views. The more often both words occur, the more the
pair relies on the first view alone. Then t(f | e) = association * c(f) and
t(e | f) = association * c(e). The second factor is the same wherever the word links, so one table
serves both directions if the null word's emission is divided by it too.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import MARKERS, UNKNOWN, Vocabulary
from anubad_smt.kernels.grouping import add_at, group_by
from anubad_smt.kernels.jit import kernel, row
from anubad_smt.kernels.parallel import Shard, run_all, shards

WHOLE_WORD = 0
IDENTITY_PRIOR = 0.5  # links granted to a stem that is spelled alike on both sides
SMOOTHING = 4.0  # added to c(E) and c(F), so that a rare word cannot claim its whole sentence
PADDED_TO = 4  # words of text, for each link that a sentence pair of mean length could have
HALF_TRUSTED = 20  # occurrences
FLOOR = 1e-12
_SLOTS_AT_ONCE = 1 << 19
# A target word in one view. The last two are the view's weights, divided by c(F).
_TARGET = np.dtype([("stem", "u4"), ("share", "f4"), ("tilt", "f4")])


class View(NamedTuple):
    length: int
    source_stems: Vocabulary
    target_stems: Vocabulary
    source_stem_of: Array  # int32 [source word]
    target_stem_of: Array  # int32 [target word]
    source_words: Ragged  # row = source stem
    twin: Array  # int32 [source stem]: the target stem with the same spelling, or UNKNOWN


def stems_of(words: Sequence[str], length: int) -> list[str]:
    return [word.lower()[: length or None] for word in words]


def make_view(bitext: Bitext, length: int) -> View:
    source_stems, source_stem_of = _stem_words(bitext.source_words, length)
    target_stems, target_stem_of = _stem_words(bitext.target_words, length)
    source_words = group_by(source_stem_of, source_stems.size)
    twin = target_stems.encode([source_stems.words]).values
    twin[: len(MARKERS)] = UNKNOWN
    stems = source_stems, target_stems, source_stem_of, target_stem_of
    return View(length, *stems, source_words, twin)


def trust(frequencies: Array) -> Array:
    """How far a word stands on its own evidence, from 0 to 1."""
    return np.asarray(frequencies / (frequencies + HALF_TRUSTED), np.float32)


def view_weights(index: int, views: int) -> tuple[float, float]:
    """(a, b) such that the view counts a + b * trust(e) * trust(f) in a pair's association."""
    return 1 / views, (index == 0) - 1 / views


def associate(
    views: Sequence[View],
    trusts: tuple[Array, Array],
    word_pairs: Ragged,
    links: Array,
    out: Array,
    threads: int,
) -> None:
    """Fill `out` with each slot's association, given each slot's expected links."""
    out[:] = FLOOR
    word_totals = np.zeros(len(views[0].target_stem_of))
    add_at(word_totals, word_pairs.values, links)
    for index, view in enumerate(views):
        totals = np.bincount(view.target_stem_of, word_totals, view.target_stems.size) + SMOOTHING
        totals[view.twin] += IDENTITY_PRIOR
        share, tilt = view_weights(index, len(views))
        targets = np.empty(len(word_totals), _TARGET)
        targets["stem"], scale = view.target_stem_of, 1 / totals[view.target_stem_of]
        targets["share"], targets["tilt"] = share * scale, tilt * trusts[1] * scale
        stems = _Stems(view.source_words, trusts[0], view.twin, targets)
        slots = offsets_of(word_pairs.lengths[view.source_words.values])[view.source_words.offsets]
        add = partial(_add_shard, stems, len(totals), word_pairs, links, out)
        run_all(add, shards(slots, _SLOTS_AT_ONCE), threads)


def null_padding(source_words: int, target_words: int, pairs: int) -> float:
    """Unlinked words to add to each side of a text that has very few sentences for their length.

    There the null word is shared among so few words, and the evidence for links is spread over so
    many, that the null word would outbid every link, and more so in each round.
    """
    possible_links = source_words * target_words / max(1, pairs) ** 2
    return max(0, PADDED_TO * possible_links - min(source_words, target_words))


def null_emissions(null_counts: Array, frequencies: Array, padding: float) -> Array:
    """t(word | null) / c(word), which puts it on the scale of the associations."""
    unlinked = null_counts + 1e-3
    linked = np.maximum(frequencies - null_counts, 0)
    emissions: Array = unlinked / (unlinked.sum() + padding) / (linked + SMOOTHING)
    return emissions.astype(np.float32)


def _stem_words(words: Vocabulary, length: int) -> tuple[Vocabulary, Array]:
    spelled = stems_of(words.words[len(MARKERS) :], length)
    stems = Vocabulary(list(dict.fromkeys(spelled)))
    return stems, np.array([*range(len(MARKERS)), *map(stems.get, spelled)], np.int32)


class _Stems(NamedTuple):
    source_words: Ragged
    source_trust: Array
    twin: Array
    targets: Array  # _TARGET [target word]


def _add_shard(
    stems: _Stems, target_stems: int, word_pairs: Ragged, links: Array, out: Array, part: Shard
) -> None:
    _add_associations(stems, part, word_pairs, links, np.zeros(target_stems, np.float32), out)


@kernel
def _add_associations(
    stems: _Stems, part: Shard, word_pairs: Ragged, links: Array, pooled: Array, out: Array
) -> None:
    """`pooled[F]` holds c(E, F) for one source stem E at a time, and is otherwise zero."""
    for source in range(part[0], part[1]):
        words, twin = row(stems.source_words, source), stems.twin[source]
        pooled[twin] = IDENTITY_PRIOR * (twin != UNKNOWN)
        total = SMOOTHING + pooled[twin]
        for word in words:
            targets, counts = row(word_pairs, word), links[word_pairs.offsets[word] :]
            for slot in range(len(targets)):
                pooled[stems.targets[np.uint32(targets[slot])].stem] += counts[slot]
                total += counts[slot]
        scale = np.float32(1 / total)
        for word in words:
            targets, sums = row(word_pairs, word), out[word_pairs.offsets[word] :]
            source_trust = stems.source_trust[word]
            for slot in range(len(targets)):
                target = stems.targets[np.uint32(targets[slot])]
                weight = target.share + target.tilt * source_trust
                sums[slot] += pooled[target.stem] * weight * scale
        for word in words:
            targets = row(word_pairs, word)
            for slot in range(len(targets)):
                pooled[stems.targets[np.uint32(targets[slot])].stem] = 0
        pooled[twin] = 0
