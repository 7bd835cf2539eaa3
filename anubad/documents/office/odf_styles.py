"""OpenDocument's styles: which spans look alike, and what a new language needs."""

from __future__ import annotations

from collections.abc import Sequence

from lxml import etree

from anubad.documents.office.runs import Style
from anubad.documents.writing_systems import WritingSystem

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_PROPERTIES = _STYLE + "text-properties"
_UNSEEN = ("rsid", "language", "country", "-asian", "-complex")  # the ends of attributes' names


class SpanStyles:
    """The looks of a part's spans. LibreOffice makes a new style for each editing session."""

    def __init__(self, root: etree._Element) -> None:
        self._looks: dict[str, dict[str, str]] = {}
        for style in root.iterfind(f"{{*}}automatic-styles/{_STYLE}style"):
            if style.get(_STYLE + "family") == "text":
                settings = [item for inner in style.iter() for item in inner.items()]
                look = {name: value for name, value in settings if not name.endswith(_UNSEEN)}
                del look[_STYLE + "family"]
                self._looks[look.pop(_STYLE + "name", "")] = look

    def of(self, spans: Sequence[etree._Element]) -> Style:
        """The style of text inside these spans, the outermost first."""
        look: dict[str, str] = {}
        for name in (span.get(TEXT + "style-name", "") for span in spans):
            look |= self._looks.get(name, {name: ""})
        position = look.get(_STYLE + "text-position", "0")
        return Style(tuple(sorted(look.items())), spans, not position.startswith("0"))


def state_language(root: etree._Element, system: WritingSystem, source: str) -> None:
    """Make a part's styles apply to the target's script, and name its language."""
    suffix = "" if system.script_class == "latin" else f"-{system.script_class}"
    language, country = (
        f"{_STYLE if suffix else _FO}{name}{suffix}" for name in ("language", "country")
    )
    for style in root.iter(_STYLE + "default-style"):
        if style.get(_STYLE + "family") == "paragraph" and style.find(_PROPERTIES) is None:
            etree.SubElement(style, _PROPERTIES)
        if system.is_right_to_left:
            for layout in style.iterchildren(_STYLE + "paragraph-properties"):
                layout.set(_STYLE + "writing-mode", "rl-tb")
    for properties in root.iter(_PROPERTIES):
        is_default = next(properties.iterancestors(_STYLE + "default-style"), None) is not None
        stated = properties.get(language)
        if is_default or stated == source or (suffix and stated):
            properties.attrib.update({language: system.language, country: system.region or "none"})
        for name in ("font-size", "font-weight", "font-style") if suffix else ():
            properties.attrib.pop(_STYLE + name + suffix, "")
            if value := properties.get(_FO + name):
                properties.set(_STYLE + name + suffix, value)
