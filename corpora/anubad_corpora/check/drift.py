"""Alignment drift: where the two sides of a corpus fall out of step.

Source line i is taken to match target line i + offset. Viterbi search finds the best offset for
each block of lines, paying for every change. The words of the pairs then place each change at its
line.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from anubad_corpora.check.length_model import LengthModel
from anubad_corpora.check.lexical import LexicalModel
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array

REACH = 20  # offsets tried around 0, and around the difference in the files' lengths
_BLOCK, _WINDOW, _SHORTEST_RUN = 4, 24, 24  # lines
_COST_OF_CHANGE = 16.0


class Drift(NamedTuple):
    """A change in the offset between source lines and their translations."""

    line: int  # index of the first source line that the old offset no longer suits
    offset: int  # 0 where the files fall back into step


def find_drifts(source: Array, target: Array, bitext: Bitext) -> list[Drift]:
    """Every change of offset, in order.

    `source` and `target` are the surface features of the lines in `bitext`, whose sides may have
    different numbers of lines.
    """
    if not len(source) or not len(target):
        return []
    length_model, rows = LengthModel(source, target), np.arange(len(source))

    def by_length(sources: Array, targets: Array) -> Array:
        return length_model.evidence(source[sources], target[targets])

    rough = _rough_drifts(
        partial(_at_offset, by_length, len(target), rows), len(target) - len(source)
    )
    if not rough:
        return []
    steps = np.zeros(len(rows), np.int64)
    steps[[drift.line for drift in rough]] = np.diff([drift.offset for drift in rough], prepend=0)
    partners = rows + steps.cumsum()
    matched = (partners >= 0) & (partners < len(target))
    lexical_model = LexicalModel(bitext, rows[matched], partners[matched])

    def by_both(sources: Array, targets: Array) -> Array:
        total: Array = by_length(sources, targets) + lexical_model.evidence(sources, targets)
        return total

    drifts = []
    for before, drift in pairwise([Drift(0, 0), *rough]):
        skipped = max(before.offset - drift.offset, 0)  # source lines with no partner
        window = rows[
            max(drift.line - _WINDOW - skipped, before.line) : drift.line + _WINDOW + skipped
        ]
        old, new = (_at_offset(by_both, len(target), window, s.offset) for s in (before, drift))
        new = np.append(new, np.zeros(skipped))[skipped:]
        best = np.append(0, (old - new).cumsum()).argmax()
        drifts.append(Drift(int(window[0] + best), drift.offset))
    return drifts


def _at_offset(
    evidence: Callable[[Array, Array], Array], target_lines: int, rows: Array, offset: int
) -> Array:
    """The evidence for each source row. Nothing is known of one whose partner is past an end."""
    found = np.zeros(len(rows), np.float32)
    inside = (rows + offset >= 0) & (rows + offset < target_lines)
    found[inside] = evidence(rows[inside], rows[inside] + offset)
    return found


def _rough_drifts(evidence_at: Callable[[int], Array], last: int) -> list[Drift]:
    """The changes of offset, to the nearest block.

    `last` is the difference in the files' lengths.
    """
    near = np.arange(-REACH, REACH + 1)
    offsets = sorted({*near.tolist(), *(near + last).tolist()}, key=abs)
    sums = (np.add.reduceat(e, np.arange(0, len(e), _BLOCK)) for e in map(evidence_at, offsets))
    blocks = np.stack(list(sums), axis=1)
    path = _viterbi(blocks, offsets.index(last))
    drifts: list[Drift] = []
    for start, stop in pairwise([*np.flatnonzero(np.diff(path, prepend=0)).tolist(), len(path)]):
        offset, score = offsets[path[start]], blocks[start:stop, path[start]].sum()
        # Among unrelated or repetitive lines some offset wins by chance, but not for long.
        lasting = (stop - start) * _BLOCK >= _SHORTEST_RUN and score > _COST_OF_CHANGE
        if offset != (drifts[-1].offset if drifts else 0) and (lasting or offset == last):
            drifts.append(Drift(start * _BLOCK, offset))
    return drifts


def _viterbi(scores: Array, last: int) -> Array:
    """The best column (offset) for each row (block), starting from column 0."""
    best = np.full(scores.shape[1], -_COST_OF_CHANGE)
    best[0] = 0
    stayed, best_previous = np.empty(scores.shape, bool), np.empty(len(scores), np.int64)
    for row, found in enumerate(scores):
        best_previous[row] = leader = best.argmax()
        changed = best[leader] - _COST_OF_CHANGE
        np.greater_equal(best, changed, out=stayed[row])
        np.maximum(best, changed, out=best)
        best += found
    # Files of unequal length must have slipped somewhere, so ending at that offset is free.
    if last != 0:
        best[last] += _COST_OF_CHANGE
    path, column = np.empty(len(scores), np.int64), best.argmax()
    for row in reversed(range(len(scores))):
        path[row] = column
        column = column if stayed[row, column] else best_previous[row]
    return path
