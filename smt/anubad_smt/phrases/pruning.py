"""Pruning a large phrase table to the entries that a best translation is likely ever to use.

As in entropy pruning (Zens, Stanton and Xu 2012), an entry is worth about p(s, t): how common its
source phrase is, times its share among that phrase's translations. A long pair is worth less, and
so is one with unlinked source words, since shorter pairs can make the same translation.

Counts alone would be a poor guide: nine pairs in ten were seen once, and a fifth of the phrases
that the search chooses are among those. A small table stays whole, and every word keeps its best
translations however rare it is.
"""

from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH, count_linked_words
from anubad_smt.phrases.quantised import quantise_entries
from anubad_smt.phrases.table import (
    NO_WORD,
    SOURCE_COUNT,
    PhraseTable,
    load_table,
    phrase_lengths,
    prune_trie,
    rank_scores,
    save_table,
)

FEWEST_ENTRIES = 500_000
TRANSLATIONS_OF_A_WORD = 5

# The log worth's weights, beside 1 for the log count. They are the mean of two logistic regressions
# on which entries the search used for dev, from English to Assamese and back.
_LOG_SHARE, _SOURCE_WORD, _TARGET_WORD, _UNLINKED_WORD = 1.2, -0.25, -0.45, -0.6
_SHARPNESS = 0.5  # of the softmax that turns ranking scores into shares
_ENTRIES_AT_ONCE = 1 << 16


def shrink_table(whole: Path, path: Path, share: float) -> int:
    """Move a saved table to `path`, pruned and quantised if it is large. Return its size."""
    table = load_table(whole)
    size = len(table.entries)
    if share == 1 or size <= FEWEST_ENTRIES:
        del table  # Windows neither moves nor removes a mapped file
        whole.replace(path)
        return size
    table = prune_table(table, share)
    save_table(path, *table._replace(entries=quantise_entries(table.entries[:])))
    size = len(table.entries)
    del table
    whole.unlink()
    return size


def prune_table(table: PhraseTable, share: float) -> PhraseTable:
    """The table with about this share of its entries, but no fewer than FEWEST_ENTRIES."""
    most = max(FEWEST_ENTRIES, int(share * len(table.entries)))
    if len(table.entries) <= most:
        return table
    sizes, lengths = np.diff(table.offsets), phrase_lengths(table.keys, MAX_LENGTH)
    nodes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    worths = _log_worths(table, nodes, lengths[nodes])
    of_words = np.arange(table.offsets[np.count_nonzero(lengths == 1)])  # these entries come first
    worths[of_words[of_words - table.offsets[nodes[of_words]] < TRANSLATIONS_OF_A_WORD]] = np.inf
    # Entries of equal worth go or stay together, so the result does not depend on their order.
    kept = np.flatnonzero(worths >= np.partition(worths, -most)[-most])
    levels = np.split(table.keys, offsets_of(np.bincount(lengths))[2:-1])
    keys, offsets = prune_trie(levels, np.bincount(nodes[kept], minlength=len(sizes)))
    return table._replace(keys=keys, offsets=offsets, entries=table.entries.take(kept))


def _log_worths(table: PhraseTable, nodes: Array, source_lengths: Array) -> Array:
    """float32 [entry]. `nodes` gives each entry's source phrase."""
    worths, odds = np.empty(len(nodes), np.float32), np.empty(len(nodes), np.float32)
    for start in range(0, len(nodes), _ENTRIES_AT_ONCE):
        run = slice(start, start + _ENTRIES_AT_ONCE)
        entries, lengths = table.entries[run], source_lengths[run].astype(np.float32)
        log_odds = _SHARPNESS * rank_scores(entries)
        odds[run] = np.exp(log_odds)
        worths[run] = (
            np.log(entries["counts"][:, SOURCE_COUNT])
            + _LOG_SHARE * log_odds
            + _SOURCE_WORD * lengths
            + _TARGET_WORD * sum(column != NO_WORD for column in entries["target"].T)
            + _UNLINKED_WORD * (lengths - count_linked_words(entries["links"])[0])
        )
    totals = np.bincount(nodes, odds).astype(np.float32)
    worths -= _LOG_SHARE * np.log(totals[nodes])
    return worths
