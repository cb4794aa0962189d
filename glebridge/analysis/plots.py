"""What the charts show: spreads, times, reliability and the curves of sweeps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glebridge._arrays import Floats
from glebridge._figure_style import BLUE, GREY, RED
from glebridge._tables import one_line
from glebridge.analysis.chart import (
    Axis,
    Chart,
    Panel,
    Plot,
    Style,
    folded,
    line_height,
    styles_for,
    thinned,
)
from glebridge.analysis.records import TRAIN_SIZE, Measure, MeasureValues

_JOINED = {"linestyle": "-", "markersize": 5}


def spread(measured: MeasureValues) -> Chart:
    """For each dataset and method, a dot for each split and a stroke at the mean."""
    names = [folded(method) for method in measured.methods]
    rows, panels = Axis(len(names) - 0.4, -0.6, dict(enumerate(names))), {}
    for dataset in measured.datasets:
        plot = Plot(rows, 0.1 + line_height(names) * len(names))
        for place, method in enumerate(measured.methods):
            sample = measured.samples[dataset, method]
            if sample.problem:
                plot.texts[place] = sample.problem
                continue
            offsets = np.linspace(-0.2, 0.2, len(sample.values) + 2)[1:-1]
            plot.lines.append((sample.values, place + offsets, Style(BLUE, "o", 4, alpha=0.7)))
            plot.lines.append(([sample.mean], [place], Style(RED, "|", 12)))
        panels[dataset] = Panel(Axis.around(x for xs, _, _ in plot.lines for x in xs), [plot])
    label = f"{one_line(measured.measure.heading)}\nDots are splits, and the stroke is their mean"
    return Chart(panels, label, shares_y=True)


def quality_against_time(measured: MeasureValues, *times: MeasureValues) -> Chart:
    """For each dataset, each method's mean against the sum of its mean times."""
    styles, panels = styles_for(measured.methods), {}
    for dataset in measured.datasets:
        absent, points = [], []
        for method, style in styles.items():
            sample = measured.samples[dataset, method]
            seconds = sum(each.samples[dataset, method].mean for each in times)
            if sample.problem or not seconds > 0:
                absent.append(f"{method} ({sample.problem or 'not timed'})")
            else:
                points.append(([seconds], [sample.mean], style))
        xs, ys = [x for (x,), _, _ in points], [y for _, (y,), _ in points]
        x = Axis.logarithmic(min(xs) / 1.8, max(xs) * 1.8, "g") if xs else Axis.around(xs)
        panels[dataset] = Panel(x, [Plot(Axis.around(ys), 1.8, lines=points)], absent)
    label = "Seconds to fit and predict one split"
    return Chart(panels, label, measured.measure.heading, [*styles.items()])


def reliability(bins_of: Mapping[str, Mapping[str, pd.DataFrame | str]]) -> Chart:
    """In each panel, a curve through each method's bins, above bars of their numbers of entries."""
    styles, panels = styles_for(next(iter(bins_of.values())), **_JOINED), {}
    chances = Axis(-0.03, 1.03, {step / 5: f"{step / 5:.1f}" for step in range(6)})
    for title, own in bins_of.items():
        drawn = {method: bins for method, bins in own.items() if not isinstance(bins, str)}
        most = max((bins["entries"].max() for bins in drawn.values()), default=1)
        counts = Axis.logarithmic(0.6, max(2 * most, 10), ",.0f")
        curves, bars = Plot(chances, 2.5, "Observed frequency"), Plot(counts, 0.85, "Entries")
        curves.lines.append(([0, 1], [0, 1], Style(GREY, linestyle=":")))
        for place, (method, bins) in enumerate(drawn.items()):
            curves.lines.append((bins["predicted"], bins["observed"], styles[method]))
            span = bins["upper"] - bins["lower"]
            width = 0.8 * span / len(drawn)
            left = bins["lower"] + 0.1 * span + place * width
            bars.bars.append((left, bins["entries"], width, styles[method].color))
        absent = [f"{method} ({why})" for method, why in own.items() if isinstance(why, str)]
        panels[title] = Panel(chances, [curves, bars], absent)
    label = "Predicted chance (the dotted line is perfect calibration)"
    return Chart(panels, label, legend=[*styles.items()])


def curves(results: pd.DataFrame, options: list[str], measure: Measure) -> Chart:
    """For each dataset, each method's means along the first option, with a band of their spread."""
    is_curve = options[0] == TRAIN_SIZE
    second = f", {options[1]}=" + results["second"] if options[1:] else ""
    results = results.assign(line=results["method"] + second)
    styles, panels = styles_for(results["line"].unique(), **_JOINED), {}
    for dataset, own in results.groupby("dataset", sort=False):
        axis, places = _value_axis(own, is_curve)
        own = own.assign(x=places, low=own["mean"] - own["std"], high=own["mean"] + own["std"])
        plot = Plot(Axis.around(own[["low", "mean", "high"]].to_numpy(float).ravel()), 1.9)
        for line, part in own.sort_values("x").groupby("line"):
            plot.bands.append((part["x"], part["low"], part["high"], styles[str(line)].color))
            plot.lines.append((part["x"], part["mean"], styles[str(line)]))
        gaps = own[own["problem"] != ""][["line", "first", "problem"]].to_numpy()
        absent = [f"{line} at {first} ({why})" for line, first, why in gaps]
        panels[str(dataset)] = Panel(axis, [plot], absent)
    label = "Training rows" if is_curve else one_line(options[0])
    if results["std"].notna().any():
        label += "\nMeans over the splits, with a band of one standard deviation"
    return Chart(panels, label, measure.heading, [*styles.items()])


def _value_axis(results: pd.DataFrame, is_curve: bool) -> tuple[Axis, "pd.Series[float]"]:
    """The axis, and each result's place on it.

    Numbers stand on a linear or a logarithmic scale, whichever keeps the nearest two further
    apart. Other values, and numbers that would crowd on both scales, are evenly spaced.
    """
    values = results.drop_duplicates("first").set_index("first")["x"].astype(float)
    labels = {
        text: f"{x:,.0f}" if is_curve else folded(str(text), 14) for text, x in values.items()
    }
    room = {}
    if values.notna().all():
        values = values.sort_values()
        room = {"linear": _least_gap(values.to_numpy())}
        if values.iloc[0] > 0:
            room["log"] = _least_gap(np.log(values.to_numpy()))
    scale = max(room, key=lambda each: room[each] * (1.5 if each == "linear" else 1), default=None)
    if scale is None or (room[scale] < 0.2 and not is_curve):
        scale, values = "linear", pd.Series(np.arange(len(values), dtype=float), values.index)
    ticks = {values[text]: labels[text] for text in thinned(list(values.index), 8)}
    axis = Axis.around(np.log(values) if scale == "log" else values, ticks)
    if scale == "log":
        axis = Axis(np.exp(axis.low), np.exp(axis.high), ticks, is_log=True)
    return axis, results["first"].map(values)


def _least_gap(ascending: Floats) -> float:
    """The smallest step as a share of the mean step."""
    steps = np.diff(ascending)
    return float(steps.min() / steps.mean()) if steps.any() else 1.0
