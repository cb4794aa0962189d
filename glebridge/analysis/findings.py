"""Which tests a report makes, and what they find for one measure."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TypeAlias

from glebridge._checks import choice, number
from glebridge._tables import decimals_for
from glebridge.analysis.pair_tests import BayesianTests, WilcoxonTests
from glebridge.analysis.rank_tests import (
    BonferroniDunnTest,
    FriedmanTest,
    ImanDavenportTest,
    TestOverDatasets,
)
from glebridge.analysis.records import MeasureValues
from glebridge.analysis.result_table import TEST_TITLES, ResultTable
from glebridge.analysis.text_table import TextTable, row_of
from glebridge.errors import Option, OptionError

Tests: TypeAlias = str | Sequence[str]
BRIEF_TESTS = ("friedman", "wilcoxon")
REPORT_TESTS = ("friedman", "bonferroni-dunn", "wilcoxon")
ROPE = 0.01


@dataclass(frozen=True)
class Testing:
    """The t-test on each dataset, the tests over datasets, and what they all take."""

    t_test: str
    over_datasets: tuple[str, ...]
    reference: str
    alpha: float
    rope: float

    def pairs(self, measured: MeasureValues) -> list[tuple[str, str]]:
        return [(self.reference, name) for name in measured.methods if name != self.reference]


_OVER_DATASETS: dict[str, Callable[[MeasureValues, Testing], TestOverDatasets]] = {
    "friedman": lambda values, how: FriedmanTest(values, how.alpha),
    "iman-davenport": lambda values, how: ImanDavenportTest(values, how.alpha),
    "bonferroni-dunn": lambda values, how: BonferroniDunnTest(values, how.reference, how.alpha),
    "wilcoxon": lambda values, how: WilcoxonTests(values, how.pairs(values), how.alpha),
    "bayesian": lambda values, how: BayesianTests(
        values, how.pairs(values), how.rope, how.alpha, 0
    ),
}


def chosen_tests(
    methods: Iterable[str],
    test: Tests = "corrected",
    reference: str | None = None,
    alpha: float = 0.05,
    rope: float | None = None,
    default: tuple[str, ...] = REPORT_TESTS,
) -> Testing:
    """Check the options of a report."""
    given = test if isinstance(test, list | tuple) else [test]
    spelled = (n.strip().lower().replace("_", "-") if isinstance(n, str) else n for n in given)
    names = [choice(Option("test"), name, (*TEST_TITLES, *_OVER_DATASETS)) for name in spelled]
    t_test, *more = dict.fromkeys([name for name in names if name in TEST_TITLES] or ["corrected"])
    if more:
        raise OptionError(
            Option("test") + f" may name one t-test at most; got {t_test} and {more[0]}"
        )
    others = [name for name in names if name in _OVER_DATASETS] or [*default]
    return Testing(
        t_test,
        tuple(dict.fromkeys(others + ["bayesian"] * (rope is not None))),
        checked_reference(reference, tuple(methods)),
        checked_level(alpha),
        checked_rope(ROPE if rope is None else rope),
    )


def checked_reference(name: str | None, methods: tuple[str, ...]) -> str:
    return methods[0] if name is None else choice(Option("reference"), name, methods)


def checked_level(alpha: float) -> float:
    if not (isinstance(alpha, Real) and 1e-6 <= float(alpha) <= 0.5):
        raise OptionError(
            Option("alpha") + f" must be from 0.000001 to 0.5, such as 0.05, not {alpha!r}"
        )
    return float(alpha)


def checked_rope(rope: float) -> float:
    return number(Option("rope"), rope, least=0)


def means_by_library(
    measured: MeasureValues, library_means: Callable[[str, str, str], Mapping[str, float]]
) -> list[TextTable]:
    """One table, or none: our means above those of other libraries, where these differ."""
    body = []
    for dataset in measured.datasets:
        ours = measured.means.loc[dataset]
        theirs = {name: library_means(measured.measure.name, dataset, name) for name in ours.index}
        rows = {"this study": list(ours)}
        for title in dict.fromkeys(title for means in theirs.values() for title in means):
            rows[title] = [theirs[name].get(title, math.nan) for name in ours.index]
        places = decimals_for(1)
        texts = {
            title: ["–" if math.isnan(value) else f"{value:.{places}f}" for value in values]
            for title, values in rows.items()
            if not all(map(math.isnan, values))
        }
        if len(set(map(tuple, texts.values()))) > 1:
            body += [row_of(f"{dataset} ({title})", *row) for title, row in texts.items()]
    title = f"{measured.measure.title} by other libraries' rules for rare labels"
    return [TextTable(title, row_of("Dataset", *measured.methods), body)] if body else []


class MeasureReport:
    """All that is computed for one measure. `of_libraries` are tables that follow its own."""

    def __init__(
        self, measured: MeasureValues, how: Testing, of_libraries: Sequence[TextTable] = ()
    ) -> None:
        self.of_libraries = of_libraries
        self.title = measured.measure.title
        self.table = ResultTable(measured, how.reference, how.t_test, how.alpha)
        self.tests = {name: _OVER_DATASETS[name](measured, how) for name in how.over_datasets}

    def brief(self) -> TextTable:
        """The table, with the tests over datasets as notes."""
        return self._with_notes(test.conclusion for test in self.tests.values())

    def in_full(self) -> list[TextTable]:
        """The table, and another for each test that could be made."""
        tests = self.tests.values()
        made = [table for test in tests if not test.explanation for table in test._text_tables()]
        own = self._with_notes(test.explanation for test in tests if test.explanation)
        return [own, *self.of_libraries, *made]

    def _with_notes(self, notes: Iterable[str]) -> TextTable:
        (shown,) = self.table._text_tables()
        datasets, methods = self.table.means.shape
        if methods == 1:
            notes = ["No test: there is only one method."]
        elif datasets == 1:
            notes = ["No test over datasets: there is only one, and its folds are not independent."]
        return replace(shown, notes=[*shown.notes, *notes])
