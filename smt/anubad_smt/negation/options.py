"""Preparing a negated sentence for the search: a carrier for each negation, and options for it.

features/polarity.py demands a negative translation of each carrier's phrase. That is the negator
itself if its translations are mostly negative. "Nobody" becomes "anybody" in a language that
negates the verb, so there the carrier is the nearest word that can be negated.

The table seldom has both words of "not take" in one phrase, and may lack a negative verb form. So
options are built from the positive translations: with a negative affix, or beside a negator.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from anubad_corpora.core.memo import Memo
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.text.polarity import Sign, fold
from anubad_smt.decode.options import ExtraOption, Source, table_options
from anubad_smt.features.agreement import NO_KIND
from anubad_smt.features.polarity import NEGATED, Role
from anubad_smt.features.punctuation import APOSTROPHE, kind_of_mark
from anubad_smt.morphology.segmentation import Segmenter
from anubad_smt.negation.forms import Negation
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import DIRECT_PHRASE, LETTERS, UNLINKED_SOURCE, PhraseTable

_SCOPE = 3  # words on either side of a negator; a second negator within it may be concord
_TO_CARRIER = 6  # words from a negator, at most
_LONGEST_NEGATED = 3  # source words
_WITHIN_CLAUSE = NO_KIND, APOSTROPHE
_BUILT = 8  # options for one span
_SURE, _KEEPS_NEGATION, _CAN_BE_NEGATED = 0.9, 0.5, 0.3  # shares of p(target | word)


class _Shares(NamedTuple):
    """Shares of a phrase's translations, by their probability."""

    negative: float
    negatable: float  # negative, or with a negative form


class _Negator(NamedTuple):
    """A negative token of a sentence. Positions count the decoder's words."""

    share: float  # of its translations that are negative
    at: int  # the piece with that share
    pieces: range
    built: list[ExtraOption]  # from its positive form, if it has one


class NegationHandler:
    """Adds roles and options to sentences that hold a negator. Threads may share it."""

    def __init__(
        self,
        negation: Negation,
        table: PhraseTable,
        target_words: Vocabulary,
        segmenter: Segmenter | None = None,
    ) -> None:
        self._negation, self._table, self._segmenter = negation, table, segmenter
        self._target_words, self._target_sign = target_words, negation.polarity.target.sign
        self._shares = lru_cache(1 << 14)(self._find_shares)
        self._negative_form = Memo(self._find_negative_form).__getitem__
        self._affixed = lru_cache(1 << 14)(self._find_affixed)
        self._with_negator = lru_cache(1 << 14)(self._find_with_negator)

    def annotate(self, source: Source, tokens: Sequence[str], token_of: Sequence[int]) -> Source:
        """The sentence with its roles and built options. `token_of` gives each word's token."""
        signs, words = self._negation.polarity.source.signs(" ".join(tokens)), source.words
        if not any(signs):
            return source
        roles = [Role.IMPLICIT if signs[token] else Role.NONE for token in token_of]
        negators = []
        for index in (index for index, sign in enumerate(signs) if sign is Sign.NEGATIVE):
            pieces = range(bisect_left(token_of, index), bisect_right(token_of, index))
            share, at = max((self._shares((words[at],)).negative, at) for at in pieces)
            negator = _Negator(share, at, pieces, self._with_negator(fold(tokens[index])))
            # A new word with a negative affix may be a name, unless the rest of it is a word.
            is_listed = fold(tokens[index]) in self._negation.polarity.source.words
            if is_listed or negator.built or words[pieces[0]] in self._table.source_words:
                negators.append(negator)
                roles[at] = Role.CONCORD
                for near in _clause(words, at, _SCOPE):
                    roles[near] = roles[near] or Role.SCOPE
        extras, negations = list(source.extra_options), set[int]()
        for negator in sorted(negators, key=lambda negator: -negator.share):
            carrier = self._carrier(words, negator)
            if negations.isdisjoint([carrier, *_clause(words, negator.at, _SCOPE)]):
                negations |= {negator.at, carrier}
                roles[negator.at], roles[carrier] = Role.SCOPE, Role.CARRIER
                extras += self._options(words, negator, carrier)
        return Source(words, extras, roles)

    def _carrier(self, words: Sequence[str], negator: _Negator) -> int:
        if negator.share >= _KEEPS_NEGATION or negator.built:
            return negator.at
        near = _clause(words, negator.at, _TO_CARRIER)
        able = (at for at in near if self._can_carry((words[at],)))
        verb = next(able, negator.at)
        # The negator and a neighbour, as "could not", may have a negative translation already.
        pairs = (at for at in (negator.at - 1, negator.at) if at >= 0 and verb not in (at, at + 1))
        shares = (self._shares(tuple(words[at : at + 2])).negative for at in pairs)
        return negator.at if max(shares, default=0) >= _KEEPS_NEGATION else verb

    def _can_carry(self, word: tuple[str]) -> bool:
        """Whether it can be negated, and has an option that is: a carrier must have one."""
        negative, negatable = self._shares(word)
        return negatable >= _CAN_BE_NEGATED and bool(self._affixed(word) or negative >= negatable)

    def _options(self, words: Sequence[str], negator: _Negator, carrier: int) -> list[ExtraOption]:
        """A negator that is its own carrier takes the words after it into an option's span."""
        first = carrier + (carrier == negator.at)
        spans = [
            (range(carrier, stop), self._affixed(tuple(words[first:stop])))
            for stop in range(first + 1, min(first + _LONGEST_NEGATED, len(words)) + 1)
        ]
        if carrier == negator.at and negator.share < _SURE:
            spans.append((negator.pieces, negator.built or self._last_resort()))
        return [option.at(span.start, span.stop) for span, options in spans for option in options]

    def _last_resort(self) -> list[ExtraOption]:
        """The commonest negator, with scores so low that any negative entry is preferred."""
        target = [self._negation.target.negator]
        scores = default_scores(self._table.score_count, target)
        scores[: DIRECT_PHRASE + 1] = [-10.0] * (DIRECT_PHRASE + 1)
        return [ExtraOption(0, 0, target, scores, NEGATED)] if target[0] else []

    def _find_shares(self, phrase: tuple[str, ...]) -> _Shares:
        negative = negatable = 0.0
        total = 1e-9
        for option in table_options(self._table, phrase, NEGATED):
            probability = math.exp(option.scores[DIRECT_PHRASE])
            total += probability
            negative += probability * self._is_negative(option.target)
            negatable += probability * any(self._negated(option.target))
        return _Shares(negative / total, negatable / total)

    def _find_affixed(self, phrase: tuple[str, ...]) -> list[ExtraOption]:
        """The phrase's translations, each made negative by an affix unless it is already."""
        if not self._negation.target.affixes:
            return []
        options = (
            option._replace(target=target)
            for option in self._entries(phrase)
            for target in self._negated(option.target)
        )
        return list(islice(options, _BUILT))

    def _find_with_negator(self, word: str) -> list[ExtraOption]:
        """The translations of a negative word's positive form, on either side of a negator."""
        negator, segmenter = self._negation.target.negator, self._segmenter
        options = (
            option._replace(target=target)
            for positive in self._negation.source.positives_of(word)
            for option in self._entries([segmenter.split(positive)[0] if segmenter else positive])
            if negator and not self._is_negative(option.target)
            for target in ([negator, *option.target], [*option.target, negator])
        )
        return list(islice(options, _BUILT))

    def _negated(self, target: Sequence[str]) -> Iterator[Sequence[str]]:
        """The target if it is negative, or else with its last word negated that can be."""
        if self._is_negative(target):
            yield target
            return
        for at in reversed(range(len(target))):
            if form := self._negative_form(target[at]):
                yield [*target[:at], form, *target[at + 1 :]]
                return

    def _find_negative_form(self, word: str) -> str:
        """Only a form that the model has seen: which affix a word takes is a matter of sound."""
        for form in self._negation.target.negatives_of(word):
            if form in self._target_words and self._is_negative([form]):
                return form
        return ""

    def _is_negative(self, target: Sequence[str]) -> bool:
        return Sign.NEGATIVE in map(self._target_sign, target)

    def _entries(self, phrase: Sequence[str]) -> Iterator[ExtraOption]:
        """Those with no unlinked word, which the support feature would not see in an option."""
        options = table_options(self._table, phrase, NEGATED)
        return (one for one in options if not any(one.scores[UNLINKED_SOURCE:LETTERS]))


def _clause(words: Sequence[str], at: int, reach: int) -> list[int]:
    """The positions within `reach` of a word and before any mark: nearest first, later first."""
    sides = (
        range(at + 1, min(at + reach + 1, len(words))),
        range(at - 1, max(at - reach, 0) - 1, -1),
    )
    near = (
        p
        for side in sides
        for p in takewhile(lambda p: kind_of_mark(words[p]) in _WITHIN_CLAUSE, side)
    )
    return sorted(near, key=lambda position: abs(position - at))
