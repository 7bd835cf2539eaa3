"""Refusing, at the start, work that cannot fit in memory.

Peak memory follows a power of the number of words read: below 1 where it goes to distinct words
and n-grams, which grow more slowly than the text. `python -m bench capacity` measures the peaks.
"""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.compression import open_compressed
from anubad_corpora.core.errors import AnubadError

GB = 1e9
SETTING = "ANUBAD_MEMORY_GB"

_BASE = 0.16 * GB
_MOST_BACK_TRANSLATED = 4e6  # words, both languages counted
_SAMPLE_BYTES = 1 << 23
_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


class MemoryCost(NamedTuple):
    """A job's peak memory: `gigabytes * (millions of words) ** power`, both languages counted."""

    gigabytes: float
    power: float

    def estimate(self, words: float) -> float:
        """In bytes, with the interpreter's own."""
        return _BASE + self.gigabytes * GB * math.pow(words / 1e6, self.power)


PHRASE_BASED = MemoryCost(0.38, 0.7)
TEXT_ONLY = MemoryCost(0.004, 1.0)  # preparing the text; a network's share is not estimated
ALIGNMENT = MemoryCost(0.285, 0.75)
LANGUAGE_MODEL = MemoryCost(0.22, 0.75)
PHRASE_TABLE = MemoryCost(0.285, 1.0)
MOSES_IMPORT = MemoryCost(0.009, 1.0)


def check_memory(cost: MemoryCost, files: Iterable[Path], mono: Iterable[Path] = ()) -> None:
    """Refuse a job on `files` that would not fit. `mono` is more text in the target language."""
    words, mono_words = (sum(map(estimate_words, paths)) for paths in (files, mono))
    needed = cost.estimate(words)
    if mono_words:  # the stages run one after another, so the dearest sets the peak
        made_up = min(2 * mono_words, words, _MOST_BACK_TRANSLATED)
        needed = max(
            cost.estimate(words + made_up), LANGUAGE_MODEL.estimate(words / 2 + mono_words)
        )
    if needed > (limit := memory_limit()):
        raise AnubadError(
            f"this needs about {needed / GB:,.1f} GB of memory for {words + mono_words:,} words, "
            f"and there is {limit / GB:,.1f} GB; use less text or a larger machine, "
            f"or set {SETTING}={math.ceil(needed / GB)} to try anyway"
        )


def estimate_words(path: Path) -> int:
    """Count the words at the start of a file, compressed or not, and scale that to its size."""
    if not path.is_file():  # a look at a pipe would consume it
        return 0
    # Whatever is wrong with the file, its reader will say so better.
    with suppress(Exception), path.open("rb") as stored, open_compressed(stored, "rb") as file:
        is_space = np.frombuffer(file.read(_SAMPLE_BYTES), np.uint8) <= ord(" ")
        words = int(np.count_nonzero(is_space[1:] > is_space[:-1]))
        return round(words * path.stat().st_size / stored.tell())
    return 0


def memory_limit() -> float:
    """The most that this process could have, in bytes, if others made way."""
    if stated := os.environ.get(SETTING):
        with suppress(ValueError):
            if float(stated) > 0:
                return float(stated) * GB
        raise AnubadError(f"{SETTING} must be a number of gigabytes, not '{stated}'")
    import psutil  # slow to import, and translating never asks

    limits = [psutil.virtual_memory().total, *_container_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _container_limits() -> Iterator[int]:
    """Linux sets them on a control group or on any above it, in one of two layouts."""
    for line in _read(_MEMBERSHIP):
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        for folder in (group, *group.parents):
            yield from map(
                int, filter(str.isdecimal, _read(_CGROUPS / controllers / folder / file))
            )


def _read(path: Path) -> Sequence[str]:
    try:
        return path.read_text(encoding="utf-8").splitlines()
    except OSError:
        return ()
