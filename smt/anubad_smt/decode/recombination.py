"""Hypothesis recombination (Koehn 2010, section 6.2.4): which hypotheses have the same future.

Two hypotheses do if every way to finish them adds the same score to both. Only the better can
then be part of the best translation. They must agree in all that a feature can still look at:

    the coverage                                 for the words that are left, and their order
    the end of the last span                     for distortion and the next orientation
    its start, if a swap is still possible       for the next orientation
    the last option's forward reordering scores
    each language model's state

A 64-bit hash, the recombination key, stands for all of it. `stacks.add_hypothesis` compares keys.
"""

from anubad_smt.kernels.hashing import mix
from anubad_smt.kernels.jit import Record, inline


@inline
def source_side_key(hypothesis: Record) -> int:
    """The part of the key that all options of a span share. `extend_key` adds the rest."""
    start, first_uncovered = hypothesis.start, hypothesis.first_uncovered
    # The next phrase is a swap if it ends where this one starts, so that word must be uncovered.
    can_swap = (
        start > first_uncovered and not hypothesis.window >> (start - 1 - first_uncovered) & 1
    )
    key = extend_key(extend_key(hypothesis.window, first_uncovered), hypothesis.stop)
    return extend_key(key, start if can_swap else 0)


@inline
def extend_key(key: int, value: int) -> int:
    """The hash of what `key` stands for, followed by `value`."""
    return mix(key) + value
