"""Translating a long batch in parts, so that one's search overlaps with the Python of the others.

The engine's own threads would stand idle while lines are read, looked up, checked and written,
which takes as long as the search does. So each thread takes a part through all of those steps.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from anubad_corpora.core.ragged import offsets_of
from anubad_smt.kernels.parallel import shards
from anubad_smt.kernels.turns import take_turns

Line = TypeVar("Line", bound=tuple[str, object])
Result = TypeVar("Result")

_CHARACTERS_IN_PART = 14_000  # enough to hide what each part costs, whatever its size
_FEWEST_PARTS = 3


def overlapped(
    translate: Callable[[Iterable[Sequence[Line]]], Iterator[list[Result]]],
    batches: Iterable[Sequence[Line]],
    threads: int,
) -> Iterator[list[Result]]:
    """What `translate` gives. With several threads, its lines must not depend on one another."""
    if threads == 1:
        yield from translate(batches)
        return
    for batch in batches:
        offsets = offsets_of([len(text) + 1 for text, _ in batch])
        parts = [batch[start:stop] for start, stop in shards(offsets, _CHARACTERS_IN_PART)]
        if len(parts) < _FEWEST_PARTS:
            yield from translate([batch])
        else:
            done = take_turns(lambda part: next(translate([part])), parts, threads)
            yield list(chain.from_iterable(done))
