"""Menu accelerators: the mark before a label's keyboard letter, as in `_File` or `E&xit`.

GTK marks it with `_`, Qt and Windows with `&`, LibreOffice with `~`. A translation that lacks
the letter marks another, or in a script other than Latin shows it in brackets: `ফাইল (_F)`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import regex

LONGEST_LABEL = 200  # characters
BRACKETED = re.compile(r" ?\(([_&~][A-Za-z0-9])\)")

_MARK = re.compile(r"_|(?:&(?!\w+;)|~)(?=[^\W\d_])")  # &amp; is an entity
# A tilde is "about" before a number, and before any small word of a whole sentence.
_NUMBER_WORDS = "a|half|one|two|three|four|five|six|seven|eight|nine|ten|twelve|"
_NUMBER_WORDS += r"(?:twen|thir|four|for|fif|six|seven|eigh|nine)t(?:een|y)"
_ABOUT = re.compile(rf"(?<!\w)~(?:(?:{_NUMBER_WORDS}) |(?<= ~)[a-z].*(?<!\.)[.!?]$)")
_ANY_MARK = re.compile("[_&~]")
_HEAD = re.compile(r"(?<![\w/\\.=@])[^\W_]*$")
_TAIL = re.compile(r"[^\W_]+(?![\w=/]|\.\w|\((?!s\)))")  # not of a function: in_tr(x)


class Accelerator(NamedTuple):
    """Where a label has its accelerator, and which key that is."""

    start: int  # the characters to remove
    stop: int
    key: str  # the mark and its letter


def find_accelerator(
    label: str, is_word: Callable[[str], bool] = str.isspace
) -> Accelerator | None:
    """The label's accelerator. It has one at most, so `_emphasis_` and `a_long_name` have none.

    Only `is_word` can tell `rec_urs` from `user_id`; by default both are left alone.
    """
    if len(label) > LONGEST_LABEL:
        return None
    if bracketed := BRACKETED.search(label):
        return Accelerator(*bracketed.span(), bracketed[1])
    marks = [mark.start() for mark in _MARK.finditer(label)]
    if len(marks) != 1 or _ABOUT.match(label, marks[0]):
        return None
    at = marks[0]
    head, tail = _HEAD.search(label, 0, at), _TAIL.match(label, at + 1)
    if head and tail and (not head[0] or _is_split_word(head[0], label[at], tail[0], is_word)):
        return Accelerator(at, at + 1, label[at : at + 2])
    return None


def strip_accelerators(source: str, target: str) -> tuple[str, str]:
    """A training pair without its accelerators, since the engines are never shown one.

    Where one side's mark is in doubt, the other side can decide: `a_s` beside `(_S)`.
    """
    if not _ANY_MARK.search(source):
        return source, target
    found = find_accelerator(source)
    if not found and (bracketed := BRACKETED.search(target)):
        found = _only_mark(source, bracketed[1])
    if not found:
        return source, target
    return _without(source, found), strip_translation(target, found.key)


def strip_translation(translation: str, key: str) -> str:
    """A translation without its accelerator.

    Its source had the accelerator `key`, so a lone mark of that kind can be nothing else.
    """
    return _without(translation, find_accelerator(translation) or _only_mark(translation, key[0]))


def mark_accelerator(label: str, key: str) -> tuple[int, str]:
    """Where to insert what, so that a translated label has a key: the same one, if it can."""
    mark, letter = key[0], re.escape(key[1])
    places = [rf"\b{letter}", letter]
    if 2 * len(regex.findall(r"(?=\p{L})\p{Latin}", label)) > sum(map(str.isalpha, label)):
        places += [r"\b[a-z]", "[a-z]"]  # one that every Latin keyboard has
    for pattern in places:
        if place := re.search(pattern, label, re.IGNORECASE):
            return place.start(), mark
    return len(label.rstrip(" .:…")), f" ({key})"


def _only_mark(label: str, start: str) -> Accelerator | None:
    """The label's mark, if it has just one and that begins with `start` in either case."""
    marks = [mark.start() for mark in _MARK.finditer(label)]
    if len(label) > LONGEST_LABEL or len(marks) != 1:
        return None
    if not label[marks[0] :].lower().startswith(start.lower()):
        return None
    return Accelerator(marks[0], marks[0] + 1, label[marks[0] : marks[0] + 2])


def _without(label: str, found: Accelerator | None) -> str:
    return label[: found.start] + label[found.stop :] if found else label


def _is_split_word(head: str, mark: str, tail: str, is_word: Callable[[str], bool]) -> bool:
    """Whether a mark stands inside one word, as in `E&xit`, and not between two."""
    if head.istitle() and tail.islower():
        return True
    if mark != "_" and not tail.islower():  # AT&T
        return False
    is_compound = all(len(half) > 2 and is_word(half) for half in (head, tail))  # user_name
    return is_word(head + tail) and not is_compound
