"""Normalisation: one form for text that people type in several ways."""

import re
import unicodedata

import regex

from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed

GLUE = "￭"  # reserved by the tokeniser, so it is normalised to its look-alike

_GENERAL = {
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " "),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"), ""),
    ord(GLUE): "■",
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},  # ﬁ, ﬂ
}
_ASSAMESE = {
    **_GENERAL,
    ord("র"): "ৰ",  # the Bengali letter, from Bengali keyboards
    ord("৷"): "।",  # a currency numerator that looks like the danda
    **{ord("০") + digit: str(digit) for digit in range(10)},
}
# One quick search spares most words all the rules but NFC.
_UNUSUAL = re.compile(f"[{re.escape(''.join(map(chr, _ASSAMESE)))}'’‘ʼ\u200c\u200d]|অা")
_JOINER = regex.compile(
    r"(?<=\p{Bengali})[\u200c\u200d]+|(?<!\p{Emoji}\ufe0f?)[\u200c\u200d]+(?!\p{Arabic})"
)
_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])['’‘ʼ](?=[\p{L}\p{M}])")
_PIPE_AS_DANDA = regex.compile(r"\|(?=\s|$)(?<=\p{Bengali}\|)")
_SPACED_PIPE_AS_DANDA = regex.compile(r"\|(?=\s|$)(?<=\p{Bengali} *\|)")


def normalise_line(line: str, language: str) -> str:
    """Apply the rules that need to see past a space."""
    if "|" in line and languages.base(language) == "as":
        # Between spaces a pipe parts the items of a menu, unless one also ends the line.
        pipe = _SPACED_PIPE_AS_DANDA if line.rstrip().endswith("|") else _PIPE_AS_DANDA
        return pipe.sub("।", line)
    return line


def normalise(text: str, language: str) -> str:
    """Apply the rules that hold within a run of non-spaces."""
    if not _UNUSUAL.search(text):
        return composed(text)
    if languages.base(language) != "as":
        return _APOSTROPHE.sub("'", composed(text.translate(_GENERAL)))
    if text == "ড০":  # "Dr", with a zero typed for the mark of abbreviation
        return "ড."
    text = text.translate(_ASSAMESE).replace("ত্\u200d", "ৎ").replace("অা", "আ")
    if "\u200c" in text or "\u200d" in text:
        text = _JOINER.sub("", text)
    return _APOSTROPHE.sub("’", composed(text))
