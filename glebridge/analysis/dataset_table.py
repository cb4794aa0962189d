"""Tables of plain figures: any DataFrame, and the sizes and label figures of datasets."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from glebridge.analysis.rendering import Printable
from glebridge.analysis.text_table import TextTable, row_of
from glebridge.data import Statistics

# The fields of Statistics that are shown, with their headings and formats.
_COLUMNS = {
    "rows": ("Rows", ","),
    "features": ("Features", ","),
    "labels": ("Labels", ","),
    "cardinality": ("Cardinality", ".3f"),
    "density": ("Density", ".3f"),
    "distinct_label_sets": ("Label sets", ","),
    "mean_ir": ("MeanIR", ",.2f"),
}
_MORE = ["max_ir", "rows_without_labels", "rows_with_unknown_labels", "repeated_rows"]


class FrameTable(Printable):
    """Any DataFrame as a table that prints, and has `to_csv`, `to_json`, `to_latex` and the rest.

    Parameters
    ----------
    frame : DataFrame
        Its first column names the rows, and its index is ignored.
    title : str
        The heading, and the caption in LaTeX.
    notes : list of str, default=()
        Sentences to print under it.
    """

    def __init__(self, frame: pd.DataFrame, title: str, notes: Sequence[str] = ()) -> None:
        self._frame, self._title, self._notes = frame, title, notes

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded.

        Returns
        -------
        DataFrame
        """
        return self._frame.copy()

    def _text_tables(self) -> list[TextTable]:
        def text(value: object) -> str:
            return _shown(value, "z.4f") if isinstance(value, float) else str(value)

        header = row_of(*map(str, self._frame.columns))
        body = [row_of(*map(text, row)) for row in self._frame.itertuples(index=False)]
        return [TextTable(self._title, header, body, notes=self._notes)]


class DatasetTable(Printable):
    """A row of statistics for each dataset. Made by `dataset_table` and `Results.dataset_table`.

    Parameters
    ----------
    statistics : dict from str to Statistics
        What `Dataset.statistics` gives, by the name to show.
    """

    def __init__(self, statistics: Mapping[str, Statistics]) -> None:
        self.statistics = dict(statistics)

    def to_frame(self) -> pd.DataFrame:
        """The figures, unrounded, in a row for each dataset.

        Returns
        -------
        DataFrame
            Columns dataset, rows, features, labels, cardinality, density, distinct_label_sets,
            mean_ir, max_ir, rows_without_labels, rows_with_unknown_labels and repeated_rows.
        """
        fields = [*_COLUMNS, *_MORE]
        rows = [
            [name, *(getattr(figures, field) for field in fields)]
            for name, figures in self.statistics.items()
        ]
        return pd.DataFrame(rows, columns=["dataset", *fields])

    def _text_tables(self) -> list[TextTable]:
        body = [
            row_of(name, *(_shown(getattr(figures, f), form) for f, (_, form) in _COLUMNS.items()))
            for name, figures in self.statistics.items()
        ]
        notes = [
            "Cardinality is the mean number of labels of a row, and density is that divided by the "
            "number of labels. Label sets counts the distinct combinations. MeanIR is the mean "
            "ratio of the commonest label's frequency to each label's own."
        ]
        every = self.statistics.items()
        caveats = {
            "The label figures leave out the rows with an unknown label": {
                name: figures.rows_with_unknown_labels for name, figures in every
            },
            "MeanIR leaves out the labels that never occur": {
                name: len(figures.unused_labels) for name, figures in every
            },
        }
        for caveat, counts in caveats.items():
            if places := [f"{count:,} in {name}" for name, count in counts.items() if count]:
                notes.append(f"{caveat}: {', '.join(places)}.")
        header = row_of("Dataset", *(heading for heading, _ in _COLUMNS.values()))
        return [TextTable("Statistics of the datasets", header, body, notes=notes)]


def _shown(value: float, form: str) -> str:
    return "–" if math.isnan(value) else format(value, form)
