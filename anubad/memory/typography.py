"""Giving a guided translation the quotation marks, apostrophes and spacing of its match.

An engine writes normalised tokens, so even the part that it copied from a match would lose them.
"""

from itertools import pairwise

from rapidfuzz.distance import LCSseq

from anubad.memory.words import NUMBER, Word, fold_quote, split_words
from anubad.offsets import Edit

_SHORTEST = 3  # words and marks in a row; fewer may be shared by chance


def typography_edits(text: str, model: str) -> list[Edit]:
    """Edits that write as `model` does each stretch of `text` that has the same words."""
    sides = split_words(text), split_words(model)
    keys = ([fold_quote(word.text) for word in side] for side in sides)
    edits = []
    for first, other, size in LCSseq.opcodes(*keys).as_matching_blocks():
        if size < _SHORTEST:
            continue
        pairs = list(zip(sides[0][first : first + size], sides[1][other:], strict=False))
        edits += [Edit(w.start, w.stop, like.text) for w, like in pairs if w.text != like.text]
        for (left, like_left), (right, like_right) in pairwise(pairs):
            gap = model[like_left.stop : like_right.start]
            is_plain = not gap.strip(" \u00a0\u202f") and len(gap) < 2
            if is_plain and gap != text[left.stop : right.start] and _may_respace(left, right):
                edits.append(Edit(left.stop, right.start, gap))
    return edits


def _may_respace(left: Word, right: Word) -> bool:
    """A space beside a link or a placeholder is what keeps it whole, and may be the source's."""
    return {left.kind, right.kind} <= {None, NUMBER} and not (left.kind and right.kind)
