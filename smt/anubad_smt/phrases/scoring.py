"""Scoring phrase pairs (Koehn 2010, sections 5.2 and 5.3): from aligned text to a phrase table.

A phrase translation probability is a relative frequency. Kneser-Ney smoothing (Foster, Kuhn and
Johnson 2006) takes a discount D from every pair, and shares it among target phrases by how many
different source phrases they translate:

    p(t | s) = (c(s, t) - D + D * partners(s) * partners(t) / pairs) / c(s)

The numerator is the same for p(s | t).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, offsets_of, ranges
from anubad_smt.align.links import Links
from anubad_smt.kernels.parallel import Shard, in_order, shards
from anubad_smt.kernels.storage import Streamed
from anubad_smt.phrases import table
from anubad_smt.phrases.count_features import CountFeatures, add_relevance, make_count_features
from anubad_smt.phrases.counting import PairCounts, count_pairs
from anubad_smt.phrases.extract import extract_instances
from anubad_smt.phrases.indexed_links import IndexedLinks, index_links
from anubad_smt.phrases.lexical import LexicalWeights, estimate_lexical_weights
from anubad_smt.phrases.phrase_alignment import DIRECT, INVERSE, MAX_LENGTH, summarise_instances
from anubad_smt.phrases.reordering import EdgeWordModel, count_edge_words, estimate_reordering

_PAIRS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class PhraseSettings:
    """Which phrase pairs a table holds, and how their probabilities are smoothed."""

    longest: int = 5  # words on either side of a pair
    smoothing: str = "kneser-ney"
    keep: int = 0  # translations of each source phrase; 0 keeps all

    def __post_init__(self) -> None:
        if not 1 <= self.longest <= MAX_LENGTH:
            raise AnubadError(f"the phrase length must be 1 to {MAX_LENGTH}, not {self.longest}")
        if self.smoothing not in ("kneser-ney", "none"):
            raise AnubadError(f"smoothing must be kneser-ney or none, not {self.smoothing}")
        if self.keep < 0:
            raise AnubadError(f"cannot keep {self.keep} translations of a phrase")


class _Statistics(NamedTuple):
    """All that is gathered from the corpus before any pair is scored."""

    target_text: Array  # int32 [target position]
    links: IndexedLinks
    instances: Array  # INSTANCE [instance]
    counts: PairCounts
    discount: float
    lexical: LexicalWeights
    count_features: CountFeatures | None
    edge_words: EdgeWordModel | None
    entry_type: np.dtype[Any]


def build_table(
    path: Path,
    bitext: Bitext,
    links: Links,
    settings: PhraseSettings,
    threads: int = 1,
    domain_weights: Array | None = None,
) -> int:
    """Extract, count and score the phrase pairs. Write the table to `path`, and return its size.

    Without `domain_weights` the table has the scores that Moses gives it. Given a weight for each
    sentence pair, it also has the scores of count_features.py, and its reordering model skips
    unlinked words and backs off. Entries are written as they are scored, to save memory.
    """
    statistics, trie = _gather(bitext, links, settings, threads, domain_weights)
    partners = statistics.counts.source.partners
    sizes = np.minimum(partners, settings.keep) if settings.keep else partners
    keys, offsets = table.prune_trie(trie, sizes)
    del trie
    first_pair = offsets_of(partners[partners > 0])

    def score(phrases: Shard) -> Array:
        start, stop = phrases
        bounds = first_pair[start : stop + 1]
        return _best_first(_score(statistics, bounds), np.diff(bounds), settings.keep)

    pieces = in_order(score, shards(first_pair, _PAIRS_AT_ONCE), threads)
    entries = Streamed(statistics.entry_type, (int(offsets[-1]),), pieces)
    table.save_table(path, keys, offsets, entries, bitext.source_words, bitext.target_words)
    return int(offsets[-1])


def _gather(
    bitext: Bitext, links: Links, settings: PhraseSettings, threads: int, weights: Array | None
) -> tuple[_Statistics, list[Array]]:
    """The statistics, and the trie of source phrases."""
    indexed = index_links(bitext, links)
    # The steps with large scratch arrays come first, while little else is in memory.
    lexical = estimate_lexical_weights(bitext, indexed, threads)
    instances = extract_instances(
        indexed, settings.longest, threads, skip_unlinked=weights is not None
    )
    count_features, edge_words, columns = None, None, table.STANDARD_SCORES
    if weights is not None:
        edge_words = count_edge_words(bitext, instances)
        count_features, columns = make_count_features(bitext, weights), table.ALL_SCORES
    counts, trie = count_pairs(bitext, instances, settings.longest, threads)
    statistics = _Statistics(
        target_text=bitext.target.values,
        links=indexed,
        instances=instances,
        counts=counts,
        discount=_discount(counts.pairs.lengths) if settings.smoothing == "kneser-ney" else 0.0,
        lexical=lexical,
        count_features=count_features,
        edge_words=edge_words,
        entry_type=table.entry_type(columns, settings.longest),
    )
    return statistics, trie


def _discount(pair_counts: Array) -> float:
    """Kneser-Ney's D, from the numbers of pairs that were seen once and twice."""
    once, twice = (int(np.count_nonzero(pair_counts == count)) for count in (1, 2))
    return once / (once + 2 * twice) if once and twice else 0.5


def _score(statistics: _Statistics, first_pair: Array) -> Array:
    """The entries of a run of source phrases, given where each phrase's pairs start."""
    start, stop = first_pair[0], first_pair[-1]
    all_pairs, source, target = statistics.counts
    pairs = all_pairs.between(start, stop)
    sources, targets = source.phrase[start:stop], target.phrase[start:stop]
    shared = source.partners[sources] / all_pairs.rows * target.partners[targets]
    discounted = pairs.lengths - statistics.discount * (1 - shared)
    summary = summarise_instances(pairs, statistics.instances, statistics.links)
    examples = statistics.instances.take(summary.example[:, DIRECT])
    inverse_examples = statistics.instances.take(summary.example[:, INVERSE])

    entries = np.zeros(pairs.rows, statistics.entry_type)
    entries["links"] = summary.links
    _copy_target_phrases(statistics.target_text, examples, entries["target"])
    counts, scores = entries["counts"], entries["scores"]
    counts[:, table.TARGET_COUNT] = target.counts[targets]
    counts[:, table.SOURCE_COUNT] = source.counts[sources]
    counts[:, table.PAIR_COUNT] = pairs.lengths
    scores[:, table.INVERSE_PHRASE] = np.log(discounted / counts[:, table.TARGET_COUNT])
    scores[:, table.INVERSE_LEXICAL] = statistics.lexical.inverse(inverse_examples)
    scores[:, table.DIRECT_PHRASE] = np.log(discounted / counts[:, table.SOURCE_COUNT])
    scores[:, table.DIRECT_LEXICAL] = statistics.lexical.direct(examples)
    if features := statistics.count_features:
        weighted = features.weighted_counts(pairs, statistics.instances)
        add_relevance(entries, np.diff(first_pair), weighted, discounted)
        features.add_shape_scores(entries, examples["source_length"])
    if edge_words := statistics.edge_words:
        reordering = edge_words.estimate_reordering(summary.orientations, examples)
    else:
        reordering = estimate_reordering(summary.orientations, counts[:, table.PAIR_COUNT])
    entries["reordering"] = reordering
    return entries


def _copy_target_phrases(text: Array, instances: Array, out: Array) -> None:
    for column in range(out.shape[1]):
        words = text.take(instances["target_start"] + column, mode="clip")
        out[:, column] = np.where(column < instances["target_length"], words, table.NO_WORD)


def _best_first(entries: Array, sizes: Array, keep: int) -> Array:
    """Rank each source phrase's run of entries, and cut it to `keep` unless that is 0."""
    weighted = table.rank_scores(entries)
    # One sort ranks every run: the runs are set further apart than any two weighted scores.
    order = np.argsort(np.repeat(np.arange(len(sizes)) * 1e4, sizes) - weighted, kind="stable")
    if keep:
        order = order[ranges(offsets_of(sizes)[:-1], np.minimum(sizes, keep))]
    return entries.take(order)
