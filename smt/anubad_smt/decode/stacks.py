"""Hypotheses, and the stacks that keep the best of them.

Stack n holds hypotheses that have translated n words, sorted by rank: score plus future cost.
Hypotheses with equal keys have the same future, so only the better one stays on the stack
(recombination). For n-best lists the loser is kept as an alternative way to reach the winner.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.standard import MAX_LANGUAGE_MODELS
from anubad_smt.kernels.jit import inline

NONE = -1
_ALTERNATIVES_PER_HYPOTHESIS = 3

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),
        ("window", "i8"),  # bit b: position gap + b is translated
        ("gap", "i4"),  # the first untranslated position
        ("start", "i4"),  # the span of the last phrase
        ("stop", "i4"),
        ("option", "i4"),
        ("previous", "i4"),
        ("alternative", "i4"),  # the next in a chain of hypotheses that this one beat
        ("states", "i4", (MAX_LANGUAGE_MODELS,)),
    ],
    align=True,
)
# What a language model's state means for a word never seen after it: see `back_off_fully`.
CONTEXT = np.dtype([("backoff", "f4"), ("first_arc", "i4"), ("slots", "i4")])


class Stacks(NamedTuple):
    """Stack n owns the hypotheses from `n * beam`; the pool of alternatives follows them all."""

    hypotheses: Array  # HYPOTHESIS; the very last is a draft of the one being built
    members: Array  # int32 [stack, place]: hypotheses, best first
    contexts: Array  # CONTEXT [hypothesis on a finished stack, language model]
    sizes: Array  # int64 [stack]
    ranks: Array  # float64 [place], for the stack being filled; -inf where it is still empty
    keys: Array  # int64 [place], likewise
    pool: Array  # int64 [2]: the next free alternative, and the end of those open to this stack


def make_stacks(longest_sentence: int, beam: int, models: int, keep_alternatives: bool) -> Stacks:
    on_stacks = (longest_sentence + 1) * beam
    total = on_stacks * (1 + _ALTERNATIVES_PER_HYPOTHESIS * keep_alternatives)
    return Stacks(
        np.empty(total + 1, HYPOTHESIS),
        np.empty((longest_sentence + 1, beam), np.int32),
        np.empty((on_stacks, models), CONTEXT),
        np.empty(longest_sentence + 1, np.int64),
        np.empty(beam),
        np.empty(beam, np.int64),
        np.zeros(2, np.int64),
    )


@inline
def open_stack(stacks: Stacks, stack: int) -> None:
    stacks.sizes[stack] = 0
    # Each stack adds its share, so a sentence has the same room whatever else is in the batch.
    room = stack * len(stacks.ranks) * _ALTERNATIVES_PER_HYPOTHESIS
    stacks.pool[1] = min(stacks.members.size + room, len(stacks.hypotheses) - 1)
    for place in range(len(stacks.ranks)):
        stacks.ranks[place] = -np.inf


@inline
def threshold(stacks: Stacks) -> float:
    """The rank that a hypothesis must beat to enter the stack being filled."""
    return stacks.ranks[len(stacks.ranks) - 1]  # type: ignore[no-any-return]


@inline
def push_draft(stacks: Stacks, stack: int, rank: float, key: int) -> None:
    """Add the draft, whose rank beats the threshold, in place of its twin or else the worst."""
    hypotheses, members, size = stacks.hypotheses, stacks.members[stack], stacks.sizes[stack]
    draft, beam = len(hypotheses) - 1, len(members)
    place = NONE
    for other in range(size):
        place = max(place, other if stacks.keys[other] == key else NONE)
    hypotheses[draft].alternative = NONE
    if place != NONE:
        slot = members[place]
        if rank <= stacks.ranks[place]:
            hypotheses[draft].alternative = hypotheses[slot].alternative
            hypotheses[slot].alternative = _keep_alternative(stacks, draft)
            return
        hypotheses[draft].alternative = _keep_alternative(stacks, slot)
    elif size < beam:
        place, slot = size, stack * beam + size
        stacks.sizes[stack] += 1
    else:
        place, slot = beam - 1, members[beam - 1]
    hypotheses[slot] = hypotheses[draft]
    while place > 0 and stacks.ranks[np.uint32(place - 1)] < rank:
        here, above = np.uint32(place), np.uint32(place - 1)
        stacks.ranks[here], stacks.keys[here] = stacks.ranks[above], stacks.keys[above]
        members[here] = members[above]
        place -= 1
    stacks.ranks[place], stacks.keys[place], members[place] = rank, key, slot


@inline
def _keep_alternative(stacks: Stacks, loser: int) -> int:
    """Copy the loser to the pool if there is room. Return the chain that now starts with it."""
    slot = stacks.pool[0]
    if slot == stacks.pool[1]:
        return stacks.hypotheses[loser].alternative  # type: ignore[no-any-return]
    stacks.hypotheses[slot] = stacks.hypotheses[loser]
    stacks.pool[0] += 1
    return slot  # type: ignore[no-any-return]
