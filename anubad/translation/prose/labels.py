"""Recognising what names a thing but is no word: list markers, letter labels, codes, acronyms, and
runs in another script.
"""

import re
from collections.abc import Iterator, Sequence

import regex

from anubad.translation.prose import numerals
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.items import LABEL, LITERAL, Item, any_word
from anubad_corpora.core.engine import AlignedWord
from anubad_corpora.text import languages
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor
from anubad_corpora.text.scripts import scripts_differ

# After one of these, even "A" and "I" are labels.
_LABELLED = (
    "annex annexure appendix block category chapter class form grade group hepatitis level part "
    "phase plan schedule section stage type unit vitamin volume war"
)
LABELLED = frozenset(_LABELLED.split())

_LABEL = r"(?:\d{1,3}|[^\W\d_]|[ivx]{2,5}|[IVX]{2,5})"
_LIST_MARKER = re.compile(
    rf"\s*(?:[•◦▪‣●■]\s*|(?:\(?{_LABEL}\)|\[{_LABEL}\]|(?P<dotted>{_LABEL}(?:\.\d\d?)*)\.)\s+)(?=\S)"
)
_CODE = re.compile(
    r"(?<![\w/-])(?:"
    r"(?P<sign>(?:[Nn]o|NO|Nos)\. ?)(?P<numbered>[A-Z/-]{0,12}\d[A-Za-z\d]*+(?:[/-][A-Za-z\d]++)*+)"
    r"(?![.,:]\d)"
    r"|(?=[A-Z\d/-]{0,40}[A-Z])(?=[A-Za-z/-]{0,40}\d)[A-Z\d]++(?:/[A-Za-z\d-]++)++"  # EDN/45/2024
    r"|(?:\d{1,4}[A-Z]?)?(?:\((?:[a-zA-Z]|[ivx]{2,5})\)|(?<=[\d)])\(\d\d?\)){1,6}+(?!\w)"  # 3(a)
    r"|\[[A-Za-z ✓✔]\]|[A-Z]{1,2} & [A-Z]{1,2}\b)"
)
_MAY_HOLD_CODE = re.compile(r"[(\[/&]|[oOs]\. ?[A-Z\d]")
_CAPITALS = re.compile(r"[A-Z](?<![\w.'’][A-Z])(?:(?P<more>[A-Z]+s?)(?P<number>-\d+)?)?(?!\w|\.\w)")
_INITIALS = re.compile(r"(?<!\S)(?!I\.)[A-Z]\.(?: [A-Z]\.){0,4}(?= [A-Z][a-z])")
_WORD_BEFORE = re.compile(r"(\w+)[ -]$")
_WORD_AFTER = re.compile(r" (\w+)")
_ACCENTED_NAME = regex.compile(
    r"\b(?=\p{Lu})[A-Za-z]*+[^\P{Latin}A-Za-z\ufb00-\ufb06]\p{Latin}*+\b"
)
# Indian scripts letter a list with their consonants, which Unicode lays out alike in each block.
_INDIC_LETTERS = {
    block + 0x15 + at: letter
    for block in range(0x900, 0xB80, 0x80)
    for at, letter in enumerate("abcdefghijklmnopqrst")
}
_LONGEST_WORD = 30


def neighbours(line: str, start: int, stop: int) -> tuple[str, str]:
    """The words just before and after a span; empty where there is punctuation or nothing."""
    before = _WORD_BEFORE.search(line, max(start - _LONGEST_WORD, 0), start)
    after = _WORD_AFTER.match(line, stop)
    return before[1] if before else "", after[1] if after else ""


def beside_heads(words: Sequence[AlignedWord], labels: dict[str, int]) -> list[AlignedWord]:
    """The output with each label just behind the translation of the word that it followed.

    `labels` gives the source position of each one's mask token.
    """
    result = list(words)
    for token, source in labels.items():
        label = [word for word in result if word.text == token]
        others = [word for word in result if word.text != token]
        if heads := [at for at, word in enumerate(others) if source - 1 in word.links]:
            result = [*others[: heads[-1] + 1], *label, *others[heads[-1] + 1 :]]
    return result


class Labels:
    """Finds the labels in lines of one language."""

    def __init__(self, pair: Pair, source: TextProcessor, concordance: Concordance) -> None:
        self._processor, self._concordance = source, concordance
        self._source, self._target = map(languages.base, pair)
        self._scripts_differ = scripts_differ(pair)
        # English has no accents to learn a transliteration from.
        self._keeps_accented = self._source == "en" and self._scripts_differ
        self._letters = _INDIC_LETTERS if languages.scripts(pair.target) == ["Latin"] else {}
        own = "".join(rf"\p{{{script}}}" for script in languages.scripts(pair.source)) or r"\p{L}"
        self._is_latin = "Latin" in own
        self._own_letter = regex.compile(f"[{own}]")
        letter = rf"[^\P{{L}}{own}\p{{Common}}]"
        self._foreign_letter = regex.compile(letter)
        word = rf"{letter}(?:{letter}|[\p{{M}}\u200c\u200d])*+"
        self._foreign_run = regex.compile(rf"(?<!\w){word}(?:[,،'’-]? ?{word})*+(?!\w)")

    def list_marker(self, line: str) -> str:
        """The marker that opens an item of a list, with the spaces around it, or nothing."""
        match = _LIST_MARKER.match(line)
        if match and (label := match["dotted"]):
            if label.isdigit() and self._source in languages.ORDINAL_WITH_STOP:
                return ""
            word = line[match.end() :].split(None, 1)[0].rstrip(".,:;").lower()
            if label.isalpha() and len(label) == 1 and not self._processor.is_word(word):
                return ""  # an initial: A. Kumar
        return match[0].translate(self._letters) if match else ""

    def find(self, line: str) -> Iterator[Item]:
        """The line's labels. They may overlap, and then the first is the better."""
        for match in _CODE.finditer(line) if _MAY_HOLD_CODE.search(line) else ():
            sign = match["sign"] and numerals.NUMBER_SIGNS.get(self._target)
            text = f"{sign} {match['numbered']}" if sign else match[0]
            before = neighbours(line, *match.span())[0]
            is_label = before.lower() in LABELLED or (match["sign"] and before.istitle())
            yield Item(*match.span(), text, LABEL if is_label else LITERAL)
        if not (self._is_latin and line.isascii()):
            yield from self._foreign(line)
        for match in _CAPITALS.finditer(line):
            if not match["more"]:
                if self._is_letter_label(line, match.start()):
                    before = neighbours(line, *match.span())[0]
                    is_named = before.lower() in LABELLED or before.istitle()
                    yield Item(*match.span(), match[0], LABEL if is_named else LITERAL)
            elif names := self._concordance.names(acronym := match[0].partition("-")[0]):
                accepts = r"(?<!\S)" + any_word([acronym], names)
                yield Item(match.start(), match.end("more"), acronym, accepts=accepts)
            else:
                yield Item(*match.span(), match[0])
        for match in _INITIALS.finditer(line) if self._scripts_differ and ". " in line else ():
            if neighbours(line, *match.span())[0].lower() not in LABELLED:
                yield Item(*match.span(), match[0])

    def _foreign(self, line: str) -> Iterator[Item]:
        # A line wholly in another script is not quoting, and the model may have learned from such.
        runs = list(self._foreign_run.finditer(line)) if self._foreign_letter.search(line) else []
        for run in runs if runs and self._own_letter.search(line) else ():
            # One Latin word is often a loan that the corpus translates.
            if " " in run[0] or (len(run[0]) > 1 and not run[0].isascii()):
                yield Item(*run.span(), run[0])
        for name in _ACCENTED_NAME.finditer(line) if self._keeps_accented else ():
            if not self._concordance.count(name[0]):
                yield Item(*name.span(), name[0])

    def _is_letter_label(self, line: str, at: int) -> bool:
        """Whether a lone capital is a label, as in "vitamin A", and not a word or an initial."""
        letter, rest = line[at], line[at + 1 : at + 3]
        before, after = (word.lower() for word in neighbours(line, at, at + 1))
        if not before or rest[:1] in ("'", "’", "-") or (rest == ". " and before not in LABELLED):
            return False
        if self._source == "en" and letter in "IO":
            is_named = line[at - 1 - len(before)].isupper() or not after
            return before in LABELLED and is_named
        small, count = letter.lower(), self._concordance.count
        if before in LABELLED or not after or not self._concordance.is_common(small):
            return True
        return not (count(f"{before} {small}") or count(f"{small} {after}") > 1)
