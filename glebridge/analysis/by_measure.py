"""What an analysis gives for one measure: its table, its tests and its figures."""

from collections.abc import Iterable
from itertools import combinations
from numbers import Integral
from typing import TYPE_CHECKING, overload

import pandas as pd

from glebridge._checks import choice, whole
from glebridge._wording import shared_docs
from glebridge.analysis import report
from glebridge.analysis.findings import (
    ROPE,
    checked_level,
    checked_reference,
    checked_rope,
)
from glebridge.analysis.pair_tests import BayesianTests, WilcoxonTests
from glebridge.analysis.rank_tests import (
    BonferroniDunnTest,
    FriedmanTest,
    ImanDavenportTest,
    RankTest,
)
from glebridge.analysis.records import (
    TIME_TITLES,
    Records,
)
from glebridge.analysis.rendering import as_html
from glebridge.analysis.result_table import TEST_TITLES, CombinedTable, ResultTable
from glebridge.analysis.sweep_table import SweepTable, sweep_tables
from glebridge.errors import OptionError
from glebridge.metrics import Metric

if TYPE_CHECKING:
    from matplotlib.figure import Figure

documented = shared_docs(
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


class ByMeasure:
    """The part of `Analysis` that looks at one measure at a time."""

    _records: Records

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

    @documented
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
        options = (
            checked_reference(reference, self._records.methods),
            test,
            checked_level(alpha),
            decimals,
        )
        if isinstance(metric, str | Metric) or not isinstance(metric, Iterable):
            return ResultTable(self._records.of(metric), *options)
        if not (several := self._records.of_each(metric, ())):
            raise OptionError("a table needs at least one measure")
        return CombinedTable([ResultTable(measured, *options) for measured in several])

    @documented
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

    @documented
    def friedman(self, metric: str | Metric, *, alpha: float = 0.05) -> FriedmanTest:
        """Friedman's test over the datasets, followed by Nemenyi's for all pairs of methods.

        Parameters
        ----------
        $metric $alpha

        Returns
        -------
        FriedmanTest
        """
        return FriedmanTest(self._records.of(metric), checked_level(alpha))

    @documented
    def iman_davenport(self, metric: str | Metric, *, alpha: float = 0.05) -> ImanDavenportTest:
        """As `friedman`, with Iman and Davenport's F in place of χ².

        Parameters
        ----------
        $metric $alpha

        Returns
        -------
        ImanDavenportTest
        """
        return ImanDavenportTest(self._records.of(metric), checked_level(alpha))

    @documented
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
        control = checked_reference(reference, self._records.methods)
        return BonferroniDunnTest(self._records.of(metric), control, checked_level(alpha))

    @documented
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
        return BayesianTests(self._records.of(metric), self._pairs(reference, all_pairs), *options)

    @documented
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
        return WilcoxonTests(self._records.of(metric), pairs, checked_level(alpha))

    @documented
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
        return critical_difference(made, self._records.of(metric))

    @documented
    def plot_spread(self, metric: str | Metric) -> "Figure":
        """Every split's value, in a panel for each dataset.

        Parameters
        ----------
        $metric

        $returns_figure
        """
        from glebridge.analysis import figures, plots

        return figures.as_figure(plots.spread(self._records.of(metric)))

    @documented
    def plot_time(self, metric: str | Metric) -> "Figure":
        """The measure against the time to fit and predict, in a panel for each dataset.

        Parameters
        ----------
        $metric

        $returns_figure
        """
        from glebridge.analysis import figures, plots

        measured = map(self._records.of, [metric, *TIME_TITLES])
        return figures.as_figure(plots.quality_against_time(*measured))

    @documented
    def sweeps(self, metric: str | Metric) -> list[SweepTable]:
        """The study's sweeps and learning curve, on these datasets and methods.

        Parameters
        ----------
        $metric

        Returns
        -------
        list of SweepTable
        """
        return sweep_tables(self._records, [self._records.of(metric)])

    @documented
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
        tables = report.library_tables(self._records, self._records.of(metric))
        return as_html(tables) if tables else ""

    def _pairs(self, reference: str | None, all_pairs: bool) -> list[tuple[str, str]]:
        if all_pairs and reference is not None:
            raise OptionError("give either reference or all_pairs=True, not both")
        if all_pairs:
            return list(combinations(self._records.methods, 2))
        first = checked_reference(reference, self._records.methods)
        return [(first, method) for method in self._records.methods if method != first]
