"""The wall time, CPU time and peak memory of a whole process."""

import json
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

Command = str | Sequence[object]  # a bash script, or a program and its arguments

# Linux starts a child's peak memory at its parent's, so a small process has to be the parent.
_STOPWATCH = """
import os, sys, time
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
start = time.perf_counter()
stdin, stdout, *command = sys.argv[1:]
streams = [(os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
           (os.POSIX_SPAWN_OPEN, 1, stdout, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)]
child = os.posix_spawnp(command[0], command, os.environ, file_actions=streams)
_, status, used = os.wait4(child, 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print([time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e6])
sys.exit(status != 0)
"""


class Failed(Exception):
    """A timed command exited with an error."""


class Timing(NamedTuple):
    """What a process, or several in a row, took."""

    seconds: float
    cpu_seconds: float  # of all its threads and child processes
    megabytes: float  # the peak resident memory of its largest process, mapped files included

    @staticmethod
    def total(steps: Iterable["Timing"]) -> "Timing":
        """The timing of steps that ran one after another."""
        seconds, cpu_seconds, megabytes = zip(*steps, strict=True)
        return Timing(sum(seconds), sum(cpu_seconds), max(megabytes))

    @staticmethod
    def median(runs: Iterable["Timing"]) -> "Timing":
        """Each measure's median over several runs of the same work."""
        return Timing(*map(statistics.median, zip(*runs, strict=True)))

    def gain_over(self, other: "Timing") -> str:
        """How many times faster this was than `other`, for a table."""
        return f"{other.seconds / self.seconds:.2f}x"

    def columns(self) -> dict[str, float]:
        """The timing as cells of a row."""
        return {
            "Seconds": self.seconds,
            "CPU seconds": self.cpu_seconds,
            "Peak MB": round(self.megabytes),
        }


def time_command(
    command: Command, stdin: Path | None, stdout: Path | None, folder: Path | None, log: Path
) -> Timing:
    """Run a command once, with its standard error in `log`."""
    shell = ["bash", "-o", "pipefail", "-ec"]
    words = [*shell, command] if isinstance(command, str) else list(map(str, command))
    streams = [path.absolute() if path else "/dev/null" for path in (stdin, stdout)]
    stopwatch = [sys.executable, "-I", "-S", "-c", _STOPWATCH, *streams, *words]
    with log.open("wb") as errors:
        done = subprocess.run(stopwatch, stdout=subprocess.PIPE, stderr=errors, cwd=folder)
    if done.returncode:
        ending = log.read_text(encoding="utf-8", errors="replace")[-2000:]
        raise Failed(f"{shlex.join(words)} failed:\n{ending}")
    return Timing(*json.loads(done.stdout))
