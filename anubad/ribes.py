"""RIBES (Isozaki et al. 2010): how well a translation keeps the reference's word order.

    RIBES = share of linked words' pairs in order * precision ** 0.25 * brevity penalty ** 0.1

A word is linked by the shortest context, to its right or left, that occurs once in each sentence.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Sequence

_PRECISION_POWER, _BREVITY_POWER = 0.25, 0.1


def sentence_ribes(reference: Sequence[str], hypothesis: Sequence[str]) -> float:
    in_reference, in_hypothesis = _positions(reference), _positions(hypothesis)
    links = (
        _link(reference, hypothesis, at, in_reference[word], in_hypothesis[word])
        for at, word in enumerate(hypothesis)
        if word in in_reference
    )
    ranks = [rank for rank in links if rank is not None]
    if len(ranks) < 2:
        return 0.0
    precision = len(ranks) / len(hypothesis)
    brevity = min(1.0, math.exp(1 - len(reference) / len(hypothesis)))
    return float(_share_in_order(ranks) * precision**_PRECISION_POWER * brevity**_BREVITY_POWER)


def _positions(words: Sequence[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for at, word in enumerate(words):
        positions.setdefault(word, []).append(at)
    return positions


def _link(
    reference: Sequence[str], hypothesis: Sequence[str], at: int, theirs: list[int], ours: list[int]
) -> int | None:
    """The reference position of word `at`, given all its positions in each sentence."""
    if len(theirs) == len(ours) == 1:
        return theirs[0]
    # For each direction, the positions whose context has so far been the same as this word's.
    matching = {1: (theirs, ours), -1: (theirs, ours)}
    widest = min(max(at, len(hypothesis) - at + 1), len(reference))  # as in nltk
    for width in range(1, widest):
        for direction, (theirs, ours) in list(matching.items()):
            shift = direction * width
            word = hypothesis[at + shift] if 0 <= at + shift < len(hypothesis) else None
            theirs, ours = (
                _beside(reference, theirs, shift, word),
                _beside(hypothesis, ours, shift, word),
            )
            if len(theirs) == len(ours) == 1:
                return theirs[0]
            matching[direction] = theirs, ours
            if not theirs:
                del matching[direction]
        if not matching:
            break
    return None


def _beside(words: Sequence[str], positions: list[int], shift: int, word: str | None) -> list[int]:
    return [at for at in positions if 0 <= at + shift < len(words) and words[at + shift] == word]


def _share_in_order(ranks: list[int]) -> float:
    """Kendall's tau, scaled to run from 0 to 1."""
    seen: list[int] = []
    in_order = 0
    for rank in ranks:
        in_order += bisect_left(seen, rank)
        insort(seen, rank)
    return in_order / math.comb(len(ranks), 2)
