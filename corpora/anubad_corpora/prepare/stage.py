"""The first stage of both engines: read, tokenise, clean and split a corpus.

One pass tokenises and measures every pair. What becomes of each is decided from the measures
alone, and a second pass truecases and writes. Memory holds a few numbers for each pair.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import compress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import encode_lines
from anubad_corpora.core.progress import bar, say
from anubad_corpora.core.ragged import Array
from anubad_corpora.formats.entries import SentencePair
from anubad_corpora.prepare import cleaning
from anubad_corpora.prepare.batches import (
    SENTENCE_BREAK,
    PairBatch,
    Spool,
    make_batch,
    measure_all,
    read_batches,
)
from anubad_corpora.prepare.held_out import is_common, split_off
from anubad_corpora.prepare.prepared import LONGEST_KEPT, Prepared, RawPair
from anubad_corpora.sets.corpus import Sets, one_line
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

CORRECTIONS = "corrections"  # their origin
_CORRECTION_COPIES = 5  # a weight that every engine understands
_FILES_NAMED = 12
_QUOTED_TOKENS = 40  # of each side of a dropped pair


def prepare(
    sets: Sets,
    pair: Pair,
    tokenized: bool,
    folder: Path,
    corrections: Sequence[tuple[str, str]] = (),
) -> dict[str, Any]:
    """Write a `Prepared` folder and return what the corpus holds and what was dropped.

    The `corrections` join the training text alone, after the split.
    """
    processors = [TextProcessor(language, tokenized) for language in pair]
    given = {name: list(read_batches(sets[name], processors)) for name in sets if name != "train"}
    given = {name: batches for name, batches in given.items() if _has_text(batches)}
    missing = [kind for kind in ("dev", "test") if not any(n.startswith(kind) for n in given)]
    reserved = {name: measure_all(batches) for name, batches in given.items()}
    with ExitStack() as stack:
        spool = Spool(stack.enter_context(tempfile.TemporaryFile(dir=folder)))
        sizes: Counter[str] = Counter()
        read = _first_pass(sets["train"], processors, spool, sizes)
        measures = measure_all(read)
        _report_files(sizes, given)
        faults, chosen = _assign_pairs(measures, reserved.values(), missing)
        output = _PreparedWriter(folder, processors, stack)
        _second_pass(spool, faults, chosen, output)
        if not chosen["train"].any():
            files = " and ".join(str(path) for part in sets["train"][:3] for path in part.sides)
            raise AnubadError(f"no usable pair in {files}")
        if corrections:
            held_out = [measures[mask] for name, mask in chosen.items() if name != "train"]
            _add_corrections(corrections, processors, [*held_out, *reserved.values()], output)
        for name, batches in given.items():
            for batch in batches:
                output.write_held_out(name, batch, range(len(batch.lines)))
    for name in missing:
        if output.pairs[name]:
            say(f"Set aside {output.pairs[name]:,} pairs as {name}")
    Prepared(folder).write_processors(*processors)
    (folder / Prepared.DROPPED_EXAMPLES).write_text(json.dumps(output.examples))
    return {
        "files": dict(sizes),
        "read": len(measures),
        "dropped": dict(output.dropped.counts),
        "pairs": dict(output.pairs),
        "words": measures["length"][chosen["train"]].sum(axis=0).tolist(),
        # The held-out source lines that the training files had too, until we dropped them.
        "in_training": {
            name: int(np.isin(found["key"][:, 0], measures["key"][:, 0]).sum())
            for name, found in reserved.items()
        },
    }


def _has_text(batches: list[PairBatch]) -> bool:
    return any(any(batch.tokens[0]) for batch in batches)


def _first_pass(
    parts: Sequence[SourceFiles],
    processors: Sequence[TextProcessor],
    spool: Spool,
    sizes: Counter[str],
) -> Iterator[PairBatch]:
    """Yield the tokenised batches, while spooling them and training the truecasers."""
    with bar(None, "prepare", "pair") as progress:
        for batch in read_batches(parts, processors):
            for processor, lines in zip(processors, batch.tokens, strict=True):
                processor.observe(s for line in lines for s in line.split(SENTENCE_BREAK))
            spool.add(batch)
            sizes[batch.place] += len(batch.lines)
            progress.update(len(batch.lines))
            yield batch
    for processor in processors:
        processor.learn_casing()


def _report_files(sizes: Counter[str], given: dict[str, list[PairBatch]]) -> None:
    for place, size in sizes.most_common(_FILES_NAMED):
        say(f"Read {size:,} pairs from {place}")
    if len(sizes) > _FILES_NAMED:
        say(f"Read {sizes.total():,} pairs in all, from {len(sizes):,} files")
    for name, batches in given.items():
        places = ", ".join(dict.fromkeys(batch.place for batch in batches))
        say(f"Using {places} as {name}")


def _assign_pairs(
    measures: Array, reserved: Iterable[Array], missing: list[str]
) -> tuple[Array, dict[str, Array]]:
    """Each pair's fault, and for each set a mask of the pairs that go to it."""
    faults = cleaning.find_faults(measures)
    for held_out in reserved:
        copies = (faults == cleaning.SOUND) & cleaning.shares_a_line(measures, held_out)
        faults[copies] = cleaning.HELD_OUT
    usable = np.flatnonzero(faults == cleaning.SOUND)
    chosen = {"train": faults == cleaning.SOUND}
    split = split_off(measures["document"][usable], measures["key"][usable, 0], missing)
    common = is_common(measures["key"][usable]) if split else np.zeros(0, bool)
    for name, taken in split.items():
        rows = usable[taken[~common[taken]]]
        chosen[name] = chosen["train"] & np.isin(np.arange(len(measures)), rows)
        chosen["train"] &= ~chosen[name]
        copies = chosen["train"] & cleaning.shares_a_line(measures, measures[chosen[name]])
        faults[copies], chosen["train"][copies] = cleaning.HELD_OUT, False
    return faults, {name: mask for name, mask in chosen.items() if name == "train" or mask.any()}


def _second_pass(
    spool: Spool, faults: Array, chosen: dict[str, Array], output: "_PreparedWriter"
) -> None:
    """Write each spooled pair to its set, or to the list of dropped pairs."""
    start = 0
    for batch in spool:
        here = slice(start, start + len(batch.lines))
        output.write_dropped(batch, faults[here])
        output.write_raw(batch, faults[here], chosen["train"][here])
        for name, mask in chosen.items():
            write = output.write_training if name == "train" else output.write_held_out
            write(name, batch, np.flatnonzero(mask[here]).tolist())
        start = here.stop
    for reason, count in output.dropped.counts.items():
        say(f"Dropped {count:,} ({reason}): {output.dropped.where(reason)}")


def _quote(processor: TextProcessor, line: str) -> str:
    """The start of a tokenised line, as plain text."""
    tokens = line.split()
    text = processor.decode([" ".join(tokens[:_QUOTED_TOKENS])]) if tokens else ""
    return f"{text} ..." if len(tokens) > _QUOTED_TOKENS else text


def _add_corrections(
    corrections: Sequence[tuple[str, str]],
    processors: Sequence[TextProcessor],
    held_out: list[Array],
    output: "_PreparedWriter",
) -> None:
    """Train on each correction several times, unless that would give away a dev or test line."""
    entries = [SentencePair(*pair, line) for line, pair in enumerate(corrections, 1)]
    batch = make_batch(entries, range(-len(entries), 0), processors, CORRECTIONS)
    measures = batch.measure()
    is_usable = cleaning.find_faults(measures) == cleaning.SOUND
    for others in held_out:
        is_usable &= ~cleaning.shares_a_line(measures, others)
    rows = np.flatnonzero(is_usable)
    output.write_training("train", batch, np.repeat(rows, _CORRECTION_COPIES).tolist())
    say(f"Training on {len(rows):,} of {len(entries):,} corrections")


class _PreparedWriter:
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
        self._append(Prepared.PAIRS_FILE, lines)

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
        self._append(f"{name}.source", sides[0])
        self._append(f"{name}.target", sides[1])
        documents = self._documents.setdefault(name, _DocumentNumbers())
        self._append(f"{name}.docs", documents.of(batch, rows))

    def _append(self, name: str, lines: list[str]) -> None:
        if name not in self._files:
            self._files[name] = self._stack.enter_context((self._folder / name).open("wb"))
        self._files[name].write(encode_lines(lines))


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
