"""The punctuation feature: no stop is added or lost, and quotes and brackets stay in pairs.

Translators split and join sentences, so a table is full of phrases with a stop or half of a pair
on one side only. Commas and colons do differ between languages, so dev decides what they cost.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import regex

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_corpora.text.normalise import GLUE
from anubad_smt.features.agreement import NO_KIND, ONE_OF_KIND, TargetKinds, charge_faults
from anubad_smt.features.batch import OptionBatch
from anubad_smt.features.feature import NOT_TUNED, Column, Feature, FeatureValues, OrderCosts

_ZONE_REACH = 8  # words from a mark; any more would widen every table of order costs
STOP, QUOTE, OPENING, CLOSING, COLON, COMMA, APOSTROPHE = range(1, 8)
_IS_PAIRED = np.array([kind in (QUOTE, OPENING, CLOSING, APOSTROPHE) for kind in range(8)])
# A mark that follows a letter may close a quote, or be spelling, as in "l’ eau" and "the boys’".
_APOSTROPHES = {glue + mark + after for mark in "'’" for glue in ("", GLUE) for after in ("", glue)}
_MARKS = regex.compile(
    # A danda is often typed as the Bengali numerator four, which looks like one.
    r"([\p{Sentence_Terminal}…৷]+)|(\p{Quotation_Mark}+)|(\p{Ps}+)|(\p{Pe}+)|([:;：；؛])|([,，、،])"
)
_ORDINAL = regex.compile(r"(\d{1,3})\p{Ll}{1,3}")  # as "8th" and "1er"
_DOTTED_NUMBER = regex.compile(rf"(?<!\S)(\d{{1,3}}) {GLUE}?\.(?!\S)")
_COLUMNS = (
    Column("unmatched", "-1 for each stop, quote or bracket added or lost", 6.0, NOT_TUNED),
    Column("pause lost", "-1 for each comma, colon or semicolon lost"),
    Column("pause added", "-1 for each one added", 0.3, 0),
    Column("colon added", "-1 for each colon or semicolon added", 3.0, NOT_TUNED),
    Column("open compound", "-1 for each hyphen that a phrase adds at its edge", 1.0, 0),
)
_HYPHENS = (f"{GLUE}-{GLUE}", f"-{GLUE}", f"{GLUE}-")


def kind_of_mark(token: str) -> int:
    """STOP, QUOTE and so on, or NO_KIND for a word or any other symbol."""
    return NO_KIND if token[:1].isalpha() else _kind_of_symbol(token)


@lru_cache(1 << 12)
def _kind_of_symbol(token: str) -> int:
    if token in _APOSTROPHES:
        return APOSTROPHE
    match = _MARKS.fullmatch(token.strip(GLUE))
    return (match and match.lastindex) or NO_KIND


def _source_kinds(batch: OptionBatch) -> Array:
    """int8 [position]: the kind of each word."""
    kinds = {word: kind_of_mark(word) for word in set(batch.words)}
    return np.fromiter(map(kinds.__getitem__, batch.words), np.int8, len(batch.words))


def punctuation_feature(vocabulary_size: int) -> Feature:
    """The feature, for a decoder with so many target words."""
    evaluate = partial(_evaluate, TargetKinds(kind_of_mark, vocabulary_size))
    return Feature("punctuation", _COLUMNS, evaluate)


def _evaluate(targets: TargetKinds, batch: OptionBatch) -> FeatureValues:
    kinds = _source_kinds(batch)
    for _, closing in list(_pairs(batch, kinds)):
        if kinds[closing] == APOSTROPHE:  # one that closes a quote must be kept
            kinds[closing] = QUOTE
    counts = targets.count(batch)
    for option, dots in _ordinal_dots(batch):
        counts[option] -= dots * ONE_OF_KIND[STOP]
    return FeatureValues(
        of_options=_open_compounds(batch),
        in_place=charge_faults(batch, kinds, counts, _faults),
        forbids_deletion=(kinds != NO_KIND) & (kinds < COLON),
    )


def _open_compounds(batch: OptionBatch) -> Array:
    """A phrase that holds half a compound would join that to whatever word comes beside it."""
    values = np.zeros((batch.size, len(_COLUMNS)), np.float32)
    ids, offsets = batch.targets
    hyphens = list(filter(None, map(batch.vocabulary.get, _HYPHENS)))
    found = np.flatnonzero(np.isin(ids, hyphens))
    options = offsets.searchsorted(found, "right") - 1
    options = options[(found == offsets[options]) | (found == offsets[options + 1] - 1)]
    _, starts, stops = batch.sources
    before = offsets_of(np.fromiter(map(_HYPHENS.__contains__, batch.words), np.int64))
    values[options[before[stops[options]] == before[starts[options]]], -1] = -1
    return values


def _ordinal_dots(batch: OptionBatch) -> Iterator[tuple[int, int]]:
    """Options that write an ordinal with a dot, as "8." for "8th", and how many such they add."""
    ordinals = {word for word in set(batch.words) if word[0].isdigit() and _ORDINAL.fullmatch(word)}
    if not ordinals:
        return
    is_ordinal = list(map(ordinals.__contains__, batch.words))
    before, (_, starts, stops) = offsets_of(np.array(is_ordinal, np.int64)), batch.sources
    options = np.flatnonzero(before[stops] > before[starts])
    texts = batch.texts(batch.targets.take(options))
    for option, text in zip(options.tolist(), texts, strict=True):
        source = batch.words[starts[option] : stops[option]]
        numbers = {match[1] for match in map(_ORDINAL.fullmatch, source) if match}
        dots = sum(number in numbers for number in _DOTTED_NUMBER.findall(text))
        theirs, ours = ([*map(kind_of_mark, side)].count(STOP) for side in (text.split(), source))
        yield option, min(dots, max(theirs - ours, 0))  # one dot may also end the sentence


def _zone_costs(batch: OptionBatch) -> FeatureValues:
    """-1 for each word between two paired marks that changes places with one of them."""
    swapped = np.zeros((len(batch.words), _ZONE_REACH), np.float32)
    for opening, closing in _pairs(batch, _source_kinds(batch)):
        reach = min(closing - opening, _ZONE_REACH)
        swapped[opening, :reach] = -1
        swapped[closing - 1 - np.arange(reach), np.arange(reach)] = -1
    costs = OrderCosts(np.zeros_like(swapped), swapped)
    return FeatureValues(of_orders=costs if swapped.any() else None)


def _pairs(batch: OptionBatch, kinds: Array) -> Iterator[tuple[int, int]]:
    """The positions of matching marks. A quote closes the one before it, if that is still open."""
    marks = np.flatnonzero(_IS_PAIRED[kinds])
    starts = batch.offsets[batch.offsets.searchsorted(marks, side="right") - 1]
    words, unclosed = batch.words, list[tuple[int, int]]()
    for at, kind, start in zip(marks.tolist(), kinds[marks].tolist(), starts.tolist(), strict=True):
        if unclosed and unclosed[-1][0] < start:  # they were in an earlier sentence
            unclosed.clear()
        if (kind == APOSTROPHE and unclosed and words[unclosed[-1][0]].strip(GLUE) in "'‘") or (
            kind in (QUOTE, CLOSING) and unclosed and unclosed[-1][1] == min(kind, OPENING)
        ):
            yield unclosed.pop()[0], at
        elif kind in (QUOTE, OPENING):
            unclosed.append((at, kind))


ZONES = Feature(
    "zones",
    [Column("", "-1 for each word moved out of its quotes or brackets", 6.0, NOT_TUNED)],
    _zone_costs,
)


def _faults(source: Array, target: Array) -> list[Array]:
    surplus = (target - source).T
    # An apostrophe may stand for a quote of the other side, and costs nothing if it does not.
    surplus[QUOTE] -= np.minimum(
        np.maximum(surplus[QUOTE], -target[:, APOSTROPHE]), source[:, APOSTROPHE]
    )
    unmatched = abs(surplus[[STOP, QUOTE, OPENING, CLOSING]]).sum(axis=0)
    pauses = surplus[COLON] + surplus[COMMA]
    return [unmatched, *np.maximum([-pauses, pauses, surplus[COLON]], 0), np.zeros(len(source))]
