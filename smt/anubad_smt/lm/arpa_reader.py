"""Reading ARPA files as KenLM, SRILM and IRSTLM write them, and as people edit them.

Python reads the few lines that give the structure, and a kernel the runs of n-grams between them.
"""

import math
import re
from pathlib import Path
from typing import NoReturn

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import END, MARKERS, START, UNKNOWN
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.read_bytes import (
    WordTable,
    as_text,
    intern_word,
    next_token,
    parse_float,
    text_blocks,
    with_room,
    word_table,
)
from anubad_smt.lm.ngrams import NGrams
from anubad_smt.lm.pruned import NGramList

IMPOSSIBLE = -99.0  # what ARPA files write for the log of 0
HIGHEST_ORDER = 32
_MISSING_UNKNOWN = -100.0  # as in KenLM
_LARGEST_LOG = 1e6
_LONGEST_PREAMBLE = 10_000  # lines
LOG_10 = math.log(10)
_COUNT = re.compile(r"ngram\s+([0-9]{1,9})\s*=\s*([0-9]{1,18})")
# The table's first word is a second spelling of the unknown word, so its ids are one too high.
_FIRST_WORDS = ("<UNK>", *MARKERS)


def read_arpa(path: Path) -> tuple[list[NGrams], list[str]]:
    """The model, and the words that follow the markers in its vocabulary."""
    reader = _ArpaReader(path)
    for block in text_blocks(path):
        reader.read(block)
        if reader.has_ended:
            return reader.finish()
    if not reader.has_begun:
        raise AnubadError(f"{path} is not a language model: it has no \\data\\ line")
    raise AnubadError(f"{path} is truncated: it has no \\end\\ line")


class _ArpaReader:
    def __init__(self, path: Path) -> None:
        self.path, self.line = path, 0
        self.has_begun = self.has_ended = False
        self.declared: list[int] = []
        self.order = self.listed = 0  # of the section being read
        self.table = word_table(_FIRST_WORDS)
        self.ngrams = NGramList([])

    def read(self, block: bytes) -> None:
        at = 0
        while at < len(block) and not self.has_ended:
            if self.order:
                at = self._read_ngrams(block, at)
            if at < len(block):
                stop = block.index(b"\n", at) + 1
                self.line += 1
                self._read_structure(block[at:stop].strip().decode())
                at = stop

    def finish(self) -> tuple[list[NGrams], list[str]]:
        words = self.table.words()[1:]
        orders = self.ngrams.orders(len(words))
        unigrams = orders[0].probability
        if np.isnan(unigrams[[START, END]]).any():
            raise AnubadError(f"{self.path} must list both <s> and </s> among its 1-grams")
        return orders, words[len(MARKERS) :]

    def _read_ngrams(self, block: bytes, at: int) -> int:
        """Read up to the first line that is no n-gram of this section, and return its place."""
        self.table = with_room(self.table, len(block))
        # The shortest line has a digit, a letter for each word, and a separator after each.
        most = (len(block) - at) // (2 * self.order + 2) + 1
        words, scores = np.empty((most, self.order), np.int32), np.empty((most, 2), np.float32)
        at, lines, count = _parse_ngrams(self.table, as_text(block), at, words, scores)
        self.ngrams.add(np.maximum(words[:count] - 1, UNKNOWN), scores[:count].copy())
        self.line, self.listed = self.line + lines, self.listed + count
        return at

    def _read_structure(self, line: str) -> None:
        plain = line.lower()
        if not self.has_begun:
            self.has_begun = plain == "\\data\\"
            if plain.startswith(("iarpa", "qarpa")):
                self._fail("this is IRSTLM's own format; convert it with compile-lm --text=yes")
            if self.line > _LONGEST_PREAMBLE:
                self._fail("there is still no \\data\\ line, so this is not a language model")
        elif self.declared and line.startswith("\\"):
            self._next_section(plain)
        elif self.order:
            self._fail(
                f"expected a log probability, {self.order} word(s) listed as 1-grams and perhaps "
                f"a back-off, not {line[:80]!r}"
            )
        elif line:
            count, order = _COUNT.fullmatch(plain), len(self.declared) + 1
            if not count or int(count[1]) != order:
                self._fail(f"expected 'ngram {order}=COUNT', not {line[:80]!r}")
            if order > HIGHEST_ORDER:
                self._fail(f"orders above {HIGHEST_ORDER} are not supported")
            self.declared.append(int(count[2]))

    def _next_section(self, heading: str) -> None:
        if not self.order:
            self.ngrams = NGramList(self.declared)
            unknown = np.array([[_MISSING_UNKNOWN * LOG_10, 0]], np.float32)
            self.ngrams.add(np.array([[UNKNOWN]], np.int32), unknown)
        elif self.listed != self.declared[self.order - 1]:
            declared = self.declared[self.order - 1]
            self._fail(f"the header counts {declared} {self.order}-grams, but {self.listed} follow")
        self.has_ended = heading == "\\end\\" and not any(self.declared[self.order :])
        expected = f"\\{self.order + 1}-grams:" if self.order < len(self.declared) else "\\end\\"
        if heading != expected and not self.has_ended:
            self._fail(f"expected {expected}, not {heading[:80]}")
        self.order, self.listed = self.order + 1, 0

    def _fail(self, problem: str) -> NoReturn:
        raise AnubadError(f"{self.path}, line {self.line}: {problem}")


@kernel
def _parse_ngrams(
    table: WordTable, text: Array, at: int, words: Array, scores: Array
) -> tuple[int, int, int]:
    """Parse n-gram lines up to the first that is malformed or has a word with no 1-gram.

    Return the place reached, and the numbers of lines and of n-grams before it.
    """
    lines = count = 0
    known = table.size[0]
    while at < len(text):
        start, stop = next_token(text, at)
        if start < stop:
            for column in range(2):  # the probability and the words; then the back-off, if any
                value = parse_float(text, start, stop) if start < stop else 0.0
                value = IMPOSSIBLE if value < -_LARGEST_LOG else value
                if not value < _LARGEST_LOG:
                    return at, lines, count
                scores[count, column] = value * LOG_10
                words_after = words.shape[1] if column == 0 else 0
                for place in range(words_after):
                    start, stop = next_token(text, stop)
                    if start == stop:
                        return at, lines, count
                    words[count, place] = intern_word(table, text, start, stop)
                start, stop = next_token(text, stop)
            if start < stop or (words.shape[1] > 1 and table.size[0] > known):
                return at, lines, count
            count += 1
        at, lines = stop + 1, lines + 1
    return at, lines, count
