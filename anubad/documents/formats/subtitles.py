"""SubRip subtitles. Only the lines under a timing change, and a cue keeps its number of lines."""

import re
from collections.abc import Iterator
from functools import partial

from anubad.documents.job import DocumentJob
from anubad.documents.markup.messages import TAG
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import Template, TextUnit, cut, joined, serialise
from anubad_corpora.core.encoding import encode_like
from anubad_corpora.core.errors import AnubadError

_TIMING = re.compile(r"\s*+-?\d++[:.,][\d:.,]++ *+-[ -]?> *+-?\d++[:.,]")
_MARKUP = re.compile(rf"{TAG}|(?P<override>\{{(?:\\|\w:)[^{{}}]*+\}})|[♪♫]+|\\[Nnh]|\n")
_DASH = re.compile(r"(?:<[^<>]*+>|\{[^{}]*+\}|\s)*+(?:[-–—]+|>>)")
_STARTED = re.compile(rf"{_DASH.pattern}|\s*+(?:[\[♪]|(?:<[^<>]*+>)++[A-Z])")
_ENDED = re.compile(r"[.?!।…♪\])][\"'”’]*$|>$")
# The format has no escapes, so look-alikes replace what a player would take for markup.
_PLAYER_MARKUP = re.compile(r"<(?=/?[a-zA-Z])|\{(?=\\|\w:)|(?<=-)>|(?<=- )>")
_LOOK_ALIKES = {"<": "‹", ">": "›", "{": "("}


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate the cues of an SRT file."""
    text = job.decode(data)
    parts = re.split(r"(\r\n?|\n)", text)
    lines, ends = parts[::2], [*parts[1::2], ""]
    if text.strip() and not any(map(_TIMING.match, lines)):
        raise AnubadError(f"{job.name} has no timing such as 00:00:01,000 --> 00:00:02,000")
    return encode_like(data, str(Template(_parts(lines, ends)).translate(job.translate)))


def _parts(lines: list[str], ends: list[str]) -> Iterator[str | TextUnit]:
    """The file as fixed text, with a text unit for each run of lines that one sentence spans."""
    start = next((number for number, line in enumerate(lines) if _TIMING.match(line)), len(lines))
    yield from map(str.__add__, lines[:start], ends)
    for number in range(start, len(lines)):
        line, following = lines[number], "".join(lines[number + 1 : number + 2])
        if not _is_speech(line):
            yield line + ends[number]
        elif _is_speech(following) and not (
            _ENDED.search(line[-9:].strip()) or _STARTED.match(following)
        ):
            continue  # the sentence runs on
        else:
            text = " ".join(lines[start : number + 1])
            dash = match[0] if (match := _DASH.match(text)) else ""
            segment: TaggedSegment = [Tag(Role.BREAK, dash), *cut(text[len(dash) :], _MARKUP, _tag)]
            yield TextUnit(segment, partial(_write, ends[start:number]))
            yield ends[number]
        start = number + 1


def _is_speech(line: str) -> bool:
    return any(map(str.isalpha, line)) and not _TIMING.match(line)


def _tag(match: re.Match[str]) -> Tag:
    if match["name"]:
        return Tag(Role.CLOSE if match["end"] else Role.OPEN, match[0], match["name"].lower())
    return Tag(Role.POINT if match["override"] else Role.BREAK, match[0])


def _write(line_ends: list[str], segment: TaggedSegment) -> str:
    """The translation in its source's number of lines, of about equal length, while words last."""
    pieces = joined(segment)
    words = [word for piece in pieces if isinstance(piece, str) for word in piece.split()]
    length, left, seen, used = sum(map(len, words)), len(words), 0, 0

    def wrap(match: re.Match[str]) -> str:
        nonlocal left, seen, used
        space, word = match.groups()
        is_due = (seen + len(word) / 2) * (len(line_ends) + 1) > length * (used + 1)
        if space and seen and used < len(line_ends) and (is_due or left <= len(line_ends) - used):
            space, used = line_ends[used], used + 1
        left, seen = left - 1, seen + len(word)
        return f"{space}{word}"

    def escape(text: str) -> str:
        safe = _PLAYER_MARKUP.sub(lambda match: _LOOK_ALIKES[match[0]], text)
        return re.sub(r"(?<!\s)(\s*+)(\S++)", wrap, safe)

    return serialise(pieces, escape)
