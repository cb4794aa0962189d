"""Matplotlib figures. They belong to no pyplot window, and this is imported only to draw one."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from glebridge._figure_style import BLUE, LITERAL, RED, add_legend, tidy
from glebridge._tables import decimals_for, one_line
from glebridge.analysis.chart import (
    Axis,
    Chart,
    Plot,
    Style,
    folded,
    grid_shape,
    is_crowded,
    line_height,
    text_width,
    thinned,
    wrapped,
)
from glebridge.analysis.rank_tests import BonferroniDunnTest, RankTest
from glebridge.analysis.records import Measure, MeasureValues

_SMALL: dict[str, Any] = LITERAL | {"fontsize": 8}
_MOST_WRITTEN = 8  # columns of a heat map that has its numbers in it


def as_figure(chart: Chart) -> Figure:
    rows, columns = grid_shape(len(chart.panels))
    first = next(iter(chart.panels.values())).plots
    heights, names = [plot.height for plot in first], [folded(name) for name, _ in chart.legend]
    margin = text_width(first[0].y.ticks.values()) if chart.shares_y else text_width(names) + 1.2
    height = max((sum(heights) + 0.6) * rows, (line_height(names) + 0.01) * len(names)) + 0.5
    figure = Figure(figsize=(max(2.8 * columns, 4) + margin, height), layout="constrained")
    grid = figure.add_gridspec(len(heights) * rows, columns, height_ratios=heights * rows)
    for number, (title, panel) in enumerate(chart.panels.items()):
        row, column = divmod(number, columns)
        stack = [
            figure.add_subplot(grid[len(heights) * row + n, column]) for n in range(len(first))
        ]
        for axes, plot in zip(stack, panel.plots, strict=True):
            _draw(axes, plot, panel.x)
            axes.set_ylabel("" if column else plot.label, **LITERAL)
            axes.tick_params(
                labelleft=not (column and chart.shares_y), labelbottom=axes is stack[-1]
            )
        _set_title(stack[0], title)
        _slant_if_crowded(stack[-1], panel.x.ticks.values())
        stack[-1].set_xlabel(panel.note, style="italic", **_SMALL)
    if chart.legend:
        marks = [Line2D([], [], **_keywords(style)) for _, style in chart.legend]
        add_legend(figure, marks, names, loc="outside right upper")
    figure.supxlabel(chart.x_label, **LITERAL)
    if chart.y_label:
        figure.supylabel(folded(chart.y_label, 40), **LITERAL)
    return figure


def _draw(axes: Axes, plot: Plot, x_axis: Axis) -> None:
    for x, low, high, colour in plot.bands:
        axes.fill_between(x, low, high, color=colour, alpha=0.13, lw=0)
    for x, height, width, colour in plot.bars:
        axes.bar(x, height, width, align="edge", color=colour)
    for x, y, style in plot.lines:
        axes.plot(x, y, **_keywords(style))
    for y, text in plot.texts.items():
        look: dict[str, Any] = {"ha": "center", "va": "center", "style": "italic"}
        axes.text(0.5, y, text, transform=axes.get_yaxis_transform(), **look, **LITERAL)
    for name, axis, own in [("x", x_axis, axes.xaxis), ("y", plot.y, axes.yaxis)]:
        axes.set(**{f"{name}lim": (axis.low, axis.high)})
        axes.set(**{f"{name}scale": "log" if axis.is_log else "linear"})
        own.set_ticks(list(axis.ticks), list(axis.ticks.values()), **_SMALL)
    axes.minorticks_off()
    tidy(axes)


def _keywords(style: Style) -> dict[str, Any]:
    edge = {"mew": 2} if style.marker == "|" else {"mew": 0.4, "mec": "#222222"}
    return style._asdict() | edge | {"linewidth": 1.2}


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(folded(title, 30), **LITERAL, fontweight="bold", y=1)


def _slant_if_crowded(axes: Axes, labels: Collection[str]) -> None:
    if is_crowded(labels):
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")


def critical_difference(test: RankTest, measured: MeasureValues) -> Figure:
    """Methods on an axis of average ranks, with a bar over those that are not shown to differ."""
    notes = [test.conclusion, *measured.rank_notes]
    if test.critical_difference is None:
        figure = Figure(figsize=(7, 1.4))
        figure.text(0.5, 0.5, wrapped(notes, 7), ha="center", va="center", **LITERAL)
        return figure

    ranks, bars = test.average_ranks, test._bars()
    count, left = len(ranks), math.ceil(len(ranks) / 2)
    labels = [f"{folded(str(name))} ({rank:.2f})" for name, rank in ranks.items()]
    margin, step = text_width(labels) + 0.3, line_height(labels)
    width = 4.6 + 2 * margin
    caption = wrapped([test._bar_legend(), *notes], width)
    first_label = 0.25 + 0.11 * len(bars)
    bottom = first_label + step * left
    end = bottom + 0.17 * (caption.count("\n") + 1) + 0.1

    # Across, the unit is a rank; downwards it is an inch.
    figure = Figure(figsize=(width, end + 0.95))
    axes = figure.add_axes((margin / width, 0, 4.6 / width, 1))
    reach = max(count, 1 + test.critical_difference)
    axes.set(xlim=(1, reach), ylim=(end, -0.95))
    axes.set_axis_off()

    def line(xs: list[float], ys: list[float], colour: str = "#555555", size: float = 0.9) -> None:
        axes.plot(xs, ys, color=colour, linewidth=size, clip_on=False, solid_capstyle="round")

    def write(x: float, y: float, text: str, ha: str = "center", va: str = "center") -> None:
        axes.text(x, y, text, ha=ha, va=va, **LITERAL)

    write((1 + reach) / 2, -0.8, f"Average rank by {one_line(measured.measure.title)}; 1 is best")
    cd = test.critical_difference
    line([1, 1, 1, 1 + cd, 1 + cd, 1 + cd], [-0.43, -0.35, -0.39, -0.39, -0.43, -0.35])
    write(1 + cd / 2, -0.52, f"CD = {cd:.2f}")
    line([1, count], [0, 0])
    for tick in range(1, count + 1, math.ceil(count / 20)):
        line([tick, tick], [0, -0.06])
        write(tick, -0.16, str(tick))
    overhang = (reach - 1) * 0.025
    for place, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        on_left = place < left
        y = first_label + step * (place if on_left else count - 1 - place)
        x = 1 - overhang if on_left else count + overhang
        line([rank, rank, x], [0, y, y])
        write(x + overhang * (-0.4 if on_left else 0.4), y, label, "right" if on_left else "left")
    for level, (low, high) in enumerate(bars):
        y = 0.13 + 0.11 * level
        if isinstance(test, BonferroniDunnTest):  # its ends are exact, and decide
            axes.plot([low, high], [y, y], color=BLUE, lw=3.5, solid_capstyle="butt")
            axes.plot([ranks[test.reference]], [y], "o", color=RED, clip_on=False)
        else:
            line([low - overhang / 3, high + overhang / 3], [y, y], BLUE, 3.5)
    write((1 + reach) / 2, bottom, caption, va="top")
    return figure


def heat_maps(results: pd.DataFrame, options: list[str], measure: Measure) -> Figure:
    """For each dataset and method, the mean at each pair of values. Darker is better."""
    columns, rows = list(results["first"].unique()), list(results["second"].unique())
    parts = {
        f"{dataset}: {method}": part
        for (dataset, method), part in results.groupby(["dataset", "method"], sort=False)
    }
    across, down = ([folded(text) for text in texts] for texts in (columns, rows))
    height, width = 1.2 + 0.3 * min(len(rows), 12), 1.4 + 0.5 * min(len(columns), _MOST_WRITTEN)
    shape = grid_shape(len(parts))
    size = max((width + text_width(down)) * shape[1], 4) + 0.5, height * shape[0] + 0.5
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, part) in enumerate(parts.items(), start=1):
        axes = figure.add_subplot(*shape, number)
        _set_title(axes, title)
        tidy(axes, grid=False)
        means = part.pivot(index="second", columns="first", values="mean")
        grid = means.reindex(index=rows, columns=columns).to_numpy(float)
        scale = results.loc[results["dataset"] == part["dataset"].iloc[0], "mean"]
        colours = "Blues" if measure.greater_is_better else "Blues_r"
        limits: dict[str, Any] = {"vmin": scale.min(), "vmax": scale.max()}
        image = axes.imshow(grid, colours, aspect="auto", origin="lower", **limits)
        bar = figure.colorbar(image, ax=axes, ticks=MaxNLocator(4))
        bar.ax.tick_params(labelsize=8)
        places = max(decimals_for(scale.abs().max()) - 1, 0)
        for (row, column), mean in np.ndenumerate(grid):
            if len(columns) <= _MOST_WRITTEN and len(rows) <= 12:
                is_dark = not np.isnan(mean) and image.cmap(image.norm(mean))[0] < 0.35
                text = "–" if np.isnan(mean) else f"{mean:z.{places}f}"
                ink = "white" if is_dark else "black"
                axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=7.5)
        for axis, texts in [(axes.xaxis, across), (axes.yaxis, down)]:
            axis.set_ticks(thinned(range(len(texts)), 12), thinned(texts, 12), **_SMALL)
        _slant_if_crowded(axes, across)
        axes.set_xlabel(one_line(options[0]), **LITERAL)
        axes.set_ylabel(one_line(options[1]), **LITERAL)
    figure.supxlabel(f"{one_line(measure.heading)}; darker is better", **LITERAL)
    return figure
