"""Candidate translations for the spans of a batch of sentences, before any weights are applied.

A group is the list of translations of one source phrase. Spans with the same words share a group,
and one span may have several groups, from different sources.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, concatenate, from_rows, offsets_of, ranges
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.features.standard import FeatureIndex
from anubad_smt.phrases.table import ORIENTATIONS, PhraseTable, unpad

TABLE, COPIED = "table", "copied"
_Place = tuple[int, int, bool]  # start in the batch, length, and whether it is forced


class ExtraOption(NamedTuple):
    """A translation from outside the phrase table."""

    start: int
    stop: int
    target: Sequence[str]
    scores: Sequence[float]  # as the table's and then a guess's; any left out are 0
    origin: str  # shown to users
    is_unknown: bool = False  # pays the unknown-word cost
    is_forced: bool = False  # no candidate that is not forced may touch its span


class Source(NamedTuple):
    """A sentence to decode."""

    words: Sequence[str]
    suggestions: Sequence[ExtraOption] = ()


class TranslationOptions(NamedTuple):
    spans: Array  # int64 [span, 3]: start (counted through the batch), length, group
    groups: Array  # int64 [group + 1]: offsets of each group's candidates
    target: Ragged  # row = candidate; ids past the vocabulary index `new_words`
    scores: Array  # float32 [candidate, table score]
    reordering: Array  # float32 [candidate, 6]
    is_unknown: Array  # bool [candidate]
    links: Array  # uint64 [candidate]
    suggestions: list[ExtraOption]  # the last candidates, in order
    new_words: list[str]
    is_forced: Array  # bool [position]

    def origin(self, candidate: int) -> str:
        index = candidate - len(self.scores) + len(self.suggestions)
        return self.suggestions[index].origin if index >= 0 else TABLE

    def source_lengths(self) -> Array:
        """How many source words each candidate translates."""
        lengths = np.zeros(len(self.groups) - 1, np.int64)
        lengths[self.spans[:, 2]] = self.spans[:, 1]
        return np.repeat(lengths, np.diff(self.groups))


def collect_options(
    sentences: Sequence[Source],
    ids: Ragged,
    table: PhraseTable,
    target_words: Vocabulary,
    layout: FeatureIndex,
) -> TranslationOptions:
    """The table's translations and the suggested ones. A word with none of its own is copied."""
    found = [np.zeros((0, 3), np.int64)]
    for length, (starts, nodes) in enumerate(table.matches(ids), 1):
        found.append(np.column_stack([starts, np.full_like(starts, length), nodes]))
    spans = np.concatenate(found)
    nodes, spans[:, 2] = np.unique(spans[:, 2], return_inverse=True)
    sizes = table.offsets[nodes + 1] - table.offsets[nodes]
    entries = table.entries.take(ranges(table.offsets[nodes], sizes))

    placed = _place_suggestions(sentences, ids, spans)
    suggestions = [suggestion for _, suggestion in placed]
    spans, extra_sizes, is_forced = _add_spans(spans, len(nodes), [at for at, _ in placed], ids)
    targets, new_words = _encode_targets(suggestions, target_words)
    scores = np.zeros((len(entries) + len(placed), layout.table_scores + layout.guess_scores), "f4")
    scores[: len(entries), : layout.table_scores] = entries["scores"]
    given = np.array([len(s.scores) for s in suggestions], np.int64)
    is_given = np.arange(scores.shape[1]) < given[:, None]
    scores[len(entries) :][is_given] = [score for s in suggestions for score in s.scores]

    def joined(own: Array, suggested: object) -> Array:
        shape = (len(suggestions), *own.shape[1:])
        return np.concatenate([own, np.array(suggested, own.dtype).reshape(shape)])

    return TranslationOptions(
        spans,
        offsets_of(np.concatenate([sizes, extra_sizes])),
        concatenate([unpad(entries["target"]), targets]),
        scores,
        joined(entries["reordering"], np.zeros((len(suggestions), ORIENTATIONS))),
        joined(np.zeros(len(entries), np.bool_), [s.is_unknown for s in suggestions]),
        joined(entries["links"], [0] * len(suggestions)),
        suggestions,
        new_words,
        is_forced,
    )


def _place_suggestions(
    sentences: Sequence[Source], ids: Ragged, spans: Array
) -> list[tuple[_Place, ExtraOption]]:
    """The sentences' suggestions and the copies, sorted by their place in the batch."""
    offsets = ids.offsets.tolist()
    placed = [
        ((offset + s.start, s.stop - s.start, s.is_forced), s)
        for offset, sentence in zip(offsets, sentences, strict=False)
        for s in sentence.suggestions
    ]
    is_bare = np.ones(len(ids.values), np.bool_)
    is_bare[spans[spans[:, 1] == 1, 0]] = False
    is_bare[[start for (start, length, _), _ in placed if length == 1]] = False
    bare = np.flatnonzero(is_bare)
    for position, index in zip(bare.tolist(), ids.row_of_items()[bare].tolist(), strict=True):
        at = position - offsets[index]
        copy = ExtraOption(at, at + 1, [sentences[index].words[at]], (), COPIED, True)
        placed.append(((position, 1, False), copy))
    return sorted(placed, key=itemgetter(0))


def _add_spans(
    spans: Array, first_group: int, places: list[_Place], ids: Ragged
) -> tuple[Array, Array, Array]:
    """Make a group of the suggestions for each place, and clear the way for the forced ones."""
    added, sizes = np.unique(np.array(places, np.int64).reshape(-1, 3), axis=0, return_counts=True)
    is_forced = np.concatenate([np.zeros(len(spans), np.bool_), added[:, 2] == 1])
    added[:, 2] = first_group + np.arange(len(added))
    spans = np.concatenate([spans, added])
    is_taken = np.zeros(len(ids.values), np.bool_)
    is_taken[ranges(spans[is_forced, 0], spans[is_forced, 1])] = True
    taken_before = offsets_of(is_taken)
    is_clear = taken_before[spans[:, 0] + spans[:, 1]] == taken_before[spans[:, 0]]
    return spans[is_forced | is_clear], sizes, is_taken


def _encode_targets(suggestions: list[ExtraOption], words: Vocabulary) -> tuple[Ragged, list[str]]:
    new: dict[str, int] = {}
    rows = [
        [words.get(word) or new.setdefault(word, words.size + len(new)) for word in s.target]
        for s in suggestions
    ]
    return from_rows(rows), list(new)
