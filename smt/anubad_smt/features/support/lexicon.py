"""The support lexicon: which words carry content, and how far the corpus vouches for a word pair.

A phrase table believes every link. But the aligner links a rare word to something even in a
sentence pair that is no translation, and that one link is then all that the table knows of the
word. So a link is trusted here as far as other sentences confirm the links around it:

    evidence(s, t) = the summed trust in their links, and REPEATED for each link after the first
    support(s, t)  = evidence / (evidence + PRIOR * min(count(s), 4) + CHANCE * the lower count)

Words are pooled by stem, so that the forms of a word vouch for each other. One word may also stand
for several, of which only one is linked: see compounds.py and companions.py.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN
from anubad_smt.align.links import Links, link_ends
from anubad_smt.features.support.companions import with_companions
from anubad_smt.features.support.compounds import last_parts, with_compounds
from anubad_smt.features.support.stem_pairs import StemPairs
from anubad_smt.kernels.grouping import group_pairs, label_groups

SOURCE_STEM, TARGET_STEM = 5, 4  # characters; one source stem seldom meets two that begin alike
PRIOR, CHANCE, REPEATED = 0.3, 0.01, 1.0
_DICTIONARY_TRUST = 3  # an entry cannot be misaligned
_CONFIRMING_SHARE = 0.02  # of the rarer stem's occurrences, that other sentences must link alike
_JUDGED = 5  # occurrences; a rarer word could hardly be confirmed, so it tells nothing of its pair
_NO_TRUST, _FULL_TRUST = 0.2, 0.8  # shares of confirmed content
_CONTENT_FREQUENCY, _FUNCTION_FREQUENCY = 1e-3, 4e-3  # shares of the text
_FEWEST_WORDS = 50_000  # for full scepticism
_SELDOM_LINKED, _MOSTLY_LINKED = 0.6, 0.9  # shares of a word's occurrences
_OPTIONAL = 0.5  # of the link rate that rare words have; at that, a rare word is no content
_RATE_PRIOR = 3  # occurrences at that rate, added to a word's own


class SupportLexicon(NamedTuple):
    """Word ids are the phrase table's."""

    source_stems: Array  # int32 [source word]
    target_stems: Array  # int32 [target word]
    source_content: Array  # float32 [source word]: 0 for a function word, 1 for a content word
    target_content: Array  # float32 [target word]
    offsets: Array  # int64 [source stem + 1]: its run of pairs
    partners: Array  # int32 [pair]: target stems, rising within a run
    support: Array  # float32 [pair], from 0 to 1
    best_targets: Array  # int32 [source word]: of the words linked to it; UNKNOWN if none is
    # float32 [1]: how much its verdicts count. A tiny corpus has little evidence for any pair, and
    # doubting them all would leave nothing to translate with.
    scepticism: Array

    def least_support(self, source: int, target: Iterable[int]) -> float:
        """Of the target's content words, for one source word. Without any, the support is 0."""
        stems = [self.target_stems.item(w) for w in target if self.target_content.item(w) > 0.5]
        stem = self.source_stems.item(source)
        first, last = self.offsets.item(stem), self.offsets.item(stem + 1)
        partners = self.partners[first:last].tolist() if stems else []
        found = [self.support.item(first + partners.index(s)) for s in stems if s in partners]
        return min(found) if stems and len(found) == len(stems) else 0.0


class _Side(NamedTuple):
    """One language's half of the corpus."""

    text: Ragged
    ends: Array  # int32 [link]: positions in the text
    stems: Array  # int32 [word]
    stem_counts: Array  # float64 [stem]
    content: Array  # float32 [word]
    last_parts: Array  # int32 [word]: see compounds.py

    def linked_stems(self) -> Array:
        """int32 [link]: the stem at this end."""
        stems: Array = self.stems[self.text.values[self.ends]]
        return stems

    def extend(
        self, pairs: StemPairs, other: "_Side", other_stems: Array
    ) -> tuple[StemPairs, Array]:
        """The pairs, which have this side second, and its stems, with compounds and companions."""
        words, others = self.text.values, other_stems[other.text.values]
        pairs, stems = with_compounds(
            pairs, self.stems, self.last_parts, words[self.ends], others, other.ends
        )
        text, is_content = self.text._replace(values=stems[words]), (self.content > 0)[words]
        return with_companions(pairs, text, is_content, self.ends, others, other.ends), stems

    def confirmed_share(self, is_confirmed: Array) -> Array:
        """[sentence]: the share of its content with a confirmed link. With none to judge, 1."""
        weights = (self.content * (self.stem_counts[self.stems] >= _JUDGED))[self.text.values]
        confirmed = np.zeros_like(weights)
        confirmed[self.ends[is_confirmed]] = 1
        rows, size = self.text.row_of_items(), self.text.rows
        share: Array = np.bincount(rows, weights * confirmed, size) + 1
        return share / (np.bincount(rows, weights, size) + 1)


def learn_support(bitext: Bitext, links: Links) -> SupportLexicon:
    """The lexicon of a word-aligned corpus."""
    source_ends, target_ends = link_ends(bitext, links)
    source = _read_side(bitext.source, bitext.source_words.words, source_ends, SOURCE_STEM)
    target = _read_side(bitext.target, bitext.target_words.words, target_ends, TARGET_STEM)
    sources, targets = source.linked_stems(), target.linked_stems()
    pairs = group_pairs(sources, targets)
    pair_of, example = label_groups(pairs, len(sources)), pairs.values[pairs.offsets[:-1]]
    sources, targets = sources[example], targets[example]
    rarer = np.minimum(source.stem_counts[sources], target.stem_counts[targets])

    is_confirmed = (pairs.lengths - 1 >= _CONFIRMING_SHARE * rarer)[pair_of]
    evidence = np.bincount(pair_of, _trust(source, target, links, is_confirmed), pairs.rows)
    evidence = evidence + REPEATED * (pairs.lengths - 1)
    doubt = PRIOR * np.minimum(source.stem_counts[sources], 4) + CHANCE * rarer
    support = (evidence / (evidence + doubt)).astype(np.float32)
    found = StemPairs(sources, targets, support).swapped()
    found, source_stems = source.extend(found, target, target.stems)
    found, target_stems = target.extend(found.swapped(), source, source_stems)
    return SupportLexicon(
        source_stems,
        target_stems,
        source.content,
        target.content,
        offsets=offsets_of(np.bincount(found.firsts, minlength=source_stems.max() + 1)),
        partners=found.seconds,
        support=found.support,
        best_targets=_best_targets(source, target, support[pair_of]),
        scepticism=np.sqrt([min(1, len(source.text.values) / _FEWEST_WORDS)], dtype=np.float32),
    )


def _trust(source: _Side, target: _Side, links: Links, is_confirmed: Array) -> Array:
    """[link]: full in a well-confirmed sentence pair, diagonally next to a confirmed link.

    A target word with several links shares its trust among them.
    """
    share = np.minimum(source.confirmed_share(is_confirmed), target.confirmed_share(is_confirmed))
    trust = np.repeat(_ramp(share, _NO_TRUST, _FULL_TRUST), links.lengths)
    partner = np.full(len(source.text.values) + 1, -2, np.int32)  # the last serves both edges
    partner[source.ends[is_confirmed]] = target.ends[is_confirmed]
    before, after = (abs(partner[source.ends + step] - target.ends) == 1 for step in (-1, 1))
    trust *= np.where(before | after, 1, 0.5) / np.bincount(target.ends)[target.ends]
    is_entry = np.minimum(source.text.lengths, target.text.lengths) == 1
    trust[np.repeat(is_entry, links.lengths)] = _DICTIONARY_TRUST
    return trust


def _best_targets(source: _Side, target: _Side, support: Array) -> Array:
    """For each source word, the content word of its best supported link."""
    sources, targets = (side.text.values[side.ends] for side in (source, target))
    # One maximum finds it, with the word's id in the bits below the support.
    ranks = (support * target.content[targets] * (1 << 20)).astype(np.int64) << 32 | targets
    best = np.full(len(source.stems), UNKNOWN, np.int64)
    np.maximum.at(best, sources, ranks)
    return best.astype(np.int32)


def _read_side(text: Ragged, words: Sequence[str], ends: Array, stem: int) -> _Side:
    numbers: dict[str, int] = {}
    stems = np.array([numbers.setdefault(w[:stem].lower(), len(numbers)) for w in words], np.int32)
    counts = np.bincount(text.values, minlength=len(words))
    is_linked = np.zeros(len(text.values), np.bool_)
    is_linked[ends] = True
    linked = np.bincount(text.values[is_linked], minlength=len(words))
    content = _content(counts, linked)
    content *= [word[:1].isalnum() for word in words]  # neither a mark nor a suffix
    parts = last_parts(words, (counts >= _JUDGED) & (content > 0.5))
    return _Side(text, ends, stems, np.bincount(stems, counts), content.astype(np.float32), parts)


def _content(counts: Array, linked: Array) -> Array:
    """[word]: how far it is a content word, given its occurrences and those that have a link.

    It is one if it is nearly always translated. So is a rare word, unless translators often add it
    or leave it out, as they do a light verb or a particle. "Often" is judged against the other
    rare words, since a free translation leaves many of them without a link.
    """
    frequency = np.log(np.maximum(counts, 1) / max(counts.sum(), 1 / _CONTENT_FREQUENCY))
    rare = _ramp(frequency, np.log(_FUNCTION_FREQUENCY), np.log(_CONTENT_FREQUENCY))
    usual_rate = ((linked * rare).sum() + 1) / ((counts * rare).sum() + 1)
    relative_rate = (linked / usual_rate + _RATE_PRIOR) / (counts + _RATE_PRIOR)
    content: Array = np.maximum(
        rare * _ramp(relative_rate, _OPTIONAL, 1),
        _ramp(linked / np.maximum(counts, 1), _SELDOM_LINKED, _MOSTLY_LINKED),
    )
    return content


def _ramp(values: Array, zero: float, one: float) -> Array:
    """0 at `zero` and 1 at `one`: linear between them, and flat beyond."""
    ramp: Array = np.clip((values - zero) / (one - zero), 0, 1)
    return ramp
