"""The decoder: tokenised sentences in, scored derivations out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.decode.future_cost import MAX_DISTORTION, estimate_future_costs, future_cost_table
from anubad_smt.decode.nbest import (
    Agenda,
    Derivations,
    add_features,
    make_agenda,
    make_derivations,
    read_derivations,
)
from anubad_smt.decode.option_scores import OptionFeatures, option_features, score_options
from anubad_smt.decode.options import Source, TranslationOptions, collect_options
from anubad_smt.decode.search import Search, search_sentence
from anubad_smt.decode.stacks import make_stacks
from anubad_smt.decode.word_choice import choice_features, put_in_context
from anubad_smt.decode.word_order import NO_PRECEDENCE, precedence_table, step_costs
from anubad_smt.features.standard import CHOICE_SCORES, MAX_LANGUAGE_MODELS, FeatureIndex
from anubad_smt.features.word_choice.model import ChoiceModel, WordContexts
from anubad_smt.features.word_order.model import OrderModel
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.parallel import Shard, shards
from anubad_smt.lm.automaton import LanguageModel
from anubad_smt.phrases.table import PhraseTable

Sentences = Sequence[Source]

MAX_BEAM = 10_000
_WORDS_AT_ONCE = 4000
_PATHS_PER_DISTINCT_TEXT = 10


@dataclass(frozen=True)
class SearchSettings:
    beam: int = 50
    distortion_limit: int = 6
    table_limit: int = 20  # translations of each phrase; 0 tries all
    optimism: float = 0.3  # see `prepare_options`

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise AnubadError(f"beam must be 1 to {MAX_BEAM}, not {self.beam}")
        if not 0 <= self.distortion_limit <= MAX_DISTORTION:
            raise AnubadError(
                f"distortion_limit must be 0 to {MAX_DISTORTION}, not {self.distortion_limit}"
            )
        if self.table_limit < 0:
            raise AnubadError(f"table_limit must be 0 or more, not {self.table_limit}")


class Decoded(NamedTuple):
    """The result for a run of sentences. Each has at least one derivation."""

    derivations: Derivations
    candidates: TranslationOptions
    search: Search
    vocabulary: Vocabulary
    layout: FeatureIndex
    offsets: Array  # int64 [sentence + 1]: positions in the run
    reading: WordContexts | None

    def words(self) -> Ragged:
        """Each derivation's target words. Ids past the vocabulary index `candidates.new_words`."""
        phrases = self.candidates.target.take(self.derivations.steps["candidate"])
        return Ragged(phrases.values, phrases.offsets[self.derivations.first_step])

    def spell(self, words: Ragged) -> list[str]:
        known, new = self.vocabulary.words, self.candidates.new_words
        size = len(known)
        return [
            " ".join([known[word] if word < size else new[word - size] for word in row])
            for row in words.tolist()
        ]

    def texts(self) -> list[str]:
        return self.spell(self.words())

    def features(self, by_step: bool = False) -> Array:
        """float64 [derivation or step, feature]."""
        rows = len(self.derivations.steps if by_step else self.derivations.scores)
        features = np.zeros((rows, self.layout.size))
        add_features(
            self.search, option_features(self.candidates), self.derivations, by_step, features
        )
        first, first_step, steps = self.derivations[:3]
        owners = np.arange(rows) if by_step else Ragged(steps, first_step).row_of_items()
        columns = []
        if self.reading:
            at = np.repeat(self.offsets[:-1], np.diff(first_step[first]))
            places = steps["candidate"], at + steps["start"], at + steps["stop"]
            columns += list(choice_features(self.candidates, self.reading, *places).T)
        if self.layout.word_order:
            columns.append(np.empty(len(steps)))
            step_costs(self.search.precedence, self.offsets, first, first_step, steps, columns[-1])
        for column, values in enumerate(columns, self.layout.size - len(columns)):
            features[:, column] = np.bincount(owners, values, rows)
        return features


@dataclass(frozen=True)
class Decoder:
    table: PhraseTable
    target_words: Vocabulary  # starts with the table's own target words
    models: tuple[LanguageModel, ...]
    # For each model, its id for each target word; None if it shares `target_words`.
    word_maps: tuple[Array | None, ...]
    weights: Array
    settings: SearchSettings = field(default_factory=SearchSettings)
    order: OrderModel | None = None
    choice: ChoiceModel | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.models) <= MAX_LANGUAGE_MODELS:
            raise AnubadError(
                f"a model takes 1 to {MAX_LANGUAGE_MODELS} language models, not {len(self.models)}"
            )

    @property
    def layout(self) -> FeatureIndex:
        optional = len(CHOICE_SCORES) * bool(self.choice), bool(self.order)
        layout = FeatureIndex(len(self.models), self.table.score_count, 0, *optional)
        return layout._replace(guess_scores=len(self.weights) - layout.size)

    def decode(self, sentences: Sentences, nbest: int = 1, distinct: bool = False) -> Decoded:
        """Find each sentence's `nbest` derivations, or with `distinct` its best different texts."""
        ids = self.table.source_words.encode([sentence.words for sentence in sentences])
        candidates = collect_options(sentences, ids, self.table, self.target_words, self.layout)
        longest, settings = int(ids.lengths.max(initial=0)), self.settings
        models = (self.models * MAX_LANGUAGE_MODELS)[:MAX_LANGUAGE_MODELS]
        lattice = score_options(
            candidates,
            len(ids.values),
            models,
            self._as_models_see(candidates.target.values),
            self.weights,
            settings.table_limit,
            settings.optimism,
        )
        words = [word for sentence in sentences for word in sentence.words]
        if reading := self.choice.read(words, ids.offsets) if self.choice else None:
            weights = self.weights[self.layout.columns["word_choice"]]
            lattice = put_in_context(lattice, candidates, reading, ids.offsets, weights)
        costs = future_cost_table(longest, settings.distortion_limit)
        stacks = make_stacks(longest, settings.beam, len(self.models), keep_alternatives=nbest > 1)
        limit, precedence = settings.distortion_limit, self._precedence(words, ids.offsets)
        search = Search(lattice, models, self.weights, costs, stacks, limit, precedence)
        agenda = make_agenda(nbest * (_PATHS_PER_DISTINCT_TEXT if distinct else 1), longest)
        out = make_derivations(ids.rows, len(ids.values), nbest)
        _decode_run(
            search, option_features(candidates), ids.offsets, nbest, bool(distinct), agenda, out
        )
        if not np.diff(out.first).all():
            raise AnubadError(
                "a sentence has no translation: forced phrases overlap, or a score is not finite"
            )
        shared = self.target_words, self.layout, ids.offsets, reading
        return Decoded(out.trimmed(), candidates, search, *shared)

    def _precedence(self, words: Sequence[str], offsets: Array) -> Array:
        if self.order is None:
            return NO_PRECEDENCE
        odds = self.order.swap_odds(words, offsets)
        return precedence_table(odds, self.settings.distortion_limit)

    def _as_models_see(self, words: Array) -> Array:
        known = np.where(words < self.target_words.size, words, np.int32(UNKNOWN))
        return np.stack([known if ids is None else ids[known] for ids in self.word_maps])


def plan_runs(lengths: Sequence[int], threads: int, nbest: int) -> list[Shard]:
    """Runs of sentences: long enough to hide Python's share, and enough to keep threads busy."""
    offsets = offsets_of(np.array(lengths, np.int64) + 1)
    size = min(_WORDS_AT_ONCE, _WORDS_AT_ONCE * 100 / nbest, offsets[-1] / threads / 4 + 200)
    return shards(offsets, size)


@kernel
def _decode_run(
    search: Search,
    candidates: OptionFeatures,
    offsets: Array,
    nbest: int,
    distinct: bool,
    agenda: Agenda,
    out: Derivations,
) -> None:
    for sentence in range(len(offsets) - 1):
        offset, words = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        estimate_future_costs(search.lattice, offset, words, search.costs)
        search_sentence(search, offset, words)
        read_derivations(search, candidates, words, nbest, distinct, agenda, sentence, out)
