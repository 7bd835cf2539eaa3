"""A traced translation, as JSON: the parts that the page draws, and the API's checks.

Places are offsets into the whole text in UTF-16 units, as JavaScript counts.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import regex

from anubad.tracing import Piece, Sentence, Trace
from anubad.translation.placeholders import find_protected
from anubad.translator import Translator

_ALTERNATIVES = 8
_IN_WORD = regex.compile(r"(?<=[\p{L}\p{M}\u200c\u200d])\p{M}|(?<=\p{M})\p{L}|(?<=\p{L})\p{L}")
_LETTER = regex.compile(r"\p{L}")


def trace_text(translator: Translator, text: str) -> list[list[dict[str, Any]]]:
    """Each line's sentences. Joined, the texts of a line's parts are its translation."""
    lines, start = [], 0
    for trace in translator.trace(text.split("\n")):
        offsets = _offsets(trace.source, start)
        lines.append([_sentence(trace, sentence, offsets) for sentence in trace.sentences])
        start = offsets[-1] + 1
    return lines


def describe_checks(traces: Sequence[Trace]) -> list[dict[str, Any]]:
    """The sentences of one text's lines, each with its confidence and marks, for `/translate`."""
    sentences, source_start, target_start = [], 0, 0
    for trace in traces:
        source, target = _offsets(trace.source, source_start), _offsets(trace.text, target_start)
        for one in trace.sentences:
            marks = [
                {
                    "kind": mark.kind,
                    "reason": mark.reason,
                    "source": [[source[at] for at in span] for span in mark.source],
                    "target": [[target[at] for at in span] for span in mark.target],
                }
                for mark in one.marks
            ]
            sentences.append(
                {
                    "source": [source[at] for at in one.source],
                    "target": [target[at] for at in one.target],
                    "confidence": one.confidence,
                    "marks": marks,
                }
            )
        source_start, target_start = source[-1] + 1, target[-1] + 1
    return sentences


def _offsets(line: str, start: int) -> list[int]:
    """Where each of a line's characters starts in the whole text, and where the line ends."""
    return list(accumulate((2 if character > "\uffff" else 1 for character in line), initial=start))


def _sentence(trace: Trace, sentence: Sentence, offsets: Sequence[int]) -> dict[str, Any]:
    at, end = sentence.target
    parts: list[dict[str, Any]] = []
    low, high = (bisect_left(trace.pieces, edge, key=lambda p: p.target[0]) for edge in (at, end))
    for piece in _whole_words(trace, trace.pieces[low:high]):
        start, stop = piece.target
        text = trace.text[start:stop]
        is_unknown = piece.origin == "copied" and _LETTER.search(text) and not find_protected(text)
        part = {
            "text": text,
            "source": [[offsets[first], offsets[last]] for first, last in sorted(piece.source)],
            "origin": "unknown" if is_unknown else piece.origin,
            "alternatives": piece.alternatives[:_ALTERNATIVES],
        }
        parts += [{"text": trace.text[at:start]}, part]
        at = stop
    parts.append({"text": trace.text[at:end]})
    return {
        "source": trace.source[slice(*sentence.source)],
        "context": sentence.context,
        "confidence": sentence.confidence,
        "marks": [{"kind": mark.kind, "reason": mark.reason} for mark in sentence.marks],
        "parts": [part for part in parts if part["text"]],
    }


def _whole_words(trace: Trace, pieces: list[Piece]) -> Iterator[Piece]:
    """Join a stem to its suffix: a browser cannot be trusted to shape letters across elements."""
    previous: Piece | None = None
    for piece in pieces:
        if (
            previous
            and previous.target[1] == piece.target[0]
            and _IN_WORD.match(trace.text, previous.target[1])
        ):
            stem, suffix = (trace.text[slice(*part.target)] for part in (previous, piece))
            previous = previous._replace(
                source=[*previous.source, *piece.source],
                target=(previous.target[0], piece.target[1]),
                alternatives=[
                    other + suffix for other in previous.alternatives[: _ALTERNATIVES - 2]
                ]
                + [stem + other for other in piece.alternatives],
            )
        else:
            if previous:
                yield previous
            previous = piece
    if previous:
        yield previous
