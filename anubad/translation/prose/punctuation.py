"""Punctuation in an engine's output: no stop or apostrophe of its own, and marks in pairs.

Engines treat a quotation mark as a word, so they lose it, repeat it or move it past its partner.
Where that happened, the source's marks are put around the words that translate what they enclosed.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.engine import AlignedWord, Segment
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE

_FAMILIES = {"()": "(", "[]": "[", "（）": "(", '"“”„«»「」『』': '"', "'‘’": "'"}
_FAMILY = {mark: family for marks, family in _FAMILIES.items() for mark in marks}
_OPENS = {**dict.fromkeys("([（„「『", True), **dict.fromkeys(")]）」』", False)}
_ANY_MARK = re.compile(rf"[{re.escape(''.join(_FAMILY))}](?<![^ {GLUE}].)(?![^ {GLUE}])")
_ELIDED = re.compile(r"[cdjlmnst]|\w*qu|\w+ll|un|po", re.IGNORECASE)
_STOPS = (".", "।")
_INNER_STOP = re.compile(rf"[.।](?<![^ {GLUE}].){GLUE}? ")
_STRAY_POSSESSIVE = re.compile(r"(?:^|[,.;:(] |'s )'s(?!\S)")


class Enclosure(NamedTuple):
    """A pair of marks, by token position. A sentence may hold only one of the two."""

    family: str
    opener: int | None
    closer: int | None


def without_strays(source: str, output: str, language: str) -> list[int] | None:
    """The positions of the output's tokens but for stops and "'s" of its own; None if all."""
    if not (_INNER_STOP.search(output) or ("'s" in output and _STRAY_POSSESSIVE.search(output))):
        return None
    tokens, allowed = output.split(" "), len(_inner_stops(source.split(" "), ""))
    stops = _inner_stops(tokens, language)
    points = {at for at in stops if tokens[at][-1] == GLUE and tokens[at + 1][0].isdigit()}
    stray = points | set([at for at in stops if at not in points][allowed:])
    for at, token in enumerate(tokens):
        if token == "'s" and (at == 0 or tokens[at - 1] in (*",.;:(", "'s")):
            stray.add(at)
    return [at for at in range(len(tokens)) if at not in stray] if stray else None


def _inner_stops(tokens: Sequence[str], language: str) -> list[int]:
    """The stops that words follow. One before a closing mark ends what that encloses."""
    found, goes_on = [], False
    for at, token in reversed(list(enumerate(tokens))):
        if token.strip(GLUE) not in _STOPS:
            goes_on = any(map(str.isalnum, token)) or token in (",", ";", "(") or token[-1] == GLUE
        elif goes_on and not (at and _takes_stop(tokens[at - 1], language)):
            found.append(at)
    return found[::-1]


def _takes_stop(word: str, language: str) -> bool:
    """Whether a full stop after the word is part of its spelling."""
    if word.isdigit():
        return language in languages.ORDINAL_WITH_STOP
    return word in languages.abbreviations(language) or word == "No"


def enclosures(text: str, language: str) -> list[Enclosure]:
    """The paired marks of a tokenised sentence, outer ones first."""
    if not _ANY_MARK.search(text):
        return []
    tokens, found = text.split(" "), list[Enclosure]()
    waiting: dict[str, list[int]] = {}  # for each family, its open entries of `found`
    for at, token in enumerate(tokens):
        if family := _FAMILY.get(token.strip(GLUE)):
            is_open = waiting.setdefault(family, [])
            if family == "'" and at and _elides(tokens, at, language):
                continue
            if _opens(token, bool(is_open), at):
                is_open.append(len(found))
                found.append(Enclosure(family, at, None))
            elif is_open:
                entry = is_open.pop()
                found[entry] = found[entry]._replace(closer=at)
            elif not (family == "'" and at and _ends_in_apostrophe(tokens[at - 1], language)):
                found.append(Enclosure(family, None, at))
    return sorted(found, key=lambda pair: -1 if pair.opener is None else pair.opener)


def _opens(token: str, is_open: bool, at: int) -> bool:
    mark = token.strip(GLUE)
    if mark in _OPENS:
        return _OPENS[mark]
    if (token[0] == GLUE) != (token[-1] == GLUE):  # it leans on what it encloses
        return token[-1] == GLUE
    return not is_open and (at == 0 or mark not in "»”’")


def _elides(tokens: Sequence[str], at: int, language: str) -> bool:
    """Whether a mark is the apostrophe of "l’ eau" or "don’ t", typed with a space after it."""
    if tokens[at][0] != GLUE:
        return False
    if language in languages.ELIDING:
        return bool(_ELIDED.fullmatch(tokens[at - 1]))
    return language == "en" and "".join(tokens[at + 1 : at + 2]).lower() in ("s", "t", "ll", "ve")


def _ends_in_apostrophe(word: str, language: str) -> bool:
    """Whether the language's spelling can put an apostrophe after this word."""
    if language == "as":  # it marks a vowel, so it follows a bare letter: ভিডিঅ’
        return word[-1] == "অ" or (len(word) < 4 and unicodedata.category(word[-1]) == "Lo")
    if language in ("de", "en"):
        return word.endswith(("s", "x", "z", "in"))
    return language not in languages.DANDA | languages.UNSPACED  # we know too little to delete it


def are_paired(wanted: Sequence[Enclosure], output: str, language: str) -> bool:
    """Whether the output has the source's marks. One style of quotes will do for another."""
    found = enclosures(output, language)
    tokens = output.split(" ") if found else []
    for _, opener, closer in found:
        if opener is not None and closer is not None:
            is_straight = [tokens[at].strip(GLUE) in "\"'" for at in (opener, closer)]
            if closer == opener + 1 or is_straight[0] != is_straight[1]:
                return False
    if not wanted:  # a whole pair of its own may be the target's way to set off speech or a name
        return all(None not in pair for pair in found)
    return _shapes(found) == _shapes(wanted)


def _shapes(pairs: Sequence[Enclosure]) -> list[tuple[str, bool, bool]]:
    return sorted((f.replace("'", '"'), a is None, b is None) for f, a, b in pairs)


def with_marks(
    source: str, wanted: Sequence[Enclosure], words: Sequence[AlignedWord], language: str
) -> list[AlignedWord]:
    """The output's words with the source's marks in place of their own."""
    tokens = source.split(" ")
    own = enclosures(" ".join(word.text for word in words), language)
    dropped = {at for _, *places in own for at in places}
    result = [word for at, word in enumerate(words) if at not in dropped]
    for _, opener, closer in wanted:
        inside = range(
            0 if opener is None else opener + 1, len(tokens) if closer is None else closer
        )
        start, stop = best_run(result, range(inside.start - 1, inside.stop + 1))
        if start == stop and None not in (opener, closer):  # all that they enclosed was dropped
            lost = [at for at in inside if tokens[at].isalpha()]
            result[start:stop] = [copied(tokens[at], at) for at in lost]
            stop += len(lost)
        if closer is not None:
            stop = len(result) if closer == len(tokens) - 1 else stop
            result.insert(stop, _mark(tokens[closer], closer, opens=False))
        if opener is not None:
            result.insert(start if opener else 0, _mark(tokens[opener], opener, opens=True))
    return result


def best_run(words: Sequence[AlignedWord], inside: range) -> tuple[int, int]:
    """The run with most words from `inside` and fewest from elsewhere (Kadane's algorithm).

    It crosses no mark that is already placed, so pairs nest.
    """
    end = len(words) - (bool(words) and not any(map(str.isalnum, words[-1].text)))
    best, run, total, start = 0.0, (end, end), 0.0, 0
    for at, word in enumerate(words):
        sources = word.links or word.segment.tokens
        if word.text.strip(GLUE) in _FAMILY and word.segment.origin == "copied":
            total = -1
        elif sources:
            total += 2 * sum(source in inside for source in sources) / len(sources) - 1
        if total <= 0:
            total, start = 0, at + 1
        elif total > best:
            best, run = total, (start, at + 1)
    return run


def _mark(token: str, source: int, opens: bool) -> AlignedWord:
    """A source mark, glued only to what it encloses, since its other neighbour has changed."""
    text = token.strip(GLUE)
    if text not in "()[]" and GLUE in token:
        text = text + GLUE if opens else GLUE + text
    return copied(text, source)


def copied(text: str, source: int) -> AlignedWord:
    """A word of output that is the source's token at that position."""
    return AlignedWord(text, [source], Segment([source], "copied"))
