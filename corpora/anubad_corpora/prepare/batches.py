"""A corpus in tokenised batches, so that only one of them need be in memory."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import IO, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from anubad_corpora.core.ragged import Array
from anubad_corpora.formats.entries import SentencePair
from anubad_corpora.sets.corpus import numbered_entries
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.accelerators import strip_accelerators
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.processor import TextProcessor

SENTENCE_BREAK = "\t"  # no token holds one
_PAIRS = 10_000

# What cleaning and splitting need to know of a pair. Lengths and keys are [source, target].
MEASURES = np.dtype([("length", "i4", 2), ("key", "u8", 2), ("document", "i4")])


class PairBatch(NamedTuple):
    """Consecutive pairs of one file, or of one sheet."""

    place: str
    lines: Sequence[int]
    origins: Sequence[str]
    contexts: Sequence[str]
    documents: Sequence[int]
    raw: list[Sequence[str]]  # [side][pair]
    tokens: list[list[str]]  # [side][pair], with sentence breaks; no accelerators, not truecased

    def measure(self) -> Array:
        """MEASURES [pair]."""
        measures = np.zeros(len(self.lines), MEASURES)
        measures["document"] = self.documents
        for side, lines in enumerate(self.tokens):
            measures["length"][:, side] = [
                line.count(" ") + line.count(SENTENCE_BREAK) + 1 if line else 0 for line in lines
            ]
            measures["key"][:, side] = _keys(lines)
        return measures


def read_batches(
    parts: Sequence[SourceFiles], processors: Sequence[TextProcessor]
) -> Iterator[PairBatch]:
    """Read and tokenise a set. `processors` are the source's and the target's."""
    for (part, sheet), rows in groupby(numbered_entries(parts), _file_and_sheet):
        while batch := list(islice(rows, _PAIRS)):
            _, entries, documents = zip(*batch, strict=True)
            place = part.name if sheet is None else f"{part.name}, sheet {sheet}"
            yield make_batch(entries, documents, processors, part.name)._replace(place=place)


def make_batch(
    entries: Sequence[SentencePair],
    documents: Sequence[int],
    processors: Sequence[TextProcessor],
    name: str,
) -> PairBatch:
    """Tokenise at least one pair from the file with this name."""
    source = [entry.source for entry in entries]
    target = [entry.target for entry in entries]
    sides: Iterable[Sequence[str]] = source, target
    if not processors[0].tokenized:
        sides = zip(*map(strip_accelerators, source, target), strict=True)
    return PairBatch(
        place=name,
        lines=[entry.line for entry in entries],
        origins=[entry.origin or name for entry in entries],
        contexts=[entry.context for entry in entries],
        documents=documents,
        raw=[source, target],
        tokens=[
            [SENTENCE_BREAK.join(processor.split(line)) for line in side]
            for processor, side in zip(processors, sides, strict=True)
        ],
    )


def measure_all(batches: Iterable[PairBatch]) -> Array:
    """MEASURES [pair], for all the batches in order."""
    return np.concatenate([np.zeros(0, MEASURES), *(batch.measure() for batch in batches)])


class Spool:
    """Batches kept in a nameless temporary file, for a second pass by the same process."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._count = 0

    def add(self, batch: PairBatch) -> None:
        """Write a batch after the others."""
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __iter__(self) -> Iterator[PairBatch]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


def _file_and_sheet(
    numbered: tuple[SourceFiles, SentencePair, int],
) -> tuple[SourceFiles, str | None]:
    part, entry, _ = numbered
    return part, entry.sheet


def _keys(lines: list[str]) -> list[int]:
    """A hash of each line, equal for lines that differ only in case or spacing, in every run."""
    text = "\n".join(lines).lower().encode()
    text = text.replace(GLUE.encode(), b"").translate(None, b" \t")
    return list(map(xxh3_64_intdigest, text.split(b"\n")))
