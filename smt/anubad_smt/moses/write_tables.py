"""Writing a `PhraseTable` as Moses's text tables, sorted as Moses's own tools expect them."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.files import replacing
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_smt.kernels.parallel import Shard, in_order, shards
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, numerals, paste
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH
from anubad_smt.phrases.table import NO_WORD, PhraseTable, unpad

_LINES_AT_ONCE = 1 << 14
_BAR = b" ||| "
_LINKS = utf8_rows([f"{bit % MAX_LENGTH}-{bit // MAX_LENGTH}" for bit in range(64)])


class _SortedWords(NamedTuple):
    text: Ragged  # row = word
    ranks: Array  # int64 [word + 1]: the order of their bytes; NO_WORD finds the separator's


def write_tables(
    table: PhraseTable,
    words: tuple[Sequence[str], Sequence[str]],
    path: Path,
    reordering: Path | None,
    threads: int = 1,
) -> None:
    """Write the phrase table to `path`, and its reordering table too if that is named.

    `words` has the text to write for each source word, and for each target word.
    """
    source, target = map(_sort_words, words)
    nodes = np.flatnonzero(np.diff(table.offsets))
    phrases = table.source_phrases(nodes)
    padded = np.full((len(nodes), phrases.lengths.max(initial=1)), NO_WORD, np.int32)
    padded[np.arange(padded.shape[1]) < phrases.lengths[:, None]] = phrases.values
    order = _sort_rows(source.ranks[padded])
    starts, sizes = table.offsets[nodes[order]], np.diff(table.offsets)[nodes[order]]

    def print_lines(shard: Shard) -> list[Ragged]:
        run = slice(*shard)
        phrase_of = np.repeat(np.arange(*shard), sizes[run])
        entries = table.entries.take(ranges(starts[run], sizes[run]))
        entries = entries.take(_sort_rows(np.c_[phrase_of, target.ranks[entries["target"]]]))
        sources = join_words(phrases.take(order[phrase_of]), source.text)
        pairs = paste([sources, _BAR, join_words(unpad(entries["target"]), target.text), _BAR])
        lines = [paste([pairs, *_scores_links_counts(entries), b" ||| |||\n"])]
        if reordering:
            lines.append(paste([pairs, _probabilities(entries["reordering"]), b"\n"]))
        return lines

    with ExitStack() as stack:
        files = [stack.enter_context(replacing(name)) for name in (path, reordering) if name]
        for texts in in_order(print_lines, shards(offsets_of(sizes), _LINES_AT_ONCE), threads):
            for file, text in zip(files, texts, strict=True):
                file.write(text.values.data)


def _sort_words(words: Sequence[str]) -> _SortedWords:
    """Rank words as `LC_ALL=C sort` would within a line, where a space follows each."""
    spaced = [f"{word} " for word in [*words, "|||"]]  # UTF-8 sorts as code points do
    order = sorted(range(len(spaced)), key=spaced.__getitem__)
    return _SortedWords(utf8_rows(words), np.argsort(order).astype(np.int32))


def _sort_rows(ranks: Array) -> Array:
    """Big-endian numbers compare as their bytes do, so one sort orders whole rows."""
    rows = np.ascontiguousarray(ranks, ">u4").view(f"S{4 * ranks.shape[1]}")
    return np.argsort(rows[:, 0], kind="stable")


def _scores_links_counts(entries: Array) -> list[Ragged | bytes]:
    patterns, pattern_of = np.unique(entries["links"], return_inverse=True)
    bits = patterns[:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)
    links = Ragged(np.nonzero(bits)[1].astype(np.int32), offsets_of(bits.sum(axis=1)))
    return [
        *(_probabilities(entries["scores"]), _BAR),
        *(join_words(links.take(pattern_of), _LINKS), _BAR),
        numerals(entries["counts"]),
    ]


def _probabilities(logs: Array) -> Ragged:
    return numerals(np.exp(logs, dtype=np.float64))
