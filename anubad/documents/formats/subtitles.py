"""SubRip and WebVTT. Only the lines under a timing change, and a cue keeps its number of lines."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from anubad.documents.formats.cues import SUBRIP, WEBVTT, CueSyntax, share_out
from anubad.documents.job import DocumentJob
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import Template, TextUnit, serialise
from anubad_corpora.core.encoding import encode_like
from anubad_corpora.core.errors import AnubadError

_TIMING = re.compile(r"\s*+(-?\d++[:.,][\d:.,]++) *+-[ -]?> *+(-?\d++[:.,][\d:.,]*+)")
_TAGS = r"(?:<[^<>]*+>|\{[^{}]*+\}|\s)*+"
_DASH = re.compile(rf"{_TAGS}(?:[-–—]+|>>|&gt;&gt;)")
_STARTED = re.compile(rf"{_DASH.pattern}|\s*+(?:[\[♪]|<v[ .]|(?:<[^<>]*+>)++[A-Z])")
_ENDED = re.compile(r"[.?!।…♪\])][\"'”’]*$|>$")
# Speech with markup only at its ends, which stays in its cue when the words move to another.
_FRAMED = re.compile(rf"({_TAGS}(?:[-–—]+ *+)?)([^<>{{}}♪♫\\]++)({_TAGS})")
_MAX_CUES, _MAX_PAUSE = 6, 2  # of one sentence; seconds between two of them


class _Speech(NamedTuple):
    """Lines of one cue that a sentence runs over."""

    before: str  # the file since the last speech
    text: str
    line_ends: list[str]
    pause: float | None  # since the last cue, if this starts one


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate the cues of an SRT or WebVTT file."""
    text, syntax = job.decode(data), WEBVTT if job.suffix == ".vtt" else SUBRIP
    if syntax is WEBVTT:
        if not text.startswith("WEBVTT"):
            raise AnubadError(f"{job.name} is not WebVTT, whose first line is WEBVTT")
        header = r"\A((?:[^\r\n]++(?:\r\n?|\n))+?Language: *)[\w-]+"
        text = re.sub(header, rf"\g<1>{job.target_tag}", text)
    elif text.strip() and not any(map(_TIMING.match, text.splitlines())):
        raise AnubadError(f"{job.name} has no timing such as 00:00:01,000 --> 00:00:02,000")
    template = Template(_parts(list(_speeches(text, syntax)), syntax))
    return encode_like(data, str(template.translate(job.translate)))


def _speeches(text: str, syntax: CueSyntax) -> Iterator[_Speech]:
    """The file's speech. The last has no text, and carries the rest of the file."""
    parts = re.split(r"(\r\n?|\n)", text)
    lines, ends = [*parts[::2], ""], [*parts[1::2], ""]
    fixed: list[str] = []
    pause: float | None = None
    start, in_cue, last_stop = 0, False, 0.0
    for number, line in enumerate(lines[:-1]):
        if timing := _TIMING.match(line):
            pause, last_stop, in_cue = _seconds(timing[1]) - last_stop, _seconds(timing[2]), True
        elif syntax is WEBVTT and not line:  # a note, a style or a cue's name may follow
            in_cue = False
        if not (in_cue and _is_speech(line)):
            fixed += line, ends[number]
        elif _is_speech(following := lines[number + 1]) and not (
            _ENDED.search(line[-9:].strip()) or _STARTED.match(following)
        ):
            continue  # the sentence runs on
        else:
            yield _Speech(
                "".join(fixed), " ".join(lines[start : number + 1]), ends[start:number], pause
            )
            fixed, pause = [ends[number]], None
        start = number + 1
    yield _Speech("".join(fixed), "", [], None)


def _parts(speeches: list[_Speech], syntax: CueSyntax) -> Iterator[str | TextUnit]:
    at = 0
    while at < len(speeches):
        speech, spanned = speeches[at], _sentence(speeches[at : at + _MAX_CUES])
        yield speech.before
        if spanned:
            text = " ".join(framed[2].strip() for _, framed in spanned)
            yield TextUnit(syntax.read(text), partial(_write_spanning, spanned, syntax))
        else:
            dash = match[0] if (match := _DASH.match(speech.text)) else ""
            segment: TaggedSegment = [Tag(Role.BREAK, dash), *syntax.read(speech.text[len(dash) :])]
            yield TextUnit(segment, partial(syntax.write, speech.line_ends))
        at += len(spanned) or 1


def _sentence(speeches: list[_Speech]) -> list[tuple[_Speech, re.Match[str]]]:
    """The cues from the first to the end of its sentence; none if that is not plainly several."""
    spanned: list[tuple[_Speech, re.Match[str]]] = []
    for speech in speeches:
        if not (framed := _FRAMED.fullmatch(speech.text)):
            break
        if spanned:
            opening, first = framed[1], spanned[0][1]
            is_new_speaker = _DASH.match(speech.text) or ("<v" in opening and opening != first[1])
            # A capital after a line with no stop may be a name, or the speech after a caption.
            is_caption = framed[2][0].isupper() and spanned[-1][1][2].strip().istitle()
            if speech.pause is None or speech.pause > _MAX_PAUSE or is_new_speaker or is_caption:
                break
            if spanned[-1][1][2].isupper() != framed[2].isupper() or framed[2][0] in "[(":
                break
        spanned.append((speech, framed))
        if _ENDED.search(framed[2][-9:].strip()):
            return spanned if len(spanned) > 1 else []
    return []


def _write_spanning(
    spanned: list[tuple[_Speech, re.Match[str]]], syntax: CueSyntax, segment: TaggedSegment
) -> str:
    shares = share_out(serialise(segment), [len(framed[2]) for _, framed in spanned])
    return "".join(
        speech.before * bool(number)
        + framed[1]
        + syntax.write(speech.line_ends, [share])
        + framed[3]
        for number, ((speech, framed), share) in enumerate(zip(spanned, shares, strict=True))
    )


def _is_speech(line: str) -> bool:
    return any(map(str.isalpha, line)) and not _TIMING.match(line)


def _seconds(time: str) -> float:
    """The value of hours, minutes, seconds and thousandths, of which the first may be left out."""
    numbers = [int(number) for number in re.findall(r"\d{1,9}", time)]
    return sum(n * unit for n, unit in zip(reversed(numbers), (0.001, 1, 60, 3600), strict=False))
