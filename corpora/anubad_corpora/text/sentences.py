"""Sentence boundaries in tokenised text.

The tokeniser leaves an abbreviation or a decimal number whole, so a full stop that stands alone
is the end of a sentence unless a small letter follows.
"""

import re

import regex

from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE

_STOPS = "?!।॥。？！؟"
# Most lines are one sentence, and this test is several times quicker than a boundary's.
_MAY_GO_ON = re.compile(rf"[{_STOPS}.;] .")
# After "etc." or "U.S.", only a word that is never part of a name shows a new sentence.
_OPENER = "A|An|The|This|That|These|There|Then|It|He|She|We|They|You|But|If|In"


def boundary_pattern(language: str) -> regex.Pattern[str]:
    """A pattern for the space after a sentence's last token."""
    code = languages.base(language)
    ends = [rf"{GLUE}?[{_STOPS}]+"]
    if code in languages.ORDINAL_WITH_STOP:
        ends.append(r"\.(?<!\b\d\d? \.)")
    elif code not in languages.DANDA:  # beside the danda, a dot marks only an abbreviation
        ends.append(r"\.(?!(?<=\b(?:Nos?|no|Art|p) \.) \d)")
    if code == "en":
        ends.append(rf"(?:etc\.|(?:[A-Za-z]\.){{2,}})(?<!e\.g\.|i\.e\.)(?= (?:{_OPENER}) )")
    elif code == "el":
        ends.append(";")  # its question mark
    spaced_quote = "»" if code == "fr" else ""
    closer = rf"(?:{GLUE}[\"'’”»“«]+|[)\]」』{spaced_quote}]+)"
    return regex.compile(rf" (?:{'|'.join(ends)})(?: {closer})*+\K (?![{GLUE}?!.,;:।])")


def split_sentences(tokens: str, boundary: regex.Pattern[str]) -> list[str]:
    """Cut a tokenised line into sentences, by the `boundary_pattern` of its language."""
    if not _MAY_GO_ON.search(tokens):
        return [tokens]
    sentences = []
    start = 0
    for space in boundary.finditer(tokens):
        if not tokens[space.end()].islower():
            sentences.append(tokens[start : space.start()])
            start = space.end()
    return [*sentences, tokens[start:]]
