"""Words as integers."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from anubad_corpora.ragged import Ragged, concatenate, offsets_of

# Markers have ids of their own: a text that spells out "<s>" gets an ordinary word.
UNKNOWN, START, END = range(3)
MARKERS = ("<unk>", "<s>", "</s>")
_NOTHING, _LINE_END = -1, -2
_LINES_AT_ONCE = 20_000


def split_tokens(line: str) -> list[str]:
    """Split on ASCII white space only, as other toolkits do: a no-break space is a letter."""
    return list(filter(None, _plain_spaces(line).replace("\n", " ").split(" ")))


class Vocabulary(dict[str, int]):
    """Numbers words in order of first sight. Indexing adds a new word; `get` does not."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = [*MARKERS, *words]
        super().__init__(zip(words, range(len(MARKERS), len(self.words)), strict=True))
        self.update({"": _NOTHING, "\n": _LINE_END})

    def __missing__(self, word: str) -> int:
        self[word] = len(self.words)
        self.words.append(word)
        return len(self.words) - 1

    @property
    def size(self) -> int:
        return len(self.words)

    def add(self, lines: Sequence[str]) -> Ragged:
        """Encode tokenised lines, giving new words new ids."""
        starts = range(0, len(lines), _LINES_AT_ONCE)
        return concatenate([self._add(lines[at : at + _LINES_AT_ONCE]) for at in starts])

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Encode lists of tokens, with UNKNOWN for new words."""
        ids = [self.get(word, UNKNOWN) for sentence in sentences for word in sentence]
        return Ragged(np.array(ids, np.int32), offsets_of(list(map(len, sentences))))

    def decode(self, ids: Iterable[int]) -> str:
        return " ".join(map(self.words.__getitem__, ids))

    def copy(self) -> Self:
        return type(self)(self.words[len(MARKERS) :])

    def _add(self, lines: Sequence[str]) -> Ragged:
        # One split for many lines: the per-word loop then runs inside the interpreter's C code.
        pieces = _plain_spaces(" \n ".join([*lines, ""])).split(" ")
        ids = np.fromiter(map(self.__getitem__, pieces), np.int32, len(pieces))
        is_word = ids >= 0
        return Ragged(ids[is_word], np.append(0, np.cumsum(is_word)[ids == _LINE_END]))


def _plain_spaces(text: str) -> str:
    return text.replace("\t", " ").replace("\r", " ").replace("\v", " ").replace("\f", " ")
