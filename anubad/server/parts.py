"""A traced translation, as JSON: the rows that the page draws, and the API's checks.

Places are offsets into the whole text in UTF-16 units, as JavaScript counts.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import regex

from anubad.tracing import Match, Piece, Span, Trace

_ALTERNATIVES = 8
_IN_WORD = regex.compile(r"(?<=[\p{L}\p{M}\u200c\u200d])\p{M}|(?<=\p{M})\p{L}|(?<=\p{L})\p{L}")


def describe_row(trace: Trace) -> dict[str, Any]:
    """A row of the page: a line's translation, its phrases, and what is in doubt."""
    source, target = _offsets(trace.source, 0), _offsets(trace.text, 0)
    phrases = [
        {
            "text": trace.text[slice(*piece.target)],
            "start": target[piece.target[0]],
            "source": _moved(sorted(piece.source), source),
            "origin": piece.origin,
            "alternatives": piece.alternatives[:_ALTERNATIVES],
        }
        for piece in _whole_words(trace, trace.pieces)
    ]
    checks = describe_checks([trace])
    return {
        "text": trace.text,
        "phrases": phrases,
        "confidence": trace.assessment.confidence,
        "marks": [mark for sentence in checks for mark in sentence["marks"]],
        "matches": [match for sentence in checks for match in sentence["matches"]],
        "context": trace.sentences[0].context if trace.sentences else "",
    }


def describe_checks(traces: Sequence[Trace]) -> list[dict[str, Any]]:
    """The sentences of one text's lines, each with its confidence, marks and matches."""
    sentences, source_start, target_start = [], 0, 0
    for trace in traces:
        source, target = _offsets(trace.source, source_start), _offsets(trace.text, target_start)
        for one in trace.sentences:
            marks = [
                {
                    "kind": mark.kind,
                    "reason": mark.reason,
                    "source": _moved(mark.source, source),
                    "target": _moved(mark.target, target),
                }
                for mark in one.marks
            ]
            sentences.append(
                {
                    "source": [source[at] for at in one.source],
                    "target": [target[at] for at in one.target],
                    "confidence": one.confidence,
                    "marks": marks,
                    "matches": [_match(match, source) for match in one.matches],
                }
            )
        source_start, target_start = source[-1] + 1, target[-1] + 1
    return sentences


def describe_matches(line: str, matches: Iterable[Match]) -> list[dict[str, Any]]:
    """A line's matches in the translation memory."""
    offsets = _offsets(line, 0)
    return [_match(match, offsets) for match in matches]


def _offsets(line: str, start: int) -> list[int]:
    """Where each of a line's characters starts in the whole text, and where the line ends."""
    return list(accumulate((2 if character > "\uffff" else 1 for character in line), initial=start))


def _moved(spans: Iterable[Span], offsets: Sequence[int]) -> list[list[int]]:
    return [[offsets[start], offsets[stop]] for start, stop in spans]


def _match(match: Match, offsets: Sequence[int]) -> dict[str, Any]:
    own = _offsets(match.source, 0)
    differences = [
        {"new": [offsets[at] for at in new], "old": [own[at] for at in old]}
        for new, old in match.differences
    ]
    return match._asdict() | {"differences": differences}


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
