"""Training examples: one sentence, or two neighbours, so that a model learns both uses.

The translation of the first of two is the second's context. By controlled sampling (Mino et al.,
2020) that is at first the reference, and in later epochs more and more often the model's own
translation. A reference is learned from too, so context adds almost nothing to an epoch's cost.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anubad_corpora.sets.corpus import ParallelText
from anubad_nmt.pretrained.stand_ins import IN_CONTEXT, with_stand_ins
from anubad_nmt.pretrained.subwords import Codec, Pieces

_JOINED_SHARE = 0.7  # of the sentences that could start a window of two


class Window(NamedTuple):
    """One line of the corpus, or two that follow each other."""

    lines: range
    is_predicted: bool = False  # whether the model is to translate the first of two itself


class Example(NamedTuple):
    """A window in subwords."""

    source: Pieces
    target: Pieces
    previous_source: Pieces
    previous_target: Pieces  # the reference
    is_predicted: bool = False

    @property
    def length(self) -> int:
        """The subwords of the longer side, with its end."""
        sides = self.previous_source + self.source, self.previous_target + self.target
        return max(map(len, sides)) + 1


def draw_windows(
    documents: Sequence[str], with_context: bool, reference_rate: float, draw: random.Random
) -> list[Window]:
    """Windows that hold each line once, in random order."""
    windows, line = [], 0
    while line < len(documents):
        can_join = (
            with_context and line + 1 < len(documents) and documents[line] == documents[line + 1]
        )
        size = 2 if can_join and draw.random() < _JOINED_SHARE else 1
        windows.append(
            Window(range(line, line + size), size == 2 and draw.random() > reference_rate)
        )
        line += size
    draw.shuffle(windows)
    return windows


def encode_window(window: Window, text: ParallelText, codec: Codec) -> Iterator[Example]:
    """Examples that teach each of the window's lines once, if the model can spell it."""
    *before, last = window.lines
    current = _encode(text, last, codec)
    previous = _encode(text, before[0], codec, IN_CONTEXT) if before else None
    is_joined = bool(current and previous and max(map(len, previous)) <= codec.longest_context)
    if current:
        context = previous if previous and is_joined else ([], [])
        yield Example(*current, *context, is_joined and window.is_predicted)
    if previous and (window.is_predicted or not is_joined):
        yield Example(*previous, [], [])


def into_batches(examples: Sequence[Example], tokens: int) -> list[list[Example]]:
    """Batches of like length, each of at most so many subwords with its padding."""
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda one: (one.is_predicted, one.length)):
        last = batches[-1] if batches else []
        fits = (len(last) + 1) * example.length <= tokens
        if last and fits and last[0].is_predicted == example.is_predicted:
            last.append(example)
        else:
            batches.append([example])
    return batches


def _encode(
    text: ParallelText, line: int, codec: Codec, letter: str = "X"
) -> tuple[Pieces, Pieces] | None:
    """None for a pair that is too long, or would teach the model to drop or invent a stand-in."""
    source, target, agree = with_stand_ins(text.source[line], text.target[line], codec, letter)
    sides = codec.source.encode(source), codec.target.encode(target)
    fits = all(0 < len(side) <= codec.longest_sentence for side in sides)
    return sides if agree and fits else None
