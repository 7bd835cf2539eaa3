"""Threads that take turns at Python, so that one's search overlaps with another's preparation.

A job is Python work around a long kernel. Threads that shared the GIL in the usual way would all
finish their Python together, with no kernel running meanwhile, and then leave the interpreter idle:

    sharing    A  p-p-p-p-KKKK          taking turns    A  ppppKKKKppppKKKK
               B  -p-p-p-pKKKK                          B      ppppKKKKppppKKKK
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from anubad_smt.kernels.parallel import Item, Result, run_all


class _Held(threading.local):
    turn: "threading.Lock | None" = None


_held = _Held()


def take_turns(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """As `run_all`, but only one thread at a time is outside `giving_way`."""
    turn = threading.Lock()

    def in_turn(item: Item) -> Result:
        with turn:
            _held.turn = turn
            try:
                return work(item)
            finally:
                _held.turn = None

    return run_all(in_turn, items, threads)


def has_turn() -> bool:
    """Whether this thread is doing the work of `take_turns`, and so should start no threads."""
    return _held.turn is not None


@contextmanager
def giving_way() -> Iterator[None]:
    """Let the next thread have its turn meanwhile. The caller must hold no other lock."""
    if turn := _held.turn:
        turn.release()
    try:
        yield
    finally:
        if turn:
            turn.acquire()
