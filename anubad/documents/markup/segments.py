"""Translating a file's segments: plain text goes to the translator, and the tags go back in."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from anubad.documents.markup.projection import Passage
from anubad.documents.markup.scripts import bind_scripts, unbind_scripts
from anubad.documents.markup.tags import (
    Role,
    Tag,
    TaggedSegment,
    has_words,
    passages,
    split_outer_spaces,
)
from anubad.engines import reads_context
from anubad.tracing import Link

if TYPE_CHECKING:
    from anubad.translator import Translator

# A line break would be markup in most formats, and XML can hold none of the others.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_PASSAGES_AT_ONCE = 8192  # passages; their traces take many times the memory of their text
_PLACED_BY_LINKS = (Role.OPEN, Role.POINT)


def translate_segments(
    translator: "Translator",
    segments: Sequence[TaggedSegment],
    documents: Sequence[int] | None = None,
) -> list[TaggedSegment]:
    """Each segment's translation, in which every one of its tags comes back exactly once.

    The segments are one document, unless `documents` gives a number for each.
    """
    split = [split_outer_spaces(bind_scripts(segment)) for segment in segments]
    places = [(number, part) for number, segment in enumerate(split) for part in passages(segment)]
    sources = [split[number][part] for number, part in places]
    ids = [documents[number] if documents else 0 for number, _ in places]
    targets = _translate(translator, sources, ids)
    unplaced = [source for source, target in zip(sources, targets, strict=True) if target is None]
    _translate_between_tags(translator, unplaced)

    translated: list[TaggedSegment] = [[] for _ in split]
    copied_to = [0] * len(split)
    for (number, part), source, target in zip(places, sources, targets, strict=True):
        translated[number] += split[number][copied_to[number] : part.start] + (target or source)
        copied_to[number] = part.stop
    ends = zip(translated, split, copied_to, strict=True)
    return [unbind_scripts(new + old[at:]) for new, old, at in ends]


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
    for (source, index), target in zip(places, targets, strict=True):
        if target:
            source[index] = target[0]


def _translate(
    translator: "Translator", sources: Sequence[TaggedSegment], documents: Sequence[int]
) -> list[TaggedSegment | None]:
    """Each passage's translation with its tags, or None if they could not all be placed."""
    batches = (
        slice(at, at + _PASSAGES_AT_ONCE) for at in range(0, len(sources), _PASSAGES_AT_ONCE)
    )
    return [
        new for at in batches for new in _translate_batch(translator, sources[at], documents[at])
    ]


def _translate_batch(
    translator: "Translator", sources: Sequence[TaggedSegment], documents: Sequence[int]
) -> list[TaggedSegment | None]:
    plain = list(map(Passage, sources))
    traced = [
        any(isinstance(p, Tag) and p.role in _PLACED_BY_LINKS for p in source) for source in sources
    ]
    # Tracing costs several times as much, so only the passages with tags to place pay for it,
    # unless the engine reads context and must see the whole document in one call.
    if any(traced) and any(map(reads_context, translator.models)):
        traced = [True] * len(traced)

    def batch(wanted: bool) -> tuple[list[str], list[int]]:
        chosen = [number for number, is_traced in enumerate(traced) if is_traced == wanted]
        return [plain[n].text for n in chosen], [documents[n] for n in chosen]

    traces = iter(translator.trace(*batch(True)) if any(traced) else ())
    texts = iter(() if all(traced) else translator.translate(*batch(False)))
    results: list[tuple[str, Sequence[Link]]] = [
        ((trace := next(traces)).text, trace.links) if is_traced else (next(texts), ())
        for is_traced in traced
    ]
    return [
        passage.place(_CONTROL.sub(" ", text), links) if text.strip() else None
        for passage, (text, links) in zip(plain, results, strict=True)
    ]
