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
    name: str
    title: str
    method: str
    measure: Measure


def benchmark(measure: Measure) -> Benchmark:
    title, _, method = (inspect.getdoc(measure) or "").partition("\n")
    name = f"{measure.__module__.rpartition('.')[2]}.{measure.__name__}"
    return Benchmark(name, title.removesuffix("."), method.strip(), measure)


def find_benchmarks(names: Sequence[str]) -> list[Benchmark]:
    """Only the named topics are imported, since some need extras."""
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1])])
    topics = [module.name for module in modules if not module.ispkg and module.name[0] != "_"]
    found = []
    for name in names or topics:
        topic = name.partition(".")[0]
        if topic not in topics:
            raise LookupError(f"there is no topic {topic}; choose from {', '.join(topics)}")
        members = vars(importlib.import_module(f"bench.{topic}")).values()
        own = [member for member in members if isinstance(member, Benchmark)]
        chosen = [member for member in own if name in (topic, member.name)]
        if name != topic and not chosen:
            raise LookupError(f"there is no {name}; choose from {', '.join(b.name for b in own)}")
        found += chosen
    return found
