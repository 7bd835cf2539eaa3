"""Android's string resources: `<string>`, `<string-array>` and `<plurals>`.

lxml checks the file, but it gives no positions and would write it back with other quoting, so the
checked text is scanned for its tags. A value has two layers of escapes: XML's, then Android's.
"""

import html
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from anubad_corpora.core.encoding import decode
from anubad_corpora.formats.keyed.resource import (
    Key,
    Markup,
    Resource,
    Selection,
    Value,
    Variant,
    space_before,
)
from anubad_corpora.formats.xml import local_name, parse_xml

CDATA = "<![CDATA["

_TAG_BODY = r"""(?:[^"'<>]|"[^"]*+"|'[^']*+')*+"""
_MARKUP = re.compile(
    rf"(?s)<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(?P<cdata>.*?)\]\]>|<!{_TAG_BODY}"
    rf"|<(?P<end>/?)(?P<name>[^\s/>]++){_TAG_BODY}>"
    r"|(?P<entity>&(?!(?:amp|lt|gt|quot|apos);)[^\s#;&]++;)"
)
_ATTRIBUTE = re.compile(r"""(?s)([^\s=]++)\s*+=\s*+(["'])(.*?)\2""")
_SYNTAX = re.compile(r'(?s)(?P<units>(?:\\u[0-9a-fA-F]{4})++)|\\(?P<escaped>.?)|"|[ \t\r\n]++')
_REFERENCE = re.compile(r"\s*+[@?]")  # as @string/name is
_ADVICE = "of XML, we translate Android's strings.xml and XLIFF; export the text as one of those"


class _Element(NamedTuple):
    name: str
    opening: re.Match[str]
    closing: re.Match[str]  # the same, if it is empty
    children: list["_Element"]

    @property
    def attributes(self) -> dict[str, re.Match[str]]:
        found = _ATTRIBUTE.finditer(self.opening.string, *self.opening.span())
        return {match[1]: match for match in found}

    @property
    def content(self) -> tuple[int, int]:
        return self.opening.end(), max(self.opening.end(), self.closing.start())

    def get(self, attribute: str) -> str:
        return match[3] if (match := self.attributes.get(attribute)) else ""


def parse(data: bytes, name: str, encoding: str | None) -> Resource:
    """The strings of a resource file, but for those that are marked as not to be translated."""
    if (root_name := local_name(parse_xml(data, name, encoding))) != "resources":
        return Resource("", refusal=f"it starts <{root_name}>; {_ADVICE}")
    if PurePath(name).name.startswith("donottranslate"):  # Android's tools go by this name too
        return Resource("", refusal="its name says that it is not to be translated")
    resource = Resource(decode(data, name, encoding))
    root = next(_elements(_MARKUP.finditer(resource.text), []))
    for element in root.children:
        key = (" ".join(filter(None, [element.name, *map(element.get, ("name", "product"))])),)
        resource.members[key] = element.opening.start(), element.closing.end()
        if "false" not in (element.get("translatable"), root.get("translatable")):
            resource.parts += _parts(element, key)
    if not resource.parts:
        resource.is_empty = True
        resource.refusal = "it has no <string>, <string-array> or <plurals> to translate"
    return resource


def _elements(tokens: Iterator[re.Match[str]], ends: list[re.Match[str]]) -> Iterator[_Element]:
    """The elements up to their parent's end tag, which is added to `ends`."""
    for token in tokens:
        if token["end"]:
            ends.append(token)
            return
        if token["name"] and token[0].endswith("/>"):
            yield _Element(token["name"], token, token, [])
        elif token["name"]:
            children = list(_elements(tokens, ends))
            yield _Element(token["name"], token, ends.pop(), children)


def _parts(element: _Element, key: Key) -> list[Value | Selection]:
    text, items = element.opening.string, element.children
    if element.name in ("string", "string-array"):
        return [
            _value(item, (*key, str(index)))
            for index, item in enumerate([element] if element.name == "string" else items)
            if item.get("translatable") != "false" and not _REFERENCE.match(text, *item.content)
        ]
    if element.name != "plurals" or not items or not all(i.get("quantity") for i in items):
        return []
    variants = []
    start = at = items[0].opening.start()
    for item in items:
        quantity = item.attributes["quantity"]
        value = _value(item, (*key, quantity[3]))
        if _REFERENCE.match(text, *item.content):
            value = value._replace(pieces=[Markup("word", text[value.start : value.stop])])
        opening = text[item.opening.start() : quantity.start(3)]
        commented = text[at : quantity.start(3)].lstrip()
        middle, at = text[quantity.end(3) : value.start], item.closing.end()
        variants.append(
            Variant(commented, quantity[3], middle, value, text[value.stop : at], opening)
        )
    return [Selection(start, at, variants, "plural", space_before(text, start))]


def _value(element: _Element, key: Key) -> Value:
    """The value in an element. Its span is within a CDATA section, if that is all there is."""
    text, (start, stop) = element.opening.string, element.content
    content = text[start:stop]
    start += len(content) - len(content.lstrip(" \t\r\n"))
    stop = start + len(content.strip(" \t\r\n"))
    pieces = _unescaped(_pieces(element, start, stop))
    if (whole := _MARKUP.match(text, start, stop)) and whole["cdata"] and whole.end() == stop:
        start, stop = whole.span("cdata")
    return Value(key, start, stop, pieces)


def _pieces(element: _Element, at: int, stop: int) -> Iterator[str | Markup]:
    """The text and markup from `at` to `stop`, with XML's escapes undone."""
    text = element.opening.string
    children = {child.opening.start(): child for child in element.children}
    while token := _MARKUP.search(text, at, stop):
        yield html.unescape(text[at : token.start()])
        at = token.end()
        if token["cdata"] is not None:
            yield token["cdata"]
        elif (child := children.get(token.start())) is None:
            yield (
                Markup("word", token[0], token[0]) if token["entity"] else Markup("point", token[0])
            )
        elif child.name.endswith(":g") or child.closing is child.opening:  # xliff:g holds code
            at = child.closing.end()
            shown = Value((), 0, 0, _unescaped(_pieces(child, *child.content))).text
            yield Markup("word" if shown else "break", text[token.start() : at], shown or " ")
        else:
            yield Markup("open", token[0], name=child.name)
            yield from _pieces(child, *child.content)
            yield Markup("close", child.closing[0], name=child.name)
            at = child.closing.end()
    yield html.unescape(text[at:stop])


def _unescaped(pieces: Iterator[str | Markup]) -> list[str | Markup]:
    """Undo Android's escapes. Outside quotation marks, a run of white space is one space."""
    is_quoted = False

    def meaning(match: re.Match[str]) -> str:
        nonlocal is_quoted
        if match["units"]:
            return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "surrogatepass")
        if match["escaped"] is not None:
            return {"n": "\n", "t": "\t"}.get(match["escaped"], match["escaped"])
        if match[0] == '"':
            is_quoted = not is_quoted
            return ""
        return match[0].replace("\r\n", "\n") if is_quoted else " "

    return [_SYNTAX.sub(meaning, piece) if isinstance(piece, str) else piece for piece in pieces]
