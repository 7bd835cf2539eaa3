"""Transliteration as translation of letters, by our own decoder (Durrani et al. 2014)."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from anubad_smt.decode.decoder import Decoder, SearchSettings
from anubad_smt.decode.options import Source
from anubad_smt.features.feature import Weights
from anubad_smt.features.standard import index_features
from anubad_smt.lm.ensemble import load_ensemble
from anubad_smt.morphology.segmentation import LETTERS
from anubad_smt.phrases.table import load_table

TABLE = "letters.bin"
LONGEST_WORD = 30
_LANGUAGE_MODEL = "lm0.bin"
_NBEST = 6
_SEARCH = SearchSettings(beam=6, distortion_limit=0, table_limit=6)
_BOUNDARIES = "<>"


class Transliteration(NamedTuple):
    """A word in the target's script, with the letter model's score for it."""

    text: str
    score: float


class Transliterator:
    """A phrase-based model whose words are letters. `names_only` leaves lower-case words alone."""

    def __init__(
        self, folder: Path, script: str | None, weights: Weights, names_only: bool = False
    ) -> None:
        self.script, self.names_only = script, names_only  # the script is the target's
        table, ensemble = load_table(folder / TABLE), load_ensemble(folder, [_LANGUAGE_MODEL])
        vector = index_features(1, table.score_count).vector(weights)
        self.decoder = Decoder(table, *ensemble, vector, _SEARCH)

    def takes(self, token: str) -> bool:
        """Whether a token should be transliterated."""
        is_foreign = script_of(token) not in (None, self.script)
        return is_foreign and not (self.names_only and token.islower())

    def transliterate(self, words: Sequence[str]) -> list[list[Transliteration]]:
        """Each word's transliterations, best first; none if a letter is unknown."""
        if not words:
            return []
        sources = [Source(letters_of(word)) for word in words]
        decoded = self.decoder.decode(sources, _NBEST, distinct=True)
        texts = [text.replace(" ", "").strip(_BOUNDARIES) for text in decoded.texts()]
        scored = list(map(Transliteration, texts, decoded.derivations.scores.tolist()))
        return [
            [found for found in scored[start:stop] if self._is_word(found.text)]
            for start, stop in pairwise(decoded.derivations.first.tolist())
        ]

    def _is_word(self, text: str) -> bool:
        return self._alphabet.issuperset(text) and script_of(text) == self.script

    @cached_property
    def _alphabet(self) -> set[str]:
        return set(self.decoder.target_words.words)


def letters_of(word: str) -> str:
    """The word as the model reads it, "<word>": the marks set its first and last letters apart."""
    return word.join(_BOUNDARIES)


def script_of(word: str) -> str | None:
    """The script of a plain word. Codes, numbers and punctuation have none."""
    is_plain = word[1:] == word[1:].lower() or word.isupper()
    if is_plain and 1 < len(word) <= LONGEST_WORD and LETTERS.fullmatch(word):
        return _script_of_letter(word[0])
    return None


@lru_cache(maxsize=1 << 12)
def _script_of_letter(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
