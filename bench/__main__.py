"""Time Anubad beside each peer on PATH.

A NAME is a topic, such as `decode`, or one benchmark of it, such as `decode.nbest`. Each result is
saved as it arrives, and results.md in the work folder gathers the latest of every benchmark.
"""

import argparse
import os
import sys
from pathlib import Path

from bench.harness import Bench
from bench.harness.results import record
from bench.harness.topics import find_benchmarks


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add, environment = parser.add_argument, os.environ.get
    add("names", nargs="*", metavar="NAME", help="default: all")
    add("--list", action="store_true", help="list the benchmarks and stop")
    add(
        "--data",
        type=Path,
        default=environment("ANUBAD_BENCH_DATA"),
        help="the folder of corpora (default: $ANUBAD_BENCH_DATA)",
    )
    add(
        "--work",
        type=Path,
        default=environment("ANUBAD_BENCH_WORK", str(Path(__file__).parent / "work")),
        help="for results and prepared files (default: $ANUBAD_BENCH_WORK, or bench/work)",
    )
    add("--threads", type=int, default=2, help="for every system (default: 2)")
    add("--runs", type=int, default=3, help="of every system, for a median (default: 3)")
    add("--lines", type=int, help="a trial run, on only this many lines of each data file")
    options = parser.parse_args(arguments)
    try:
        benchmarks = find_benchmarks(options.names)
    except LookupError as error:
        parser.error(str(error))
    if options.list:
        for benchmark in benchmarks:
            print(f"{benchmark.name:<30}{benchmark.title}")
        return 0
    work = options.work / f"first-{options.lines}" if options.lines else options.work
    data = options.data and options.data.resolve()
    bench = Bench(data, work.resolve(), options.threads, options.lines, options.runs)
    failures = [benchmark for benchmark in benchmarks if not record(benchmark, bench)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
