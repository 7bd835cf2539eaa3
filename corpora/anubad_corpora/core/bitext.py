"""A parallel corpus as word ids."""

from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.ragged import Ragged
from anubad_corpora.core.vocabulary import Vocabulary


class Bitext(NamedTuple):
    """Sentence pairs as word ids: row i of `target` translates row i of `source`."""

    source: Ragged
    target: Ragged
    source_words: Vocabulary
    target_words: Vocabulary

    @property
    def texts(self) -> tuple[Ragged, Ragged]:
        """The source's sentences and the target's."""
        return self.source, self.target

    @property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        """The source's vocabulary and the target's."""
        return self.source_words, self.target_words


def encode_bitext(source: Sequence[str], target: Sequence[str]) -> Bitext:
    """A bitext of tokenised lines, with a new vocabulary for each side."""
    source_words, target_words = Vocabulary(), Vocabulary()
    return Bitext(source_words.add(source), target_words.add(target), source_words, target_words)
