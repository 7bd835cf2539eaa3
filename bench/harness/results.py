"""Running one benchmark, and saving its rows as JSON and Markdown as soon as each exists."""

import json
import os
import platform
import sys
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from anubad_corpora.core.files import write_lines
from bench.harness.context import Bench, Missing
from bench.harness.topics import Benchmark, Row


def record(benchmark: Benchmark, bench: Bench) -> bool:
    """Run a benchmark, and return whether it had no error. A missing peer or data set is none."""
    bench.notes.clear()
    rows: list[Row] = []
    start, succeeded = time.perf_counter(), True

    def save() -> dict[str, Any]:
        result = {
            "name": benchmark.name,
            "title": benchmark.title,
            "method": benchmark.method,
            "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
            "threads": bench.threads,
            "wall_seconds": round(time.perf_counter() - start),
            "rows": rows,
            "notes": list(dict.fromkeys(bench.notes)),
        }
        _save(result, bench.work)
        return result

    print(f"Running {benchmark.name}", file=sys.stderr)
    try:
        for row in benchmark.measure(bench):
            rows.append(row)
            print("  " + ", ".join(f"{key}: {_cell(row[key])}" for key in row), file=sys.stderr)
            save()
    except Missing as missing:
        bench.notes.append(f"Not measured: {missing}.")
    except Exception as error:  # one failure should not cost the other benchmarks' figures
        traceback.print_exc()
        bench.notes.append(f"Failed: {error!r:.200}")
        succeeded = False
    print("\n".join(_section(save())), flush=True)
    return succeeded


def table(rows: Sequence[Row]) -> list[str]:
    """The rows as the lines of a Markdown table."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    is_text = [any(isinstance(row.get(heading), str) for row in rows) for heading in headings]
    cells = [[_cell(row.get(heading, "")) for heading in headings] for row in rows]
    rule = ["---" if text else "--:" for text in is_text]
    return [f"| {' | '.join(line)} |" for line in (headings, rule, *cells)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 2}f}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")


def _section(result: dict[str, Any]) -> list[str]:
    run = f"`python -m bench {result['name']}` took {result['wall_seconds']} s"
    parts = [
        f"## {result['title']}",
        result["method"],
        "\n".join(table(result["rows"])) if result["rows"] else "",
        *result["notes"],
        f"{run} on {result['machine']}, with {result['threads']} threads.",
    ]
    return [f"{part}\n" for part in parts if part]


def _save(result: dict[str, Any], work: Path) -> None:
    folder = work / "results"
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / f"{result['name']}.json", [json.dumps(result, indent=1)])
    results = [json.loads(path.read_bytes()) for path in sorted(folder.glob("[!.]*.json"))]
    write_lines(work / "results.md", [line for saved in results for line in _section(saved)])
