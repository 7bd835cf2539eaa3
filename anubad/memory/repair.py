"""Repairing a match whose source differs only in numbers, placeholders, a bullet, letter case,
its accelerator, its style of quotes or its final mark. Its translation is changed to suit:

    Call 108 for help.  ->  Rufen Sie 108 an.
    • Call 102 for help ->  • Rufen Sie 102 an

Wherever it is unclear what to change there is no repair, and the engine translates.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anubad.memory.words import (
    FINAL_MARKS,
    NUMBER,
    ORDERED,
    Word,
    bullet_of,
    fold_quote,
    split_words,
)
from anubad.offsets import Edit, Rewrite
from anubad_corpora.text import languages, truecase
from anubad_corpora.text.accelerators import (
    BRACKETED,
    find_accelerator,
    mark_accelerator,
    strip_translation,
)
from anubad_corpora.text.normalise import normalise
from anubad_corpora.text.processor import TextProcessor

_WIDE_MARKS = str.maketrans(".!?:", "。！？：")
_NARROW_MARKS = str.maketrans(dict(zip("。！？：।…", [*".!?:.", "..."], strict=True)))
_FIRST_LETTERS = re.compile(r"""[\s"'“‘«„(\[¿¡_&~]*([^\W\d_][\w&~]*)""")


class _Parts(NamedTuple):
    """A source, taken apart."""

    bullet: str
    words: list[Word]
    final: str
    accelerator: str  # its mark and letter
    in_capitals: bool


class _UnclearError(Exception):
    """The sources differ in some other way, or the translation does not show what to change."""


def digits_of(number: str) -> str:
    """A number's digits as 0 to 9, which 2.5 shares with 2,5 and with ২.৫."""
    return "".join(str(int(digit)) for digit in number if digit.isdecimal())


@dataclass(frozen=True)
class Repairer:
    """Repairs the matches of one language pair."""

    source: TextProcessor
    target: TextProcessor

    def repair(self, text: str, source: str, target: str) -> str | None:
        """The translation of `text`, given that `source` is translated as `target`."""
        new, old = self._parts(text), self._parts(source)
        letters = sum(len(word.text) for word in old.words if word.text[0].isalpha())
        if len(new.words) != len(old.words) or letters < 2:  # "5" or "Y" alone may mean anything
            return None
        target = target.strip()
        try:
            bullet = bullet_of(target) if old.bullet else ""
            if old.bullet and not bullet and old.bullet != new.bullet:
                raise _UnclearError
            target = self._with_variables(target[len(bullet) :], old.words, new.words)
            target = self._with_case(target, old, new)
            target = self._with_final(target, old, new)
        except _UnclearError:
            return None
        target = _with_accelerator(target, old.accelerator, new.accelerator)
        return (bullet if old.bullet == new.bullet else new.bullet) + target

    def _parts(self, text: str) -> _Parts:
        bullet = bullet_of(text := text.strip())
        text, key = text[len(bullet) :], ""
        if found := find_accelerator(text, lambda word: self.source.is_word(word.lower())):
            text, key = text[: found.start] + text[found.stop :], found.key
        text = " ".join(normalise(chunk, self.source.language) for chunk in text.split())
        body, final = _split_final(text)
        words = split_words(body)
        letters = "".join(word.text for word in words if not word.kind)
        return _Parts(bullet, words, final.replace(" ", ""), key, letters.isupper())

    def _with_variables(self, target: str, old: list[Word], new: list[Word]) -> str:
        """The translation with the new numbers and placeholders."""
        becomes: dict[str, list[tuple[Word, Word]]] = {}
        for before, after, following in zip(old, new, [*old[1:], None], strict=True):
            if before.kind and after.kind:
                becomes.setdefault(_value(before), []).append((before, after))
                is_ordinal = following and following.text in ("st", "nd", "rd", "th")
                if is_ordinal and before.text != after.text:  # its ending may depend on its value
                    raise _UnclearError
            elif fold_quote(before.text).casefold() != fold_quote(after.text).casefold():
                raise _UnclearError
        if all(a.text == b.text for changes in becomes.values() for a, b in changes):
            return target
        found, edits, placed = [word for word in split_words(target) if word.kind], [], []
        for value, changes in becomes.items():
            places = [word for word in found if _value(word) == value]
            is_changed = any(before.text != after.text for before, after in changes)
            # Placeholders that take their values in turn keep their order in any translation.
            is_split = len({after.text for _, after in changes}) > 1
            if is_changed and (
                len(places) != len(changes) or (is_split and places[0].kind != ORDERED)
            ):
                raise _UnclearError
            for place, (before, after) in zip(places, changes, strict=False):
                placed += [(place.start, after.start)] * (after.kind == ORDERED)
                if before.text != after.text:
                    edits.append(Edit(place.start, place.stop, _written_as(place, before, after)))
        order = [start for _, start in sorted(placed)]
        if order != [word.start for word in new if word.kind == ORDERED]:
            raise _UnclearError
        return Rewrite(target, edits).text

    def _with_case(self, target: str, old: _Parts, new: _Parts) -> str:
        """Case is style at the start of a text or all through it. Elsewhere it may be meaning."""
        language = languages.base(self.target.language)
        pairs = [
            (before.text, after.text)
            for before, after in zip(old.words, new.words, strict=True)
            if before.text[0].isalpha() and not before.kind
        ]
        changed = [(before, after) for before, after in pairs if before != after]
        if not changed:
            return target
        if new.in_capitals and (len(pairs) > 1 or len(pairs[0][0]) > 3):  # or else an acronym
            plain = (word for word in split_words(target) if not word.kind)
            edits = (Edit(w.start, w.stop, truecase.upper(w.text, language)) for w in plain)
            return Rewrite(target, edits).text
        if any(before[1:] != after[1:] for before, after in changed):  # US, us; mL, ml
            raise _UnclearError
        if inner := [(before, after) for before, after in pairs[1:] if before != after]:
            is_title = any(
                all(word[0].isupper() for word in side if len(word) > 4)
                for side in zip(*pairs, strict=True)
            )
            if not is_title or any(len(word) < 3 and word in target.split() for word, _ in inner):
                raise _UnclearError
        if any(len(word) == 1 and word.lower() != "a" for word, _ in changed):  # -v, -V
            raise _UnclearError
        before, after = pairs[0]
        return target if before == after else self._with_initial(target, after[0].isupper())

    def _with_initial(self, target: str, is_capital: bool) -> str:
        if not (first := _FIRST_LETTERS.match(target)):
            return target
        language, word = languages.base(self.target.language), re.sub("[_&~]", "", first[1])
        changed = truecase.capitalise(word, language) if is_capital else self.target.truecase(word)
        return target[: first.start(1)] + changed[0] + target[first.start(1) + 1 :]

    def _with_final(self, target: str, old: _Parts, new: _Parts) -> str:
        before, after = (parts.final.translate(_NARROW_MARKS) for parts in (old, new))
        if before == after:
            return target
        language = languages.base(self.target.language)
        body, final = _split_final(target)
        is_inverted = language == "es" and any((m in before) != (m in after) for m in "?!")  # ¿ ¡
        last = body.rpartition(" ")[2]
        is_abbreviated = final == "." and (not before or last in languages.abbreviations(language))
        if is_inverted or is_abbreviated or not body:
            raise _UnclearError
        after = "…" if new.final == "…" else after
        if after == "." and language in languages.DANDA:
            after = "।"
        elif len(after) == 1 and language in languages.UNSPACED:
            after = after.translate(_WIDE_MARKS)
        return body + " " * (language == "fr" and after in ("!", "?", ":")) + after


def _split_final(text: str) -> tuple[str, str]:
    body = text.rstrip(FINAL_MARKS + " \u00a0\u202f")
    return body, text[len(body) :]


def _value(variable: Word) -> str:
    return digits_of(variable.text) if variable.kind == NUMBER else variable.text


def _written_as(place: Word, before: Word, after: Word) -> str:
    """A new number in the digits and with the separators that the translator gave the old one."""
    if not before.kind == after.kind == NUMBER:
        return after.text
    zero = ord(place.text[0]) - int(place.text[0])
    marks = dict(zip(_separators(before.text), _separators(place.text), strict=False))
    if swapped := {mark: to for mark, to in marks.items() if {mark, to} == {".", ","}}:
        marks = {to: mark for mark, to in swapped.items()} | marks
    return "".join(chr(zero + int(c)) if c.isdecimal() else marks.get(c, c) for c in after.text)


def _separators(number: str) -> Sequence[str]:
    return [character for character in number if not character.isdecimal()]


def _with_accelerator(target: str, old: str, new: str) -> str:
    """The translator's choice of letter stays, unless it only repeats the source's."""
    if old == new or (old[:1] == new[:1] and not BRACKETED.search(target)):
        return target
    if old:
        target = strip_translation(target, old)
    at, mark = mark_accelerator(target, new) if new else (0, "")
    return target[:at] + mark + target[at:]
