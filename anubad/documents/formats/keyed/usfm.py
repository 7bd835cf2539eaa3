"""USFM books. Markers, numbers, references and attributes stay; notes are translated."""

import re

from anubad.documents.formats.keyed.drafting import spliced, translate_keyed
from anubad.documents.job import DocumentJob
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import TextUnit, serialise
from anubad_corpora.formats.keyed.resource import Markup, Value
from anubad_corpora.formats.keyed.usfm import parse

_LOOK_ALIKES = str.maketrans("\\|", "∖¦")  # USFM has no escapes that all its readers know
_ENCODING = re.compile(rb"(\\ide +)[^\r\n\\]+")


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a book."""
    book = translate_keyed(data, job, parse, _read)
    return _ENCODING.sub(rb"\1UTF-8", book, count=1) if job.options.encoding else book


def _read(value: Value, text: str, job: DocumentJob) -> TextUnit:
    # A tilde is a no-break space. Text that is not translated is written as it was read.
    own = {p.replace("~", "\xa0"): p for p in value.pieces if isinstance(p, str)}
    segment = [
        piece.replace("~", "\xa0") if isinstance(piece, str) else _tag(piece, text, job)
        for piece in value.pieces
        if piece
    ]

    def write(new: TaggedSegment) -> str:
        return serialise(new, lambda piece: own.get(piece) or piece.translate(_LOOK_ALIKES))

    return TextUnit(segment, write)


def _tag(markup: Markup, text: str, job: DocumentJob) -> Tag:
    inner = [(value, _read(value, text, job)) for value in markup.inner]
    written = spliced(markup.raw, markup.start, inner) if inner else markup.raw
    return Tag(Role[markup.role.upper()], written, markup.name)
