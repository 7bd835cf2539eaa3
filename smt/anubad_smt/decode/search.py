"""Stack decoding with early discarding (Koehn 2004; Moore and Quirk 2007).

Each stack is filled by extending the stacks before it, best hypotheses first, so its threshold
rises early. An extension is then tested against the threshold at every step that makes its score
more exact: the span's bound, the option's bound, its true orientation and back-off, and only then
each language model's n-grams, which are the dear part. Most phrases were never seen after the word
that they would follow, and need no n-gram looked up at all.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.future_cost import FutureCosts, cover, future_cost
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.decode.stacks import NONE, Stacks, open_stack, push_draft, threshold
from anubad_smt.decode.word_order import precedence_cost
from anubad_smt.features.standard import DISTORTION, LANGUAGE_MODEL, jump_in_kernel, orientation
from anubad_smt.kernels.jit import Record, inline
from anubad_smt.lm.automaton import (
    NO_WORD,
    LanguageModel,
    advance_over,
    back_off_fully,
    end_score,
    may_follow,
    start_state,
)

_MIXER = 0x2545F4914F6CDD1D


class Search(NamedTuple):
    lattice: ScoredOptions
    models: tuple[LanguageModel, ...]  # padded, so that one compilation serves any number
    weights: Array
    costs: FutureCosts
    stacks: Stacks
    distortion_limit: int
    precedence: Array  # see precedence.py; with any rows, its weight is the last


@inline
def search_sentence(search: Search, offset: int, words: int) -> None:
    """Fill the stacks for the sentence of `words` words at position `offset` of the batch."""
    stacks = search.stacks
    _seed(search, words)
    for stack in range(1, words + 1):
        _note_contexts(search, stack - 1)
        open_stack(stacks, stack)
        for place in range(len(stacks.ranks)):
            for length in range(1, min(stack, len(search.lattice.first_span)) + 1):
                if place < stacks.sizes[stack - length]:
                    previous = stacks.members[stack - length, place]
                    _extend(search, offset, words, previous, length, stack)


@inline
def _seed(search: Search, words: int) -> None:
    stacks, empty = search.stacks, search.stacks.hypotheses[0]
    empty.score, empty.gap, empty.window, empty.start, empty.stop = 0, 0, 0, NONE, 0
    empty.option = empty.previous = empty.alternative = NONE
    for index in range(len(search.lattice.lm_words)):
        empty.states[index] = start_state(search.models[index])
        if not words:
            ending = end_score(search.models[index], empty.states[index])
            empty.score += search.weights[LANGUAGE_MODEL + index] * ending
    stacks.members[0, 0], stacks.sizes[0] = 0, 1
    stacks.pool[0] = stacks.members.size


@inline
def _note_contexts(search: Search, stack: int) -> None:
    stacks = search.stacks
    for member in stacks.members[stack, : stacks.sizes[stack]]:
        for model in range(len(search.lattice.lm_words)):
            context, state = stacks.contexts[member, model], stacks.hypotheses[member].states[model]
            backoff, context.first_arc, context.slots = back_off_fully(search.models[model], state)
            context.backoff = search.weights[LANGUAGE_MODEL + model] * backoff


@inline
def _extend(
    search: Search, offset: int, words: int, previous: int, length: int, stack: int
) -> None:
    """Extend one hypothesis by each free span of `length` words that the limit allows."""
    lattice, limit, weight = search.lattice, search.distortion_limit, search.weights[DISTORTION]
    old = search.stacks.hypotheses[np.uint32(previous)]
    draft = search.stacks.hypotheses[len(search.stacks.hypotheses) - 1]
    # A span that skips the gap must end close enough to jump back to it.
    last_start = min(max(old.gap, old.gap + limit - length), old.stop + limit, words - length)
    first_span = lattice.first_span[length - 1]
    for index in range(first_span[offset + old.gap], first_span[offset + last_start + 1]):
        span = lattice.spans[np.uint32(index)]
        start = span.start - offset
        if old.window >> (start - old.gap) & ((1 << min(length, 63)) - 1):
            continue
        gap, window = cover(old.gap, old.window, start, length)
        turn = orientation(old.start, old.stop, start, start + length)
        score = old.score - weight * abs(jump_in_kernel(old.stop, start))
        if old.option != NONE:
            score += lattice.options[np.uint32(old.option)].forward[turn]
        future = future_cost(search.costs, gap, window, start + length, weight) * (stack < words)
        if score + future + span.bound > threshold(search.stacks):
            score += span.score
            own = search.precedence[offset : offset + words]
            score += search.weights[-1] * precedence_cost(own, start, start + length, gap, window)
            draft.gap, draft.window, draft.previous = gap, window, previous
            draft.start, draft.stop = start, start + length
            _try_options(search, old, draft, span, turn, score, future, stack, stack == words)


@inline
def _try_options(
    search: Search,
    old: Record,
    draft: Record,
    span: Record,
    turn: int,
    score: float,
    future: float,
    stack: int,
    is_complete: bool,
) -> None:
    # The last span matters to the future through its end, and through its start if a swap fits.
    can_swap = draft.start > draft.gap and not draft.window >> (draft.start - 1 - draft.gap) & 1
    place_key = _mix(_mix(_mix(draft.window, draft.gap), draft.stop), draft.start * can_swap)
    contexts = search.stacks.contexts[np.uint32(draft.previous)]
    for index in range(span.first_option, span.last_option):
        option = search.lattice.options[np.uint32(index)]
        needed = threshold(search.stacks) - future - score
        if option.bound <= needed:
            break
        phrases = search.lattice.phrase_scores[np.uint32(option.candidate)]
        gain = option.score + option.backward[turn] + _fluency_bound(search, contexts, phrases)
        key = _mix(place_key, option.forward_key)
        for model in range(len(phrases)):
            if gain <= needed:
                break
            weight, state = search.weights[LANGUAGE_MODEL + model], phrases[model].state
            if _is_linked(search.models[model], contexts[model], phrases[model]):
                fluency, state = score_phrase(search, model, old.states[model], option.candidate)
                gain += weight * fluency - phrases[model].bound
            if is_complete:
                gain += weight * end_score(search.models[model], state)
            draft.states[model], key = state, _mix(key, state)
        if gain > needed:
            draft.score, draft.option = score + gain, index
            push_draft(search.stacks, stack, draft.score + future, key)


@inline
def score_phrase(search: Search, model: int, state: int, candidate: int) -> tuple[float, int]:
    offsets, words = search.lattice.word_offsets, search.lattice.lm_words[model]
    start, stop = offsets[np.uint32(candidate)], offsets[np.uint32(candidate + 1)]
    return advance_over(search.models[model], state, words, start, stop)


@inline
def _fluency_bound(search: Search, contexts: Array, phrases: Array) -> float:
    """The language models' weighted score: exact for those where the phrase is not linked."""
    total = 0.0
    for model in range(len(phrases)):
        context, phrase = contexts[model], phrases[model]
        is_linked = _is_linked(search.models[model], context, phrase)
        total += phrase.bound if is_linked else context.backoff + phrase.free
    return total


@inline
def _is_linked(model: LanguageModel, context: Record, phrase: Record) -> bool:
    """Whether an n-gram may span the boundary. If none does, the context only adds its back-off."""
    is_empty: bool = phrase.first == NO_WORD
    return is_empty | may_follow(model, context.first_arc, context.slots, phrase.first)


@inline
def _mix(key: int, value: int) -> int:
    """A 64-bit hash stands for the whole recombination state."""
    key = (key ^ key >> 29) * _MIXER + value
    return key
