"""The entry point: from the measures of every fit to tables, tests, figures and files."""

import copy
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import combinations
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from glebridge._checks import choice, whole
from glebridge._wording import shared_docs
from glebridge.analysis import report
from glebridge.analysis.bayesian import BayesianTests
from glebridge.analysis.comparison_values import ComparisonValues, Metrics
from glebridge.analysis.dataset_table import DatasetTable
from glebridge.analysis.description import StudyDescription, StudyFacts, describe
from glebridge.analysis.findings import (
    BRIEF_TESTS,
    ROPE,
    MeasureReport,
    Tests,
    checked_level,
    checked_reference,
    checked_rope,
    chosen_tests,
)
from glebridge.analysis.rank_tests import (
    BonferroniDunnTest,
    FriedmanTest,
    ImanDavenportTest,
    RankTest,
    WilcoxonTests,
)
from glebridge.analysis.records import (
    SUMMARY_COLUMNS,
    TIME_TITLES,
    read_records,
)
from glebridge.analysis.reliability import (
    checked_bins,
    pooled_bins,
    reliability_figure,
)
from glebridge.analysis.rendering import as_html, as_text
from glebridge.analysis.report_folder import put_report
from glebridge.analysis.result_table import TEST_TITLES, CombinedTable, ResultTable
from glebridge.analysis.sweeps import SweepTable
from glebridge.errors import DataError, OptionError
from glebridge.metrics import Metric

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Iterable[str] | None

_described = shared_docs(
    metric="""
    metric : str or Metric
        A measure of the results, or "fit_seconds", "predict_seconds" or "cpu_seconds".""",
    test="""
    test : {"corrected", "paired", "none"}, default="corrected"
        The t-test on each dataset: Nadeau and Bengio's, which allows for overlapping training
        sets, or the GLE paper's. With "none", wins and losses go by the means.""",
    tests="""
    test : str or list of str, default="corrected"
        The t-test on each dataset, which is "corrected", "paired" or "none", and any tests over
        datasets: "friedman", "iman-davenport", "bonferroni-dunn", "wilcoxon" and "bayesian". If
        it names none of those, they are Friedman's and Wilcoxon's, and in a report's files and
        paragraph also Iman–Davenport with Bonferroni–Dunn.""",
    rope="""
    rope : float, default=None
        Adds the Bayesian test, with this rope in the measure's own units in place of 0.01.""",
    all_pairs="""
    all_pairs : bool, default=False
        Test every pair of methods, and not a reference against the rest.""",
    reference="""
    reference : str, default=None
        The method that the others are tested against. None is the first.""",
    alpha="""
    alpha : float, default=0.05
        The level of the two-sided tests, from 0.000001 to 0.5.""",
    returns_figure="Returns\n-------\nmatplotlib.figure.Figure",
)


class Analysis:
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
    notes : iterable of str, default=()
        Sentences that a reader of the numbers should see. They stand in `text` and the reports.
        One that starts with "DATASET: ", "METHOD: " or "METHOD on DATASET: " is left out with them.
    reliability : DataFrame, default=None
        For `plot_reliability`: each fit's `reliability_bins`, with its dataset, method, repeat
        and fold as further columns.
    pooled : bool, default=False
        Whether `frame` has one value for each repeat, as its fold 0, which scores the test rows of
        all its fits together. Such values all come from the same rows, so they get no t-test.
    study : internal, default=None
        What `Results.analysis` knows for `describe` and `dataset_table`.
    sweeps : callable, default=None
        Given some measures, it returns each `SweepTable` that `text` and the reports also show.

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
        notes: Iterable[str] = (),
        reliability: pd.DataFrame | None = None,
        pooled: bool = False,
        study: StudyFacts | None = None,
        sweeps: Callable[[list[str | Metric]], list[SweepTable]] | None = None,
    ) -> None:
        records = read_records(frame, cells, [notes] if isinstance(notes, str) else notes)
        custom = {metric.name: metric for metric in custom_metrics}
        self._values = ComparisonValues(
            replace(records, pooled=pooled), custom, checked_bins(reliability), study, sweeps
        )

    @property
    def datasets(self) -> tuple[str, ...]:
        """The datasets' names, in the order of the tables' rows."""
        return self._values.records.datasets

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods' names, in the order of the tables' columns."""
        return self._values.records.methods

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the measures in `frame`."""
        return self._values.records.metrics

    @property
    def notes(self) -> list[str]:
        """The notes that concern these datasets and methods."""
        return list(map(str, self._values.records.notes))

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
        records = self._values.records.subset(
            _chosen("dataset", datasets, self.datasets), _chosen("method", methods, self.methods)
        )
        part = copy.copy(self)
        part._values = replace(self._values, records=records)
        return part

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
        frames = [measured.to_frame() for measured in self._values.of_each(metrics, self.metrics)]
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
        return self._values.records.failures()

    @overload
    def table(
        self,
        metric: str | Metric,
        test: str = ...,
        *,
        reference: str | None = ...,
        alpha: float = ...,
        decimals: int | None = ...,
    ) -> ResultTable: ...

    @overload
    def table(
        self,
        metric: list[str] | list[Metric] | tuple[str | Metric, ...],
        test: str = ...,
        *,
        reference: str | None = ...,
        alpha: float = ...,
        decimals: int | None = ...,
    ) -> CombinedTable: ...

    @_described
    def table(
        self,
        metric: str | Metric | Iterable[str | Metric],
        test: str = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        decimals: int | None = None,
    ) -> ResultTable | CombinedTable:
        """Means, ranks, and marks against a reference method.

        Parameters
        ----------
        metric : str, Metric or list of them
            A measure of the results or a time, such as "fit_seconds"; or several for one table.
        $test $reference $alpha
        decimals : int, default=None
            The decimals to print, up to 17. None suits them to the values of each dataset.

        Returns
        -------
        ResultTable, or for a list CombinedTable
        """
        if decimals is not None and not (isinstance(decimals, Integral) and 0 <= decimals <= 17):
            raise OptionError(f"decimals must be a whole number from 0 to 17, not {decimals!r}")
        test = choice("test", test, tuple(TEST_TITLES))
        options = checked_reference(reference, self.methods), test, checked_level(alpha), decimals
        if isinstance(metric, str | Metric) or not isinstance(metric, Iterable):
            return ResultTable(self._values.of(metric), *options)
        if not (several := self._values.of_each(metric, ())):
            raise OptionError("a table needs at least one measure")
        return CombinedTable([ResultTable(measured, *options) for measured in several])

    @_described
    def win_tie_loss(
        self,
        metric: str | Metric,
        test: str = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
    ) -> pd.DataFrame:
        """Count the datasets on which the reference wins, ties and loses.

        Parameters
        ----------
        $metric $test $reference $alpha

        Returns
        -------
        DataFrame
            A row for each other method, with the columns win, tie, loss and untested.
        """
        return self.table(metric, test, reference=reference, alpha=alpha).win_tie_loss

    @_described
    def friedman(self, metric: str | Metric, *, alpha: float = 0.05) -> FriedmanTest:
        """Friedman's test over the datasets, followed by Nemenyi's for all pairs of methods.

        Parameters
        ----------
        $metric $alpha

        Returns
        -------
        FriedmanTest
        """
        return FriedmanTest(self._values.of(metric), checked_level(alpha))

    @_described
    def iman_davenport(self, metric: str | Metric, *, alpha: float = 0.05) -> ImanDavenportTest:
        """As `friedman`, with Iman and Davenport's F in place of χ².

        Parameters
        ----------
        $metric $alpha

        Returns
        -------
        ImanDavenportTest
        """
        return ImanDavenportTest(self._values.of(metric), checked_level(alpha))

    @_described
    def bonferroni_dunn(
        self, metric: str | Metric, *, reference: str | None = None, alpha: float = 0.05
    ) -> BonferroniDunnTest:
        """Iman and Davenport's test, followed by each method's average rank against a control's.

        Parameters
        ----------
        $metric $reference $alpha

        Returns
        -------
        BonferroniDunnTest
        """
        control = checked_reference(reference, self.methods)
        return BonferroniDunnTest(self._values.of(metric), control, checked_level(alpha))

    @_described
    def bayesian(
        self,
        metric: str | Metric,
        *,
        rope: float = ROPE,
        reference: str | None = None,
        all_pairs: bool = False,
        alpha: float = 0.05,
        seed: int = 0,
    ) -> BayesianTests:
        """Bayesian signed-rank tests: the chances that a method is better, equivalent or worse.

        Parameters
        ----------
        $metric
        rope : float, default=0.01
            The region of practical equivalence: the largest difference that does not matter, in
            the measure's own units.
        $reference $all_pairs
        alpha : float, default=0.05
            An outcome is declared if its probability is at least 1 − `alpha`.
        seed : int, default=0
            The seed of the 50,000 samples.

        Returns
        -------
        BayesianTests
        """
        options = checked_rope(rope), checked_level(alpha), whole("seed", seed, least=0)
        return BayesianTests(self._values.of(metric), self._pairs(reference, all_pairs), *options)

    @_described
    def wilcoxon(
        self,
        metric: str | Metric,
        *,
        reference: str | None = None,
        all_pairs: bool = False,
        alpha: float = 0.05,
    ) -> WilcoxonTests:
        """Signed-rank tests over the datasets, with Holm's correction.

        Parameters
        ----------
        $metric $reference $alpha $all_pairs

        Returns
        -------
        WilcoxonTests
        """
        pairs = self._pairs(reference, all_pairs)
        return WilcoxonTests(self._values.of(metric), pairs, checked_level(alpha))

    @_described
    def plot_critical_difference(
        self,
        metric: str | Metric,
        *,
        alpha: float = 0.05,
        test: str = "friedman",
        reference: str | None = None,
    ) -> "Figure":
        """The diagram of a test on the average ranks. If it cannot be made, the figure says why.

        Parameters
        ----------
        $metric $alpha
        test : {"friedman", "iman-davenport", "bonferroni-dunn"}, default="friedman"
            The first two show Nemenyi's groups, and the last the interval around a control.
        reference : str, default=None
            The control of "bonferroni-dunn". None is the first method.

        $returns_figure
        """
        from glebridge.analysis.figures import critical_difference

        of_all_pairs = {"friedman": self.friedman, "iman-davenport": self.iman_davenport}
        made: RankTest
        if choice("test", test, (*of_all_pairs, "bonferroni-dunn")) == "bonferroni-dunn":
            made = self.bonferroni_dunn(metric, reference=reference, alpha=alpha)
        elif reference is not None:
            raise OptionError('a reference is the control of test="bonferroni-dunn"; give that too')
        else:
            made = of_all_pairs[test](metric, alpha=alpha)
        return critical_difference(made, self._values.of(metric))

    @_described
    def plot_spread(self, metric: str | Metric) -> "Figure":
        """Every split's value, in a panel for each dataset.

        Parameters
        ----------
        $metric

        $returns_figure
        """
        from glebridge.analysis.figures import spread

        return spread(self._values.of(metric))

    @_described
    def plot_time(self, metric: str | Metric) -> "Figure":
        """The measure against the time to fit and predict, in a panel for each dataset.

        Parameters
        ----------
        $metric

        $returns_figure
        """
        from glebridge.analysis.figures import quality_against_time

        return quality_against_time(self._values.of(metric), *map(self._values.of, TIME_TITLES))

    @_described
    def plot_reliability(self) -> "Figure":
        """Predicted chances against observed frequencies, in a panel for each dataset.

        The bins pool all labels and splits, and the bars say how many entries each holds.

        $returns_figure
        """
        if self._values.bins.empty:
            raise DataError(
                "this analysis has no probabilities to draw; make it with a measure of them, as in "
                'results.analysis("log_loss"), for methods that have predict_proba'
            )
        return reliability_figure(pooled_bins(self._values.records, self._values.bins))

    @_described
    def text(
        self,
        metrics: Metrics = None,
        test: Tests = "corrected",
        *,
        reference: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
    ) -> str:
        """Tables for a terminal, and then the failures and the notes.

        Parameters
        ----------
        metrics : str, Metric or list of them, default=None
            The measures to show. None is all if there are up to six, or else the best known.
        $tests $reference $alpha $rope

        Returns
        -------
        str
        """
        how = chosen_tests(self.methods, test, reference, alpha, rope, BRIEF_TESTS)
        return as_text(report.brief_tables(self._values, metrics, how))

    @_described
    def sweeps(self, metric: str | Metric) -> list[SweepTable]:
        """The study's sweeps and learning curve, on these datasets and methods.

        Parameters
        ----------
        $metric

        Returns
        -------
        list of SweepTable
        """
        return self._values.sweep_tables([self._values.of(metric)])

    @_described
    def other_libraries_html(self, metric: str | Metric) -> str:
        """The table of what MEKA and scikit-learn would report, where rare labels make it differ.

        Parameters
        ----------
        $metric

        Returns
        -------
        str
            A fragment of HTML, or an empty text if nothing differs.
        """
        tables = report.library_tables(self._values, self._values.of(metric))
        return as_html(tables) if tables else ""

    def dataset_table(self) -> DatasetTable:
        """The statistics of the datasets, as the study used them.

        Returns
        -------
        DatasetTable
        """
        return DatasetTable({name: self._study().statistics[name] for name in self.datasets})

    @_described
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
            MeasureReport(each, how) for each in self._values.of_each(metrics, self.metrics)
        ]
        return describe(self._values.records, self._study(), findings)

    @_described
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
        return put_report(Path(folder), files, overwrite=overwrite)

    @_described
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
        return report.report_files(self._values, metrics, how)

    def _repr_html_(self) -> str:
        return self._html()

    def _html(self, **options: Any) -> str:
        how = chosen_tests(self.methods, **options, default=BRIEF_TESTS)
        tables = report.brief_tables(self._values, None, how)
        return as_html(tables, pictures=report.reliability_pictures(self._values))

    def __repr__(self) -> str:
        return f"<Analysis of {report.overview(self._values.records)}>"

    def _pairs(self, reference: str | None, all_pairs: bool) -> list[tuple[str, str]]:
        if all_pairs and reference is not None:
            raise OptionError("give either reference or all_pairs=True, not both")
        if all_pairs:
            return list(combinations(self.methods, 2))
        first = checked_reference(reference, self.methods)
        return [(first, method) for method in self.methods if method != first]

    def _study(self) -> StudyFacts:
        if self._values.study is None:
            raise DataError(
                "this analysis was made from numbers alone, so it knows neither the datasets nor "
                "how the study was made; Results.analysis() gives one that does"
            )
        return self._values.study


def sweep_table(
    name: str, points: Iterable[tuple[dict[str, Any], Analysis]], metric: str | Metric
) -> SweepTable:
    """From each point's values of the options, and the analysis of its cells."""
    return SweepTable(
        name,
        [
            (values, each._values.of(metric), dict(cells.groupby("dataset")["n_train"].mean()))
            for values, each in points
            for cells in [each._values.records.cells]
        ],
    )


def _chosen(kind: str, names: Names, known: tuple[str, ...]) -> tuple[str, ...]:
    if names is None:
        return known
    unique = dict.fromkeys([names] if isinstance(names, str) else names)
    if not unique:
        raise OptionError(f"select at least one {kind}")
    return tuple(choice(f"a {kind}", name, known) for name in unique)
