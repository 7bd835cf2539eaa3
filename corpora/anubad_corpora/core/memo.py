"""Memoising a function of words, in bounded memory."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_LONGEST_REMEMBERED = 64  # characters


class Memo(dict[str, Value]):
    """A function's results by word: `memo[word]` calls it only the first time.

    It is emptied when full, so unlike `lru_cache` it spends nothing on keeping them in order.
    """

    def __init__(self, function: Callable[[str], Value], size: int = 1 << 16) -> None:
        self._function, self._size = function, size

    def __missing__(self, word: str) -> Value:
        if len(self) >= self._size:
            self.clear()
        value = self._function(word)
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = value
        return value
