"""A parsed keyed file: its text, and where in that text the values are.

Positions are kept so that a writer can replace the values and leave every other character alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from anubad_corpora.core.errors import AnubadError

Key = tuple[str, ...]
Span = tuple[int, int]

CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # of plurals, in Unicode's CLDR
# One word that only a program would read: true, org.example.Main, ^1.2, /usr/lib, snake_case.
# A capitalised one, such as On/Off, is a label.
_SETTING = re.compile(
    r"true|false|null|ltr|rtl|[!-~]|(?![A-Z][a-z])(?=[!-~]*+$).*?(?:\w[./:=_@]\w|//|\d).*"
)


class NotMessagesError(AnubadError):
    """The file is sound, but it holds data or settings. A folder may well have such files."""


class Markup(NamedTuple):
    """A part of a value that is not text, such as a placeholder, a tag or a footnote."""

    role: Literal["open", "close", "word", "point", "break"]
    raw: str  # as the file has it
    shown: str = ""  # what stands for it in plain text
    name: str = ""  # pairs "open" with "close"
    start: int = 0  # in the file; needed only with `inner`
    inner: Sequence["Value"] = ()  # the texts within it


class Value(NamedTuple):
    """A text of the file, with its escapes undone."""

    key: Key  # starts with the key of its member
    start: int
    stop: int
    pieces: Sequence[str | Markup]
    is_assembled: bool = False  # it has text from outside its span too

    @property
    def text(self) -> str:
        """The value as plain text, with its placeholders."""
        return "".join(piece if isinstance(piece, str) else piece.shown for piece in self.pieces)

    @property
    def is_setting(self) -> bool:
        """Whether it is a word for a program, and not for a reader."""
        is_plain = all(isinstance(piece, str) for piece in self.pieces)
        return is_plain and bool(_SETTING.fullmatch(self.text))


class Variant(NamedTuple):
    """One case of a selection. It is written as `opening`, `name`, `middle`, `body`, `closing`."""

    opening: str
    name: str
    middle: str
    body: "Value | Selection"
    closing: str = ""
    copy_opening: str | None = None  # for a copy under another name, if that differs


class Selection(NamedTuple):
    """Variants of a text, of which a program picks one: by a number's plural category, say."""

    start: int
    stop: int
    variants: Sequence[Variant]
    kind: Literal["plural", "selectordinal", "select"]  # ICU's names
    separator: str = ""
    head: str = ""
    tail: str = ""
    has_exact: bool = False  # whether a variant may be named by a number
    reserved: Sequence[str] = ()  # categories to neither add nor drop


@dataclass
class Resource:
    """The contents of a keyed file."""

    text: str
    parts: list[Value | Selection] = field(default_factory=list)  # in order; they never overlap
    # What can be added or kept as a whole, in order. One within another has a longer key.
    members: dict[Key, Span] = field(default_factory=dict)
    separator: str = ""  # between members, besides white space
    language: Value | None = None  # where the file states it
    book: str = ""  # USFM's code for it, such as GEN
    is_empty: bool = False  # it is refused only for having no texts yet
    refusal: str = ""  # why this is no message file, if it is not

    def values(self) -> Iterator[Value]:
        """Every value, those of selections included."""
        return (value for part in self.parts for value in values_of(part))

    def check(self, name: str) -> None:
        """Refuse a file of data or settings."""
        if self.refusal:
            raise NotMessagesError(f"{name} is not a message file: {self.refusal}")

    def is_mostly_settings(self, others: int = 0) -> bool:
        """Whether most values are for a program, with `others` that are not even strings."""
        kinds = [value.is_setting for value in self.values() if re.search(r"\w", value.text)]
        return 2 * (sum(kinds) + others) > len(kinds) + others


def values_of(part: Value | Selection) -> Iterator[Value]:
    """A value itself, or those of all of a selection's variants."""
    if isinstance(part, Value):
        yield part
    else:
        for variant in part.variants:
            yield from values_of(variant.body)


def error_at(text: str, at: int, name: str, problem: str) -> AnubadError:
    """An error that names the line of a position."""
    line = text.count("\n", 0, at) + 1
    return AnubadError(f"{name}, line {line}: {problem}")


def space_before(text: str, at: int) -> str:
    """The white space that sets something new beside what starts at `at`, in the same layout."""
    start = at
    while start and text[start - 1] in " \t":
        start -= 1
    if start and text[start - 1] not in "\r\n":
        return text[start:at]
    return ("\r\n" if text.endswith("\r\n", 0, start) else "\n") + text[start:at]
