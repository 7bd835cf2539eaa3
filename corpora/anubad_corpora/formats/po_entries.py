"""The parser of gettext's PO files, for reading pairs and for translating catalogs.

It is lossless: an entry keeps its lines, so joining the entries gives the file back exactly. A
library such as polib would rewrap every message, move obsolete entries and rewrite escapes.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from anubad_corpora.core.encoding import declared_label, decode
from anubad_corpora.core.errors import AnubadError

# The header's msgid, and those under which a program asks for its translators' names.
NOT_MESSAGES = ("", "translator-credits", "translator_credits")
NOTE = "# anubad: "  # starts a comment of ours, which a later run may replace

# A template has the word CHARSET, and many a file that says ASCII has since been given UTF-8.
_CHARSET = re.compile(r"Content-Type:.{0,40}charset=(?!(?i:charset|ascii))(?P<label>[\w.-]+)", re.A)
_STRINGS = re.compile(
    r'\s*+(msgctxt|msgid_plural|msgid|msgstr(?: *\[\d{1,2}\])?)?\s*+((?:"(?:[^"\\]|\\.)*+"\s*+)++)',
    re.ASCII,
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
# Numeric escapes are bytes, and it may take several to make a character.
_ESCAPE = re.compile(r"(?P<bytes>(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{1,2}))++)|\\(?P<letter>.)")
_UNESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), 127)}
_ESCAPES |= {ord(character): "\\" + letter for letter, character in _UNESCAPED.items()}
# The grammar: which keywords may come just before each. "" is the start of an entry.
_FOLLOWS = {
    "msgctxt": [""],
    "msgid": ["", "msgctxt"],
    "msgid_plural": ["msgid"],
    "msgstr": ["msgid"],
    "msgstr[": ["msgid_plural", "msgstr["],
}


@dataclass
class PoEntry:
    """A message with its comments and translations. `entry["msgid"]` is the unescaped text."""

    comments: list[str] = field(default_factory=list)  # and blank lines, and obsolete entries
    lines: dict[str, list[str]] = field(default_factory=dict)  # by keyword
    line: int = 0  # the number of its first keyword's line, from 1

    def __getitem__(self, keyword: str) -> str:
        escaped = "".join(_STRING.findall("".join(self.lines.get(keyword, ()))))
        return _ESCAPE.sub(_characters, escaped)

    def __str__(self) -> str:
        return "".join([*self.comments, *(line for part in self.lines.values() for line in part)])

    @property
    def is_header(self) -> bool:
        """Whether this is the entry with an empty msgid, whose msgstr describes the catalog."""
        return "msgstr" in self.lines and "msgctxt" not in self.lines and not self["msgid"]

    @property
    def targets(self) -> list[str]:
        """The keywords of its translations: msgstr, or msgstr[0], msgstr[1] and so on."""
        return [keyword for keyword in self.lines if keyword.startswith("msgstr")]

    @property
    def flags(self) -> set[str]:
        """Its flags, such as fuzzy and c-format."""
        return set(self.flag_list)

    @property
    def flag_list(self) -> list[str]:
        """The flags in the order of the file."""
        lines = (line.strip() for line in self.comments[self.comments_start() :])
        flags = (flag for line in lines if line.startswith("#,") for flag in line[2:].split(","))
        return list(filter(None, map(str.strip, flags)))

    def write(self, keyword: str, text: str, line_end: str) -> None:
        """Set a keyword's text, starting a new line after each line feed as gettext does."""
        parts = [part.translate(_ESCAPES) for part in re.findall(r".*\n|.+", text)]
        first, rest = ("", parts) if len(parts) > 1 else ("".join(parts), [])
        self.lines[keyword] = [
            f'{keyword} "{first}"{line_end}',
            *(f'"{p}"{line_end}' for p in rest),
        ]

    def mark_fuzzy(self, line_end: str) -> None:
        """Add the flag that says a translation needs review."""
        if "fuzzy" in self.flags:
            return
        for index in range(self.comments_start(), len(self.comments)):
            line = self.comments[index].lstrip()
            if line.startswith("#,"):
                self.comments[index] = "#, fuzzy," + line[2:]
                return
            if line.startswith("#|"):  # gettext puts the flags before the previous message
                self.comments.insert(index, "#, fuzzy" + line_end)
                return
        self.comments.append("#, fuzzy" + line_end)

    def set_notes(self, notes: Sequence[str], line_end: str) -> None:
        """Replace Anubad's comments on the draft. They follow the translators' own."""
        start = self.comments_start()
        kept = [line for line in self.comments[start:] if not line.startswith(NOTE)]
        others = (at for at, line in enumerate(kept) if line.lstrip()[1:2] in (".", ":", ",", "|"))
        at = next(others, len(kept))
        added = (f"{NOTE}{' '.join(note.split())}{line_end}" for note in notes)
        self.comments[start:] = [*kept[:at], *added, *kept[at:]]

    def comments_start(self) -> int:
        """Where this entry's comments start: those above an obsolete entry belong to that."""
        obsolete = (n for n, line in enumerate(self.comments, 1) if line.lstrip().startswith("#~"))
        return max(obsolete, default=0)


def read_entries(text: str, name: str) -> Iterator[PoEntry]:
    """Parse a PO file. What follows the last message is an entry of comments, with no `lines`."""
    entry, last, number = PoEntry(), "", 0
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        match = _STRINGS.fullmatch(line)
        is_comment = line.lstrip(" \t\r\n")[:1] in ("", "#")
        keyword = (match[1] or "").replace(" ", "") if match else ""
        if last.startswith("msgstr") and (is_comment or keyword in ("msgctxt", "msgid")):
            yield entry
            entry, last = PoEntry(), ""
        if is_comment and not last:
            entry.comments.append(line)
        elif last and not keyword and (match or not line.strip()):
            entry.lines[last].append(line)
        elif keyword and keyword not in entry.lines and _kind(last) in _FOLLOWS[_kind(keyword)]:
            entry.lines[keyword] = [line]
            entry.line = entry.line or number
            last = keyword
        else:
            raise AnubadError(f"{name}, line {number}: not valid in a PO file")
    if last and not last.startswith("msgstr"):
        raise AnubadError(f"{name}, line {number}: the last message has no msgstr")
    yield entry


def header_fields(header: str) -> dict[str, str]:
    """The "Name: value" lines of the header's text."""
    return dict(re.findall(r"(?m)^([\w-]+): *(.*)", header))


def stated_languages(fields: dict[str, str]) -> tuple[str, str]:
    """The source and target languages in a header's fields; "" for one that is not stated."""
    source, target = (fields.get(key, "").strip() for key in ("X-Source-Language", "Language"))
    return "" if source == "C" else source, target


def declared_charset(data: bytes) -> str | None:
    """The older encoding that a catalog's header declares, if it does."""
    return declared_label(data, _CHARSET)


def decode_escapes(text: str, name: str, charset: str | None) -> str:
    """A catalog of an older encoding with characters for its escaped bytes, as UTF-8 needs."""

    def decoded(escape: re.Match[str]) -> str:
        if not escape["bytes"] or (data := _bytes(escape)).isascii():
            return escape[0]
        return decode(data, name, charset).translate(_ESCAPES)

    return _ESCAPE.sub(decoded, text) if charset else text


def with_fields(header: str, changes: dict[str, str]) -> str:
    """The header's text, with these fields changed in place or added at its end."""
    lines = [line for line in header.split("\n") if line]
    keys = [line.partition(":")[0] for line in lines]
    kept = [
        f"{k}: {changes[k]}" if k in changes else line for k, line in zip(keys, lines, strict=True)
    ]
    added = [f"{key}: {value}" for key, value in changes.items() if key not in keys]
    return "".join(line + "\n" for line in kept + added)


def _kind(keyword: str) -> str:
    return keyword.rstrip("0123456789]")


def _characters(escape: re.Match[str]) -> str:
    if letter := escape["letter"]:
        return _UNESCAPED.get(letter, letter)
    return _bytes(escape).decode(errors="replace")


def _bytes(escape: re.Match[str]) -> bytes:
    codes = escape["bytes"].split("\\")[1:]
    return bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
