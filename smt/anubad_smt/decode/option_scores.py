"""Translation options: candidates with all that can be scored before the search starts.

Each option carries a bound on what it can add to a hypothesis. A span's options are sorted by
that bound, so in the search the first one that cannot reach the stack ends the span.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_smt.decode.options import TranslationOptions
from anubad_smt.features.standard import (
    BACKWARD,
    FORWARD,
    LANGUAGE_MODEL,
    PHRASE_PENALTY,
    UNKNOWN_COST,
    UNKNOWN_WORD,
    WORD_PENALTY,
)
from anubad_smt.kernels.jit import Record, inline, kernel
from anubad_smt.lm.automaton import EMPTY_CONTEXT, NO_WORD, LanguageModel, advance
from anubad_smt.phrases.extract import DISCONTINUOUS, SWAP

OPTION = np.dtype(
    [
        ("bound", "f4"),  # score + the language models' bounds + the best backward orientation
        ("score", "f4"),  # table scores and penalties, weighted like all that follows
        ("estimate", "f4"),  # score + the language models' score with no context
        ("backward", "f4", (3,)),
        ("forward", "f4", (3,)),
        ("forward_key", "i4"),  # equal when `forward` is
        ("candidate", "i4"),
    ]
)
# A phrase as one language model sees it.
PHRASE_SCORE = np.dtype(
    [
        ("first", "i4"),  # its first word; NO_WORD if it is empty
        ("free", "f4"),  # its weighted score with no context
        ("state", "i4"),  # where it leads from no context
        ("bound", "f4"),  # its weighted score in a good context
    ]
)
SPAN = np.dtype(
    [
        ("start", "i4"),
        ("length", "i4"),
        ("first_option", "i4"),
        ("last_option", "i4"),
        ("score", "f4"),  # what it adds to any of its options
        ("bound", "f4"),  # that, and the best of its options' bounds
        ("estimate", "f4"),  # likewise, with the best orientation on either side
        ("entering", "f4"),  # what the estimate loses if the span is reached by a jump
        ("leaving", "f4"),  # and if it is left by one
    ]
)


class ScoredOptions(NamedTuple):
    """A batch's options. Positions count through the batch."""

    spans: Array  # SPAN [span], by length and then by start
    first_span: Array  # int32 [length - 1, position]: the first of that length from there on
    options: Array  # OPTION [option]; the very last is spare, for sorting
    phrase_scores: Array  # PHRASE_SCORE [candidate, language model]
    word_offsets: Array  # int64 [candidate + 1]
    lm_words: Array  # int32 [language model, item]: the candidates' words, as each model sees them


class OptionFeatures(NamedTuple):
    """The part of `Candidates` that kernels read."""

    target: Ragged
    scores: Array
    reordering: Array
    is_unknown: Array


class _Scorer(NamedTuple):
    models: tuple[LanguageModel, ...]
    weights: Array
    optimism: float


def score_options(
    candidates: TranslationOptions,
    positions: int,
    models: tuple[LanguageModel, ...],
    lm_words: Array,
    weights: Array,
    limit: int,
    optimism: float,
) -> ScoredOptions:
    """Keep each group's `limit` best options.

    `optimism` places a language model's bound between a phrase's score without context (0) and
    the most that any context could give it (1, which is safe).
    """
    count = len(candidates.scores)
    by_group = ScoredOptions(
        np.zeros(len(candidates.groups) - 1, SPAN),
        np.empty((0, 0), np.int32),
        np.empty(count + 1, OPTION),
        np.empty((count, len(lm_words)), PHRASE_SCORE),
        candidates.target.offsets,
        lm_words,
    )
    scorer = _Scorer(models, weights, float(optimism))
    _rank_groups(option_features(candidates), candidates.groups, limit or count, scorer, by_group)
    starts, lengths, groups = candidates.spans.T
    spans = by_group.spans.take(groups)
    spans["start"], spans["length"] = starts, lengths
    spans, first_span = index_spans(spans, positions)
    return by_group._replace(spans=spans, first_span=first_span)


def index_spans(spans: Array, positions: int) -> tuple[Array, Array]:
    """A lattice's `spans` and `first_span`."""
    longest = int(spans["length"].max(initial=1))
    keys = (spans["length"] - np.int64(1)) * (positions + 1) + spans["start"]
    first_span = offsets_of(np.bincount(keys, minlength=longest * (positions + 1)))[:-1]
    in_order = spans.take(np.argsort(keys, kind="stable"))
    return in_order, first_span.astype(np.int32).reshape(longest, -1)


def option_features(candidates: TranslationOptions) -> OptionFeatures:
    return OptionFeatures(
        candidates.target, candidates.scores, candidates.reordering, candidates.is_unknown
    )


@kernel
def _rank_groups(
    candidates: OptionFeatures, groups: Array, limit: int, scorer: _Scorer, lattice: ScoredOptions
) -> None:
    """Choose each group's options by estimate."""
    options: Record = lattice.options
    for group in range(len(groups) - 1):
        first, last = groups[group], groups[group + 1]
        for candidate in range(first, last):
            _score_option(candidates, candidate, scorer, lattice)
        if last - first > limit:
            _sort(options, options.estimate, first, last, limit)
            last = first + limit
        rank_span(options, first, last, lattice.spans[group])


@inline
def rank_span(options: Record, first: int, last: int, span: Record) -> None:
    """Order a run of options by bound, and sum them up in `span`."""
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
    candidates: OptionFeatures, candidate: int, scorer: _Scorer, lattice: ScoredOptions
) -> None:
    (models, weights, optimism), option = scorer, lattice.options[candidate]
    start, stop = lattice.word_offsets[candidate], lattice.word_offsets[candidate + 1]
    score = weights[PHRASE_PENALTY] - weights[WORD_PENALTY] * (stop - start)
    score += weights[UNKNOWN_WORD] * UNKNOWN_COST * candidates.is_unknown[candidate]
    table = LANGUAGE_MODEL + len(lattice.lm_words)
    for column in range(candidates.scores.shape[1]):
        score += weights[table + column] * candidates.scores[candidate, column]
    option.score = option.estimate = option.bound = score
    for model in range(len(lattice.lm_words)):
        phrase, words = lattice.phrase_scores[candidate, model], lattice.lm_words[model, start:stop]
        _score_alone(models[model], words, weights[LANGUAGE_MODEL + model], optimism, phrase)
        option.estimate += phrase.free
        option.bound += phrase.bound
    key = 0
    for turn in range(3):
        option.backward[turn] = weights[BACKWARD + turn] * candidates.reordering[candidate, turn]
        option.forward[turn] = weights[FORWARD + turn] * candidates.reordering[candidate, 3 + turn]
        key = key * 1_000_003 + int(option.forward[turn] * 1e6)
    option.candidate, option.forward_key = candidate, key
    option.bound += _best(option.backward)


@inline
def _score_alone(
    model: LanguageModel, words: Array, weight: float, optimism: float, phrase: Record
) -> None:
    free, bound, share, state = 0.0, 0.0, optimism, EMPTY_CONTEXT
    for word in words:
        score, state = advance(model, state, word)
        free += weight * score
        bound += weight * score + share * max(weight * (model.best[word] - score), 0.0)
        share *= optimism  # each word is further from the context than the one before
    phrase.first = words[0] if len(words) else NO_WORD
    phrase.free, phrase.bound, phrase.state = free, bound, state


@inline
def _best(turns: Array) -> float:
    return max(turns[0], turns[1], turns[2])  # type: ignore[no-any-return]


@inline
def _best_jump(turns: Array) -> float:
    return max(turns[SWAP], turns[DISCONTINUOUS])  # type: ignore[no-any-return]
