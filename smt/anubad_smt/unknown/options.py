"""Translations for a word that the phrase table lacks, or has from a single sentence.

A guess is a transliteration, the translation of a variant of the word, or the word itself. All go
into the search, where the language model and the tuned weights of `GUESS_SCORES` choose.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.options import COPIED, ExtraOption
from anubad_smt.features.standard import GUESS_SCORES
from anubad_smt.morphology.segmentation import LETTERS, Segmenter
from anubad_smt.morphology.variants import Rule, variants
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import NO_WORD, PhraseTable
from anubad_smt.transliteration.transliterator import Transliterator

TRANSLITERATED, VARIANT = "transliterated", "variant"
Segmentation = tuple[
    tuple[str, ...], Sequence[ExtraOption]
]  # pieces, and guesses at the first of them

GUESSES = "guesses.json"
_BORROWED = 4  # translations of a variant


@dataclass(frozen=True)
class UnknownWordHandler:
    forms: Segmenter
    table: PhraseTable
    target_words: Vocabulary
    rules: Sequence[Rule] = ()
    speller: Transliterator | None = None

    def read(self, tokens: Sequence[str]) -> dict[str, Segmentation]:
        """How each of these distinct tokens goes to the decoder."""
        pieces = {token: self._pieces(token) for token in tokens}
        known = self.table.known([piece for own in pieces.values() for piece in own])
        # The decoder copies a number.
        known |= {own[0] for own in pieces.values() if own[0].isdecimal()}
        unknown = [token for token, own in pieces.items() if not known.issuperset(own)]
        pieces |= {token: (self.forms.fold(token),) for token in unknown}
        rare = (t for t, own in pieces.items() if len(own) == 1 and self.forms.count(own[0]) == 1)
        doubtful = {token: pieces[token][0] for token in chain(unknown, rare)}
        guesses = self._transliterations(doubtful)
        for token in unknown:
            spelled = guesses.get(token, [])
            others = [*spelled, *self._variants(token)]
            # A word in another script is not left as it is, though an acronym may be.
            if not spelled or token.isupper():
                scores = self._scores([token], copied=1) if others else ()
                others.append(ExtraOption(0, 1, [token], scores, COPIED, is_unknown=not others))
            guesses[token] = others
        return {token: (own, guesses.get(token, ())) for token, own in pieces.items()}

    def _pieces(self, token: str) -> tuple[str, ...]:
        word = self.forms.fold(token)
        is_new_name = token[0].isupper() and not self.forms.count(word)
        return (word,) if is_new_name else self.forms.split(word)

    def _transliterations(self, words: dict[str, str]) -> dict[str, list[ExtraOption]]:
        if self.speller is None:
            return {}
        tokens = list(filter(self.speller.takes, words))
        spellings = self.speller.spell([words[token] for token in tokens])
        guesses: dict[str, list[ExtraOption]] = {}
        for token, scored in zip(tokens, spellings, strict=True):
            for spelling, score in scored:
                cases = dict.fromkeys([spelling.capitalize(), spelling, spelling.upper()])
                seen = next(filter(self.target_words.get, cases), None)
                target = [seen or spelling.capitalize()]
                scores = self._scores(
                    target,
                    transliterated=1,
                    name=token[0].isupper(),
                    spelling=score - scored[0][1],
                    seen=seen is not None,
                )
                guess = ExtraOption(0, 1, target, scores, TRANSLITERATED)
                guesses.setdefault(token, []).append(guess)
        return guesses

    def _variants(self, token: str) -> list[ExtraOption]:
        """The translations of the first known variant. A name is no variant of anything."""
        if token[0].isupper() or not LETTERS.fullmatch(token):
            return []
        known = next(filter(self.forms.count, variants(token, self.rules)), None)
        entries = self.table.look_up(self.forms.split(known)[:1] if known else ())[:_BORROWED]
        marks = np.equal(GUESS_SCORES, "variant").tolist()
        words = self.target_words.words
        return [
            ExtraOption(0, 1, [words[at] for at in ids if at != NO_WORD], scores + marks, VARIANT)
            for ids, scores in zip(
                entries["target"].tolist(), entries["scores"].tolist(), strict=True
            )
        ]

    def _scores(self, target: Sequence[str], **marks: float) -> list[float]:
        own = [marks.get(name, 0.0) for name in GUESS_SCORES]
        return [*default_scores(self.table.score_count, target), *own]


def load_unknown_word_handler(
    folder: Path, forms: Segmenter, table: PhraseTable, target_words: Vocabulary
) -> UnknownWordHandler:
    saved = json.loads((folder / GUESSES).read_bytes())
    speller = saved["speller"] and Transliterator(folder, **saved["speller"])
    return UnknownWordHandler(forms, table, target_words, list(map(tuple, saved["rules"])), speller)
