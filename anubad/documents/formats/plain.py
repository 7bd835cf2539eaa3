"""A text file, line by line, keeping its indentation, tabs and line ends."""

import re

from anubad.documents.job import Job, encode_like
from anubad.documents.markup.template import cut, fixed, serialise

_LAYOUT = re.compile(r"[\t\r\n]+")
_BLANK_LINE = re.compile(r"^[ \t]++(?=\r?$)", re.MULTILINE)


def translate(data: bytes, job: Job) -> bytes:
    text = _BLANK_LINE.sub("", job.decode(data))
    return encode_like(data, "".join(map(serialise, job.translate([cut(text, _LAYOUT, fixed)]))))
