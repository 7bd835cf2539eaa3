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


def may_fork() -> bool:
    """Whether worker processes are both allowed and possible now."""
    return _may_fork.get() and can_fork()


def overlapped(
    translate: Callable[[Sequence[Line]], list[Result]],
    batches: Iterable[Sequence[Line]],
    threads: int,
) -> Iterator[list[Result]]:
    """What `translate` gives for each batch. Its lines must not depend on one another."""

    def alone(lines: Sequence[Line]) -> list[Result]:
        with having_turn():
            return translate(lines)

    read = 0
    with Workers(alone) as workers:
        for batch in batches:
            size = length_of(batch)
            read += size
            if threads == 1 or size < _SHORTEST_CUT or len(batch) <= _WARMING_LINES:
                done = [translate(batch)]
            elif read >= _WORTH_FORKING and may_fork():
                # The first lines load the kernels and patterns here, once for all the workers.
                first, rest = batch[:_WARMING_LINES], batch[_WARMING_LINES:]
                done = [translate(first), *workers.map(_parts(rest, threads), threads)]
            else:
                done = take_turns(translate, _parts(batch, threads), threads)
            yield list(chain.from_iterable(done))


def length_of(lines: Sequence[Line]) -> int:
    """In characters, with the line ends."""
    return sum(len(text) + 1 for text, _ in lines)


def cut(lines: Sequence[Line], size: float) -> list[Sequence[Line]]:
    """Parts of about so many characters."""
    offsets = offsets_of([len(text) + 1 for text, _ in lines])
    return [lines[start:stop] for start, stop in shards(offsets, math.ceil(size))]


def _parts(lines: Sequence[Line], threads: int) -> list[Sequence[Line]]:
    """Parts of about equal length, and as many for each thread if there is enough text."""
    length = length_of(lines)
    rounds = 1 + length // (threads * _LONGEST_PART)
    return cut(lines, max(length / (threads * rounds), _SHORTEST_PART))
