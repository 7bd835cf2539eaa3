"""HTML's tags, as its tokeniser reads them, and the part that each plays in a sentence.

A tree builder would repair and rewrite the markup; this leaves every character of it alone.
"""

import html
import re
from collections import Counter
from functools import partial

from anubad.documents.markup.tags import Role, Tag, TaggedSegment, has_words
from anubad.documents.markup.template import Template, TextUnit, cut, serialise
from anubad.documents.writing_systems import is_right_to_left
from anubad_corpora.text.languages import Pair, names_language

# What site generators fill in: {{ value }} and {% statement %}.
TEMPLATING = r"\{\{(?:[^{}]|\{[^{}]{0,99}\}){0,500}+\}\}|\{%(?:(?!\{%|%\})[\s\S]){0,500}+%\}"
# Whatever is left open runs to the end, as in a browser, so nothing is scanned twice.
MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?(?:php|=).*?(?:\?>|\Z)"
    r"|<(?P<end>/?)(?P<name>[a-zA-Z][^\s/>]*+)"
    r"""(?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+)>?"""
    rf"|<[!?/][^>]*+>?|{TEMPLATING}",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""")
_ENTITY = re.compile(r"&#?\w{1,32};?")
_TEMPLATING = re.compile(TEMPLATING)
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = _names(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q s small span strike "
    "strong sub sup time u"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_RAW = _names("script style textarea xmp")  # no tag inside is a tag
_END_OPTIONAL = _names("p li dt dd tr td th option")
_KEPT_WHOLE = {
    **dict.fromkeys(["pre", *_RAW], Role.BREAK),
    **dict.fromkeys(["code", "kbd", "samp", "tt", "var", "math"], Role.WORD),
    "svg": Role.PICTURE,
}
_LONE = {"img": Role.PICTURE, "wbr": Role.POINT}
# In an icon font, a word such as "search" is the name of a picture.
_ICONS = _names("mat-icon md-icon v-icon")
_ICON_CLASS = re.compile(r"(?<!\S)(?:material-(?:icons|symbols)|google-symbols)")
_OPTION_TEXT = re.compile(r"[^<{]*+(?!\{)")
_SHOWN = _names("alt title placeholder aria-label label")
_SHOWN_META = _names("description keywords og:title og:description twitter:title")


def read_tag(match: re.Match[str], pair: Pair) -> tuple[Tag, int]:
    """The tag that `MARKUP` matched and where it ends, which is past any content that it keeps."""
    name = (match["name"] or "").lower()
    if not name:
        role = Role.POINT if match[0].startswith("<!--") else _templating(match).role
        return Tag(role, match[0]), match.end()
    if match["end"]:
        return Tag(Role.CLOSE if name in INLINE else Role.BREAK, match[0], name), match.end()
    values = {k.lower(): v.strip("\"'") for k, v in _ATTRIBUTE.findall(match["attributes"])}
    lone = _is_lone(match, name)
    role = _LONE.get(name, Role.BREAK)
    is_icon = name in _ICONS or _ICON_CLASS.search(values.get("class", ""))
    is_exempt = _is_exempt(name, values, pair)
    has_attributes = (values or name in ("html", "option")) and not is_exempt
    markup = _with_text_units(match, name, values, pair) if has_attributes else match[0]
    if name in _KEPT_WHOLE or is_exempt or is_icon:
        end = match.end() if lone else end_of_element(match, name)
        role = _KEPT_WHOLE.get(name, Role.WORD if name in INLINE else role)
        content = match.string[match.end() : end]
        whole = Template([markup, content]) if isinstance(markup, Template) else markup + content
        return Tag(Role.PICTURE if is_icon else role, whole), end
    if name in INLINE:
        return Tag(Role.POINT if lone else Role.OPEN, markup, name), match.end()
    return Tag(role, markup), match.end()


def read_text(raw: TaggedSegment, quote: str = "") -> TextUnit | Template:
    """The text unit of raw HTML text, or a fixed template if it has no words.

    A character that the source wrote as an entity is written so in the translation. `quote` is the
    mark around an attribute's value.
    """
    segment = [_ENTITY.sub(_character, p) if isinstance(p, str) and "&" in p else p for p in raw]
    if not has_words(segment):
        return Template(piece if isinstance(piece, str) else piece.markup for piece in raw)
    escapes = _ESCAPES | ({ord(quote): html.escape(quote)} if quote else {})
    for entity in (e for piece in raw if isinstance(piece, str) for e in _ENTITY.finditer(piece)):
        character = _character(entity)
        if len(character) == 1 and not character.isascii() and entity[0].endswith(";"):
            escapes[ord(character)] = entity[0]
    return TextUnit(segment, partial(serialise, escape=lambda text: text.translate(escapes)))


def _is_lone(match: re.Match[str], name: str) -> bool:
    """Whether no end tag will follow. In `<a href=/>` the slash belongs to the address."""
    if match[0].endswith("/>") and name not in _VOID:
        return not any(value.endswith("/") for _, value in _ATTRIBUTE.findall(match["attributes"]))
    return name in _VOID


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).replace("\n", " ").replace("\r", " ")


def _templating(match: re.Match[str]) -> Tag:
    return Tag(Role.WORD if match[0].startswith(("{{", "<?=")) else Role.BREAK, match[0])


def _is_exempt(name: str, values: dict[str, str], pair: Pair) -> bool:
    """Whether an element is marked as not to be translated, or is in another language.

    On a whole page such marks only stop a browser from offering a translation, so they are ignored.
    """
    language = values.get("lang", pair.source) or pair.source
    return name not in ("html", "body") and (
        values.get("translate", "").lower() == "no"
        or "notranslate" in values.get("class", "").split()
        or not names_language(language, pair.source)
    )


def _with_text_units(
    match: re.Match[str], name: str, values: dict[str, str], pair: Pair
) -> Template:
    """A start tag in which the attributes that a reader sees are text units."""
    shown = set(_SHOWN)
    kind = values.get("type", "").lower() if name == "input" else ""
    if kind in ("button", "reset") or (kind == "submit" and not values.get("name")):
        shown.add("value")  # with a name, a form would send it
    old, direction = ("rtl" if is_right_to_left(language) else "ltr" for language in pair)
    if name == "meta" and values.get("name", values.get("property", "")).lower() in _SHOWN_META:
        shown.add("content")
    parts: list[str | TextUnit | Template] = []
    at = match.start()
    for attribute in _ATTRIBUTE.finditer(match.string, *match.span("attributes")):
        key, value = attribute[1].lower(), attribute[2] or ""
        quote = value[0] if value.startswith(("'", '"')) else ""
        if not value.strip("\"'") or not value.endswith(quote):
            continue
        new: str | TextUnit | Template
        if key in shown and "<?" not in value:
            text = value[1:-1] if quote else value
            new = read_text(cut(text, _TEMPLATING, _templating), quote or '"')
            if isinstance(new, Template):
                continue
        elif key in ("lang", "xml:lang"):
            new = pair.target.replace("_", "-")
        elif key == "dir" and values[key].lower() == old != direction:
            new = direction
        else:
            continue
        parts += [match.string[at : attribute.start(2)], quote or '"', new, quote or '"']
        at = attribute.end()
    added = ""
    if name == "html" and "dir" not in values and direction == "rtl":
        added = ' dir="rtl"'
    elif name == "option" and "value" not in values:  # a form would send the translated text
        found = _OPTION_TEXT.match(match.string, match.end())
        text = (
            re.sub(r"[ \t\r\n]+", " ", found[0]).strip(" ").replace('"', "&quot;") if found else ""
        )
        added = f' value="{text}"' if has_words([text]) else ""
    rest = match.string[at : match.end()]
    end = "/>" if rest.endswith("/>") else ">"
    return Template([*parts, rest.removesuffix(end) + added + end if added else rest])


def end_of_element(start: re.Match[str], name: str) -> int:
    """Where an element ends: at its end tag, at its parent's, or where a sibling implies it."""
    text, at = start.string, start.end()
    if name in _RAW:
        end = re.compile(rf"</{name}(?=[\s/>])[^>]*+>?", re.IGNORECASE).search(text, at)
        return end.end() if end else len(text)
    opened, counts = [name], Counter([name])
    while opened and (match := MARKUP.search(text, at)):
        inner, at = (match["name"] or "").lower(), match.end()
        if match["end"]:
            if not counts[inner] and inner not in _VOID:
                return match.start()
            while counts[inner]:
                counts[closed := opened.pop()] -= 1
                if closed == inner:
                    break
        elif len(opened) == 1 and inner in _END_OPTIONAL and inner == name:
            return match.start()
        elif inner in _RAW:
            at = end_of_element(match, inner)
        elif inner and not _is_lone(match, inner):
            opened.append(inner)
            counts[inner] += 1
    return len(text) if opened else at
