"""The content of a WordprocessingML paragraph, as text, inline elements and groups."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy

from lxml import etree

from anubad.documents.markup.tags import Role
from anubad.documents.office.runs import Group, Inline, Item, Text, group_ranges
from anubad.documents.office.word_styles import attribute, is_kept, read_style
from anubad_corpora.formats.xml import child, local_name

_HOLDERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
_STALE = ("proofErr", "lastRenderedPageBreak", "softHyphen", "rPr")
_ROLES = {
    **dict.fromkeys(["pPr", "smartTagPr", "customXmlPr", "tab", "ptab", "br", "cr"], Role.BREAK),
    **dict.fromkeys(["fldChar", "instrText", "oMathPara"], Role.BREAK),
    **dict.fromkeys(["oMath", "ruby", "pgNum", "fldSimple", "sdt"], Role.WORD),
    **dict.fromkeys(["sym", "drawing", "pict", "object", "AlternateContent"], Role.PICTURE),
}
# The fields whose result is the document's own prose. Any other shows a value.
_PROSE_FIELD = re.compile(r"\s*(?:HYPERLINK|REF|STYLEREF|TOC)\b", re.IGNORECASE)
_HIDDEN_FIELD = re.compile(r"\s*(?:XE|TC|TA|SET)\b", re.IGNORECASE)
_MAX_FIELD_DEPTH = 20  # Word's own limit
_VALUE_CONTROLS = ("{*}date", "{*}dropDownList", "{*}comboBox", "{*}checkbox", "{*}citation")
_RANGE_END = re.compile(r"(bookmark|commentRange|perm|move(?:From|To)Range)(Start|End)")


def split_runs(root: etree._Element) -> None:
    """Give each picture, tab and field character a run of its own, so that it can move alone."""
    for run in list(root.iter(etree.QName(etree.QName(root).namespace, "r").text)):
        content = _content(run) if len(run) > 1 else []
        if any(local_name(element) != "t" for element in content):
            for element in reversed(content[1:]):
                run.addnext(own := run.makeelement(run.tag, run.attrib))
                own.extend([*map(deepcopy, run.iterchildren("{*}rPr")), element])


def read_items(elements: Sequence[etree._Element]) -> list[Item]:
    """The items of a paragraph's children, after `split_runs`. Deleted text is kept as it is."""
    items: list[Item] = []
    fields, at = _fields(elements), 0
    while at < len(elements):
        element, name = elements[at], local_name(elements[at])
        if at in fields:
            result, end = fields[at]
            items.append(_field(elements[at:result], elements[result:end], elements[end]))
            at = end
        elif child(element, "commentReference") is not None and _follows_range(elements, at):
            items[-1] = Inline(Role.POINT, [elements[at - 1], element])
        elif name == "r":
            items += _run_items(element)
        elif (holder := _holder(element, name)) is not None:
            items.append(Group([element], read_items(list(holder)), holder=holder))
        elif name not in _STALE:
            items.append(Inline(_ROLES.get(name, Role.POINT), [element]))
        at += 1
    return group_ranges(items, _range_end)


def _follows_range(elements: Sequence[etree._Element], at: int) -> bool:
    return at > 0 and local_name(elements[at - 1]) == "commentRangeEnd"


def _content(run: etree._Element) -> list[etree._Element]:
    return [element for element in run if local_name(element) not in _STALE]


def _holder(element: etree._Element, name: str) -> etree._Element | None:
    """The element whose children are this one's text, if it has text to translate."""
    if name == "sdt" and not any(element.findall("{*}sdtPr/" + kind) for kind in _VALUE_CONTROLS):
        return child(element, "sdtContent")
    is_prose = name == "fldSimple" and _PROSE_FIELD.match(attribute(element, "instr"))
    return element if is_prose or name in _HOLDERS else None


def _run_items(run: etree._Element) -> Iterator[Item]:
    properties = child(run, "rPr")
    if (role := is_kept(properties)) and child(run, "t") is not None:
        yield Inline(role, [run])
        return
    for element in _content(run):
        name = local_name(element)
        if name in ("t", "noBreakHyphen"):
            yield Text(element.text or "" if name == "t" else "-", read_style(properties))
        else:
            role = Role.POINT if _floats(element) else _ROLES.get(name, Role.POINT)
            yield Inline(role, [run])


def _floats(element: etree._Element) -> bool:
    """Whether a picture or a text box is placed on the page, and so is no word of the sentence."""
    shapes = element.iterfind("{*}*[@style]")
    is_placed = any("position:absolute" in shape.get("style", "") for shape in shapes)
    return is_placed or element.find(".//{*}anchor") is not None


def _fields(elements: Sequence[etree._Element]) -> dict[int, tuple[int, int]]:
    """By where each field begins: where its result does, and its end. It must all be here.

    The ends of any other, such as a table of contents, stay where they are.
    """
    fields = {}
    opened: list[list[int]] = []
    for at, element in enumerate(elements):
        mark = child(element, "fldChar")
        kind = "" if mark is None else attribute(mark, "fldCharType")
        if kind == "begin":
            opened.append([at])
        elif kind == "separate" and opened:
            opened[-1].append(at + 1)
        elif kind == "end" and opened:
            begin, result, *_ = *opened.pop(), at
            if len(opened) < _MAX_FIELD_DEPTH:
                fields[begin] = result, at
    return fields


def _field(
    code: Sequence[etree._Element], result: Sequence[etree._Element], end: etree._Element
) -> Item:
    instruction = "".join(run.findtext("{*}instrText", "") for run in code)
    if _PROSE_FIELD.match(instruction):
        return Group(code, read_items(result), [end])
    is_hidden = _HIDDEN_FIELD.match(instruction)
    return Inline(Role.POINT if is_hidden else Role.WORD, [*code, *result, end])


def _range_end(element: etree._Element) -> tuple[tuple[str, str], bool] | None:
    end = _RANGE_END.fullmatch(local_name(element))
    return end and ((end[1], attribute(element, "id")), end[2] == "End")
