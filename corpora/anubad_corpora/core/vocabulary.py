"""The vocabulary: the map between words and the integer ids that the kernels work on."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from weakref import WeakValueDictionary

import numpy as np
import xxhash

from anubad_corpora.core.ragged import Ragged, concatenate, offsets_of

# The markers' ids are reserved: the token "<s>" in a text is an ordinary word, with another id.
UNKNOWN, START, END = range(3)
MARKERS = ("<unk>", "<s>", "</s>")
# What splitting many lines at spaces gives besides words: "" between two spaces, and "\n".
_NOTHING, _LINE_END = -1, -2
_LINES_AT_ONCE = 20_000


def split_tokens(line: str) -> list[str]:
    """Split on ASCII white space only, as other toolkits do: a no-break space is a letter."""
    return list(filter(None, _plain_spaces(line).replace("\n", " ").split(" ")))


class Vocabulary(dict[str, int]):
    """Each word's id, in order of first occurrence. Indexing adds a new word; `get` does not."""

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
        """The number of ids, with the markers'. Use this, not `len`."""
        return len(self.words)

    def add(self, lines: Sequence[str]) -> Ragged:
        """Encode tokenised lines, giving new words new ids."""
        starts = range(0, len(lines), _LINES_AT_ONCE)
        return concatenate([self._add(lines[at : at + _LINES_AT_ONCE]) for at in starts])

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Encode lists of tokens, with UNKNOWN for new words."""
        ids = map(self.get, chain.from_iterable(sentences), repeat(UNKNOWN))
        return Ragged(np.fromiter(ids, np.int32), offsets_of(list(map(len, sentences))))

    def decode(self, ids: Iterable[int]) -> str:
        """The tokenised line that the ids stand for."""
        return " ".join(map(self.words.__getitem__, ids))

    def copy(self) -> "Vocabulary":
        """A vocabulary with the same ids, to which words can be added apart."""
        return Vocabulary(self.words[len(MARKERS) :])

    def _add(self, lines: Sequence[str]) -> Ragged:
        # One split for many lines: the per-word loop then runs inside the interpreter's C code.
        pieces = _plain_spaces(" \n ".join([*lines, ""])).split(" ")
        ids = np.fromiter(map(self.__getitem__, pieces), np.int32, len(pieces))
        is_word = ids >= 0
        line_ends = np.cumsum(is_word)[ids == _LINE_END]
        return Ragged(ids[is_word], np.append(0, line_ends))


class _FixedVocabulary(Vocabulary):
    """One that takes no new word, and so can be shared. Its `copy` does."""

    def __missing__(self, word: str) -> int:
        raise KeyError(word)


_in_use = WeakValueDictionary[bytes, Vocabulary]()


def vocabulary_from_bytes(packed: bytes) -> Vocabulary:
    """The vocabulary that a model's file holds: UTF-8, a word a line, the markers first.

    Several of a model's files hold the same one, and indexing it is the slowest part of loading
    them. So they all get one object, to which no word can be added.
    """
    key = xxhash.xxh3_128_digest(packed)
    if (words := _in_use.get(key)) is None:
        words = _in_use[key] = _FixedVocabulary(packed.decode().split("\n")[len(MARKERS) :])
    return words


def _plain_spaces(text: str) -> str:
    return text.replace("\t", " ").replace("\r", " ").replace("\v", " ").replace("\f", " ")
