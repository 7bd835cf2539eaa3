"""Stack decoding (Koehn 2010, chapter 6), best first and with early discarding.

    put the empty hypothesis on stack 0
    for each stack n = 1, 2, ...                                    search_sentence
        for each group of hypotheses on an earlier stack            groups.py
            queue each uncovered span that brings it to n words     _list_expansions
        while an expansion in the queue may reach stack n           _fill_stack
            take the best, and the next of its span's options
            for each hypothesis of its group                        _try_option
                score the new hypothesis, and put it on stack n
                recombine it, or prune the worst                    stacks.add_hypothesis

The book expands each hypothesis into all later stacks. Here one stack is filled at a time, from
the most promising expansions first, as in cube pruning (Chiang 2007), so that its threshold rises
early. A new hypothesis is tested against the threshold whenever its score becomes more exact
(Moore and Quirk 2007): with the span's bound, the option's bound, its true orientation, and only
then with each language model's n-grams, which are the dear part. Most are never built.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.coverage import cover, overlaps
from anubad_smt.decode.expansions import BUCKETS, Queue, bucket_floor, fill_queue, pop, push
from anubad_smt.decode.future_cost import FutureCosts, future_cost
from anubad_smt.decode.groups import Groups, group_stack
from anubad_smt.decode.lm_scores import lm_bound, lm_score, may_cross, prepare_contexts
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.decode.order_costs import order_cost
from anubad_smt.decode.recombination import extend_key, source_side_key
from anubad_smt.decode.stacks import (
    NONE,
    Stacks,
    add_hypothesis,
    keeps_recombined,
    open_stack,
    start_stacks,
    threshold,
)
from anubad_smt.features.standard import jump_in_kernel
from anubad_smt.kernels.instructions import prefetch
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
    groups: Groups
    queue: Queue


@inline
def search_sentence(search: StackSearch, offset: int, words: int) -> None:
    """Fill the stacks for the sentence of `words` words at position `offset` of the batch."""
    stacks, groups, longest_span = search.stacks, search.groups, len(search.scored.first_span)
    _add_empty_hypothesis(search, words)
    for stack in range(1, words + 1):
        prepare_contexts(search.models, search.lm_weights, stacks, stack - 1)
        group_stack(groups, stacks, search.scored.options, stack - 1)
        count = 0
        for length in range(1, min(stack, longest_span) + 1):
            for group in groups.first[stack - length, : groups.counts[stack - length]]:
                count = _list_expansions(search, offset, words, group, length, count)
        open_stack(stacks, stack)
        _fill_stack(search, offset, words, stack, count)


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
def _list_expansions(
    search: StackSearch, offset: int, words: int, group: int, length: int, count: int
) -> int:
    """Add one for each uncovered span of `length` words in reach. Return the new `count`."""
    scored, limit, weight = search.scored, search.distortion_limit, search.distortion_weight
    old, member = search.stacks.hypotheses[group], search.groups.members[group]
    # A span that skips the first uncovered word must end close enough to jump back to it.
    first_start = old.first_uncovered
    last_start = min(
        max(first_start, first_start + limit - length), old.stop + limit, words - length
    )
    first_span = scored.first_span[length - 1]
    for index in range(first_span[offset + first_start], first_span[offset + last_start + 1]):
        span = scored.spans[np.uint32(index)]
        start = span.start - offset
        stop = start + length
        if overlaps(old.first_uncovered, old.window, start, length):
            continue
        uncovered, window = cover(old.first_uncovered, old.window, start, length)
        future = 0.0
        if uncovered < words:
            future = future_cost(search.future_costs, uncovered, window, stop, weight)
        oriented = orientation(old.start, old.stop, start, stop)
        distortion = -weight * abs(jump_in_kernel(old.stop, start))

        new = search.queue.expansions[np.uint32(count)]
        new.group, new.span, new.start, new.stop, new.option = group, index, start, stop, NONE
        new.first_uncovered, new.window, new.orientation = uncovered, window, oriented
        new.score, new.future_cost = distortion + span.score, future
        new.bound = member.bound[np.uint32(oriented)] + distortion + future + span.bound
        count += 1
    return count


@inline
def _fill_stack(search: StackSearch, offset: int, words: int, stack: int, count: int) -> None:
    """Work through the `count` listed expansions, until none that is left can reach the stack."""
    queue, stacks, options = search.queue, search.stacks, search.scored.options
    table, best = search.order_table[offset : offset + words], fill_queue(queue, count)
    for bucket in range(BUCKETS):
        floor = bucket_floor(best, bucket)
        while queue.buckets[bucket] != NONE:
            index = pop(queue, bucket)
            one = queue.expansions[np.uint32(index)]
            span = search.scored.spans[np.uint32(one.span)]
            if one.option == NONE:
                one.option = span.first_option
                # Order costs only ever lower a score, so they can wait until they are needed.
                if len(search.order_tables):
                    cost = order_cost(table, one.start, one.stop, one.first_uncovered, one.window)
                    one.score += cost
                    one.bound += cost
            while one.option < span.last_option and one.bound > threshold(stacks):
                if one.bound < floor:
                    push(queue, index, best, bucket + 1)
                    break
                _try_option(search, one, stack, stack == words)
                tried = np.uint32(one.option)
                one.option += 1
                one.bound += options[np.uint32(one.option)].bound - options[tried].bound
        if floor <= threshold(stacks):
            break


@inline
def _try_option(search: StackSearch, expansion: Record, stack: int, is_complete: bool) -> None:
    """Follow each hypothesis of the group by the option, and add those that beat the threshold."""
    scored, models, stacks = search.scored, search.models, search.stacks
    option, oriented = scored.options[np.uint32(expansion.option)], np.uint32(expansion.orientation)
    phrases = scored.lm_phrases[np.uint32(option.id)]
    gain = expansion.score + option.score + option.backward[oriented]
    most = gain
    for phrase in phrases:
        most += phrase.bound
    new = stacks.hypotheses[len(stacks.hypotheses) - 1]
    new.first_uncovered, new.window = expansion.first_uncovered, expansion.window
    new.start, new.stop, new.option = expansion.start, expansion.stop, expansion.option
    option_key = extend_key(source_side_key(new), option.forward_key)
    last_key, last_score = 0, -np.inf  # most hypotheses recombine with the one added just before
    following = expansion.group
    while following != NONE:
        previous, needed = np.uint32(following), threshold(stacks) - expansion.future_cost
        member, contexts = search.groups.members[previous], stacks.lm_contexts[previous]
        if member.bound[oriented] + most <= needed:
            break
        following, key = member.next, option_key
        score = member.score[oriented] + gain + lm_bound(models, contexts, phrases)
        for model in range(len(phrases)):
            if score <= needed:
                break
            weight, state = search.lm_weights[model], phrases[model].state
            if may_cross(models[model], contexts[model], phrases[model]):
                before = stacks.hypotheses[previous].lm_states[model]
                exact, state = lm_score(models, scored, model, before, option.id)
                score += weight * exact - phrases[model].bound
            if is_complete:
                score += weight * end_score(models[model], state)
            new.lm_states[model] = state
            key = extend_key(key, state)
        if score > needed and (key != last_key or score > last_score or keeps_recombined(stacks)):
            new.score, new.previous, last_key, last_score = score, previous, key, score
            add_hypothesis(stacks, stack, score + expansion.future_cost, key)
            for model in range(len(phrases)):
                prefetch(models[model].states, new.lm_states[model])
