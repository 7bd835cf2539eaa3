"""What a model was trained on and how it scored.

Any stage may be missing, as in an imported model, and any may say more than is expected here.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from anubad.inspection.blocks import (
    Cell,
    Curves,
    Heading,
    LanguageText,
    Note,
    Number,
    Table,
    ViewBlock,
    number,
)
from anubad.inspection.scores import METRICS, describe_scores, training_pairs
from anubad.inspection.terms import CORPUS, STAGES, key_to
from anubad.model.manifest import Model
from anubad_corpora.core.files import line_batches
from anubad_corpora.prepare.prepared import Prepared

_CORPUS_KEYS = ("read", "dropped", "pairs", "words", "in_training", "files")
_X_AXES = ("epochs", "step", "seconds")  # a curve's x axis is the first of these that it has
_DROPPED_LINES = 5  # shown for each reason


def describe(model: Model, examples: Iterable[ViewBlock] = ()) -> list[ViewBlock]:
    """A model's size, scores, corpus and stages. The report's `examples` follow the scores."""
    size = sum(file.size for stage in model.stages.values() for file in stage.files.values())
    facts = [
        ("Pair", str(model.pair)),
        ("Engine", model.engine),
        ("Size", f"{size / 1e6:,.1f} MB"),
        ("Training time", f"{sum(stage.seconds for stage in model.stages.values()):,.1f} s"),
    ]
    return [
        Heading("Model"),
        Table((), facts),
        *describe_scores(model),
        *examples,
        *(_corpus(model) if training_pairs(model) else ()),
        *_stages(model),
    ]


def list_settings(model: Model) -> list[ViewBlock]:
    """The settings that a model was trained with."""
    settings = ", ".join(f"{name}={value}" for name, value in model.settings.items())
    return [Heading("Settings"), Note(settings)] if settings else []


def _corpus(model: Model) -> Iterator[ViewBlock]:
    summary = model.stages["prepare"].summary
    yield Heading("Corpus")
    files = summary.get("files", {})
    yield Table(["Pairs read", "From"], [(number(pairs), name) for name, pairs in files.items()])
    seen = summary["in_training"]
    sets = [
        (name, number(pairs), number(seen[name]) if name in seen else "")
        for name, pairs in sorted(summary["pairs"].items(), key=lambda item: item[0] != "train")
    ]
    columns = ["Set", "Pairs", "Also in training"]
    yield Table(columns, sets)
    yield key_to(columns, CORPUS)
    yield Note("Training text: {:,} source and {:,} target tokens.".format(*summary["words"]))
    dropped = summary["dropped"]
    yield Heading("Cleaning")
    yield Note(f"{sum(dropped.values()):,} of the {summary['read']:,} pairs read were dropped.")
    if dropped:
        yield Table(["Pairs", "Reason"], [(number(n), reason) for reason, n in dropped.items()])
        listed = f"{model.stages['prepare'].folder.name}/dropped.tsv"
        yield Note(f"These are the first of each kind. {listed} in the model lists them all.")
        yield _dropped_lines(model)


def _dropped_lines(model: Model) -> Table:
    """The first pairs dropped for each reason. A model of format 2 did not keep their text."""
    stage, columns = model.stages["prepare"], ["File", "Line", "Reason"]
    if Prepared.DROPPED_EXAMPLES in stage.files:
        examples = json.loads((stage.folder / Prepared.DROPPED_EXAMPLES).read_bytes())
        rows: list[list[Cell]] = [
            [place, number(line, "d"), reason, *map(LanguageText, sides, model.pair)]
            for place, line, reason, *sides in examples
        ]
        return Table([*columns, "Source", "Target"], rows)
    rows, counts = [], Counter[str]()
    for row in islice(chain.from_iterable(line_batches(stage.folder / "dropped.tsv")), 1, None):
        if len(fields := row.rsplit("\t", 2)) == len(columns):  # a file's name may break a line
            counts[fields[2]] += 1
            if counts[fields[2]] <= _DROPPED_LINES:
                rows.append([fields[0], Number(fields[1]), fields[2]])
    return Table(columns, rows)


def _stages(model: Model) -> Iterator[ViewBlock]:
    rows: list[list[Cell]] = []
    curves: list[Curves] = []
    for name, stage in model.stages.items():
        shown = {"prepare": _CORPUS_KEYS, "evaluate": stage.summary}.get(name, ("settings",))
        summary = {key: value for key, value in stage.summary.items() if key not in shown}
        for key in [key for key, value in summary.items() if _is_curve(value)]:
            curves += _curves(name, key, summary[key])
            summary[key] = f"{len(summary[key])} measured"
        first, *others = list(_facts(summary)) or [""]
        rows.append([name, number(stage.seconds, ",.1f"), first])
        rows.extend(["", "", fact] for fact in others)
    yield Heading("Stages")
    yield Table(["Stage", "Seconds", "Result"], rows)
    yield key_to(model.stages, STAGES)
    yield from curves


def _facts(summary: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A stage's summary as lines of `name: value`."""
    for key, value in summary.items():
        name = prefix + key.replace("_", " ")
        if isinstance(value, dict):
            yield from _facts(value, f"{name}, ")
        elif value not in (None, []):
            yield f"{name}: {_format_value(value)}"


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return "  ".join(map(_format_value, value))
    if isinstance(value, dict):
        return f"({'; '.join(_facts(value))})"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    return f"{value:,}" if type(value) is int else str(value)


def _is_curve(value: Any) -> bool:
    """Whether a summary's value is a list of measurements, such as the loss at each epoch."""
    points = value if isinstance(value, list) else []
    return bool(points) and all(
        isinstance(point, dict) and all(isinstance(v, int | float | None) for v in point.values())
        for point in points
    )


def _curves(stage: str, key: str, points: list[dict[str, Any]]) -> list[Curves]:
    """A chart for each measure. Measures of one kind, such as train_loss and dev_loss, share it."""
    x_axis = next((name for name in _X_AXES if name in points[0]), None)
    charts: dict[str, Curves] = {}
    for index, point in enumerate(points):
        for name, value in point.items():
            if name not in _X_AXES and value is not None and math.isfinite(value):
                chart = charts.setdefault(name.split("_")[-1], Curves(stage, x_axis or key, {}))
                line = chart.lines.setdefault(METRICS.get(name, name.replace("_", " ")), [])
                line.append((point[x_axis] if x_axis else index, value))
    return list(charts.values())
