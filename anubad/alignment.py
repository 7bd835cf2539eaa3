"""Word alignment of tokenised files: what `anubad align` does."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad.model.memory_limit import ALIGNMENT, GB, check_memory
from anubad.model.outputs import check_outputs
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_smt.align.aligner import (
    AlignerSettings,
    align,
    load_aligner,
    save_aligner,
    train_aligner,
)
from anubad_smt.align.batches import LONGEST_SENTENCE, can_align
from anubad_smt.align.bitext_files import read_joined_file, read_two_files
from anubad_smt.align.error_rate import LinkScores, score_links
from anubad_smt.align.link_files import GoldLinks, check_positions, read_gold, write_links
from anubad_smt.align.links import Links
from anubad_smt.align.links import link_pairs as link_pairs
from anubad_smt.kernels.spill import IN_MEMORY
from anubad_smt.kernels.storage import check_mappable

File = str | os.PathLike[str]
_LINES_NAMED = 10
_CELL_BYTES = 4


class AlignmentResult(NamedTuple):
    """The word links of a text, and their scores."""

    links: Links  # a row for each line; `link_pairs` lists one
    scores: LinkScores | None  # against the gold links, if any were given


def align_files(
    source: File,
    target: File | None = None,
    *,
    output: File | None = None,
    model: File | None = None,
    save: File | None = None,
    gold: File | None = None,
    settings: AlignerSettings | None = None,
    threads: int | None = None,
    encoding: str | None = None,
) -> AlignmentResult:
    """Link the words of two files, or of one file of `source ||| target` lines.

    Without `model`, an aligner is trained on the text, and written to `save` if that is given.
    `gold` holds the right links of the text's last lines.
    """
    texts = [Path(source), *([Path(target)] if target else [])]
    output, model, save, gold = (Path(f) if f else None for f in (output, model, save, gold))
    settings, threads = settings or AlignerSettings(), count_threads(threads)
    if model and save:
        raise AnubadError("a saved aligner is used as it is, so there is nothing new to save")
    if save:
        check_mappable(save)
    check_outputs([output, save], [*texts, model, gold])
    check_memory(ALIGNMENT, texts)
    aligner = load_aligner(model, standalone=True) if model else None
    if target:
        bitext = read_two_files(texts[0], texts[1], threads, encoding)
    else:
        bitext = read_joined_file(texts[0], encoding)
    gold_links = _read_gold(gold, bitext) if gold else None
    if save and not can_align(bitext).any():
        raise AnubadError(f"{source} has no sentence pair to train an aligner on")
    _check_room(bitext)
    _report_skipped(bitext)
    if aligner:
        links = align(aligner, bitext, settings, threads)
    else:
        aligner, links = train_aligner(bitext, settings, threads)
    if save:
        save_aligner(save, aligner)
    if output:
        write_links(output, links)
    if not gold_links:
        return AlignmentResult(links, None)
    last_lines = links.between(links.rows - gold_links.sure.rows, links.rows)
    return AlignmentResult(links, score_links(last_lines, *gold_links))


def _read_gold(path: Path, bitext: Bitext) -> GoldLinks:
    gold, rows = read_gold(path), bitext.source.rows
    if not len(gold.sure.values):
        raise AnubadError(f"{path} has no sure links, such as 0-2, to score against")
    if gold.sure.rows > rows:
        raise AnubadError(f"{path} has {gold.sure.rows} lines, but the text has only {rows}")
    last = slice(rows - gold.sure.rows, rows)
    try:
        check_positions(
            path, gold.possible, bitext.source.lengths[last], bitext.target.lengths[last]
        )
    except AnubadError as error:
        raise AnubadError(
            f"{error}, and belong to the text's last {gold.sure.rows} lines"
        ) from None
    return gold


def _check_room(bitext: Bitext) -> None:
    """Refuse lines so long that their grids, of source times target words, would fill the disk."""
    needed = _CELL_BYTES * (bitext.source.lengths * bitext.target.lengths)[can_align(bitext)].sum()
    folder = tempfile.gettempdir()
    if needed > max(IN_MEMORY, free := shutil.disk_usage(folder).free):
        raise AnubadError(
            f"lines this long need over {needed / GB:,.1f} GB in {folder}, which has "
            f"{free / GB:,.1f} GB; split them into sentences, or set TMPDIR to another folder"
        )


def _report_skipped(bitext: Bitext) -> None:
    is_empty = np.minimum(bitext.source.lengths, bitext.target.lengths) == 0
    faults = {
        "an empty side": is_empty,
        f"over {LONGEST_SENTENCE} tokens": ~can_align(bitext) & ~is_empty,
    }
    for reason, has_fault in faults.items():
        if len(lines := np.flatnonzero(has_fault) + 1):
            named = ", ".join(map(str, lines[:_LINES_NAMED]))
            if len(lines) > _LINES_NAMED:
                named += f" and {len(lines) - _LINES_NAMED:,} more"
            say(f"Not aligned, {reason}: {'lines' if len(lines) > 1 else 'line'} {named}")
