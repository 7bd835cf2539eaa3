"""Translation options for a word that the phrase table lacks, or has from a single sentence.

An option is a transliteration, the translation of a spelling variant, or the word itself. All go
into the search, where the language model and the feature of features/oov.py choose among them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.options import COPIED, ExtraOption
from anubad_smt.features.oov import OovScores
from anubad_smt.morphology.segmentation import LETTERS, Segmenter
from anubad_smt.morphology.variants import RewriteRule, variants
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import NO_WORD, PhraseTable
from anubad_smt.transliteration.transliterator import Transliterator

TRANSLITERATED, VARIANT = "transliterated", "variant"
HANDLER_FILE = "guesses.json"
TRANSLITERATOR_KEY = "speller"  # in that file, as released models have it

_VARIANT_TRANSLATIONS = 4


class Segmentation(NamedTuple):
    """A token as the decoder gets it."""

    pieces: tuple[str, ...]  # its stem and suffixes, or the whole of it
    options: Sequence[ExtraOption]  # for the first piece, at position 0


@dataclass(frozen=True)
class UnknownWordHandler:
    """Segments tokens, and proposes options for those that are out of vocabulary or rare."""

    segmenter: Segmenter
    table: PhraseTable
    target_words: Vocabulary
    rules: Sequence[RewriteRule] = ()
    transliterator: Transliterator | None = None

    def segment(self, tokens: Sequence[str]) -> dict[str, Segmentation]:
        """How each of these distinct tokens goes to the decoder."""
        segmented = {token: self._pieces(token) for token in tokens}
        known = self.table.known(list(chain.from_iterable(segmented.values())))
        # The decoder copies a number.
        known |= {pieces[0] for pieces in segmented.values() if pieces[0].isdecimal()}
        unknown = [token for token, pieces in segmented.items() if not known.issuperset(pieces)]
        segmented |= {token: (self.segmenter.fold(token),) for token in unknown}
        rare = [
            token
            for token, pieces in segmented.items()
            if len(pieces) == 1 and self.segmenter.count(pieces[0]) == 1
        ]
        options = self._transliterations({token: segmented[token][0] for token in unknown + rare})
        for token in unknown:
            transliterations = options.get(token, [])
            others = [*transliterations, *self._variants(token)]
            # A word in another script is not left as it is, though an acronym may be.
            if not others:
                others = [ExtraOption(0, 1, [token], (), COPIED, is_unknown=True)]
            elif not transliterations or token.isupper():
                others.append(self._option(token, COPIED, OovScores(copied=1)))
            options[token] = others
        return {
            token: Segmentation(pieces, options.get(token, ()))
            for token, pieces in segmented.items()
        }

    def _pieces(self, token: str) -> tuple[str, ...]:
        word = self.segmenter.fold(token)
        is_new_name = token[0].isupper() and not self.segmenter.count(word)
        return (word,) if is_new_name else self.segmenter.split(word)

    def _transliterations(self, words: dict[str, str]) -> dict[str, list[ExtraOption]]:
        """`words` gives each token's case-folded form."""
        if self.transliterator is None:
            return {}
        tokens = list(filter(self.transliterator.takes, words))
        lists = self.transliterator.transliterate([words[token] for token in tokens])
        options: dict[str, list[ExtraOption]] = {}
        for token, found in zip(tokens, lists, strict=True):
            for text, score in found:
                cases = dict.fromkeys([text.capitalize(), text, text.upper()])
                known = next(filter(self.target_words.get, cases), None)
                scores = OovScores(
                    transliterated=1,
                    name=token[0].isupper(),
                    transliteration_score=score - found[0].score,
                    in_vocabulary=known is not None,
                )
                option = self._option(known or text.capitalize(), TRANSLITERATED, scores)
                options.setdefault(token, []).append(option)
        return options

    def _variants(self, token: str) -> list[ExtraOption]:
        """The translations of the first known variant. A name is no variant of anything."""
        if token[0].isupper() or not LETTERS.fullmatch(token):
            return []
        known = next(filter(self.segmenter.count, variants(token, self.rules)), None)
        if known is None:
            return []
        stem = self.segmenter.split(known)[0]
        entries, words = self.table.look_up([stem])[:_VARIANT_TRANSLATIONS], self.target_words.words
        targets = [[words[at] for at in ids if at != NO_WORD] for ids in entries["target"].tolist()]
        return [
            ExtraOption(0, 1, target, scores, VARIANT, oov_scores=OovScores(variant=1))
            for target, scores in zip(targets, entries["scores"].tolist(), strict=True)
        ]

    def _option(self, word: str, origin: str, oov_scores: OovScores) -> ExtraOption:
        scores = default_scores(self.table.score_count, [word])
        return ExtraOption(0, 1, [word], scores, origin, oov_scores=oov_scores)


def load_unknown_word_handler(
    folder: Path, segmenter: Segmenter, table: PhraseTable, target_words: Vocabulary
) -> UnknownWordHandler:
    """Read the folder that `train_unknown_word_handler` filled."""
    saved = json.loads((folder / HANDLER_FILE).read_bytes())
    arguments = saved[TRANSLITERATOR_KEY]
    transliterator = Transliterator(folder, **arguments) if arguments else None
    rules = list(map(tuple, saved["rules"]))
    return UnknownWordHandler(segmenter, table, target_words, rules, transliterator)
