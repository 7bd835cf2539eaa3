"""What every format's reader takes and yields: the user's options, and sentence pairs."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.scripts import side_of_most

SAMPLE = 200  # the rows that decide how the rest of a file is read


class ReadOptions(NamedTuple):
    """What the user says about files that do not state their encoding or their columns."""

    encoding: str | None = None
    columns: tuple[str, str] | None = None  # source and target: headings, letters or numbers
    # Whether two columns that nothing tells apart may be taken as source, then target.
    in_order: bool = True


class SentencePair(NamedTuple):
    """A sentence pair as it was read, with its place in the file."""

    source: str
    target: str
    line: int  # from 1: a sheet's row, or a compiled catalog's message
    document: str | None = None  # shared by consecutive sentences of one text
    origin: str | None = None  # its domain or provenance
    sheet: str | None = None
    context: str = ""  # a catalog's msgctxt, which tells apart the meanings of one message

    def swapped(self) -> "SentencePair":
        """The same pair in the other direction."""
        return SentencePair(self.target, self.source, *self[2:])


class OtherLanguagesError(AnubadError):
    """The file is sound, but it does not hold this pair. A folder may well have such files."""

    def __init__(self, name: str, found: Iterable[str], pair: Pair) -> None:
        super().__init__(f"{name} holds {', '.join(sorted(found)[:10])}, not {pair}")


def orient_by_script(
    entries: Iterator[SentencePair], pair: Pair, swap: bool = False
) -> Iterator[SentencePair]:
    """Put the source first. `swap` decides where the scripts do not."""
    sample = list(islice(entries, SAMPLE))
    first = side_of_most((entry.source for entry in sample), pair)
    second = side_of_most((entry.target for entry in sample), pair)
    if {first, second} == {0, 1}:
        swap = first == 1
    entries = chain(sample, entries)
    return map(SentencePair.swapped, entries) if swap else entries
