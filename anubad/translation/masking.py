"""Masking: taking protected text out of a line before translation, and restoring it afterwards.

The engine sees a mask token, such as `%s`, in place of each placeholder. In its output that token
becomes an output marker, which detokenising and casing leave alone, and last of all the marker
becomes the original text:

    Hello, {name}!  ->  hello , %s !  ->  hallo , %s !  ->  Hallo, <marker 0>!  ->  Hallo, {name}!
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from anubad.offsets import Edit, Rewrite, Span
from anubad.translation.digits import convert_digits
from anubad.translation.placeholders import RESERVED, mask_tokens, scan
from anubad_corpora.text.accelerators import BRACKETED, find_accelerator, mark_accelerator
from anubad_corpora.text.processor import TextProcessor

TYPED = "typed"  # the kind of a correction or a term

_MARKS = re.compile("[_&~]")
_MARKER = re.compile(f"{RESERVED}([\ue000-\ue009]+){RESERVED}")
_HIDE = {ord("0") + digit: 0xE000 + digit for digit in range(10)}
_SHOW = {hidden: digit for digit, hidden in _HIDE.items()}


class Verbatim(NamedTuple):
    """Text that must reach the output exactly as it is."""

    text: str
    kind: str  # as in `placeholders`, or TYPED


class Masked(NamedTuple):
    """A line as the engine may see it."""

    rewrite: Rewrite
    originals: dict[str, Verbatim]  # by mask token
    accelerator: str  # its mark and letter, if the line had one


def mask(line: str, processor: TextProcessor) -> Masked:
    """Replace the line's protected text by mask tokens, and remove its menu accelerator."""
    if processor.tokenized:
        return Masked(Rewrite(line), {}, "")
    edits, originals, key = [], {}, ""
    if found := scan(line):
        for (start, stop, kind), token in zip(found, mask_tokens(line, found), strict=True):
            # After these, a mask token would be read as part of something longer.
            space = " " * (start > 0 and line[start - 1] in "$%")
            edits.append(Edit(start, stop, space + token))
            originals[token] = Verbatim(line[start:stop], kind)
    if _MARKS.search(line):
        blanked = Rewrite(line, [Edit(a, b, " " * (b - a)) for a, b, _ in found]).text
        if accelerator := find_accelerator(blanked, _word_test(processor)):
            start, stop, key = accelerator
            edits.append(Edit(start + (line[start] != blanked[start]), stop, ""))
    return Masked(Rewrite(line, edits), originals, key)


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
        if kind != "number" and RESERVED not in text[start:stop] and not _is_price(text[start:stop])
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
    text: str, verbatim: Sequence[Verbatim], accelerator: str, digits: str | None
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
        original, kind = verbatim[int(match[1].translate(_SHOW))]
        if kind == "number" and digits:
            original = convert_digits(original, digits)
        edits.append(Edit(*match.span(), original))
        if kind != TYPED:
            protected.append(match.span())
    if accelerator and text:
        at, mark = mark_accelerator(text, accelerator)
        edits.append(Edit(at, at, mark))
    steps.append(restored := Rewrite(text, edits))
    if protected and (spaces := _keep_apart(restored.text, map(restored.forward, protected))):
        steps.append(Rewrite(restored.text, spaces))
    return steps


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
