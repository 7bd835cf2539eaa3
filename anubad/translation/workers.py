"""Worker processes, forked from this one, so that Python runs on several cores at once.

A fork starts with the model loaded and shares its memory. Only items and results are sent, over a
pair of pipes. A worker ends when its pipe does, so none outlives a parent that is killed, as
those of a `ProcessPoolExecutor` would.
"""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Generic, NoReturn, Self

from anubad_smt.kernels.parallel import Item, Result, run_all


def can_fork() -> bool:
    """Windows has no fork, macOS's libraries do not survive one, and nor do threads' locks."""
    return sys.platform == "linux" and threading.active_count() == 1


class Workers(Generic[Item, Result]):
    """A pool of processes that all do the same `work`, which must have no side effect.

    Whatever goes wrong in a worker ends it, and its items are then done in this process. So an
    error is raised here just as it would be with no workers.
    """

    def __init__(self, work: Callable[[Item], Result]) -> None:
        self._work = work
        self._workers: list[_Worker[Item, Result]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.wait()

    def map(self, items: Sequence[Item], count: int) -> list[Result]:
        """The results in order, from at most `count` workers. They are kept for the next call."""
        with suppress(OSError):  # the system may allow no more processes
            while len(self._workers) < min(count, len(items)) and can_fork():
                self._workers.append(_Worker(self._work))
        if not self._workers:
            return list(map(self._work, items))
        idle = SimpleQueue[_Worker[Item, Result]]()
        for worker in self._workers:
            idle.put(worker)

        def ask(item: Item) -> Result:
            worker = idle.get()
            try:
                with suppress(OSError, EOFError, pickle.UnpicklingError):
                    return worker.ask(item)
                return self._work(item)
            finally:
                idle.put(worker)

        return run_all(ask, items, len(self._workers))


class _Worker(Generic[Item, Result]):
    def __init__(self, work: Callable[[Item], Result]) -> None:
        (their_items, items), (results, their_results) = os.pipe(), os.pipe()
        self._items, self._results = os.fdopen(items, "wb"), os.fdopen(results, "rb")
        try:
            self._process = os.fork()
            if not self._process:
                self._serve(work, their_items, their_results)
        finally:
            os.close(their_items)
            os.close(their_results)

    def ask(self, item: Item) -> Result:
        pickle.dump(item, self._items)
        self._items.flush()
        result: Result = pickle.load(self._results)
        return result

    def stop(self) -> None:
        os.kill(self._process, signal.SIGKILL)
        self._results.close()
        with suppress(OSError):  # it may hold an item that the worker never took
            self._items.close()

    def wait(self) -> None:
        os.waitpid(self._process, 0)

    def _serve(self, work: Callable[[Item], Result], items: int, results: int) -> NoReturn:
        try:
            gc.freeze()  # a collection would write to, and so copy, all of the parent's objects
            self._items.close()
            self._results.close()
            reader, writer = os.fdopen(items, "rb"), os.fdopen(results, "wb")
            while True:
                pickle.dump(work(pickle.load(reader)), writer)
                writer.flush()
        finally:
            os._exit(0)  # the parent's files and exit handlers are not this process's to finish
