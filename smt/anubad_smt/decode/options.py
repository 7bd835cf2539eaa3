"""Collecting the translation options of a batch of sentences (Koehn 2010, section 6.2.1).

Most options come from the phrase table. A sentence may bring extra ones: for an unknown word, from
a correction, or from a glossary. A word that is left with no option is copied.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, concatenate, from_rows, offsets_of, ranges
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.features.batch import OptionBatch
from anubad_smt.phrases.table import NO_WORD, PhraseTable, unpad

COPIED = "copied"
_START, _LENGTH, _GROUP = range(3)  # the columns of `OptionBatch.spans`
_Place = tuple[int, int, bool]  # start in the batch, length, and whether it is forced


class ExtraOption(NamedTuple):
    """A translation option from outside the phrase table."""

    start: int
    stop: int
    target: Sequence[str]
    scores: Sequence[float]  # as in the table; any left out at the end are 0
    origin: str  # shown to users
    is_unknown: bool = False  # pays the unknown-word penalty
    is_forced: bool = False  # no option that is not forced may touch its span
    oov_scores: Sequence[float] = ()  # see features/oov.py
    reordering: Sequence[float] = ()  # as in the table; without it, any order is free
    links: Sequence[tuple[int, int]] = ()  # of a long one, within it; only for showing to users

    def at(self, start: int, stop: int) -> "ExtraOption":
        """The same option for another span."""
        return tuple.__new__(ExtraOption, (start, stop, *self[2:]))  # `_replace` is far slower


class Source(NamedTuple):
    """A sentence to decode."""

    words: Sequence[str]
    extra_options: Sequence[ExtraOption] = ()
    negation_roles: Sequence[int] = ()  # for each word, if any has one: see features/polarity.py


def table_options(table: PhraseTable, phrase: Sequence[str], origin: str) -> Iterator[ExtraOption]:
    """A phrase's entries, best first, as options for the first word of some other sentence."""
    if not len(entries := table.look_up(phrase)):
        return
    words = table.target_words.words
    columns = (entries[name].tolist() for name in ("target", "scores", "reordering"))
    for ids, scores, reordering in zip(*columns, strict=True):
        target = [words[at] for at in ids if at != NO_WORD]
        yield ExtraOption(0, 1, target, scores, origin, reordering=reordering)


def word_targets(table: PhraseTable, words: Sequence[str]) -> list[list[list[int]]]:
    """For each word, its entries' targets as ids. One look-up serves them all."""
    ids = table.source_words.encode([words]).values
    spans, sizes, entries = _match_table(table, Ragged(ids, np.arange(len(ids) + 1)))
    targets, first = unpad(entries["target"]).tolist(), offsets_of(sizes).tolist()
    found = {at: targets[first[group] : first[group + 1]] for at, _, group in spans.tolist()}
    return [found.get(at, []) for at in range(len(words))]


def collect_options(
    sentences: Sequence[Source], table: PhraseTable, target_words: Vocabulary
) -> OptionBatch:
    """The options for every span of these sentences."""
    ids = table.source_words.encode([sentence.words for sentence in sentences])
    spans, sizes, entries = _match_table(table, ids)
    placed = _place_extras(sentences, ids, spans)
    places, extras = [place for place, _ in placed], [extra for _, extra in placed]
    spans, extra_sizes, is_forced = _add_spans(spans, len(sizes), places, len(ids.values))
    extra_targets, new_words = _encode_targets(extras, target_words)

    def with_room_for_extras(column: Array) -> Array:
        return np.concatenate([column, np.zeros((len(extras), *column.shape[1:]), column.dtype)])

    scores = with_room_for_extras(entries["scores"])
    counts = np.array([len(extra.scores) for extra in extras], np.int64)
    is_given = np.arange(table.score_count) < counts[:, None]
    scores[len(entries) :][is_given] = list(chain.from_iterable(extra.scores for extra in extras))
    is_unknown = np.zeros(len(scores), np.bool_)
    is_unknown[len(entries) :] = [extra.is_unknown for extra in extras]
    reordering = with_room_for_extras(entries["reordering"])
    for option, extra in enumerate(extras, len(entries)):
        if extra.reordering:
            reordering[option] = extra.reordering
    roles = np.zeros(len(ids.values), np.int8)
    for offset, sentence in zip(ids.offsets.tolist(), sentences, strict=False):
        if sentence.negation_roles:
            roles[offset : offset + len(sentence.words)] = sentence.negation_roles
    return OptionBatch(
        words=list(chain.from_iterable(sentence.words for sentence in sentences)),
        word_ids=ids.values,
        offsets=ids.offsets,
        is_forced=is_forced,
        negation_roles=roles,
        spans=spans,
        groups=offsets_of(np.concatenate([sizes, extra_sizes])),
        targets=concatenate([unpad(entries["target"]), extra_targets]),
        vocabulary=target_words,
        new_words=new_words,
        table_scores=scores,
        reordering=reordering,
        links=with_room_for_extras(entries["links"]),
        is_unknown=is_unknown,
        extra_origins=[extra.origin for extra in extras],
        extra_oov_scores=[extra.oov_scores for extra in extras],
    )


def _match_table(table: PhraseTable, ids: Ragged) -> tuple[Array, Array, Array]:
    """The spans that the table knows, the size of each group, and the groups' entries."""
    found = [(np.zeros(0, np.int64),) * 2, *table.matches(ids)]  # by length, from 0
    starts, nodes = map(np.concatenate, zip(*found, strict=True))
    lengths = np.arange(len(found)).repeat([len(some) for some, _ in found])
    nodes, groups = np.unique(nodes, return_inverse=True)
    spans = np.column_stack([starts, lengths, groups])
    sizes = table.offsets[nodes + 1] - table.offsets[nodes]
    return spans, sizes, table.entries.take(ranges(table.offsets[nodes], sizes))


def _place_extras(
    sentences: Sequence[Source], ids: Ragged, spans: Array
) -> list[tuple[_Place, ExtraOption]]:
    """The sentences' extra options and the copies, sorted by their place in the batch."""
    offsets = ids.offsets.tolist()
    placed = [
        ((offset + extra.start, extra.stop - extra.start, extra.is_forced), extra)
        for offset, sentence in zip(offsets, sentences, strict=False)
        for extra in sentence.extra_options
    ]
    has_option = np.zeros(len(ids.values), np.bool_)
    has_option[spans[spans[:, _LENGTH] == 1, _START]] = True
    has_option[[start for (start, length, _), _ in placed if length == 1]] = True
    unknown = np.flatnonzero(~has_option)
    for position, index in zip(unknown.tolist(), ids.row_of_items()[unknown].tolist(), strict=True):
        at = position - offsets[index]
        copy = ExtraOption(at, at + 1, [sentences[index].words[at]], (), COPIED, is_unknown=True)
        placed.append(((position, 1, False), copy))
    return sorted(placed, key=itemgetter(0))


def _add_spans(
    spans: Array, first_group: int, places: list[_Place], positions: int
) -> tuple[Array, Array, Array]:
    """Add a span and a group for each distinct place, and drop the spans that touch a forced one.

    Return the spans, the new groups' sizes, and which positions are forced.
    """
    distinct = Counter(places)
    starts, lengths, forced = np.array(list(distinct), np.int64).reshape(-1, 3).T
    sizes = np.array(list(distinct.values()), np.int64)
    added = np.column_stack([starts, lengths, first_group + np.arange(len(distinct))])
    is_forced_span = np.concatenate([np.zeros(len(spans), np.bool_), forced == 1])
    spans, is_forced = np.concatenate([spans, added]), np.zeros(positions, np.bool_)
    if not forced.any():
        return spans, sizes, is_forced
    starts, lengths = spans[:, _START], spans[:, _LENGTH]
    is_forced[ranges(starts[is_forced_span], lengths[is_forced_span])] = True
    forced_before = offsets_of(is_forced)
    is_clear = forced_before[starts + lengths] == forced_before[starts]
    return spans[is_forced_span | is_clear], sizes, is_forced


def _encode_targets(extras: list[ExtraOption], words: Vocabulary) -> tuple[Ragged, list[str]]:
    """The targets as ids, and the words that had to be given ids past the vocabulary."""
    new: dict[str, int] = {}
    rows = [
        [words.get(word) or new.setdefault(word, words.size + len(new)) for word in extra.target]
        for extra in extras
    ]
    return from_rows(rows), list(new)
