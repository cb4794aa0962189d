"""Figures. They belong to no pyplot window, and this module is imported only to draw one."""

import math
import textwrap
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, StrMethodFormatter

from glebridge._figure_style import BLUE, COLOURS, GREY, LITERAL, RED, add_legend, tidy
from glebridge._tables import one_line
from glebridge.analysis.rank_tests import BonferroniDunnTest, RankTest
from glebridge.analysis.records import MeasureValues

_INCHES_PER_CHARACTER = 0.075
_NAME_COLUMNS = 32
_MARKERS = "os^DvPX*<>ph"  # more than there are colours, so that the pairs differ


def critical_difference(test: RankTest, measured: MeasureValues) -> Figure:
    """Methods on an axis of average ranks, with a bar over those that are not shown to differ."""
    notes = [test.conclusion, *measured.rank_notes]
    if test.critical_difference is None:
        figure = Figure(figsize=(7, 1.4))
        figure.text(0.5, 0.5, _wrapped(notes, 7), ha="center", va="center", **LITERAL)
        return figure

    ranks, bars = test.average_ranks, test._bars()
    count, left = len(ranks), math.ceil(len(ranks) / 2)
    labels = [f"{folded(str(name))} ({rank:.2f})" for name, rank in ranks.items()]
    margin, step = text_width(labels) + 0.3, line_height(labels)
    width = 4.6 + 2 * margin
    caption = _wrapped([test._bar_legend(), *notes], width)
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


def spread(measured: MeasureValues) -> Figure:
    """For each dataset and method, a dot for each split and a stroke at the mean."""
    names = [folded(method) for method in measured.methods]
    height = 0.7 + line_height(names) * len(names)
    figure, panels = panels_for(measured.datasets, height, text_width(names), share_y=True)
    for dataset, axes in panels.items():
        for place, method in enumerate(measured.methods):
            sample = measured.samples[dataset, method]
            if sample.problem:
                where = axes.get_yaxis_transform()
                text = axes.text(0.5, place, sample.problem, transform=where, **LITERAL)
                text.set(ha="center", va="center", style="italic")
                continue
            count = len(sample.values)
            offsets = np.linspace(-0.2, 0.2, count + 2)[1:-1]
            axes.plot(sample.values, place + offsets, "o", color=BLUE, alpha=0.7, ms=4)
            axes.plot([sample.mean], [place], "|", color=RED, ms=12, mew=2)
        axes.set_yticks(range(len(names)), names, **LITERAL)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.ticklabel_format(axis="x", useOffset=False)
        if measured.means.loc[[dataset]].isna().all(axis=None):
            axes.set_xticks([])
    label = f"{one_line(measured.measure.heading)}\nDots are splits, and the stroke is their mean"
    figure.supxlabel(label, **LITERAL)
    return figure


def quality_against_time(
    measured: MeasureValues, fit: MeasureValues, predict: MeasureValues
) -> Figure:
    """For each dataset, each method's mean against its mean time to fit and predict."""
    names = [folded(method) for method in measured.methods]
    figure, panels = panels_for(measured.datasets, 2.4, text_width(names) + 1)
    figure.set_figheight(
        max(figure.get_figheight(), (line_height(names) + 0.01) * len(names) + 0.4)
    )
    styles = styles_for(len(names))
    for dataset, axes in panels.items():
        absent, times = [], []
        for method, style in zip(measured.methods, styles, strict=True):
            sample = measured.samples[dataset, method]
            seconds = fit.samples[dataset, method].mean + predict.samples[dataset, method].mean
            if sample.problem or not seconds > 0:
                absent.append(f"{method} ({sample.problem or 'not timed'})")
            else:
                axes.plot([seconds], [sample.mean], **style)
                times.append(seconds)
        if times:
            _time_axis(axes, min(times), max(times))
        else:
            axes.set(xticks=[], yticks=[])
        name_the_absent(axes, absent)
    handles = [Line2D([], [], **style) for style in styles]
    add_legend(figure, handles, names, loc="outside right upper")
    figure.supxlabel("Seconds to fit and predict one split", **LITERAL)
    figure.supylabel(textwrap.fill(one_line(measured.measure.heading), 40), **LITERAL)
    return figure


def reliability(panels: Mapping[str, Mapping[str, pd.DataFrame | str]]) -> Figure:
    """In each panel, a curve through each method's bins, above bars of their numbers of entries."""
    methods = list(next(iter(panels.values())))
    names, styles = list(map(folded, methods)), styles_for(len(methods))
    rows, columns = _grid_shape(len(panels))
    height = max(4.0 * rows + 0.3, (line_height(names) + 0.01) * len(names) + 0.4)
    figure = Figure(figsize=(3.1 * columns + text_width(names) + 1.2, height), layout="constrained")
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[3, 1] * rows)
    for number, (title, panel) in enumerate(panels.items()):
        row, column = divmod(number, columns)
        curves = figure.add_subplot(grid[2 * row, column])
        bars = figure.add_subplot(grid[2 * row + 1, column], sharex=curves)
        curves.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        drawn = [
            (bins, style)
            for bins, style in zip(panel.values(), styles, strict=True)
            if not isinstance(bins, str)
        ]
        for place, (bins, style) in enumerate(drawn):
            line: dict[str, Any] = style | {"linestyle": "-", "linewidth": 1.2, "markersize": 5}
            curves.plot(bins["predicted"], bins["observed"], **line)
            span = bins["upper"] - bins["lower"]
            width = 0.8 * span / len(drawn)
            left = bins["lower"] + 0.1 * span + place * width
            bars.bar(left, bins["entries"], width, align="edge", color=style["color"])
        curves.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        most = max((bins["entries"].max() for bins, _ in drawn), default=1)
        bars.set_ylim(0.5, max(2 * most, 10))
        bars.set_yscale("log")
        bars.yaxis.set_major_locator(LogLocator(numticks=4))
        bars.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        bars.minorticks_off()
        for axes, label in [(curves, "Observed frequency"), (bars, "Entries")]:
            axes.set_ylabel(label * (column == 0), **LITERAL)
            tidy(axes)
        curves.tick_params(labelbottom=False)
        _set_title(curves, title)
        name_the_absent(bars, [f"{m} ({why})" for m, why in panel.items() if isinstance(why, str)])
    add_legend(
        figure, [Line2D([], [], **each) for each in styles], names, loc="outside right upper"
    )
    figure.supxlabel("Predicted chance (the dotted line is perfect calibration)", **LITERAL)
    return figure


def styles_for(count: int) -> list[dict[str, Any]]:
    """A mark for each method."""
    return [
        {
            "color": COLOURS[place % len(COLOURS)],
            "marker": _MARKERS[place % len(_MARKERS)],
            "linestyle": "",
            "markersize": 7,
            "markeredgecolor": "#222222",
            "markeredgewidth": 0.4,
        }
        for place in range(count)
    ]


def name_the_absent(axes: Axes, absent: list[str]) -> None:
    if absent:
        text = _wrapped([f"Not drawn: {', '.join(absent)}"], 2.9, max_lines=4)
        axes.set_xlabel(text, style="italic", **LITERAL).set_fontsize(8)


def _time_axis(axes: Axes, shortest: float, longest: float) -> None:
    axes.set_xscale("log")
    axes.set_xlim(shortest / 1.8, longest * 1.8)
    steps = (1, 2, 5) if longest / shortest < 20 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.minorticks_off()
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.locator_params(axis="y", nbins=5)
    axes.margins(y=0.1)


def panels_for(
    titles: Collection[str],
    height: float,
    margin: float,
    *,
    width: float = 2.7,
    share_y: bool = False,
) -> tuple[Figure, dict[str, Axes]]:
    """A panel of this size in inches for each title, and a margin beside them all."""
    count = len(titles)
    rows, columns = _grid_shape(count)
    size = (max(width * columns, 4) + margin, height * rows + 0.5)
    figure = Figure(figsize=size, layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).flat)
    for axes in grid[count:]:
        axes.remove()
    panels = dict(zip(titles, grid, strict=False))
    for dataset, axes in panels.items():
        _set_title(axes, dataset)
        tidy(axes)
    return figure, panels


def _grid_shape(count: int) -> tuple[int, int]:
    rows = math.ceil(count / 4)
    return rows, math.ceil(count / rows)


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(textwrap.fill(one_line(title), 30), **LITERAL, fontweight="bold", y=1)


def folded(name: str) -> str:
    """A long name in several lines, so that it leaves the plot its room."""
    return textwrap.fill(one_line(name), _NAME_COLUMNS, break_on_hyphens=False)


def text_width(names: list[str]) -> float:
    return max(len(line) for name in names for line in name.split("\n")) * _INCHES_PER_CHARACTER


def line_height(names: list[str]) -> float:
    return 0.22 + 0.08 * max(name.count("\n") for name in names)


def _wrapped(sentences: list[str], inches: float, max_lines: int | None = None) -> str:
    columns = int(inches / _INCHES_PER_CHARACTER)
    return textwrap.fill(one_line(" ".join(sentences)), columns, max_lines=max_lines)
