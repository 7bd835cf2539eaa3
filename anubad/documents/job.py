"""What a format is given: one file's name, the user's options, and a way to translate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from anubad.checks.tally import Tally
from anubad.documents.errors import EncodingError
from anubad.documents.markup.segments import assess_segments
from anubad.documents.markup.tags import TaggedSegment, has_words
from anubad.tracing import Assessment
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair, names_language

if TYPE_CHECKING:
    from anubad.translator import Translator


class Options(NamedTuple):
    """The user's options for translating a file."""

    encoding: str | None = None
    columns: tuple[str, ...] = ()  # of a table, by heading, number or letter
    into: str | None = None  # the column for the translations, if they are not to replace the text
    format: str | None = None  # an extension, to use in place of the file's own
    force: bool = False  # replace a folder's edited outputs, and a catalog's unreviewed entries
    paragraphs: bool = False  # join the wrapped lines of plain text


class Entry(NamedTuple):
    """A segment, with what a catalog or a table knows about it."""

    segment: TaggedSegment
    context: str = ""
    translation: TaggedSegment | None = None  # only if the job `is_review`


class Translated(NamedTuple):
    """An entry's new translation."""

    segment: TaggedSegment  # the entry's own `translation`, if that was only confirmed
    assessments: Sequence[Assessment] = ()
    is_confirmed: bool = False  # by a person, so it is no draft

    def notes(self) -> list[str]:
        """Lines for a reviewer: the confidence and the reason for each mark, if there is a mark."""
        marks = [mark for assessment in self.assessments for mark in assessment.marks]
        confidence = min((assessment.confidence for assessment in self.assessments), default=1)
        return Assessment("", confidence, marks).notes() if marks else []


class ExistingCatalog(NamedTuple):
    """The catalog that the output already holds, whose translations must stay."""

    name: str
    data: bytes

    @contextmanager
    def merging(self) -> Iterator[None]:
        """Say of any error that it is about this catalog, and that the file is unchanged."""
        try:
            yield
        except AnubadError as error:
            raise AnubadError(
                f"cannot merge into the existing output, which is unchanged: {error}"
            ) from error


@dataclass
class DocumentJob:
    """The translation of one file, as its format's module sees it."""

    translator: "Translator"
    name: str
    suffix: str
    options: Options
    earlier: ExistingCatalog | None = None
    translated: int = 0  # segments so far
    warnings: list[str] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    is_review: ClassVar[bool] = False  # whether it also wants the entries that have a translation

    @property
    def pair(self) -> Pair:
        """The translator's language pair."""
        return self.translator.pair

    @property
    def target_tag(self) -> str:
        """The target language as HTML and XML write it: pt-BR."""
        return self.pair.target.replace("_", "-")

    def translate(self, segments: list[TaggedSegment]) -> list[TaggedSegment]:
        """Translate segments in one batch."""
        results = self.translate_entries(list(map(Entry, segments)))
        return [new.segment if new else old for old, new in zip(segments, results, strict=True)]

    def translate_entries(self, entries: Sequence[Entry]) -> list[Translated | None]:
        """`translate`, for a format with contexts, states or notes. None leaves an entry alone."""
        segments = [entry.segment for entry in entries]
        self.translated += sum(map(has_words, segments))
        results: list[Translated | None] = []
        in_context = self._recall_in_context(entries)
        for at, (segment, assessments) in enumerate(assess_segments(self.translator, segments)):
            if at in in_context:
                segment, assessments = [in_context[at]], [Assessment(in_context[at])]
            self.tally.add(assessments)
            results.append(Translated(segment, assessments))
        return results

    def warn(self, message: str) -> None:
        """Note something that the user should know, such as a part that was not translated."""
        self.warnings.append(message)

    def correction(self, text: str, context: str = "") -> str | None:
        """The user's translation of this text, markup and all, or of each of its lines."""
        lines = ["".join(line.split()) for line in text.split("\n") if line.strip()]
        if not lines or not ("".join(lines) in self._corrected or self._corrected >= set(lines)):
            known = self.translator.recall([text], [context]).get(0)
            return known and _with_ends_of(text, known)
        return _with_ends_of(text, self.translator.translate(text.strip()))

    def decode(self, data: bytes, declared: str | None = None) -> str:
        """The file's text. The user's `--encoding` outranks the label that the file `declared`."""
        try:
            text = decode(data, self.name, self.options.encoding or declared)
        except AnubadError as error:
            raise EncodingError(str(error)) from error
        if "\0" in text:
            raise AnubadError(f"{self.name} is not text: it holds a zero byte")
        return text

    def check_languages(self, source: str, target: str, name: str | None = None) -> None:
        """Refuse to put our translations among another language's, or to misread the source."""
        for label, language, way in zip((source, target), self.pair, ("from", "into"), strict=True):
            if label and not names_language(label, language):
                raise AnubadError(
                    f"{name or self.name} is translated {way} '{label}', but the model is "
                    f"{self.pair}; use another model, or correct the language that the file states"
                )

    def _recall_in_context(self, entries: Sequence[Entry]) -> dict[int, str]:
        """By position, the memory's translations of the entries that have a context and no tags."""
        plain = {
            at: text
            for at, entry in enumerate(entries)
            if entry.context
            and len(entry.segment) == 1
            and isinstance(text := entry.segment[0], str)
        }
        places = [at for at, text in plain.items() if "".join(text.split()) not in self._corrected]
        found = self.translator.recall(
            [plain[at] for at in places], [entries[at].context for at in places]
        )
        return {
            places[n]: _with_ends_of(plain[places[n]], known)
            for n, known in found.items()
            if known.isprintable()  # XML cannot hold a control character
        }

    @cached_property
    def _corrected(self) -> set[str]:
        return {"".join(source.split()) for source, _ in self.translator.corrections()}


def _with_ends_of(text: str, translation: str) -> str:
    """The translation with the white space that `text` starts and ends with."""
    before, _, after = text.partition(text.strip())
    return before + translation.strip() + after
