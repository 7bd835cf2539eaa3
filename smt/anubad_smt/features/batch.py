"""What a feature is shown: a batch of source sentences and their translation options.

The sentences lie end to end, and a position counts words through the whole batch. A group is the
list of translations of one source phrase. Spans with the same words share a group, and one span
may have several groups: the phrase table's, and extra options from elsewhere.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of, ranges
from anubad_corpora.core.vocabulary import Vocabulary

TABLE = "table"  # the origin of an option from the phrase table


class PlacedOptions(NamedTuple):
    """Options, each at one place where its source phrase occurs."""

    option: Array  # int32 [placed option]
    start: Array  # int32 [placed option]: the position of the phrase's first word
    stop: Array  # int32 [placed option]


@dataclass(frozen=True)
class OptionBatch:
    """Source sentences with their translation options, before any weight is applied."""

    words: list[str]  # [position]
    word_ids: Array  # int32 [position]: as the phrase table numbers them
    offsets: Array  # int64 [sentence + 1]: each sentence's first position
    is_forced: Array  # bool [position]: its translation is prescribed, as by a glossary
    negation_roles: Array  # int8 [position]: see polarity.py

    spans: Array  # int64 [span, 3]: start, length, group
    groups: Array  # int64 [group + 1]: each group's first option

    targets: Ragged  # row = option; an id past the end of `vocabulary` indexes `new_words`
    vocabulary: Vocabulary
    new_words: list[str]
    table_scores: Array  # float32 [option, score]: see phrases/table.py
    reordering: Array  # float32 [option, REORDERING_COLUMNS]
    links: Array  # uint64 [option]: see phrases/phrase_alignment.py; 0 for an extra option
    is_unknown: Array  # bool [option]: it copies a word that has no translation

    # The extra options are the last ones. These lists have an item for each of them.
    extra_origins: list[str]
    extra_oov_scores: list[Sequence[float]]

    @property
    def size(self) -> int:
        """The number of options."""
        return self.targets.rows

    @property
    def first_extra(self) -> int:
        """The first option that is not from the phrase table."""
        return self.size - len(self.extra_origins)

    def origin(self, option: int) -> str:
        """Where an option came from, as `explain` shows it."""
        return (
            self.extra_origins[option - self.first_extra] if option >= self.first_extra else TABLE
        )

    @cached_property
    def sources(self) -> PlacedOptions:
        """Every option, at any one place. An option that a forced span displaced has no words."""
        starts, lengths, groups = self.spans.T
        start, stop = np.zeros((2, len(self.groups) - 1), np.int32)
        start[groups], stop[groups] = starts, starts + lengths
        sizes = np.diff(self.groups)
        options = np.arange(self.size, dtype=np.int32)
        return PlacedOptions(options, np.repeat(start, sizes), np.repeat(stop, sizes))

    @cached_property
    def source_lengths(self) -> Array:
        """int32 [option]: the length of its source phrase."""
        lengths: Array = self.sources.stop - self.sources.start
        return lengths

    def texts(self, rows: Ragged) -> list[str]:
        """Rows of target word ids, such as those of `targets`, as words joined by spaces."""
        known, new = self.vocabulary.words, self.new_words
        size = len(known)
        return [
            " ".join([known[word] if word < size else new[word - size] for word in row])
            for row in rows.tolist()
        ]

    def sum_over_source(self, value: Callable[[str], float]) -> Array:
        """float64 [option]: the sum of `value` over the words of its source phrase."""
        values = np.array(list(map(value, self.words)), np.float64)
        positions = ranges(self.sources.start, self.source_lengths)
        rows = Ragged(positions, offsets_of(self.source_lengths)).row_of_items()
        return np.bincount(rows, values[positions], self.size)

    def sum_over_target(self, value: Callable[[str], float]) -> Array:
        """float64 [option]: the same for its target phrase. Each distinct word is valued once."""
        ids, inverse = np.unique(self.targets.values, return_inverse=True)
        words = self.texts(Ragged(ids, np.arange(len(ids) + 1)))
        values = np.array(list(map(value, words)), np.float64)
        return np.bincount(self.targets.row_of_items(), values[inverse], self.size)
