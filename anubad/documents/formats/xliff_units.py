"""The states and languages of XLIFF, which versions 1.2 and 2 write differently."""

from __future__ import annotations

from lxml import etree

from anubad.documents.markup.segments import without_controls
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.xml import child, local_name, parse_xml, segment_text

_UNTOUCHED = ("new", "needs-translation", "initial")
_DRAFT_SEGMENT = {"state": "initial", "subState": "anubad:needs-review"}
_DRAFT_TARGET = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}


def parse_xliff(data: bytes, name: str, encoding: str | None = None) -> etree._Element:
    """The root element of an XLIFF file. Any other XML is refused."""
    root = parse_xml(data, name, encoding)
    if local_name(root) != "xliff":
        raise AnubadError(f"{name} is not XLIFF: it starts <{local_name(root)}>")
    return root


def is_version_2(root: etree._Element) -> bool:
    """Whether the file is XLIFF 2, and not 1.2."""
    return root.get("version", "").startswith("2") or "srcLang" in root.attrib


def language_attributes(root: etree._Element) -> tuple[str, str]:
    """The names of the attributes that state the source and the target language."""
    return ("srcLang", "trgLang") if is_version_2(root) else ("source-language", "target-language")


def lacks_translation(holder: etree._Element, source: etree._Element) -> bool:
    """Whether a <trans-unit> or a <segment> has no real target.

    Some tools fill a new target with the source, or with its bare codes.
    """
    target = child(holder, "target")
    if target is None or not (len(target) or segment_text(target)):
        return True
    text, source_text = segment_text(target), segment_text(source)
    default = "initial" if local_name(holder) == "segment" else None  # as XLIFF 2 defines it
    if target.get("state", holder.get("state", default)) in _UNTOUCHED and text == source_text:
        return True
    return bool(source_text) and not text


def mark_draft(holder: etree._Element, target: etree._Element) -> None:
    """Mark the target of a <trans-unit> or a <segment> as a machine's, in need of review."""
    if local_name(holder) == "segment":
        holder.attrib.update(_DRAFT_SEGMENT)
    else:
        target.attrib.update(_DRAFT_TARGET)
        if "approved" in holder.attrib:
            holder.set("approved", "no")


def mark_translated(holder: etree._Element, target: etree._Element) -> None:
    """Mark a target as a person's, unless it already has a later state."""
    element = holder if local_name(holder) == "segment" else target
    if element.get("state") not in ("reviewed", "signed-off", "final"):
        for name in (*_DRAFT_SEGMENT, *_DRAFT_TARGET):
            element.attrib.pop(name, "")
        element.set("state", "translated")


def set_notes(unit: etree._Element, lines: list[str]) -> None:
    """Replace our note on a <trans-unit> or a <unit>. People's notes stay."""
    name = local_name(unit)
    prefix, author = str(unit.tag).removesuffix(name), "category" if name == "unit" else "from"
    parent = child(unit, "notes") if name == "unit" else unit
    if parent is None:
        own = next(unit.iterchildren(prefix + "*"))  # the elements of modules come first
        own.addprevious(parent := unit.makeelement(prefix + "notes"))
    for note in parent.findall(f"{prefix}note[@{author}='anubad']"):
        parent.remove(note)
    if lines:
        note = etree.SubElement(parent, prefix + "note", {author: "anubad"})
        note.text = without_controls("; ".join(lines))
        if name != "unit":  # the elements of extensions come last
            next(unit.iterchildren(prefix + "target")).addnext(note)
    elif not len(parent):
        unit.remove(parent)


def is_draft(holder: etree._Element) -> bool:
    """Whether the mark of `mark_draft` is still there."""
    if local_name(holder) == "segment":
        return _DRAFT_SEGMENT.items() <= set(holder.items())
    target = child(holder, "target")
    is_marked = target is not None and _DRAFT_TARGET.items() <= set(target.items())
    return is_marked and holder.get("approved") != "yes"
