"""A parallel corpus as word ids."""

from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.ragged import Ragged
from anubad_corpora.core.vocabulary import Vocabulary


class Bitext(NamedTuple):
    source: Ragged
    target: Ragged
    source_words: Vocabulary
    target_words: Vocabulary


def encode_bitext(source: Sequence[str], target: Sequence[str]) -> Bitext:
    source_words, target_words = Vocabulary(), Vocabulary()
    return Bitext(source_words.add(source), target_words.add(target), source_words, target_words)
