"""What a topic module needs.

@benchmark
def cold_start(bench: Bench) -> Iterator[Row]:
    '''The first line is the table's title; the rest is its method.'''
    timing = bench.measure([*ANUBAD, "--help"])
    yield {"System": "Anubad", **timing.columns()}
"""

from bench.harness.context import ANUBAD, Bench, Missing
from bench.harness.timing import Timing
from bench.harness.topics import Row, benchmark

__all__ = ["ANUBAD", "Bench", "Missing", "Row", "Timing", "benchmark"]
