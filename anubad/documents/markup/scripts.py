"""Superscripts and subscripts, which must keep their own characters and stay after their base.

As plain text, 10<sup>3</sup> would read 103. So a formula goes through the translator whole, as
one placeholder, and a note's mark after a word or a sentence is a point that follows it.
"""

import re

from anubad.documents.markup.tags import Role, Tag, TaggedSegment

_NAMES = ("sup", "sub")
_MAX_PIECES = 16
_PROSE = re.compile(r"[^\W\d_]{2}.*\s|\s.*[^\W\d_]{2}|[^\W\d_]{9}")  # too long for an index
_BASE = re.compile(r"(?:\d[.,](?=\d)|[^\W_]){1,40}$")
_REST = re.compile(r"[^\W_]*")
_WORD = re.compile(r"[^\W\d_][^\W\dA-Z_]{2,}|[^\W\d_]{5,}|[12]\d{3}")  # or a year


class _Bound(tuple[str | Tag, ...]):
    """The markup of a tag that stands for these pieces."""


def bind_scripts(segment: TaggedSegment) -> TaggedSegment:
    """The segment with a single tag for each formula and each note's mark."""
    if not any(isinstance(piece, Tag) and piece.name in _NAMES for piece in segment):
        return segment
    pieces, bound, at = list(segment), TaggedSegment(), 0
    while at < len(pieces):
        stop = _end_of_script(pieces, at)
        if stop is None:
            bound.append(pieces[at])
            at += 1
            continue
        script, role = pieces[at:stop], Role.POINT
        before = bound[-1] if bound else " "
        after = pieces[stop] if stop < len(pieces) else ""
        rest = match[0] if isinstance(after, str) and (match := _REST.match(after)) else ""
        if isinstance(before, Tag):
            if isinstance(before.markup, _Bound) and before.role is Role.WORD:  # H2SO4 goes on
                script, role = [*before.markup, *script], Role.WORD
                bound.pop()
        elif (base := _BASE.search(before[-40:])) and not _WORD.fullmatch(base[0]):
            script, role = [base[0], *script], Role.WORD
            bound[-1:] = filter(None, [before.removesuffix(base[0])])
        elif before[-1:].isspace() and rest and not _WORD.fullmatch(rest):  # an isotope
            role = Role.WORD
        if role is Role.WORD and rest:
            script.append(rest)
            pieces[stop] = str(after).removeprefix(rest)
            stop += not pieces[stop]
        bound.append(Tag(role, _Bound(script)))
        at = stop
    return bound


def unbind_scripts(segment: TaggedSegment) -> TaggedSegment:
    """The inverse of `bind_scripts`, for the translation."""
    pieces: TaggedSegment = []
    for piece in segment:
        if isinstance(piece, Tag) and isinstance(piece.markup, _Bound):
            pieces += piece.markup
        else:
            pieces.append(piece)
    return pieces


def _end_of_script(pieces: TaggedSegment, start: int) -> int | None:
    """Where the script that opens at `start` stops, if one does and it is not prose."""
    first = pieces[start]
    if isinstance(first, str) or first.role is not Role.OPEN or first.name not in _NAMES:
        return None
    depth, text = 0, ""
    for stop, piece in enumerate(pieces[start : start + _MAX_PIECES], start + 1):
        if isinstance(piece, str):
            text += piece[:40]
            continue
        depth += {Role.OPEN: 1, Role.CLOSE: -1}.get(piece.role, 0)
        if not depth:
            return stop if piece.name == first.name and not _PROSE.search(text.strip()) else None
    return None
