"""PowerPoint presentations: slides with their notes, tables, diagrams and comments."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from lxml import etree

from anubad.documents.job import DocumentJob
from anubad.documents.office.drawing import DRAWING_PARTS, read_drawing
from anubad.documents.office.package import Package, related_id
from anubad.documents.office.parts import translate_parts
from anubad.documents.office.runs import Unit, read_plain
from anubad.documents.writing_systems import WritingSystem, writing_system

_SHOWN_PLACEHOLDERS = ("ftr", "hdr")  # a slide copies their text; others only prompt the author


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a PPTX file, in the order of its slides."""
    package = Package(data, job.name, "a PPTX presentation")
    main, system = package.main_part("presentation"), writing_system(job.pair.target)
    slides = package.related(main, "slide")
    order = map(related_id, package.root(main).iterfind("{*}sldIdLst/{*}sldId"))
    parts: dict[str, Iterator[Unit]] = {}
    for slide in (slides[key] for key in order if key in slides):
        attached = package.related(slide, *DRAWING_PARTS, "notesSlide", "comments")
        for path in [slide, *attached.values()]:
            root = package.root(path)
            comments = map(read_plain, root.iterfind("{*}cm/{*}text"))
            parts[path] = chain(read_drawing(root, system), *comments)
    for master in package.related(main, "slideMaster").values():
        for path in [master, *package.related(master, "slideLayout").values()]:
            parts[path] = _read_layout(package.root(path), system)
    for path in translate_parts(parts, job):
        package.save(path)
    return package.packed()


def _read_layout(root: etree._Element, system: WritingSystem) -> Iterator[Unit]:
    """The text that a master or a layout shows on its slides."""
    for shape in root.iter("{*}sp"):
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        if placeholder is None or placeholder.get("type") in _SHOWN_PLACEHOLDERS:
            yield from read_drawing(shape, system)
