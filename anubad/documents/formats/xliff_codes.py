"""The inline elements of XLIFF 1.2 and 2: from a <source> to a segment, and on to a <target>."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad_corpora.formats.xml import local_name

_HOLDERS = ("g", "pc", "mrk")  # their content is text; that of other codes is the original markup
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_ANGULAR = re.compile(r"(START|CLOSE)_(.*?)(?:_\d+)?")
_LINE_BREAKS = {"lb", "pb", "xlf:lb", "xlf:pb", "LINE_BREAK"}
# An indented line continues the last. Other line breaks are meant, even without `xml:space`.
_WRAPPED = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S)")


class SourceReader:
    """Reads a unit's sources in order, since a marker in one may exempt the next one's text."""

    def __init__(self, translate: bool) -> None:
        self._states = {"": translate}  # by the id of the open <sm> that set it

    def read(self, source: etree._Element, preserve_space: bool) -> TaggedSegment:
        """The segment of a <source>, with a tag for each inline element.

        A tag's markup is a string of text, an element to copy whole, a tuple of an element whose
        content follows, or the empty tuple that ends such content.
        """
        segment = list(self._pieces(source, preserve_space))
        for index, piece in enumerate(segment):
            if isinstance(piece, Tag) and piece.role is Role.WORD and _is_attached(segment, index):
                piece.role = Role.BREAK
        return segment

    def _pieces(self, parent: etree._Element, preserve_space: bool) -> Iterator[str | Tag]:
        yield from self._text(parent.text, preserve_space)
        for child in parent:
            name = local_name(child)
            ordered = child.get("canReorder", "yes") != "yes" if name else False
            if name == "mrk" and (child.get("mtype") == "protected" or _says(child, "no")):
                yield Tag(Role.WORD, child, ordered=ordered)
            elif name in _HOLDERS:
                is_segment = child.get("mtype") == "seg"
                yield Tag(Role.BREAK if is_segment else Role.OPEN, (child,), name, ordered)
                yield from self._pieces(child, preserve_space)
                yield Tag(Role.BREAK if is_segment else Role.CLOSE, (), name)
            else:
                role, key = self._code(child, name)
                yield Tag(role, child, key, ordered)
            yield from self._text(child.tail, preserve_space)

    def _text(self, text: str | None, preserve_space: bool) -> TaggedSegment:
        if not text:
            return []
        if not next(reversed(self._states.values())):
            return [Tag(Role.BREAK, text)]
        return read_message(text if preserve_space else _WRAPPED.sub(" ", text)).segment

    def _code(self, code: etree._Element, name: str) -> tuple[Role, str]:
        if not name:  # a comment, or an entity that we leave unexpanded
            return Role.WORD if isinstance(code, etree._Entity) else Role.POINT, ""
        key = next(filter(None, map(code.get, ("startRef", "rid", "id", "i"))), "?")
        if name == "sm" and code.get("translate"):
            self._states[key] = _says(code, "yes")
        elif name == "em":
            self._states.pop(key, None)
        if name in _OPENERS + _CLOSERS:
            return Role.OPEN if name in _OPENERS else Role.CLOSE, key
        if paired := _ANGULAR.fullmatch(code.get("equiv", key)):
            return Role.OPEN if paired[1] == "START" else Role.CLOSE, paired[2]
        is_break = name in ("it", "cp") or _LINE_BREAKS & set(code.values())
        return Role.BREAK if is_break else Role.WORD, ""


def write_target(target: etree._Element, segment: TaggedSegment) -> None:
    """Replace the content of `target`. Text goes in as text, so it cannot become an element."""
    target.text = None
    del target[:]
    opened, last = [target], None  # `last` is the element that any text now follows
    text: list[str] = []
    for piece in [*segment, Tag(Role.CLOSE, ())]:
        markup = piece if isinstance(piece, str) else piece.markup
        if isinstance(markup, str):
            text.append(markup)
            continue
        if last is None:
            opened[-1].text = "".join(text) or None
        else:
            last.tail = "".join(text) or None
        text.clear()
        if not isinstance(markup, tuple):
            opened[-1].append(last := deepcopy(markup))
        elif markup:
            opened.append(etree.SubElement(opened[-1], markup[0].tag, markup[0].attrib))
            last = None
        else:
            last = opened.pop()


def _says(element: etree._Element, answer: str) -> bool:
    return element.get("translate") == answer


def _is_attached(segment: TaggedSegment, index: int) -> bool:
    """A lone code that touches a word, or trails a sentence, is formatting and not a value."""
    before, after = (segment[at] if 0 <= at < len(segment) else "" for at in (index - 1, index + 1))
    left = before[-1:] if isinstance(before, str) else " "
    right = after[:1] if isinstance(after, str) else " "
    return left.isalpha() or right.isalpha() or (left in tuple(".?!") and not right)
