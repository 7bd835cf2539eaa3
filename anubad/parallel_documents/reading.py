"""A document's sentences, in any format that can be translated.

The text is the rows that a reviewer would see, so every format in the registry can be read.
"""

from pathlib import Path
from typing import NamedTuple

import regex

from anubad.documents.files import MAX_BYTES, format_of, is_plain_text, suffix_of
from anubad.documents.formats import PLAIN_TEXT
from anubad.documents.job import Options
from anubad.documents.rows import list_rows
from anubad.offsets import locate
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.readers import ReadOptions, read_pairs
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

_WIDEST_WRAP = 132  # characters
_ENDED = regex.compile(r"[\p{Sentence_Terminal}৷|…:][\p{Quotation_Mark})\] ]*$")


class Sentence(NamedTuple):
    """A sentence as it was written, with any space that followed it, and as tokens."""

    text: str
    tokens: str


def read_document(
    path: Path, pair: Pair, side: int, processor: TextProcessor, encoding: str | None
) -> list[list[Sentence]]:
    """The paragraphs of one side's document. Tokenised text has a sentence in each."""
    paragraphs = _paragraphs(path, pair, side, processor.tokenized, encoding)
    return list(filter(None, (_sentences(text, processor) for text in paragraphs)))


def _paragraphs(
    path: Path, pair: Pair, side: int, tokenized: bool, encoding: str | None
) -> list[str]:
    options = Options(encoding)
    format = format_of(path, options) or PLAIN_TEXT
    if format is PLAIN_TEXT:
        is_plain_text(path, options)  # refuses a format that we cannot read, such as PDF
    if path.stat().st_size > MAX_BYTES or len(data := read_bytes(path)) > MAX_BYTES:
        raise AnubadError(f"{path} is over {MAX_BYTES >> 20} MB; split it")
    if format.is_catalog and side == 1:  # its text is the translations that it holds
        return [entry.target for entry in read_pairs(path, pair, ReadOptions(encoding))]
    if format is PLAIN_TEXT:
        lines = regex.split(r"\r\n?|\n", decode(data, str(path), encoding))
        return lines if tokenized else _unwrapped(lines)
    options = options._replace(format=suffix_of(path, options))
    listing = list_rows(data, str(path), pair.reversed() if side else pair, options)
    return [row.source for row in listing.rows]


def _unwrapped(lines: list[str]) -> list[str]:
    """The lines, joined into paragraphs if they were wrapped at a fixed width."""
    lines = [line.strip() for line in lines]
    widths = sorted(len(line) for line in lines if line)
    width = widths[len(widths) * 9 // 10] if widths else 0
    is_full = [len(line) > 0.7 * width for line in lines]
    runs_on = [full and not _ENDED.search(line) for line, full in zip(lines, is_full, strict=True)]
    # Wrapping leaves most lines full and most of those unfinished, unlike a list or a poem.
    if not 40 < width <= _WIDEST_WRAP or 2 * sum(runs_on) < len(widths):
        return lines
    if not any(_ENDED.search(line) for line in lines):
        return lines
    ends = [" " if full else "\n" for full in is_full]
    return "".join(map(str.__add__, lines, ends)).split("\n")


def _sentences(paragraph: str, processor: TextProcessor) -> list[Sentence]:
    tokens = processor.split(paragraph)
    if len(tokens) < 2:
        return [Sentence(paragraph + " ", sentence) for sentence in tokens]
    starts = [start for start, _ in locate(tokens, paragraph, processor.language)[1:]]
    spans = zip([0, *starts], [*starts, None], tokens, strict=True)
    return [Sentence((paragraph + " ")[start:stop], sentence) for start, stop, sentence in spans]
