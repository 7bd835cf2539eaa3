"""The format directives of a catalog's message, which a translation must still satisfy.

Directives such as `%s` take their values in turn. If the translation moves one past another,
they are numbered where the programming language allows it, and otherwise may not move.
"""

import re
from functools import partial

from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Segment, Tag
from anubad.documents.markup.template import Slot, cut

_WIDTH = r"(?:\*(?:\d+\$)?|\d*+)"
_PRINTF = (
    rf"%%|%(?P<key>\d++\$|\([^()]*+\))?[-+ #0'I]*+{_WIDTH}(?:\.{_WIDTH})?"
    r"(?:hh|ll|[hlLqjzt])?(?:<PRI\w+>|[a-zA-Z@])"
)
_BRACES = r"\{\{|\}\}|\{(?P<key>[\w.\[\]]++)?(?:[^{}]|\{[^{}]*+\})*+\}"
_KINDS = {"%": re.compile(_PRINTF), "{": re.compile(_BRACES)}
_WITH_BRACES = {"python-brace", "csharp", "java", "perl-brace", "rust", "c++"}
_WITH_NUMBERS = {"c", "objc", "php", "perl", "awk", "javascript", "java-printf", "ruby", "tcl"}
_WITH_PERCENT = _WITH_NUMBERS | {"python", "lua", "go", "elisp"}
_LITERALS = ("%%", "{{", "}}")


def read_format_string(text: str, flags: set[str]) -> Slot:
    """`flags` are the entry's, such as c-format. With none, placeholders are left as text."""
    languages = {flag.removesuffix("-format") for flag in flags}
    slot = read_message(text)
    sign = "%" if languages & _WITH_PERCENT else "{" if languages & _WITH_BRACES else ""
    if not sign:
        return slot
    pattern = _KINDS[sign]
    in_turn = [m[0] for m in pattern.finditer(text) if _takes_next(m)]
    segment: Segment = []
    for piece in slot.segment:
        if isinstance(piece, str):
            segment += cut(piece, pattern, partial(_tag, len(in_turn) > 1))
        else:
            piece.ordered = any(map(_takes_next, pattern.finditer(str(piece))))
            segment.append(piece)
    moving = [piece for piece in segment if isinstance(piece, Tag) and piece.ordered]
    can_number = sign == "{" or bool(languages & _WITH_NUMBERS)
    if not (can_number and list(map(str, moving)) == in_turn and "*" not in "".join(in_turn)):
        moving = []
    for tag in moving:
        tag.ordered = False
    return Slot(segment, partial(_write, slot, sign, moving, "java" in languages))


def _takes_next(match: re.Match[str]) -> bool:
    return not match["key"] and match[0] not in (*_LITERALS, "%m")


def _tag(is_one_of_several: bool, match: re.Match[str]) -> Tag:
    ordered = is_one_of_several and _takes_next(match)
    is_familiar = re.fullmatch(r"%(?:\d\$|\(\w+\))?[sd]|\{\w*\}", match[0])
    # The model has seen `%s` in training, but only a stand-in tells two of them apart.
    return Tag(Role.WORD, match[0], match[0] if is_familiar and not ordered else "", ordered)


def _write(message: Slot, sign: str, moving: list[Tag], quoted: bool, segment: Segment) -> str:
    members = set(moving)
    if [piece for piece in segment if piece in members] != moving:
        for number, tag in enumerate(moving):
            tag.markup = sign + (f"{number + 1}$" if sign == "%" else str(number)) + tag.markup[1:]
    message.segment = [_escape(p, sign, quoted) if isinstance(p, str) else p for p in segment]
    return str(message)


def _escape(text: str, sign: str, quoted: bool) -> str:
    if quoted:  # Java's way
        return re.sub(r"[{}]", r"'\g<0>'", re.sub("'+", "''", text))
    return re.sub("%" if sign == "%" else "[{}]", r"\g<0>\g<0>", text)
