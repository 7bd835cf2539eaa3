"""A document as rows of plain text, for review, and the document with given translations in it.

A row is a passage: a paragraph, a cell or a message, up to any line break. Both functions read
the file as `translate_file` does, so the same bytes and options give the same rows.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from anubad.documents.files import MAX_BYTES, require_format, suffix_of
from anubad.documents.job import DocumentJob, Entry, Options, Translated
from anubad.documents.markup.aligning import trace_aligned
from anubad.documents.markup.edits import borrow_links, own_links, with_tags_last
from anubad.documents.markup.projection import Passage
from anubad.documents.markup.segments import Passages, without_controls
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair

if TYPE_CHECKING:
    from anubad.translator import Translator


class Row(NamedTuple):
    """A passage to translate. In its texts, `{0}` stands for code, a field or a formula."""

    id: int  # its place among the file's rows, from 0
    source: str
    context: str = ""  # such as gettext's msgctxt
    translation: str | None = None  # the one that the file already has


class Listing(NamedTuple):
    """A file's rows, and what the user should know about it, such as a sheet that was skipped."""

    rows: list[Row]
    warnings: list[str]


class Written(NamedTuple):
    """A translated file, and what the user should know about it."""

    data: bytes
    warnings: list[str]


def list_rows(data: bytes, name: str, pair: Pair, options: Options | None = None) -> Listing:
    """The rows of the file called `name`, in reading order. No model is needed."""
    job = _review_job(data, name, pair, options)
    job.run(data)
    return Listing(job.rows, job.warnings)


def write_rows(
    data: bytes,
    name: str,
    pair: Pair,
    translations: Mapping[int, str],
    options: Options | None = None,
    *,
    confirmed: Collection[int] = (),
    translator: "Translator | None" = None,
) -> Written:
    """The file with the `translations` of its rows, by id. Any other row stays as it is.

    A catalog's new entries are marked as drafts unless all their rows are `confirmed`. With a
    `translator`, bold text and links find their words by the alignment of its own translation.
    """
    job = _review_job(data, name, pair, options)
    job.given, job.confirmed, job.aligner = translations, set(confirmed), translator
    content = job.run(data)
    if unknown := translations.keys() - range(len(job.rows)):
        raise AnubadError(f"{name} has no row {min(unknown)}")
    return Written(content, job.warnings)


@dataclass(kw_only=True)
class _ReviewJob(DocumentJob):
    """A job that lists what a format asks it to translate, and answers with given texts."""

    languages: Pair
    given: Mapping[int, str] = field(default_factory=dict)
    confirmed: set[int] = field(default_factory=set)
    aligner: "Translator | None" = None
    rows: list[Row] = field(default_factory=list)
    is_review = True

    @property
    def pair(self) -> Pair:
        return self.languages

    def run(self, data: bytes) -> bytes:
        return require_format(self.suffix, self.name).load().translate(data, self)

    def correction(self, text: str, context: str = "") -> None:
        return None

    def translate_entries(self, entries: Sequence[Entry]) -> list[Translated | None]:
        found = Passages([entry.segment for entry in entries])
        passages, first = list(map(Passage, found.sources)), len(self.rows)
        groups = found.by_segment(range(first, first + len(passages)))
        texts: dict[int, str] = {}
        for entry, ids in zip(entries, groups, strict=True):
            own = [passages[id - first] for id in ids]
            existing = _existing_texts(own, entry.translation)
            rows = [
                Row(i, p.text, entry.context, e) for i, p, e in zip(ids, own, existing, strict=True)
            ]
            self.rows += rows
            if any(self._changes(row) for row in rows):
                known = {
                    row.id: self.given.get(row.id, "").strip() or row.translation for row in rows
                }
                texts |= {id: text for id, text in known.items() if text is not None}
        placed = self._place({id: passages[id - first] for id in texts}, texts)
        targets = [placed.get(id, source) for id, source in enumerate(found.sources, first)]
        results: list[Translated | None] = []
        for entry, segment, ids in zip(entries, found.assemble(targets), groups, strict=True):
            is_confirmed = bool(ids) and self.confirmed.issuperset(ids)
            if any(id in texts for id in ids):
                results.append(Translated(segment, is_confirmed=is_confirmed))
            elif is_confirmed and entry.translation:  # only its state changes, so no tag may move
                results.append(Translated(entry.translation, is_confirmed=True))
            else:
                results.append(None)
        return results

    def _changes(self, row: Row) -> bool:
        text = self.given.get(row.id, "").strip()
        return bool(text) and text != row.translation

    def _place(
        self, passages: dict[int, Passage], texts: dict[int, str]
    ) -> dict[int, TaggedSegment]:
        tagged = {id: p.text for id, p in passages.items() if p.needs_links}
        traces = trace_aligned(self.aligner, [*tagged.values()]) if self.aligner and tagged else []
        drafts = {id: (t.text, t.links) for id, t in zip(tagged, traces, strict=False)}
        placed = {}
        for id, passage in passages.items():
            text, links = without_controls(texts[id]), []
            if id in tagged:
                draft, known = drafts.get(id) or (passage.text, own_links(passage.text))
                links = borrow_links(draft, known, text)
            segment = passage.place(text, links) if text.strip() else None
            if segment is None and text.strip():
                self.warn(f"Formatting or a placeholder was put at the end of: {text[:60]}")
            placed[id] = segment or with_tags_last(passage, text)
        return placed


def _review_job(data: bytes, name: str, pair: Pair, options: Options | None) -> _ReviewJob:
    if len(data) > MAX_BYTES:
        raise AnubadError(f"{name} is over {MAX_BYTES >> 20} MB; split it")
    options = options or Options()
    suffix = suffix_of(Path(name), options)
    return _ReviewJob(cast("Translator", None), name, suffix, options, languages=pair)


def _existing_texts(
    sources: list[Passage], translation: TaggedSegment | None
) -> Sequence[str | None]:
    """An entry's translation, row by row. If it has other breaks, the first row has it all."""
    if translation is None or not sources:
        return [None] * len(sources)
    names = {
        _identity(nodes[0].tags[0]): name for s in sources for name, nodes in s.placeholders.items()
    }
    renamed = [
        replace(p, name=names.get(_identity(p), p.name))
        if isinstance(p, Tag) and p.role is Role.WORD
        else p
        for p in translation
    ]
    texts = [Passage(part).text for part in Passages([renamed]).sources]
    texts = texts or ["".join(p for p in translation if isinstance(p, str))]
    return texts if len(texts) == len(sources) else [" ".join(texts), *[""] * (len(sources) - 1)]


def _identity(tag: Tag) -> str:
    """What a code in a translation shares with its source's: its text, or its element's id."""
    return tag.markup.get("id", "") if hasattr(tag.markup, "attrib") else str(tag)
