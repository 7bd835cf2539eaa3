"""Stack decoding (Koehn 2010, chapter 6), with early discarding (Moore and Quirk 2007).

    put the empty hypothesis on stack 0
    for each stack n = 1, 2, ...                                    search_sentence
        for each hypothesis on an earlier stack, best first
            for each uncovered span that brings it to n words       _expand
                for each option of the span, best first             _try_options
                    score the new hypothesis, and put it on stack n
                    recombine it, or prune the worst                stacks.add_hypothesis

The book expands each hypothesis into all later stacks. Here one stack is filled at a time, from
the best hypotheses first, so that its threshold rises early. A new hypothesis is tested against
the threshold whenever its score becomes more exact: with the span's bound, with the option's
bound, with its true orientation, and only then with each language model's n-grams, which are the
dear part. Most are discarded before they are built.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.coverage import cover, overlaps
from anubad_smt.decode.future_cost import FutureCosts, future_cost
from anubad_smt.decode.lm_scores import lm_bound, lm_score, may_cross, prepare_contexts
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.decode.order_costs import order_cost
from anubad_smt.decode.recombination import extend_key, source_side_key
from anubad_smt.decode.stacks import (
    NONE,
    Stacks,
    add_hypothesis,
    open_stack,
    start_stacks,
    threshold,
)
from anubad_smt.features.standard import jump_in_kernel
from anubad_smt.kernels.jit import Record, inline
from anubad_smt.lm.automaton import LanguageModel, end_score, start_state
from anubad_smt.phrases.reordering import orientation


class StackSearch(NamedTuple):
    """All that the search reads and writes for a batch of sentences."""

    scored: ScoredOptions
    models: tuple[LanguageModel, ...]  # padded, so that one compilation serves any number
    lm_weights: Array  # float64 [language model], without the padding
    distortion_weight: float
    distortion_limit: int
    order_tables: Array  # see order_costs.py
    order_table: Array  # their weighted sum, so that the search reads one however many there are
    future_costs: FutureCosts
    stacks: Stacks


class _Expansion(NamedTuple):
    """A hypothesis and the span that it translates next, before an option is chosen."""

    score: float  # so far: all that does not depend on the option
    future_cost: float
    orientation: int
    stack: int
    is_complete: bool


@inline
def search_sentence(search: StackSearch, offset: int, words: int) -> None:
    """Fill the stacks for the sentence of `words` words at position `offset` of the batch."""
    stacks, longest_span = search.stacks, len(search.scored.first_span)
    _add_empty_hypothesis(search, words)
    for stack in range(1, words + 1):
        prepare_contexts(search.models, search.lm_weights, stacks, stack - 1)
        open_stack(stacks, stack)
        for place in range(len(stacks.totals)):
            for length in range(1, min(stack, longest_span) + 1):
                if place < stacks.sizes[stack - length]:
                    previous = stacks.members[stack - length, place]
                    _expand(search, offset, words, previous, length, stack)


@inline
def _add_empty_hypothesis(search: StackSearch, words: int) -> None:
    empty = search.stacks.hypotheses[0]
    empty.score = empty.first_uncovered = empty.window = empty.stop = 0
    empty.start = empty.option = empty.previous = empty.recombined = NONE
    for model in range(len(search.lm_weights)):
        state = empty.lm_states[model] = start_state(search.models[model])
        if not words:  # it is already complete
            empty.score += search.lm_weights[model] * end_score(search.models[model], state)
    start_stacks(search.stacks)


@inline
def _expand(
    search: StackSearch, offset: int, words: int, previous: int, length: int, stack: int
) -> None:
    """Hypothesis expansion, by each uncovered span of `length` words that the limit allows."""
    scored, hypotheses, limit = search.scored, search.stacks.hypotheses, search.distortion_limit
    old, new = hypotheses[np.uint32(previous)], hypotheses[len(hypotheses) - 1]
    # A span that skips the first uncovered word must end close enough to jump back to it.
    first_start = old.first_uncovered
    last_start = min(
        max(first_start, first_start + limit - length), old.stop + limit, words - length
    )
    first_span, is_complete = scored.first_span[length - 1], stack == words
    for index in range(first_span[offset + first_start], first_span[offset + last_start + 1]):
        span = scored.spans[np.uint32(index)]
        start = span.start - offset
        stop = start + length
        if overlaps(old.first_uncovered, old.window, start, length):
            continue
        uncovered, window = cover(old.first_uncovered, old.window, start, length)

        oriented = orientation(old.start, old.stop, start, stop)
        score = old.score - search.distortion_weight * abs(jump_in_kernel(old.stop, start))
        if old.option != NONE:
            score += scored.options[np.uint32(old.option)].forward[oriented]
        future = 0.0
        if not is_complete:
            future = future_cost(
                search.future_costs, uncovered, window, stop, search.distortion_weight
            )

        # Order costs and their weights only ever lower the score, so this test can go first.
        if score + future + span.bound > threshold(search.stacks):
            score += span.score
            if len(search.order_tables):
                table = search.order_table[offset : offset + words]
                score += order_cost(table, start, stop, uncovered, window)
            new.first_uncovered, new.window, new.previous = uncovered, window, previous
            new.start, new.stop = start, stop
            expansion = _Expansion(score, future, oriented, stack, is_complete)
            _try_options(search, old, new, span, expansion)


@inline
def _try_options(
    search: StackSearch, old: Record, new: Record, span: Record, expansion: _Expansion
) -> None:
    """Finish `new` with each option of the span, and add those that beat the stack's threshold."""
    scored, models, stacks = search.scored, search.models, search.stacks
    contexts, span_key = stacks.lm_contexts[np.uint32(new.previous)], source_side_key(new)
    for index in range(span.first_option, span.last_option):
        option = scored.options[np.uint32(index)]
        needed = threshold(stacks) - expansion.future_cost - expansion.score
        if option.bound <= needed:
            break  # the later options have lower bounds still
        phrases = scored.lm_phrases[np.uint32(option.id)]
        gain = option.score + option.backward[expansion.orientation]
        gain += lm_bound(models, contexts, phrases)
        recombination_key = extend_key(span_key, option.forward_key)
        for model in range(len(phrases)):
            if gain <= needed:
                break
            weight, state = search.lm_weights[model], phrases[model].state
            if may_cross(models[model], contexts[model], phrases[model]):
                exact, state = lm_score(models, scored, model, old.lm_states[model], option.id)
                gain += weight * exact - phrases[model].bound
            if expansion.is_complete:
                gain += weight * end_score(models[model], state)
            new.lm_states[model] = state
            recombination_key = extend_key(recombination_key, state)
        if gain > needed:
            new.score, new.option = expansion.score + gain, index
            total = new.score + expansion.future_cost
            add_hypothesis(stacks, expansion.stack, total, recombination_key)
