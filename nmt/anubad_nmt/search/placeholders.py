"""Text that must reach the output as it is: a term, an address, a word in an unknown script.

The network never reads such text. It reads a slot symbol in its place and writes the same symbol
where the translation belongs (Crego et al., 2016). It learns that from training pairs in which a
word and its translation are both replaced by a slot; see `twins`.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anubad_corpora.core.engine import Term
from anubad_nmt.data.subwords import END, FIRST_SLOT, SLOTS, SYMBOLS, Ids, Subwords
from anubad_nmt.search.kv_cache import inherit

# Such as ZX9 or A-380. A code means nothing to translate, and everything to lose.
_CODE = re.compile(r"(?=.*[0-9])[A-Z][A-Z0-9-]+")
_UNPLACED_COST = 6.0  # nats, for ending a translation without one of its slots


class Word(NamedTuple):
    text: str
    tokens: range  # where it stands in its sentence
    forced: str | None = None  # its translation, if it goes through a slot


Words = tuple[Word, ...]


class Written(NamedTuple):
    """A token of a translation."""

    text: str
    from_end: range  # its subwords in the network's output, as negative indices
    term: Word | None = None  # the forced word that it belongs to


def read_words(sentence: str, terms: Sequence[Term], subwords: Subwords) -> Words:
    """Each term becomes one word. Codes, and words with a character that training never saw,
    are forced to themselves."""
    has_unseen = subwords.has_unseen_character(sentence)
    tokens, words = sentence.split(), []
    for place, token in enumerate(tokens):
        copied = _CODE.fullmatch(token) or (has_unseen and subwords.has_unseen_character(token))
        words.append(Word(token, range(place, place + 1), token if copied else None))
    for start, stop, target in sorted(terms, reverse=True):
        words[start:stop] = [Word(" ".join(tokens[start:stop]), range(start, stop), target)]
    return tuple(words)


def encode_words(words: Words, subwords: Subwords) -> list[list[int]]:
    """Each word's subwords. Slots are numbered from the left, and `SLOTS` must be enough."""
    slots = iter(range(FIRST_SLOT, SYMBOLS))
    plain = zip(words, subwords.encode_words([word.text for word in words]), strict=True)
    return [ids if word.forced is None else [next(slots)] for word, ids in plain]


def spell(output: Ids, words: Words, subwords: Subwords) -> list[Written]:
    """Fill the slots. Any that the network left out go before the closing punctuation."""
    unplaced = dict(enumerate((word for word in words if word.forced is not None), FIRST_SLOT))
    slots = np.flatnonzero((output >= FIRST_SLOT) & (output < SYMBOLS)).tolist()
    cuts = {0, len(output), *subwords.word_starts(output).tolist(), *slots, *(s + 1 for s in slots)}
    written: list[Written] = []
    for start, stop in pairwise(sorted(cuts)):
        term = unplaced.pop(int(output[start]), None)
        text = term.forced if term else subwords.decode(output[start:stop])
        written += _tokens(text, range(start - len(output), stop - len(output)), term)
    end = len(written)
    if written and not written[-1].term and is_punctuation(written[-1].text):
        end -= 1
    written[end:end] = [
        t for term in unplaced.values() for t in _tokens(term.forced, range(0), term)
    ]
    return written


def _tokens(text: str | None, from_end: range, term: Word | None) -> list[Written]:
    return [Written(token, from_end, term) for token in (text or "").split()]


def is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)


class SlotGuard:
    """Lets each of (sentences, beam) hypotheses write the slots of its source, once each."""

    def __init__(self, sources: Sequence[Ids], device: torch.device) -> None:
        present = np.zeros((len(sources), 1, SYMBOLS), bool)
        for number, source in enumerate(sources):
            present[number, 0, source[source < SYMBOLS]] = True
        self._unplaced = torch.from_numpy(present[:, :, FIRST_SLOT:]).to(device)
        self._slots = FIRST_SLOT + torch.arange(SLOTS, device=device)

    def forbid(self, log_probabilities: Tensor) -> None:
        """In (sentences, beam, outputs), rule out other slots, and make an early end costly."""
        log_probabilities[:, :, FIRST_SLOT:SYMBOLS].masked_fill_(~self._unplaced, -torch.inf)
        log_probabilities[:, :, END] -= _UNPLACED_COST * self._unplaced.sum(2)

    def follow(self, parents: Tensor, tokens: Tensor) -> None:
        self._unplaced = inherit(self._unplaced, parents) & (tokens[:, :, None] != self._slots)

    def keep(self, sentences: Tensor) -> None:
        self._unplaced = self._unplaced[sentences]
