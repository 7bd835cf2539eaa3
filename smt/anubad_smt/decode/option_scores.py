"""Scoring translation options: all that can be known of them before the search starts.

Each option gets an estimate, for the table limit and the future cost, and a bound on what it can
add to a hypothesis. A span's options are sorted by that bound, so in the search the first one that
cannot reach the stack ends the span. Every score here is already weighted.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.features.batch import OptionBatch
from anubad_smt.kernels.jit import Record, inline, kernel
from anubad_smt.lm.automaton import EMPTY_CONTEXT, NO_WORD, LanguageModel, advance
from anubad_smt.phrases.reordering import (
    BACKWARD_COLUMN,
    DISCONTINUOUS,
    FORWARD_COLUMN,
    MONOTONE,
    SWAP,
)

OPTION = np.dtype(
    [
        ("bound", "f4"),  # score + the language models' bounds + the best backward orientation
        ("score", "f4"),  # of the features that do not depend on the phrase before
        ("estimate", "f4"),  # score + the language models' score with no context
        ("backward", "f4", (3,)),  # the reordering score for each orientation to the phrase before
        ("forward", "f4", (3,)),  # and to the phrase after
        ("forward_key", "i4"),  # equal when `forward` is; for recombination
        ("id", "i4"),  # its number in the `OptionBatch`
    ]
)
# A target phrase as one language model sees it.
LM_PHRASE = np.dtype(
    [
        ("first_word", "i4"),  # NO_WORD if the phrase is empty
        ("alone", "f4"),  # its score with no context
        ("state", "i4"),  # where it leads from no context
        ("bound", "f4"),  # its score in a good context
    ]
)
SPAN = np.dtype(
    [
        ("start", "i4"),
        ("length", "i4"),
        ("first_option", "i4"),
        ("last_option", "i4"),
        ("score", "f4"),  # what it adds to any of its options, for the words that it deletes
        ("bound", "f4"),  # that, and the best of its options' bounds
        ("estimate", "f4"),  # likewise, with the best orientation on either side
        ("entering", "f4"),  # what the estimate loses if the span is reached by a jump
        ("leaving", "f4"),  # and if it is left by one
    ]
)


class ScoredOptions(NamedTuple):
    """A batch's options, as the search reads them. Positions count through the batch."""

    spans: Array  # SPAN [span], by length and then by start
    first_span: Array  # int32 [length - 1, position]: the first of that length from there on
    options: Array  # OPTION [scored option]; the very last is spare, for sorting
    lm_phrases: Array  # LM_PHRASE [option id, language model]
    word_offsets: Array  # int64 [option id + 1]
    lm_words: Array  # int32 [language model, item]: the target words, as each model sees them


class OptionScorer(NamedTuple):
    """What it takes to score a batch's options, beside the batch."""

    scores: Array  # float64 [option id]: the weighted features of the phrase pair
    reordering_weights: Array
    models: tuple[LanguageModel, ...]
    lm_weights: Array
    lm_words: Array  # as in `ScoredOptions`
    # Places a language model's bound between a phrase's score with no context (0) and the most
    # that any context could give it (1). Below 1 the search is faster but may miss a hypothesis.
    lm_bound_factor: float


def score_options(batch: OptionBatch, scorer: OptionScorer, table_limit: int) -> ScoredOptions:
    """Score the options, and keep each group's `table_limit` best by estimate; 0 keeps all."""
    by_group = ScoredOptions(
        spans=np.zeros(len(batch.groups) - 1, SPAN),
        first_span=np.empty((0, 0), np.int32),
        options=np.empty(batch.size + 1, OPTION),
        lm_phrases=np.empty((batch.size, len(scorer.lm_words)), LM_PHRASE),
        word_offsets=batch.targets.offsets,
        lm_words=scorer.lm_words,
    )
    _score_groups(scorer, batch.reordering, batch.groups, table_limit or batch.size, by_group)
    starts, lengths, groups = batch.spans.T
    spans = by_group.spans.take(groups)
    spans["start"], spans["length"] = starts, lengths
    return with_spans(by_group, spans, len(batch.words))


def with_spans(scored: ScoredOptions, spans: Array, positions: int) -> ScoredOptions:
    """The same options with these spans, which are sorted and indexed for the search."""
    longest = int(spans["length"].max(initial=1))
    keys = (spans["length"] - np.int64(1)) * (positions + 1) + spans["start"]
    first_span = offsets_of(np.bincount(keys, minlength=longest * (positions + 1)))[:-1]
    return scored._replace(
        spans=spans.take(np.argsort(keys, kind="stable")),
        first_span=first_span.astype(np.int32).reshape(longest, -1),
    )


@kernel
def _score_groups(
    scorer: OptionScorer, reordering: Array, groups: Array, limit: int, out: ScoredOptions
) -> None:
    options: Record = out.options
    for group in range(len(groups) - 1):
        first, last = groups[group], groups[group + 1]
        for option_id in range(first, last):
            _score_option(scorer, reordering, option_id, out)
        if last - first > limit:
            _sort(options, options.estimate, first, last, limit)
            last = first + limit
        fill_span(options, first, last, out.spans[group])


@inline
def fill_span(options: Record, first: int, last: int, span: Record) -> None:
    """Sort a run of options by bound, and give `span` that run and its best scores."""
    _sort(options, options.bound, first, last, last - first)
    span.first_option, span.last_option, span.bound = first, last, options[first].bound
    best = entered = left = -np.inf
    for option in options[first:last]:
        backward, forward = _best(option.backward), _best(option.forward)
        best = max(best, option.estimate + backward + forward)
        entered = max(entered, option.estimate + _best_jump(option.backward) + forward)
        left = max(left, option.estimate + backward + _best_jump(option.forward))
    span.estimate, span.entering, span.leaving = best, best - entered, best - left


@inline
def _sort(options: Array, keys: Array, first: int, last: int, limit: int) -> None:
    """Move the `limit` best of a run to its front, in order. `keys` is a field of `options`."""
    spare = np.uint32(len(options) - 1)
    for index in range(first + 1, last):
        options[spare] = options[index]
        place = min(index, first + limit)
        while place > first and keys[np.uint32(place - 1)] < keys[spare]:
            options[np.uint32(place)] = options[np.uint32(place - 1)]
            place -= 1
        options[place] = options[spare]


@inline
def _score_option(
    scorer: OptionScorer, reordering: Array, option_id: int, out: ScoredOptions
) -> None:
    option = out.options[option_id]
    option.score = option.estimate = option.bound = scorer.scores[option_id]
    start, stop = out.word_offsets[option_id], out.word_offsets[option_id + 1]
    for model in range(len(out.lm_words)):
        phrase = out.lm_phrases[option_id, model]
        _score_alone(scorer, model, out.lm_words[model, start:stop], phrase)
        option.estimate += phrase.alone
        option.bound += phrase.bound
    key, weights = 0, scorer.reordering_weights
    for orientation in range(len(option.forward)):
        backward, forward = BACKWARD_COLUMN + orientation, FORWARD_COLUMN + orientation
        option.backward[orientation] = weights[backward] * reordering[option_id, backward]
        option.forward[orientation] = weights[forward] * reordering[option_id, forward]
        key = key * 1_000_003 + int(option.forward[orientation] * 1e6)
    option.id, option.forward_key = option_id, key
    option.bound += _best(option.backward)


@inline
def _score_alone(scorer: OptionScorer, index: int, words: Array, phrase: Record) -> None:
    model, weight = scorer.models[index], scorer.lm_weights[index]
    alone, bound, share, state = 0.0, 0.0, scorer.lm_bound_factor, EMPTY_CONTEXT
    for word in words:
        score, state = advance(model, state, word)
        alone += weight * score
        bound += weight * score + share * max(weight * (model.best[word] - score), 0.0)
        share *= scorer.lm_bound_factor  # each word is further from the context than the last
    phrase.first_word = words[0] if len(words) else NO_WORD
    phrase.alone, phrase.bound, phrase.state = alone, bound, state


@inline
def _best(scores: Array) -> float:
    return max(scores[MONOTONE], scores[SWAP], scores[DISCONTINUOUS])  # type: ignore[no-any-return]


@inline
def _best_jump(scores: Array) -> float:
    return max(scores[SWAP], scores[DISCONTINUOUS])  # type: ignore[no-any-return]
