"""Splitting passages into sentences, each of which is a row of the page."""

from collections.abc import Iterable
from itertools import pairwise

from anubad.server import limits
from anubad.translation.icu import parse_choices
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError


def split_passages(translator: Translator, passages: Iterable[str]) -> list[list[str]]:
    """Each passage's sentences. More than the page can take are refused before all are split."""
    split, count = [], 0
    for passage in passages:
        split.append(sentences := _split(translator, passage))
        if (count := count + len(sentences)) > limits.ROWS:
            raise AnubadError(f"there are over {limits.ROWS:,} sentences; review them in parts")
        if long := [one for one in sentences if len(one) > limits.TRACED_CHARACTERS]:
            raise AnubadError(
                f"the sentence that starts '{long[0][:40]}' has over "
                f"{limits.TRACED_CHARACTERS:,} characters; break it into lines"
            )
    return split


def _split(translator: Translator, passage: str) -> list[str]:
    """Sentences that together hold all of a passage but the spaces between them.

    An ICU message stays whole. Corrections play no part, so confirming never changes the rows.
    """
    starts = []
    if not parse_choices(passage):
        preprocessor = translator.steps[0].preprocessor
        line = preprocessor.read(passage, None)
        if len(line.sentences) > 1:
            starts = [spans[0][0] for spans in preprocessor.token_spans(line)[1:]]
    parts = (passage[start:stop].strip() for start, stop in pairwise([0, *starts, len(passage)]))
    return list(filter(None, parts))
