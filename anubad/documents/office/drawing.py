"""DrawingML text, which slides, charts and diagrams are written in."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from lxml import etree

from anubad.documents.markup.tags import Role
from anubad.documents.office.runs import Inline, Item, Style, Text, Unit, read_paragraph, read_plain
from anubad.documents.writing_systems import WritingSystem
from anubad_corpora.formats.xml import child, local_name

DRAWING_PARTS = ("chart", "diagramData", "diagramDrawing")  # kinds of relationship
_PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",
    "{http://purl.oclc.org/ooxml/drawingml/main}p",
)
_ROLES = {"fld": Role.WORD, "m": Role.WORD, "AlternateContent": Role.WORD}
_UNSEEN = ("lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "kern")
_AFTER_COMPLEX_FONT = ("{*}sym", "{*}hlinkClick", "{*}hlinkMouseOver", "{*}rtl", "{*}extLst")


def read_drawing(root: etree._Element, system: WritingSystem) -> Iterator[Unit]:
    """The units of the paragraphs under `root`, and of its pictures' descriptions."""
    for element in root.iter(*_PARAGRAPHS, "{*}cNvPr"):
        if local_name(element) == "p":
            items = list(map(_item, element))
            yield from read_paragraph(element, items, partial(_write_run, system))
        else:
            yield from read_description(element)


def read_description(picture: etree._Element) -> Iterator[Unit]:
    """The units of what a screen reader says for a picture, unless that is its file's name."""
    for name in ("title", "descr"):
        if " " in (text := picture.get(name, "")) or "." not in text[:-1]:
            yield from read_plain(picture, name)


def _item(element: etree._Element) -> Item:
    name = local_name(element)
    if name != "r":
        return Inline(_ROLES.get(name, Role.BREAK), [element])
    text, properties = element.findtext("{*}t", ""), child(element, "rPr")
    if properties is None:
        return Text(text, Style(()))
    settings = {"baseline": "0", **properties.attrib}
    key: tuple[object, ...] = (
        *sorted(item for item in properties.items() if item[0] not in _UNSEEN),
        *((inner.tag, *sorted(inner.items())) for inner in properties.iterdescendants()),
    )
    is_link = child(properties, "hlinkClick") is not None
    return Text(text, Style(key, properties, settings["baseline"].rstrip("%") != "0", is_link))


def _write_run(system: WritingSystem, paragraph: etree._Element, text: str, style: Style) -> None:
    prefix = str(paragraph.tag).removesuffix("p")
    run = etree.SubElement(paragraph, prefix + "r")
    own = style.properties
    run.append(properties := run.makeelement(prefix + "rPr") if own is None else deepcopy(own))
    etree.SubElement(run, prefix + "t").text = text
    properties.set("lang", system.tag)
    properties.attrib.pop("err", "")  # a spelling mistake in the source
    latin, chosen = child(properties, "latin"), child(properties, "cs")
    if font := system.font(_typeface(chosen), _typeface(latin)):
        if chosen is not None:
            properties.remove(chosen)
        following = next(properties.iterchildren(*_AFTER_COMPLEX_FONT), None)
        at = len(properties) if following is None else properties.index(following)
        properties.insert(at, run.makeelement(prefix + "cs", typeface=font))
    if system.is_right_to_left:
        if child(paragraph, "pPr") is None:
            paragraph.insert(0, run.makeelement(prefix + "pPr"))
        paragraph[0].set("rtl", "1")


def _typeface(font: etree._Element | None) -> str:
    return "" if font is None else font.get("typeface", "")
