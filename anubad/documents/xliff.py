"""XLIFF 1.2 and 2. Missing targets are filled and marked for review; all others stay."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from anubad.documents.job import Job
from anubad.documents.tags import Segment, has_words
from anubad.documents.xliff_codes import Reader, write_target
from anubad_corpora.errors import AnubadError
from anubad_corpora.formats.xml import (
    XML_LANG,
    XML_SPACE,
    child,
    inherited,
    local_name,
    parse_xml,
    segment_text,
)
from anubad_corpora.languages import names_language

_UNTOUCHED = ("new", "needs-translation", "initial")


class _Gap(NamedTuple):
    holder: etree._Element  # a <trans-unit> or a <segment>
    source: etree._Element
    segment: Segment


def translate(data: bytes, job: Job) -> bytes:
    root = parse_xml(data, job.name, job.options.encoding)
    if local_name(root) != "xliff":
        raise AnubadError(f"{job.name} is not XLIFF: it starts <{local_name(root)}>")
    gaps = []
    is_second = root.get("version", "").startswith("2") or "srcLang" in root.attrib
    for scope in [root] if is_second else root.iter("{*}file"):
        if found := list(_gaps(scope)):
            _state_language(scope, is_second, found, job)
            gaps += found
    for gap, segment in zip(gaps, job.translate([gap.segment for gap in gaps]), strict=True):
        _fill(gap, segment)
    text = etree.tostring(root.getroottree(), encoding="unicode")
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
    return (re.sub("\r?\n", "\r\n", text) if b"\r\n" in data else text).encode()


def _gaps(scope: etree._Element) -> Iterator[_Gap]:
    for unit in scope.iter("{*}trans-unit", "{*}unit"):
        reader = Reader(translate=inherited(unit, "translate") != "no")
        is_second = local_name(unit) == "unit"
        for holder in unit.iterchildren("{*}segment", "{*}ignorable") if is_second else [unit]:
            source = child(holder, "seg-source")
            if source is None and (source := child(holder, "source")) is None:
                continue
            segment = reader.read(source, inherited(source, XML_SPACE) == "preserve")
            is_wanted = has_words(segment) or inherited(unit, "translate") != "no"
            is_text = local_name(holder) != "ignorable" and segment
            if is_wanted and is_text and _lacks_translation(holder, source):
                yield _Gap(holder, source, segment)


def _lacks_translation(holder: etree._Element, source: etree._Element) -> bool:
    """Some tools fill a new target with the source, or with its bare codes."""
    target = child(holder, "target")
    if target is None or not (len(target) or segment_text(target)):
        return True
    text, source_text = segment_text(target), segment_text(source)
    if target.get("state", holder.get("state")) in _UNTOUCHED and text == source_text:
        return True
    return bool(source_text) and not text


def _state_language(scope: etree._Element, is_second: bool, gaps: list[_Gap], job: Job) -> None:
    source, target = ("srcLang", "trgLang") if is_second else ("source-language", "target-language")
    holders = {gap.holder for gap in gaps}
    has_others = any(
        holder not in holders and segment_text(child(holder, "target"))
        for holder in scope.iter("{*}trans-unit", "{*}segment")
    )
    job.check_languages(scope.get(source, ""), scope.get(target, "") if has_others else "")
    if not names_language(scope.get(target, ""), job.pair.target):
        scope.set(target, job.target_tag)


def _fill(gap: _Gap, segment: Segment) -> None:
    holder, source, _ = gap
    target = child(holder, "target")
    if target is None:
        target = holder.makeelement(etree.QName(etree.QName(source).namespace, "target"))
        source.addnext(target)
        indent = holder.text if holder.text and holder.text.isspace() else None
        source.tail, target.tail = indent, source.tail
        if space := source.get(XML_SPACE):
            target.set(XML_SPACE, space)
    if XML_LANG in target.attrib:
        target.set(XML_LANG, inherited(holder, "target-language") or inherited(holder, "trgLang"))
    write_target(target, segment)
    if local_name(holder) == "segment":
        holder.attrib.update({"state": "initial", "subState": "anubad:needs-review"})
    else:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
        if "approved" in holder.attrib:
            holder.set("approved", "no")
