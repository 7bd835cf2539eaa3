"""A PO file cut into entries that keep their own lines.

polib would rewrap every message, move obsolete entries and respell octal escapes. Here an entry
that gets no translation is written exactly as it was read.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from anubad_corpora.core.errors import AnubadError

_STRINGS = re.compile(
    r'\s*+(msgctxt|msgid_plural|msgid|msgstr(?: *\[\d{1,2}\])?)?\s*+((?:"(?:[^"\\]|\\.)*+"\s*+)++)',
    re.ASCII,
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_SPELLINGS = {ord(character): "\\" + letter for letter, character in _ESCAPED.items()}
_FOLLOWS = {
    "msgctxt": [""],
    "msgid": ["", "msgctxt"],
    "msgid_plural": ["msgid"],
    "msgstr": ["msgid"],
    "msgstr[": ["msgid_plural", "msgstr["],
}


@dataclass
class Entry:
    comments: list[str] = field(default_factory=list)  # and blank lines, and obsolete entries
    lines: dict[str, list[str]] = field(default_factory=dict)  # by keyword

    def __getitem__(self, keyword: str) -> str:
        spelled = "".join(_STRING.findall("".join(self.lines.get(keyword, ()))))
        return _ESCAPE.sub(_character, spelled)

    def __str__(self) -> str:
        return "".join([*self.comments, *(line for part in self.lines.values() for line in part)])

    @property
    def targets(self) -> list[str]:
        return [keyword for keyword in self.lines if keyword.startswith("msgstr")]

    @property
    def flags(self) -> set[str]:
        return set(self.flag_list)

    @property
    def flag_list(self) -> list[str]:
        lines = (line.strip() for line in self.comments[self.own_comments() :])
        flags = (flag for line in lines if line.startswith("#,") for flag in line[2:].split(","))
        return list(filter(None, map(str.strip, flags)))

    def write(self, keyword: str, text: str, line_end: str) -> None:
        parts = [part.translate(_SPELLINGS) for part in re.findall(r".*\n|.+", text)]
        first, rest = ("", parts) if len(parts) > 1 else ("".join(parts), [])
        self.lines[keyword] = [
            f'{keyword} "{first}"{line_end}',
            *(f'"{p}"{line_end}' for p in rest),
        ]

    def mark_fuzzy(self, line_end: str) -> None:
        if "fuzzy" in self.flags:
            return
        for index in range(self.own_comments(), len(self.comments)):
            line = self.comments[index].lstrip()
            if line.startswith("#,"):
                self.comments[index] = "#, fuzzy," + line[2:]
                return
            if line.startswith("#|"):  # gettext puts the flags before the previous message
                self.comments.insert(index, "#, fuzzy" + line_end)
                return
        self.comments.append("#, fuzzy" + line_end)

    def own_comments(self) -> int:
        """Where they start: the flags above an obsolete entry are that entry's."""
        obsolete = (n for n, line in enumerate(self.comments, 1) if line.lstrip().startswith("#~"))
        return max(obsolete, default=0)


def read_entries(text: str, name: str) -> Iterator[Entry]:
    """What follows the last message is an entry of comments, with no `lines`."""
    entry, last, number = Entry(), "", 0
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        match = _STRINGS.fullmatch(line)
        is_comment = line.lstrip(" \t\r\n")[:1] in ("", "#")
        keyword = (match[1] or "").replace(" ", "") if match else ""
        if last.startswith("msgstr") and (is_comment or keyword in ("msgctxt", "msgid")):
            yield entry
            entry, last = Entry(), ""
        if is_comment and not last:
            entry.comments.append(line)
        elif last and not keyword and (match or not line.strip()):
            entry.lines[last].append(line)
        elif keyword and keyword not in entry.lines and _kind(last) in _FOLLOWS[_kind(keyword)]:
            entry.lines[last := keyword] = [line]
        else:
            raise AnubadError(f"{name}, line {number}: not valid in a PO file")
    if last and not last.startswith("msgstr"):
        raise AnubadError(f"{name}, line {number}: the last message has no msgstr")
    yield entry


def header_fields(header: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^([\w-]+): *(.*)", header))


def with_fields(header: str, changes: dict[str, str]) -> str:
    lines = [line for line in header.split("\n") if line]
    keys = [line.partition(":")[0] for line in lines]
    kept = [
        f"{k}: {changes[k]}" if k in changes else line for k, line in zip(keys, lines, strict=True)
    ]
    added = [f"{key}: {value}" for key, value in changes.items() if key not in keys]
    return "".join(line + "\n" for line in kept + added)


def _kind(keyword: str) -> str:
    return keyword.rstrip("0123456789]")


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
