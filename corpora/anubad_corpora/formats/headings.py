"""What the headings of a table say about its languages."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from anubad_corpora.languages import Pair, base, is_known, side_named

TITLE_ROWS = 30  # at most, above the header

_ROLES = {
    **dict.fromkeys(["source", "src", "original", "msgid", "term"], 0),
    **dict.fromkeys(["target", "tgt", "trg", "translation", "translated", "msgstr"], 1),
}
_FILLERS = {"text", "sentence", "sent", "segment", "string", "word", "phrase", "meaning", "in"}
_LONGEST = 60
_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+")
_QUALIFIED = regex.compile(r"\(.*\)|\w[-_](?:\w\w|Latn|Beng|Deva|Cyrl|Arab|Jpan|Han[st])\b")


class _Heading(NamedTuple):
    language: str | None = None  # as a tag, such as en_gb
    role: int | None = None


def find_header(rows: Sequence[Sequence[str]], pair: Pair) -> int | None:
    """The index of the first row whose headings name both a source and a target."""
    headers = (i for i, row in enumerate(rows[:TITLE_ROWS]) if all(headed_columns(row, pair)))
    return next(headers, None)


def heading_side(cell: str, pair: Pair) -> int | None:
    """0 for a heading such as "English text", "en-GB" or "Source"; 1 for the target's."""
    language, role = _parse(cell)
    return side_named(language, pair) if language else role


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


def column_number(label: str) -> int | None:
    """The index of the column that a letter, or a number from 1, names."""
    if regex.fullmatch("[a-z]", label):
        return ord(label) - ord("a")
    return int(label) - 1 if regex.fullmatch("[0-9]{1,5}", label) else None


def languages_headed(row: Sequence[str]) -> set[str]:
    """The languages of a header that names two or more, or else nothing."""
    tags = (_parse(cell).language for cell in row if cell.isascii() and cell.lower() != "id")
    found = {base(tag) for tag in tags if tag and is_known(tag)}
    return found if len(found) > 1 else set()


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
