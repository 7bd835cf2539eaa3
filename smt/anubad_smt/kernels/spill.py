"""Room for arrays that are needed again later, and that together might not fit in memory."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from io import BufferedRandom
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array

IN_MEMORY = 1 << 28  # bytes; a small corpus never touches the disk


class Spilled(NamedTuple):
    """A one-dimensional array that a `Spill` holds. What is read must not be changed."""

    size: int
    between: Callable[[int, int], Array]  # the items from a start to a stop

    def read(self) -> Array:
        """All of it."""
        return self.between(0, self.size)


class Spill(ExitStack):
    """Holds the first arrays in memory, and the rest in a nameless file in `folder`.

    The file is read and never mapped, so that its pages do not count as the process's memory.
    Threads may share a spill, and closing it removes the file.
    """

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self._folder, self._room, self._lock = folder, IN_MEMORY, threading.Lock()

    def add(self, array: Array) -> Spilled:
        """Take a contiguous array, which the caller should then let go of."""
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return Spilled(len(array), lambda start, stop: array[start:stop])
            offset = self._file.seek(0, 2)
            self._file.write(array.view(np.uint8).data)
        return Spilled(len(array), partial(self._read, array.dtype, offset))

    @cached_property
    def _file(self) -> BufferedRandom:
        return self.enter_context(tempfile.TemporaryFile(dir=self._folder))

    def _read(self, dtype: np.dtype[Any], offset: int, start: int, stop: int) -> Array:
        array = np.empty(stop - start, dtype)
        with self._lock:
            self._file.seek(offset + int(start) * dtype.itemsize)
            self._file.readinto(array.view(np.uint8).data)
        return array
