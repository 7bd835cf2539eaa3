"""Tokenised sentence pairs as aligners take them: two files, or one of `source ||| target`.

One tab may replace the bars.
"""

import re
from pathlib import Path

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM, check_aligned, encode_lines, line_batches
from anubad_smt.kernels.parallel import run_all
from anubad_smt.kernels.read_bytes import LineEncoder, encode_file

_SEPARATOR = "|||"
_SEPARATOR_ALONE = re.compile(r"(?<!\S)\|\|\|(?!\S)", re.ASCII)


def read_two_files(
    source: Path, target: Path, threads: int = 1, encoding: str | None = None
) -> Bitext:
    """Read a source file and a target file whose lines are translations of each other."""
    if source == target == STANDARD_STREAM:
        raise AnubadError("only one of the two files can be standard input")
    (sources, source_words), (targets, target_words) = run_all(
        lambda path: encode_file(path, encoding), (source, target), threads
    )
    rows = min(sources.rows, targets.rows)
    # Blank lines after the other file's end hide no mismatch.
    if any(side.offsets[rows] < len(side.values) for side in (sources, targets)):
        check_aligned(str(source), sources.rows, str(target), targets.rows)
    return Bitext(sources.between(0, rows), targets.between(0, rows), source_words, target_words)


def read_joined_file(path: Path, encoding: str | None = None) -> Bitext:
    """Read a file of `source ||| target` lines, the format of fast_align."""
    encoders, lines_before = (LineEncoder(), LineEncoder()), 0
    for lines in line_batches(path, encoding):
        pairs = [line.split(_SEPARATOR) for line in lines]
        for index, sides in enumerate(pairs):
            if len(sides) != 2:
                pairs[index] = _split_irregular(
                    lines[index], f"{path}, line {lines_before + index + 1}"
                )
        for encoder, side in zip(encoders, zip(*pairs, strict=True), strict=True):
            encoder.add(encode_lines(side))
        lines_before += len(lines)
    (sources, source_words), (targets, target_words) = (encoder.finish() for encoder in encoders)
    return Bitext(sources, targets, source_words, target_words)


def _split_irregular(line: str, place: str) -> list[str]:
    """Split a line that has a tab for the bars, is blank, or has bars inside a token."""
    if _SEPARATOR not in line and line.count("\t") == 1:
        return line.split("\t")
    sides = _SEPARATOR_ALONE.split(line) if line.strip() else ["", ""]
    if len(sides) != 2:
        raise AnubadError(
            f"{place}: expected 'source ||| target', but it has {len(sides) - 1} separators; "
            "correct it, or give the two sides as two files"
        )
    return sides
