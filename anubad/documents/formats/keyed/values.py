"""The text unit of a program's string, whose file has markup and escapes of its own.

There are two layers: the file's markup, such as Android's `<xliff:g>`, and what any message may
hold, such as `%s` or escaped HTML. While the inner layer is read and written, each piece of the
outer one is a single private-use character, which no pattern matches and no escape changes.
"""

import re
from collections.abc import Callable, Sequence
from itertools import count

import regex

from anubad.documents.formats.directive_syntax import Syntax, syntaxes_of
from anubad.documents.formats.directives import read_format_string
from anubad.documents.job import DocumentJob
from anubad.documents.markup.messages import read_message
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import TextUnit, cut, serialise
from anubad.translation.icu import parse_choices
from anubad_corpora.formats.keyed.resource import Markup, Value
from anubad_corpora.text.patterns import NAMED_PLACEHOLDER

_PRIVATE_USE = 0xF0000
_PLACEHOLDER = regex.compile(rf"{NAMED_PLACEHOLDER}|%[sd]")  # the translator keeps these itself
_PRINTF = re.compile(r"(?<!\d)%(?P<position>\d+\$)?[-#+0,]*\d*(?:\.\d+)?[sSdfx]|%%")


def printf_syntaxes(text: str) -> Sequence[Syntax]:
    """Java's printf, if the text has a directive. Elsewhere a percent sign is just that."""
    is_format = _PRINTF.search(text) and not re.search(r"%(?:\s|$)", text.replace("%%", ""))
    return syntaxes_of(["java-printf-format"] if is_format else []) or []


def read_value(
    value: Value,
    raw: str,
    job: DocumentJob,
    escape: Callable[[str], str],
    syntaxes: Sequence[Syntax] = (),
) -> TextUnit:
    """The text unit of a value. If translating leaves it as it was, it is written as `raw`."""
    taken = set(value.text)
    unused = (chr(code) for code in count(_PRIVATE_USE) if chr(code) not in taken)
    pieces = [piece if isinstance(piece, str) else next(unused) for piece in value.pieces]
    markups = {c: p for c, p in zip(pieces, value.pieces, strict=True) if isinstance(p, Markup)}
    text = "".join(pieces)
    inner = _read_inner(text, markups, syntaxes)
    if inner.segment != [text] and (known := _correction(value, markups, job)):
        inner = TextUnit([Tag(Role.BREAK, known)], serialise)
    restored = {ord(stand_in): markup.raw for stand_in, markup in markups.items()}

    def write(segment: TaggedSegment) -> str:
        inner.segment = segment
        written = str(inner)
        is_same = written == text and not value.is_assembled
        return raw if is_same else escape(written).translate(restored)

    return TextUnit(inner.segment, write)


def _read_inner(text: str, markups: dict[str, Markup], syntaxes: Sequence[Syntax]) -> TextUnit:
    if not markups:
        return read_format_string(text, syntaxes)
    tags = {stand_in: _tag(stand_in, markup) for stand_in, markup in markups.items()}
    if parse_choices(text):
        return read_message(text, {(i, i + 1): tags[c] for i, c in enumerate(text) if c in tags})
    unit, segment = read_format_string(text, syntaxes), TaggedSegment()
    stand_ins = re.compile(f"[{''.join(tags)}]")
    for piece in unit.segment:
        segment += (
            cut(piece, stand_ins, lambda m: tags[m[0]]) if isinstance(piece, str) else [piece]
        )
    unit.segment = segment
    if any(tag.ordered for tag in tags.values()):  # it cannot be numbered, so none may pass it
        for piece in segment:
            if isinstance(piece, Tag) and _takes_next_value(str(piece)):
                piece.ordered, piece.name = True, ""
    return unit


def _tag(stand_in: str, markup: Markup) -> Tag:
    ordered = _takes_next_value(markup.shown)
    is_shown = _PLACEHOLDER.fullmatch(markup.shown) and not ordered
    name = markup.shown if is_shown else markup.name
    return Tag(Role[markup.role.upper()], stand_in, name, ordered)


def _takes_next_value(text: str) -> bool:
    return any(match[0] != "%%" and not match["position"] for match in _PRINTF.finditer(text))


def _correction(value: Value, markups: dict[str, Markup], job: DocumentJob) -> str | None:
    """The user's correction of the whole value, if it has a place for all of the markup."""
    known = job.correction(value.text)
    for stand_in, markup in markups.items():
        if not known or not markup.shown.strip() or markup.shown not in known:
            return None
        known = known.replace(markup.shown, stand_in, 1)
    return known
