"""Blocks as one HTML file that needs no other. It is built as a tree, so text stays text."""

from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from anubad.inspection.blocks import (
    Cell,
    Curves,
    Grid,
    Heading,
    Key,
    LanguageText,
    Note,
    Number,
    Step,
    Steps,
    Table,
    ViewBlock,
    printable,
)

_WIDTH, _HEIGHT = 420, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 408, 10, 164  # the plot's edges
_COLOURS = 6  # as in page.css
_PHONE_COLUMNS = 3  # on a narrow screen, each row of a wider table becomes a card
_LOSS_KEY = (
    "Loss is the network's surprise at the reference, and should fall. If it rises on dev, the "
    "network is learning the training text by heart."
)
_GRID_KEY = (
    "The source runs across, and the translation down. Each colour was translated in one step, "
    "and a dot links a word to a word that it translates."
)


def as_page(title: str, blocks: Iterable[ViewBlock]) -> bytes:
    """The blocks as a whole HTML page, in UTF-8."""
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", text=title),
        _tag("style", text=files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    body = _tag("body", _tag("h1", text=title), *map(_block, blocks))
    page = tostring(_tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n".encode(errors="replace")


def _tag(tag: str, *children: Element, text: str = "", **attributes: object) -> Element:
    """An element. An attribute that is a Python keyword takes a final underscore: `class_`."""
    element = Element(tag, {name.rstrip("_"): str(value) for name, value in attributes.items()})
    element.text = text
    element.extend(children)
    return element


def _block(block: ViewBlock) -> Element:
    match block:
        case Heading():
            return _tag("h2", text=block.text)
        case Note():
            kind = "warning" if block.is_warning else "note"
            return _tag("p", text=printable(block.text), class_=kind)
        case Key():
            entries = (
                _tag("div", _tag("dt", text=term), _tag("dd", text=meaning))
                for term, meaning in block.meanings.items()
            )
            return _tag("dl", *entries)
        case Steps():
            return _tag("ol", *map(_step, block.steps))
        case Table():
            return _tag("div", _table(block), class_="wide")
        case Grid():
            key, grid = _tag("p", text=_GRID_KEY), _tag("div", _grid(block), class_="wide")
            return _tag("div", _tag("h2", text="Alignment"), key, grid)
        case Curves():
            return _curves(block)


def _step(step: Step) -> Element:
    return _tag("li", *(_tag("code", text=line) for line in step.commands), text=step.paragraph)


def _table(table: Table) -> Element:
    rows = [_tag("tr", *(_cell("td", cell) for cell in row)) for row in table.rows]
    if not table.columns:
        return _tag("table", *rows, class_="facts")
    header = _tag("tr", *(_cell("th", name) for name in table.columns))
    for name, *column in zip(header, *table.rows, strict=True):
        if any(isinstance(cell, Number) for cell in column):
            name.set("class", "number")
    if len(table.columns) <= _PHONE_COLUMNS:
        return _tag("table", header, *rows)
    for row in rows:
        for cell, column_name in zip(row, table.columns, strict=True):
            cell.set("data-column", column_name)
    return _tag("table", header, *rows, class_="cards")


def _cell(tag: str, cell: Cell) -> Element:
    if isinstance(cell, LanguageText):
        return _tag(tag, text=printable(cell), lang=cell.language.replace("_", "-"), dir="auto")
    if isinstance(cell, Number):
        return _tag(tag, text=cell, class_="number")
    return _tag(tag, text=printable(cell))


def _grid(grid: Grid) -> Element:
    def square(place: tuple[int, int]) -> Element:
        if place not in grid.phrases:
            return _tag("td")
        colour = f"c{grid.phrases[place] % _COLOURS}"
        return _tag("td", text="●" if place in grid.links else "", class_=colour)

    across = _tag("tr", _tag("th"), *(_tag("th", _cell("span", word)) for word in grid.source))
    rows = (
        _tag("tr", _cell("th", word), *(square((x, y)) for x in range(len(grid.source))))
        for y, word in enumerate(grid.target)
    )
    return _tag("table", across, *rows, class_="grid")


def _curves(curves: Curves) -> Element:
    """A line chart, as inline SVG."""
    xs, ys = zip(*(point for line in curves.lines.values() for point in line), strict=True)

    def place(value: float, values: tuple[float, ...], start: int, stop: int) -> str:
        extent = max(values) - min(values)
        share = (value - min(values)) / extent if extent else 0.5
        return f"{start + share * (stop - start):.1f}"

    drawn = [_tag("text", text=curves.x_name, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 4)]
    for x in sorted({min(xs), max(xs)}):
        drawn.append(_tag("text", text=f"{x:.4g}", x=place(x, xs, _LEFT, _RIGHT), y=_BOTTOM + 18))
    for y in sorted({min(ys), (min(ys) + max(ys)) / 2, max(ys)}):
        at = place(y, ys, _BOTTOM, _TOP)
        drawn.append(_tag("line", x1=_LEFT, x2=_RIGHT, y1=at, y2=at))
        drawn.append(_tag("text", text=f"{y:.4g}", x=_LEFT / 2, y=at, dy=4))
    caption = _tag("figcaption", text=curves.title)
    for index, (name, line) in enumerate(curves.lines.items()):
        colour = f"c{index % _COLOURS}"
        points = [(place(x, xs, _LEFT, _RIGHT), place(y, ys, _BOTTOM, _TOP)) for x, y in line]
        drawn.append(_tag("polyline", points=" ".join(map(",".join, points)), class_=colour))
        for (x_at, y_at), (_, y) in zip(points, line, strict=True):
            value = _tag("title", text=f"{name} {y:.4g}")
            drawn.append(_tag("circle", value, cx=x_at, cy=y_at, r=3, class_=colour))
        caption.append(_tag("span", text=name, class_=colour))
    chart = _tag("svg", *drawn, viewBox=f"0 0 {_WIDTH} {_HEIGHT}")
    is_loss = any("loss" in name for name in curves.lines)
    return _tag("figure", caption, chart, *[_tag("p", text=_LOSS_KEY)] * is_loss)
