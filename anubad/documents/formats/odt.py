"""OpenDocument text: the body, headers, footers, notes, comments and frames."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lxml import etree

from anubad.documents.job import DocumentJob
from anubad.documents.markup.tags import Role
from anubad.documents.office.odf_styles import TEXT, SpanStyles, state_language
from anubad.documents.office.package import Package
from anubad.documents.office.parts import translate_parts
from anubad.documents.office.runs import (
    Group,
    Inline,
    Item,
    Style,
    Text,
    Unit,
    append_text,
    group_ranges,
    read_paragraph,
    read_plain,
    within,
)
from anubad.documents.writing_systems import writing_system
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.xml import local_name
from anubad_corpora.text.languages import base

_MANIFEST, _CONTENT, _STYLES = "META-INF/manifest.xml", "content.xml", "styles.xml"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_HOLDERS = ("a", "meta", "bookmark-ref", "reference-ref", "sequence-ref")
_BREAKS = ("tab", "line-break", "number", "s")
_POINT = re.compile(r"note|annotation|change|soft-page-break|.*(?:mark|-start|-end)")
_RANGE = re.compile(r"(.*?)(?:-start|(-end))?")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate an ODT file, and have its styles apply to the target's script."""
    package = Package(data, job.name, "an ODT document")
    if _MANIFEST in package and package.root(_MANIFEST).findall(".//{*}encryption-data"):
        raise AnubadError(f"{job.name} has a password; save a copy without one")
    if package.root(_CONTENT).find("{*}body/{*}text") is None:
        raise package.damaged()
    roots = {path: package.root(path) for path in (_CONTENT, _STYLES) if path in package}
    if translate_parts({path: _read_part(root) for path, root in roots.items()}, job):
        for path, root in roots.items():
            state_language(root, writing_system(job.pair.target), base(job.pair.source))
            package.save(path)
    return package.packed()


def _read_part(root: etree._Element) -> Iterator[Unit]:
    styles = SpanStyles(root)
    deleted = {inner for old in root.iter(TEXT + "tracked-changes") for inner in old.iter()}
    for element in list(root.iter(TEXT + "p", TEXT + "h", _SVG + "title", _SVG + "desc")):
        if element in deleted:
            continue
        if local_name(element) in ("p", "h"):
            yield from read_paragraph(element, _items(element, (), styles), _write_run)
        else:
            yield from read_plain(element)


def _items(
    parent: etree._Element, spans: tuple[etree._Element, ...], styles: SpanStyles
) -> list[Item]:
    """The content of `parent`. Spans are flattened into the styles of their texts."""
    style = styles.of(spans)
    items: list[Item] = [Text(_WHITE_SPACE.sub(" ", parent.text or ""), style)]
    for element in parent:
        name = local_name(element)
        if name == "span":
            items += _items(element, (*spans, element), styles)
        elif name in _HOLDERS:
            items.append(Group([element], _items(element, spans, styles), holder=element))
        elif name == "s" and element.get(TEXT + "c", "1") == "1":
            items.append(Text(" ", style))
        else:
            items.append(Inline(_role(element, name), [element], spans))
        items.append(Text(_WHITE_SPACE.sub(" ", element.tail or ""), style))
    return items if local_name(parent) == "span" else group_ranges(items, _range_end)


def _role(element: etree._Element, name: str) -> Role:
    if name in _BREAKS:
        return Role.BREAK
    if not name or _POINT.fullmatch(name):
        return Role.POINT
    if str(element.tag).startswith(TEXT):  # a field
        return Role.WORD
    return Role.PICTURE if element.get(TEXT + "anchor-type") == "as-char" else Role.POINT


def _range_end(element: etree._Element) -> tuple[tuple[str, str], bool] | None:
    """The bookmark, comment or insertion that an element is an end of, and whether the last."""
    kind = _RANGE.fullmatch(local_name(element))
    names = [value for key, value in element.items() if key.endswith(("}name", "}change-id"))]
    return ((kind[1], names[0]), bool(kind[2])) if kind and names else None


def _write_run(parent: etree._Element, text: str, style: Style) -> None:
    """Append text. A reader collapses white space, unless it is written as an element."""
    parent = within(parent, style.properties or ())
    first, *others = re.split(r"(?<= ) ", text)
    append_text(parent, first)
    for other in others:
        etree.SubElement(parent, TEXT + "s").tail = other
