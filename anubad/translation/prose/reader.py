"""The recognisers of prose for one model, run together over a line."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from anubad.offsets import Edit, Span
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.dates import Dates
from anubad.translation.prose.items import BLANK, Item
from anubad.translation.prose.labels import Labels
from anubad.translation.prose.number_words import NumberWords
from anubad.translation.prose.quantities import Quantities
from anubad.translation.prose.spelling import Speller
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor


class Reading(NamedTuple):
    """What was found in a line. No two spans overlap."""

    line: str  # in ordinary case
    list_marker: str
    items: list[Item]
    respellings: list[Edit]


class ProseReader:
    """Finds a line's items, and respells the rest as the model knows it."""

    def __init__(self, source: TextProcessor, target: str, concordance: Concordance) -> None:
        pair = Pair(source.language, target)
        self._speller = Speller(source, target, concordance)
        self._quantities = Quantities(pair, concordance)
        self._labels = Labels(pair, source, concordance)
        self._others = Dates(pair), NumberWords(pair), self._labels

    def read(self, line: str, reserved: Iterable[Span] = ()) -> Reading:
        """Read a line, but for the `reserved` spans, which stay as they are."""
        text = line
        if reserved := list(reserved):
            characters = list(line)
            for start, stop in reserved:
                characters[start:stop] = BLANK * (stop - start)
            text = "".join(characters)
        marker = self._labels.list_marker(text)
        text = " " * len(marker) + text[len(marker) :]
        quantities = list(self._quantities.find(text))  # first, since "MB" is no word in capitals
        cased = self._speller.ordinary_case(text)
        if cased != text:
            quantities += self._quantities.find(cased)
            triples = zip(line, text, cased, strict=True)
            line = "".join(raw if new in (old, BLANK) else new for raw, old, new in triples)
        # The longest wins, so "No. 5 to 9" and "Rs. 500" are not cut by what is inside them.
        others = (finder.find(cased) for finder in self._others)
        found = sorted(chain(quantities, *others), key=lambda item: item.start - item.stop)
        taken = bytearray(len(line))
        items = sorted(item for item in found if _take(taken, item.start, item.stop))
        edits = [e for e in self._speller.full_forms(cased) if _take(taken, e.start, e.stop)]
        return Reading(line, marker, items, edits)


def _take(taken: bytearray, start: int, stop: int) -> bool:
    """Mark the span as taken, if it is still free."""
    if is_free := taken.find(1, start, stop) < 0:
        taken[start:stop] = b"\1" * (stop - start)
    return is_free
