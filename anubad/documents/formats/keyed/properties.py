"""Java's `.properties` files."""

import re
from functools import partial

import javaproperties

from anubad.documents.formats.directive_syntax import syntaxes_of
from anubad.documents.formats.keyed.drafting import translate_keyed
from anubad.documents.formats.keyed.values import printf_syntaxes, read_value
from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import TextUnit
from anubad_corpora.formats.keyed.properties import parse
from anubad_corpora.formats.keyed.resource import Value

_SPECIAL = re.compile(r"[\\\0-\x1f]|\A[ =:]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_ARGUMENT = re.compile(r"\{\d+[,}]")
_APOSTROPHE = re.compile(r"\w'\w")  # MessageFormat would need two


def translate(data: bytes, job: DocumentJob) -> bytes:
    r"""Translate a properties file. One in ASCII stays so, by `\u` escapes that any Java reads."""
    is_ascii = data.isascii() and (not job.earlier or job.earlier.data.isascii())
    return translate_keyed(data, job, parse, partial(_read, is_ascii))


def _read(is_ascii: bool, value: Value, text: str, job: DocumentJob) -> TextUnit:
    is_message_format = _ARGUMENT.search(value.text) and not _APOSTROPHE.search(value.text)
    syntaxes = syntaxes_of(["java-format"]) if is_message_format else printf_syntaxes(value.text)
    raw = text[value.start : value.stop]
    return read_value(value, raw, job, partial(_escape, is_ascii), syntaxes or ())


def _escape(is_ascii: bool, text: str) -> str:
    for pattern in (_SPECIAL, _NOT_ASCII) if is_ascii else (_SPECIAL,):
        text = pattern.sub(lambda match: javaproperties.escape(match[0]), text)
    return text
