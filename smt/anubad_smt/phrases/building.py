"""From aligned text to a phrase table: extract, count, score, prune and write."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array
from anubad_smt.align.links import Links
from anubad_smt.kernels.parallel import in_order
from anubad_smt.kernels.spill import Spill, Spilled
from anubad_smt.kernels.storage import Streamed
from anubad_smt.phrases import table
from anubad_smt.phrases.buckets import Buckets, fill_buckets
from anubad_smt.phrases.count_features import count_letters
from anubad_smt.phrases.counting import count_corpus
from anubad_smt.phrases.phrase_alignment import MAX_LENGTH
from anubad_smt.phrases.pruning import least_worth, share_to_keep
from anubad_smt.phrases.quantised import QuantisedEntries, fit_codes
from anubad_smt.phrases.reordering import estimate_edge_words
from anubad_smt.phrases.scoring import (
    Enrichment,
    Scorer,
    kneser_ney_discount,
    make_entries,
    rank_pairs,
)


@dataclass(frozen=True)
class PhraseSettings:
    """Which phrase pairs a table holds, and how their probabilities are smoothed."""

    longest: int = 5  # words on either side of a pair
    smoothing: str = "kneser-ney"
    keep: int = 0  # translations of each source phrase; 0 keeps all
    share_kept: float = 1  # of a large table, which is then also quantised
    always_quantised: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.longest <= MAX_LENGTH:
            raise AnubadError(f"the phrase length must be 1 to {MAX_LENGTH}, not {self.longest}")
        if self.smoothing not in ("kneser-ney", "none"):
            raise AnubadError(f"smoothing must be kneser-ney or none, not {self.smoothing}")
        if self.keep < 0:
            raise AnubadError(f"cannot keep {self.keep} translations of a phrase")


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
    unlinked words and backs off.
    """
    with Spill(path.parent) as spill:
        buckets = fill_buckets(spill, bitext, links, settings.longest, domain_weights, threads)
        scorer = _make_scorer(bitext, buckets, settings, threads)
        share = share_to_keep(scorer.corpus.entries, settings.share_kept)
        least = -np.inf
        if share < 1:
            sample = rank_pairs(scorer, scorer.corpus.sample, settings.keep)
            least = least_worth(sample.worths, share)
        pieces, sizes = _score_buckets(spill, scorer, buckets, settings.keep, least, threads)
        entry_type, trie = scorer.entry_type, buckets.source.trie
        del scorer, buckets
        keys, offsets = table.prune_trie([level.read() for level in trie], sizes)
        size = int(offsets[-1])
        entries: Streamed | QuantisedEntries
        if share < 1 or settings.always_quantised:
            entries = _quantised(pieces, size, threads)
        else:
            entries = Streamed(entry_type, (size,), map(Spilled.read, pieces))
        table.save_table(path, keys, offsets, entries, *bitext.vocabularies)
    return size


def _make_scorer(
    bitext: Bitext, buckets: Buckets, settings: PhraseSettings, threads: int
) -> Scorer:
    corpus = count_corpus(buckets, settings.keep, threads)
    is_smoothed = settings.smoothing == "kneser-ney"
    discount = kneser_ney_discount(corpus.once, corpus.twice) if is_smoothed else 0.0
    enrichment, columns = None, table.STANDARD_SCORES
    if buckets.edge_counts:
        edge_words = estimate_edge_words(bitext, buckets.edge_counts)
        enrichment = Enrichment(count_letters(bitext.target_words), edge_words)
        columns = table.ALL_SCORES
    entry_type = table.entry_type(columns, settings.longest)
    return Scorer(bitext.target.values, corpus, discount, enrichment, entry_type)


def _score_buckets(
    spill: Spill, scorer: Scorer, buckets: Buckets, keep: int, least: float, threads: int
) -> tuple[list[Spilled], Array]:
    """Each bucket's entries of at least this worth, and each source phrase's number of them."""
    sizes = np.zeros(buckets.source.size, np.int32)

    def score(bucket: int) -> Array:
        ranked = rank_pairs(scorer, buckets.read(bucket), keep)
        chosen = ranked.best[ranked.worths >= least]
        np.add.at(sizes, ranked.examples["source"][chosen], np.int32(1))  # no other bucket's
        return make_entries(scorer, ranked, chosen)

    return list(map(spill.add, in_order(score, buckets.numbers, threads))), sizes


def _quantised(pieces: list[Spilled], size: int, threads: int) -> QuantisedEntries:
    """The pieces are read once to fit the codes, and again while the table is written."""
    empty = fit_codes(map(Spilled.read, pieces))
    codes = in_order(lambda piece: empty.encode(piece.read()), pieces, threads)
    return replace(empty, codes=Streamed(empty.codes.dtype, (size,), codes))  # type: ignore[arg-type]
