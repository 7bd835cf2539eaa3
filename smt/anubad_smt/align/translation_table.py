"""The M-step for the lexical translation table t(f|e), with back-off to the words' stems.

With c for expected counts, the textbook's estimates for the two directions are

    t(f|e) = c(e, f) / c(e)        t(e|f) = c(e, f) / c(f)

The table holds t(f|e) / c(f) = c(e, f) / (c(e) * c(f)), which is also t(e|f) / c(e). So one table
serves both directions. The posteriors do not change: c(f) is the same wherever f links, and
t(f|null) is divided by it too.

A stem level sees each word as its first few characters: at length 3, "houses" is "hou". Each one
pools the counts of its stems E and F, and makes the estimate above. A pair of rare words takes the
mean over the levels. The more often both words occur, the more it relies on the first level alone.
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
HALF_CONFIDENT = 20  # occurrences, at which a word has confidence 0.5
FLOOR = 1e-12  # added to every entry, so that no link is impossible
_PAIRS_AT_ONCE = 1 << 19
# A target word at one level. The last two are `level_weights`, divided by c(F).
_TARGET = np.dtype([("stem", "u4"), ("base", "f4"), ("slope", "f4")])


class StemLevel(NamedTuple):
    """The corpus's words, grouped by their stems of one length."""

    length: int  # in characters, or WHOLE_WORD
    source_stems: Vocabulary
    target_stems: Vocabulary
    source_stem_of: Array  # int32 [source word]
    target_stem_of: Array  # int32 [target word]
    source_words: Ragged  # row = source stem
    identical: Array  # int32 [source stem]: the target stem with the same spelling, or UNKNOWN


def stems_of(words: Sequence[str], length: int) -> list[str]:
    """Each word's first `length` characters, or all of them for WHOLE_WORD, in lower case."""
    return [word.lower()[: length or None] for word in words]


def make_level(bitext: Bitext, length: int) -> StemLevel:
    """Group the words of both languages by their first `length` characters."""
    source_stems, source_stem_of = _stem_words(bitext.source_words, length)
    target_stems, target_stem_of = _stem_words(bitext.target_words, length)
    source_words = group_by(source_stem_of, source_stems.size)
    identical = target_stems.encode([source_stems.words]).values
    identical[: len(MARKERS)] = UNKNOWN
    return StemLevel(
        length, source_stems, target_stems, source_stem_of, target_stem_of, source_words, identical
    )


def confidence(frequencies: Array) -> Array:
    """How far each word's own counts can be relied on, from 0 to 1, given how often it occurs."""
    return np.asarray(frequencies / (frequencies + HALF_CONFIDENT), np.float32)


def level_weights(index: int, levels: int) -> tuple[float, float]:
    """A level's interpolation weight, as (base, slope).

    For the words e and f it is base + slope * confidence(e) * confidence(f). Of three levels, the
    first goes from 1/3 to 1 as confidence grows, and the others from 1/3 to 0.
    """
    even = 1 / levels
    return even, 1 - even if index == 0 else -even


def estimate_translation(
    levels: Sequence[StemLevel],
    confidences: tuple[Array, Array],
    word_pairs: Ragged,
    link_counts: Array,
    out: Array,
    threads: int,
) -> None:
    """Fill `out` with each word pair's t(f|e) / c(f), given its expected count c(e, f)."""
    out[:] = FLOOR
    word_totals = np.zeros(len(levels[0].target_stem_of))
    add_at(word_totals, word_pairs.values, link_counts)
    for index, level in enumerate(levels):
        totals = np.bincount(level.target_stem_of, word_totals, level.target_stems.size) + SMOOTHING
        totals[level.identical] += IDENTITY_PRIOR
        base, slope = level_weights(index, len(levels))
        targets = np.empty(len(word_totals), _TARGET)
        targets["stem"], scale = level.target_stem_of, 1 / totals[level.target_stem_of]
        targets["base"], targets["slope"] = base * scale, slope * confidences[1] * scale
        by_stem = level.source_words
        stems = _Stems(by_stem, confidences[0], level.identical, targets)
        first_pair = offsets_of(word_pairs.lengths[by_stem.values])[by_stem.offsets]
        add = partial(_add_shard, stems, len(totals), word_pairs, link_counts, out)
        run_all(add, shards(first_pair, _PAIRS_AT_ONCE), threads)


def null_padding(source_words: int, target_words: int, pairs: int) -> float:
    """Unlinked words to add to each side of a text that has very few sentences for their length.

    There the null word is shared among so few words, and the evidence for links is spread over so
    many, that the null word would outbid every link, and more so in each round.
    """
    possible_links = source_words * target_words / max(1, pairs) ** 2
    return max(0, PADDED_TO * possible_links - min(source_words, target_words))


def estimate_null(null_counts: Array, frequencies: Array, padding: float) -> Array:
    """t(word|null) / c(word), which is on the scale of the translation table."""
    unlinked = null_counts + 1e-3
    linked = np.maximum(frequencies - null_counts, 0)
    emissions: Array = unlinked / (unlinked.sum() + padding) / (linked + SMOOTHING)
    return emissions.astype(np.float32)


def _stem_words(words: Vocabulary, length: int) -> tuple[Vocabulary, Array]:
    prefixes = stems_of(words.words[len(MARKERS) :], length)
    stems = Vocabulary(list(dict.fromkeys(prefixes)))
    return stems, np.array([*range(len(MARKERS)), *map(stems.get, prefixes)], np.int32)


class _Stems(NamedTuple):
    source_words: Ragged
    source_confidence: Array  # float32 [source word]
    identical: Array  # int32 [source stem]
    targets: Array  # _TARGET [target word]


def _add_shard(
    stems: _Stems,
    target_stems: int,
    word_pairs: Ragged,
    link_counts: Array,
    out: Array,
    part: Shard,
) -> None:
    _add_level(stems, part, word_pairs, link_counts, np.zeros(target_stems, np.float32), out)


@kernel
def _add_level(
    stems: _Stems, part: Shard, word_pairs: Ragged, link_counts: Array, pooled: Array, out: Array
) -> None:
    """Add one level's weighted estimate to `out`, for the words of a run of source stems.

    `pooled[F]` holds c(E, F) for one source stem E at a time, and is otherwise zero.
    """
    for source in range(part[0], part[1]):
        words, identical = row(stems.source_words, source), stems.identical[source]
        pooled[identical] = IDENTITY_PRIOR if identical != UNKNOWN else 0.0
        total = SMOOTHING + pooled[identical]
        for word in words:
            targets, counts = row(word_pairs, word), link_counts[word_pairs.offsets[word] :]
            for at in range(len(targets)):
                pooled[stems.targets[np.uint32(targets[at])].stem] += counts[at]
                total += counts[at]
        scale = np.float32(1 / total)
        for word in words:
            targets, sums = row(word_pairs, word), out[word_pairs.offsets[word] :]
            source_confidence = stems.source_confidence[word]
            for at in range(len(targets)):
                target = stems.targets[np.uint32(targets[at])]
                weight = target.base + target.slope * source_confidence
                sums[at] += pooled[target.stem] * weight * scale
        for word in words:
            targets = row(word_pairs, word)
            for at in range(len(targets)):
                pooled[stems.targets[np.uint32(targets[at])].stem] = 0
        pooled[identical] = 0
