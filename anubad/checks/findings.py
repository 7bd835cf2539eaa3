"""What the checks read and what they give, counted in tokens. A trace counts in characters."""

from collections.abc import Container, Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    """A mark, with the positions of tokens in place of spans."""

    kind: str
    reason: str
    source: Sequence[int] = ()
    target: Sequence[int] = ()


class Translated(NamedTuple):
    """A tokenised sentence and its translation."""

    source: str
    output: str
    fixed: Container[str] = ()  # folded words of either side that the user chose; never doubted
    repairs: Sequence[str] = ()  # what had to be done to the engine's output
    truncated: bool = False  # the output reached the engine's length limit


class Verdict(NamedTuple):
    """What the checks make of a sentence."""

    confidence: float = 1.0
    findings: Sequence[Finding] = ()
