"""Phrases learned from corrections, usable at once beside the trained table.

A corrected pair is aligned with the model's own aligner (Denkowski et al. 2014). What a phrase
became in its latest corrections is then weighed against the table, which acts as a prior:

    p(target | source) = (corrections with that target + prior * table's p) / (corrections + prior)

A short correction counts as several, since its links are surer and its words more deliberate.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.engine import AlignedPair
from anubad_corpora.prepare.cleaning import MAX_TOKENS
from anubad_smt.align.aligner import AlignerSettings, align, load_aligner
from anubad_smt.decode.options import ExtraOption
from anubad_smt.online.index import (
    LONGEST,
    ExtractedPhrase,
    PhraseIndex,
    Words,
    extract,
)
from anubad_smt.phrases.count_features import ENRICHED_SCORES, default_scores
from anubad_smt.phrases.table import NO_WORD, PhraseTable

LEARNED = "learned"
Option = tuple[Words, list[float]]  # a target and its table scores

# Chosen by replaying the English-Assamese dev set.
_LINKING = AlignerSettings(threshold=0.4)
_SAMPLE = 20  # occurrences of a phrase
_KEPT = 4  # translations of a phrase
_SHORT = 7  # words; a correction of half this length counts four times
_TABLE_COUNTS, _MOST_PRIOR = 20, 6  # training occurrences worth one correction, and the cap
_TO_OVERRULE = 3  # corrections, before a phrase in the table gets a new translation
_HANDICAP = -4.0  # a suggestion pays no reordering cost, so it pays this
_TRUST = 5.0  # nats for each nat of a short correction's weight
_LINKED_WORD, _UNLINKED_WORD = -1.0, -4.0  # stand-ins for a word's log lexical weight

_load_aligner = lru_cache(maxsize=4)(load_aligner)


@dataclass(frozen=True)
class DynamicTable:
    aligner: Path | None = None  # without one, as in an imported model, nothing is learned
    lessons: Sequence[AlignedPair] = ()  # oldest first
    table: PhraseTable | None = None

    def align(self, sources: Sequence[str], targets: Sequence[str]) -> list[AlignedPair] | None:
        """The pairs with their links. One that is too long to align comes back empty."""
        if self.aligner is None or not self.aligner.exists():  # retraining may have taken it away
            return None
        pairs = list(zip(sources, targets, strict=True))
        usable = [p for p in pairs if all(s and s.count(" ") < 2 * MAX_TOKENS for s in p)]
        links = {}
        if usable:
            bitext = encode_bitext(*zip(*usable, strict=True))
            rows = align(_load_aligner(self.aligner), bitext, _LINKING).tolist()
            for pair, row in zip(usable, rows, strict=True):
                links[pair] = "".join(chr(link >> 16) + chr(link & 0xFFFF) for link in row)
        return [AlignedPair(*p, links[p]) if p in links else AlignedPair("", "", "") for p in pairs]

    @cached_property
    def phrases(self) -> "_Phrases | None":
        return _Phrases(PhraseIndex(self.lessons), self.table) if self.lessons else None

    def suggest(self, words: Sequence[str], table_scores: int) -> list[ExtraOption]:
        if self.phrases is None:
            return []
        suggestions = []
        for start in range(len(words)):
            for stop in range(start + 1, min(start + LONGEST, len(words)) + 1):
                options = self.phrases.options(tuple(words[start:stop]))
                if options is None:  # then no longer phrase occurs either
                    break
                for target, scores in options:
                    own = scores[:table_scores]
                    suggestions.append(ExtraOption(start, stop, target, own, LEARNED))
        return suggestions


class _Phrases:
    def __init__(self, concordance: PhraseIndex, table: PhraseTable | None) -> None:
        self._concordance, self._table = concordance, table
        self.options = lru_cache(1 << 17)(self._options)

    def _options(self, phrase: Words) -> list[Option] | None:
        """None if no correction has the phrase."""
        seen: Counter[ExtractedPhrase] = Counter()
        heaviest: dict[ExtractedPhrase, int] = {}
        total = 0
        for lesson, start in islice(self._concordance.occurrences(phrase), _SAMPLE):
            weight = max(1, round((_SHORT / (lesson.source.count(" ") + 1)) ** 2))
            total += weight
            if rendering := extract(lesson, start, start + len(phrase)):
                seen[rendering] += weight
                heaviest[rendering] = max(weight, heaviest.get(rendering, 0))
        if not total:
            return None
        count, known = self._look_up(phrase) if seen else (0, {})
        prior, options = min(1 + count / _TABLE_COUNTS, _MOST_PRIOR), []
        for rendering, times in seen.most_common(_KEPT):
            trust = _TRUST * math.log(heaviest[rendering])
            if scores := known.get(rendering.target):
                gain = math.log((times * math.exp(-scores[2]) + prior) / (total + prior))
                if gain > 0:
                    options.append((rendering.target, _raised(scores, gain + trust)))
            elif times >= _TO_OVERRULE or not known:
                scores = _new_scores(len(phrase), rendering, times)
                share = math.log(times / (total + prior))
                options.append((rendering.target, _raised(scores, share + trust)))
        return options

    def _look_up(self, phrase: Words) -> tuple[float, dict[Words, list[float]]]:
        """How often training saw the phrase, and the scores of its translations."""
        if self._table is None or not len(entries := self._table.look_up(phrase)):
            return 0, {}
        words, rows = self._table.target_words.words, entries["target"].tolist()
        targets = (tuple(words[word] for word in row if word != NO_WORD) for row in rows)
        scores = dict(zip(targets, entries["scores"].tolist(), strict=True))
        return float(entries["counts"][0, 1]), scores


def _new_scores(length: int, rendering: ExtractedPhrase, times: int) -> list[float]:
    """Every column that a table can have, with 0 for the two phrase probabilities."""

    def lexical(words: int, unlinked: int) -> float:
        return (words - unlinked) * _LINKED_WORD + unlinked * _UNLINKED_WORD

    target, loose_source, loose_target = rendering
    scores = default_scores(ENRICHED_SCORES, target, times, (loose_source, loose_target))
    scores[1], scores[3] = lexical(length, loose_source), lexical(len(target), loose_target)
    return scores


def _raised(scores: list[float], gain: float) -> list[float]:
    raised = scores.copy()
    raised[0] += gain + _HANDICAP
    raised[2] += gain
    return raised
