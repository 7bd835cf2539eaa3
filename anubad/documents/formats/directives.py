"""The format directives of a catalog's message, which a translation must still satisfy.

Directives such as `%s` take their values in sequence. If the translation moves one past another,
they are numbered where the programming language allows it, and otherwise may not move.
"""

import re
from collections.abc import Sequence
from functools import cache

import regex

from anubad.documents.formats.directive_syntax import Syntax
from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import TextUnit, joined
from anubad.translation.icu import parse_choices

_FAMILIAR = re.compile(r"%(?:\d\$|\(\w+\))?[sd]|\{\w*\}")
_BOUND = re.compile(r"[*<](?!PRI)")  # takes a second value, or the last one again: %*d, %<s

_compile = cache(regex.compile)  # unlike `re`, it lets alternatives share a group's name


def read_format_string(text: str, syntaxes: Sequence[Syntax]) -> TextUnit:
    """The text unit of a message, with a tag for each directive of these syntaxes."""
    if parse_choices(text):  # its braces are ICU's, whatever the flags say
        syntaxes = [syntax for syntax in syntaxes if "%" in text and "%" in syntax.pattern]
    return _FormatString(text, syntaxes).unit if syntaxes else read_message(text)


class _FormatString:
    """A message with its directives, and the way to write its translation."""

    def __init__(self, text: str, syntaxes: Sequence[Syntax]) -> None:
        self._syntaxes = syntaxes
        self._pattern = _compile("|".join(syntax.pattern for syntax in syntaxes))
        found = list(self._pattern.finditer(text))
        sequential = [match[0] for match in found if not match["free"]]
        tags = {match.span(): _tag(match, len(sequential) > 1) for match in found}
        self._message = read_message(text, tags)
        segment: TaggedSegment = []
        directives = set(tags.values())
        for piece in self._message.segment:
            if isinstance(piece, str):
                piece = syntaxes[0].unescape(piece)
            elif piece not in directives:  # markup may hold one: <a href="%s">
                piece.ordered = any(not m["free"] for m in self._pattern.finditer(str(piece)))
            segment.append(piece)
        self._moving = [piece for piece in segment if isinstance(piece, Tag) and piece.ordered]
        self._number = syntaxes[0].number if len(syntaxes) == 1 else None
        is_numberable = list(map(str, self._moving)) == sequential
        if not (self._number and is_numberable) or _BOUND.search("".join(sequential)):
            self._moving = []
        for tag in self._moving:
            tag.ordered = False
        self._directives = directives
        self.unit = TextUnit(segment, self._write)

    def _write(self, segment: TaggedSegment) -> str:
        """The translated message. If the moving directives changed order, they get numbers."""
        members = set(self._moving)
        if self._number and [piece for piece in segment if piece in members] != self._moving:
            for index, tag in enumerate(self._moving):
                tag.markup = self._number(tag.markup, index)
            self._moving = []
        pieces: TaggedSegment = []
        for piece in joined(segment):
            if isinstance(piece, str):
                for escape in dict.fromkeys(syntax.escape for syntax in self._syntaxes):
                    piece = escape(piece)
                piece = " " * (bool(pieces) and self._runs_on(pieces[-1], piece)) + piece
            pieces.append(piece)
        self._message.segment = pieces
        return str(self._message)

    def _runs_on(self, before: str | Tag, text: str) -> bool:
        """Whether the text would be read as part of the directive before it, as after `$name`."""
        match = before in self._directives and self._pattern.match(f"{before}{text}")
        return bool(match and match.end() > len(str(before)))


def _tag(match: regex.Match[str], is_one_of_several: bool) -> Tag:
    ordered = is_one_of_several and not match["free"]
    if match.groupdict().get("fixed"):
        return Tag(Role.BREAK, match[0], ordered=ordered)
    # The model has seen `%s` in training, but only a numbered placeholder tells two apart, or
    # stands clear of the letters and digits beside it.
    beside = (
        match.string[match.start() - 1 : match.start()]
        + match.string[match.end() : match.end() + 1]
    )
    is_shown = _FAMILIAR.fullmatch(match[0]) and not ordered and not re.search(r"[\w%]", beside)
    return Tag(Role.WORD, match[0], match[0] if is_shown else "", ordered)
