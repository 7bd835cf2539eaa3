"""The table that `anubad corpus align` writes: source, target, score and document.

People check it in a spreadsheet, which would run a cell such as "=1+1" or "- Yes" as a formula, and
take a leading quotation mark for quoting. Such text is written after an apostrophe, which is
removed again when a table with these headings is read as a corpus.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from anubad_corpora.text.languages import Pair

_HEADINGS = ["score", "document"]  # after the languages, which make it serve either direction
# A spreadsheet may also split a row at commas and semicolons. Text that already has apostrophes
# at such a place gets one more, so that removing one always restores it.
_PLACE = r"""(?:^{0}(?='*+[=+@"-])|(?<=[,;]){0}(?='*+"*+(?:[=@]|[+-]\S)))"""
_UNGUARDED, _GUARD = re.compile(_PLACE.format("")), re.compile(_PLACE.format("'"))


class AlignedPair(NamedTuple):
    """One or more sentences of a document, and their translation."""

    source: str
    target: str
    score: float  # from 0 to 1
    document: str


def table_lines(pairs: Iterable[AlignedPair], languages: Pair) -> Iterator[str]:
    """The lines of the TSV file."""
    yield "\t".join([*languages, *_HEADINGS])
    for source, target, score, document in pairs:
        yield "\t".join([_guarded(source), _guarded(target), f"{score:.3f}", _guarded(document)])


def is_guarded(headings: Sequence[str]) -> bool:
    """Whether a table with these headings is one that `table_lines` wrote."""
    return set(_HEADINGS) <= set(map(str.lower, headings))


def unguarded(cell: str) -> str:
    """A cell's text, without the apostrophes that `table_lines` added."""
    return _GUARD.sub("", cell) if "'" in cell else cell


def _guarded(text: str) -> str:
    return _UNGUARDED.sub("'", " ".join(text.split()))
