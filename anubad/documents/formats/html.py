"""HTML pages and fragments. A segment is the text between two tags that are not inline."""

import re
from collections.abc import Iterator

from anubad.documents.formats.html_tags import MARKUP, end_of_element, read_tag, read_text
from anubad.documents.job import DocumentJob
from anubad.documents.markup.tags import Role, Tag, TaggedSegment, has_words
from anubad.documents.markup.template import Template, TextUnit
from anubad_corpora.core.encoding import declared_label, encode_like, marked_codec
from anubad_corpora.text.languages import Pair

_CHARSET = re.compile(
    r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?|<\?xml[^<>]{0,80}encoding=["'])"""
    r"(?P<label>[\w.:-]+)",
    re.IGNORECASE,
)
# Browsers read these labels as Windows-1252, and pages rely on it.
_WINDOWS_1252 = ("iso-8859-1", "latin1", "us-ascii", "ascii")
_HEADS = [re.compile(rf"(?i)<{name}(?:\s[^<>]*)?>") for name in ("head", "html", "!doctype")]
_WANTED = re.compile(r"""\stranslate\s*=\s*["']?yes""", re.IGNORECASE)
_MAX_EXCEPTIONS = 8  # one inside another
_HEAD_BYTES = 1 << 14


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a page, and make it declare the encoding that it is written in."""
    text = job.decode(data, _declared_charset(data))
    if not marked_codec(data):  # a byte order mark outranks a declaration
        text = _declaring_utf8(text)
    return encode_like(data, str(read_html(text, job.pair).translate(job.translate)))


def read_html(text: str, pair: Pair) -> Template:
    """Cut HTML into markup that stays and segments to translate."""
    return Template(_parts(text, pair))


def _parts(text: str, pair: Pair, depth: int = 0) -> Iterator[str | TextUnit | Template]:
    run: TaggedSegment = []
    at = 0
    while match := MARKUP.search(text, at):
        if at < match.start():
            run.append(text[at : match.start()])
        tag, at = read_tag(match, pair)
        if at > match.end() and depth < _MAX_EXCEPTIONS and isinstance(tag.markup, str):
            tag.markup = _with_exceptions(tag.markup, match.end() - match.start(), pair, depth)
        if tag.role is Role.BREAK:
            yield from [read_text(_with_item_breaks(run)), tag.markup] if run else [tag.markup]
            run = []
        else:
            run.append(tag)
    yield read_text(_with_item_breaks([*run, text[at:]]))


def _with_exceptions(kept: str, at: int, pair: Pair, depth: int) -> str | Template:
    """An element that is not to be translated, but for those in it that say `translate="yes"`."""
    if not _WANTED.search(kept, at):
        return kept
    parts: list[str | TextUnit | Template] = []
    written = 0
    while match := MARKUP.search(kept, at):
        at, name = match.end(), (match["name"] or "").lower()
        if name in ("script", "style") and not match["end"]:
            at = end_of_element(match, name)
        elif name and _WANTED.search(match["attributes"]):
            at = at if name in ("img", "input") else end_of_element(match, name)
            parts += [
                kept[written : match.start()],
                *_parts(kept[match.start() : at], pair, depth + 1),
            ]
            written = at
    return Template([*parts, kept[written:]])


def _with_item_breaks(run: TaggedSegment) -> TaggedSegment:
    """Make a break of each tag that starts a separate item.

    Links with no words around them are a menu, not a sentence, and so is `One</b><b>Two`.
    """
    tags = [(index, piece) for index, piece in enumerate(run) if isinstance(piece, Tag)]
    outside, depth = [], 0
    for piece in run:
        if isinstance(piece, Tag) and piece.name == "a":
            depth += {Role.OPEN: 1, Role.CLOSE: -1}.get(piece.role, 0)
        elif depth <= 0:
            outside.append(piece)
    is_menu = not has_words(outside)
    for index, tag in tags:
        if tag.role is Role.OPEN and ((is_menu and tag.name == "a") or _starts_item(run, index)):
            tag.role = Role.BREAK
    return run


def _starts_item(run: TaggedSegment, index: int) -> bool:
    match run[max(index - 2, 0) : index + 2]:
        case [str(before), Tag(role=Role.CLOSE), _, str(after)]:
            return before[-1].isalnum() and after[:1].isupper()
    return False


def _declared_charset(data: bytes) -> str | None:
    label = declared_label(data[:_HEAD_BYTES], _CHARSET)
    return "cp1252" if label and label.lower() in _WINDOWS_1252 else label


def _declaring_utf8(text: str) -> str:
    """A page in English needs no charset, but its translation is garbled without one."""
    head, rest = text[:_HEAD_BYTES], text[_HEAD_BYTES:]
    if _CHARSET.search(head):
        return (
            _CHARSET.sub(lambda m: m[0] if m[2].upper() == "UTF-8" else m[1] + "utf-8", head) + rest
        )
    for pattern in _HEADS:
        if not text.startswith("<?xml") and (start := pattern.search(head)):
            return f'{text[: start.end()]}<meta charset="utf-8"/>{text[start.end() :]}'
    return text
