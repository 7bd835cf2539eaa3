"""Where two files slip out of step.

Source line i is taken to match target line i + offset. Viterbi search finds the best offset for
each block of lines, paying for every change. The words of the pairs then place each change at its
line.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from anubad_corpora.check.length_model import ShapeModel
from anubad_corpora.check.lexical import Anchors
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.ragged import Array

REACH = 20  # offsets tried around 0, and around the difference in the files' lengths
_BLOCK, _WINDOW, _SHORTEST_RUN = 4, 24, 24  # lines
_COST_OF_CHANGE = 16.0


class Slip(NamedTuple):
    line: int  # index of the first source line that the old offset no longer fits
    offset: int  # 0 where the files fall back into step


def find_slips(source: Array, target: Array, bitext: Bitext) -> list[Slip]:
    """`source` and `target` are the shapes of the lines in `bitext`, whose sides may be unequal."""
    if not len(source) or not len(target):
        return []
    shapes, rows = ShapeModel(source, target), np.arange(len(source))

    def by_shape(sources: Array, targets: Array) -> Array:
        return shapes.evidence(source[sources], target[targets])

    rough = _rough_slips(
        partial(_at_offset, by_shape, len(target), rows), len(target) - len(source)
    )
    if not rough:
        return []
    steps = np.zeros(len(rows), np.int64)
    steps[[slip.line for slip in rough]] = np.diff([slip.offset for slip in rough], prepend=0)
    partners = rows + steps.cumsum()
    matched = (partners >= 0) & (partners < len(target))
    anchors = Anchors(bitext, rows[matched], partners[matched])

    def by_both(sources: Array, targets: Array) -> Array:
        total: Array = by_shape(sources, targets) + anchors.evidence(sources, targets)
        return total

    slips = []
    for before, slip in pairwise([Slip(0, 0), *rough]):
        skipped = max(before.offset - slip.offset, 0)  # source lines with no partner
        window = rows[
            max(slip.line - _WINDOW - skipped, before.line) : slip.line + _WINDOW + skipped
        ]
        old, new = (_at_offset(by_both, len(target), window, s.offset) for s in (before, slip))
        new = np.append(new, np.zeros(skipped))[skipped:]
        best = np.append(0, (old - new).cumsum()).argmax()
        slips.append(Slip(int(window[0] + best), slip.offset))
    return slips


def _at_offset(
    evidence: Callable[[Array, Array], Array], target_lines: int, rows: Array, offset: int
) -> Array:
    """The evidence for each source row. Nothing is known of one whose partner is past an end."""
    found = np.zeros(len(rows), np.float32)
    inside = (rows + offset >= 0) & (rows + offset < target_lines)
    found[inside] = evidence(rows[inside], rows[inside] + offset)
    return found


def _rough_slips(evidence_at: Callable[[int], Array], last: int) -> list[Slip]:
    """Slips to the nearest block. `last` is the difference in the files' lengths."""
    near = np.arange(-REACH, REACH + 1)
    offsets = sorted({*near.tolist(), *(near + last).tolist()}, key=abs)
    sums = (np.add.reduceat(e, np.arange(0, len(e), _BLOCK)) for e in map(evidence_at, offsets))
    blocks = np.stack(list(sums), axis=1)
    path = _best_path(blocks, offsets.index(last))
    slips: list[Slip] = []
    for start, stop in pairwise([*np.flatnonzero(np.diff(path, prepend=0)).tolist(), len(path)]):
        offset, fit = offsets[path[start]], blocks[start:stop, path[start]].sum()
        # Among unrelated or repetitive lines some offset wins by chance, but not for long.
        lasting = (stop - start) * _BLOCK >= _SHORTEST_RUN and fit > _COST_OF_CHANGE
        if offset != (slips[-1].offset if slips else 0) and (lasting or offset == last):
            slips.append(Slip(start * _BLOCK, offset))
    return slips


def _best_path(scores: Array, last: int) -> Array:
    """The best column for each row, starting from column 0."""
    best = np.full(scores.shape[1], -_COST_OF_CHANGE)
    best[0] = 0
    stayed, leaders = np.empty(scores.shape, bool), np.empty(len(scores), np.int64)
    for row, found in enumerate(scores):
        leaders[row] = leader = best.argmax()
        changed = best[leader] - _COST_OF_CHANGE
        np.greater_equal(best, changed, out=stayed[row])
        np.maximum(best, changed, out=best)
        best += found
    # Files of unequal length must have slipped somewhere, so ending at that offset is free.
    best[last] += _COST_OF_CHANGE * (last != 0)
    path, column = np.empty(len(scores), np.int64), best.argmax()
    for row in reversed(range(len(scores))):
        path[row] = column
        column = column if stayed[row, column] else leaders[row]
    return path
