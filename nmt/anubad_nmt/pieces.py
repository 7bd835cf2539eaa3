"""Keeping input that the network cannot handle: sentences too long, and words it cannot spell."""

import re

from anubad_nmt.subwords import Subwords

# Such as ZX9 or A-380. A code means nothing to translate, and everything to lose.
_CODE = re.compile(r"(?=.*[0-9])[A-Z][A-Z0-9-]+")


def split_long(sentence: str, subwords: Subwords, longest: int) -> list[str]:
    """Pieces of at most `longest` subwords, ending at punctuation where there is some late on."""
    words = [part for word in sentence.split() for part in _split_word(word, subwords, longest)]
    lengths = [len(ids) for ids in subwords.encode(words)]
    pieces, start = [], 0
    while start < len(words):
        end, length = start + 1, lengths[start]
        while end < len(words) and length + lengths[end] <= longest:
            end, length = end + 1, length + lengths[end]
        if end < len(words):
            late = range(end, (start + end) // 2, -1)
            end = next((cut for cut in late if _is_punctuation(words[cut - 1])), end)
        pieces.append(" ".join(words[start:end]))
        start = end
    return pieces


def carry_through(source: str, output: str, subwords: Subwords) -> str:
    """Add the source's codes, and its words with a character that training never saw, where the
    output lacks them. They go before its closing punctuation."""
    has_unseen = subwords.has_unseen_character(source)
    lost = [
        word
        for word in dict.fromkeys(source.split())
        if word not in output
        and (_CODE.fullmatch(word) or (has_unseen and subwords.has_unseen_character(word)))
    ]
    words = output.split()
    end = len(words) - 1 if words and _is_punctuation(words[-1]) else len(words)
    return " ".join([*words[:end], *lost, *words[end:]])


def _split_word(word: str, subwords: Subwords, longest: int) -> list[str]:
    if len(word.encode()) < longest or len(subwords.encode([word])[0]) <= longest:
        return [word]
    halves = word[: len(word) // 2], word[len(word) // 2 :]
    return [part for half in halves for part in _split_word(half, subwords, longest)]


def _is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)
