"""A text file, line by line, keeping its indentation, tabs and line ends."""

import re
from itertools import groupby

from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import as_break, cut, serialise
from anubad_corpora.core.encoding import encode_like

_LAYOUT = re.compile(r"[\t\r\n\f]+")
_BLANK_LINE = re.compile(r"^[ \t]++(?=\r?$)", re.MULTILINE)
_ITEM = re.compile(r"\s*+(?:[-*•–>]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)])\s")
_SHORT = 0.6  # of a paragraph's longest line; a line with more room than this was not wrapped


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a text file. A line of nothing but spaces becomes empty."""
    text = _BLANK_LINE.sub("", job.decode(data))
    if job.options.paragraphs:
        text = _unwrapped(text)
    return encode_like(data, "".join(map(serialise, job.translate([cut(text, _LAYOUT, as_break)]))))


def _unwrapped(text: str) -> str:
    """The text with each paragraph on one line. List items, rules and short lines stay apart."""
    parts = re.split(r"(\r\n?|\n)", text)
    lines, ends = parts[::2], [*parts[1::2], ""]
    for _, group in groupby(range(len(lines)), lambda at: any(map(str.isalnum, lines[at]))):
        numbers = list(group)
        width = max(len(lines[at]) for at in numbers)
        for at in numbers[:-1]:
            line, following = lines[at].rstrip(), lines[at + 1].lstrip(" \t")
            is_full = len(line) + 1 + len(following.partition(" ")[0]) > _SHORT * width
            goes_on = following[:1].islower() or (is_full and following[:1] != "\f")
            is_prose = any(map(str.isalnum, line)) and "\t" not in line.lstrip() + following
            if goes_on and is_prose and not _ITEM.match(following):
                lines[at], lines[at + 1] = line, following
                ends[at] = "" if line[-1] == "-" and line[-2:-1].isalpha() else " "
    return "".join(map(str.__add__, lines, ends))
