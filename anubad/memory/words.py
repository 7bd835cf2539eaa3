"""How the memory reads raw text: as words, and as a skeleton that is quick to compare.

A skeleton is a string with one character for each word, a hash of it. It leaves out all that
`repair` can change, so these two have the same one:

    1. Take 2 “_tablets”.        TAKE %d 'TABLETS'

Models store skeletons, so a change in how they are made is a change of the model format.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import regex
from xxhash import xxh3_64_intdigest

from anubad_corpora.core.memo import Memo
from anubad_corpora.text import patterns
from anubad_corpora.text.accelerators import BRACKETED
from anubad_corpora.text.normalise import normalise

NUMBER, NAMED, ORDERED = VARIABLES = ("number", "named", "ordered")  # the kinds that are repaired
QUOTES = frozenset("\"'`“”„‘’‚«»‹›ʼ")
FINAL_MARKS = ".!?:…।。！？："
BULLET = re.compile(r"\s*(?:[•◦▪‣●■·]\s*|(?:[-–—*]|\(?(?:\d\d?|[a-z])\)|\d\d?\.)\s+)(?=\S)|")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?P<{NAMED}>{patterns.LINK}|{patterns.NAMED_PLACEHOLDER})"
    rf"|(?P<{ORDERED}>{patterns.ORDERED_PLACEHOLDER}|{patterns.TAG})"
    rf"|(?P<{NUMBER}>{patterns.NUMBER})"
    rf"|[^\W\d_{_UNSPACED}][^\W_{_UNSPACED}]*|\S\p{{M}}*"
)
_PLAIN_CHUNK = regex.compile(rf"([^\W\d_{_UNSPACED}]+)([,.:;!?।]?)")
_ACCELERATOR_MARK = re.compile(r"[_&~](?=[^\W_])")
_VARIABLE = "#"
_FIRST_CODE, _CODES = 0x10000, 0x100000  # the characters that stand for words
_REMEMBERED_CHUNKS, _REMEMBERED_SENTENCES = 1 << 18, 1 << 16


class Word(NamedTuple):
    """A word, a number, a placeholder or a mark, and where it stands."""

    text: str
    start: int
    stop: int
    kind: str | None  # one of VARIABLES, if it is one


def split_words(text: str) -> list[Word]:
    """The words of raw text. In a script with no spaces, each character is one."""
    return [Word(found[0], *found.span(), found.lastgroup) for found in _WORD.finditer(text)]


def bullet_of(text: str) -> str:
    """The bullet or the number that opens an item of a list, with its spaces, or nothing."""
    found = BULLET.match(text)
    return found[0] if found else ""


def fold_quote(word: str) -> str:
    """One mark for all quotation marks and apostrophes, whose style is no part of the meaning."""
    return '"' if word in QUOTES else word


def hash_text(text: str) -> int:
    """64 bits that are the same in every run."""
    return xxh3_64_intdigest(text.encode(errors="replace"))


class Skeletons:
    """Makes the skeletons of one language's sentences. Threads may share it."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._chunk = Memo(self._encode_chunk, _REMEMBERED_CHUNKS).__getitem__
        # For the corrections, which are all indexed again whenever one is added.
        self.remembered = lru_cache(_REMEMBERED_SENTENCES)(self.of)

    def of(self, text: str) -> str:
        """The skeleton of raw text. It is empty if there is nothing but final marks."""
        chunks = text[len(bullet_of(text)) :].split()
        return "".join(map(self._chunk, chunks)).rstrip(FINAL_MARKS)

    def _encode_chunk(self, chunk: str) -> str:
        if not chunk.isascii():
            chunk = normalise(chunk, self._language)
        if plain := _PLAIN_CHUNK.fullmatch(chunk):
            return _code(plain[1]) + plain[2]
        words = split_words(_ACCELERATOR_MARK.sub("", BRACKETED.sub("", chunk)))
        return "".join(_VARIABLE if word.kind else _code(word.text) for word in words)


def _code(word: str) -> str:
    if word in FINAL_MARKS or word in ",;":
        return word
    return chr(_FIRST_CODE + hash_text(fold_quote(word).casefold()) % _CODES)
