"""Running translations on threads, behind queues of a fixed length.

All the bookkeeping happens on the event loop, so none of it needs a lock.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from starlette.exceptions import HTTPException

Result = TypeVar("Result")
# Of texts that are each a document of their own, and of how many requests they came in.
TranslateEach = Callable[[Sequence[str], int], list[str]]

THREADS = 4  # of each queue
_CHARACTERS_AT_ONCE = 8_000


class WorkQueue:
    """A bounded queue with threads of its own, so that its work never waits for another's."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._admitted = capacity, 0
        self._pool = ThreadPoolExecutor(THREADS)

    @contextmanager
    def admit(self) -> Iterator[None]:
        """Count a request for as long as it waits or runs, or refuse it if the queue is full."""
        if self._admitted >= self._capacity:
            message = f"{self._capacity} requests of this size are waiting; try again shortly"
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        """Admit a request, and do its work on a thread."""
        with self.admit():
            return await self.on_thread(work)

    async def on_thread(self, work: Callable[[], Result]) -> Result:
        """Do work that was already admitted."""
        return await asyncio.get_running_loop().run_in_executor(self._pool, work)


class _PendingRequest(NamedTuple):
    texts: Sequence[str]
    answer: asyncio.Future[list[str]]


class Batcher:
    """Dynamic batching: the requests that arrive while it is busy are translated in one call.

    That costs far less than a call for each. A request that finds it idle starts at once.
    """

    def __init__(self, queue: WorkQueue, translate: TranslateEach, at_once: int = 2) -> None:
        """With two batches `at_once`, one decodes while the other has the interpreter."""
        self._queue, self._translate, self._at_once = queue, translate, at_once
        self._waiting: deque[_PendingRequest] = deque()
        self._workers: set[asyncio.Task[None]] = set()

    async def translate(self, texts: Sequence[str]) -> list[str]:
        """Translate one request's texts, along with any others that are waiting."""
        with self._queue.admit():
            answer: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()
            self._waiting.append(_PendingRequest(texts, answer))
            self._workers = {worker for worker in self._workers if not worker.done()}
            if len(self._workers) < self._at_once:
                self._workers.add(asyncio.create_task(self._work()))
            return await answer

    async def _work(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _CHARACTERS_AT_ONCE:
                batch.append(self._waiting.popleft())
                size += request_size(batch[-1].texts)
            await self._answer(batch)

    async def _answer(self, batch: list[_PendingRequest]) -> None:
        texts = [text for request in batch for text in request.texts]
        try:
            work = partial(self._translate, texts, len(batch))
            translations = iter(await self._queue.on_thread(work))
        except Exception as error:
            if len(batch) > 1:  # one request's failure is not its neighbours'
                for request in batch:
                    await self._answer([request])
            elif not batch[0].answer.done():
                batch[0].answer.set_exception(error)
            return
        for request_texts, answer in batch:
            results = [next(translations) for _ in request_texts]
            if not answer.done():
                answer.set_result(results)


def request_size(texts: Sequence[str]) -> int:
    """A request's size in characters. An empty text is work too."""
    return sum(map(len, texts)) + len(texts)
