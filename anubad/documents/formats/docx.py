"""Word documents: the body, headers, footers, notes, comments, text boxes and diagrams."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from anubad.documents.job import DocumentJob
from anubad.documents.office.drawing import DRAWING_PARTS, read_description, read_drawing
from anubad.documents.office.package import Package
from anubad.documents.office.parts import translate_parts
from anubad.documents.office.runs import Unit, read_paragraph
from anubad.documents.office.word_paragraphs import read_items, split_runs
from anubad.documents.office.word_styles import RunWriter, mirror_latin
from anubad.documents.writing_systems import writing_system
from anubad_corpora.formats.xml import local_name

_STORIES = ("footnotes", "endnotes", "header", "footer", "comments")


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a DOCX file, and have its styles apply to the target's script."""
    package = Package(data, job.name, "a DOCX document")
    main, system = package.main_part("document"), writing_system(job.pair.target)
    styles = list(package.related(main, "styles").values())
    writer = RunWriter(system, package.root(styles[0]) if styles else None)
    stories = [main, *package.related(main, *_STORIES).values()]
    parts = {path: _read_story(package.root(path), writer) for path in stories}
    for path in package.related(main, *DRAWING_PARTS).values():
        parts[path] = read_drawing(package.root(path), system)
    if package.related(main, "aFChunk"):
        job.warn(f"Left as it was: a file embedded in {job.name}; saving it in Word merges the two")
    changed = translate_parts(parts, job)
    for path in changed:
        for box, copy in _text_box_copies(package.root(path)):
            copy[:] = map(deepcopy, box)
        package.save(path)
    if changed and system.script_class == "complex":
        for path in styles:
            if sum(map(mirror_latin, package.root(path).findall(".//{*}rPr"))):
                package.save(path)
    return package.packed()


def _read_story(root: etree._Element, writer: RunWriter) -> Iterator[Unit]:
    split_runs(root)
    copied = {inner for _, copy in _text_box_copies(root) for inner in copy.iter()}
    for element in root.iter(etree.QName(etree.QName(root).namespace, "p").text, "{*}docPr"):
        if element in copied:
            continue
        if local_name(element) == "p":
            yield from read_paragraph(element, read_items(list(element)), writer)
        else:
            yield from read_description(element)


def _text_box_copies(root: etree._Element) -> list[tuple[etree._Element, etree._Element]]:
    """Each text box with the copy that Word stores for older programs, which must say the same."""
    pairs: list[tuple[etree._Element, etree._Element]] = []
    for choices in root.iter("{*}AlternateContent"):
        boxes = choices.findall("{*}Choice//{*}txbxContent")
        copies = choices.findall("{*}Fallback//{*}txbxContent")
        if len(boxes) == len(copies):
            pairs += zip(boxes, copies, strict=True)
    return pairs
