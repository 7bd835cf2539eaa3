"""The decoder: tokenised sentences in, scored derivations out.

Python prepares a whole batch of sentences with numpy, and one kernel call then searches them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.decode.coverage import MAX_DISTORTION
from anubad_smt.decode.decoded import Decoded
from anubad_smt.decode.deletion import add_deletions
from anubad_smt.decode.expansions import make_queue
from anubad_smt.decode.feature_values import BatchValues
from anubad_smt.decode.future_cost import estimate_future_costs, future_cost_table
from anubad_smt.decode.groups import make_groups
from anubad_smt.decode.nbest import (
    Agenda,
    Derivations,
    make_agenda,
    make_derivations,
    read_derivations,
)
from anubad_smt.decode.option_scores import OptionScorer, ScoredOptions, score_options
from anubad_smt.decode.options import Source, collect_options
from anubad_smt.decode.order_costs import order_tables
from anubad_smt.decode.place_scores import add_place_scores
from anubad_smt.decode.search import StackSearch, search_sentence
from anubad_smt.decode.stacks import make_stacks
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import Feature, FeatureIndex
from anubad_smt.features.standard import (
    DISTORTION,
    LANGUAGE_MODEL,
    MAX_LANGUAGE_MODELS,
    REORDERING,
    index_features,
)
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import Shard, shards
from anubad_smt.lm.automaton import LanguageModel
from anubad_smt.phrases.table import PhraseTable

MAX_BEAM = 10_000
_WORTH_A_THREAD, _WORDS_AT_ONCE = 500, 4000


@dataclass(frozen=True)
class SearchSettings:
    """How hard the decoder searches. An imported model stores these under their field names."""

    beam: int = 50  # hypotheses on each stack
    distortion_limit: int = 6
    table_limit: int = 20  # translations of each phrase; 0 tries all
    optimism: float = 0.3  # the stored name of `OptionScorer.lm_bound_factor`

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise AnubadError(f"beam must be 1 to {MAX_BEAM}, not {self.beam}")
        if not 0 <= self.distortion_limit <= MAX_DISTORTION:
            raise AnubadError(
                f"distortion_limit must be 0 to {MAX_DISTORTION}, not {self.distortion_limit}"
            )
        if self.table_limit < 0:
            raise AnubadError(f"table_limit must be 0 or more, not {self.table_limit}")


@dataclass(frozen=True)
class Decoder:
    """A log-linear model, and the search for its best translations. Threads may share it."""

    table: PhraseTable
    target_words: Vocabulary  # starts with the table's own target words
    models: tuple[LanguageModel, ...]
    # For each model, its id for each target word; None if it shares `target_words`.
    word_maps: tuple[Array | None, ...]
    weights: Array  # float64 [column of `feature_index`]
    settings: SearchSettings = field(default_factory=SearchSettings)
    features: Sequence[Feature] = ()  # beyond the standard ones

    def __post_init__(self) -> None:
        if not 1 <= len(self.models) <= MAX_LANGUAGE_MODELS:
            raise AnubadError(
                f"a model takes 1 to {MAX_LANGUAGE_MODELS} language models, not {len(self.models)}"
            )
        if len(self.weights) != self.feature_index.size:
            raise ValueError(f"{len(self.weights)} weights for {self.feature_index.size} columns")

    @cached_property
    def feature_index(self) -> FeatureIndex:
        """All of the model's features."""
        return index_features(len(self.models), self.table.score_count, self.features)

    def weights_of(self, feature: str) -> Array:
        """One feature's part of `weights`."""
        return self.weights[self.feature_index.columns[feature]]

    def decode(
        self, sentences: Sequence[Source], nbest: int = 1, distinct: bool = False
    ) -> Decoded:
        """Find each sentence's `nbest` derivations, or with `distinct` its best different texts."""
        batch = collect_options(sentences, self.table, self.target_words)
        values = BatchValues(self.feature_index, batch, self.weights)
        longest = int(np.diff(batch.offsets).max(initial=0))
        search = self._prepare_search(batch, values, longest, keep_recombined=nbest > 1)
        agenda = make_agenda(nbest, distinct, longest)
        found = make_derivations(len(sentences), len(batch.words), nbest)
        _decode_batch(search, batch.targets, batch.offsets, agenda, found)
        if not np.diff(found.first).all():
            raise AnubadError(
                "a sentence has no translation: forced phrases overlap, or a score is not finite"
            )
        return Decoded(found.trimmed(), batch, values, search, self.feature_index, self.weights)

    def _prepare_search(
        self, batch: OptionBatch, values: BatchValues, longest: int, keep_recombined: bool
    ) -> StackSearch:
        limit, order_costs = self.settings.distortion_limit, values.order_costs()
        tables = order_tables(list(order_costs.values()), len(batch.words), limit)
        order_weights = self.weights[list(order_costs)].astype(np.float32)
        scored, beam = self._score_options(batch, values), self.settings.beam
        return StackSearch(
            scored=scored,
            models=self._padded_models,
            lm_weights=self.weights_of(LANGUAGE_MODEL),
            distortion_weight=self.weights_of(DISTORTION.name).item(),
            distortion_limit=limit,
            order_tables=tables,
            order_table=np.einsum("f,fwj->wj", order_weights, tables),
            future_costs=future_cost_table(longest, limit),
            stacks=make_stacks(longest, beam, len(self.models), keep_recombined),
            groups=make_groups(longest, beam),
            queue=make_queue(scored.first_span, beam, limit),
        )

    def _score_options(self, batch: OptionBatch, values: BatchValues) -> ScoredOptions:
        words = batch.targets.values
        known = np.where(words < self.target_words.size, words, np.int32(UNKNOWN))
        scorer = OptionScorer(
            scores=values.option_scores(),
            reordering_weights=self.weights_of(REORDERING.name),
            models=self._padded_models,
            lm_weights=self.weights_of(LANGUAGE_MODEL),
            lm_words=np.stack([known if ids is None else ids[known] for ids in self.word_maps]),
            lm_bound_factor=float(self.settings.optimism),
        )
        scored = score_options(batch, scorer, self.settings.table_limit)
        if values.depends_on_place:
            scored = add_place_scores(scored, values.place_scores)
        if (deletable := values.deletable()).any():
            scored = add_deletions(scored, batch, deletable, values.deletion_scores())
        return scored

    @property
    def _padded_models(self) -> tuple[LanguageModel, ...]:
        """numba compiles a kernel again for each length of tuple, so it always gets the same."""
        return (self.models * MAX_LANGUAGE_MODELS)[:MAX_LANGUAGE_MODELS]


def plan_batches(lengths: Sequence[int], threads: int, nbest: int) -> list[Shard]:
    """Batches of sentences: long enough to hide Python's share, and enough for the threads."""
    offsets = offsets_of(np.array(lengths, np.int64) + 1)
    size = min(_WORDS_AT_ONCE, _WORDS_AT_ONCE * 100 / nbest)
    return shards(
        offsets, size if threads == 1 else min(size, offsets[-1] / threads / 4 + _WORTH_A_THREAD)
    )


@kernel
def _decode_batch(
    search: StackSearch, targets: Ragged, offsets: Array, agenda: Agenda, out: Derivations
) -> None:
    for sentence in range(len(offsets) - 1):
        offset, words = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        estimate_future_costs(search.scored, offset, words, search.future_costs)
        search_sentence(search, offset, words)
        read_derivations(search, targets, words, agenda, sentence, out)
