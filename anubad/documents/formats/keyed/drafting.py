"""Translating a keyed file: its values are replaced, and nothing else is."""

import re
from collections.abc import Callable, Iterable, Iterator

from anubad.documents.formats.keyed.merging import filled_members, is_kept, merged
from anubad.documents.formats.keyed.plurals import variants_for
from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import Template, TextUnit
from anubad_corpora.core.encoding import encode_like
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.keyed import Parser
from anubad_corpora.formats.keyed.resource import Key, Resource, Selection, Value

Part = Value | Selection
# Makes the text unit of a value, given the whole text of its file.
ValueReader = Callable[[Value, str, DocumentJob], TextUnit]

_SURROGATE = re.compile("[\ud800-\udfff]")  # half a character, from an escape


def translate_keyed(data: bytes, job: DocumentJob, parse: Parser, read: ValueReader) -> bytes:
    """Translate a keyed file, or add to the existing output what that lacks."""
    source = parse(data, job.name, job.options.encoding)
    source.check(job.name)
    if source.language:
        job.check_languages(source.language.text, "")
    if not job.earlier:
        return encode_like(data, _Drafter(source, job, read, set()).draft())
    with job.earlier.merging():
        existing = parse(job.earlier.data, job.earlier.name, None)
        if not existing.is_empty:
            existing.check(job.earlier.name)
        if existing.book != source.book:
            raise AnubadError(f"{job.earlier.name} is not the book {source.book}")
        filled = filled_members(existing, source)
        if existing.language and filled:
            job.check_languages("", existing.language.text, job.earlier.name)
    draft = parse(_Drafter(source, job, read, filled).draft().encode(), job.name, None)
    if filled:
        job.warn(f"Kept the texts that {job.earlier.name} had; --force replaces the whole file.")
    return encode_like(job.earlier.data, merged(existing, draft, filled))


def spliced(
    text: str, start: int, parts: Iterable[tuple[Part, "str | TextUnit | Template"]]
) -> Template:
    """A text that is at `start` in its file, with each part's span replaced."""
    pieces: list[str | TextUnit | Template] = []
    at = 0
    for part, new in parts:
        pieces += [text[at : part.start - start], new]
        at = part.stop - start
    return Template([*pieces, text[at:]])


class _Drafter:
    """Writes the translation of a resource, but for the members that the output already has."""

    def __init__(
        self, source: Resource, job: DocumentJob, read: ValueReader, filled: set[Key]
    ) -> None:
        self.source, self.job, self.read, self.filled = source, job, read, filled

    def draft(self) -> str:
        """The translated file."""
        parts = [(part, self._part(part)) for part in self.source.parts]
        if language := self.source.language:
            parts.append((language, self.job.pair.target))
            parts.sort(key=lambda pair: pair[0].start)
        return str(spliced(self.source.text, 0, parts).translate(self.job.translate))

    def _part(self, part: Part, is_copy: bool = False) -> str | TextUnit | Template:
        if isinstance(part, Selection):
            return Template([part.head, *self._variants(part), part.tail])
        is_wanted = is_copy or not is_kept(part.key, self.filled)
        if part.is_assembled or (
            is_wanted and not part.is_setting and not _SURROGATE.search(part.text)
        ):
            return self.read(part, self.source.text, self.job)
        return self.source.text[part.start : part.stop]

    def _variants(self, selection: Selection) -> Iterator[str | TextUnit | Template]:
        separator = ""
        for name, variant in variants_for(selection, self.job.pair.target).items():
            is_copy = name != variant.name
            opening = (is_copy and variant.copy_opening) or variant.opening
            yield f"{separator}{opening}{name}{variant.middle}"
            yield self._part(variant.body, is_copy)
            yield variant.closing
            separator = selection.separator
