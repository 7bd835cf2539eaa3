"""Parsing XML that anyone may have written, and reading a segment's text from it.

No DTD is loaded, no entity is expanded and nothing is fetched. libxml2 itself refuses elements
nested over 256 deep and a single text over 10 MB.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from anubad_corpora.core.encoding import declared_label, decode
from anubad_corpora.core.errors import AnubadError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_SAFE: dict[str, Any] = {"resolve_entities": False, "no_network": True, "encoding": "utf-8"}
_DECLARATION = re.compile(r"""\A\s*<\?xml[^>]{0,80}encoding\s*=\s*["'](?P<label>[\w.-]+)""", re.A)
# Elements of TMX and XLIFF that stand for the original file's markup.
_PAIRED_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em"}
_LONE_CODES = {"ph", "x", "cp"}
_GAP = "\0"  # marks where a lone code was; XML itself cannot hold this character
_GAP_IN_WORD = re.compile(r"(?<=[^\s\0])\0+(?=\w)")
_SPACES = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")


def parse_xml(data: bytes, name: str, encoding: str | None = None) -> etree._Element:
    """The root element of a whole file."""
    with _parsing(name):
        parser: etree.XMLParser = etree.XMLParser(**_SAFE)
        return etree.fromstring(_as_utf8(data, name, encoding), parser)


def stream_elements(
    data: bytes, name: str, encoding: str | None, root: str, *tags: str
) -> Iterator[etree._Element]:
    """Yield the elements with these names, in any namespace, and forget each one afterwards."""
    stream = io.BytesIO(_as_utf8(data, name, encoding))
    del data
    with _parsing(name):
        events = etree.iterparse(stream, tag=[f"{{*}}{tag}" for tag in tags], **_SAFE)
        for _, element in events:
            yield element
            element.clear(keep_tail=True)
            while (parent := element.getparent()) is not None and parent[0] is not element:
                del parent[0]
    if local_name(events.root) != root:
        raise AnubadError(f"{name} is not {root.upper()}: it starts <{local_name(events.root)}>")


def local_name(element: etree._Element | None) -> str:
    """An element's name without its namespace; "" for a comment or for none."""
    tag = None if element is None else element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def child(parent: etree._Element, name: str) -> etree._Element | None:
    """The first child with this name, in any namespace."""
    return next(parent.iterchildren("{*}" + name), None)


def inherited(element: etree._Element | None, *attributes: str) -> str:
    """The nearest value of any of the attributes, on the element or above it."""
    while element is not None:
        for attribute in attributes:
            if value := element.get(attribute):
                return value
        element = element.getparent()
    return ""


def segment_text(segment: etree._Element | None) -> str:
    """The words of a segment without its inline codes. A lone code still parts two words."""
    if segment is None:
        return ""
    text = _text(segment)
    if _GAP in text:
        text = _GAP_IN_WORD.sub(" ", text).replace(_GAP, "")
    return _SPACES.sub(" ", text).strip()


def _text(element: etree._Element) -> str:
    parts = [element.text or ""]
    for inner in element:
        kind = local_name(inner)
        if kind in _LONE_CODES:
            parts.append(_GAP)
        elif kind and kind not in _PAIRED_CODES:
            parts.append(_text(inner))
        parts.append(inner.tail or "")
    return "".join(parts)


def _as_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    """libxml2 would believe a declaration that an editor has made false, so we decode for it."""
    return decode(data, name, encoding or declared_label(data, _DECLARATION)).lstrip().encode()


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except (etree.XMLSyntaxError, UnicodeError) as error:
        line, reason = getattr(error, "lineno", 1) or 1, getattr(error, "msg", error)
        reason = " ".join(str(reason).partition(", line ")[0].split())
        raise AnubadError(f"{name}, line {line}: not well-formed XML ({reason})") from error
