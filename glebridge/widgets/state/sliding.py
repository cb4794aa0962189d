"""What the views with sliders share: their rows, their charts and their table of measures."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glebridge._arrays import Ints
from glebridge._figure_style import LITERAL, tidy
from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, list_datasets, load_datasets
from glebridge.metrics import Metric

Table = tuple[list[str], list[list[str]]]
Source = Dataset | DataSpec | str | os.PathLike[str]

ROUND = [1, 2, 5, 10]
QUICK_CELLS = 250_000  # so many labels of rows are scored within a slider's step
_FEWEST_ROWS = 50


class TrainingRows(NamedTuple):
    """The rows that a view learns from, and words that say which they are."""

    rows: Dataset
    origin: str
    groups: Ints | None = None


def name_of(data: Source) -> str:
    """What to call the data, without reading it."""
    if isinstance(data, Dataset):
        return data.name
    if isinstance(data, DataSpec):
        return data.name or str(list_datasets(data)[0].name)
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    raise OptionError(f"data must be a Dataset or a data file's path; got {type(data).__name__}")


def training_rows(data: Source) -> TrainingRows:
    """A Dataset or a file as it is. Of a folder or a DataSpec, the training part if it has one."""
    loaded = []
    if isinstance(data, DataSpec) or (not isinstance(data, Dataset) and Path(data).is_dir()):
        with suppress(DataError):  # it has no such part, or the next reading says what is wrong
            loaded = load_datasets(data, given=True)
    first, *others = loaded or load_datasets(data)
    if others:
        raise DataError(f"{name_of(data)} holds {len(others) + 1} datasets; name one file")
    if not loaded:
        origin = f"all {len(first.rows):,} rows of {first.name}"
        return TrainingRows(first.rows, origin, first.groups)
    chosen = first.folds[0][0] if first.folds else np.arange(first.n_train or 0)
    which = "the training rows"
    if first.folds:
        which += " of the first fold"
    elif first.parts:
        which += f" in {first.parts[0][0]}"
    origin = f"{which} ({len(chosen):,}), and none of the test rows"
    groups = None if first.groups is None else first.groups[chosen]
    return TrainingRows(first.rows[chosen], origin, groups)


def quick_rows(n_labels: int) -> int:
    """How many rows a slider can score at once."""
    return max(_FEWEST_ROWS, QUICK_CELLS // n_labels)


def one_two_five(lowest: int, highest: int) -> list[float]:
    """Round numbers between two powers of ten.

    >>> one_two_five(-1, 0)
    [0.1, 0.2, 0.5, 1.0]
    """
    steps = [float(f"{first}e{power}") for power in range(lowest, highest) for first in (1, 2, 5)]
    return [*steps, 10.0**highest]


def new_chart() -> Figure:
    """A figure to draw in at every move of a slider. A new one each time would be too slow."""
    figure = Figure(figsize=(5.2, 2.85))
    axes = figure.add_axes((0.15, 0.235, 0.82, 0.62))
    axes.xaxis.set_label_coords(0.5, -0.13)
    axes.yaxis.set_label_coords(-0.135, 0.5)
    axes.locator_params(nbins=5, steps=ROUND)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value + 0.0:.5g}".replace("-", "−"))
    tidy(axes, grid=False)
    return figure


def clear_chart(axes: Axes, title: str, x_title: str, y_title: str) -> None:
    for artist in [*axes.lines, *axes.collections]:
        artist.remove()
    axes.relim()
    axes.set_title(title, y=1, **LITERAL)
    axes.set_xlabel(x_title, **LITERAL)
    axes.set_ylabel(y_title, **LITERAL)


def legend_below(axes: Axes) -> None:
    axes.legend(frameon=False, fontsize=8, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.22))


def changes(
    metrics: Iterable[Metric], now: Mapping[str, float], before: Mapping[str, float]
) -> list[list[str]]:
    """A line for each measure: its title, both values, and whether it got better."""
    lines = []
    for metric in metrics:
        new, old = now[metric.name], before[metric.name]
        change = round(new - old, 4)
        verdict = "better" if (change > 0) == metric.greater_is_better else "worse"
        moved = f"{change:+.4f} {verdict}".replace("-", "−") if abs(change) > 0 else "–"
        lines.append([metric.title, f"{new:.4f}", f"{old:.4f}", moved])
    return lines
