"""Pruning a large phrase table to the entries that a best translation is likely ever to use.

As in entropy pruning (Zens, Stanton and Xu 2012), an entry is worth about p(s, t): how common its
source phrase is, times its share among that phrase's translations. A long pair is worth less, and
so is one with unlinked source words, since shorter pairs can make the same translation.

Counts alone would be a poor guide: nine pairs in ten were seen once, and a fifth of the phrases
that the search chooses are among those. A small table stays whole, and every word keeps its best
translations however rare it is.
"""

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.kernels.parallel import shards
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH, count_linked_words
from anubad_smt.phrases.table import (
    NO_WORD,
    SOURCE_COUNT,
    PhraseTable,
    phrase_lengths,
    prune_trie,
    rank_scores,
)

FEWEST_ENTRIES = 500_000
TRANSLATIONS_OF_A_WORD = 5

# The log worth's weights, beside 1 for the log count. They are the mean of two logistic regressions
# on which entries the search used for dev, from English to Assamese and back.
_LOG_SHARE, _SOURCE_WORD, _TARGET_WORD, _UNLINKED_WORD = 1.2, -0.25, -0.45, -0.6
_SHARPNESS = 0.5  # of the softmax that turns ranking scores into shares
_ENTRIES_AT_ONCE = 1 << 16


def share_to_keep(entries: int, share: float) -> float:
    """`share`, unless that would leave a table of this size with fewer than FEWEST_ENTRIES."""
    return min(1, max(share, FEWEST_ENTRIES / max(entries, 1)))


def log_worths(
    offsets: Array,
    source_counts: Array,
    ranks: Array,
    source_lengths: Array,
    target_lengths: Array,
    links: Array,
) -> Array:
    """float32 [entry]. `offsets` cuts the entries into each source phrase's run, best first.

    `ranks` are their `rank_scores`.
    """
    sizes, log_odds = np.diff(offsets), _SHARPNESS * ranks
    phrases = np.repeat(np.arange(len(sizes)), sizes)
    totals = np.bincount(phrases, np.exp(log_odds)).astype(np.float32)
    worths: Array = (
        np.log(source_counts)
        + _LOG_SHARE * (log_odds - np.log(totals[phrases]))
        + np.float32(_SOURCE_WORD) * source_lengths
        + np.float32(_TARGET_WORD) * target_lengths
        + np.float32(_UNLINKED_WORD) * (source_lengths - count_linked_words(links)[0])
    )
    places = np.arange(len(phrases)) - offsets[phrases]
    worths[(source_lengths == 1) & (places < TRANSLATIONS_OF_A_WORD)] = np.inf
    return worths


def least_worth(worths: Array, share: float) -> float:
    """The worth that this share of the entries reach. Equals go or stay together."""
    return float(np.quantile(worths, 1 - share, method="lower")) if len(worths) else -np.inf


def prune_table(table: PhraseTable, share: float) -> PhraseTable:
    """A finished table, with about `share_to_keep` of its entries."""
    if (share := share_to_keep(len(table.entries), share)) == 1:
        return table
    sizes, lengths = np.diff(table.offsets), phrase_lengths(table.keys, MAX_LENGTH)
    worths = np.empty(len(table.entries), np.float32)
    for start, stop in shards(table.offsets, _ENTRIES_AT_ONCE):
        offsets = table.offsets[start : stop + 1]
        entries = table.entries[offsets[0] : offsets[-1]]
        worths[offsets[0] : offsets[-1]] = log_worths(
            offsets - offsets[0],
            entries["counts"][:, SOURCE_COUNT],
            rank_scores(entries["scores"]),
            np.repeat(lengths[start:stop], sizes[start:stop]),
            (entries["target"] != NO_WORD).sum(axis=1, dtype=np.uint8),
            entries["links"],
        )
    kept = np.flatnonzero(worths >= least_worth(worths, share))
    levels = np.split(table.keys, offsets_of(np.bincount(lengths))[2:-1])
    keys, offsets = prune_trie(levels, np.diff(kept.searchsorted(table.offsets)))
    return table._replace(keys=keys, offsets=offsets, entries=table.entries.take(kept))
