"""Placeholders, for text that must reach the output as it is: a term, an address, a code.

The network never reads such text. It reads a placeholder symbol instead, and writes the same symbol
where the translation belongs (Crego et al., 2016). It learns that from the synthetic pairs of
`data.placeholder_pairs`.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anubad_corpora.core.engine import Term
from anubad_nmt.data.subwords import END, FIRST_PLACEHOLDER, PLACEHOLDERS, SYMBOLS, Ids, Subwords
from anubad_nmt.search.kv_cache import select_parents

# Such as ZX9 or A-380. A code means nothing to translate, and everything to lose.
_CODE = re.compile(r"(?=.*[0-9])[A-Z][A-Z0-9-]+")
_UNPLACED_COST = 6.0  # nats, for ending a translation without one of its placeholders


class SourceWord(NamedTuple):
    """A token of the source, or all the tokens of a term."""

    text: str
    tokens: range  # where it stands in its sentence
    forced: str | None = None  # its translation, if a placeholder replaces it


SourceWords = tuple[SourceWord, ...]


class OutputWord(NamedTuple):
    """A token of a translation."""

    text: str
    from_end: range  # its subwords in the network's output, as negative indices
    term: SourceWord | None = None  # the forced word that it belongs to


def mark_placeholders(sentence: str, terms: Sequence[Term], subwords: Subwords) -> SourceWords:
    """A sentence's words, with the forced translation of each that a placeholder will replace.

    Each term becomes one word. Codes, and words with a character that training never saw,
    are forced to themselves.
    """
    has_unseen = subwords.has_unseen_character(sentence)
    tokens, words = sentence.split(), []
    for place, token in enumerate(tokens):
        copied = _CODE.fullmatch(token) or (has_unseen and subwords.has_unseen_character(token))
        words.append(SourceWord(token, range(place, place + 1), token if copied else None))
    for start, stop, target in sorted(terms, reverse=True):
        words[start:stop] = [SourceWord(" ".join(tokens[start:stop]), range(start, stop), target)]
    return tuple(words)


def encode_words(words: SourceWords, subwords: Subwords) -> list[list[int]]:
    """Each word's subwords. Placeholders are numbered from the left, and must not run out."""
    placeholders = iter(range(FIRST_PLACEHOLDER, SYMBOLS))
    plain = zip(words, subwords.encode_words([word.text for word in words]), strict=True)
    return [ids if word.forced is None else [next(placeholders)] for word, ids in plain]


def encode_source(words: SourceWords, subwords: Subwords) -> Ids:
    """`encode_words`, joined."""
    if all(word.forced is None for word in words):
        return subwords.encode([" ".join(word.text for word in words)])[0]
    return np.concatenate(encode_words(words, subwords), dtype=np.int32)


def encode_draft(draft: str, words: SourceWords, subwords: Subwords) -> Ids:
    """A translation's subwords, with each forced word's placeholder where the text holds it."""
    forced = [word.forced.split() for word in words if word.forced is not None]
    if not forced:
        return subwords.encode([draft])[0]
    tokens = draft.split()
    encoded = subwords.encode_words(tokens)
    # The longest go first, since one term may be a part of another.
    for placeholder, term in sorted(enumerate(forced, FIRST_PLACEHOLDER), key=lambda t: -len(t[1])):
        starts = (at for at in range(len(tokens)) if tokens[at : at + len(term)] == term)
        if term and (start := next(starts, None)) is not None:
            tokens[start : start + len(term)] = [""]
            encoded[start : start + len(term)] = [[placeholder]]
    return np.fromiter(chain.from_iterable(encoded), np.int32)


def restore_placeholders(output: Ids, words: SourceWords, subwords: Subwords) -> list[OutputWord]:
    """The words of a network's output, with each placeholder replaced by its forced translation.

    Any that the network left out go before the closing punctuation.
    """
    unplaced = dict(
        enumerate((word for word in words if word.forced is not None), FIRST_PLACEHOLDER)
    )
    placeholders = np.flatnonzero((output >= FIRST_PLACEHOLDER) & (output < SYMBOLS)).tolist()
    cuts = {0, len(output), *subwords.word_starts(output).tolist()}
    cuts.update(
        placeholders, (place + 1 for place in placeholders)
    )  # a placeholder is a word by itself
    written: list[OutputWord] = []
    for start, stop in pairwise(sorted(cuts)):
        term = unplaced.pop(int(output[start]), None)
        text = term.forced if term else subwords.decode(output[start:stop])
        written += _tokens(text, range(start - len(output), stop - len(output)), term)
    end = len(written)
    if written and not written[-1].term and is_punctuation(written[-1].text):
        end -= 1
    omitted = [_tokens(term.forced, range(0), term) for term in unplaced.values()]
    written[end:end] = chain.from_iterable(omitted)
    return written


def _tokens(text: str | None, from_end: range, term: SourceWord | None) -> list[OutputWord]:
    return [OutputWord(token, from_end, term) for token in (text or "").split()]


def is_punctuation(word: str) -> bool:
    """Whether a word has no letter or digit."""
    return not any(character.isalnum() for character in word)


class PlaceholderConstraint:
    """Lets each of (sentences, beam) hypotheses write its source's placeholders, once each."""

    def __init__(self, sources: Sequence[Ids], device: torch.device) -> None:
        present = np.zeros((len(sources), 1, SYMBOLS), bool)
        for number, source in enumerate(sources):
            present[number, 0, source[source < SYMBOLS]] = True
        self._unplaced = torch.from_numpy(present[:, :, FIRST_PLACEHOLDER:]).to(device)
        self._placeholders = FIRST_PLACEHOLDER + torch.arange(PLACEHOLDERS, device=device)

    def forbid(self, log_probabilities: Tensor) -> None:
        """Rule out other placeholders in (sentences, beam, outputs), and penalise an early end."""
        log_probabilities[:, :, FIRST_PLACEHOLDER:SYMBOLS].masked_fill_(~self._unplaced, -torch.inf)
        log_probabilities[:, :, END] -= _UNPLACED_COST * self._unplaced.sum(2)

    def follow(self, parents: Tensor, tokens: Tensor) -> None:
        """Each hypothesis is now its parent plus its token; both are (sentences, beam)."""
        self._unplaced = select_parents(self._unplaced, parents) & (
            tokens[:, :, None] != self._placeholders
        )

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        self._unplaced = self._unplaced[sentences]
