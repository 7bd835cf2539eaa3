"""gettext catalogs, as text (PO) and compiled (MO). A fuzzy or obsolete entry is not a pair."""

import gettext
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import polib

from anubad_corpora.core.compression import check_expansion
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.entries import Entry, OtherLanguagesError, ReadOptions, orient_by_script
from anubad_corpora.text.languages import Pair, side_named

_CHARSET = re.compile(rb"Content-Type:[^\n]{0,40}charset=(?!(?i:utf|charset|ascii))([\w.-]+)")
_OPEN_STRING = re.compile(r'(?m)^[ \t]*+(?:msg\S+[ \t]+)?"(?:[^"\\\n]|\\.)*+\\?$')
_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_HEADER_BYTES = 1 << 16


class _Text(str):
    """polib cuts its input with `splitlines`, which would also break a message at U+2028."""

    def splitlines(self, keepends: bool = False) -> list[str]:
        return re.split(r"\r\n?|\n", self)


def read_po(path: Path, pair: Pair, reading: ReadOptions) -> Iterator[Entry]:
    return _entries(parse_po(read_bytes(path), str(path), reading.encoding), str(path), pair)


def read_mo(path: Path, pair: Pair, reading: ReadOptions) -> Iterator[Entry]:
    return _entries(_parse_mo(read_bytes(path), str(path), reading.encoding), str(path), pair)


def parse_po(data: bytes, name: str, encoding: str | None = None) -> polib.POFile:
    # polib takes text for a path if such a file exists, which the last line feed prevents.
    text = _Text(decode(data, name, encoding or declared_charset(data)) + "\n")
    if cut := _OPEN_STRING.search(text):  # polib would drop its last letter and go on
        number = text.count("\n", 0, cut.start()) + 1
        raise AnubadError(f"{name}, line {number}: a string has no closing quote")
    try:
        return polib.pofile(text, encoding="utf-8")
    except (OSError, ValueError, IndexError, KeyError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        where = f"{name}, line {line[1]}" if line else name
        raise AnubadError(f"{where}: not valid in a PO file") from error


def plural_forms(catalog: polib.POFile) -> tuple[int, int]:
    """Which of an entry's translations is for one thing, and which for many."""
    rule = re.search(r"\bplural\s*=([^;]+)", catalog.metadata.get("Plural-Forms", ""))
    try:
        form = gettext.c2py(rule[1].strip() if rule else "n != 1")
        return form(1), form(5)
    except (ValueError, ArithmeticError, SyntaxError):
        return 0, 1


def _entries(catalog: polib.POFile, name: str, pair: Pair) -> Iterator[Entry]:
    """Messages are in English, unless the header or their script says otherwise."""
    target = catalog.metadata.get("Language", "")
    source = catalog.metadata.get("X-Source-Language", "")
    source = "en" if source in ("", "C") else source
    sides = side_named(source, pair), side_named(target, pair)
    if target and sides[1] is None:
        raise OtherLanguagesError(name, [source, target], pair)
    if target and sides[0] is None and all(message.msgid.isascii() for message in catalog):
        raise OtherLanguagesError(name, [source, target], pair)
    backwards = sides[1] == 0 if target else sides[0] == 1
    return orient_by_script(_messages(catalog), pair, backwards)


def _messages(catalog: polib.POFile) -> Iterator[Entry]:
    one, many = plural_forms(catalog)
    for message in catalog:
        if message.obsolete or message.fuzzy or message.msgid in ("", "translator-credits"):
            continue
        forms = [(message.msgid, message.msgstr or message.msgstr_plural.get(one))]
        forms.append((message.msgid_plural, message.msgstr_plural.get(many)))
        for source, target in forms:
            if source and target:
                yield Entry(source, target, message.linenum or 1)


def declared_charset(data: bytes) -> str | None:
    """The older encoding that the header declares, if it does. A byte order mark outranks it."""
    declared = _CHARSET.search(data[:_HEADER_BYTES])
    return declared[1].decode() if declared and data[:1] != b"\xef" else None


def _parse_mo(data: bytes, name: str, encoding: str | None) -> polib.POFile:
    """polib reads these too, but takes a truncated file's half messages for whole ones."""
    try:
        order = _BYTE_ORDERS[data[:4]]
        count, *tables = struct.unpack_from(f"{order}3I", data, 8)
        spans = [struct.unpack_from(f"{order}{2 * count}I", data, table) for table in tables]
        check_expansion(name, len(data), sum(sum(span[::2]) for span in spans))
        sources, targets = (
            [
                struct.unpack_from(f"{n}s", data, at)[0]
                for n, at in zip(s[::2], s[1::2], strict=True)
            ]
            for s in spans
        )
    except (KeyError, struct.error) as error:
        raise AnubadError(f"{name} is not a compiled catalog, or is cut short") from error
    catalog = polib.POFile()
    codec = encoding or declared_charset(b"".join(targets[:1])) or "utf-8"
    for number, strings in enumerate(zip(sources, targets, strict=True), 1):
        source, target = (decode(text, f"{name}, message {number}", codec) for text in strings)
        if not source:
            catalog.metadata = dict(re.findall(r"(?m)^([\w-]+): *(.*)", target))
        singular, _, plural = source.rpartition("\x04")[2].partition("\0")  # after any context
        message = polib.POEntry(msgid=singular, msgid_plural=plural, linenum=number)
        if plural:
            message.msgstr_plural = dict(enumerate(target.split("\0")))
        else:
            message.msgstr = target
        catalog.append(message)
    return catalog
