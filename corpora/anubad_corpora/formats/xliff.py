"""XLIFF 1.2 and 2. A translation that awaits review is not a pair."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from lxml import etree

from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.entries import (
    OtherLanguagesError,
    ReadOptions,
    SentencePair,
    orient_by_script,
)
from anubad_corpora.formats.xml import (
    XML_LANG,
    child,
    inherited,
    local_name,
    segment_text,
    stream_elements,
)
from anubad_corpora.text.languages import Pair, side_named

_FINISHED = {"translated", "signed-off", "final"}
_SUGGESTED = {"mt-suggestion", "leveraged-mt", "fuzzy-match", "tm-suggestion"}


def read_xliff(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in an XLIFF file. Each <file> element is a document."""
    return orient_by_script(_entries(path, pair, options.encoding), pair)


def _entries(path: Path, pair: Pair, encoding: str | None) -> Iterator[SentencePair]:
    others: set[str] = set()
    is_backwards, found = cache(partial(_is_backwards, pair)), False
    file, document = None, 0
    for unit in stream_elements(
        read_bytes(path), str(path), encoding, "xliff", "trans-unit", "unit"
    ):
        parent_file = next(unit.iterancestors("{*}file"), None)
        if parent_file is not file:
            file, document = parent_file, document + 1
        if inherited(unit, "translate") == "no":
            continue
        stated = (
            inherited(unit, "source-language", "srcLang"),
            inherited(unit, "target-language", "trgLang"),
        )
        for segment in [unit] if local_name(unit) != "unit" else unit.iterchildren("{*}segment"):
            source, target = child(segment, "source"), child(segment, "target")
            if source is None or target is None or not _is_reviewed(segment, target):
                continue
            labels = stated[0] or source.get(XML_LANG, ""), stated[1] or target.get(XML_LANG, "")
            backwards = is_backwards(*labels)
            if backwards is None:
                others.update(filter(None, labels))
            elif text := segment_text(target):
                found, context = True, unit.get("resname") or unit.get("name", "")
                entry = SentencePair(
                    segment_text(source),
                    text,
                    segment.sourceline or 0,
                    str(document),
                    context=context,
                )
                yield entry.swapped() if backwards else entry
    if others and not found:
        raise OtherLanguagesError(str(path), others, pair)


def _is_backwards(pair: Pair, source: str, target: str) -> bool | None:
    """Whether the file runs from the pair's target to its source; None for other languages."""
    for first in (0, 1):
        sides = ((source, first), (target, 1 - first))
        if all(not label or side_named(label, pair) == side for label, side in sides):
            return bool(first)
    return None


def _is_reviewed(segment: etree._Element, target: etree._Element) -> bool:
    """Many tools write no state at all, so only a stated doubt counts against a translation."""
    if local_name(segment) == "segment":
        state = segment.get("state", "translated")
        in_review = "review" in segment.get("subState", "")
        return state != "initial" and not (state == "translated" and in_review)
    state = target.get("state", "")
    if segment.get("approved") == "yes" or state in _FINISHED:
        return True
    doubted = segment.get("approved") == "no" or target.get("state-qualifier") in _SUGGESTED
    return not (doubted or state == "new" or "needs-" in state)
