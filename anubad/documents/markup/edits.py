"""Putting a passage's tags into a translation that a person wrote, which has no alignment."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

from anubad.documents.markup.projection import Passage
from anubad.documents.markup.tags import Tag, TaggedSegment
from anubad.tracing import Link, Span

_WORD = re.compile(r"""[^\s.,:;!?।()"“”]+|\S""")
_STEM = 3  # characters that an inflected word still shares


def borrow_links(draft: str, links: Sequence[Link], edited: str) -> list[Link]:
    """The links of a machine's `draft`, moved to the same words in the `edited` text."""
    if draft == edited:
        return list(links)
    sources: dict[Span, list[Span]] = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
    borrowed: list[Link] = []
    free, waiting = [word.span() for word in _WORD.finditer(edited)], sorted(sources)
    for length in (None, _STEM):  # whole words first
        places: dict[str, deque[Span]] = defaultdict(deque)
        for span in free:
            places[edited[slice(*span)][:length].casefold()].append(span)
        unmatched = []
        for target in waiting:
            if found := places[draft[slice(*target)][:length].casefold()]:
                place = found.popleft()
                borrowed += [(source, place) for source in sources[target]]
            else:
                unmatched.append(target)
        free, waiting = sorted(span for spans in places.values() for span in spans), unmatched
    if len(free) == len(waiting):  # word was replaced by word
        borrowed += [(s, new) for old, new in zip(waiting, free, strict=True) for s in sources[old]]
    return borrowed


def own_links(text: str) -> list[Link]:
    """Each word linked to itself, by which a name or a number is found in a translation."""
    return [(word.span(), word.span()) for word in _WORD.finditer(text)]


def with_tags_last(passage: Passage, text: str) -> TaggedSegment:
    """The whole text with the placeholders that it has, and then all the other tags."""
    waiting = {
        name: deque(n.tags[0] for n in nodes) for name, nodes in passage.placeholders.items()
    }
    names = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
    parts = re.split(f"({names})", text) if names else [text]
    placed: TaggedSegment = [waiting[p].popleft() if waiting.get(p) else p for p in parts if p]
    used = set(placed)
    return [*placed, *(p for p in passage.pieces if isinstance(p, Tag) and p not in used)]
