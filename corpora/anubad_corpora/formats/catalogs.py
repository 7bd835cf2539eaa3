"""Pairs from gettext catalogs, as text (PO) and compiled (MO).

A fuzzy or obsolete entry is not a pair. A plural message gives two: for one thing, and for many.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.compression import check_expansion
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.entries import (
    OtherLanguagesError,
    ReadOptions,
    SentencePair,
    orient_by_script,
)
from anubad_corpora.formats.plurals import PluralForms, plural_forms
from anubad_corpora.formats.po_entries import (
    NOT_MESSAGES,
    declared_charset,
    decode_escapes,
    header_fields,
    read_entries,
    stated_languages,
)
from anubad_corpora.text.languages import Pair, side_named

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}  # by the magic number
_COUNT_AT = 8  # bytes into an MO file: the number of messages, then its two tables' offsets
_CONTEXT_END = "\x04"


class _Message(NamedTuple):
    singular: str
    plural: str  # or ""
    translations: dict[int, str]  # by plural form; only form 0 if there is no plural
    line: int
    context: str


def read_po(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in a PO file."""
    data, name = read_bytes(path), str(path)
    charset = options.encoding or declared_charset(data)
    text = decode_escapes(decode(data, name, charset), name, charset)
    header, messages = "", []
    for entry in read_entries(text, name):
        if entry.is_header:
            header = header or entry["msgstr"]
        elif entry.lines:
            finished = [] if "fuzzy" in entry.flags else entry.targets
            forms = {_form_of(keyword): entry[keyword] for keyword in finished}
            sources = entry["msgid"], entry["msgid_plural"]
            messages.append(_Message(*sources, forms, entry.line, entry["msgctxt"]))
    return _oriented_pairs(header, messages, name, pair)


def read_mo(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """The pairs in an MO file. Python's `gettext` would take a cut-off message for a whole one."""
    name = str(path)
    sources, targets = _string_tables(read_bytes(path), name)
    # Messages are sorted, so the header, whose msgid is empty, is the first.
    label = options.encoding or declared_charset(b"".join(targets[:1])) or "utf-8"
    header, messages = "", []
    for number, strings in enumerate(zip(sources, targets, strict=True), 1):
        source, target = (decode(text, f"{name}, message {number}", label) for text in strings)
        if not source:
            header = target
        context, _, source = source.rpartition(_CONTEXT_END)
        singular, _, plural = source.partition("\0")
        forms = dict(enumerate(target.split("\0")))
        messages.append(_Message(singular, plural, forms, number, context))
    return _oriented_pairs(header, messages, name, pair)


def _form_of(keyword: str) -> int:
    """2 for msgstr[2], and 0 for a plain msgstr."""
    return int(keyword.removeprefix("msgstr").strip("[]") or 0)


def _string_tables(data: bytes, name: str) -> tuple[list[bytes], list[bytes]]:
    """An MO file's messages and translations. Each table gives every string's length and offset."""
    try:
        order = _BYTE_ORDERS[data[:4]]
        count, *starts = struct.unpack_from(f"{order}3I", data, _COUNT_AT)
        tables = []
        for start in starts:
            numbers = struct.unpack_from(f"{order}{2 * count}I", data, start)
            tables.append(list(zip(numbers[::2], numbers[1::2], strict=True)))
        # Strings may overlap, so a small file can describe a great deal of text.
        check_expansion(name, len(data), sum(length for table in tables for length, _ in table))
        sources, targets = (
            [struct.unpack_from(f"{length}s", data, offset)[0] for length, offset in table]
            for table in tables
        )
    except (KeyError, struct.error) as error:
        raise AnubadError(f"{name} is not a compiled catalog, or is cut short") from error
    return sources, targets


def _oriented_pairs(
    header: str, messages: list[_Message], name: str, pair: Pair
) -> Iterator[SentencePair]:
    """Messages are in English, unless the header or their script says otherwise."""
    fields = header_fields(header)
    source, target = stated_languages(fields)
    source = source or "en"
    source_side, target_side = side_named(source, pair), side_named(target, pair)
    is_other_source = source_side is None and all(m.singular.isascii() for m in messages)
    if target and (target_side is None or is_other_source):
        raise OtherLanguagesError(name, [source, target], pair)
    backwards = target_side == 0 if target else source_side == 1
    forms = plural_forms(fields.get("Plural-Forms", "")) or PluralForms()
    return orient_by_script(_pairs(messages, forms), pair, backwards)


def _pairs(messages: list[_Message], forms: PluralForms) -> Iterator[SentencePair]:
    for singular, plural, translations, line, context in messages:
        if singular in NOT_MESSAGES:
            continue
        sources = [(singular, forms.one), (plural, forms.many)] if plural else [(singular, 0)]
        for source, form in sources:
            if target := translations.get(form):
                yield SentencePair(source, target, line, context=context)
