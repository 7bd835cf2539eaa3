"""Translating a long batch in worker processes, when each line depends on the one before.

A step of a small network's search is too short to share among threads, so each worker takes a part
of the batch. It cannot wait for the part before, so it guesses the context in which that ends, by
translating its last few lines: a wrong context seldom changes more than a sentence or two. A part
whose guess was wrong is translated again, so the result is that of the strict order.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from anubad.translation.overlap import Line, Result, cut, length_of, may_fork
from anubad.translation.workers import Workers
from anubad_corpora.core.engine import Previous
from anubad_smt.kernels.turns import having_turn

_SHORTEST_PART = 8_000  # characters
_LEAD_IN = 6  # lines
_MOST_WORKERS = 8  # each has its own activations and compiled products


class Context(NamedTuple):
    """All that the lines so far mean for the next: the last sentence, and its document."""

    document: Hashable = None
    previous: Previous = None


def speculatively(
    translate: Callable[[Sequence[Line], Context], tuple[list[Result], Context]],
    batches: Iterable[Sequence[Line]],
    threads: int,
) -> Iterator[list[Result]]:
    """Each batch's results. `translate` takes lines in a context, and also gives the next one."""

    def guess(
        job: tuple[Sequence[Line], Sequence[Line], Context],
    ) -> tuple[Context, list[Result], Context]:
        lead_in, lines, context = job
        with having_turn():
            if lead_in:
                _, context = translate(lead_in, context)
            return context, *translate(lines, context)

    context = Context()
    with Workers(guess) as workers:
        for batch in batches:
            length = length_of(batch)
            count = min(threads, _MOST_WORKERS, length // _SHORTEST_PART)
            if count < 2 or not may_fork():
                results, context = translate(batch, context)
                yield results
                continue
            parts = cut(batch, length / count)
            lead_ins = [[], *map(_last_lines, parts[:-1])]
            jobs = [(lead_in, part, context) for lead_in, part in zip(lead_ins, parts, strict=True)]
            results = []
            for part, (guessed, done, after) in zip(parts, workers.map(jobs, count), strict=True):
                some, context = (done, after) if guessed == context else translate(part, context)
                results += some
            yield results


def _last_lines(lines: Sequence[Line]) -> list[Line]:
    return list(islice((line for line in reversed(lines) if line[0].strip()), _LEAD_IN))[::-1]
