"""Hypotheses, and the stacks that keep the best of them (Koehn 2010, section 6.2.5).

Stack n holds at most `beam` hypotheses that have translated n words (histogram pruning). They are
sorted by their total: score plus future cost. Of two with the same recombination key only the
better stays on the stack. For n-best lists the other is kept as another way to reach it.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.features.standard import MAX_LANGUAGE_MODELS
from anubad_smt.kernels.jit import inline

NONE = -1
_RECOMBINED_PER_HYPOTHESIS = 3  # the room for them, on average
_NEXT, _END = 0, 1  # of `Stacks.pool`

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),
        ("window", "i8"),  # with the next field, the coverage: see coverage.py
        ("first_uncovered", "i4"),
        ("start", "i4"),  # the span of the last phrase
        ("stop", "i4"),
        ("option", "i4"),  # the last phrase, as an index of `ScoredOptions.options`
        ("previous", "i4"),  # the back pointer
        ("recombined", "i4"),  # the next in the chain of those that were recombined with this one
        ("lm_states", "i4", (MAX_LANGUAGE_MODELS,)),
    ],
    align=True,
)
# What a language model's state means for a word never seen after it: see `back_off_fully`.
LM_CONTEXT = np.dtype([("backoff", "f4"), ("first_arc", "i4"), ("slots", "i4")])


class Stacks(NamedTuple):
    """Stack n owns the hypotheses from `n * beam`; the pool of recombined ones follows them all."""

    hypotheses: Array  # HYPOTHESIS; the very last is the new one, which is being built
    members: Array  # int32 [stack, place]: hypotheses, best first
    lm_contexts: Array  # LM_CONTEXT [hypothesis on a finished stack, language model]
    sizes: Array  # int64 [stack]
    totals: Array  # float64 [place], for the stack being filled; -inf where it is still empty
    keys: Array  # int64 [place], likewise: the recombination keys
    pool: Array  # int64 [2]: the pool's next free hypothesis, and the end of this stack's room


def make_stacks(longest_sentence: int, beam: int, models: int, keep_recombined: bool) -> Stacks:
    """Empty stacks, which each sentence of a batch fills in turn."""
    on_stacks = (longest_sentence + 1) * beam
    in_pool = on_stacks * _RECOMBINED_PER_HYPOTHESIS if keep_recombined else 0
    return Stacks(
        hypotheses=np.empty(on_stacks + in_pool + 1, HYPOTHESIS),
        members=np.empty((longest_sentence + 1, beam), np.int32),
        lm_contexts=np.empty((on_stacks, models), LM_CONTEXT),
        sizes=np.empty(longest_sentence + 1, np.int64),
        totals=np.empty(beam),
        keys=np.empty(beam, np.int64),
        pool=np.zeros(2, np.int64),
    )


@inline
def start_stacks(stacks: Stacks) -> None:
    """Begin a sentence: stack 0 holds hypothesis 0, and the pool is empty."""
    stacks.members[0, 0], stacks.sizes[0] = 0, 1
    stacks.pool[_NEXT] = stacks.members.size


@inline
def open_stack(stacks: Stacks, stack: int) -> None:
    """Make `stack` the one being filled."""
    stacks.sizes[stack] = 0
    # Each stack adds its share, so a sentence has the same room whatever else is in the batch.
    room = stack * len(stacks.totals) * _RECOMBINED_PER_HYPOTHESIS
    stacks.pool[_END] = min(stacks.members.size + room, len(stacks.hypotheses) - 1)
    for place in range(len(stacks.totals)):
        stacks.totals[place] = -np.inf


@inline
def threshold(stacks: Stacks) -> float:
    """The total that a hypothesis must beat to enter the stack being filled."""
    return stacks.totals[len(stacks.totals) - 1]  # type: ignore[no-any-return]


@inline
def keeps_recombined(stacks: Stacks) -> bool:
    """Whether there is a pool, for n-best lists."""
    return len(stacks.hypotheses) > stacks.members.size + 1


@inline
def find_key(keys: Array, count: int, key: int) -> int:
    """The place of `key` among the first `count` keys, which all differ, or NONE."""
    place = NONE
    for other in range(count):  # with no early exit, the compiler vectorises this
        place &= other if keys[other] == key else NONE  # NONE has every bit set
    return place


@inline
def add_hypothesis(stacks: Stacks, stack: int, total: float, key: int) -> None:
    """Put the new hypothesis, whose total beats the threshold, on the stack being filled."""
    hypotheses, members, size = stacks.hypotheses, stacks.members[stack], stacks.sizes[stack]
    new, beam = len(hypotheses) - 1, len(members)
    place = find_key(stacks.keys, size, key)
    hypotheses[new].recombined = NONE
    if place != NONE:  # recombination
        index = members[place]
        if total <= stacks.totals[place]:
            hypotheses[new].recombined = hypotheses[index].recombined
            hypotheses[index].recombined = _keep_recombined(stacks, new)
            return
        hypotheses[new].recombined = _keep_recombined(stacks, index)
    elif size < beam:
        place, index = size, stack * beam + size
        stacks.sizes[stack] += 1
    else:  # pruning: it takes the place of the worst
        place, index = beam - 1, members[beam - 1]
    hypotheses[index] = hypotheses[new]
    while place > 0 and stacks.totals[np.uint32(place - 1)] < total:
        here, above = np.uint32(place), np.uint32(place - 1)
        stacks.totals[here], stacks.keys[here] = stacks.totals[above], stacks.keys[above]
        members[here] = members[above]
        place -= 1
    stacks.totals[place], stacks.keys[place], members[place] = total, key, index


@inline
def _keep_recombined(stacks: Stacks, loser: int) -> int:
    """Copy the loser to the pool if there is room. Return the chain that now starts with it."""
    index = stacks.pool[_NEXT]
    if index == stacks.pool[_END]:
        return stacks.hypotheses[loser].recombined  # type: ignore[no-any-return]
    stacks.hypotheses[index] = stacks.hypotheses[loser]
    stacks.pool[_NEXT] += 1
    return index  # type: ignore[no-any-return]
