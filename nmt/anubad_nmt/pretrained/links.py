"""Word links, read off the decoder's attention to the source.

In a large model the best guide is an early layer, at the step that reads a subword back, and not
the step that writes it (Chen et al., 2020). `stages` chooses the layer when it converts the model.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from anubad_corpora.core.engine import AlignedWord, Segment
from anubad_corpora.text.normalise import GLUE
from anubad_nmt.pretrained.search import Output
from anubad_nmt.pretrained.stand_ins import Fragment, OutputWord
from anubad_nmt.pretrained.subwords import WORD_START

Matrix = NDArray[np.float64]

_TINY = 1e-9


def align(
    fragment: Fragment, words: Sequence[OutputWord], output: Output | None
) -> list[AlignedWord]:
    """A forced word links to all of its source, and any other to the word most attended to."""
    free = [word for word in fragment if word.forced is None and word.text != GLUE]
    best = iter(_attended(fragment, words, output) if output and free else ())
    aligned = []
    for word in words:
        attended = next(best, None)
        if word.source:
            origin = "copied" if word.source.forced is None else "forced"
            segment = Segment(word.source.tokens, origin)
        else:
            segment = Segment([] if attended is None else [attended], "network")
        aligned += [AlignedWord(text, segment.tokens, segment) for text in word.text.split()]
    return aligned


def _attended(fragment: Fragment, words: Sequence[OutputWord], output: Output) -> list[int]:
    """For each word of the output, the position of a source token that is not forced."""
    weights = output.attention / (output.attention.sum(1, keepdims=True) + _TINY)
    weights /= np.sqrt(weights.sum(0)) + _TINY  # some subwords draw attention from everywhere
    target = _overlap([word.written for word in words], output.pieces)
    source = _overlap([word.read for word in fragment], output.source)
    scores = target @ weights @ source.T
    scores[:, [word.forced is not None or word.text == GLUE for word in fragment]] = -1
    return [fragment[at].tokens[0] for at in scores.argmax(1)]


def _overlap(words: Sequence[str], pieces: Sequence[str]) -> Matrix:
    """(words, pieces): the share of each subword's characters that lie in each word.

    Both spell the same text but for spaces and normalisation, so places count as shares of it.
    """
    outer, inner = _bounds(words)[:, None], _bounds(pieces)
    shared = np.minimum(outer[1:], inner[1:]) - np.maximum(outer[:-1], inner[:-1])
    shares: Matrix = shared.clip(0) / (np.diff(inner) + _TINY)
    return shares


def _bounds(parts: Sequence[str]) -> Matrix:
    lengths = [len(part) - sum(map(part.count, (" ", GLUE, WORD_START))) for part in parts]
    bounds: Matrix = np.cumsum([0.0, *lengths]) / max(1, sum(lengths))
    return bounds
