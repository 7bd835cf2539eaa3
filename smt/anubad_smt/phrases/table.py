"""The phrase table: a trie of source phrases, each with a run of fixed-size translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, from_rows, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.kernels.storage import Streamed, load_arrays, pack_words, save_arrays, unpack_words
from anubad_smt.phrases.quantised import QuantisedEntries
from anubad_smt.phrases.reordering import REORDERING_COLUMNS

KIND = "phrase table"
ROOT = -1
NO_WORD = -1

# The columns of an entry's scores. The standard four are natural logs, in Moses's order.
# A table may have only those, or all; an imported table may have any number.
STANDARD_SCORES, ALL_SCORES = 4, 9
INVERSE_PHRASE, INVERSE_LEXICAL, DIRECT_PHRASE, DIRECT_LEXICAL = range(STANDARD_SCORES)
RELEVANCE, RARITY, UNLINKED_SOURCE, UNLINKED_TARGET, LETTERS = range(STANDARD_SCORES, ALL_SCORES)
SCORE_NAMES = (
    *("p(s|t)", "lex(s|t)", "p(t|s)", "lex(t|s)"),
    *("relevance", "rarity", "unlinked source", "unlinked target", "letters"),  # count_features.py
)
# The columns of an entry's counts.
TARGET_COUNT, SOURCE_COUNT, PAIR_COUNT = range(3)

_WORD_MASK = 0xFFFFFFFF  # of a trie key
_RANK_WEIGHTS = np.array([0.3, 0.2, 1.0, 0.2, 0.5], np.float32)  # of the first five columns


def entry_type(scores: int, longest_target: int) -> np.dtype[Any]:
    """The record of one translation of a source phrase, with its scores."""
    return np.dtype(
        [
            ("links", "u8"),  # see phrase_alignment.py
            ("scores", "f4", (scores,)),
            ("reordering", "f4", (REORDERING_COLUMNS,)),  # natural logs; zeros without a model
            ("counts", "f4", (3,)),
            ("target", "i4", (longest_target,)),  # padded with NO_WORD
        ]
    )


def rank_scores(scores: Array) -> Array:
    """From [entry, column], the one score by which a phrase's translations rank before tuning."""
    scores = scores[:, : len(_RANK_WEIGHTS)]
    weighted: Array = (scores * _RANK_WEIGHTS[: scores.shape[1]]).sum(axis=1)
    return weighted


class PhraseTable(NamedTuple):
    """A phrase translation table (Koehn 2010, chapter 5). A trie node is a source phrase."""

    keys: Array  # int64 [node], rising: (parent node + 1) << 32 | last word
    offsets: Array  # [node + 1]: each node's entries; a node may have none
    entries: Array | QuantisedEntries  # entry_type [entry]
    source_words: Vocabulary
    target_words: Vocabulary

    def matches(self, sentences: Ragged) -> Iterator[tuple[Array, Array]]:
        """For length 1, 2 and so on: the positions where a known phrase starts, and its node."""
        starts = np.arange(len(sentences.values))
        ends = np.repeat(sentences.offsets[1:], sentences.lengths)
        nodes = np.full(len(starts), ROOT)
        length = 0
        while len(starts) and len(self.keys):
            keys = trie_keys(nodes, sentences.values[starts + length])
            nodes = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
            found = self.keys[nodes] == keys
            starts, nodes, length = starts[found], nodes[found], length + 1
            has_entries = self.offsets[nodes + 1] > self.offsets[nodes]
            yield starts[has_entries], nodes[has_entries]
            continues = starts + length < ends[starts]
            starts, nodes = starts[continues], nodes[continues]

    @property
    def score_count(self) -> int:
        """How many score columns an entry has."""
        return int(self.entries.dtype["scores"].shape[0])

    def known(self, words: Sequence[str]) -> set[str]:
        """Those of the words that have a translation on their own."""
        one_word_each = np.arange(len(words) + 1)
        text = Ragged(self.source_words.encode([words]).values, one_word_each)
        return {words[at] for starts, _ in self.matches(text) for at in starts.tolist()}

    def look_up(self, phrase: Sequence[str]) -> Array:
        """The entries of one source phrase, best first."""
        if not phrase:
            return self.entries[:0]
        node = ROOT
        for word in phrase:
            key = (node + 1) << 32 | self.source_words.get(word, UNKNOWN)
            node = int(self.keys.searchsorted(key))
            if node == len(self.keys) or self.keys[node] != key:
                return self.entries[:0]
        return self.entries[self.offsets[node] : self.offsets[node + 1]]

    def source_phrases(self, nodes: Array) -> Ragged:
        """The word ids of each node's phrase, read from the node up to the root."""
        columns = []
        while (nodes != ROOT).any():
            keys = self.keys[nodes]
            columns.append(np.where(nodes == ROOT, NO_WORD, keys & _WORD_MASK))
            nodes = np.where(nodes == ROOT, ROOT, _parents(keys))
        return unpad(np.stack(columns[::-1], axis=1)) if columns else from_rows([])


def trie_keys(parents: Array, words: Array) -> Array:
    """The key of each node, given its parent and its last word. Sorted keys are the trie."""
    keys: Array = (parents.astype(np.int64) + 1) << 32 | words
    return keys


def phrase_lengths(keys: Array, longest: int) -> Array:
    """uint8 [node]: the words in its phrase, or 0 if they are more than `longest`."""
    lengths, stop = np.zeros(len(keys), np.uint8), 0
    for length in range(1, longest + 1):  # sorted keys put the children of a level after it
        start, stop = stop, int(keys.searchsorted(stop + 1 << 32))
        lengths[start:stop] = length
    return lengths


def prune_trie(levels: Sequence[Array], sizes: Array) -> tuple[Array, Array]:
    """Keys and offsets for the nodes that lead to an entry.

    `levels` holds the keys of each phrase length, and `sizes` each node's number of entries.
    """
    is_kept = sizes > 0
    first = offsets_of([len(level) for level in levels])
    for length in range(len(levels) - 1, 0, -1):
        children = levels[length][is_kept[first[length] : first[length + 1]]]
        is_kept[_parents(children)] = True
    # A level at a time, since a large corpus has tens of millions of nodes.
    kept_so_far, kept = np.cumsum(np.append(False, is_kept), dtype=np.int32), []
    for level, start in zip(levels, first, strict=False):
        keys = level[is_kept[start : start + len(level)]]
        kept.append(trie_keys(kept_so_far[_parents(keys) + 1] - 1, keys & _WORD_MASK))
    return np.concatenate(kept), offsets_of(sizes[is_kept])


def unpad(padded: Array) -> Ragged:
    """The rows of a two-dimensional array of word ids, without their NO_WORD padding."""
    flat = np.ascontiguousarray(padded, np.int32).ravel()  # numpy is slow along a short axis
    is_word = flat != NO_WORD
    return Ragged(
        flat.compress(is_word), offsets_of(is_word)[np.arange(len(padded) + 1) * padded.shape[1]]
    )


def save_table(
    path: Path,
    keys: Array,
    offsets: Array,
    entries: Array | QuantisedEntries | Streamed,
    source_words: Vocabulary,
    target_words: Vocabulary,
) -> None:
    """Write the fields of a `PhraseTable`. The entries may still be on their way."""
    words = {"source_words": pack_words(source_words), "target_words": pack_words(target_words)}
    stored = entries.arrays() if isinstance(entries, QuantisedEntries) else {"entries": entries}
    offsets = offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets
    save_arrays(path, KIND, {"keys": keys, "offsets": offsets, **stored, **words}, compressed=words)


def load_table(path: Path) -> PhraseTable:
    """Map a table that `save_table` wrote."""
    arrays = load_arrays(path, KIND)
    words = unpack_words(arrays.pop("source_words")), unpack_words(arrays.pop("target_words"))
    keys, offsets = arrays.pop("keys"), arrays.pop("offsets")
    entries = arrays["entries"] if "entries" in arrays else QuantisedEntries(**arrays)
    return PhraseTable(keys, offsets, entries, *words)


def _parents(keys: Array) -> Array:
    parents: Array = (keys >> 32) - 1
    return parents
