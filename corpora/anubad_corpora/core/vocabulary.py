"""Words as integers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from anubad_corpora.core.ragged import Ragged, concatenate, offsets_of

# Markers have ids of their own: a text that spells out "<s>" gets an ordinary word.
UNKNOWN, START, END = range(3)
MARKERS = ("<unk>", "<s>", "</s>")
_NOTHING, _LINE_END = -1, -2
_LINES_AT_ONCE = 20_000
_SEARCHES_BEFORE_INDEXING = 40  # together they cost about half as much as the index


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

    def copy(self) -> "Vocabulary":
        return Vocabulary(self.words[len(MARKERS) :])

    def _add(self, lines: Sequence[str]) -> Ragged:
        # One split for many lines: the per-word loop then runs inside the interpreter's C code.
        pieces = _plain_spaces(" \n ".join([*lines, ""])).split(" ")
        ids = np.fromiter(map(self.__getitem__, pieces), np.int32, len(pieces))
        is_word = ids >= 0
        return Ragged(ids[is_word], np.append(0, np.cumsum(is_word)[ids == _LINE_END]))


class StoredVocabulary(Vocabulary):
    """A vocabulary as it is saved, a word a line, unpacked only as far as it is used.

    One sentence needs a few words, which a search of the bytes finds sooner than a dictionary of
    all the words can be built.
    """

    def __init__(self, packed: bytes) -> None:
        self._packed, self._searches, self._is_indexed = packed + b"\n", 0, False
        self.update({"": _NOTHING, "\n": _LINE_END})

    @cached_property
    def words(self) -> list[str]:  # type: ignore[override]
        return self._packed[:-1].decode().split("\n")

    def get(self, word: str, default: Any = None) -> Any:
        if not self._is_indexed and word and "\n" not in word:
            self._searches += 1
            if self._searches <= _SEARCHES_BEFORE_INDEXING:
                line = f"\n{word}\n".encode(errors="surrogatepass")
                at = self._packed.find(line, len("\n".join(MARKERS)))
                return default if at < 0 else self._packed.count(b"\n", 0, at + 1)
            self._index()
        return super().get(word, default)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.get(word) is not None

    def __missing__(self, word: str) -> int:
        if self._is_indexed:
            return super().__missing__(word)
        self._index()
        return self[word]

    def _index(self) -> None:
        self.update(zip(self.words[len(MARKERS) :], range(len(MARKERS), self.size), strict=True))
        self._is_indexed = True
        self.get = super().get  # type: ignore[method-assign, assignment]  # several times faster


def _plain_spaces(text: str) -> str:
    return text.replace("\t", " ").replace("\r", " ").replace("\v", " ").replace("\f", " ")
