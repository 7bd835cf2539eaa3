"""The search for the best sequence of beads, and each bead's posterior probability.

A bead's score is a log likelihood ratio, of its sentences as translations against the same
sentences as unrelated text, plus the log probability of its shape. So a gap has no score but that
of its transition. A gap is dear to open and cheap to extend (Gotoh 1982), which lets a missing
chapter, or a whole unrelated document, stay unaligned.
"""

import math
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.kernels.jit import inline, kernel
from anubad_smt.sentence_align.band import Band

LONGEST_SPAN = 4  # sentences on one side of a bead
MATCH, SOURCE_GAP, TARGET_GAP = range(3)  # the kinds of bead
KINDS = 3
# [shape, side]: the sentences in a bead. The gaps come first, so that shape + 1 is their kind.
SHAPES = np.array(
    [(1, 0), (0, 1), (1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1), (2, 3), (3, 2), (1, 4), (4, 1)]
)
GAPS = 2
_IMPOSSIBLE = -1e30


class Spans(NamedTuple):
    """One side's runs of sentences, by the position where they end and their size less one."""

    length: Array  # float32 [sentence + 1, size]: on a scale where translations differ by about 1
    score: Array  # float32 [sentence + 1, size]: the part of a bead's score that one side decides
    ending: Array  # int64 [sentence + 1]: how the sentence before this position ends


class WordEvidence(NamedTuple):
    """What the words of one side's sentences say about each span of the other side.

    For the span of `size` sentences that ends at i, the sentences from j to k give
    `sums[origin[i] + k, size - 1] - sums[origin[i] + j, size - 1]`.
    """

    origin: Array  # int64 [position]
    sums: Array  # float32 [node, size]; empty if words are not used


class BeadScores(NamedTuple):
    """All that scores the beads of one pair of documents."""

    source: Spans
    target: Spans
    target_words: WordEvidence  # about source spans
    source_words: WordEvidence  # about target spans
    shapes: Array  # float64 [shape]
    endings: Array  # float64 [source ending, target ending]
    transitions: Array  # float64 [kind, next kind]


def best_path(scores: BeadScores, band: Band) -> tuple[Array, float]:
    """The nodes of the best path through the band, int64 [node, side], and its score."""
    # A bead reaches only a few rows back, so the scores of older nodes are overwritten.
    recent = (LONGEST_SPAN + 1) * int((band.last - band.first).max() + 1)
    best = np.empty((1 << recent.bit_length(), KINDS))
    shapes = np.empty((band.nodes, KINDS), np.uint8)
    score = _viterbi(scores, band, best, shapes)
    path = np.empty((len(band.first) + band.last[-1], 2), np.int64)
    return path[: _trace_back(band, shapes, path)][::-1].copy(), score


def posteriors(scores: BeadScores, band: Band, path: Array) -> Array:
    """float64 [bead]: the probability of each bead of the path, among all paths in the band."""
    forward, backward = np.full((2, band.nodes, KINDS), _IMPOSSIBLE)
    forward[0], backward[-1, MATCH] = scores.transitions[MATCH], 0
    onward = np.empty((band.nodes, len(SHAPES)))
    _forward(scores, band, forward)
    _backward(scores, band, backward, onward)
    nodes = band.origin[path[:, 0]] + path[:, 1]
    shapes = (np.diff(path, axis=0)[:, None] == SHAPES).all(axis=2).argmax(axis=1)
    kinds = np.where(shapes < GAPS, shapes + 1, MATCH)
    logs = forward[nodes[:-1], kinds] + onward[nodes[1:], shapes] - forward[-1, MATCH]
    probabilities: Array = np.exp(np.minimum(logs, 0))
    return probabilities


@inline
def _log_add(first: float, second: float) -> float:
    """log(exp(first) + exp(second)). Most paths are too unlikely to be worth the two calls."""
    high, low = max(first, second), min(first, second)
    return high if high - low > 20 else high + math.log1p(math.exp(low - high))


@inline
def _kind(shape: int) -> int:
    return shape + 1 if shape < GAPS else MATCH


@inline
def _start(band: Band, i: int, j: int, shape: int) -> int:
    """The node where a bead that ends at (i, j) starts, or -1 if that is outside the band."""
    row, column = i - SHAPES[shape, 0], j - SHAPES[shape, 1]
    if row < 0 or column < band.first[row] or column > band.last[row]:
        return -1
    node: int = band.origin[row] + column
    return node


@inline
def _bead_score(scores: BeadScores, i: int, j: int, shape: int) -> float:
    """The score of the bead that ends at (i, j)."""
    if shape < GAPS:
        return 0.0
    sources, targets = SHAPES[shape, 0], SHAPES[shape, 1]
    row, column = np.uint32(i), np.uint32(j)
    a, b = np.uint32(sources - 1), np.uint32(targets - 1)
    source, target = scores.source, scores.target
    score: float = scores.shapes[shape] + source.score[row, a] + target.score[column, b]
    score += scores.endings[np.uint32(source.ending[row]), np.uint32(target.ending[column])]
    score -= abs(source.length[row, a] - target.length[column, b])
    if len(scores.target_words.sums):
        sums, end = scores.target_words.sums, scores.target_words.origin[row] + j
        score += sums[end, a] - sums[end - targets, a]
        sums, end = scores.source_words.sums, scores.source_words.origin[column] + i
        score += sums[end, b] - sums[end - sources, b]
    return float(score)


@kernel
def _viterbi(scores: BeadScores, band: Band, best: Array, shapes: Array) -> float:
    """Fill `shapes[node, kind]` with the best last bead, if a bead of that kind is to follow."""
    mask, node = len(best) - 1, 0
    for i in range(len(band.first)):
        for j in range(band.first[i], band.last[i] + 1):
            node = band.origin[i] + j
            here = np.uint64(node & mask)
            for kind in range(KINDS):
                best[here, kind] = _IMPOSSIBLE if node else scores.transitions[MATCH, kind]
            for shape in range(len(SHAPES)):
                start = _start(band, i, j, shape)
                if start < 0:
                    continue
                score = best[np.uint64(start & mask), _kind(shape)]
                score += _bead_score(scores, i, j, shape)
                for kind in range(KINDS):
                    if score + scores.transitions[_kind(shape), kind] > best[here, kind]:
                        best[here, kind] = score + scores.transitions[_kind(shape), kind]
                        shapes[node, kind] = shape
    total: float = best[node & mask, MATCH]
    return total


@kernel
def _trace_back(band: Band, shapes: Array, path: Array) -> int:
    """Write the best path's nodes, last first, and return their number."""
    i, j, kind, count = len(band.first) - 1, band.last[-1], MATCH, 0
    while True:
        path[count, 0], path[count, 1] = i, j
        count += 1
        if i == 0 and j == 0:
            return count
        shape = int(shapes[band.origin[i] + j, kind])
        i, j, kind = i - SHAPES[shape, 0], j - SHAPES[shape, 1], _kind(shape)


@kernel
def _forward(scores: BeadScores, band: Band, forward: Array) -> None:
    """Fill `forward[node, kind]`: all paths to the node, if a bead of that kind is to follow."""
    for i in range(len(band.first)):
        for j in range(band.first[i], band.last[i] + 1):
            node = band.origin[i] + j
            for shape in range(len(SHAPES)):
                start = _start(band, i, j, shape)
                if start >= 0:
                    score = forward[start, _kind(shape)] + _bead_score(scores, i, j, shape)
                    for kind in range(KINDS):
                        onward = score + scores.transitions[_kind(shape), kind]
                        forward[node, kind] = _log_add(forward[node, kind], onward)


@kernel
def _backward(scores: BeadScores, band: Band, backward: Array, onward: Array) -> None:
    """Fill `onward[node, shape]`: the bead that ends at the node, with all paths on from there.

    `backward[node, kind]` sums the paths from the node that start with a bead of that kind.
    """
    for i in range(len(band.first) - 1, -1, -1):
        for j in range(band.last[i], band.first[i] - 1, -1):
            node = band.origin[i] + j
            for shape in range(len(SHAPES)):
                start = _start(band, i, j, shape)
                if start >= 0:
                    own, score = _kind(shape), _IMPOSSIBLE
                    for kind in range(KINDS):
                        score = _log_add(
                            score, scores.transitions[own, kind] + backward[node, kind]
                        )
                    onward[node, shape] = score + _bead_score(scores, i, j, shape)
                    backward[start, own] = _log_add(backward[start, own], onward[node, shape])
