"""From aligned text to a phrase table: count the instances of each pair, and score it.

Kneser-Ney smoothing (Foster, Kuhn and Johnson 2006) takes a discount D from every pair, and
shares it among target phrases by how many different source phrases they translate:

    p(t | s) = (c(s, t) - D + D * partners(s) * partners(t) / pairs) / c(s)
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_smt.align.links import Links
from anubad_smt.kernels.grouping import group_pairs, ngram_levels
from anubad_smt.kernels.parallel import Shard, in_order, run_all, shards
from anubad_smt.kernels.storage import Streamed
from anubad_smt.phrases.count_features import (
    ENRICHED_SCORES,
    TEXTBOOK_SCORES,
    CountFeatures,
    make_count_features,
)
from anubad_smt.phrases.extract import Alignment, extract_instances, index_links
from anubad_smt.phrases.lexical import cumulative_weights
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH, summarise
from anubad_smt.phrases.table import NO_WORD, ROOT, entry_type, prune_trie, save_table, trie_keys

ORIENTATION_PRIOR = 0.5
_MERIT = np.array([0.3, 0.2, 1.0, 0.2, 0.5], np.float32)
_PAIRS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class PhraseSettings:
    longest: int = 5
    smoothing: str = "kneser-ney"
    keep: int = 0  # translations of each source phrase; 0 keeps all

    def __post_init__(self) -> None:
        if not 1 <= self.longest <= MAX_LENGTH:
            raise AnubadError(f"the phrase length must be 1 to {MAX_LENGTH}, not {self.longest}")
        if self.smoothing not in ("kneser-ney", "none"):
            raise AnubadError(f"smoothing must be kneser-ney or none, not {self.smoothing}")
        if self.keep < 0:
            raise AnubadError(f"cannot keep {self.keep} translations of a phrase")


class _Side(NamedTuple):
    """One language's half of every distinct pair."""

    phrase: Array  # int32 [pair]
    counts: Array  # int32 [phrase]: its instances
    partners: Array  # int32 [phrase]: its distinct pairs
    lexical: Array  # float64 [position + 1]: see `cumulative_weights`


class _Counted(NamedTuple):
    alignment: Alignment
    instances: Array
    pairs: Ragged  # row = distinct pair, by source phrase; values = instances
    source: _Side
    target: _Side
    target_text: Array
    discount: float
    enricher: CountFeatures | None

    def entry_type(self, settings: PhraseSettings) -> np.dtype[Any]:
        scores = ENRICHED_SCORES if self.enricher else TEXTBOOK_SCORES
        return entry_type(scores, settings.longest)


def build_table(
    path: Path,
    bitext: Bitext,
    links: Links,
    settings: PhraseSettings,
    threads: int = 1,
    relevance: Array | None = None,
) -> int:
    """Write the table to `path` piece by piece, and return its number of entries.

    Given each sentence's `relevance`, the table is enriched (see enriching.py).
    """
    counted, trie = _count(bitext, links, settings, threads, relevance)
    partners = counted.source.partners
    sizes = np.minimum(partners, settings.keep) if settings.keep else partners
    keys, offsets = prune_trie(trie, sizes)
    del trie
    first_pair = offsets_of(partners[partners > 0])

    def score(shard: Shard) -> Array:
        return _score(counted, first_pair[shard[0] : shard[1] + 1], settings)

    pieces = in_order(score, shards(first_pair, _PAIRS_AT_ONCE), threads)
    entries = Streamed(counted.entry_type(settings), (int(offsets[-1]),), pieces)
    save_table(path, keys, offsets, entries, bitext.source_words, bitext.target_words)
    return int(offsets[-1])


def _count(
    bitext: Bitext, links: Links, settings: PhraseSettings, threads: int, relevance: Array | None
) -> tuple[_Counted, list[Array]]:
    alignment = index_links(bitext, links)._replace(looks_past_unlinked=relevance is not None)
    # The steps with large scratch arrays come first, while little else is in memory.
    linked = [
        (bitext.source.values, alignment.targets_of),
        (bitext.target.values, alignment.sources_of),
    ]
    lexical = run_all(lambda at: cumulative_weights(*linked[at], *linked[1 - at]), (0, 1), threads)
    instances = extract_instances(alignment, settings.longest, threads)
    enricher = None if relevance is None else make_count_features(bitext, instances, relevance)
    trie: list[Array] = []
    texts = {"source": bitext.source, "target": bitext.target}
    words = {"source": bitext.source_words, "target": bitext.target_words}

    def number(side: str) -> tuple[Array, int]:
        at = np.empty((settings.longest, len(texts[side].values)), np.int32)
        first_parent, size = ROOT, 0
        for row, level in enumerate(ngram_levels(texts[side], len(at), words[side].size)):
            np.add(level.at, size, out=at[row])
            if side == "source":
                trie.append(trie_keys(level.prefix + first_parent, level.word))
            first_parent, size = size, size + len(level.word)
        return at[instances[f"{side}_length"] - 1, instances[f"{side}_start"]], size

    numbered = run_all(number, texts, threads)
    pairs = group_pairs(numbered[0][0], numbered[1][0])
    discount = _discount(pairs.lengths) if settings.smoothing == "kneser-ney" else 0.0
    examples = pairs.values[pairs.offsets[:-1]]

    def tally(side: int) -> _Side:
        phrases, size = numbered[side]
        count, partners = np.zeros((2, size), np.int32)
        np.add.at(count, phrases, np.int32(1))
        np.add.at(partners, phrases := phrases[examples], np.int32(1))
        return _Side(phrases, count, partners, lexical[side])

    source, target = run_all(tally, range(2), threads)
    text = bitext.target.values
    return _Counted(alignment, instances, pairs, source, target, text, discount, enricher), trie


def _discount(counts: Array) -> float:
    once, twice = (int(np.count_nonzero(counts == count)) for count in (1, 2))
    return once / (once + 2 * twice) if once and twice else 0.5


def _score(counted: _Counted, first_pair: Array, settings: PhraseSettings) -> Array:
    """The entries for a run of source phrases, each phrase's best first."""
    start, stop = first_pair[0], first_pair[-1]
    pairs = counted.pairs.between(start, stop)
    summary = summarise(pairs, counted.instances, counted.alignment)
    source, target = counted.source, counted.target
    sources, targets = source.phrase[start:stop], target.phrase[start:stop]
    shared = source.partners[sources] / counted.pairs.rows * target.partners[targets]
    joint = pairs.lengths - counted.discount * (1 - shared)
    direct, inverse = (counted.instances.take(summary.typical[:, side]) for side in range(2))

    entries = np.zeros(pairs.rows, counted.entry_type(settings))
    counts, scores = entries["counts"], entries["scores"]
    counts[:, 0], counts[:, 1] = target.counts[targets], source.counts[sources]
    counts[:, 2] = pairs.lengths
    scores[:, 0] = np.log(joint / counts[:, 0])
    scores[:, 1] = _span_sums(source.lexical, inverse["source_start"], inverse["source_length"])
    scores[:, 2] = np.log(joint / counts[:, 1])
    scores[:, 3] = _span_sums(target.lexical, direct["target_start"], direct["target_length"])
    entries["links"] = summary.links
    for column in range(settings.longest):
        words = counted.target_text.take(direct["target_start"] + column, mode="clip")
        entries["target"][:, column] = np.where(column < direct["target_length"], words, NO_WORD)

    sizes = np.diff(first_pair)
    if enricher := counted.enricher:
        weights = np.add.reduceat(
            enricher.weigh(counted.instances[pairs.values]), pairs.offsets[:-1]
        )
        scores[:, 4] = enricher.relevance_scores(weights, sizes, joint / counts[:, 2], scores[:, 2])
        scores[:, 5:] = enricher.shape_scores(entries, direct["source_length"])
        entries["reordering"] = enricher.reordering(direct, summary.orientations)
    else:
        totals = counts[:, 2:] + np.float32(3 * ORIENTATION_PRIOR)
        entries["reordering"] = np.log((summary.orientations + ORIENTATION_PRIOR) / totals)
    return _best_first(entries, sizes, settings.keep)


def _best_first(entries: Array, sizes: Array, keep: int) -> Array:
    """A phrase's translations compete mostly on how often they were seen."""
    scores = entries["scores"][:, : len(_MERIT)]
    merit = (scores * _MERIT[: scores.shape[1]]).sum(axis=1)
    order = np.argsort(np.repeat(np.arange(len(sizes)) * 1e4, sizes) - merit, kind="stable")
    if keep:
        order = order[ranges(offsets_of(sizes)[:-1], np.minimum(sizes, keep))]
    return entries.take(order)


def _span_sums(cumulative: Array, starts: Array, lengths: Array) -> Array:
    sums: Array = cumulative[starts + lengths] - cumulative[starts]
    return sums
