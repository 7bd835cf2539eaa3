"""A run's data, peers and work folder."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from itertools import chain, islice
from pathlib import Path

from anubad_corpora.core.files import line_batches, write_lines
from anubad_corpora.core.source_code import PACKAGES, digest_code
from bench.harness.timing import Command, Timing, time_command

ANUBAD = (sys.executable, "-m", "anubad")


class Missing(Exception):
    """A benchmark cannot go on without a data set or a program. That is reported, not an error."""


@dataclass(frozen=True, eq=False)
class Bench:
    """What a benchmark is given: the data, a work folder, and a way to time a command."""

    data_folder: Path | None
    work: Path
    threads: int = 2
    lines: int | None = None  # in a trial run, how much of each data file to use
    runs: int = 3  # of each timed command
    notes: list[str] = field(default_factory=list)  # printed under the current table

    def has(self, *programs: str) -> bool:
        """Whether all are on PATH. Those that are not get named under the table."""
        absent = [program for program in programs if not shutil.which(program)]
        self.notes.extend(f"Not measured: {program} is not on PATH." for program in absent)
        return not absent

    def data(self, name: str) -> Path:
        """A file or folder under the data folder. A file may have been compressed."""
        if self.data_folder is None:
            raise Missing(f"{name} needs a data folder; give --data or set ANUBAD_BENCH_DATA")
        for path in (self.data_folder / name, self.data_folder / f"{name}.gz"):
            if path.exists():
                return path
        raise Missing(f"the data folder has no {name}")

    def read(self, name: str, most: int | None = None) -> list[str]:
        """The lines of a data file, or the first few in a trial run."""
        lines = chain.from_iterable(line_batches(self.data(name)))
        return list(islice(islice(lines, most), self.lines))

    def corpus(self, name: str, pair: str, pairs: int | None = None) -> Path:
        """A corpus as plain {train,dev,test} files, cut to the first `pairs` for training."""

        def unpack(folder: Path) -> None:
            for part, most in (("train", pairs), ("dev", None), ("test", None)):
                for file in (f"{part}.{language}" for language in pair.split("-")):
                    write_lines(folder / file, self.read(f"{name}/{file}", most))

        return self.cached(f"{name}-{pairs}" if pairs else name, unpack, lasting=True)

    def cached(self, name: str, fill: Callable[[Path], object], lasting: bool = False) -> Path:
        """A folder of untimed preparation. It is kept until Anubad changes, unless `lasting`."""
        stamp = self.work / name / ".complete"
        if not stamp.exists() or not (lasting or stamp.read_text() == _code_digest()):
            fill(self.fresh(name))
            self.keep(name)
        return self.work / name

    def fresh(self, name: str) -> Path:
        """An empty folder."""
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def keep(self, name: str) -> None:
        """Let `cached` use what a timed run left in a fresh folder."""
        (self.work / name / ".complete").write_text(_code_digest())

    def time(
        self,
        command: Command,
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        folder: Path | None = None,
    ) -> Timing:
        """Run a whole process once, in `folder`. A figure to report comes from `measure`."""
        self.work.mkdir(parents=True, exist_ok=True)
        return time_command(command, stdin, stdout, folder, self.work / "last-command.log")

    def measure(self, command: Command, **files: Path | None) -> Timing:
        """The median of `runs` runs of `time`. The count is the same for every system."""
        return self.median(lambda: self.time(command, **files))

    def median(self, run: Callable[[], Timing]) -> Timing:
        """The median of `runs` calls, for work that needs a fresh start each time."""
        return Timing.median(run() for _ in range(self.runs))


@cache
def _code_digest() -> str:
    return digest_code(*map(import_module, PACKAGES))
