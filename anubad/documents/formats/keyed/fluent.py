"""Fluent's messages and terms."""

import re
from functools import partial

from anubad.documents.formats.keyed.drafting import translate_keyed
from anubad.documents.formats.keyed.values import read_value
from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import TextUnit
from anubad_corpora.formats.keyed.fluent import parse
from anubad_corpora.formats.keyed.resource import Value, space_before

# A line that started with one of the last three would be a variant or an attribute.
_SPECIAL = re.compile(r"(?m)(^ *+(?=[\[*.])|(?=[{}]))(.)")


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a Fluent file."""
    return translate_keyed(data, job, parse, _read)


def _read(value: Value, text: str, job: DocumentJob) -> TextUnit:
    line_start = text.rfind("\n", 0, value.start) + 1
    before = text[line_start : value.start]
    indent = before if before.isspace() else " " * (len(before) - len(before.lstrip()) + 4)
    line_end = space_before(text, text.find("\n", value.start) + 1 or line_start)
    return read_value(
        value, text[value.start : value.stop], job, partial(_escape, line_end, indent)
    )


def _escape(line_end: str, indent: str, text: str) -> str:
    first, *others = _SPECIAL.sub(r'\1{"\2"}', text).split("\n")
    return line_end.join([first, *(line and indent + line for line in others)])
