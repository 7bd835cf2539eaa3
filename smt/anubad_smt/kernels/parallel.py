"""Running kernels on threads, with results that do not depend on how many there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from anubad_corpora.core.ragged import Array

Item = TypeVar("Item")
Result = TypeVar("Result")
Shard = tuple[int, int]  # first row, and one past the last


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`. Work runs only a little ahead of the reader, so memory stays bounded."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_all(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """The results of `work` on every item, in the order of the items."""
    return list(in_order(work, items, threads))


def shards(offsets: Array, size: float) -> list[Shard]:
    """Cut rows into runs of about `size` items, given the offset of each row and of the end."""
    marks = np.arange(offsets[0], offsets[-1], max(size, 1))
    cuts = {0, len(offsets) - 1, *np.searchsorted(offsets, marks.astype(offsets.dtype)).tolist()}
    return list(pairwise(sorted(cuts)))
