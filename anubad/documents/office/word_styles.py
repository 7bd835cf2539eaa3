"""The properties of WordprocessingML runs: which look alike, and what a new language needs."""

from __future__ import annotations

from copy import deepcopy

from lxml import etree

from anubad.documents.markup.tags import Role
from anubad.documents.office.runs import Style
from anubad.documents.writing_systems import WritingSystem
from anubad_corpora.formats.xml import XML_SPACE, child, local_name

_COMPLEX_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}
_UNSEEN = {"lang", "noProof", "kern", "cs", "rtl", "webHidden", *_COMPLEX_TWINS.values()}
_LANGUAGE_ATTRIBUTES = {"latin": "val", "asian": "eastAsia", "complex": "bidi"}
_SYMBOL_FONTS = ("Symbol", "Wingdings", "Webdings")
# Word refuses properties that are out of the schema's order. These come before each that we add.
_BEFORE_RTL = {
    *("rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "dstrike"),
    *("outline", "shadow", "emboss", "imprint", "noProof", "snapToGrid", "vanish", "webHidden"),
    *("color", "spacing", "w", "kern", "position", "sz", "szCs", "highlight", "u", "effect"),
    *("bdr", "shd", "fitText", "vertAlign"),
}
_BEFORE = {
    "rFonts": {"rStyle"},
    "rtl": _BEFORE_RTL,
    "cs": {*_BEFORE_RTL, "rtl"},
    "lang": {*_BEFORE_RTL, "rtl", "cs", "em"},
    "bidi": {
        *["pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr"],
        *[
            "suppressLineNumbers",
            "pBdr",
            "shd",
            "tabs",
            "suppressAutoHyphens",
            "kinsoku",
            "wordWrap",
        ],
        *["overflowPunct", "topLinePunct", "autoSpaceDE", "autoSpaceDN"],
    },
}


def attribute(element: etree._Element | None, name: str) -> str:
    """An attribute in its element's namespace, which differs in strict documents."""
    return "" if element is None else element.get(_named(element, name), "")


def read_style(properties: etree._Element | None) -> Style:
    """The style of a run with this <w:rPr>."""
    if properties is None:
        return Style(())
    key = tuple(filter(None, map(_look, properties)))
    is_script = attribute(child(properties, "vertAlign"), "val") in ("superscript", "subscript")
    return Style(key, properties, is_script)


def is_kept(properties: etree._Element | None) -> Role | None:
    """The role of a run whose letters are not read as words: hidden text, or a symbol font."""
    if properties is None:
        return None
    hidden = child(properties, "vanish")
    if hidden is not None and attribute(hidden, "val") not in ("0", "false", "off"):
        return Role.POINT
    is_symbol = attribute(child(properties, "rFonts"), "ascii").startswith(_SYMBOL_FONTS)
    return Role.PICTURE if is_symbol else None


class RunWriter:
    """Writes runs in the target language. `styles` is the root of the part of that name."""

    def __init__(self, system: WritingSystem, styles: etree._Element | None) -> None:
        self._system = system
        self._fonts = None if styles is None else styles.find("{*}docDefaults//{*}rFonts")

    def __call__(self, parent: etree._Element, text: str, style: Style) -> None:
        """Append a run. Word shows white space at a run's ends only if it is told to keep it."""
        run = etree.SubElement(parent, _named(parent, "r"))
        if style.properties is not None:
            run.append(deepcopy(style.properties))
        if any(map(str.isalpha, text)) or not text.isascii():
            self._state_language(_ensure(run, "rPr"), is_native=not text.isascii())
            if self._system.is_right_to_left:
                paragraph = next(run.iterancestors(_named(run, "p")))
                _ensure(_ensure(paragraph, "pPr"), "bidi").attrib.clear()
        etree.SubElement(run, _named(run, "t"), {XML_SPACE: "preserve"}).text = text

    def _state_language(self, properties: etree._Element, is_native: bool) -> None:
        system, language = self._system, _ensure(properties, "lang")
        language.set(_named(language, _LANGUAGE_ATTRIBUTES[system.script_class]), system.tag)
        if system.script_class != "complex":
            return
        mirror_latin(properties)
        own = child(properties, "rFonts")
        fonts = own if attribute(own, "cs") else self._fonts
        if font := system.font(attribute(fonts, "cs"), attribute(fonts, "ascii")):
            own = _ensure(properties, "rFonts")
            own.attrib.pop(_named(own, "cstheme"), "")  # which would outrank the font
            own.set(_named(own, "cs"), font)
        if is_native:
            _ensure(properties, "rtl" if system.is_right_to_left else "cs").attrib.clear()


def mirror_latin(properties: etree._Element) -> bool:
    """Give complex scripts the weight, slant and size of Latin text. True if that is a change."""
    is_changed = False
    for name, twin_name in _COMPLEX_TWINS.items():
        latin, twin = child(properties, name), child(properties, twin_name)
        if (latin is None, attribute(latin, "val")) != (twin is None, attribute(twin, "val")):
            is_changed = True
            if twin is not None:
                properties.remove(twin)
            if latin is not None:
                latin.addnext(latin.makeelement(_named(latin, twin_name), latin.attrib))
    return is_changed


def _look(element: etree._Element) -> tuple[object, ...]:
    """What a property does to the look of Latin text; empty if nothing."""
    name = local_name(element)
    if name == "rFonts":
        font = attribute(element, "asciiTheme") or attribute(element, "ascii")
        return (name, font) if font else ()
    # A document converted from PDF is spaced letter by letter, by under half a point.
    if name in _UNSEEN or (name == "spacing" and len(attribute(element, "val").lstrip("-")) < 2):
        return ()
    return tuple((inner.tag, *sorted(inner.items())) for inner in element.iter())


def _ensure(parent: etree._Element, name: str) -> etree._Element:
    """The child of this name, which is added in its place if it is missing."""
    element = child(parent, name)
    if element is None:
        element = parent.makeelement(_named(parent, name))
        before = _BEFORE.get(name, ())
        places = (at for at, other in enumerate(parent, 1) if local_name(other) in before)
        parent.insert(max(places, default=0), element)
    return element


def _named(element: etree._Element, name: str) -> str:
    namespace, brace, _ = str(element.tag).rpartition("}")
    return namespace + brace + name
