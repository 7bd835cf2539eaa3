"""The dynamic phrase table: phrases from corrections, usable at once beside the trained table.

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

import numpy as np

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.engine import AlignedPair
from anubad_corpora.prepare.cleaning import MAX_TOKENS
from anubad_smt.align.aligner import AlignerSettings, align, load_aligner
from anubad_smt.align.links import link_pairs
from anubad_smt.decode.options import ExtraOption, table_options
from anubad_smt.online.index import (
    LONGEST,
    ExtractedPhrase,
    PhraseIndex,
    Words,
    encode_links,
    extract,
)
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import (
    ALL_SCORES,
    DIRECT_LEXICAL,
    DIRECT_PHRASE,
    INVERSE_LEXICAL,
    INVERSE_PHRASE,
    SOURCE_COUNT,
    PhraseTable,
)

LEARNED = "learned"

# Chosen by replaying the English-Assamese and medical English-French dev sets.
_ALIGNER = AlignerSettings(threshold=0.4)
_SAMPLE = 20  # occurrences of a phrase
_KEPT = 4  # translations of a phrase
_SHORT = 7  # words; a correction of half this length counts four times
_TABLE_COUNTS, _MOST_PRIOR = 20, 6  # training occurrences worth one correction, and the cap
_TO_OVERRULE = 3  # corrections, before a phrase in the table gets a new translation
_LEAST_GAIN = 0.3  # in log probability; with less, the corrections only confirm the table
_AGREEING = 0.75  # of the corrections that have the phrase
# For a new pair, in each direction: monotone, swap, discontinuous.
_REORDERING = np.log([0.6, 0.15, 0.25] * 2).tolist()
# Both phrase log probabilities gain this times log(weight). Shorter corrections weigh more.
_BONUS_SCALE = 5.0
_PART_BONUS_SCALE = 1.5  # for part of a correction, which rests on links that may be wrong
_LINKED_WORD, _UNLINKED_WORD = -1.0, -4.0  # a word's assumed log lexical weight

_load_aligner = lru_cache(maxsize=4)(load_aligner)


@dataclass(frozen=True)
class DynamicTable:
    """Aligns corrections, and offers their phrases to the decoder as extra translation options."""

    aligner: Path | None = None  # without one, as in an imported model, nothing is learned
    corrections: Sequence[AlignedPair] = ()  # oldest first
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
            aligned = align(_load_aligner(self.aligner), bitext, _ALIGNER)
            links = {p: encode_links(link_pairs(aligned, row)) for row, p in enumerate(usable)}
        return [AlignedPair(*p, links[p]) if p in links else AlignedPair("", "", "") for p in pairs]

    @cached_property
    def phrases(self) -> "_CorrectedPhrases | None":
        """The phrases of the corrections, indexed on first use. None if there are none."""
        return (
            _CorrectedPhrases(PhraseIndex(self.corrections), self.table)
            if self.corrections
            else None
        )

    def suggest(self, words: Sequence[str], table_scores: int) -> list[ExtraOption]:
        """The options for every span of a sentence, each with `table_scores` scores."""
        if self.phrases is None:
            return []
        found = []
        for start in range(len(words)):
            for stop in range(start + 1, min(start + LONGEST, len(words)) + 1):
                options = self.phrases.options(tuple(words[start:stop]))
                if options is None:  # then no longer phrase occurs either
                    break
                for one in options:
                    found.append(
                        one._replace(start=start, stop=stop, scores=one.scores[:table_scores])
                    )
        return found


class _CorrectedPhrases:
    def __init__(self, index: PhraseIndex, table: PhraseTable | None) -> None:
        self._index, self._table = index, table
        self.options = lru_cache(1 << 17)(self._options)

    def _options(self, phrase: Words) -> list[ExtraOption] | None:
        """The translations that corrections support, or None if no correction has the phrase."""
        seen: Counter[ExtractedPhrase] = Counter()
        bonuses: dict[ExtractedPhrase, float] = {}
        total = 0
        for pair, start in islice(self._index.occurrences(phrase), _SAMPLE):
            weight = max(1, round((_SHORT / (pair.source.count(" ") + 1)) ** 2))
            total += weight
            if extracted := extract(pair, start, start + len(phrase)):
                seen[extracted] += weight
                scale = _BONUS_SCALE if len(phrase) > pair.source.count(" ") else _PART_BONUS_SCALE
                bonuses[extracted] = max(scale * math.log(weight), bonuses.get(extracted, 0))
        if not total:
            return None
        count, known = self._look_up(phrase) if seen else (0, {})
        prior, options = min(1 + count / _TABLE_COUNTS, _MOST_PRIOR), []
        for extracted, times in seen.most_common(_KEPT):
            bonus = bonuses[extracted]
            # A whole sentence vouches little for each of its phrases, unless others agree with it.
            is_habit = times >= _TO_OVERRULE and (bonus > 0 or times >= _AGREEING * total)
            if trained := known.get(extracted.target):
                gain = math.log(
                    (times * math.exp(-trained.scores[DIRECT_PHRASE]) + prior) / (total + prior)
                )
                if gain > (0 if bonus else _LEAST_GAIN) and (bonus or is_habit):
                    options.append(_with_gain(trained, gain + bonus))
            elif is_habit or not known:
                scores = _new_scores(len(phrase), extracted, times)
                new = ExtraOption(0, 1, extracted.target, scores, LEARNED, reordering=_REORDERING)
                options.append(_with_gain(new, math.log(times / (total + prior)) + bonus))
        return options

    def _look_up(self, phrase: Words) -> tuple[float, dict[Words, ExtraOption]]:
        """How often training saw the phrase, and its translations."""
        if self._table is None or not len(entries := self._table.look_up(phrase)):
            return 0, {}
        known = {tuple(one.target): one for one in table_options(self._table, phrase, LEARNED)}
        return float(entries["counts"][0, SOURCE_COUNT]), known


def _new_scores(length: int, extracted: ExtractedPhrase, times: int) -> list[float]:
    """Every column that a table can have, with 0 for the two phrase probabilities."""

    def lexical(words: int, unlinked: int) -> float:
        return (words - unlinked) * _LINKED_WORD + unlinked * _UNLINKED_WORD

    target, unlinked_source, unlinked_target = extracted
    scores = default_scores(ALL_SCORES, target, times, (unlinked_source, unlinked_target))
    scores[INVERSE_LEXICAL] = lexical(length, unlinked_source)
    scores[DIRECT_LEXICAL] = lexical(len(target), unlinked_target)
    return scores


def _with_gain(option: ExtraOption, gain: float) -> ExtraOption:
    """The option, with `gain` added to both phrase log probabilities."""
    raised = list(option.scores)
    raised[INVERSE_PHRASE] += gain
    raised[DIRECT_PHRASE] += gain
    return option._replace(scores=raised)
