"""Cutting a sentence that is longer than any in training, so that none of it is lost."""

from anubad_nmt.data.subwords import SLOTS, Subwords
from anubad_nmt.search.placeholders import Word, Words, is_punctuation


def split_long(sentence: Words, subwords: Subwords, longest: int) -> list[Words]:
    """Pieces of at most `longest` subwords and `SLOTS` forced words, ending at punctuation where
    there is some late on."""
    words = tuple(part for word in sentence for part in _split_word(word, subwords, longest))
    encoded = zip(words, subwords.encode_words([word.text for word in words]), strict=True)
    lengths = [len(ids) if word.forced is None else 1 for word, ids in encoded]
    pieces, start = [], 0
    while start < len(words):
        end, length, slots = start, 0, 0
        while end < len(words):
            length, slots = length + lengths[end], slots + (words[end].forced is not None)
            if end > start and (length > longest or slots > SLOTS):
                late = range(end, (start + end) // 2, -1)
                end = next((cut for cut in late if is_punctuation(words[cut - 1].text)), end)
                break
            end += 1
        pieces.append(words[start:end])
        start = end
    return pieces


def _split_word(word: Word, subwords: Subwords, longest: int) -> list[Word]:
    text = word.text
    if word.forced is not None or len(text.encode()) < longest:
        return [word]
    if len(subwords.encode([text])[0]) <= longest:
        return [word]
    halves = word._replace(text=text[: len(text) // 2]), word._replace(text=text[len(text) // 2 :])
    return [part for half in halves for part in _split_word(half, subwords, longest)]
