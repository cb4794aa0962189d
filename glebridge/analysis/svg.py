"""A chart as SVG for a report. Matplotlib would take seconds over one with twenty panels."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from itertools import groupby

from matplotlib.markers import MarkerStyle

from glebridge.analysis.chart import (
    Axis,
    Chart,
    Panel,
    Plot,
    Style,
    folded,
    grid_shape,
    is_crowded,
    text_width,
)

# Lengths are in points.
_INCH, _LINE, _WIDTH, _BETWEEN_PLOTS = 72, 11, 160, 8
_Point = tuple[float, float]


def as_svg(chart: Chart) -> str:
    rows, columns = grid_shape(len(chart.panels))
    panels, titles = list(chart.panels.values()), [folded(title, 30) for title in chart.panels]
    plots = [plot for panel in panels for plot in panel.plots]
    side = _INCH * text_width(text for plot in plots for text in plot.y.ticks.values()) + 8
    y_label = folded(chart.y_label, 40)
    left = side + _height(y_label) + max(_height(plot.label) for plot in plots) + 12
    across = _WIDTH + (16 if chart.shares_y else side + 12)
    above = max(map(_height, titles)) + 10
    below = max(_ticks_height(panel.x) + _height(panel.note) for panel in panels)
    down = above + sum(_INCH * plot.height + _BETWEEN_PLOTS for plot in panels[0].plots) + below
    parts: list[str] = []
    for number, (title, panel) in enumerate(zip(titles, panels, strict=True)):
        row, column = divmod(number, columns)
        x, y = left + column * across, row * down + above
        parts.append(_text(x + _WIDTH / 2, y - 4 - _height(title) / 2, title, 'font-weight="bold"'))
        parts += _panel(panel, x, y, is_first=not column, shares_y=chart.shares_y)
    right = (
        left + max((columns - 1) * across + _WIDTH, _INCH * text_width([chart.x_label]) * 0.9) + 16
    )
    parts.append(_text((left + right) / 2, rows * down + _height(chart.x_label) / 2, chart.x_label))
    parts.append(_text(4 + _height(y_label) / 2, rows * down / 2, y_label, angle=-90))
    names, y = [folded(name) for name, _ in chart.legend], above
    for name, (_, style) in zip(names, chart.legend, strict=True):
        parts += [_mark((right + 6, y + _height(name) / 2), style)]
        parts += [_text(right + 16, y + _height(name) / 2, name, 'text-anchor="start"')]
        y += _height(name) + 4
    width = right + _INCH * text_width(names) + 24
    height = max(rows * down + _height(chart.x_label), y) + 6
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}pt" height="{height:.0f}pt" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="DejaVu Sans, sans-serif" '
        f'font-size="9" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def _panel(panel: Panel, x: float, y: float, *, is_first: bool, shares_y: bool) -> Iterator[str]:
    for plot in panel.plots:
        yield f'<g transform="translate({x:.1f} {y:.1f})">'
        yield from _plot(plot, panel.x)
        height, ticks = _INCH * plot.height, plot.y.ticks if is_first or not shares_y else {}
        for at, text in ticks.items():
            yield _text(
                -4, height * (1 - plot.y.share(at)), text, 'text-anchor="end" font-size="8"'
            )
        if is_first:
            yield _text(-_INCH * text_width(ticks.values()) - 12, height / 2, plot.label, angle=-90)
        yield "</g>"
        y += height + _BETWEEN_PLOTS
    is_slanted = is_crowded(panel.x.ticks.values())
    for at, text in panel.x.ticks.items():
        place = x + _WIDTH * panel.x.share(at), y + (_height(text) - _LINE) / 2
        look = f'font-size="8" text-anchor="{"end" if is_slanted else "middle"}"'
        yield _text(*place, text, look, angle=-40 if is_slanted else 0)
    y += _ticks_height(panel.x) + _height(panel.note) / 2 - 6
    yield _text(x + _WIDTH / 2, y, panel.note, 'font-style="italic" font-size="8"')


def _plot(plot: Plot, x_axis: Axis) -> Iterator[str]:
    height = _INCH * plot.height

    def point(x: float, y: float) -> _Point:
        return _WIDTH * x_axis.share(x), height * (1 - plot.y.share(y))

    grid = [[point(x, plot.y.low), point(x, plot.y.high)] for x in x_axis.ticks]
    grid += [[point(x_axis.low, y), point(x_axis.high, y)] for y in plot.y.ticks]
    yield from (_path(line, 'stroke="#e7e7e7" stroke-width=".8"') for line in grid)
    for xs, lows, highs, colour in plot.bands:
        for run in _runs(xs, lows, highs):
            edge = [point(x, low) for x, low, _ in run] + [point(x, top) for x, _, top in run[::-1]]
            yield _path(edge, 'opacity=".13"', colour)
    for xs, tops, widths, colour in plot.bars:
        for x, top, width in zip(xs, tops, widths, strict=True):
            low, top = plot.y.low, max(top, plot.y.low)
            corners = (x, low), (x, top), (x + width, top), (x + width, low)
            yield _path((point(*corner) for corner in corners), "", colour)
    for xs, ys, style in plot.lines:
        for run in _runs(xs, ys):
            points = [point(*each) for each in run]
            if style.linestyle:
                dashes = "1 2" if style.linestyle == ":" else "none"
                yield _path(points, f'stroke="{style.color}" stroke-dasharray="{dashes}"')
            yield from (_mark(each, style) for each in points if style.marker)
    for y, text in plot.texts.items():
        yield _text(_WIDTH / 2, height * (1 - plot.y.share(y)), text, 'font-style="italic"')
    yield _path([(0, 0), (0, height), (_WIDTH, height)], 'stroke="black" stroke-width=".8"')


def _runs(*columns: Iterable[float]) -> list[list[tuple[float, ...]]]:
    """The stretches of rows without a missing number."""
    groups = groupby(zip(*columns, strict=True), lambda row: all(map(math.isfinite, row)))
    return [list(run) for is_whole, run in groups if is_whole]


def _mark(centre: _Point, style: Style) -> str:
    size, edge = style.markersize, 'stroke="#222" stroke-width=".4"'
    if style.marker == "o":
        place = f'cx="{centre[0]:.1f}" cy="{centre[1]:.1f}" r="{size / 2}"'
        return f'<circle {place} fill="{style.color}" opacity="{style.alpha}" {edge}/>'
    if style.marker == "|":
        edge = f'stroke="{style.color}" stroke-width="2"'
    corners = ((centre[0] + size * x, centre[1] - size * y) for x, y in _corners(style.marker))
    return _path(corners, edge, style.color)


@cache
def _corners(marker: str) -> list[_Point]:
    shape = MarkerStyle(marker)
    return list(map(tuple, shape.get_transform().transform(shape.get_path().vertices)))


def _path(points: Iterable[_Point], look: str, fill: str = "none") -> str:
    places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{places}" fill="{fill}" {look}/>'


def _text(x: float, y: float, text: str, look: str = "", angle: int = 0) -> str:
    """`y` is the middle of its lines."""
    first = 3 - (_height(text) - _LINE) / 2
    lines = enumerate(text.splitlines())
    spans = (f'<tspan x="0" y="{first + _LINE * n}">{escape(line)}</tspan>' for n, line in lines)
    place = f"translate({x:.1f} {y:.1f}) rotate({angle})"
    return f'<text transform="{place}" {look}>{"".join(spans)}</text>' if text else ""


def _height(text: str) -> int:
    return _LINE * len(text.splitlines())


def _ticks_height(axis: Axis) -> float:
    texts = axis.ticks.values()
    slant = 0.6 * _INCH * text_width(texts) if is_crowded(texts) else 0
    return max(map(_height, texts), default=0) + slant + 4
