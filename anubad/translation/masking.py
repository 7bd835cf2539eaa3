"""Masking: taking protected text out of a line before translation, and restoring it afterwards.

The engine sees a mask token, such as `%s`, in place of each placeholder. In its output that token
becomes an output marker, which detokenising and casing leave alone, and last of all the marker
becomes the original text:

    Hello, {name}!  ->  hello , %s !  ->  hallo , %s !  ->  Hallo, <marker 0>!  ->  Hallo, {name}!

Placeholders come from `placeholders`, and the items of prose, such as `.25 ml`, from `prose`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from anubad.offsets import Edit, Rewrite, Span
from anubad.translation.digits import convert_digits
from anubad.translation.placeholders import RESERVED, Protected, mask_tokens, scan
from anubad.translation.prose.items import Item
from anubad.translation.prose.reader import ProseReader
from anubad_corpora.text.accelerators import BRACKETED, find_accelerator, mark_accelerator
from anubad_corpora.text.processor import TextProcessor

TYPED = "typed"  # the kind of a correction or a term

Taught = Callable[[str, Item], bool]  # of an item as typed: do corrections translate it?

_MARKS = re.compile("[_&~]")
_JOINS = re.compile(r"[A-Za-z\d]")
_MARKER = re.compile(f"{RESERVED}([\ue000-\ue009]+){RESERVED}")
_HIDE = {ord("0") + digit: 0xE000 + digit for digit in range(10)}
_SHOW = {hidden: digit for digit, hidden in _HIDE.items()}


class Verbatim(NamedTuple):
    """Text that must reach the output exactly as it is."""

    text: str
    kind: str  # as in `placeholders`, or TYPED
    is_prose: bool = False  # an item, which no program reads


class Masked(NamedTuple):
    """A line as the engine may see it."""

    rewrite: Rewrite
    originals: dict[str, Verbatim]  # by mask token
    accelerator: str  # its mark and letter, if the line had one
    list_marker: str = ""
    unmasked: Sequence[Item] = ()  # the items that the engine sees, and must get right
    in_capitals: bool = False  # all of it was, and so its translation will be


def mask(
    line: str,
    processor: TextProcessor,
    reader: ProseReader,
    terms: Sequence[Span] = (),
    is_taught: Taught | None = None,
) -> Masked:
    """Replace protected text by mask tokens, and remove the accelerator and the list marker.

    The glossary's `terms` are the user's to translate, so they are not read as prose. Nor is
    an item that the user has taught the engine.
    """
    if processor.tokenized:
        return Masked(Rewrite(line), {}, "")
    found, edits, key = scan(line), [], ""
    if _MARKS.search(line):
        blanks = [Edit(a, b, " " * (b - a)) for a, b, kind in found if kind != "name"]
        blanked = Rewrite(line, blanks).text
        if accelerator := find_accelerator(blanked, _word_test(processor)):
            start, stop, key = accelerator
            edits.append(Edit(start + (line[start] != blanked[start]), stop, ""))
            found = [s for s in found if s.kind != "name" or not s.start <= start < s.stop]
    # A date or a signed number may be part of a longer item.
    reserved = [(start, stop) for start, stop, kind in found if kind != "number"]
    reading = reader.read(line, [*reserved, *terms, *(edit[:2] for edit in edits)])
    edits += reading.respellings
    if reading.list_marker:
        edits.append(Edit(0, len(reading.list_marker), ""))
    originals, unmasked = {}, list[Item]()
    if found or reading.items:
        items = [
            i for i in reading.items if not (is_taught and is_taught(line[i.start : i.stop], i))
        ]
        hidden, unmasked = _combine(line, found, items)
        spans = sorted(hidden)
        for span, token in zip(spans, mask_tokens(line, spans), strict=True):
            # After these, a mask token would be read as part of something longer.
            space = " " * (span.start > 0 and line[span.start - 1] in "$%")
            edits.append(Edit(span.start, span.stop, space + token))
            originals[token] = hidden[span]
    rewrite, in_capitals = Rewrite(reading.line, edits), reading.line != line and line.isupper()
    return Masked(rewrite, originals, key, reading.list_marker, unmasked, in_capitals)


def _combine(
    line: str, found: list[Protected], items: list[Item]
) -> tuple[dict[Protected, Verbatim], list[Item]]:
    """What to mask, and the items to leave. A placeholder yields only to an item that holds it."""
    hidden = {span: Verbatim(line[span.start : span.stop], span.kind) for span in found}
    starts, stops, unmasked = [s.start for s in found], [s.stop for s in found], []
    for item in items:
        met = found[bisect_right(stops, item.start) : bisect_left(starts, item.stop)]
        if met and (met[0].start < item.start or met[-1].stop > item.stop):
            continue
        if item.accepts and not met:
            unmasked.append(item)
            continue
        for span in met:
            del hidden[span]
        hidden[Protected(item.start, item.stop, item.kind)] = Verbatim(item.text, item.kind, True)
    return hidden, unmasked


def _word_test(processor: TextProcessor) -> Callable[[str], bool]:
    """A test for a known word: the truecaser lowers only those seen in small letters."""
    return lambda word: processor.encode(word.capitalize()).islower()


def output_marker(number: int) -> str:
    """A token for verbatim text. It has no case and no digits, so no later step changes it."""
    return RESERVED + str(number).translate(_HIDE) + RESERVED


def find_invented(text: str) -> list[Edit]:
    """Deletions of the placeholders, links and accelerators that a model made up."""
    spans = [
        (start, stop)
        for start, stop, kind in scan(text)
        if kind not in ("number", "name")
        and RESERVED not in text[start:stop]
        and not _is_price(text[start:stop])
    ]
    spans += [match.span() for match in BRACKETED.finditer(text)] if "(" in text else []
    edits, done = [], 0
    for start, stop in sorted(spans):
        if text[start - 1 : start] == " " and start > done:
            start -= 1
        elif start == done and text[stop : stop + 1] == " ":
            stop += 1
        edits.append(Edit(max(start, done), done := max(stop, done), ""))
    return edits


def _is_price(text: str) -> bool:
    return text[0] == "$" and text[1:].isdigit()


def unmask(
    text: str,
    verbatim: Sequence[Verbatim],
    accelerator: str,
    digits: str | None,
    list_marker: str = "",
) -> list[Rewrite]:
    """The steps from detokenised output to the translation. `digits` is None for tokenised text."""
    steps = []
    if digits is not None:
        if invented := find_invented(text):
            steps.append(Rewrite(text, invented))
            text = steps[-1].text
        text = convert_digits(text, digits)  # this moves nothing, so it needs no step
    edits, protected = [], []
    for match in _MARKER.finditer(text) if verbatim else ():
        original, kind, is_prose = verbatim[int(match[1].translate(_SHOW))]
        if kind == "number" and digits:
            original = convert_digits(original, digits)
        if is_prose:
            original = _set_off(original, text, *match.span())
        edits.append(Edit(*match.span(), original))
        if kind != TYPED and not is_prose:
            protected.append(match.span())
    if accelerator and text:
        at, mark = mark_accelerator(text, accelerator)
        edits.append(Edit(at, at, mark))
    steps.append(restored := Rewrite(text, edits))
    if protected and (spaces := _keep_apart(restored.text, map(restored.forward, protected))):
        steps.append(Rewrite(restored.text, spaces))
    if list_marker:
        list_marker = convert_digits(list_marker, digits) if digits else list_marker
        steps.append(Rewrite(steps[-1].text, [Edit(0, 0, list_marker)]))
    return steps


def _set_off(item: str, text: str, start: int, stop: int) -> str:
    """An item with a space on each side where glue has left a digit or a Latin letter."""
    before, after = (
        bool(_JOINS.match(near)) for near in (text[start - 1 : start], text[stop : stop + 1])
    )
    return " " * before + item + " " * (after or text.startswith(RESERVED, stop))


def _keep_apart(text: str, spans: Iterable[Span]) -> list[Edit]:
    """Spaces where a neighbour would change protected text, as a suffix on a URL does."""
    found = scan(text)
    starts, stops = {span.start for span in found}, {span.stop for span in found}
    places = {
        at
        for span in spans
        for at, seen in zip(span, (starts, stops), strict=True)
        if at not in seen
    }
    return [
        Edit(at, at, " ")
        for at in places
        if 0 < at < len(text) and " " not in text[at - 1 : at + 1]
    ]
