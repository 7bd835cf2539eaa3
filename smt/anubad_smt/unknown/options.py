"""Translation options for a word that the phrase table lacks, or has from a stray link.

An option is a transliteration, the translation of a spelling variant, or the word itself. All go
into the search, where the language model and the feature of features/oov.py choose among them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.decode.options import COPIED, ExtraOption, table_options, word_targets
from anubad_smt.features.agreement import NO_KIND
from anubad_smt.features.oov import OovScores
from anubad_smt.features.punctuation import APOSTROPHE, kind_of_mark
from anubad_smt.features.support.lexicon import SupportLexicon
from anubad_smt.morphology.segmentation import LETTERS, Segmenter
from anubad_smt.morphology.variants import RewriteRule, relatives, variants
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import PhraseTable
from anubad_smt.transliteration.transliterator import Transliteration, Transliterator
from anubad_smt.unknown.names import NameWeights, looks_like_name

TRANSLITERATED, VARIANT = "transliterated", "variant"
HANDLER_FILE = "guesses.json"
TRANSLITERATOR_KEY = "speller"  # in that file, as released models have it

_VARIANT_TRANSLATIONS = 4
_SHORTEST_LOANWORD = 5  # letters; a shorter spelling is too often some other word by chance
_LINK_SCORES = (-2.0, -1.5, -2.0, -1.5)  # the standard four, about as a rare word has them
_RARE, _RARE_SHARE = 20, 5e-5  # a rare word has at most so many occurrences, and share of the text
_SUPPORTED, _SURE = 0.5, 0.8  # a pair that was linked only once is never sure


class Segmentation(NamedTuple):
    """A token as the decoder gets it."""

    pieces: tuple[str, ...]  # its stem and suffixes, or the whole of it
    options: Sequence[ExtraOption]  # for all the pieces together


@dataclass(frozen=True)
class UnknownWordHandler:
    """Segments tokens, and proposes options for those that are out of vocabulary or rare."""

    segmenter: Segmenter
    table: PhraseTable
    target_words: Vocabulary
    rules: Sequence[RewriteRule] = ()
    transliterator: Transliterator | None = None
    lexicon: SupportLexicon | None = None
    names: NameWeights = field(default_factory=dict)

    def segment(self, tokens: Sequence[str]) -> dict[str, Segmentation]:
        """How each of these distinct tokens goes to the decoder."""
        segmented = {token: self._pieces(token) for token in tokens}
        known = self.table.known(list(chain.from_iterable(segmented.values())))
        # The decoder copies a number.
        known |= {pieces[0] for pieces in segmented.values() if pieces[0].isdecimal()}
        unknown = [token for token, pieces in segmented.items() if not known.issuperset(pieces)]
        doubtful = self._doubtful(
            {token: pieces[0] for token, pieces in segmented.items() if known.issuperset(pieces)}
        )
        seen_once = [t for t, pieces in segmented.items() if self.segmenter.count(pieces[0]) == 1]
        spelled = self._transliterations(list(dict.fromkeys(unknown + doubtful + seen_once)))
        options = spelled.copy()
        for token in doubtful:
            linked = self._best_link(segmented[token][0], _enough_support(token))
            options[token] = [*options.get(token, []), *linked] or [self._rival_copy(token)]
        options |= {mark: [self._copy(mark)] for mark in tokens if self._is_unmatched(mark)}
        for token in unknown:
            parts = self._compound(token)
            segmented[token] = parts or (self.segmenter.fold(token),)
            transliterations = spelled.get(token, [])
            others = [*transliterations, *self._variants(token)]
            # A word in another script is not left as it is, though an acronym may be.
            if not others and not parts:
                others = [ExtraOption(0, 1, [token], (), COPIED, is_unknown=True)]
            elif not transliterations or token.isupper():
                others.append(self._copy(token))
            options[token] = others
        return {
            token: Segmentation(pieces, options.get(token, ()))
            for token, pieces in segmented.items()
        }

    def _doubtful(self, stems: Mapping[str, str]) -> list[str]:
        """Those of the tokens that the table may know from nothing but a stray link or two."""
        count, lexicon = self.segmenter.count, self.lexicon
        rare = [
            t for t, stem in stems.items() if 0 < count(stem) <= self._rare and LETTERS.fullmatch(t)
        ]
        if not rare or lexicon is None:
            return []
        doubtful = []
        translations = word_targets(self.table, [stems[token] for token in rare])
        for token, targets in zip(rare, translations, strict=True):
            source, enough = (
                self.table.source_words.get(stems[token], UNKNOWN),
                _enough_support(token),
            )
            if not any(lexicon.least_support(source, target) >= enough for target in targets):
                doubtful.append(token)
        return doubtful

    def _is_unmatched(self, token: str) -> bool:
        """Whether it is a mark that the table would turn into something else."""
        if (kind := kind_of_mark(token)) in (NO_KIND, APOSTROPHE) or not self.lexicon:
            return False
        targets = (option.target for option in table_options(self.table, [token], VARIANT))
        return [kind] not in (list(map(kind_of_mark, target)) for target in targets)

    @cached_property
    def _rare(self) -> float:
        return min(_RARE, _RARE_SHARE * float(self.segmenter.counts.sum()))

    def _supported(self, word: str, enough: float) -> Iterator[ExtraOption]:
        """The word's translations whose content words all have that much support."""
        source, targets = self.table.source_words.get(word, UNKNOWN), self.table.target_words
        for option in table_options(self.table, [word], VARIANT):
            target = [targets[word] for word in option.target]
            if self.lexicon is None or self.lexicon.least_support(source, target) >= enough:
                yield option

    def _compound(self, token: str) -> tuple[str, ...]:
        parts = () if token[0].isupper() else self.segmenter.split_compound(token)
        return parts if all(len(self.table.look_up([part])) for part in parts) else ()

    def _pieces(self, token: str) -> tuple[str, ...]:
        word = self.segmenter.fold(token)
        is_new_name = token[0].isupper() and not self.segmenter.count(word)
        return (word,) if is_new_name else self.segmenter.split(word)

    def _transliterations(self, tokens: Sequence[str]) -> dict[str, list[ExtraOption]]:
        if self.transliterator is None:
            return {}
        tokens = list(filter(self.transliterator.takes, tokens))
        lists = self.transliterator.transliterate(list(map(self.segmenter.fold, tokens)))
        return {
            token: list(self._spellings(token, found))
            for token, found in zip(tokens, lists, strict=True)
        }

    def _spellings(self, token: str, found: Sequence[Transliteration]) -> Iterator[ExtraOption]:
        """An ordinary word that is spelled out would pass for a name.

        So a word in small letters may only become a loanword that the target language is known to
        have, and a word from a script with no capitals gets one only if it is spelled as names
        are. The language model favours any spelling that is a known word, though most are so by
        chance. Only a long one is allowed, and as a known name only if it is also the best.
        """
        is_name = token[0].isupper()
        has_capital = is_name or looks_like_name(token, self.names)
        for rank, (text, score) in enumerate(found):
            is_long = len(text) >= _SHORTEST_LOANWORD
            may_be_name = is_name or (not token.islower() and is_long and not rank)
            cases = [text.capitalize(), text, text.upper()] if may_be_name else [text]
            known = next(filter(self.target_words.get, cases), None)
            if token.islower() and not (known and is_long):
                continue
            if is_name or is_long or not known or not rank:
                scores = OovScores(1, is_name, score - found[0].score, known is not None)
                word = known or (text.capitalize() if has_capital else text)
                yield self._option(word, TRANSLITERATED, scores)

    def _variants(self, token: str) -> list[ExtraOption]:
        """The translations of the first known variant. A name is no variant of anything."""
        if token[0].isupper() or not LETTERS.fullmatch(token):
            return []
        spellings = filter(self.segmenter.words.__contains__, variants(token, self.rules))
        for word in chain([token], spellings, relatives(token, self._sorted_words)):
            stem = self.segmenter.split(word)[0]
            enough = _SUPPORTED if word == token else _SURE  # a guess must not rest on another
            best = list(islice(self._supported(stem, enough), _VARIANT_TRANSLATIONS))
            if best := best or self._best_link(stem, enough):
                return [o._replace(oov_scores=OovScores(variant=1), reordering=()) for o in best]
        return []

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self.table.source_words.words)

    def _best_link(self, stem: str, enough: float) -> list[ExtraOption]:
        """A word may have a well supported link, and yet never have been extracted alone."""
        source = self.table.source_words.get(stem, UNKNOWN)
        if self.lexicon is None or source == UNKNOWN:
            return []
        target = self.lexicon.best_targets[source]
        if self.lexicon.least_support(source, [target]) < enough:
            return []
        option = self._option(self.table.target_words.words[target], VARIANT, OovScores(variant=1))
        return [_as_rare(option)]

    def _rival_copy(self, token: str) -> ExtraOption:
        """With probabilities of 1 it would beat any rare translation, as only a name's should."""
        return self._copy(token) if token[0].isupper() else _as_rare(self._copy(token))

    def _copy(self, token: str) -> ExtraOption:
        return self._option(token, COPIED, OovScores(copied=1))

    def _option(self, word: str, origin: str, oov_scores: OovScores) -> ExtraOption:
        scores = default_scores(self.table.score_count, [word])
        return ExtraOption(0, 1, [word], scores, origin, oov_scores=oov_scores)


def _as_rare(option: ExtraOption) -> ExtraOption:
    return option._replace(scores=[*_LINK_SCORES, *option.scores[len(_LINK_SCORES) :]])


def _enough_support(token: str) -> float:
    """A name needs more, since it loses nothing by being spelled out or copied."""
    return _SURE if token[0].isupper() else _SUPPORTED


def load_unknown_word_handler(
    folder: Path,
    segmenter: Segmenter,
    table: PhraseTable,
    target_words: Vocabulary,
    lexicon: SupportLexicon | None,
) -> UnknownWordHandler:
    """Read the folder that `train_unknown_word_handler` filled."""
    saved = json.loads((folder / HANDLER_FILE).read_bytes())
    arguments = saved[TRANSLITERATOR_KEY]
    transliterator = Transliterator(folder, **arguments) if arguments else None
    rules = list(map(tuple, saved["rules"]))
    names = saved.get("names", {})  # format 2 has none
    return UnknownWordHandler(segmenter, table, target_words, rules, transliterator, lexicon, names)
