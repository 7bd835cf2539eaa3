"""Sentence boundaries in tokenised text.

The tokeniser leaves an abbreviation or a decimal number whole, so a full stop that stands alone
is the end of a sentence unless a small letter follows.
"""

import regex

from anubad_corpora import languages
from anubad_corpora.normalise import GLUE


def boundary_pattern(language: str) -> regex.Pattern[str]:
    """Match the space after a sentence's last token."""
    code = languages.base(language)
    # Beside the danda, a dot marks only an abbreviation.
    stop = "" if code in languages.DANDA else r"|\."
    if code in languages.ORDINAL_WITH_STOP:
        stop = r"|\.(?<!\b\d\d? \.)"
    end = rf"(?:{GLUE}?[?!।॥。？！؟]+{stop})"
    closer = rf"(?:{GLUE}[\"'’”»“«]+|[)\]」』]+)"
    return regex.compile(rf" {end}(?: {closer})*+\K (?![{GLUE}?!.,;:।])")


def split_sentences(tokens: str, boundary: regex.Pattern[str]) -> list[str]:
    sentences = []
    start = 0
    for space in boundary.finditer(tokens):
        if not tokens[space.end()].islower():
            sentences.append(tokens[start : space.start()])
            start = space.end()
    return [*sentences, tokens[start:]]
