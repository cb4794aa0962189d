"""Do methods differ over several datasets? The tests on average ranks."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from glebridge._arrays import Floats
from glebridge._wording import counted
from glebridge.analysis.bibliography import cite
from glebridge.analysis.records import MeasureValues
from glebridge.analysis.rendering import Printable
from glebridge.analysis.text_table import Row, TextTable, p_text, row_of

# Below this the chi-squared and studentized range distributions are poor approximations.
MIN_DATASETS = 5


def _friedman_statistic(ranks: Floats) -> float:
    """χ² = (k − 1) Σ_j (Σ_i c_ij)² / Σ_ij c_ij², for N×k centred ranks c. It allows for ties."""
    methods = ranks.shape[1]
    centred = ranks - (methods + 1) / 2
    total = np.square(centred).sum()
    return float((methods - 1) * np.square(centred.sum(axis=0)).sum() / total) if total else 0.0


@cache
def _critical_range(alpha: float, methods: int) -> float:
    return float(stats.studentized_range.isf(alpha, methods, np.inf))


def _iman_davenport(ranks: Floats) -> tuple[float, float]:
    """F = (N − 1) χ² / (N (k − 1) − χ²), and its p-value on k − 1 and (k − 1)(N − 1) degrees.

    Where all datasets agree F is infinite, and p is the exact chance that they would.
    """
    datasets, methods = ranks.shape
    chi2 = _friedman_statistic(ranks)
    if chi2 and (ranks == ranks[0]).all():
        ties = np.unique(ranks[0], return_counts=True)[1]
        orders = math.lgamma(methods + 1) - sum(math.lgamma(count + 1) for count in ties)
        return math.inf, math.exp(-orders * (datasets - 1))
    f = (datasets - 1) * chi2 / (datasets * (methods - 1) - chi2)
    return f, float(stats.f.sf(f, methods - 1, (methods - 1) * (datasets - 1)))


class Obstacle(NamedTuple):
    """Why a test cannot be made."""

    test: str
    reason: str
    advice: str = ""


class TestOverDatasets(Printable):
    """A test on each method's mean on each dataset, which says why if it cannot be made."""

    _obstacle: Obstacle | None = None

    def __init__(self, measured: MeasureValues, alpha: float) -> None:
        self.metric = measured.measure.name
        self.alpha = alpha
        self._measured = measured

    @property
    def explanation(self) -> str | None:
        """Why the test cannot be made, or None if it can."""
        if self._obstacle is None:
            return None
        test, reason, advice = self._obstacle
        return f"No {test} test: {reason}. {advice}".rstrip()

    @property
    def conclusion(self) -> str:
        """The result in a sentence or two, or the explanation."""
        return self.explanation or self._result()

    def _text_tables(self) -> list[TextTable]:
        table = self._table()
        title = f"{self._measured.measure.title}: {table.title}"
        if self.explanation:
            return [TextTable(title, notes=[self.explanation, *self._left_out()])]
        return [replace(table, title=title)]

    def _left_out(self) -> Sequence[str]:
        return ()

    @abstractmethod
    def _result(self) -> str: ...

    @abstractmethod
    def _table(self) -> TextTable: ...

    @abstractmethod
    def _in_words(self, reference: str) -> str:
        """What follows "we applied" in a study's description."""


class RankTest(TestOverDatasets):
    """A test of whether any average ranks differ, followed by a critical difference."""

    _omnibus: str
    _post_hoc: str

    def __init__(self, measured: MeasureValues, alpha: float) -> None:
        super().__init__(measured, alpha)
        self.datasets = tuple(measured.ranks.index)
        self.average_ranks = measured.average_ranks.dropna().sort_values(kind="stable")
        self.statistic: float | None = None
        self.p_value: float | None = None
        self.critical_difference: float | None = None
        self._obstacle = self._find_obstacle()
        if self.explanation is None:
            ranks = measured.ranks.to_numpy()
            if self._omnibus == "Friedman":
                self.statistic = _friedman_statistic(ranks)
                self.p_value = float(stats.chi2.sf(self.statistic, ranks.shape[1] - 1))
            else:
                self.statistic, self.p_value = _iman_davenport(ranks)
            self.critical_difference = self._critical_value() * self._standard_error

    @abstractmethod
    def _critical_value(self) -> float: ...

    @abstractmethod
    def _finding(self) -> str:
        """What the critical difference shows."""

    @abstractmethod
    def _bars(self) -> list[tuple[float, float]]:
        """The stretches of average ranks that the diagram marks."""

    def _left_out(self) -> Sequence[str]:
        return self._measured.rank_notes

    def _bar_legend(self) -> str:
        return "A bar joins methods that are not shown to differ."

    def _find_obstacle(self) -> Obstacle | None:
        datasets, methods = self._measured.ranks.shape
        if len(self._measured.methods) < 3 or methods == 2:
            reason = "it needs results of at least 3 methods"
            return Obstacle(self._omnibus, reason, "For 2, use Wilcoxon's.")
        if datasets < MIN_DATASETS:
            return Obstacle(
                self._omnibus,
                f"it needs at least {MIN_DATASETS} datasets, and the ranks cover "
                f"{counted(datasets, 'dataset')}",
                "Folds cannot stand in for datasets, as they overlap.",
            )
        return None

    @property
    def _standard_error(self) -> float:
        """That of the difference between two average ranks."""
        methods = len(self.average_ranks)
        return float(np.sqrt(methods * (methods + 1) / (6 * len(self.datasets))))

    @property
    def significant(self) -> bool:
        """Whether the test of all methods finds a difference. If not, no pair is said to differ."""
        return self.p_value is not None and self.p_value <= self.alpha

    def _beats(self, first: str, second: str) -> bool:
        if self.critical_difference is None or not self.significant:
            return False
        gap = self.average_ranks[second] - self.average_ranks[first]
        return bool(gap > self.critical_difference)

    def _result(self) -> str:
        assert self.p_value is not None
        free, datasets = len(self.average_ranks) - 1, len(self.datasets)
        law = (
            f"χ²({free})" if self._omnibus == "Friedman" else f"F({free}, {free * (datasets - 1)})"
        )
        value = "∞" if self.statistic == math.inf else f"{self.statistic:.2f}"
        result = (
            f"{self._omnibus} test over {datasets} datasets: {law} = {value}, "
            f"p = {p_text(self.p_value, self.alpha)}."
        )
        if not self.significant:
            return f"{result} It shows no difference at level {self.alpha:g}."
        return f"{result} {self._finding()}"

    def _table_of(self, header: Row, body: list[Row], *, last_is_prose: bool) -> TextTable:
        title = f"{self._omnibus} and {self._post_hoc} tests"
        notes = [self.conclusion, *self._left_out()]
        return TextTable(title, header, body, notes=notes, last_is_prose=last_is_prose)

    def _in_words(self, reference: str) -> str:
        omnibus, post_hoc = (name.replace("–", "-") for name in (self._omnibus, self._post_hoc))
        control = f" with {reference} as the control" if hasattr(self, "reference") else ""
        return (
            f"the {self._omnibus} test{cite(omnibus)} followed by the {self._post_hoc} "
            f"test{cite(post_hoc, 'ranks')}{control}, at level {self.alpha:g}"
        )


class FriedmanTest(RankTest):
    """Friedman's test on the ranks of the means, with Nemenyi's. Made by `Analysis.friedman`.

    Where the test cannot be made, `explanation` says why, and `statistic`, `p_value` and
    `critical_difference` are None. `average_ranks` runs from the best method to the worst, over
    `datasets`.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    alpha : float
        The level of the tests.

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7.
    """

    _omnibus, _post_hoc = "Friedman", "Nemenyi"

    def _critical_value(self) -> float:
        return _critical_range(self.alpha, len(self.average_ranks)) / math.sqrt(2)

    def _finding(self) -> str:
        return (
            f"Average ranks more than {self.critical_difference:.2f} apart differ "
            f"(Nemenyi, at level {self.alpha:g})."
        )

    def _bars(self) -> list[tuple[float, float]]:
        return [(self.average_ranks[run[0]], self.average_ranks[run[-1]]) for run in self.groups]

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The longest runs of methods of which no two differ: the bars of the diagram."""
        if self.explanation:
            return []
        names = list(self.average_ranks.index)
        groups: list[tuple[str, ...]] = []
        for start, first in enumerate(names):
            run = tuple(name for name in names[start:] if not self._beats(first, name))
            if len(run) > 1 and not (groups and run[-1] in groups[-1]):
                groups.append(run)
        return groups

    def to_frame(self) -> pd.DataFrame:
        """Nemenyi's test for each pair, the better ranked first. Empty if there is no test.

        Returns
        -------
        DataFrame
            Columns first, second, rank_difference, p_value and significant.
        """
        ranks, rows = self.average_ranks, []
        for first, second in combinations(() if self.explanation else ranks.index, 2):
            gap = ranks[second] - ranks[first]
            p_value = stats.studentized_range.sf(
                gap * 2**0.5 / self._standard_error, len(ranks), np.inf
            )
            rows.append((first, second, gap, float(p_value), self._beats(first, second)))
        columns = ["first", "second", "rank_difference", "p_value", "significant"]
        return pd.DataFrame(rows, columns=columns)

    def _table(self) -> TextTable:
        names = list(self.average_ranks.index)
        body = [
            row_of(
                name, f"{rank:.2f}", ", ".join([n for n in names if self._beats(name, n)]) or "–"
            )
            for name, rank in zip(names, self.average_ranks, strict=True)
        ]
        header = row_of("Method", "Average rank", "Significantly better than")
        return self._table_of(header, body, last_is_prose=True)


class ImanDavenportTest(FriedmanTest):
    """A `FriedmanTest` whose `statistic` is Iman and Davenport's F, which is less conservative.

    Made by `Analysis.iman_davenport`. F is computed from the χ² that allows for ties.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    alpha : float
        The level of the tests.

    References
    ----------
    Iman and Davenport (1980). Approximations of the critical region of the Friedman statistic.
    Communications in Statistics 9(6).
    """

    _omnibus = "Iman–Davenport"


class BonferroniDunnTest(RankTest):
    """Each method's average rank against a control's. Made by `Analysis.bonferroni_dunn`.

    `statistic`, `p_value` and `significant` are those of Iman and Davenport's test, which comes
    first. The other attributes are as in a `FriedmanTest`.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    reference : str
        The control.
    alpha : float
        The chance of a false finding among all comparisons with the control.

    References
    ----------
    Dunn (1961). Multiple comparisons among means. JASA 56.

    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7.
    """

    _omnibus, _post_hoc = "Iman–Davenport", "Bonferroni–Dunn"

    def __init__(self, measured: MeasureValues, reference: str, alpha: float) -> None:
        self.reference = reference
        super().__init__(measured, alpha)

    def _find_obstacle(self) -> Obstacle | None:
        if obstacle := super()._find_obstacle():
            return obstacle._replace(test=f"{self._omnibus} or {self._post_hoc}")
        if self.reference not in self.average_ranks:
            return Obstacle(self._post_hoc, f"its control, {self.reference}, has no rank")
        return None

    def _critical_value(self) -> float:
        return float(stats.norm.isf(self.alpha / (2 * (len(self.average_ranks) - 1))))

    def _bars(self) -> list[tuple[float, float]]:
        centre, last = self.average_ranks[self.reference], len(self.average_ranks)
        reach = self.critical_difference if self.significant and self.critical_difference else last
        return [(max(centre - reach, 1), min(centre + reach, last))]

    def _bar_legend(self) -> str:
        return "The bar covers the methods that are not shown to differ from the control, the dot."

    def _finding(self) -> str:
        names, control = self.average_ranks.index, self.reference
        sides = {
            "beats": [name for name in names if self._beats(control, name)],
            "loses to": [name for name in names if self._beats(name, control)],
        }
        found = [f"{verb} {', '.join(others)}" for verb, others in sides.items() if others]
        return (
            f"By Bonferroni–Dunn at level {self.alpha:g}, with a critical difference of "
            f"{self.critical_difference:.2f}, {control} "
            f"{' and '.join(found) or 'is not shown to differ from any method'}."
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each other method, the best ranked first. Empty if there is no test.

        Returns
        -------
        DataFrame
            Columns reference, method, rank_difference (positive where the control is better), z,
            p_value, p_bonferroni and significant.
        """
        ranks, control, rows = self.average_ranks, self.reference, []
        for method in () if self.explanation else ranks.index.drop(control):
            gap = ranks[method] - ranks[control]
            z = gap / self._standard_error
            p_value = 2 * float(stats.norm.sf(abs(z)))
            differs = self._beats(control, method) or self._beats(method, control)
            adjusted = min(1.0, p_value * (len(ranks) - 1))
            rows.append((control, method, gap, z, p_value, adjusted, differs))
        columns = ["reference", "method", "rank_difference", "z", "p_value", "p_bonferroni"]
        return pd.DataFrame(rows, columns=[*columns, "significant"])

    def _table(self) -> TextTable:
        results = {self.reference: ["–", "–", "control"]}
        for _, method, gap, _, _, adjusted, significant in self.to_frame().to_numpy():
            verdict = ("worse" if gap > 0 else "better") if significant else "neither"
            results[method] = [f"{gap:+z.2f}", p_text(adjusted, self.alpha), verdict]
        body = [
            row_of(str(name), f"{rank:.2f}", *results.get(str(name), ()))
            for name, rank in self.average_ranks.items()
        ]
        header = row_of("Method", "Average rank", "Difference", "Adjusted p", "Significantly")
        return self._table_of(header, body, last_is_prose=False)
