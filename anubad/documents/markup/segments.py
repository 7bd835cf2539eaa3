"""Translating a file's segments: plain text goes to the translator, and the tags go back in."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from anubad.documents.markup.aligning import trace_aligned
from anubad.documents.markup.projection import Passage
from anubad.documents.markup.scripts import bind_scripts, unbind_scripts
from anubad.documents.markup.tags import (
    TaggedSegment,
    has_words,
    passages,
    split_outer_spaces,
)
from anubad.engines import reads_context
from anubad.tracing import Assessment, Link

if TYPE_CHECKING:
    from anubad.translator import Translator

# A line break would be markup in most formats, and XML can hold none of the others.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff\ud800-\udfff]")
_PASSAGES_AT_ONCE = 8192  # passages; their traces take many times the memory of their text
_T = TypeVar("_T")


class Passages:
    """The passages of some segments, and the way to put others in their places."""

    def __init__(self, segments: Sequence[TaggedSegment]) -> None:
        self._split = [split_outer_spaces(bind_scripts(segment)) for segment in segments]
        self._places = [
            (n, part) for n, split in enumerate(self._split) for part in passages(split)
        ]
        self.sources = [self._split[number][part] for number, part in self._places]
        self.owners = [number for number, _ in self._places]  # each passage's segment

    def by_segment(self, values: Sequence[_T]) -> list[list[_T]]:
        """A value for each passage, as a list for each segment."""
        groups: list[list[_T]] = [[] for _ in self._split]
        for number, value in zip(self.owners, values, strict=True):
            groups[number].append(value)
        return groups

    def assemble(self, targets: Sequence[TaggedSegment]) -> list[TaggedSegment]:
        """The segments, with a target in place of each source."""
        built: list[TaggedSegment] = [[] for _ in self._split]
        copied_to = [0] * len(built)
        for (number, part), target in zip(self._places, targets, strict=True):
            built[number] += self._split[number][copied_to[number] : part.start] + target
            copied_to[number] = part.stop
        ends = zip(built, self._split, copied_to, strict=True)
        return [unbind_scripts(new + old[at:]) for new, old, at in ends]


def translate_segments(
    translator: "Translator",
    segments: Sequence[TaggedSegment],
    documents: Sequence[int] | None = None,
) -> list[TaggedSegment]:
    """Each segment's translation, in which every one of its tags comes back exactly once.

    The segments are one document, unless `documents` gives a number for each.
    """
    return [segment for segment, _ in assess_segments(translator, segments, documents)]


def assess_segments(
    translator: "Translator",
    segments: Sequence[TaggedSegment],
    documents: Sequence[int] | None = None,
) -> list[tuple[TaggedSegment, list[Assessment]]]:
    """As `translate_segments`, with the assessment of each of a segment's passages."""
    found = Passages(segments)
    ids = [documents[number] if documents else 0 for number in found.owners]
    results = list(zip(found.sources, _translate(translator, found.sources, ids), strict=True))
    _translate_between_tags(translator, [source for source, (new, _) in results if new is None])
    translated = found.assemble([new or source for source, (new, _) in results])
    assessments = found.by_segment([assessment for _, (_, assessment) in results])
    return list(zip(translated, assessments, strict=True))


def without_controls(text: str) -> str:
    """The text with a space for each character that a document cannot hold as text."""
    return _CONTROL.sub(" ", text)


def _translate_between_tags(translator: "Translator", sources: Sequence[TaggedSegment]) -> None:
    """Replace each piece of text by its translation, and leave the tags where they are.

    This is for passages whose tags could not be projected. It reads worse, but it cannot fail.
    """
    places = [
        (source, index)
        for source in sources
        for index, piece in enumerate(source)
        if has_words([piece])
    ]
    texts = [[source[index]] for source, index in places]
    targets = _translate(translator, texts, range(len(texts)))
    for (source, index), (target, _) in zip(places, targets, strict=True):
        if target:
            source[index] = target[0]


def _translate(
    translator: "Translator", sources: Sequence[TaggedSegment], documents: Sequence[int]
) -> list[tuple[TaggedSegment | None, Assessment]]:
    """Each passage's translation with its tags, or None if they could not all be placed."""
    batches = (
        slice(at, at + _PASSAGES_AT_ONCE) for at in range(0, len(sources), _PASSAGES_AT_ONCE)
    )
    return [
        new for at in batches for new in _translate_batch(translator, sources[at], documents[at])
    ]


def _translate_batch(
    translator: "Translator", sources: Sequence[TaggedSegment], documents: Sequence[int]
) -> list[tuple[TaggedSegment | None, Assessment]]:
    plain = list(map(Passage, sources))
    traced = [passage.needs_links for passage in plain]
    # Tracing costs several times as much, so only the passages with tags to place pay for it,
    # unless the engine reads context and must see the whole document in one call.
    if any(traced) and any(map(reads_context, translator.models)):
        traced = [True] * len(traced)

    def batch(wanted: bool) -> tuple[list[str], list[int]]:
        chosen = [number for number, is_traced in enumerate(traced) if is_traced == wanted]
        return [plain[n].text for n in chosen], [documents[n] for n in chosen]

    traces = iter(trace_aligned(translator, *batch(True)) if any(traced) else ())
    others = iter(() if all(traced) else translator.assess(*batch(False)))
    results: list[tuple[Assessment, Sequence[Link]]] = [
        ((trace := next(traces)).assessment, trace.links) if is_traced else (next(others), ())
        for is_traced in traced
    ]
    return [
        (passage.place(without_controls(new.text), links) if new.text.strip() else None, new)
        for passage, (new, links) in zip(plain, results, strict=True)
    ]
