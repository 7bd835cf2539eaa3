"""The first stage of both engines: read, tokenise, clean and split a corpus.

One pass tokenises and measures every pair. What becomes of each is decided from the measures
alone, and a second pass truecases and writes. Memory holds a few numbers for each pair.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from anubad_corpora.core.errors import AnubadError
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
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.prepare.writer import PreparedWriter
from anubad_corpora.sets.corpus import Sets
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

CORRECTIONS = "corrections"  # their origin
_CORRECTION_COPIES = 5  # a weight that every engine understands
_FILES_NAMED = 12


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
        output = PreparedWriter(folder, processors, stack)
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
        **({CORRECTIONS: len(corrections)} if corrections else {}),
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
    spool: Spool, faults: Array, chosen: dict[str, Array], output: PreparedWriter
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


def _add_corrections(
    corrections: Sequence[tuple[str, str]],
    processors: Sequence[TextProcessor],
    held_out: list[Array],
    output: PreparedWriter,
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
