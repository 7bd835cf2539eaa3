"""Carrying an existing XLIFF file's translations into a newer source file.

A unit whose source is unchanged is taken over whole, with its states, notes and segmentation.
XLIFF has no obsolete units, and a stray one would upset the tool that merges the file back, so a
translation that has lost its source is kept in a comment, from which a later run can revive it.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from anubad.documents.formats.xliff_units import (
    is_draft,
    is_version_2,
    lacks_translation,
    language_attributes,
    parse_xliff,
)
from anubad.documents.job import DocumentJob, ExistingCatalog
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.xml import child, inherited, local_name, parse_xml

_OBSOLETE = "anubad:obsolete "
_UNITS = ("{*}trans-unit", "{*}unit")
_ANNOTATIONS = ("mrk", "sm", "em")  # a reviewer may add these to a source


class _UnitKey(NamedTuple):
    """What a unit is matched by. Each field from the left is given up in turn."""

    file: str
    id: str
    source: str


def merge(root: etree._Element, earlier: ExistingCatalog, job: DocumentJob) -> None:
    """Put the translations and notes of the `earlier` output into `root`."""
    with earlier.merging():
        old = parse_xliff(earlier.data, earlier.name)
        if is_version_2(old) != is_version_2(root):
            raise AnubadError(f"{earlier.name} and {job.name} are different versions of XLIFF")
        _check_languages(old, earlier.name, job)
        before = [*old.iter(*_UNITS), *_obsolete_units(old, earlier.name)]
    units = list(root.iter(*_UNITS))
    if any(map(_translations, units)):
        _check_languages(root, job.name, job)
    if job.options.force:
        for holder in (holder for unit in before for holder in _holders(unit)):
            if is_draft(holder) and (target := child(holder, "target")) is not None:
                target.clear(keep_tail=True)
    _carry_outer_notes(old, root)
    matches = _match(before, units)
    placed = {match for unit, match in matches.items() if _carry(match, unit)}
    shown = {comment.text for comment in root.iterchildren(etree.Comment)}
    for unit in before:
        if unit not in placed and (_translations(unit) or _notes(unit)):
            comment = _as_obsolete(unit)
            root.extend([] if comment.text in shown else [comment])


def _check_languages(root: etree._Element, name: str, job: DocumentJob) -> None:
    source, target = language_attributes(root)
    for scope in [root, *root.iter("{*}file")]:
        job.check_languages(scope.get(source, ""), scope.get(target, ""), name)


def _match(
    before: list[etree._Element], units: list[etree._Element]
) -> dict[etree._Element, etree._Element]:
    """Each new unit's old one. A source alone is enough only if no other unit left has it."""
    unit_keys = {unit: _unit_key(unit) for unit in before + units}
    matches: dict[etree._Element, etree._Element] = {}
    for start in range(len(_UnitKey._fields)):
        taken = set(matches.values())
        free: dict[tuple[str, ...], deque[etree._Element]] = defaultdict(deque)
        for unit in (unit for unit in before if unit not in taken):
            free[unit_keys[unit][start:]].append(unit)
        keys = {unit: unit_keys[unit][start:] for unit in units if unit not in matches}
        counts = Counter(keys.values())
        for unit, key in keys.items():
            if free[key] and (len(key) > 1 or len(free[key]) == counts[key] == 1):
                matches[unit] = free[key].popleft()
    return matches


def _unit_key(unit: etree._Element) -> _UnitKey:
    file = next(map(_label, unit.iterancestors("{*}file")), "")
    sources = (source for holder in _holders(unit) for source in holder.iterchildren("{*}source"))
    text = "".join(piece for source in sources for piece in _content(source))
    return _UnitKey(file, unit.get("id", ""), " ".join(text.split()))


def _content(element: etree._Element) -> Iterator[str]:
    """An element's text and inline codes as strings to compare, without reviewers' annotations."""
    yield element.text or ""
    for inner in element:
        if (name := local_name(inner)) in _ANNOTATIONS:
            yield from _content(inner)
        elif name:
            yield from (f"\0{name} {inner.get('id')}\0", *_content(inner), "\0")
        yield inner.tail or ""


def _carry(old: etree._Element, new: etree._Element) -> bool:
    """Put the better unit in the place of `new`. Returns whether it holds all that `old` did."""
    theirs, ours = _translations(old), _translations(new)
    is_superseded = ours and all(map(is_draft, theirs)) and not any(map(is_draft, ours))
    if not theirs or is_superseded:
        _carry_notes(old, new)
        return not theirs or list(map(_target, theirs)) == list(map(_target, ours))
    kept = deepcopy(old)
    kept.attrib.update({key: value for key, value in new.items() if key != "approved"})
    _carry_notes(new, kept)
    if places := new.findall("{*}context-group"):  # where the program now uses the message
        stale = kept.findall("{*}context-group")
        at = kept.index(stale[0]) if stale else len(kept)
        kept[:] = [*kept[:at], *places, *(inner for inner in kept[at:] if inner not in stale)]
    kept.tail = new.tail
    if (parent := new.getparent()) is not None:
        parent.replace(new, kept)
    return True


def _carry_outer_notes(old: etree._Element, root: etree._Element) -> None:
    """The notes of files and groups, and the target language as the existing file writes it."""
    language = language_attributes(root)[1]
    scopes = {_place(scope): scope for scope in old.iter("{*}xliff", "{*}file", "{*}group")}
    for scope in list(root.iter("{*}xliff", "{*}file", "{*}group")):
        if (match := scopes.get(_place(scope))) is not None:
            _carry_notes(match, scope)
            if stated := match.get(language):
                scope.set(language, stated)


def _carry_notes(giver: etree._Element, taker: etree._Element) -> None:
    """Copy the notes of `giver` that `taker` lacks."""
    present = {"".join(map(str, note.itertext())) for note in _notes(taker)}
    for note in _notes(giver):
        if "".join(map(str, note.itertext())) in present:
            continue
        parent, holder = note.getparent(), taker
        if parent is not None and parent is not giver:  # <notes> or <header>
            if (found := child(taker, local_name(parent))) is None:
                _insert_before_content(taker, found := taker.makeelement(parent.tag))
            holder = found
        copy = deepcopy(note)
        if any(other.get("id", "") == copy.get("id") for other in _notes(taker)):
            del copy.attrib["id"]
        _insert_before_content(holder, copy)


def _insert_before_content(parent: etree._Element, element: etree._Element) -> None:
    """The schemas want notes before these, and otherwise allow them last."""
    content = ("body", "group", "trans-unit", "unit", "originalData", "segment", "ignorable")
    at = (index for index, inner in enumerate(parent) if local_name(inner) in content)
    parent.insert(next(at, len(parent)), element)


def _as_obsolete(unit: etree._Element) -> etree._Element:
    """The comment that stores a unit. A comment cannot hold `--`, so that is percent-encoded."""
    text = etree.tostring(unit, encoding="unicode", with_tail=False)
    comment = etree.Comment(_OBSOLETE + text.replace("%", "%25").replace("--", "%2D%2D"))
    comment.tail = "\n"
    return comment


def _obsolete_units(root: etree._Element, name: str) -> Iterator[etree._Element]:
    for comment in root.iter(etree.Comment):
        if (text := comment.text or "").startswith(_OBSOLETE):
            yield parse_xml(unquote(text.removeprefix(_OBSOLETE)).encode(), f"a comment in {name}")


def _holders(unit: etree._Element) -> list[etree._Element]:
    """The elements of a unit that may have a <source> and a <target>, in either version."""
    return [unit, *unit.iterchildren("{*}segment", "{*}ignorable")]


def _translations(unit: etree._Element) -> list[etree._Element]:
    """The unit, or those of its segments, that have a translation."""
    pairs = ((holder, child(holder, "source")) for holder in _holders(unit))
    return [h for h, source in pairs if source is not None and not lacks_translation(h, source)]


def _target(holder: etree._Element) -> list[str]:
    return [piece for target in holder.iterchildren("{*}target") for piece in _content(target)]


def _notes(parent: etree._Element) -> list[etree._Element]:
    paths = ("{*}note", "{*}notes/{*}note", "{*}header/{*}note")
    return [note for path in paths for note in parent.findall(path)]


def _label(scope: etree._Element) -> str:
    return scope.get("original") or scope.get("id") or ""


def _place(scope: etree._Element) -> tuple[str, str, str]:
    return local_name(scope), inherited(scope, "original"), _label(scope)
