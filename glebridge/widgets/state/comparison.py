"""What is shown of a comparison at the chosen settings: a table, words and figures."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from glebridge._file_names import file_name
from glebridge._tables import as_csv, decimals_for
from glebridge.analysis import ResultTable, SweepTable
from glebridge.errors import OptionError
from glebridge.experiments import Results, spec_of
from glebridge.methods import COST_OPTIONS
from glebridge.metrics import METRICS, Metric, Prices, ScoringRules, listed_metrics
from glebridge.widgets.state.method_entries import entries_for, plain_prices

FIGURES = {
    "spread": "Spread over the splits",
    "time": "Quality against time",
    "critical-difference": "Critical differences",
}
TIMES = {"fit_seconds": "Seconds to fit", "predict_seconds": "Seconds to predict"}
BESIDE_TIMES = "hamming_loss"  # an analysis needs a measure, and every convention has this one
_CHARACTERS_ACROSS = 130  # of a table on a laptop


def measures_of(results: Results) -> dict[str, str]:
    """The name and title of each measure that the results can be asked about."""
    return {name: metric.title for name, metric in _measures(results).items()} | TIMES


def rules_of(results: Results) -> tuple[bool, str]:
    """Whether the study pools its folds, and its convention."""
    return results.rules["pooled"], results.rules["convention"]


def first_measure(results: Results) -> str:
    return results.metrics[0].name if results.metrics else "example_f1"


def _measures(results: Results) -> dict[str, Metric]:
    """The study's own, the prices that its methods decide by, and the built-in ones."""
    entries = entries_for(spec_of(results).methods)
    costs = (entry.settings.get(key, "") for entry in entries for key in COST_OPTIONS)
    prices = [Prices(*pair) for pair in map(plain_prices, costs) if pair]
    others = (m for m in listed_metrics().values() if not (m.name in METRICS or m.uses_hierarchy))
    found = [*results.metrics, *prices, *results.usual_metrics(), *others]
    return {metric.name: next(m for m in found if m.name == metric.name) for metric in found}


@dataclass(frozen=True)
class AnalysisSettings:
    metric: str
    reference: str
    test: str
    alpha: float
    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    pooled: bool | None = None  # None, here and below, is as the study says
    convention: str | None = None

    @property
    def rules(self) -> dict[str, Any]:
        """The keywords of `Results.analysis` that differ from the study's."""
        given = {"pooled": self.pooled, "convention": self.convention}
        return {key: value for key, value in given.items() if value is not None}


def reported_measures(results: Results, settings: AnalysisSettings) -> list[Metric]:
    """The one that is shown, and those of the study that the convention has."""
    rules = ScoringRules.of(settings.convention or results.rules["convention"])
    found = {name: each for name, each in _measures(results).items() if name == settings.metric}
    for metric in results.metrics or results.usual_metrics():
        with suppress(OptionError):
            found[metric.name] = rules.metrics([metric], [])[0]
    return list(found.values()) or [METRICS[BESIDE_TIMES]]


class Difference(NamedTuple):
    outcome: str  # win, tie, loss or untested
    difference: str  # the reference's mean less the other's, if both have one


class ComparisonSummary:
    """Only the measure that is asked about is computed."""

    def __init__(self, results: Results, settings: AnalysisSettings) -> None:
        self.settings = settings
        offered = _measures(results)
        metric = offered.get(settings.metric) or METRICS[BESIDE_TIMES]
        is_time = settings.metric in TIMES
        better = "higher" if metric.greater_is_better and not is_time else "lower"
        self.measure = f"{TIMES.get(settings.metric, metric.title)} ({better} is better)"
        self.rules = {key: results.rules[key] for key in ("convention", "pooled")} | settings.rules
        whole = results.analysis([metric], **settings.rules)
        self.analysis = whole.select(datasets=settings.datasets, methods=settings.methods)
        self.notes = self.analysis.notes
        self.table: ResultTable = self.analysis.table(
            settings.metric, settings.test, reference=settings.reference, alpha=settings.alpha
        )

    @property
    def scoring(self) -> str:
        """For a caption, since a file that is taken away must say how its numbers came about."""
        title = ScoringRules.TITLES[self.rules["convention"]]
        return f"Convention: {title}" + ("; folds pooled" if self.rules["pooled"] else "")

    def file_name(self, *content: str) -> str:
        rules = self.rules["convention"] + ("-pooled" if self.rules["pooled"] else "")
        return file_name("-".join([self.settings.metric, *content, rules]))

    def table_file(self, ending: str) -> tuple[str, bytes]:
        """The table as "csv" or "tex"."""
        if ending == "csv":
            text = as_csv(self.table.to_frame().assign(**self.rules))
        else:
            text = self.table.to_latex(caption=f"{self.measure}. {self.scoring}")
        return f"{self.file_name()}.{ending}", text.encode()

    def captioned(self, figure: Figure) -> Figure:
        height = None if figure.get_constrained_layout() else 1  # above any title of its own
        figure.suptitle(self.scoring, x=0.01, y=height, ha="left", fontsize=7)
        return figure

    def table_html(self) -> str:
        own = self.table.to_html(width=_CHARACTERS_ACROSS)
        return own + self.analysis.other_libraries_html(self.settings.metric)

    def differences(self) -> dict[str, dict[str, Difference]]:
        """How the reference stands against each other method, on each dataset."""
        means, reference = self.table.means, self.settings.reference
        found: dict[str, dict[str, Difference]] = {}
        for row in self.table.to_frame().to_dict("records"):
            dataset, rival = row["dataset"], row["method"]
            if rival != reference:
                gap = means[reference][dataset] - means[rival][dataset]
                places = decimals_for(means.loc[dataset].abs().max())
                text = "" if math.isnan(gap) else f"{gap:+z.{places}f}".replace("-", "−")
                found.setdefault(rival, {})[dataset] = Difference(row["reference_outcome"], text)
        return found

    def sweeps(self) -> list[SweepTable]:
        return self.analysis.sweeps(self.settings.metric)

    def why_no_ranks(self) -> str:
        """Why there is no critical-difference diagram, or "" if there is one."""
        test = self.analysis.friedman(self.settings.metric, alpha=self.settings.alpha)
        return test.explanation or ""

    def wilcoxon_html(self) -> str:
        """The signed-rank tests of the reference, or "" if there are too few datasets."""
        requested = self.settings
        tests = self.analysis.wilcoxon(
            requested.metric, reference=requested.reference, alpha=requested.alpha
        )
        return "" if tests.explanation else tests.to_html()

    def figure(self, kind: str) -> tuple[Figure | None, str]:
        """One of `FIGURES`, or None where `why_no_ranks` says why not, and a name for its file."""
        metric, analysis = self.settings.metric, self.analysis
        if kind != "critical-difference":
            figure = (analysis.plot_time if kind == "time" else analysis.plot_spread)(metric)
        elif self.why_no_ranks():
            return None, kind
        else:
            figure = analysis.plot_critical_difference(metric, alpha=self.settings.alpha)
        return self.captioned(figure), self.file_name(kind)
