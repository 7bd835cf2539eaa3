"""Groups of hypotheses that are expanded together.

The hypotheses of a stack mostly differ in their target words alone. Those that agree on the source
side (see recombination.py) can take the same spans next, at the same distortion, order cost and
future cost, so the search works those out once for each group.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.recombination import source_side_key
from anubad_smt.decode.stacks import NONE, Stacks, find_key
from anubad_smt.kernels.jit import inline

MEMBER = np.dtype(
    [
        ("score", "f8", (3,)),  # with its last phrase's score for each orientation to the next
        ("bound", "f8", (3,)),  # the best of those, of this member and all after it
        ("next", "i8"),
    ]
)


class Groups(NamedTuple):
    """The groups of each finished stack. A group is a linked list of hypotheses, best first."""

    members: Array  # MEMBER [hypothesis]
    first: Array  # int32 [stack, group]
    counts: Array  # int64 [stack]
    keys: Array  # int64 [group], for the stack being grouped


def make_groups(longest_sentence: int, beam: int) -> Groups:
    """Room for the groups of every stack."""
    stacks = longest_sentence + 1
    return Groups(
        members=np.empty(stacks * beam, MEMBER),
        first=np.empty((stacks, beam), np.int32),
        counts=np.empty(stacks, np.int64),
        keys=np.empty(beam, np.int64),
    )


@inline
def group_stack(groups: Groups, stacks: Stacks, options: Array, stack: int) -> None:
    """Group a finished stack. `options` are the scored ones."""
    count, first = 0, groups.first[stack]
    for place in range(stacks.sizes[stack] - 1, -1, -1):
        index = np.uint32(stacks.members[stack, place])
        hypothesis, member = stacks.hypotheses[index], groups.members[index]
        key = source_side_key(hypothesis)
        group = find_key(groups.keys, count, key)
        if group == NONE:
            group, first[count], groups.keys[count] = count, NONE, key
            count += 1
        member.next, first[group] = first[group], index
        for oriented in range(3):
            score = hypothesis.score + (
                options[hypothesis.option].forward[oriented] if stack else 0
            )
            member.score[oriented] = member.bound[oriented] = score
            if member.next != NONE:
                member.bound[oriented] = max(score, groups.members[member.next].bound[oriented])
    groups.counts[stack] = count
