"""What the context experiment writes: a table, the same as JSON, and the learning curves."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from anubad.evaluation.metrics import evaluate, score_quickly
from anubad.model.ownership import is_free
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines

_CURVE_COLUMNS = ("step", "epochs", "seconds", "train_loss", "dev_loss")
_OPENINGS = {
    "results.md": rb"\| System \| Context at test \|",
    "results.json": rb'\[\s*{\s*"system": "[\w-]+",\s*"given":',
    "curves.tsv": rb"system\tseed\tstep\t",
}


class SystemRun(NamedTuple):
    """One system's translation of the test set, for one seed and one kind of context."""

    system: str
    given: str  # the context at test time: "own", "reference" or "shuffled"
    seed: int
    output: list[str]
    training: dict[str, Any]  # the summary of the stage that trained it


def check_report_files(folder: Path) -> None:
    """Refuse a folder in which the report would replace a user's file."""
    for name, opening in _OPENINGS.items():
        if not is_free(folder / name, opening):
            raise AnubadError(
                f"{folder / name} is not from an experiment; move it away, or choose another folder"
            )


def write_report(
    folder: Path, runs: Sequence[SystemRun], references: list[str], tokenized: bool
) -> str:
    """Write the report's files and return the table. The first run is of the baseline."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.system, run.given].append(run)
    rows, typical = zip(*(_row(g, references, tokenized) for g in groups.values()), strict=True)
    tests = evaluate(references, *typical, tokenized=tokenized)
    for row, test in zip(rows, tests, strict=True):
        row |= {"bleu_p": test.bleu_p, "chrf_p": test.chrf_p}
    table = [
        "| System | Context at test | BLEU | p | chrF++ | p | Dev loss |",
        "|---|---|--:|--:|--:|--:|--:|",
        *map(_format, rows),
        "",
        f"Medians of {len(rows[0]['seeds'])} seed(s). p is a paired bootstrap against the first "
        "row, between the seeds of median BLEU.",
        f"BLEU signature: {tests[0].bleu_signature}",
        f"chrF++ signature: {tests[0].chrf_signature}",
    ]
    write_lines(folder / "results.md", table)
    write_lines(folder / "results.json", [json.dumps(rows, indent=1)])
    write_lines(folder / "curves.tsv", _curves(runs))
    return "\n".join(table)


def _row(
    runs: list[SystemRun], references: list[str], tokenized: bool
) -> tuple[dict[str, Any], list[str]]:
    """One system's medians, and the output of the seed with the median BLEU (the lower of two)."""
    seeds = []
    for run in runs:
        scores = score_quickly(references, run.output, tokenized)
        seeds.append(
            {"seed": run.seed, "bleu": scores["bleu"], "chrf": scores["chrf"]}
            | {key: run.training[key] for key in ("dev_loss", "epochs", "training_seconds")}
        )
    medians = {key: median(seed[key] for seed in seeds) for key in ("bleu", "chrf", "dev_loss")}
    ranked = sorted(range(len(runs)), key=lambda number: seeds[number]["bleu"])
    row = {"system": runs[0].system, "given": runs[0].given, **medians, "seeds": seeds}
    return row, runs[ranked[(len(runs) - 1) // 2]].output


def _format(row: dict[str, Any]) -> str:
    cells = [row["system"], row["given"]]
    for metric in ("bleu", "chrf"):
        p = row[f"{metric}_p"]
        cells += [f"{row[metric]:.2f}", "" if p is None else f"{p:.3f}"]
    cells.append(f"{row['dev_loss']:.3f}" if row["given"] == "own" else "")
    return f"| {' | '.join(cells)} |"


def _curves(runs: Sequence[SystemRun]) -> list[str]:
    lines = ["\t".join(["system", "seed", *_CURVE_COLUMNS])]
    for run in runs:
        for point in run.training["curve"] if run.given == "own" else []:
            values = ("" if point[c] is None else str(round(point[c], 4)) for c in _CURVE_COLUMNS)
            lines.append("\t".join([run.system, str(run.seed), *values]))
    return lines
