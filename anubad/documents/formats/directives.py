"""The format directives of a catalog's message, which a translation must still satisfy.

Directives such as `%s` take their values in sequence. If the translation moves one past another,
they are numbered where the programming language allows it, and otherwise may not move.
"""

import re
from functools import partial

from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import TextUnit, cut
from anubad_corpora.text.patterns import BRACE_DIRECTIVE, PRINTF_DIRECTIVE

_KINDS = {"%": re.compile(PRINTF_DIRECTIVE), "{": re.compile(BRACE_DIRECTIVE)}
_WITH_BRACES = {"python-brace", "csharp", "java", "perl-brace", "rust", "c++"}
_WITH_NUMBERS = {"c", "objc", "php", "perl", "awk", "javascript", "java-printf", "ruby", "tcl"}
_WITH_PERCENT = _WITH_NUMBERS | {"python", "lua", "go", "elisp"}
_LITERALS = ("%%", "{{", "}}")


def read_format_string(text: str, flags: set[str]) -> TextUnit:
    """The text unit of a message, with a tag for each format directive.

    `flags` are the entry's, such as c-format. With none, directives are left as text.
    """
    languages = {flag.removesuffix("-format") for flag in flags}
    unit = read_message(text)
    sign = "%" if languages & _WITH_PERCENT else "{" if languages & _WITH_BRACES else ""
    if not sign:
        return unit
    pattern = _KINDS[sign]
    sequential = [m[0] for m in pattern.finditer(text) if _takes_next(m)]
    segment: TaggedSegment = []
    for piece in unit.segment:
        if isinstance(piece, str):
            segment += cut(piece, pattern, partial(_tag, len(sequential) > 1))
        else:
            piece.ordered = any(map(_takes_next, pattern.finditer(str(piece))))
            segment.append(piece)
    moving = [piece for piece in segment if isinstance(piece, Tag) and piece.ordered]
    can_number = sign == "{" or bool(languages & _WITH_NUMBERS)
    if not (can_number and list(map(str, moving)) == sequential and "*" not in "".join(sequential)):
        moving = []
    for tag in moving:
        tag.ordered = False
    return TextUnit(segment, partial(_write, unit, sign, moving, "java" in languages))


def _takes_next(match: re.Match[str]) -> bool:
    """Whether a directive takes the next value, as `%s` does and `%2$s` and `%%` do not."""
    return not match["key"] and match[0] not in (*_LITERALS, "%m")


def _tag(is_one_of_several: bool, match: re.Match[str]) -> Tag:
    ordered = is_one_of_several and _takes_next(match)
    is_familiar = re.fullmatch(r"%(?:\d\$|\(\w+\))?[sd]|\{\w*\}", match[0])
    # The model has seen `%s` in training, but only a numbered placeholder tells two apart.
    return Tag(Role.WORD, match[0], match[0] if is_familiar and not ordered else "", ordered)


def _write(
    message: TextUnit, sign: str, moving: list[Tag], quoted: bool, segment: TaggedSegment
) -> str:
    """The translated message. If the `moving` directives changed order, they get numbers."""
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
