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
        with having_turn(turn):
            return work(item)

    return run_all(in_turn, items, threads)


@contextmanager
def having_turn(turn: "threading.Lock | None" = None) -> Iterator[None]:
    """Wait for this thread's turn, and keep it. With no `turn`, no other thread shares it."""
    turn = turn or threading.Lock()
    with turn:
        _held.turn = turn
        try:
            yield
        finally:
            _held.turn = None


def has_turn() -> bool:
    """Whether this thread is one of several at work already, and so should start no threads."""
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
