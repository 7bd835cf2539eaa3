"""Translating a long batch in parts, several at once.

The engine's own threads would stand idle while lines are read, looked up, checked and written,
which takes longer than the search does. So each part goes through all of those steps by itself:
in a worker process where those are allowed, or else on a thread, whose search at least overlaps
with the Python of the others.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from typing import TypeVar

from anubad.translation.workers import Workers, can_fork
from anubad_corpora.core.ragged import offsets_of
from anubad_smt.kernels.parallel import shards
from anubad_smt.kernels.turns import having_turn, take_turns

Line = TypeVar("Line", bound=tuple[str, object])
Result = TypeVar("Result")

# In characters. The shortest part is enough to hide what each costs, whatever its size.
_SHORTEST_PART, _LONGEST_PART, _SHORTEST_CUT = 6_000, 16_000, 28_000
_WORTH_FORKING = 100_000  # each worker must fill its own caches, and copy the pages that it changes
_WARMING_LINES = 8

_may_fork = ContextVar("may_fork", default=False)


@contextmanager
def forking() -> Iterator[None]:
    """Allow worker processes meanwhile.

    It is for a program that owns its process and has one long input. What the workers have
    cached is lost when a stream of batches ends.
    """
    token = _may_fork.set(True)
    try:
        yield
    finally:
        _may_fork.reset(token)


def overlapped(
    translate: Callable[[Iterable[Sequence[Line]]], Iterator[list[Result]]],
    batches: Iterable[Sequence[Line]],
    threads: int,
) -> Iterator[list[Result]]:
    """What `translate` gives. With several threads, its lines must not depend on one another."""
    if threads == 1:
        yield from translate(batches)
        return

    def whole(lines: Sequence[Line]) -> list[Result]:
        return next(translate([lines]))

    def alone(lines: Sequence[Line]) -> list[Result]:
        with having_turn():
            return whole(lines)

    read = 0
    with Workers(alone) as workers:
        for batch in batches:
            size = sum(len(text) + 1 for text, _ in batch)
            read += size
            if size < _SHORTEST_CUT or len(batch) <= _WARMING_LINES:
                done = [whole(batch)]
            elif read >= _WORTH_FORKING and _may_fork.get() and can_fork():
                # The first lines load the kernels and patterns here, once for all the workers.
                first, rest = batch[:_WARMING_LINES], batch[_WARMING_LINES:]
                done = [whole(first), *workers.map(_cut(rest, threads), threads)]
            else:
                done = take_turns(whole, _cut(batch, threads), threads)
            yield list(chain.from_iterable(done))


def _cut(lines: Sequence[Line], threads: int) -> list[Sequence[Line]]:
    """Parts of about equal length, and as many for each thread if there is enough text."""
    offsets = offsets_of([len(text) + 1 for text, _ in lines])
    rounds = 1 + offsets[-1] // (threads * _LONGEST_PART)
    size = max(math.ceil(offsets[-1] / (threads * rounds)), _SHORTEST_PART)
    return [lines[start:stop] for start, stop in shards(offsets, size)]
