"""A text file, line by line, keeping its indentation, tabs and line ends."""

import re

from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import as_break, cut, serialise
from anubad_corpora.core.encoding import encode_like

_LAYOUT = re.compile(r"[\t\r\n]+")
_BLANK_LINE = re.compile(r"^[ \t]++(?=\r?$)", re.MULTILINE)


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a text file. A line of nothing but spaces becomes empty."""
    text = _BLANK_LINE.sub("", job.decode(data))
    return encode_like(data, "".join(map(serialise, job.translate([cut(text, _LAYOUT, as_break)]))))
