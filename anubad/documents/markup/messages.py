"""A string from a catalog or a table: its line breaks, and the markup that programs put in it."""

import re
from functools import partial

from anubad.documents.markup.tags import Role, Tag
from anubad.documents.markup.template import TextUnit, cut, serialise

# Stricter than HTML, since here `a <b` is more often a comparison than a broken tag.
TAG = r"<(?P<end>/?)(?P<name>\w[\w:-]*+)(?:\s[^<>]*+)?/?>"
_LAYOUT = r"(?P<fixed>[\0-\x1f\x85\u2028\u2029]+|_x[0-9A-F]{4}_|(?<=\S) {3,}+|(?i:<br ?/?>))"
_MARKUP = re.compile(f"{_LAYOUT}|{TAG}")
# ICU's choices, as in `{n, plural, one {# file} other {# files}}`, outside their texts.
_CHOICE = r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,"
_WITH_CHOICES = re.compile(
    rf"(?P<choice>(?:{_CHOICE}(?:\s*+offset:\d+)?|\}})\s*+=?\w++\s*+\{{|\}})"
    rf"|(?P<value>#|\{{\{{[^{{}}]*+\}}\}}|\{{\w++(?:,[^{{}}]*+)?\}})|{_MARKUP.pattern}"
)
_BLOCKS = re.compile(r"(?i)p|div|[uo]l|li|h[1-6]|t[dhr]|table|para|title")
_BARE = re.compile(r"&(?!#?\w+;)|<")


def read_message(text: str) -> TextUnit:
    """The text unit of a message, with tags for its markup, line breaks and ICU choices."""
    closed = set(re.findall(r"</([\w:-]++)>", text))
    pattern = _WITH_CHOICES if re.search(_CHOICE, text) else _MARKUP
    segment = cut(text, pattern, partial(_tag, closed))
    # Where the source has markup and escapes it properly, so must the translation.
    is_markup = closed and not any(isinstance(p, str) and _BARE.search(p) for p in segment)
    return TextUnit(segment, partial(serialise, escape=_escape) if is_markup else serialise)


def _tag(closed: set[str], match: re.Match[str]) -> Tag:
    """`closed` names the elements that have an end tag. Only those make pairs."""
    name = match["name"]
    if name in closed and not _BLOCKS.fullmatch(name) and not match[0].endswith("/>"):
        return Tag(Role.CLOSE if match["end"] else Role.OPEN, match[0], name)
    is_word = match.lastgroup == "value" or (name and not _BLOCKS.fullmatch(name))  # as <file> is
    return Tag(Role.WORD if is_word else Role.BREAK, match[0])


def _escape(text: str) -> str:
    return _BARE.sub(lambda match: "&lt;" if match[0] == "<" else "&amp;", text)
