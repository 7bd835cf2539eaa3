"""Translating a file's segments: plain text goes to the translator, and the tags go back in."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from anubad.documents.markup.projection import Passage
from anubad.documents.markup.tags import Role, Segment, Tag, has_words, loosen, passages
from anubad.tracing import Link

if TYPE_CHECKING:
    from anubad.translator import Translator

# A line break would be markup in most formats, and XML can hold none of the others.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_AT_ONCE = 8192  # passages; their traces take many times the memory of their text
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
    batches = (slice(at, at + _AT_ONCE) for at in range(0, len(sources), _AT_ONCE))
    return [
        new for at in batches for new in _translate_batch(translator, sources[at], documents[at])
    ]


def _translate_batch(
    translator: "Translator", sources: Sequence[Segment], documents: Sequence[int]
) -> list[Segment | None]:
    plain = list(map(Passage, sources))
    traced = [any(isinstance(p, Tag) and p.role in _LINKED for p in source) for source in sources]
    # Tracing costs several times as much, so only the passages with tags to place pay for it,
    # unless the engine reads context and must see the whole document in one call.
    if any(traced) and any(model.engine != "smt" for model in translator.models):
        traced = [True] * len(traced)

    def batch(wanted: bool) -> tuple[list[str], list[int]]:
        chosen = [number for number, own in enumerate(traced) if own == wanted]
        return [plain[n].text for n in chosen], [documents[n] for n in chosen]

    traces = iter(translator.trace(*batch(True)) if any(traced) else ())
    texts = iter(() if all(traced) else translator.translate(*batch(False)))
    results: list[tuple[str, Sequence[Link]]] = [
        ((trace := next(traces)).text, trace.links) if own else (next(texts), ()) for own in traced
    ]
    return [
        passage.place(_CONTROL.sub(" ", text), links) if text.strip() else None
        for passage, (text, links) in zip(plain, results, strict=True)
    ]
