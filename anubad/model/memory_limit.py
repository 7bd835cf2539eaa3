"""Refusing, at the start, work that cannot fit in memory.

Peak memory follows a power of the number of words read: below 1 where it goes to distinct words
and n-grams, which grow more slowly than the text. `python -m bench capacity` measures the peaks.
"""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np
import psutil
from xopen import xopen

from anubad_corpora.core.errors import AnubadError

GB = 1e9
SETTING = "ANUBAD_MEMORY_GB"

_BASE = 0.16 * GB
# Gigabytes for the first million words of input, both languages counted, and the power.
_COSTS = {
    "smt": (0.45, 0.75),
    "hybrid": (0.45, 0.75),
    "align": (0.285, 0.75),
    "lm": (0.22, 0.75),
    "phrases": (0.285, 1.0),
    "import": (0.009, 1.0),
    "ctx-nmt": (0.004, 1.0),  # for preparing the text alone; the network's share is not estimated
}
_MOST_BACK_TRANSLATED = 4e6  # words, both languages counted
_SAMPLE_BYTES = 1 << 23
_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_memory(work: str, files: Iterable[Path], mono: Iterable[Path] = ()) -> None:
    """`work` is an engine to train or a command. `mono` is text in the target language."""
    words, mono_words = (sum(map(estimate_words, paths)) for paths in (files, mono))
    needed = estimate_memory(work, words)
    if mono_words:  # the stages run one after another, so the dearest sets the peak
        made_up = min(2 * mono_words, words, _MOST_BACK_TRANSLATED)
        needed = max(
            estimate_memory(work, words + made_up), estimate_memory("lm", words / 2 + mono_words)
        )
    if needed > (limit := memory_limit()):
        raise AnubadError(
            f"this needs about {needed / GB:,.1f} GB of memory for {words + mono_words:,} words, "
            f"and there is {limit / GB:,.1f} GB; use less text or a larger machine, "
            f"or set {SETTING}={math.ceil(needed / GB)} to try anyway"
        )


def estimate_memory(work: str, words: float) -> float:
    cost, power = _COSTS[work]
    return _BASE + cost * GB * math.pow(words / 1e6, power)


def estimate_words(path: Path) -> int:
    """Count the words at the start of a file, compressed or not, and scale that to its size."""
    if not path.is_file():  # a look at a pipe would consume it
        return 0
    # Whatever is wrong with the file, its reader will say so better.
    with suppress(Exception), path.open("rb") as stored, xopen(stored, "rb", threads=0) as file:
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
