"""The part of a bead's score that needs no words: its lengths, its shape and its punctuation.

A translation's length is proportional to its source's, with a variance that grows with the length
(Gale and Church 1993). So the square roots of the two lengths differ by about the same amount in
every bead. That difference has a Laplace distribution here, whose tails allow free translations.
Its density is divided by that of the lengths in the text at large: two lengths that agree say
more if they are unusual.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, offsets_of
from anubad_smt.sentence_align.lattice import GAPS, LONGEST_SPAN, SHAPES, Spans
from anubad_smt.sentence_align.texts import ENDINGS, Text

# What is assumed before any bead is known, and the number of beads that it is worth.
_SPREAD = 0.07  # the mean difference of the roots, where a mean sentence has length 1
_SHAPE_PRIOR = np.array([0.8, 0.07, 0.07, 0.015, 0.012, 0.012, 0.004, 0.004, 0.003, 0.003])
_PRIOR_BEADS = 30
_BIN = 0.05  # of a histogram of roots
_SMOOTHING = np.array([1, 3, 5, 6, 5, 3, 1]) / 24


class LengthModel(NamedTuple):
    """How two texts' lengths and sentence endings correspond."""

    ratio: float  # target characters for each source character
    spread: float
    shapes: Array  # float64 [shape]: log probabilities; 0 for the gaps
    joins: Array  # float64 [side, ending]: what a bead gains for running on past such an ending
    endings: Array  # float64 [source ending, target ending]: what it gains for ending with both


def initial_model(ratio: float) -> LengthModel:
    """The model for texts of which only the ratio of lengths is known."""
    shapes = np.append(np.zeros(GAPS), np.log(_SHAPE_PRIOR))
    return LengthModel(ratio, _SPREAD, shapes, np.zeros((2, ENDINGS)), np.zeros((ENDINGS, ENDINGS)))


def estimate_model(texts: tuple[Text, Text], starts: Array, stops: Array) -> LengthModel:
    """The model that fits some beads, given int64 [bead, side] bounds in the whole texts."""
    sums = [offsets_of(text.lengths) for text in texts]
    source, target = (sums[side][stops[:, side]] - sums[side][starts[:, side]] for side in (0, 1))
    ratio = (target.sum() + texts[1].lengths.mean()) / (source.sum() + texts[0].lengths.mean())
    unit = _unit(texts, ratio)
    differences = np.abs(np.sqrt(source / unit) - np.sqrt(target / ratio / unit))
    beads = len(starts) + _PRIOR_BEADS
    spread = (differences.sum() + _PRIOR_BEADS * _SPREAD) / beads
    counts = ((stops - starts)[:, None] == SHAPES[GAPS:]).all(axis=2).sum(axis=0)
    shapes = np.append(np.zeros(GAPS), np.log((counts + _PRIOR_BEADS * _SHAPE_PRIOR) / beads))
    return LengthModel(ratio, spread, shapes, *_estimate_endings(texts, starts, stops))


def score_spans(model: LengthModel, texts: tuple[Text, Text]) -> list[Spans]:
    """Each text's spans. A document's are a slice of these, in which none may start too early."""
    unit = _unit(texts, model.ratio)
    sides = []
    for text, scale, joins in zip(texts, (unit, unit * model.ratio), model.joins, strict=True):
        stops = np.arange(len(text.lengths) + 1)[:, None]
        starts = np.maximum(stops - np.arange(1, LONGEST_SPAN + 1), 0)
        sums = offsets_of(text.lengths)
        roots = np.sqrt((sums[stops] - sums[starts]) / scale)
        usual = np.column_stack([_log_density(roots[:, n], n + 1) for n in range(LONGEST_SPAN)])
        joined = np.append(0, np.cumsum(joins[text.endings]))
        score = joined[np.maximum(stops - 1, 0)] - joined[starts]
        score -= (np.log(2 * model.spread) + usual) / 2  # each side bears half
        length = (roots / model.spread).astype(np.float32)
        sides.append(Spans(length, score.astype(np.float32), np.append(0, text.endings)))
    return sides


def _unit(texts: tuple[Text, Text], ratio: float) -> float:
    """The mean length of a sentence, in source characters."""
    return max(1.0, float(texts[0].lengths.mean() + texts[1].lengths.mean() / ratio) / 2)


def _log_density(roots: Array, sentences: int) -> Array:
    """How common each root is: a smoothed histogram, over a broad prior for short texts."""
    bins = (roots / _BIN).astype(np.int64)
    counts = np.convolve(np.bincount(bins, minlength=len(_SMOOTHING)), _SMOOTHING, "same")
    prior = np.exp(-np.minimum(np.abs(roots - np.sqrt(sentences)) / 0.3, 5)) / 0.6
    logs: Array = np.log((counts[bins] / _BIN + _PRIOR_BEADS * prior) / (len(bins) + _PRIOR_BEADS))
    return logs


def _estimate_endings(texts: tuple[Text, Text], starts: Array, stops: Array) -> tuple[Array, Array]:
    """`joins` and `endings`: the logs of counts in the beads over the counts that chance gives."""
    last, shares, joins = [], [], []
    for side, text in enumerate(texts):
        sizes = stops[:, side] - starts[:, side]
        inner = [text.endings[starts[sizes > n + 1, side] + n] for n in range(LONGEST_SPAN - 1)]
        inside = np.bincount(np.concatenate(inner), minlength=ENDINGS)
        last.append(text.endings[stops[:, side] - 1])
        seen = inside + np.bincount(last[-1], minlength=ENDINGS)
        shares.append(seen / max(1, seen.sum()))
        joins.append(_log_ratio(inside, inside.sum() * shares[-1]))
    both = np.bincount(last[0] * ENDINGS + last[1], minlength=ENDINGS**2).reshape(ENDINGS, -1)
    return np.array(joins), _log_ratio(both, len(starts) * np.outer(*shares))


def _log_ratio(found: Array, expected: Array) -> Array:
    logs: Array = np.log((found + 3) / (expected + 3))  # near 0 while both counts are small
    return logs
