"""Cutting a sentence that is longer than any in training, so that none of it is lost."""

from anubad_nmt.data.subwords import PLACEHOLDERS, Subwords
from anubad_nmt.search.placeholders import SourceWord, SourceWords, is_punctuation


def split_long(sentence: SourceWords, subwords: Subwords, longest: int) -> list[SourceWords]:
    """A sentence in fragments of at most `longest` subwords and `PLACEHOLDERS` forced words.

    A fragment ends at punctuation if its second half has any.
    """
    # A subword has at least one byte, so most sentences need not be encoded to see that they fit.
    fits = sum(len(word.text.encode()) + 1 for word in sentence) <= longest
    if sentence and fits and sum(word.forced is not None for word in sentence) <= PLACEHOLDERS:
        return [sentence]
    words = tuple(part for word in sentence for part in _split_word(word, subwords, longest))
    encoded = zip(words, subwords.encode_words([word.text for word in words]), strict=True)
    lengths = [len(ids) if word.forced is None else 1 for word, ids in encoded]
    fragments, start = [], 0
    while start < len(words):
        end, length, forced = start, 0, 0
        while end < len(words):
            length += lengths[end]
            if words[end].forced is not None:
                forced += 1
            if end > start and (length > longest or forced > PLACEHOLDERS):
                late = range(end, (start + end) // 2, -1)
                end = next((cut for cut in late if is_punctuation(words[cut - 1].text)), end)
                break
            end += 1
        fragments.append(words[start:end])
        start = end
    return fragments


def _split_word(word: SourceWord, subwords: Subwords, longest: int) -> list[SourceWord]:
    text = word.text
    if word.forced is not None or len(text.encode()) < longest:
        return [word]
    if len(subwords.encode([text])[0]) <= longest:
        return [word]
    halves = word._replace(text=text[: len(text) // 2]), word._replace(text=text[len(text) // 2 :])
    return [part for half in halves for part in _split_word(half, subwords, longest)]
