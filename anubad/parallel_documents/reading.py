"""A document's sentences, in any format that can be translated.

A format's module finds the text of a file in order to translate it. Here it is given a job that
records the text, so every format in the registry can be read.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import regex

from anubad.documents.files import MAX_BYTES, format_of, is_plain_text
from anubad.documents.formats import PLAIN_TEXT
from anubad.documents.job import DocumentJob, Options
from anubad.documents.markup.projection import Passage
from anubad.documents.markup.tags import TaggedSegment, passages, split_outer_spaces
from anubad.offsets import locate
from anubad_corpora.core.compression import plain_name
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.readers import ReadOptions, read_pairs
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

if TYPE_CHECKING:
    from anubad.translator import Translator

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


@dataclass
class _Recording(DocumentJob):
    """A job that keeps a file's text and translates none of it."""

    languages: Pair = field(kw_only=True)
    texts: list[str] = field(default_factory=list)

    @property
    def pair(self) -> Pair:
        return self.languages

    def translate(self, segments: list[TaggedSegment]) -> list[TaggedSegment]:
        for segment in map(split_outer_spaces, segments):
            self.texts += [Passage(segment[part]).text for part in passages(segment)]
        return segments

    def correction(self, text: str) -> None:
        return None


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
    suffix = Path(plain_name(path)).suffix.lower()
    languages = pair.reversed() if side else pair
    job = _Recording(cast("Translator", None), str(path), suffix, options, languages=languages)
    if format is PLAIN_TEXT:
        lines = regex.split(r"\r\n?|\n", job.decode(data))
        return lines if tokenized else _unwrapped(lines)
    format.load().translate(data, job)
    return job.texts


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
