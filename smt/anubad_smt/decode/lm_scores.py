"""The language models in the search, and how most of their look-ups are avoided.

Most phrases were never seen after the word that they would follow. No n-gram then crosses the
boundary, and the phrase's exact score is known already: the context's back-off weight plus the
phrase's score with no context. Only for the other phrases must the search look up n-grams.
"""

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.option_scores import ScoredOptions
from anubad_smt.decode.stacks import Stacks
from anubad_smt.kernels.jit import Record, inline
from anubad_smt.lm.automaton import NO_WORD, LanguageModel, advance_over, back_off_fully, may_follow


@inline
def prepare_contexts(
    models: tuple[LanguageModel, ...], weights: Array, stacks: Stacks, stack: int
) -> None:
    """Fill in `lm_contexts` for a finished stack, once for all extensions of each hypothesis."""
    for member in stacks.members[stack, : stacks.sizes[stack]]:
        for model in range(len(weights)):
            context, hypothesis = stacks.lm_contexts[member, model], stacks.hypotheses[member]
            backed_off = back_off_fully(models[model], hypothesis.lm_states[model])
            backoff, context.first_arc, context.slots = backed_off
            context.backoff = weights[model] * backoff


@inline
def may_cross(model: LanguageModel, context: Record, phrase: Record) -> bool:
    """Whether an n-gram may cross the boundary from this context into this phrase."""
    is_empty: bool = phrase.first_word == NO_WORD
    return is_empty | may_follow(model, context.first_arc, context.slots, phrase.first_word)


@inline
def lm_bound(models: tuple[LanguageModel, ...], contexts: Array, phrases: Array) -> float:
    """A phrase's weighted score: exact for each model with no crossing n-gram, else its bound."""
    total = 0.0
    for model in range(len(phrases)):
        context, phrase = contexts[model], phrases[model]
        is_inexact = may_cross(models[model], context, phrase)
        total += phrase.bound if is_inexact else context.backoff + phrase.alone
    return total


@inline
def lm_score(
    models: tuple[LanguageModel, ...], scored: ScoredOptions, model: int, state: int, option_id: int
) -> tuple[float, int]:
    """One model's log probability of an option's words after `state`, and the state after them."""
    offsets = scored.word_offsets
    start, stop = offsets[np.uint32(option_id)], offsets[np.uint32(option_id + 1)]
    return advance_over(models[model], state, scored.lm_words[model], start, stop)
