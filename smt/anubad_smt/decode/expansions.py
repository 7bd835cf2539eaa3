"""Expansions, and the priority queue that gives them to the search best first.

An expansion is a group of hypotheses and a span that they could translate next. It waits under
a bound on the total of the best hypothesis that it can still make.

The queue is a bucket queue (Dial 1969): a linked list for each small range of bounds. It gives them
only roughly in order, but has no comparisons for the processor to mispredict, as a heap has. The
search tests each against the stack's threshold, so the order decides only how much work is wasted.
"""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_smt.decode.stacks import NONE
from anubad_smt.kernels.jit import inline

BUCKETS = 256  # the last takes all that are further from the best
_BUCKET_WIDTH = 1 / 32

EXPANSION = np.dtype(
    [
        ("bound", "f8"),
        ("score", "f8"),  # what it adds, whichever the hypothesis and the option
        ("future_cost", "f8"),
        ("window", "i8"),  # with the next field, the coverage after it
        ("first_uncovered", "i4"),
        ("group", "i4"),  # its first hypothesis
        ("span", "i4"),
        ("start", "i4"),  # in the sentence
        ("stop", "i4"),
        ("orientation", "i4"),
        ("option", "i4"),  # the next to try; NONE until it first leaves the queue
        ("next", "i4"),  # in its bucket
    ]
)


class Queue(NamedTuple):
    """The expansions that lead to the stack being filled."""

    expansions: Array  # EXPANSION
    buckets: Array  # int32 [bucket]: the first expansion in each


def make_queue(first_span: Array, beam: int, distortion_limit: int) -> Queue:
    """Room for every expansion into one stack. `first_span` is as in `ScoredOptions`."""
    reach = min(distortion_limit + 1, first_span.shape[1] - 1)
    in_reach = first_span[:, reach:] - first_span[:, : first_span.shape[1] - reach]
    most = beam * int(in_reach.max(axis=1).sum())
    return Queue(np.empty(most, EXPANSION), np.empty(BUCKETS, np.int32))


@inline
def fill_queue(queue: Queue, count: int) -> float:
    """Queue the first `count` expansions alone, and return the best of their bounds."""
    best = -np.inf
    for index in range(count):
        best = max(best, queue.expansions[np.uint32(index)].bound)
    for bucket in range(BUCKETS):
        queue.buckets[bucket] = NONE
    for index in range(count):
        push(queue, index, best, 0)
    return best


@inline
def push(queue: Queue, index: int, best: float, first_bucket: int) -> None:
    """Queue an expansion by its bound, but no earlier than the bucket that is being emptied."""
    expansion = queue.expansions[np.uint32(index)]
    below = (best - expansion.bound) / _BUCKET_WIDTH
    bucket = np.uint32(max(int(below), first_bucket) if below < BUCKETS else BUCKETS - 1)
    expansion.next, queue.buckets[bucket] = queue.buckets[bucket], index


@inline
def pop(queue: Queue, bucket: int) -> int:
    """Take an expansion out of a bucket that has one."""
    index: int = queue.buckets[bucket]
    queue.buckets[bucket] = queue.expansions[np.uint32(index)].next
    return index


@inline
def bucket_floor(best: float, bucket: int) -> float:
    """The bound below which an expansion belongs in a later bucket."""
    return best - (bucket + 1) * _BUCKET_WIDTH if bucket < BUCKETS - 1 else -np.inf
