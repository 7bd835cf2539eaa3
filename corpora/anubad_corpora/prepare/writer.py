"""Writing a prepared corpus's files, a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from anubad_corpora.core.compression import zstd
from anubad_corpora.core.files import encode_lines
from anubad_corpora.core.frames import compress_lines
from anubad_corpora.core.ragged import Array
from anubad_corpora.prepare import cleaning
from anubad_corpora.prepare.batches import (
    SENTENCE_BREAK,
    PairBatch,
)
from anubad_corpora.prepare.prepared import LONGEST_KEPT, Prepared, RawPair
from anubad_corpora.sets.corpus import one_line
from anubad_corpora.text.processor import TextProcessor

_QUOTED_TOKENS = 40  # of each side of a dropped pair


class PreparedWriter:
    """The files of a `Prepared` folder, growing a batch at a time."""

    def __init__(self, folder: Path, processors: Sequence[TextProcessor], stack: ExitStack) -> None:
        self._folder, self._processors, self._stack = folder, processors, stack
        self._files: dict[str, BinaryIO] = {}
        self._documents: dict[str, _DocumentNumbers] = {}
        self.pairs: Counter[str] = Counter()
        self.dropped = cleaning.FaultCounts()
        self.examples: list[tuple[str | int, ...]] = []
        self._append("dropped.tsv", ["file\tline\treason"])

    def write_training(self, name: str, batch: PairBatch, rows: Sequence[int]) -> None:
        self._write_tokens(name, batch, rows)
        self._append(f"{name}.origin", [batch.origins[row] for row in rows])

    def write_held_out(self, name: str, batch: PairBatch, rows: Sequence[int]) -> None:
        raw = [[one_line(side[row]) for row in rows] for side in batch.raw]
        self._write_set(f"raw.{name}", batch, rows, raw)
        source, target = batch.tokens
        self._write_tokens(name, batch, [row for row in rows if source[row] and target[row]])

    def write_raw(self, batch: PairBatch, faults: Array, is_training: Array) -> None:
        """Keep the pairs for the translation memory, which has a use for the long ones too."""
        is_aside = (~is_training).tolist()
        is_kept = ~np.isin(faults, [cleaning.EMPTY, cleaning.UNEVEN])
        source, target = batch.raw
        pairs = compress(
            map(RawPair, source, target, batch.origins, batch.contexts, is_aside), is_kept
        )
        lines = [pair.to_line() for pair in pairs if len(pair.source) <= LONGEST_KEPT]
        self._file(Prepared.PAIRS_FILE).write(compress_lines(encode_lines(lines)))

    def write_dropped(self, batch: PairBatch, faults: Array) -> None:
        rows = np.flatnonzero(faults).tolist()
        found = [(batch.lines[row], cleaning.REASONS[faults[row]]) for row in rows]
        self._append("dropped.tsv", [f"{batch.place}\t{line}\t{why}" for line, why in found])
        for row, (line, reason) in zip(rows, found, strict=True):
            self.dropped.add(reason, batch.place, line)
            if self.dropped.counts[reason] <= cleaning.LINES_NAMED:
                sides = map(_quote, self._processors, (side[row] for side in batch.tokens))
                self.examples.append((batch.place, line, reason, *sides))

    def _write_tokens(self, name: str, batch: PairBatch, rows: Sequence[int]) -> None:
        sides = [
            [" ".join(map(processor.truecase, side[row].split(SENTENCE_BREAK))) for row in rows]
            for processor, side in zip(self._processors, batch.tokens, strict=True)
        ]
        self._write_set(name, batch, rows, sides)
        self.pairs[name] += len(rows)

    def _write_set(
        self, name: str, batch: PairBatch, rows: Sequence[int], sides: list[list[str]]
    ) -> None:
        for side, lines in zip(("source", "target"), sides, strict=True):
            if name == "train":  # frames can follow one another in a file
                self._file(f"{name}.{side}.zst").write(zstd.compress(encode_lines(lines)))
            else:
                self._append(f"{name}.{side}", lines)
        documents = self._documents.setdefault(name, _DocumentNumbers())
        self._append(f"{name}.docs", documents.of(batch, rows))

    def _append(self, name: str, lines: list[str]) -> None:
        self._file(name).write(encode_lines(lines))

    def _file(self, name: str) -> BinaryIO:
        if name not in self._files:
            self._files[name] = self._stack.enter_context((self._folder / name).open("wb"))
        return self._files[name]


class _DocumentNumbers:
    """Numbers one set's documents. A gap starts a new one: what follows it has no context."""

    def __init__(self) -> None:
        self._seen = 0  # pairs in the batches so far, whether in this set or not
        self._expected = (-1, -1)  # the position and document that would continue the last pair
        self._number = -1

    def of(self, batch: PairBatch, rows: Sequence[int]) -> list[str]:
        numbers = []
        for row in rows:
            position, document = self._seen + row, batch.documents[row]
            if (position, document) != self._expected:
                self._number += 1
            self._expected = position + 1, document
            numbers.append(str(self._number))
        self._seen += len(batch.lines)
        return numbers


def _quote(processor: TextProcessor, line: str) -> str:
    """The start of a tokenised line, as plain text."""
    tokens = line.split()
    text = processor.decode([" ".join(tokens[:_QUOTED_TOKENS])]) if tokens else ""
    return f"{text} ..." if len(tokens) > _QUOTED_TOKENS else text
