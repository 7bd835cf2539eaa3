"""Translating a file's segments: plain text goes to the translator, and the tags go back in."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from anubad.documents.placing import Passage
from anubad.documents.tags import Role, Segment, Tag, has_words, loosen, passages
from anubad.tracing import Link

if TYPE_CHECKING:
    from anubad.translator import Translator

# A line break would be markup in most formats, and XML can hold none of the others.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LINKED = (Role.OPEN, Role.POINT)


def translate_segments(
    translator: "Translator", segments: Sequence[Segment], documents: Sequence[int] | None = None
) -> list[Segment]:
    """Every tag comes back exactly once. The segments are one document, unless `documents`."""
    loose = list(map(loosen, segments))
    found = [(number, part) for number, segment in enumerate(loose) for part in passages(segment)]
    sources = [loose[number][part] for number, part in found]
    ids = [documents[number] if documents else 0 for number, _ in found]
    placed = _translate(translator, sources, ids)
    # Where the tags found no place in a translation, they stay put and the text between them
    # is translated bit by bit. That reads worse, but it cannot fail.
    bits = [
        (source, index)
        for source, target in zip(sources, placed, strict=True)
        for index, piece in enumerate(source if target is None else ())
        if has_words([piece])
    ]
    again = _translate(translator, [[source[index]] for source, index in bits], range(len(bits)))
    for (source, index), target in zip(bits, again, strict=True):
        source[index] = (target or [source[index]])[0]

    translated: list[Segment] = [[] for _ in loose]
    done = [0] * len(loose)
    for (number, part), source, target in zip(found, sources, placed, strict=True):
        translated[number] += loose[number][done[number] : part.start] + (target or source)
        done[number] = part.stop
    return [new + old[at:] for new, old, at in zip(translated, loose, done, strict=True)]


def _translate(
    translator: "Translator", sources: Sequence[Segment], documents: Sequence[int]
) -> list[Segment | None]:
    if not sources:
        return []
    plain = list(map(Passage, sources))
    lines = [passage.text for passage in plain]
    results: list[tuple[str, Sequence[Link]]]
    if any(isinstance(p, Tag) and p.role in _LINKED for source in sources for p in source):
        results = [(trace.text, trace.links) for trace in translator.trace(lines, documents)]
    else:
        results = [(text, ()) for text in translator.translate(lines, documents)]
    return [
        passage.place(_CONTROL.sub(" ", text), links) if text.strip() else None
        for passage, (text, links) in zip(plain, results, strict=True)
    ]
