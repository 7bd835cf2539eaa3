"""Android's string resources."""

import html
import re

from anubad.documents.formats.keyed.drafting import translate_keyed
from anubad.documents.formats.keyed.values import printf_syntaxes, read_value
from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import TextUnit
from anubad_corpora.formats.keyed.android import CDATA, parse
from anubad_corpora.formats.keyed.resource import Value

# Android takes a leading @ or ? for a reference, and drops spaces at the ends or in a row.
_SPECIAL = re.compile(r"""[\\'"\0-\x1f\ufffe\uffff]|\A[@?]|\A\s|\s\Z|(?<= ) """)
_ESCAPES = {"\n": r"\n", "\t": r"\t", **{sign: "\\" + sign for sign in "\\'\"@?"}}
_OLD_ENCODING = re.compile(rb"""\A(<\?xml[^>]*encoding\s*=\s*["'])(?!(?i:utf))[\w.-]+""")


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a strings.xml."""
    return _OLD_ENCODING.sub(rb"\1utf-8", translate_keyed(data, job, parse, _read))


def _read(value: Value, text: str, job: DocumentJob) -> TextUnit:
    escape = _escape_in_cdata if text.endswith(CDATA, 0, value.start) else _escape_in_element
    raw = text[value.start : value.stop]
    return read_value(value, raw, job, escape, printf_syntaxes(value.text))


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0], rf"\u{ord(match[0]):04x}"), text)


def _escape_in_element(text: str) -> str:
    return html.escape(_escape(text), quote=False)


def _escape_in_cdata(text: str) -> str:
    return _escape(text).replace("]]>", r"]]\u003e")
