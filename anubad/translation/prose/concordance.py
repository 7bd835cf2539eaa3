"""A concordance of the training text: how it uses a word, and what stands for it in translations.

It answers what no list could for every pair: whether `US` is `us`, and whether the model has ever
seen `mg` translated. Nothing is read until a line raises such a question.
"""

import re
from collections import Counter
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from anubad_corpora.core.files import byte_blocks
from anubad_corpora.core.memo import Memo
from anubad_corpora.core.ragged import Array
from anubad_corpora.text.normalise import GLUE

_MOST_BYTES = 1 << 23  # of source text; the start of a larger corpus speaks for it
_HEAD, _OFFSET = 5, np.uint64(0xFFFFFF)  # an index key: so many bytes of text, and their offset
_INDEXED_AT_ONCE = 1 << 17  # bytes, so that the work stays in the processor's cache
_EXAMPLES, _BACKGROUND = 50, 500  # translations read for one term, and for words in general
_FEWEST_EXAMPLES = 3
_LEAST_SHARE = 0.25  # of a term's translations that must hold a name
_LEAST_LIFT = 20  # how much commoner it must be there than elsewhere
_STEM = 5  # characters, so that the inflections of a name count together


class Concordance:
    """Looks words up in a tokenised parallel text. Without one, it has seen nothing."""

    def __init__(self, paths: tuple[Path, Path] | None = None) -> None:
        self._paths = paths if paths and all(path.is_file() for path in paths) else None
        self._counts = Memo(lambda tokens: len(self._places(tokens)))
        self._names = [Memo(partial(self._find_names, is_unit)) for is_unit in (False, True)]
        self._group_marks = Memo(self._find_group_mark)

    def count(self, tokens: str) -> int:
        """How often the source side has these tokens in a row."""
        return self._counts[tokens]

    def is_common(self, token: str) -> bool:
        """Whether the source side has the token as often as it has its function words."""
        return 100 * self.count(token) > self.lines

    @property
    def lines(self) -> int:
        """How many lines the counts are from."""
        return len(self._line_ends)

    def tokens(self) -> list[str]:
        """Those of the source side, with a line feed as one after each line."""
        return self._source.tobytes().decode().strip(" ").split(" ")

    def names(self, term: str, is_unit: bool = False) -> list[str]:
        """The stems, in small letters, that translate an acronym, a unit or a currency.

        A unit counts only where it follows a number.
        """
        return self._names[is_unit][term]

    def group_mark(self, decimal_mark: str) -> str:
        """What groups thousands in translations, if they change this decimal mark; else nothing."""
        return self._group_marks[decimal_mark]

    def _find_group_mark(self, mark: str) -> str:
        other = "," if mark == "." else "."
        decimals = self._marks_written(rf" (\d+)[{mark}](\d\d?) ", mark + other)
        # Sections and versions keep their point even where amounts do not.
        if decimals[other] < max(_FEWEST_EXAMPLES, decimals[mark] / 3):
            return ""
        if mark == ",":
            return mark
        groups = self._marks_written(rf" (\d+)[{other}](\d{{3}}) ", f"{mark} ")
        return mark if groups[mark] > groups[" "] else "\u00a0"

    def _marks_written(self, pattern: str, marks: str) -> Counter[str]:
        """How often translations put each mark between the two halves of such a number."""
        counts = Counter[str]()
        for number in islice(re.finditer(pattern.encode(), self._source.data), _BACKGROUND):
            target = self._target[self._line_ends.searchsorted(number.start())]
            counts.update(mark for mark in marks if mark.encode().join(number.groups()) in target)
        return counts

    def _places(self, tokens: str) -> Array:
        """The offset of each occurrence. Past the index, they are narrowed one byte at a time."""
        wanted, keys = f"{tokens} ".encode(), self._index
        bounds = np.frombuffer(
            b"".join(wanted[:_HEAD].ljust(8, pad) for pad in (b"\0", b"\xff")), ">u8"
        )
        first, last = keys.searchsorted(bounds.astype(np.uint64))
        places: Array = (keys[first:last] & _OFFSET).astype(np.int64)
        for offset, byte in enumerate(wanted[_HEAD:], _HEAD):
            places = places[self._source.take(places + offset, mode="clip") == byte]
        return places

    def _find_names(self, is_unit: bool, term: str) -> list[str]:
        forms = (term, f"{term}.") if term.isalpha() else (term, GLUE + term, term + GLUE)
        places = np.sort(np.concatenate([self._places(form) for form in forms]))
        if is_unit:
            places = places[np.isin(self._source[places - 2], list(b"0123456789"))]
        lines = np.searchsorted(self._line_ends, places).tolist()
        if len(lines) < _FEWEST_EXAMPLES:
            return []
        shares = {
            stem: share
            for stem, share in self._shares(lines, _EXAMPLES).items()
            if stem == term.lower() or share >= _LEAST_LIFT * self._usual_shares.get(stem, 0)
        }
        least = max(_LEAST_SHARE, 2 / len(lines), max(shares.values(), default=0) / 2)
        return [stem for stem, share in shares.items() if share >= least]

    def _shares(self, lines: list[int] | range, most: int) -> dict[str, float]:
        """For each stem, the share of the lines' translations that hold it, from an even sample."""
        sample, counts = lines[:: len(lines) // most + 1], Counter[str]()
        for line in sample:
            words = self._target[line].decode().replace(GLUE, "").lower().split()
            counts.update({word[:_STEM] for word in words if word[0].isalpha() or word in "%$€£₹"})
        return {stem: count / len(sample) for stem, count in counts.items()}

    @cached_property
    def _usual_shares(self) -> dict[str, float]:
        return self._shares(range(len(self._line_ends)), _BACKGROUND)

    @cached_property
    def _source(self) -> Array:
        """The bytes of whole lines, with a space on each side of every token."""
        blocks, size = [b" "], 0
        for block in byte_blocks(self._paths[0]) if self._paths else ():
            end = block.find(b"\n", max(_MOST_BYTES - size, 0)) + 1
            blocks.append(block[: end or None].replace(b"\n", b" \n "))
            size += len(block)
            if end:
                break
        return np.frombuffer(b"".join(blocks), np.uint8)

    @cached_property
    def _index(self) -> Array:
        """uint64 [token], sorted: the first bytes from where it starts, and then that offset."""
        parts, indexed = [], min(len(self._source), int(_OFFSET) - _INDEXED_AT_ONCE)
        for first in range(0, indexed, _INDEXED_AT_ONCE):
            text = self._source[first : first + _INDEXED_AT_ONCE + 8].tobytes() + bytes(8)
            spaces = np.frombuffer(text[:_INDEXED_AT_ONCE], np.uint8) == ord(" ")
            starts = np.flatnonzero(spaces) + 1
            heads = np.ndarray(len(text) - 7, ">u8", text, strides=1)[starts]
            parts.append(heads & ~_OFFSET | (first + starts).view(np.uint64))
        keys: Array = np.concatenate(parts)
        keys.sort()
        return keys

    @cached_property
    def _line_ends(self) -> Array:
        return np.flatnonzero(self._source == ord("\n"))

    @cached_property
    def _target(self) -> list[bytes]:
        assert self._paths, "only a term that the source side has is looked up"
        lines = [b""]
        for block in byte_blocks(self._paths[1]):
            lines[-1:] = (lines[-1] + block).split(b"\n")
            if len(lines) > self.lines:
                break
        return lines
