"""A paragraph of styled runs: to a segment, and back.

A word processor splits text into runs at every edit and spelling mistake, even inside a word.
Runs that look alike are joined. The style with the most characters needs no tag, and each other
stretch gets a pair of them, which follows its words into the translation.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lxml import etree

from anubad.documents.markup.tags import MAX_DEPTH, Role, Tag, TaggedSegment, has_words
from anubad.documents.markup.template import as_break, cut

_LAYOUT = re.compile(r"[\t\r\n\v]+| {3,}")  # people align text with spaces too
_ORDINAL = re.compile(r"(?i)(?:st|nd|rd|th)\b\W*")


@dataclass(frozen=True)
class Style:
    """The look of a run. Two that are equal look the same."""

    key: Hashable
    properties: Any = field(default=None, compare=False)  # what the format needs to write it
    is_script: bool = False  # superscript or subscript
    is_link: bool = False


class Text(NamedTuple):
    """Characters in one style."""

    text: str
    style: Style


class Inline(NamedTuple):
    """Elements that are kept as they are: a picture, a footnote's mark, a page number."""

    role: Role
    elements: Sequence[etree._Element]
    spans: Sequence[etree._Element] = ()  # around them, in a format whose styles are elements


class Group(NamedTuple):
    """Text that is a link, an insertion or the subject of a comment, with what marks its ends."""

    opening: Sequence[etree._Element]
    content: Sequence[Item]
    closing: Sequence[etree._Element] = ()
    holder: etree._Element | None = None  # takes the content, if that is not just between the ends


Item = Text | Inline | Group
RunWriter = Callable[[etree._Element, str, Style], None]  # appends a run to an element


class Unit(NamedTuple):
    """A segment, and the function that puts its translation into the document."""

    segment: TaggedSegment
    write: Callable[[TaggedSegment], None]


class _Opening(NamedTuple):
    style: Style
    group: Group = Group((), ())


def read_paragraph(
    paragraph: etree._Element, items: Sequence[Item], write_run: RunWriter
) -> Iterator[Unit]:
    """The paragraph's unit, if it has words. `items` must stand for all of its content."""
    usual = _usual_style(items, Style(None))
    segment = _segment(items, usual)
    if has_words(segment):
        yield Unit(segment, lambda translated: _write(paragraph, translated, usual, write_run))


def read_plain(element: etree._Element, attribute: str | None = None) -> Iterator[Unit]:
    """The unit of an element's text, or of one of its attributes, if that has words."""

    def write(translated: TaggedSegment) -> None:
        text = "".join(map(str, translated))
        if attribute:
            element.set(attribute, text)
        else:
            element.text = text

    text = element.get(attribute) if attribute else element.text
    if text and any(map(str.isalpha, text)):
        yield Unit(cut(text, _LAYOUT, as_break), write)


def group_ranges(
    items: Sequence[Item], end_of: Callable[[etree._Element], tuple[Hashable, bool] | None]
) -> list[Item]:
    """Make a group of each range, such as a bookmark, that has both ends here and no break.

    `end_of` gives the range that an element marks, and whether it is the closing mark.
    """
    result: list[Item] = []
    starts: dict[Hashable, tuple[int, Inline]] = {}
    for item in items:
        result.append(item)
        if isinstance(item, Inline) and item.role is Role.BREAK:
            starts.clear()
        elif isinstance(item, Inline) and (end := end_of(item.elements[0])):
            key, is_closing = end
            if not is_closing:
                starts.setdefault(key, (len(result) - 1, item))
            elif key in starts and len(starts) < MAX_DEPTH:
                at, opening = starts[key]
                while key in starts:  # a range that crosses this one stays a pair of points
                    starts.popitem()
                result[at:] = [Group(opening.elements, result[at + 1 : -1], item.elements)]
    return result


def within(parent: etree._Element, spans: Sequence[etree._Element]) -> etree._Element:
    """Append empty copies of `spans`, one inside the other, and return the innermost."""
    for span in spans:
        parent = etree.SubElement(parent, span.tag, span.attrib)
    return parent


def append_text(parent: etree._Element, text: str) -> None:
    """Add characters after everything that an element holds."""
    last = next(reversed(parent), None)
    if last is None:
        parent.text = (parent.text or "") + text
    else:
        last.tail = (last.tail or "") + text


def _usual_style(items: Sequence[Item], outer: Style) -> Style:
    """The style for words that are linked to none in the source, which a link must never be."""
    sizes = Counter[Style]()
    for item in items:
        if isinstance(item, Text) and not (item.style.is_script or item.style.is_link):
            sizes[item.style] += len(item.text.strip())
    return max(sizes, key=sizes.__getitem__, default=outer)


def _segment(items: Sequence[Item], usual: Style) -> TaggedSegment:
    segment: TaggedSegment = []
    for part in _stretches(items):
        if isinstance(part, Group):
            style = _usual_style(part.content, usual)
            segment += _paired(_Opening(style, part), _segment(part.content, style), "group")
        elif isinstance(part, Inline):
            segment.append(Tag(part.role, part))
        else:
            style, pieces = part
            name = "sup" if style.is_script else "run"
            is_bare = style == usual or pieces == [" "]  # a space has no words to follow
            segment += pieces if is_bare else _paired(_Opening(style), pieces, name)
    return segment


def _paired(opening: _Opening, content: TaggedSegment, name: str) -> TaggedSegment:
    return [Tag(Role.OPEN, opening, name), *content, Tag(Role.CLOSE, opening, name)]


def _stretches(items: Sequence[Item]) -> Iterator[Inline | Group | tuple[Style, TaggedSegment]]:
    """The items, with neighbouring texts of one style joined."""
    style: Style | None = None
    texts: list[str] = []
    for item in [*items, None]:
        if isinstance(item, Text) and (not item.text or (style and _goes_on(texts, style, item))):
            texts += filter(None, [item.text])
            continue
        if style:
            for piece in cut("".join(texts), _LAYOUT, as_break):
                yield style, [piece]  # a pair of tags cannot cross a break
        style, texts = (item.style, [item.text]) if isinstance(item, Text) else (None, [])
        if isinstance(item, Inline | Group):
            yield item


def _goes_on(texts: list[str], style: Style, item: Text) -> bool:
    """Whether `item` joins the text before it. The raised `th` of 4th is part of its word."""
    if item.style.is_script and texts[-1][-1].isdigit() and _ORDINAL.fullmatch(item.text):
        return True
    return item.style == style


def _write(
    paragraph: etree._Element, segment: TaggedSegment, usual: Style, write_run: RunWriter
) -> None:
    """Refill the paragraph. Elements are moved, not copied, since some hold other paragraphs."""

    def place(elements: Sequence[etree._Element], spans: Sequence[etree._Element] = ()) -> None:
        parent = within(opened[-1][0], spans)
        for element in elements:
            element.tail = None
            parent.append(element)

    _empty(paragraph)
    opened = [(paragraph, usual)]
    texts: list[str] = []
    for piece in [*segment, Tag(Role.POINT, Inline(Role.POINT, ()))]:
        if isinstance(piece, str) or isinstance(piece.markup, str):
            texts.append(str(piece))
            continue
        if text := "".join(texts):
            write_run(opened[-1][0], text, opened[-1][1])
        texts.clear()
        if isinstance(piece.markup, Inline):
            place(piece.markup.elements, piece.markup.spans)
        elif piece.role is Role.OPEN:
            style, group = piece.markup
            place(group.opening)
            if group.holder is not None:
                _empty(group.holder)
            opened.append((opened[-1][0] if group.holder is None else group.holder, style))
        else:
            opened.pop()
            place(piece.markup.group.closing)


def _empty(element: etree._Element) -> None:
    element.text = None
    del element[:]
