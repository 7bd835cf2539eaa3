"""What every reader is told, and what it yields."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.scripts import side_of_most

SAMPLE = 200  # the rows that decide how the rest of a file is read


class ReadOptions(NamedTuple):
    """What the user says about files that do not speak for themselves."""

    encoding: str | None = None
    columns: tuple[str, str] | None = None  # source and target: headings, letters or numbers
    # Whether two columns that nothing tells apart may be taken as source, then target.
    in_order: bool = True


class Entry(NamedTuple):
    source: str
    target: str
    line: int  # from 1: a sheet's row, or a compiled catalog's message
    document: str | None = None  # shared by consecutive sentences of one text
    origin: str | None = None
    sheet: str | None = None

    def swapped(self) -> "Entry":
        return Entry(self.target, self.source, *self[2:])


class OtherLanguagesError(AnubadError):
    """The file is sound, but it does not hold this pair. A folder may well have such files."""

    def __init__(self, name: str, found: Iterable[str], pair: Pair) -> None:
        super().__init__(f"{name} holds {', '.join(sorted(found)[:10])}, not {pair}")


def orient_by_script(entries: Iterator[Entry], pair: Pair, swap: bool = False) -> Iterator[Entry]:
    """Put the source first. `swap` decides where the scripts do not."""
    sample = list(islice(entries, SAMPLE))
    first = side_of_most((entry.source for entry in sample), pair)
    second = side_of_most((entry.target for entry in sample), pair)
    if {first, second} == {0, 1}:
        swap = first == 1
    entries = chain(sample, entries)
    return map(Entry.swapped, entries) if swap else entries
