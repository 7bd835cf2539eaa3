"""Scoring phrase pairs (Koehn 2010, sections 5.2 and 5.3), a bucket of instances at a time.

A phrase translation probability is a relative frequency. Kneser-Ney smoothing (Foster, Kuhn and
Johnson 2006) takes a discount D from every pair, and shares it among target phrases by how many
different source phrases they translate:

    p(t | s) = (c(s, t) - D + D * partners(s) * partners(t) / pairs) / c(s)

The numerator is the same for p(s | t). Most pairs are then pruned, so all get the scores that rank
them, and only those that stay get the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of, ranges
from anubad_smt.phrases import table
from anubad_smt.phrases.count_features import add_shape_scores, relevance
from anubad_smt.phrases.counting import CorpusCounts, group_instances, run_offsets
from anubad_smt.phrases.phrase_alignment import DIRECT, INVERSE, summarise_instances
from anubad_smt.phrases.pruning import log_worths
from anubad_smt.phrases.reordering import EdgeWordModel, estimate_reordering


class Enrichment(NamedTuple):
    """What a table needs for the scores that Moses lacks."""

    letters: Array  # see `count_letters`
    edge_words: EdgeWordModel


class Scorer(NamedTuple):
    """All that is gathered from the corpus before any pair is scored."""

    target_text: Array  # int32 [target position]
    corpus: CorpusCounts
    discount: float
    enrichment: Enrichment | None
    entry_type: np.dtype[Any]


class RankedPairs(NamedTuple):
    """Distinct pairs, with the scores that rank them."""

    examples: Array  # INSTANCE [pair]: one with its commonest links
    counts: Array  # float32 [column, pair]
    scores: Array  # float32 [column, pair]: the standard four, and perhaps the relevance
    orientations: Array  # float32 [pair, reordering column]: counts
    best: Array  # [entry]: the pairs that each source phrase keeps, best first
    worths: Array  # float32 [entry]; see pruning.py


def kneser_ney_discount(once: int, twice: int) -> float:
    """D, from the numbers of pairs that were seen once and twice."""
    return once / (once + 2 * twice) if once and twice else 0.5


def rank_pairs(scorer: Scorer, instances: Array, keep: int) -> RankedPairs:
    """Score and rank the pairs of some source phrases, given all their instances.

    Each phrase keeps its best `keep` translations, or all if that is 0.
    """
    corpus, pairs = scorer.corpus, group_instances(instances)
    summary = summarise_instances(pairs, instances)
    examples = instances.take(summary.example[:, DIRECT])
    first_pair, targets = run_offsets(examples["source"]), examples["target"]
    partners = np.diff(first_pair)
    counts = np.empty((3, pairs.rows), np.float32)
    counts[table.TARGET_COUNT] = corpus.target_counts[targets]
    counts[table.SOURCE_COUNT] = np.repeat(np.diff(pairs.offsets[first_pair]), partners)
    counts[table.PAIR_COUNT] = pairs.lengths
    shared = np.repeat(partners, partners) / corpus.pairs * corpus.target_partners[targets]
    discounted = counts[table.PAIR_COUNT] - scorer.discount * (1 - shared)

    scores = np.empty((table.STANDARD_SCORES + bool(scorer.enrichment), pairs.rows), np.float32)
    scores[table.INVERSE_PHRASE] = np.log(discounted / counts[table.TARGET_COUNT])
    scores[table.INVERSE_LEXICAL] = instances["source_lexical"][summary.example[:, INVERSE]]
    scores[table.DIRECT_PHRASE] = np.log(discounted / counts[table.SOURCE_COUNT])
    scores[table.DIRECT_LEXICAL] = examples["target_lexical"]
    if scorer.enrichment:
        scores[table.RELEVANCE] = relevance(counts, summary.weighted, partners)

    ranks, sizes = table.rank_scores(scores.T), np.minimum(partners, keep) if keep else partners
    # One sort ranks every phrase's run: the runs are set further apart than any two scores.
    order = np.argsort(np.repeat(np.arange(len(sizes)) * 1e4, partners) - ranks, kind="stable")
    best = order[ranges(first_pair[:-1], sizes)]
    lengths = examples["source_length"][best], examples["target_length"][best]
    seen, links = counts[table.SOURCE_COUNT][best], examples["links"][best]
    worths = log_worths(offsets_of(sizes), seen, ranks[best], *lengths, links)
    return RankedPairs(examples, counts, scores, summary.orientations, best, worths)


def make_entries(scorer: Scorer, ranked: RankedPairs, chosen: Array) -> Array:
    """The table's entries for the `chosen` pairs."""
    examples, orientations = ranked.examples.take(chosen), ranked.orientations.take(chosen, axis=0)
    entries = np.zeros(len(chosen), scorer.entry_type)
    entries["links"] = examples["links"]
    entries["counts"] = ranked.counts.take(chosen, axis=1).T
    entries["scores"][:, : len(ranked.scores)] = ranked.scores.take(chosen, axis=1).T
    for column, out in enumerate(entries["target"].T):
        words = scorer.target_text.take(examples["target_start"] + column, mode="clip")
        out[:] = np.where(column < examples["target_length"], words, table.NO_WORD)
    if extra := scorer.enrichment:
        add_shape_scores(entries, examples, extra.letters)
        entries["reordering"] = extra.edge_words.estimate_reordering(orientations, examples)
    else:
        seen = entries["counts"][:, table.PAIR_COUNT]
        entries["reordering"] = estimate_reordering(orientations, seen)
    return entries
