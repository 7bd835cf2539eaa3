"""The coverage of a hypothesis: which source words it has translated.

It is two integers: the first uncovered position, and a window of 64 bits for the positions from
there on. With words 0, 1 and 4 translated, the first uncovered is 2 and the window is 0b100. The
distortion limit keeps every translated word inside the window, however long the sentence is.
"""

from anubad_smt.kernels.instructions import trailing_zeros
from anubad_smt.kernels.jit import inline

MAX_DISTORTION = 62  # the window must hold a jump this long, and stay clear of the sign bit


@inline
def overlaps(first_uncovered: int, window: int, start: int, length: int) -> bool:
    """Whether any word is translated in a span that starts at or after the first uncovered."""
    return window >> (start - first_uncovered) & ((1 << min(length, 63)) - 1) != 0


@inline
def cover(first_uncovered: int, window: int, start: int, length: int) -> tuple[int, int]:
    """The coverage after translating a span that does not overlap it."""
    if start > first_uncovered:
        return first_uncovered, window | ((1 << length) - 1) << (start - first_uncovered)
    window >>= min(length, 63)
    passed = trailing_zeros(~window)
    return first_uncovered + length + passed, window >> passed
