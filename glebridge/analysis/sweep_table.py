"""One measure along a sweep of one or two options, or along a learning curve."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glebridge._tables import decimals_for
from glebridge.analysis.records import (
    TRAIN_SIZE,
    MeasureValues,
    Records,
    read_records,
    tie_tolerance,
)
from glebridge.analysis.rendering import Printable, Section, picture
from glebridge.analysis.text_table import Row, TableCell, TextTable, row_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from glebridge.analysis.chart import Chart


class SweepTable(Printable):
    """One measure at each value of a sweep. Made by `Results.sweep` and `Results.learning_curve`.

    Parameters
    ----------
    name : str
        The sweep's name.
    points : list of (dict, MeasureValues, dict)
        For each point: its options' values, the measure there, and each dataset's mean number of
        training rows.

    Attributes
    ----------
    options : list of str
        The one or two options that vary.
    metric : str
        The measure's name.
    """

    def __init__(
        self,
        name: str,
        points: Sequence[tuple[Mapping[str, Any], MeasureValues, Mapping[str, float]]],
    ) -> None:
        self.name, self._points = name, points
        self._measure = points[0][1].measure
        self.options = [key.replace("__", ".") for key in points[0][0]]
        self.metric = self._measure.name

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded, in a row for each dataset, method and point.

        Returns
        -------
        DataFrame
            A column for each option, then n_train and those of `Analysis.summary`.
        """
        rows = [
            dict(zip(self.options, values.values(), strict=True))
            | {"n_train": sizes[row["dataset"]]}
            | row
            for values, measured, sizes in self._points
            for row in measured.to_frame().to_dict("records")
        ]
        frame = pd.DataFrame(rows)
        for place, option in enumerate(self.options):  # or 1 and None would become 1.0 and NaN
            given = [
                [*values.values()][place] for values, each, _ in self._points for _ in each.samples
            ]
            if len(set(map(type, given)) - {int, float}) and len(set(map(type, given))) > 1:
                frame[option] = pd.Series(given, dtype=object)
        return frame

    def plot(self) -> "Figure":
        """Draw a curve for each method, or for two options a heat map, for each dataset.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from glebridge.analysis.chart import Chart
        from glebridge.analysis.figures import as_figure

        drawn = self._drawn()
        return as_figure(drawn) if isinstance(drawn, Chart) else drawn

    def _drawn(self) -> "Chart | Figure":
        from glebridge.analysis import figures, plots

        draw = figures.heat_maps if self.options[1:] and not self._is_curve else plots.curves
        return draw(self._labelled(), self.options, self._measure)

    @property
    def _is_curve(self) -> bool:
        return self.options[0] == TRAIN_SIZE

    @property
    def _title(self) -> str:
        if self.name == TRAIN_SIZE:
            return "Learning curve"
        is_named = self.name != ", ".join(self.options)
        return self.name if is_named else f"Sweep of {' and '.join(self.options)}"

    def _labelled(self) -> pd.DataFrame:
        """A row for each result, with its options' values as the texts `first` and `second`.

        `x` is its place on an axis, or NaN if the first option's value is no number.
        """
        parts = []
        for values, measured, sizes in self._points:
            first, *second = values.values()
            part = measured.to_frame().assign(
                first=f"{first * 100:g}%" if self._is_curve and first <= 1 else _text(first),
                second=_text(second[0]) if second else "",
                x=first if type(first) in (int, float) else np.nan,
            )
            parts.append(part.assign(x=part["dataset"].map(sizes)) if self._is_curve else part)
        return pd.concat(parts, ignore_index=True)

    def _text_tables(self) -> list[TextTable]:
        results = self._labelled()
        columns = list(results["first"].unique())
        body = []
        for dataset, own in results.groupby("dataset", sort=False):
            places = decimals_for(own["mean"].abs().max())
            for method, block in own.groupby("method", sort=False):
                best = (self._measure.sign * block["mean"]).max()
                for second, line in block.groupby("second", sort=False):
                    name = f"{dataset}: {method}" + f", {self.options[-1]}={second}" * bool(second)
                    body.append([TableCell(name), *self._cells(line, columns, best, places)])
        heading = "Training rows" if self._is_curve else self.options[0]
        title = f"{self._title}: {self._measure.heading}"
        return [TextTable(title, row_of(heading, *columns), body, notes=self._notes(results))]

    def _cells(self, line: pd.DataFrame, columns: list[str], best: float, places: int) -> Row:
        cells = dict.fromkeys(columns, TableCell("not run", style="gap"))
        for first, mean, std, problem in line[["first", "mean", "std", "problem"]].to_numpy():
            if problem:
                cells[first] = TableCell(problem, style="gap")
                continue
            is_best = best - self._measure.sign * mean <= tie_tolerance(np.array(best))
            spread = "" if np.isnan(std) else f"{std:.{places}f}"
            style: Any = "best" if is_best and not self._is_curve else "plain"
            cells[first] = TableCell(f"{mean:z.{places}f}", style, spread)
        return list(cells.values())

    def _notes(self, results: pd.DataFrame) -> list[str]:
        pooled = any(each.is_pooled for _, at, _ in self._points for each in at.designs.values())
        over = "repeats, each with its folds pooled" if pooled else "splits"
        notes = ["Values of all folds' test rows pooled."] * pooled
        if results["std"].notna().any():
            notes = [f"Mean ± standard deviation over the {over}."]
        if self._is_curve:
            notes.append(
                "Each size is a random part of a split's training rows, and holds the smaller "
                "ones. The test rows are the same throughout."
            )
        if self.options != [TRAIN_SIZE]:
            notes.append(
                "These values are from the test rows, so the best of them is too hopeful. To "
                "choose an option, give the method a grid."
            )
        return notes + list(dict.fromkeys(n for _, each, _ in self._points for n in each.notes))


def _text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def sweep_tables(records: Records, chosen: Sequence[MeasureValues]) -> list[SweepTable]:
    """A table for each sweep and measure, on the datasets and methods of the records."""
    if records.points is None:
        return []
    custom, names = records.custom_metrics, [each.measure.name for each in chosen]
    by_sweep = defaultdict(list)
    for sweep, values, frame, cells in records.points([custom[n] for n in names if n in custom]):
        point = read_records(frame, cells, custom, records.pooled)
        datasets = tuple(name for name in records.datasets if name in point.datasets)
        methods = tuple(name for name in records.methods if name in point.methods)
        if datasets and methods:
            sizes = dict(cells.groupby("dataset")["n_train"].mean())
            by_sweep[sweep].append((values, point.subset(datasets, methods), sizes))
    return [
        SweepTable(sweep, [(values, point.of(name), sizes) for values, point, sizes in points])
        for sweep, points in by_sweep.items()
        for name in names
    ]


def sweep_sections(tables: Sequence[SweepTable]) -> list[Section]:
    """A part of the report for each sweep, with its table and figure for each measure."""
    sections = []
    for name in dict.fromkeys(table.name for table in tables):
        own = [table for table in tables if table.name == name]
        drawn = [table for table in own if table._labelled()["mean"].notna().any()]
        pictures = [picture(table._measure.title, table._drawn()) for table in drawn]
        shown = [each for table in own for each in table._text_tables()]
        sections.append(Section(own[0]._title, shown, pictures))
    return sections


def sweeps_frame(tables: Sequence[SweepTable]) -> pd.DataFrame:
    """The rows of all the tables, with a column for every option that any of them varies."""
    frames = [table.to_frame().astype(dict.fromkeys(table.options, object)) for table in tables]
    joined = pd.concat(
        [frame.assign(sweep=table.name) for table, frame in zip(tables, frames, strict=True)]
    )
    first = dict.fromkeys(["sweep", *(option for table in tables for option in table.options)])
    return joined[[*first, *(column for column in joined if column not in first)]]
