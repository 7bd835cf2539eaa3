"""A derivation: the phrases from which a translation was built, with their scores.

These are plain values, so that a trace can hold them without importing an engine.
"""

from typing import NamedTuple


class Phrase(NamedTuple):
    """One step of a derivation."""

    tokens: list[int]  # the source tokens that it translates, wholly or in part
    span: tuple[int, int]  # its start and stop in `Derivation.source`
    target: str  # tokens; a glue mark at the start joins it to the phrase before
    origin: str  # where the translation came from: "table", "copied", ...
    jump: int  # its distortion: start - previous end - 1
    features: dict[str, list[float]]  # the last phrase's include the end of the sentence
    score: float  # features @ weights; the phrases' scores add up to the derivation's
    links: list[tuple[int, int]]  # (source token, token of `target`)
    alternatives: list[tuple[str, float]]  # other options for the span, scored out of context


class Derivation(NamedTuple):
    """A translation and its phrases, in target order."""

    source: list[str]  # the words that the decoder saw
    text: str
    score: float
    phrases: list[Phrase]
