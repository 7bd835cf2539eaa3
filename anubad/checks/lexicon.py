"""A small bilingual lexicon: the words and n-grams that a model has seen, and which stems
translate each other.

It is the checks' second opinion, so it shares nothing with any engine. A stem is a word's first
few characters, which joins most of its forms in a language that inflects at the end.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.memo import Memo
from anubad_corpora.core.ragged import Array, offsets_of, ranges
from anubad_corpora.text import languages
from anubad_corpora.text.polarity import fold

UNSEEN = 0  # the id of a word, and of a stem, that the training text lacks
NGRAM_ORDERS = (2, 3)
PUNCTUATION, NUMBER, WORD, CAPITALISED = range(4)  # a token's shape

_TOKEN = struct.Struct("=4i")  # word, stem, characters, shape
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Tables(NamedTuple):
    """One language's half of the lexicon, as it is stored."""

    words: Array  # uint8: UTF-8, a folded word a line
    counts: Array  # int32 [word]
    stems: Array  # int32 [word]
    ngrams: Array  # uint8: a bit for each hash of an n-gram (a Bloom filter with one hash)
    is_content: Array  # bool [stem]: neither punctuation nor a very common word
    sampled: Array  # int32 [stem]: the sentence pairs that it was learned from
    found: Array  # int32 [stem]: those whose other side has one of its translations
    best: Array  # float32 [stem]: the expected links to its commonest translation
    offsets: Array  # int64 [stem + 1], into `translations`
    translations: Array  # int32: stems of the other language
    characters: Array  # int64 []: in the whole text, with a space after each token


class Tokens(NamedTuple):
    """One side of a batch of sentence pairs, looked up. Each array is [token] but `offsets`."""

    tables: Tables
    texts: list[str]
    offsets: Array  # [sentence + 1]
    sentence: Array
    word: Array
    stem: Array
    characters: Array  # with the space after it
    shape: Array

    def of(self, sentence: int) -> list[str]:
        """One sentence's tokens."""
        return self.texts[self.offsets[sentence] : self.offsets[sentence + 1]]

    def total(self, values: Array) -> Array:
        """float64 [sentence]: the sum of its tokens' values."""
        return np.bincount(self.sentence, values, len(self.offsets) - 1)

    def reliability(self) -> Array:
        """[token]: how often training found a translation beside its stem; 0 if too rarely seen."""
        share: Array = self.tables.found[self.stem] / (self.tables.sampled[self.stem] + 2)
        return share

    def supported_by(self, other: "Tokens") -> Array:
        """bool [token]: whether the other side of its sentence has a translation of it."""
        starts = self.tables.offsets[self.stem]
        lengths = self.tables.offsets[self.stem + 1] - starts
        token = np.repeat(np.arange(len(starts)), lengths)
        wanted = self.sentence[token] << 32 | self.tables.translations[ranges(starts, lengths)]
        present = np.sort(other.sentence << 32 | other.stem)
        is_found = present.take(present.searchsorted(wanted), mode="clip") == wanted
        return np.bincount(token[is_found], minlength=len(starts)) > 0

    def starts_seen_ngram(self, order: int) -> Array:
        """bool [token]: whether the training text has the n-gram that starts there."""
        bits = self.tables.ngrams
        hashes = hash_ngrams(self.word, order, 8 * len(bits))
        is_inside = np.arange(len(hashes)) + order <= self.offsets[self.sentence + 1]
        is_seen: Array = (bits[hashes >> 3] >> (hashes & 7) & 1 > 0) & is_inside
        return is_seen


class Side:
    """One language's half of the lexicon, indexed by its words."""

    def __init__(self, tables: Tables, language: str) -> None:
        self.tables, self._stem_length = tables, stem_length(language)
        words = tables.words.tobytes().decode().split("\n")
        self._words = dict(zip(words, range(len(words)), strict=True))
        # Stems are numbered in the order of their first words.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(tables.stems), prepend=-1))
        stems = [words[first][: self._stem_length] for first in firsts.tolist()]
        self._stems = dict(zip(stems, range(len(stems)), strict=True))
        self._token = Memo(self._describe).__getitem__

    def look_up(self, sentences: Sequence[str]) -> Tokens:
        """The tokens of at least one tokenised sentence. An empty one has one empty token."""
        texts = " ".join(sentences).split(" ")
        lengths = [sentence.count(" ") + 1 for sentence in sentences]
        fields = np.frombuffer(b"".join(map(self._token, texts)), np.int32).reshape(-1, 4)
        sentence = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
        return Tokens(self.tables, texts, offsets_of(lengths), sentence, *fields.T.astype(np.int64))

    def _describe(self, token: str) -> bytes:
        word = fold(token)
        if word[:1].isalpha():
            shape = CAPITALISED if token[0].isupper() else WORD
        else:
            shape = NUMBER if word[:1].isdigit() else PUNCTUATION
        stem = self._stems.get(word[: self._stem_length], UNSEEN)
        return _TOKEN.pack(self._words.get(word, UNSEEN), stem, len(word) + 1, shape)


def stem_length(language: str) -> int:
    """The characters in a stem. Scripts without capitals mostly leave some vowels unwritten."""
    return 4 if languages.is_caseless(language) else 5


def hash_ngrams(words: Array, order: int, size: int) -> Array:
    """int64 [token]: a hash below `size` of the n-gram that starts there."""
    padded = np.append(words, np.zeros(order, words.dtype)).astype(np.uint64)
    hashes = np.full(len(words), order, np.uint64)
    for at in range(order):
        hashes = (hashes + padded[at : at + len(words)]) * _HASH_MULTIPLIER
    return ((hashes >> np.uint64(32)) * np.uint64(size) >> np.uint64(32)).astype(np.int64)
