"""The entry point: from the measures of every fit to tables, tests, figures and files."""

import copy
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from glebridge._checks import choice
from glebridge.analysis import report
from glebridge.analysis.by_measure import ByMeasure, documented
from glebridge.analysis.dataset_table import DatasetTable
from glebridge.analysis.description import StudyDescription, describe
from glebridge.analysis.findings import (
    BRIEF_TESTS,
    MeasureReport,
    Tests,
    chosen_tests,
)
from glebridge.analysis.records import (
    SUMMARY_COLUMNS,
    Metrics,
    Points,
    Records,
    Remark,
    StudyContext,
    as_note,
    read_records,
)
from glebridge.analysis.reliability import (
    checked_bins,
    pooled_bins,
    reliability_figure,
)
from glebridge.analysis.rendering import as_html, as_text
from glebridge.analysis.report_folder import ReportFolder
from glebridge.errors import DataError, Notice, Option, OptionError
from glebridge.metrics import Metric

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Iterable[str] | None


class Analysis(ByMeasure):
    """Statistics, tables, figures and reports for a comparison, finished or not.

    `Results.analysis` makes one; call this class for numbers from elsewhere. A method has a mean
    on a dataset only if it has a value on every split. Otherwise the tables say what is missing.

    Parameters
    ----------
    frame : DataFrame
        Columns dataset, method, repeat, fold, metric and value. Datasets and methods keep the
        order in which they first appear.
    cells : DataFrame
        A row for every planned fit: dataset, method, repeat, fold, status ("done", "failed",
        "timeout" or "pending"), error, n_train, n_test, fit_seconds and predict_seconds.
        Where repeats can divide the rows in the same way, as a dataset's own train and test
        files do, add a column split that is equal for equal divisions, such as their checksum.
        The t-tests then count each division once. A column no_probabilities may say why a fit
        has none, for the tables of the measures that need them.
    custom_metrics : iterable of Metric, default=()
        The measures in `frame` that `get_metric` does not know.
    notes : iterable of str or tuple, default=()
        Sentences that a reader of the numbers should see. They stand in `text` and the reports.
        A tuple (sentence, dataset, method) is left out with either of those, and one may be None.
    reliability : DataFrame, default=None
        For `plot_reliability`: each fit's `reliability_bins`, with its dataset, method, repeat
        and fold as further columns.
    pooled : bool, default=False
        Whether `frame` has one value for each repeat, as its fold 0, which scores the test rows of
        all its fits together. Such values all come from the same rows, so they get no t-test.
    study : internal, default=None
        What `Results.analysis` knows for `describe` and `dataset_table`.
    sweeps : internal, default=None
        What it knows of the study's sweeps.

    Examples
    --------
    >>> key = {"dataset": "scene", "method": [*"aaabbb"], "repeat": 0, "fold": [0, 1, 2] * 2}
    >>> frame = pd.DataFrame(key).assign(metric="micro_f1", value=[.8, .7, .9, .6, .51, .69])
    >>> cells = pd.DataFrame(key).assign(status="done", error="", n_train=200, n_test=100)
    >>> analysis = Analysis(frame, cells.assign(fit_seconds=1.0, predict_seconds=0.1))
    >>> print(analysis.table("micro_f1"))  # doctest: +ELLIPSIS
    Micro F1 (higher is better)
    Dataset  a                    b
    ...
    scene    0.8000 ± 0.1000 (1)  0.6000 ± 0.0900 (2) ●
    ...
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        cells: pd.DataFrame,
        *,
        custom_metrics: Iterable[Metric] = (),
        notes: Iterable[Remark] = (),
        reliability: pd.DataFrame | None = None,
        pooled: bool = False,
        study: StudyContext | None = None,
        sweeps: Points | None = None,
    ) -> None:
        custom = {metric.name: metric for metric in custom_metrics}
        self._records = replace(
            read_records(frame, cells, custom, pooled),
            notes=[notes] if isinstance(notes, str) else list(map(as_note, notes)),
            bins=checked_bins(reliability),
            study=study,
            points=sweeps,
        )

    @property
    def datasets(self) -> tuple[str, ...]:
        """The datasets' names, in the order of the tables' rows."""
        return self._records.datasets

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods' names, in the order of the tables' columns."""
        return self._records.methods

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the measures in `frame`."""
        return self._records.metrics

    @property
    def notes(self) -> list[str]:
        """The notes that concern these datasets and methods."""
        return self._records.concerning(self._records.notes)

    def select(self, *, datasets: Names = None, methods: Names = None) -> "Analysis":
        """Narrow the analysis down, for example to the methods that finished.

        Parameters
        ----------
        datasets, methods : str or list of str, default=None
            Those to keep, in the order given. None keeps all.

        Returns
        -------
        Analysis
            A new one, whose ranks, tests, notes and description cover only these.
        """
        kept = _chosen("dataset", datasets, self.datasets), _chosen("method", methods, self.methods)
        return self._of(self._records.subset(*kept))

    def worded(self, name_of: Callable[[Option], str]) -> "Analysis":
        """Give the options that notes and errors speak of the names of another interface.

        Parameters
        ----------
        name_of : callable
            Gives the text for an option, which has a `name`, and a `value` as Python writes it.

        Returns
        -------
        Analysis
        """
        records = self._records
        notes = [Notice(note).worded(name_of) for note in records.notes]
        cells = records.cells.assign(error=[e.worded(name_of) for e in records.cells["error"]])
        return self._of(replace(records, notes=notes, cells=cells))

    def summary(self, metrics: Metrics = None) -> pd.DataFrame:
        """The mean and spread of each method on each dataset.

        Parameters
        ----------
        metrics : str, Metric or list of them, default=None
            The measures to list. None is all.

        Returns
        -------
        DataFrame
            Columns dataset, method, metric, mean, std, splits and problem. `std` is the sample
            standard deviation. Where `problem` is not empty, both it and the mean are NaN.
        """
        frames = [measured.to_frame() for measured in self._records.of_each(metrics, self.metrics)]
        if not frames:
            return pd.DataFrame(columns=SUMMARY_COLUMNS)
        return pd.concat(frames, ignore_index=True)

    def failures(self) -> pd.DataFrame:
        """The fits that failed or timed out.

        Returns
        -------
        DataFrame
            Columns dataset, method, repeat, fold, status and error.
        """
        return self._records.failures()

    @documented
    def plot_reliability(self) -> "Figure":
        """Predicted chances against observed frequencies, in a panel for each dataset.

        The bins pool all labels and splits, and the bars say how many entries each holds.

        $returns_figure
        """
        if self._records.bins is None:
            raise DataError(
                "this analysis has no probabilities to draw; make it with a measure of them, as in "
                'results.analysis("log_loss"), for methods that have predict_proba'
            )
        return reliability_figure(pooled_bins(self._records))

    @documented
    def text(
        self,
        metrics: Metrics = None,
        test: Tests = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
        brief: bool = False,
    ) -> str:
        """Tables for a terminal, and then the failures and the notes.

        Parameters
        ----------
        metrics : str, Metric or list of them, default=None
            The measures to show. None is all if there are up to six, or else the best known.
        $tests $reference $alpha $rope
        brief : bool, default=False
            Show only the average ranks by each measure, and the table of the main one: the first
            of `metrics`, or else example-based F1.

        Returns
        -------
        str
        """
        how = chosen_tests(self.methods, test, reference, alpha, rope, BRIEF_TESTS)
        return as_text(report.shown_tables(self._records, metrics, how, brief=brief))

    def dataset_table(self) -> DatasetTable:
        """The statistics of the datasets, as the study used them.

        Returns
        -------
        DatasetTable
        """
        return DatasetTable({name: self._study().statistics[name] for name in self.datasets})

    @documented
    def describe(
        self,
        metrics: Metrics = None,
        test: Tests = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
    ) -> StudyDescription:
        """Say how the study was made, in a paragraph for a paper, with BibTeX for what it cites.

        Parameters
        ----------
        metrics : str, Metric or list of them, default=None
            The measures that the paper reports. None is all.
        $tests $reference $alpha $rope

        Returns
        -------
        StudyDescription
        """
        how = chosen_tests(self.methods, test, reference, alpha, rope)
        findings = [
            MeasureReport(each, how) for each in self._records.of_each(metrics, self.metrics)
        ]
        return describe(self._records, self._study(), findings)

    @documented
    def write(
        self,
        folder: str | os.PathLike[str],
        metrics: Metrics = None,
        test: Tests = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write values.csv, cells.csv, summary.csv, tables.md, tables.tex and report.html.

        For a study, study-datasets.csv, study-setup.tex and study-references.bib follow.

        Parameters
        ----------
        folder : str or path
            It is made if need be. An earlier report in it is replaced, unless it was edited.
        metrics : str, Metric or list of them, default=None
            These get tables and plots. With None all get tables, and those of `text` plots.
            Tables of the times come last, and then any reliability diagram.
        $tests $reference $alpha $rope
        overwrite : bool, default=False
            Also replace files of these names that are not our own unchanged output.

        Returns
        -------
        list of Path
            The files, in that order, and sweeps.csv if there is a sweep or a learning curve.
        """
        files = self.report_files(metrics, test, reference=reference, alpha=alpha, rope=rope)
        return ReportFolder(Path(folder), overwrite).write(files)

    @documented
    def report_files(
        self,
        metrics: Metrics = None,
        test: Tests = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
    ) -> dict[str, bytes]:
        """Make the files of `write` in memory.

        Parameters
        ----------
        metrics : str, Metric or list of them, default=None
            As for `write`.
        $tests $reference $alpha $rope

        Returns
        -------
        dict from a file's name to its content
        """
        how = chosen_tests(self.methods, test, reference, alpha, rope)
        return report.report_files(self._records, metrics, how)

    def _repr_html_(self) -> str:
        return self._html()

    def _html(self, **options: Any) -> str:
        how = chosen_tests(self.methods, **options, default=BRIEF_TESTS)
        tables = report.shown_tables(self._records, None, how)
        return as_html(tables, pictures=report.reliability_pictures(self._records))

    def __repr__(self) -> str:
        return f"<Analysis of {report.overview(self._records)}>"

    def _of(self, records: Records) -> "Analysis":
        other = copy.copy(self)
        other._records = records
        return other

    def _study(self) -> StudyContext:
        if self._records.study is None:
            raise DataError(
                "this analysis was made from numbers alone, so it knows neither the datasets nor "
                "how the study was made; Results.analysis() gives one that does"
            )
        return self._records.study


def _chosen(kind: str, names: Names, known: tuple[str, ...]) -> tuple[str, ...]:
    if names is None:
        return known
    unique = dict.fromkeys([names] if isinstance(names, str) else names)
    if not unique:
        raise OptionError(f"select at least one {kind}")
    return tuple(choice(f"a {kind}", name, known) for name in unique)
