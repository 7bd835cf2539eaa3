"""XLIFF 1.2 and 2. Missing targets are filled and marked for review; all others stay."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from anubad.documents.formats.xliff_codes import SourceReader, write_target
from anubad.documents.formats.xliff_merging import merge
from anubad.documents.formats.xliff_units import (
    is_version_2,
    lacks_translation,
    language_attributes,
    mark_draft,
    mark_translated,
    parse_xliff,
    set_notes,
)
from anubad.documents.job import DocumentJob, Entry, Translated
from anubad.documents.markup.tags import has_words
from anubad_corpora.formats.xml import (
    XML_LANG,
    XML_SPACE,
    child,
    inherited,
    local_name,
    segment_text,
)
from anubad_corpora.text.languages import names_language


class _MissingTarget(NamedTuple):
    holder: etree._Element  # a <trans-unit> or a <segment>
    source: etree._Element
    entry: Entry


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate an XLIFF file's units that lack a target, after merging any earlier output."""
    root = parse_xliff(data, job.name, job.options.encoding)
    if job.earlier:
        merge(root, job.earlier, job)
    gaps = []
    for scope in [root] if is_version_2(root) else root.iter("{*}file"):
        if found := list(_gaps(scope, job.is_review)):
            _state_language(scope, language_attributes(root), found, job)
            gaps += found
    notes: dict[etree._Element, list[str]] = {}
    for gap, result in zip(gaps, job.translate_entries([gap.entry for gap in gaps]), strict=True):
        if result:
            _fill(gap, result)
            unit = next(gap.source.iterancestors("{*}trans-unit", "{*}unit"))
            notes.setdefault(unit, []).extend(result.notes())
    for unit, lines in notes.items():
        set_notes(unit, lines)
    text = etree.tostring(root.getroottree(), encoding="unicode")
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
    return (re.sub("\r?\n", "\r\n", text) if b"\r\n" in data else text).encode()


def _gaps(scope: etree._Element, is_review: bool) -> Iterator[_MissingTarget]:
    """The units and segments in `scope` that need a translation; in a review, the others too."""
    for unit in scope.iter("{*}trans-unit", "{*}unit"):
        reader = SourceReader(translate=inherited(unit, "translate") != "no")
        is_split = local_name(unit) == "unit"
        for holder in unit.iterchildren("{*}segment", "{*}ignorable") if is_split else [unit]:
            source = child(holder, "seg-source")
            if source is None and (source := child(holder, "source")) is None:
                continue
            segment = reader.read(source, inherited(source, XML_SPACE) == "preserve")
            is_wanted = has_words(segment) or inherited(unit, "translate") != "no"
            is_text = local_name(holder) != "ignorable" and segment
            context = unit.get("resname") or unit.get("name", "")
            if is_wanted and is_text and lacks_translation(holder, source):
                yield _MissingTarget(holder, source, Entry(segment, context))
            elif is_review and is_text and has_words(segment):
                target = next(holder.iterchildren("{*}target"))
                existing = SourceReader(translate=True).read(target, preserve_space=True)
                yield _MissingTarget(holder, source, Entry(segment, context, existing))


def _state_language(
    scope: etree._Element, attributes: tuple[str, str], gaps: list[_MissingTarget], job: DocumentJob
) -> None:
    """Check the languages that `scope` states, and set its target language if need be."""
    source, target = attributes
    holders = {gap.holder for gap in gaps if gap.entry.translation is None}
    has_others = any(
        holder not in holders and segment_text(child(holder, "target"))
        for holder in scope.iter("{*}trans-unit", "{*}segment")
    )
    job.check_languages(scope.get(source, ""), scope.get(target, "") if has_others else "")
    if not names_language(scope.get(target, ""), job.pair.target):
        scope.set(target, job.target_tag)


def _fill(gap: _MissingTarget, result: Translated) -> None:
    """Write a translation into its <target>, which is added if it is missing."""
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
    if result.segment is not gap.entry.translation:
        write_target(target, result.segment)
    (mark_translated if result.is_confirmed else mark_draft)(holder, target)
