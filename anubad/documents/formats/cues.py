"""The text of a subtitle's cue: its markup, and its words shared out over lines and cues."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from anubad.documents.markup.messages import TAG
from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.documents.markup.template import cut, joined, serialise

# SubRip has no escapes, so look-alikes replace what a player would take for markup.
_PLAYER_MARKUP = re.compile(r"<(?=/?[a-zA-Z])|\{(?=\\|\w:)|(?<=-)>|(?<=- )>")
_LOOK_ALIKES = {"<": "‹", ">": "›", "{": "("}


class CueSyntax(NamedTuple):
    """How a format marks up and escapes the text of a cue."""

    markup: re.Pattern[str]
    unescape: Callable[[str], str]
    escape: Callable[[str], str]

    def read(self, text: str) -> TaggedSegment:
        """The segment of a cue's text."""
        return [self.unescape(p) if isinstance(p, str) else p for p in cut(text, self.markup, _tag)]

    def write(self, line_ends: list[str], segment: TaggedSegment) -> str:
        """The segment in its source's number of lines, of about equal length, while words last."""
        pieces = joined(segment)
        words = [word for piece in pieces if isinstance(piece, str) for word in piece.split()]
        length, left, seen, used = sum(map(len, words)), len(words), 0, 0

        def wrap(match: re.Match[str]) -> str:
            nonlocal left, seen, used
            space, word = match.groups()
            is_due = (seen + len(word) / 2) * (len(line_ends) + 1) > length * (used + 1)
            if (
                space
                and seen
                and used < len(line_ends)
                and (is_due or left <= len(line_ends) - used)
            ):
                space, used = line_ends[used], used + 1
            left, seen = left - 1, seen + len(word)
            return f"{space}{word}"

        return serialise(
            pieces, lambda text: re.sub(r"(?<!\s)(\s*+)(\S++)", wrap, self.escape(text))
        )


SUBRIP = CueSyntax(
    re.compile(rf"{TAG}|(?P<point>\{{(?:\\|\w:)[^{{}}]*+\}})|[♪♫]+|\\[Nnh]|\n"),
    str,
    partial(_PLAYER_MARKUP.sub, lambda match: _LOOK_ALIKES[match[0]]),
)
WEBVTT = CueSyntax(
    re.compile(r"(?P<point><\d[\d:.]++>)|<(?P<end>/?)(?P<name>[a-z]++)[^<>]*+>|[♪♫]+"),
    html.unescape,
    partial(html.escape, quote=False),
)


def share_out(text: str, sizes: Sequence[int]) -> list[str]:
    """Cut a text between words, in proportion to `sizes`. With too few, each share has all."""
    words = text.split()
    if len(words) < len(sizes):
        return [text] * len(sizes)
    ends, cuts = list(accumulate(map(len, words))), [0]
    for left, size in zip(range(len(sizes) - 1, 0, -1), accumulate(sizes), strict=False):
        goal = ends[-1] * size / sum(sizes)
        places = range(cuts[-1] + 1, len(words) - left + 1)
        cuts.append(min((abs(ends[at - 1] - goal), at) for at in places)[1])
    return [" ".join(words[start:stop]) for start, stop in pairwise([*cuts, len(words)])]


def _tag(match: re.Match[str]) -> Tag:
    if match["name"]:
        return Tag(Role.CLOSE if match["end"] else Role.OPEN, match[0], match["name"].lower())
    is_time = match[0].startswith("<")  # WebVTT's times within a cue must rise
    return Tag(Role.POINT if match["point"] else Role.BREAK, match[0], ordered=is_time)
