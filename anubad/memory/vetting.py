"""Telling a misaligned pair, which the memory must not offer.

Real corpora hold sentences beside the translation of their neighbour. An engine averages those
away, but a memory would repeat them, so each pair is put to the checks' lexicon when it is found.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anubad.checks.checker import Checker
from anubad.checks.findings import Translated
from anubad.checks.lexicon import WORD
from anubad.memory.repair import digits_of
from anubad.memory.words import NUMBER, split_words
from anubad_corpora.prepare.prepared import RawPair
from anubad_corpora.text.accelerators import strip_accelerators
from anubad_corpora.text.processor import TextProcessor

_CATALOGS = (".po", ".mo", ".xlf", ".xliff")
_BY_CHANCE = 0.1  # that an unrelated sentence holds a translation of a word
_LEAST_LOG_ODDS = -5.0
_LONGEST_IDIOM = 4  # tokens; "Don't show" may well become one word with no negation
_SHORTEST_MEASURED, _MOST_UNEVEN = 50, 2.6  # characters, and times the usual ratio of lengths
_SPELLED_OUT = 2  # digits; a translator may write so small a number in words
_VARIABLE = re.compile(r"[\d%{]")
_DIRECTIVE = re.compile(r"%.+|\$?\{+[a-z\d_]*(?:[:!].*)?\}+")
_POSITION = re.compile(r"(?<=%)\d+\$")
_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Vetter:
    """Judges the pairs of one model's memory."""

    checker: Checker
    source: TextProcessor
    target: TextProcessor

    def are_aligned(self, pairs: Sequence[RawPair], to_serve: bool) -> list[bool]:
        """Whether each pair looks like a sentence and its translation.

        One `to_serve` as it is must also keep its numbers and placeholders. A guide need not, since
        those that the new sentence lacks are stale.
        """
        if not pairs:
            return []
        plain = (strip_accelerators(pair.source, pair.target) for pair in pairs)
        tokens = [Translated(self.source.encode(s), self.target.encode(t)) for s, t in plain]
        verdicts = []
        for pair, one, is_likely in zip(pairs, tokens, self._are_likely(tokens), strict=True):
            # A catalog's messages were translated one by one, so a negation or a number that only
            # one side has is the translator's choice there.
            is_message = pair.origin.lower().endswith(_CATALOGS)
            verdicts.append(
                is_likely
                and (is_message or self._agrees_in_polarity(one))
                and (not to_serve or _agrees_in_variables(pair, with_numbers=not is_message))
            )
        return verdicts

    def _are_likely(self, pairs: Sequence[Translated]) -> list[bool]:
        """By naive Bayes over the words whose translations are known, and by length."""
        log_odds, sizes = np.zeros(len(pairs)), []
        for tokens, is_supported in self.checker.evidence(pairs):
            usual = np.maximum(tokens.reliability(), _BY_CHANCE)
            ratios = np.where(is_supported, usual / _BY_CHANCE, (1 - usual) / (1 - _BY_CHANCE))
            log_odds += tokens.total(np.log(ratios) * (tokens.shape >= WORD))
            sizes.append((tokens.total(tokens.characters), float(tokens.tables.characters) or 1))
        (source, all_source), (target, all_target) = sizes
        shorter, longer = np.sort([source, target * all_source / all_target], axis=0)
        is_even = (longer < _SHORTEST_MEASURED) | (longer <= _MOST_UNEVEN * shorter)
        return list(((log_odds >= _LEAST_LOG_ODDS) & is_even).tolist())

    def _agrees_in_polarity(self, pair: Translated) -> bool:
        is_short = pair.source.count(" ") < _LONGEST_IDIOM
        return is_short or not self.checker.polarity.mismatch(pair.source, pair.output)


def _agrees_in_variables(pair: RawPair, with_numbers: bool) -> bool:
    """Whether both sides have the same placeholders, and no number was lost or changed."""
    source, target, *_ = pair
    if not _VARIABLE.search(source + target):
        return True
    sides = [split_words(_THOUSANDS.sub("", _POSITION.sub("", text))) for text in (source, target)]
    numbers = [{digits_of(w.text).lstrip("0") for w in side if w.kind == NUMBER} for side in sides]
    directives = [
        Counter(w.text for w in side if w.kind and _DIRECTIVE.fullmatch(w.text)) for side in sides
    ]
    lost, added = numbers[0] - numbers[1], numbers[1] - numbers[0]
    is_changed = (lost and added) or any(len(number) > _SPELLED_OUT for number in lost | added)
    return not (with_numbers and is_changed) and directives[0] == directives[1]
