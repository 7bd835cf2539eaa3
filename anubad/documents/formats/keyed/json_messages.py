"""JSON messages: i18next, ARB and WebExtension files."""

from anubad.documents.formats.keyed.drafting import translate_keyed
from anubad.documents.formats.keyed.values import read_value
from anubad.documents.job import DocumentJob
from anubad.documents.markup.template import TextUnit
from anubad_corpora.formats.keyed.json_messages import escape, parse
from anubad_corpora.formats.keyed.resource import Value


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a file of JSON messages."""
    return translate_keyed(data, job, parse, _read)


def _read(value: Value, text: str, job: DocumentJob) -> TextUnit:
    return read_value(value, text[value.start : value.stop], job, escape)
