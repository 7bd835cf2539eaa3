r"""USFM, the markup of Bible translations.

A value is the text of one verse within one paragraph or line of poetry, or else a heading. Its key
is its chapter, the book and its verse, which is empty for what is not Scripture.

No stylesheet is read. A marker that the file closes somewhere, as `\nd*` closes `\nd`, is inline,
and any other starts a paragraph. So a project's own `\z` markers need no declaring.
"""

import re
from collections.abc import Iterator

from anubad_corpora.core.encoding import decode
from anubad_corpora.formats.keyed.resource import Key, Markup, Resource, Value, error_at

_NAME = r"[A-Za-z][A-Za-z0-9_]*+"
_ATTRIBUTES = r'\|(?:[^\\|]|\\["|])*+'
_TOKEN = re.compile(
    # Files from before USFM 3.0 was final end a milestone's attributes with the line.
    rf"\\(?P<milestone>{_NAME})(?:-(?P<side>[se]))?"
    rf"(?:\s*+(?:{_ATTRIBUTES})?\\\*|(?(side)\s*+\|[^\\\r\n]*+|(?!)))"
    r"|\\(?P<numbered>[cv])\s++(?P<number>[^\s\\]++)"
    rf"|(?:{_ATTRIBUTES})?\\\+?(?P<closed>{_NAME})\*"  # with the attributes before it
    rf"|\\\+?(?P<name>{_NAME})(?:-\w++)?(?:\r\n|\s)?|//"
)
_BOOK = re.compile(r"\\id\s++(\w++)")
_NOTES = {"f", "fe", "ef", "x", "ex"}
_NOTE_TEXTS = {"ft", "fq", "fqa", "fk", "fl", "fw", "fp", "fdc", "xq", "xk", "xta"}
_NOTE_PARTS = _NOTE_TEXTS | {"fr", "xo", "xt", "xot", "xnt", "xdc"}
# Inline markers whose content stays: numbers, labels, references and words of other languages.
_FIXED_POINTS = {"ca", "va", "vp", "cat", "fv", "fm", "rq", "xop", "ndx", "pro"}
_FIXED_WORDS = {"ior", "xt", "ref", "tl", "wg", "wh", "wa"}
_FIXED_PARAGRAPHS = re.compile(r"ide?|usfm|sts|rem|restore|toca?3|cp|r|mr|sr|periph")
_SCRIPTURE = re.compile(r"(?:p(?:[mi]?[ocr]?|h)|mi?|nb|cls|q[rcm]?|b|l(?:im?|[hf])|t[rhc][rc]?)\d*")


def book_of(text: str) -> str | None:
    """The book's code, such as GEN."""
    return match[1].upper() if (match := _BOOK.search(text)) else None


def parse(data: bytes, name: str, encoding: str | None) -> Resource:
    """The texts of a book. Its members are its chapters, and what comes before the first."""
    resource = Resource(text := decode(data, name, encoding))
    if not _BOOK.search(text) and not re.search(r"\\v\s+\d", text):
        resource.refusal = r"it has no \id and no \v marker, so it is not USFM"
        return resource
    scanner, resource.book = _Scanner(text, name), book_of(text) or ""
    chapter, verse, marker = "0", "", "id"
    starts = {chapter: 0}
    for token, value in scanner.runs(0, len(text), in_note=False):
        if token and token["numbered"] == "c":
            chapter, verse, marker = token["number"], "", "cp"
            starts.setdefault(chapter, token.start())
        elif token and token["numbered"]:
            verse, marker = token["number"], "p"
        elif token:
            marker = token["name"]
        is_scripture = bool(verse and _SCRIPTURE.fullmatch(marker))
        if not _FIXED_PARAGRAPHS.fullmatch(marker):
            key: Key = (chapter, resource.book, verse if is_scripture else "")
            resource.parts.append(value._replace(key=key))
    stops = [*list(starts.values())[1:], len(text)]
    for (chapter, start), stop in zip(starts.items(), stops, strict=True):
        resource.members[chapter,] = start, start + len(text[start:stop].rstrip())
    return resource


class _Scanner:
    """Splits a stretch of a book at the markers that no sentence crosses."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self.inline = set(re.findall(rf"\\\+?({_NAME})\*", text))

    def runs(
        self, at: int, stop: int, in_note: bool
    ) -> Iterator[tuple[re.Match[str] | None, Value]]:
        """Each such marker with the value after it. The first value has no marker."""
        opener, start = None, at
        pieces: list[str | Markup] = []
        while token := _TOKEN.search(self.text, at, stop):
            pieces.append(self.text[at : token.start()])
            if markup := self._markup(token, stop, in_note):
                pieces.append(markup)
                at = token.start() + len(markup.raw)
            else:
                yield opener, Value((), start, token.start(), pieces)
                opener, start, at, pieces = token, token.end(), token.end(), []
        yield opener, Value((), start, stop, [*pieces, self.text[at:stop]])

    def _markup(self, token: re.Match[str], stop: int, in_note: bool) -> Markup | None:
        """The inline markup that starts with this token, or None if it ends the value."""
        raw, name = token[0], token["name"]
        is_part = in_note and "\\+" not in raw and (name or token["closed"]) in _NOTE_PARTS
        if token["numbered"] or is_part:
            return None
        if token["closed"]:
            return Markup("close", raw, name=token["closed"])
        if token["side"]:
            return Markup("open" if token["side"] == "s" else "close", raw, name=token["milestone"])
        if not name:
            return Markup("point", raw, " " * (raw == "//"))
        if name in _NOTES or name == "fig":
            if not in_note or name == "fig":
                return self._note(token, stop)
            raise error_at(self.text, token.start(), self.name, f"\\{name} is within a note")
        if name in _FIXED_POINTS | _FIXED_WORDS and (end := self._end(token, stop)):
            raw = self.text[token.start() : end.end()]
            shown = self.text[token.end() : end.start()]
            return Markup("word", raw, shown) if name in _FIXED_WORDS else Markup("point", raw)
        return Markup("open", raw, name=name) if name in self.inline else None

    def _note(self, token: re.Match[str], stop: int) -> Markup:
        """A footnote, a cross-reference or a figure, with the texts in it."""
        name, start = token["name"], token.end()
        if not (end := self._end(token, stop)):
            raise error_at(self.text, start, self.name, f"\\{name} is not closed by \\{name}*")
        content = self.text[start : end.start()]
        if name != "fig":  # the caller, such as +, comes first
            start += len(re.split(r"[\s\\]", content, maxsplit=1)[0])
        elif "|" in content:  # USFM 2 has seven fields, of which the caption is the sixth
            start += content.rindex("|") + 1
        inner = [
            value
            for opener, value in self.runs(start, end.start(), in_note=True)
            if (opener["name"] in _NOTE_TEXTS or opener["closed"] if opener else "x" not in name)
        ]
        raw = self.text[token.start() : end.end()]
        return Markup("point", raw, start=token.start(), inner=inner)

    def _end(self, opening: re.Match[str], stop: int) -> re.Match[str] | None:
        """The marker that closes this one, before the next verse and the next of its kind."""
        for token in _TOKEN.finditer(self.text, opening.end(), stop):
            if token["closed"] == opening["name"]:
                return token
            if token["numbered"] or token["name"] == opening["name"]:
                break
        return None
