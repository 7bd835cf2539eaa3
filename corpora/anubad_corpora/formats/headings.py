"""What the headings of a table say about its columns."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import regex

from anubad_corpora.text.languages import Pair, base, is_known, side_named

_ROLES = {
    **dict.fromkeys(["source", "src", "original", "msgid", "term"], 0),
    **dict.fromkeys(["target", "tgt", "trg", "translation", "translated", "msgstr"], 1),
}
_FILLERS = {"text", "sentence", "sent", "segment", "string", "word", "phrase", "meaning", "in"}
_LONGEST = 60
_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+")
_QUALIFIED = regex.compile(r"\(.*\)|\w[-_](?:\w\w|Latn|Beng|Deva|Cyrl|Arab|Jpan|Han[st])\b")


class Content(Enum):
    """What a common heading says that its column holds."""

    TEXT = auto()  # the text that the table is about
    FIELD = auto()  # text, perhaps one of several kinds
    NOTES = auto()  # remarks about the row
    KEY = auto()  # a name for the row, which may be its text
    ID = auto()  # a name for the row, and never its text


_CONTENTS = {
    word: content
    for content, words in {
        Content.TEXT: "text sentence string message segment phrase content",
        Content.FIELD: "label title description",
        Content.NOTES: "note comment remark context status",
        Content.KEY: "key",
        Content.ID: "id",
    }.items()
    for word in words.split()
}


class _Heading(NamedTuple):
    language: str | None = None  # as a tag, such as en_gb
    role: int | None = None  # 0 for "Source", 1 for "Target"


def is_heading(cell: str, pair: Pair) -> bool:
    """Whether a cell is a heading that we know."""
    return content_headed(cell) is not None or heading_side(cell, pair) is not None


def content_headed(cell: str) -> Content | None:
    """What a heading such as "Notes" says that its column holds, if we know it."""
    word = cell.lower()
    return _CONTENTS.get(word) or _CONTENTS.get(word.removesuffix("s"))


def heading_side(cell: str, pair: Pair) -> int | None:
    """0 for a heading such as "English text", "en-GB" or "Source"; 1 for the target's."""
    language, role = _parse(cell)
    return side_named(language, pair) if language else role


def side_of_language(cell: str, pair: Pair) -> int | None:
    """The side whose language a heading names. "Source" and "Target" name none."""
    language = _parse(cell).language
    return side_named(language, pair) if language else None


def headed_columns(row: Sequence[str], pair: Pair) -> tuple[list[int], list[int]]:
    """The columns headed as source, and as target. A language's name outranks a role."""
    named: tuple[list[int], list[int]] = ([], [])
    roles: tuple[list[int], list[int]] = ([], [])
    for column, cell in enumerate(row):
        if (side := heading_side(cell, pair)) is not None:
            (named if _parse(cell).language else roles)[side].append(column)
    if not any(named):
        return roles
    # "English, Translation" serves either direction.
    return named[0] or roles[0] or roles[1], named[1] or roles[1] or roles[0]


def is_source_or_provenance(row: Sequence[str], column: int) -> bool:
    """Whether a heading is a bare "Source", which without a "Target" may be a row's origin."""
    words = [word.lower() for cell in row for word in _WORD.findall(cell[:_LONGEST])]
    return row[column].lower() in ("source", "src") and not {"target", "tgt", "trg"} & set(words)


def is_other_language(cell: str, pair: Pair) -> bool:
    """Whether a heading names a language that is not one of the pair's."""
    return _language_headed(cell) not in (None, *map(base, pair))


def languages_headed(row: Sequence[str]) -> set[str]:
    """The languages of a header that names two or more, or else nothing."""
    found = {tag for cell in row if cell.isascii() and (tag := _language_headed(cell))}
    return found if len(found) > 1 else set()


def _language_headed(cell: str) -> str | None:
    """The code of the language that a heading names. "id" is seldom Indonesian."""
    tag = _parse(cell).language
    return base(tag) if tag and is_known(tag) and cell.lower() != "id" else None


def _parse(cell: str) -> _Heading:
    if len(cell) > _LONGEST:
        return _Heading()
    role, rest = None, []
    for word in map(str.lower, _WORD.findall(cell)):
        singular = word.removesuffix("s")
        if singular in _ROLES:
            role = _ROLES[singular] if role is None else role
        elif singular not in _FILLERS:
            rest.append(word)
    # A second word may give the region or repeat the language. "English notes" does neither.
    if len(rest) > 1 and not _QUALIFIED.search(cell) and len(set(map(base, rest))) > 1:
        return _Heading()
    return _Heading("_".join(rest) or None, role)
