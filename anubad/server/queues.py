"""Running translations on threads, behind queues of a fixed length.

All the bookkeeping happens on the event loop, so none of it needs a lock.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from fastapi import HTTPException

Result = TypeVar("Result")
TranslateEach = Callable[[Sequence[str]], list[str]]  # each text is a document of its own

_THREADS = 4
_CHARACTERS_AT_ONCE = 8_000


class Lane:
    """Work of one size. It never waits for another lane's."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._admitted = capacity, 0
        self._pool = ThreadPoolExecutor(_THREADS)

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._admitted >= self._capacity:
            message = f"{self._capacity} requests of this size are waiting; try again shortly"
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        with self.place():
            return await self.on_thread(work)

    async def on_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._pool, work)


class Batcher:
    """Translates the requests that arrive while it is busy in one call, which costs far less than
    a call for each. A request that finds it idle starts at once.
    """

    def __init__(self, lane: Lane, translate: TranslateEach) -> None:
        self._lane, self._translate = lane, translate
        self._waiting: deque[tuple[Sequence[str], asyncio.Future[list[str]]]] = deque()
        self._workers: set[asyncio.Task[None]] = set()

    async def translate(self, texts: Sequence[str]) -> list[str]:
        with self._lane.place():
            answer: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()
            self._waiting.append((texts, answer))
            self._workers = {worker for worker in self._workers if not worker.done()}
            # Two, so that one decodes while the other has the interpreter.
            if len(self._workers) < 2:
                self._workers.add(asyncio.create_task(self._work()))
            return await answer

    async def _work(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _CHARACTERS_AT_ONCE:
                batch.append(self._waiting.popleft())
                size += measure(batch[-1][0])
            await self._answer(batch)

    async def _answer(self, batch: list[tuple[Sequence[str], asyncio.Future[list[str]]]]) -> None:
        texts = [text for request, _ in batch for text in request]
        try:
            translations = iter(await self._lane.on_thread(lambda: self._translate(texts)))
        except Exception as error:
            if len(batch) > 1:  # one request's failure is not its neighbours'
                for request in batch:
                    await self._answer([request])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        for request_texts, answer in batch:
            own = [next(translations) for _ in request_texts]
            if not answer.done():
                answer.set_result(own)


def measure(texts: Sequence[str]) -> int:
    """A request's size in characters. An empty text is work too."""
    return sum(map(len, texts)) + len(texts)
