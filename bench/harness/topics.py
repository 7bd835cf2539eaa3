"""Finding benchmarks: the functions marked `@benchmark` in the modules of `bench`."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.harness.context import Bench

Row = Mapping[str, str | int | float]  # by column heading
Measure = Callable[[Bench], Iterator[Row]]


class Benchmark(NamedTuple):
    """A function that yields the rows of one table, with the table's title and method."""

    name: str
    title: str
    method: str
    measure: Measure


def benchmark(measure: Measure) -> Benchmark:
    """Mark a function as a benchmark. Its docstring gives the title and then the method."""
    title, _, method = (inspect.getdoc(measure) or "").partition("\n")
    name = f"{measure.__module__.rpartition('.')[2]}.{measure.__name__}"
    return Benchmark(name, title.removesuffix("."), method.strip(), measure)


def find_benchmarks(names: Sequence[str]) -> list[Benchmark]:
    """The named benchmarks, or all. Only their topics are imported, since some need extras."""
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1])])
    topics = [module.name for module in modules if not module.ispkg and module.name[0] != "_"]
    found = []
    for name in names or topics:
        topic = name.partition(".")[0]
        if topic not in topics:
            raise LookupError(f"there is no topic {topic}; choose from {', '.join(topics)}")
        members = vars(importlib.import_module(f"bench.{topic}")).values()
        in_topic = [member for member in members if isinstance(member, Benchmark)]
        chosen = [member for member in in_topic if name in (topic, member.name)]
        if name != topic and not chosen:
            choices = ", ".join(member.name for member in in_topic)
            raise LookupError(f"there is no {name}; choose from {choices}")
        found += chosen
    return found
