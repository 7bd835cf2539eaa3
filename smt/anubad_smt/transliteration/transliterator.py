"""Transliteration as translation of letters, by our own decoder (Durrani et al. 2014)."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

from anubad_smt.decode.decoder import Decoder, SearchSettings
from anubad_smt.decode.options import Source
from anubad_smt.features.standard import FeatureIndex, Weights
from anubad_smt.lm.ensemble import load_ensemble
from anubad_smt.morphology.segmentation import LETTERS
from anubad_smt.phrases.table import load_table

TABLE = "letters.bin"
LONGEST_WORD = 30
_LANGUAGE_MODEL = "lm0.bin"
_SPELLINGS = 6
_SEARCH = SearchSettings(beam=6, distortion_limit=0, table_limit=6)
_BOUNDARIES = "<>"


class Transliterator:
    def __init__(
        self, folder: Path, script: str | None, weights: Weights, names_only: bool = False
    ) -> None:
        self.script, self.names_only = script, names_only  # the script is the target's
        table, ensemble = load_table(folder / TABLE), load_ensemble(folder, [_LANGUAGE_MODEL])
        vector = FeatureIndex(1, table.score_count).vector(weights)
        self.decoder = Decoder(table, *ensemble, vector, _SEARCH)

    def takes(self, token: str) -> bool:
        is_foreign = script_of(token) not in (None, self.script)
        return is_foreign and not (self.names_only and token.islower())

    def spell(self, words: Sequence[str]) -> list[list[tuple[str, float]]]:
        """Each word's spellings, best first, with their scores; none if a letter is unknown."""
        if not words:
            return []
        decoded = self.decoder.decode([Source(letters_of(w)) for w in words], _SPELLINGS, True)
        texts = [text.replace(" ", "").strip(_BOUNDARIES) for text in decoded.texts()]
        scored = list(zip(texts, decoded.derivations.scores.tolist(), strict=True))
        return [
            [pair for pair in scored[start:stop] if self._is_word(pair[0])]
            for start, stop in pairwise(decoded.derivations.first.tolist())
        ]

    def _is_word(self, text: str) -> bool:
        return self._alphabet.issuperset(text) and script_of(text) == self.script

    @cached_property
    def _alphabet(self) -> set[str]:
        return set(self.decoder.target_words.words)


def letters_of(word: str) -> str:
    """Marks at both ends let the model treat the first and the last letters differently."""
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
