"""Line charts side by side, with a logarithmic x axis, as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.files import write_lines

_WIDTH, _HEIGHT = 460, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 440, 40, 290
_COLOURS = ("#0072b2", "#d55e00", "#009e73")  # told apart with any colour vision


class Point(NamedTuple):
    x: float
    y: float
    label: str


Series = Mapping[str, Sequence[Point]]


def write_plot(path: Path, panels: Mapping[str, Series], x_name: str, y_name: str) -> None:
    size = f'viewBox="0 0 {_WIDTH * len(panels)} {_HEIGHT}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f"<title>{escape(y_name)} against {escape(x_name)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    middle = (_LEFT + _RIGHT) / 2
    for index, (title, series) in enumerate(panels.items()):
        lines += [
            f'<g transform="translate({index * _WIDTH})">',
            _text(middle, _TOP - 18, title, extra='font-weight="bold"'),
            _text(middle, _BOTTOM + 38, x_name),
            _text(-(_TOP + _BOTTOM) / 2, 18, y_name, extra='transform="rotate(-90)"'),
            *_panel(series),
            "</g>",
        ]
    write_lines(path, [*lines, "</svg>"])


def _panel(series: Series) -> Iterator[str]:
    points = [point for line in series.values() for point in line]
    left, right = min(p.x for p in points) / 1.3, max(p.x for p in points) * 1.3
    low, high = min(p.y for p in points), max(p.y for p in points)
    margin = (high - low) / 12 or 1
    low, high = low - margin, high + margin

    def across(x: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(x / left, right / left), 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (y - low) / (high - low), 1)

    for x in _round_numbers(left, right):
        yield f'<path d="M{across(x)} {_TOP}V{_BOTTOM}" stroke="#ddd"/>'
        yield _text(across(x), _BOTTOM + 18, f"{x:g}")
    step = _round_numbers((high - low) / 7, high - low)[0]
    for y in (n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)):
        yield f'<path d="M{_LEFT} {up(y)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 6, up(y) + 4, f"{y:.7g}", "end")
    for index, (name, line) in enumerate(series.items()):
        colour, places = _COLOURS[index], [(across(p.x), up(p.y)) for p in line]
        trace = " ".join(f"{x},{y}" for x, y in places)
        yield f'<g fill="{colour}">'
        yield f'<polyline points="{trace}" fill="none" stroke="{colour}" stroke-width="2"/>'
        for (x, y), point in zip(places, line, strict=True):
            yield f'<circle cx="{x}" cy="{y}" r="3.5"/>' + _text(x - 5, y - 5, point.label, "end")
        yield _text(_RIGHT - 6, _BOTTOM + 6 - 18 * (len(series) - index), name, "end") + "</g>"


def _round_numbers(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = (digit * 10.0**power for power in powers for digit in (1, 2, 5))
    return [number for number in numbers if low <= number <= high]


def _text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" {extra}>{escape(words)}</text>'
