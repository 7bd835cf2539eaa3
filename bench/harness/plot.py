"""Line charts side by side, with a logarithmic x axis."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Point(NamedTuple):
    """A measurement, labelled with the setting that gave it."""

    x: float
    y: float
    label: str


Series = Mapping[str, Sequence[Point]]  # each line by its name


def write_plot(path: Path, panels: Mapping[str, Series], x_name: str, y_name: str) -> None:
    """Draw a chart for each of the panels, under its title."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6 * len(panels), 3.4), layout="constrained")
    for number, (title, series) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number)
        axes.set(title=title, xlabel=x_name, ylabel=y_name, xscale="log")
        for name, points in series.items():
            axes.plot([p.x for p in points], [p.y for p in points], marker="o", label=name)
            for x, y, label in points:
                axes.annotate(label, (x, y), xytext=(-4, 4), textcoords="offset points", ha="right")
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(which="both", alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})
