"""What a document must say about its language, so that it is shaped, set and checked properly.

Office programs keep a font, a size, a weight and a language for each of three classes of script.
Assamese is a complex script, and ignores what an English document says about its Latin text.
"""

import re
from functools import cache
from typing import Literal, NamedTuple

from anubad_corpora.text.languages import base, scripts

_RIGHT_TO_LEFT = {"Arabic", "Hebrew", "Nko", "Syriac", "Thaana"}
_INDIC = {
    *("Bengali", "Devanagari", "Gujarati", "Gurmukhi", "Kannada", "Malayalam", "Meetei_Mayek"),
    *("Ol_Chiki", "Oriya", "Sinhala", "Tamil", "Telugu"),
}
_COMPLEX = {*_RIGHT_TO_LEFT, *_INDIC, "Khmer", "Lao", "Myanmar", "Thai", "Tibetan"}
_ASIAN = {"Han", "Hangul", "Hiragana", "Katakana"}
_INDIC_FONT = "Nirmala UI"  # comes with Windows and Office; other systems substitute their own
# Programs fill in these as the font for complex scripts, though they have no Indic letters.
_DEFAULT_FONTS = re.compile(r"Arial|Times|Calibri|Cambria|Tahoma|Lucida|Courier|Aptos|\+|$")


class WritingSystem(NamedTuple):
    """A language as office programs classify it."""

    language: str
    region: str
    script_class: Literal["latin", "asian", "complex"]
    is_right_to_left: bool
    is_indic: bool

    @property
    def tag(self) -> str:
        """The language with its region, without which Word does not know it: as-IN."""
        return f"{self.language}-{self.region}" if self.region else self.language

    def font(self, chosen: str, latin: str) -> str | None:
        """The font to put in place of the one `chosen` for complex scripts, unless that will do."""
        is_unfit = chosen == latin or _DEFAULT_FONTS.match(chosen)
        return _INDIC_FONT if self.is_indic and is_unfit else None


def is_right_to_left(language: str) -> bool:
    """Whether the language's usual script runs from right to left."""
    return bool(_RIGHT_TO_LEFT.intersection(scripts(language)[:1]))


@cache
def writing_system(language: str) -> WritingSystem:
    """The writing system of a language such as `as` or `pt_BR`."""
    from babel.core import get_global  # only here, since its data takes long to load

    code, script = base(language), next(iter(scripts(language)), "")
    subtags = f"{language}_{get_global('likely_subtags').get(code, '')}".split("_")
    return WritingSystem(
        code,
        next((tag for tag in subtags if len(tag) == 2 and tag.isupper()), ""),
        "complex" if script in _COMPLEX else "asian" if script in _ASIAN else "latin",
        is_right_to_left(language),
        script in _INDIC,
    )
