"""The figures of sweeps and learning curves. This module is imported only to draw one."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from glebridge._figure_style import LITERAL, add_legend
from glebridge._tables import decimals_for, one_line
from glebridge.analysis.figures import (
    folded,
    line_height,
    name_the_absent,
    panels_for,
    styles_for,
    text_width,
)
from glebridge.analysis.records import TRAIN_SIZE, Measure

_SMALL: dict[str, Any] = LITERAL | {"fontsize": 8}
_MOST_TICKS = 8
_MOST_WRITTEN = 8  # columns of a heat map that has its numbers in it


def curves(results: pd.DataFrame, options: list[str], measure: Measure) -> Figure:
    """For each dataset, each method's means along the first option, with a band of their spread."""
    is_curve = options[0] == TRAIN_SIZE
    second = f", {options[1]}=" + results["second"] if options[1:] else ""
    results = results.assign(line=results["method"] + second)
    lines = list(results["line"].unique())
    names = list(map(folded, lines))
    figure, panels = panels_for(results["dataset"].unique(), 2.6, text_width(names) + 1.2)
    figure.set_figheight(
        max(figure.get_figheight(), (line_height(names) + 0.01) * len(names) + 0.4)
    )
    extra: dict[str, Any] = {"linestyle": "-", "linewidth": 1.3, "markersize": 5}
    styles = {
        line: style | extra for line, style in zip(lines, styles_for(len(lines)), strict=True)
    }
    for dataset, axes in panels.items():
        own = results[results["dataset"] == dataset]
        own = own.assign(x=_value_axis(axes, own, is_curve)).sort_values("x")
        for line, part in own.groupby("line"):
            x, mean, std = part["x"], part["mean"], part["std"]
            style = styles[str(line)]
            axes.fill_between(x, mean - std, mean + std, color=style["color"], alpha=0.13, lw=0)
            axes.plot(x, mean, **style)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.locator_params(axis="y", nbins=5)
        gaps = own[own["problem"] != ""][["line", "first", "problem"]].to_numpy()
        name_the_absent(axes, [f"{line} at {first} ({why})" for line, first, why in gaps])
    handles = [Line2D([], [], **style) for style in styles.values()]
    add_legend(figure, handles, names, loc="outside right upper")
    label = "Training rows" if is_curve else one_line(options[0])
    if results["std"].notna().any():
        label += "\nMeans over the splits, with a band of one standard deviation"
    figure.supxlabel(label, **LITERAL)
    figure.supylabel(textwrap.fill(one_line(measure.heading), 40), **LITERAL)
    return figure


def _value_axis(axes: Axes, results: pd.DataFrame, is_curve: bool) -> "pd.Series[float]":
    """Set the axis up, and return each result's place on it.

    Numbers stand on a linear or a logarithmic scale, whichever keeps the nearest two further
    apart. Other values, and numbers that would crowd on both scales, are evenly spaced.
    """
    values = results.drop_duplicates("first").set_index("first")["x"].astype(float)
    if is_curve:
        labels = values.map("{:,.0f}".format)
    else:
        labels = pd.Series(
            [textwrap.fill(one_line(text), 14) for text in values.index], values.index
        )
    room = {}
    if values.notna().all():
        values = values.sort_values()
        room = {"linear": _least_gap(values.to_numpy())}
        if values.iloc[0] > 0:
            room["log"] = _least_gap(np.log(values.to_numpy()))
    scale = max(room, key=lambda each: room[each] * (1.5 if each == "linear" else 1), default=None)
    if scale is None or (room[scale] < 0.2 and not is_curve):
        values = pd.Series(np.arange(len(values), dtype=float), values.index)
    else:
        axes.set_xscale(scale)
    ticks = values.iloc[:: -(-len(values) // _MOST_TICKS)]
    axes.set_xticks(ticks, list(labels[ticks.index]), **_SMALL)
    axes.minorticks_off()
    _slant_if_crowded(axes, list(labels[ticks.index]))
    return results["first"].map(values)


def _least_gap(ascending: Any) -> float:
    """The smallest step as a share of the mean step."""
    steps = np.diff(ascending)
    return float(steps.min() / steps.mean()) if steps.any() else 1.0


def _slant_if_crowded(axes: Axes, labels: list[str]) -> None:
    if text_width(labels) * len(labels) > 2:
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")


def heat_maps(results: pd.DataFrame, options: list[str], measure: Measure) -> Figure:
    """For each dataset and method, the mean at each pair of values. Darker is better."""
    columns, rows = list(results["first"].unique()), list(results["second"].unique())
    parts = {
        f"{dataset}: {method}": part
        for (dataset, method), part in results.groupby(["dataset", "method"], sort=False)
    }
    across, down = ([folded(text) for text in texts] for texts in (columns, rows))
    height, width = 1.2 + 0.3 * min(len(rows), 12), 1.4 + 0.5 * min(len(columns), _MOST_WRITTEN)
    figure, panels = panels_for(list(parts), height, 0.5, width=width + text_width(down))
    for title, axes in panels.items():
        part = parts[title]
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
            step = -(-len(texts) // 12)
            axis.set_ticks(range(0, len(texts), step), texts[::step], **_SMALL)
        _slant_if_crowded(axes, across)
        axes.set_xlabel(one_line(options[0]), **LITERAL)
        axes.set_ylabel(one_line(options[1]), **LITERAL)
        axes.grid(False)
    figure.supxlabel(f"{one_line(measure.heading)}; darker is better", **LITERAL)
    return figure
