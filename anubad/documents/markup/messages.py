"""A string from a catalog or a table: its layout, and the markup that programs put in it.

Placeholders, paths and whole ICU messages stay in the text, since the translator keeps those
wherever they occur.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import TextUnit, joined, serialise
from anubad.offsets import Edit, Rewrite, Span
from anubad.translation.icu import CHOICE, Choice, Message, Text, parse_choices

# Stricter than HTML, since here `a <b` is more often a comparison than a broken tag.
TAG = r"<(?P<end>/?)(?P<name>\w[\w:-]*+)(?:\s[^<>]*+)?/?>"
_CONTROL = r"[\0-\x1f\x85\u2028\u2029]"
_OPTION_COLUMN = r"(?m:^) *+--?\w\S*+(?: -\S++)*+(?: [A-Z<\[]\S*+)?  ++"  # of a program's --help
_LAYOUT = (
    rf"(?:\x1b\[[\d;]*+[A-Za-z]|{_CONTROL})++|_x[0-9A-F]{{4}}_|{_OPTION_COLUMN}|(?<=\S) {{3,}}+"
    r"|(?i:<br ?/?>)"
)
_MARKUP = re.compile(f"{_LAYOUT}|{TAG}")
# The syntax around the texts of an ICU message that cannot be translated whole.
_WITH_CHOICES = re.compile(
    rf"(?:{CHOICE}(?:\s*+offset:\d+)?|\}})\s*+=?\w++\s*+\{{|\}}"
    rf"|(?P<value>#|\{{\{{[^{{}}]*+\}}\}}|\{{\w++(?:,[^{{}}]*+)?\}})|{_MARKUP.pattern}"
)
# Markdown and reStructuredText. The last group to match in each is the text to translate.
_INLINE = re.compile(
    r"(?<![^\s(\[\"'“‘])(?:``[^`]++``"
    r"|(\*{1,3})(?=[\w%{])([^*\n]++)(?<!\s)\1(?![\w*])"  # **bold**
    r"|(?::[\w:-]{1,40}:)?`([^`<\n]+?) ?<[^`<>\n]++>`_{0,2}"  # :ref:`title <target>`
    r"|(?::[\w:-]{1,40}:)?`[^`'\n]++`"
    r"|!?\[([^][\n]++)\]\([^()\s]++\))"  # [text](address)
)
_INLINE_NAME = "*"  # of such a pair of tags
_BLOCKS = re.compile(r"(?i)p|div|[uo]l|li|h[1-6]|t[dhr]|table|para|title")
_BARE = re.compile(r"&(?!#?\w+;)|<")
_FILLER = "x"  # hides text from the patterns

Tags = Mapping[Span, Tag]


def read_message(text: str, directives: Tags | None = None) -> TextUnit:
    """The text unit of a message, with tags for its markup and layout.

    `directives` are tags that the caller has found. Those within other markup stay part of it.
    """
    message = None if directives else parse_choices(text)
    if message and not _has_line_breaks(message):
        # A sentence is repeated in each branch, which a tag cannot be, so only layout gets tags.
        hidden = _hide(text, [part[:2] for part in message if not isinstance(part, Text)])
        layout = {
            m.span(): Tag(Role.BREAK, text[slice(*m.span())]) for m in re.finditer(_LAYOUT, hidden)
        }
        return TextUnit(_cut(text, layout), serialise)
    tags = dict(directives or {})
    closed = set(re.findall(r"</([\w:-]++)>", text))
    inline = dict(_inline_tags(_hide(text, list(tags))))
    tags |= {span: Tag(role, text[slice(*span)], _INLINE_NAME) for span, role in inline.items()}
    pattern = _WITH_CHOICES if re.search(CHOICE, text) else _MARKUP
    for match in pattern.finditer(_hide(text, list(tags))):
        tags[match.span()] = _tag(closed, match, text[slice(*match.span())])
    segment = _cut(text, tags)
    # Where the source has markup and escapes it properly, so must the translation.
    is_markup = closed and not any(isinstance(p, str) and _BARE.search(p) for p in segment)
    return TextUnit(segment, partial(_write, bool(is_markup)))


def _has_line_breaks(message: Message, is_branch: bool = False) -> bool:
    """Whether the text of any branch has one. The translator is given single lines."""
    return any(
        any(_has_line_breaks(branch, True) for branch in part.branches.values())
        if isinstance(part, Choice)
        else is_branch and re.search(_CONTROL, part.text.strip())
        for part in message
    )


def _inline_tags(text: str) -> Iterator[tuple[Span, Role]]:
    for match in _INLINE.finditer(text):
        if match.lastindex:
            start, stop = match.span(match.lastindex)
            yield (match.start(), start), Role.OPEN
            yield (stop, match.end()), Role.CLOSE


def _hide(text: str, spans: list[Span]) -> str:
    """The text with filler in these spans, so that no markup starts or ends within one."""
    edits = [Edit(start, stop, _FILLER * (stop - start)) for start, stop in _outermost(spans)]
    return Rewrite(text, edits).text if edits else text


def _outermost(spans: list[Span]) -> Iterator[Span]:
    done = 0
    for start, stop in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            yield start, stop
            done = stop


def _cut(text: str, tags: Tags) -> TaggedSegment:
    pieces: TaggedSegment = []
    done = 0
    for start, stop in _outermost(list(tags)):
        pieces += [text[done:start], tags[start, stop]]
        done = stop
    return [piece for piece in [*pieces, text[done:]] if piece]


def _tag(closed: set[str], match: re.Match[str], markup: str) -> Tag:
    """`closed` names the elements that have an end tag. Only those make pairs."""
    name = match["name"]
    if name in closed and not _BLOCKS.fullmatch(name) and not markup.endswith("/>"):
        return Tag(Role.CLOSE if match["end"] else Role.OPEN, markup, name)
    is_word = match.lastgroup == "value" or (name and not _BLOCKS.fullmatch(name))  # as <file> is
    return Tag(Role.WORD if is_word else Role.BREAK, markup)


def _write(is_markup: bool, segment: TaggedSegment) -> str:
    pieces = joined(segment)
    for at, piece in enumerate(pieces):
        # reStructuredText does not see inline markup that touches a word.
        if isinstance(piece, Tag) and piece.name == _INLINE_NAME:
            beside = at - 1 if piece.role is Role.OPEN else at + 1
            if 0 <= beside < len(pieces) and isinstance(text := pieces[beside], str):
                touching = r"(?<=\w)$" if piece.role is Role.OPEN else r"^(?=\w)"
                pieces[beside] = re.sub(touching, " ", text)
    return serialise(pieces, _escape if is_markup else str)


def _escape(text: str) -> str:
    return _BARE.sub(lambda match: "&lt;" if match[0] == "<" else "&amp;", text)
