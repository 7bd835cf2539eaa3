"""The phrase table: a trie of source phrases, each with a run of fixed-size translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, from_rows, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.kernels.storage import Streamed, load_arrays, pack_words, save_arrays, unpack_words

KIND = "phrase table"
ROOT = -1
NO_WORD = -1
ORIENTATIONS = 6  # monotone, swap, discontinuous; backward and then forward


def entry_type(scores: int, longest_target: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("links", "u8"),  # see inner_links.py
            ("scores", "f4", (scores,)),  # natural logs; first p(s|t), lex(s|t), p(t|s), lex(t|s)
            ("reordering", "f4", (ORIENTATIONS,)),  # natural logs; zeros if there is no such model
            ("counts", "f4", (3,)),  # of the target phrase, the source phrase and the pair
            ("target", "i4", (longest_target,)),  # padded with NO_WORD
        ]
    )


class PhraseTable(NamedTuple):
    keys: Array  # int64 [node], rising: (parent node + 1) << 32 | last word
    offsets: Array  # int64 [node + 1]: each node's entries; a node may have none
    entries: Array  # entry_type [entry]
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
            fits = starts + length < ends[starts]
            starts, nodes = starts[fits], nodes[fits]

    @property
    def score_count(self) -> int:
        return int(self.entries.dtype["scores"].shape[0])

    def known(self, words: Sequence[str]) -> set[str]:
        """Those of the words that have a translation on their own."""
        text = self.source_words.encode([words])._replace(offsets=np.arange(len(words) + 1))
        return {words[at] for starts, _ in self.matches(text) for at in starts.tolist()}

    def look_up(self, phrase: Sequence[str]) -> Array:
        """The entries of one source phrase, best first."""
        node = ROOT
        for word in phrase:
            key = node + 1 << 32 | self.source_words.get(word, UNKNOWN)
            node = int(self.keys.searchsorted(key))
            if node == len(self.keys) or self.keys[node] != key:
                return self.entries[:0]
        return self.entries[self.offsets[node] : self.offsets[node + 1] if phrase else 0]

    def source_phrases(self, nodes: Array) -> Ragged:
        columns = []
        while (nodes != ROOT).any():
            keys = self.keys[nodes]
            columns.append(np.where(nodes == ROOT, NO_WORD, keys & 0xFFFFFFFF))
            nodes = np.where(nodes == ROOT, ROOT, (keys >> 32) - 1)
        return unpad(np.stack(columns[::-1], axis=1)) if columns else from_rows([])


def trie_keys(parents: Array, words: Array) -> Array:
    keys: Array = (parents.astype(np.int64) + 1) << 32 | words
    return keys


def prune_trie(levels: Sequence[Array], sizes: Array) -> tuple[Array, Array]:
    """Keys and offsets for the nodes that lead to an entry.

    `levels` holds the keys of each phrase length, and `sizes` each node's number of entries.
    """
    is_kept = sizes > 0
    first = offsets_of([len(level) for level in levels])
    for length in range(len(levels) - 1, 0, -1):
        is_kept[(levels[length][is_kept[first[length] : first[length + 1]]] >> 32) - 1] = True
    # A level at a time, since a large corpus has tens of millions of nodes.
    kept_so_far, kept = np.cumsum(np.append(False, is_kept), dtype=np.int32), []
    for level, start in zip(levels, first, strict=False):
        keys = level[is_kept[start : start + len(level)]]
        kept.append(trie_keys(kept_so_far[keys >> 32] - 1, keys & 0xFFFFFFFF))
    return np.concatenate(kept), offsets_of(sizes[is_kept])


def unpad(padded: Array) -> Ragged:
    is_word = padded != NO_WORD
    return Ragged(padded[is_word].astype(np.int32, copy=False), offsets_of(is_word.sum(axis=1)))


def save_table(
    path: Path,
    keys: Array,
    offsets: Array,
    entries: Array | Streamed,
    source_words: Vocabulary,
    target_words: Vocabulary,
) -> None:
    words = {"source_words": pack_words(source_words), "target_words": pack_words(target_words)}
    save_arrays(path, KIND, {"keys": keys, "offsets": offsets, "entries": entries} | words)


def load_table(path: Path) -> PhraseTable:
    arrays = load_arrays(path, KIND)
    words = unpack_words(arrays["source_words"]), unpack_words(arrays["target_words"])
    return PhraseTable(arrays["keys"], arrays["offsets"], arrays["entries"], *words)
