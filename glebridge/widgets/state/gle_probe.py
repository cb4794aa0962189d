"""GLE at other values of γ, ν and the threshold, from the votes of one fit: numbers and charts."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone

from glebridge._arrays import Floats, Ints
from glebridge._figure_style import BLUE, ORANGE
from glebridge._tables import html_table
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.learners import GLE, CostSensitiveGLE, KeptVotes
from glebridge.metrics import Metric, get_metric
from glebridge.widgets.state.method_entries import seeded_copy
from glebridge.widgets.state.shortening import few_of, shortened
from glebridge.widgets.state.sliding import (
    ROUND,
    Table,
    changes,
    clear_chart,
    legend_below,
    one_two_five,
)

_MEASURES = (
    "example_f1",
    "micro_f1",
    "macro_f1",
    "hamming_loss",
    "subset_loss",
    "ranking_loss",
    "average_precision",
)

CODE = [
    "train, groups = InsideGLE.rows(data)",
    "model.fit(train, groups=groups)",
    "print(model.weights_)  # β, by the index in the table",
]
_HEAVIEST = 10
_NOW = "at these settings"


class Setting(NamedTuple):
    gamma: float
    nu: float
    threshold: float


@dataclass(frozen=True, eq=False)
class SettingResult:
    """What GLE does at one setting."""

    setting: Setting
    beta: Floats  # (M,), as `fit` finds it
    scores: Floats  # held out, like all that follows
    measures: dict[str, float]
    thresholds: Floats
    curve: Floats  # the probe's `swept` measure at each of them
    labels_per_row: float = np.nan


class GLEProbe:
    """Fits GLE once and keeps its votes, so that `at` refits no member.

    The measures are those of GLE's own tuning: in each inner fold, β is fitted to the votes on
    some training rows and scores the others.
    """

    def __init__(self, data: Dataset, model: GLE | None = None, groups: Ints | None = None) -> None:
        self.name, self.label_names = data.name, data.label_names
        self.model = model = seeded_copy(model, GLE)
        if isinstance(model.threshold, str) and model.threshold != "auto":
            raise OptionError("the slider moves one threshold, so it cannot be one for each label")
        votes = KeptVotes(model, data, groups)
        self.n_folds = votes.n_folds
        self.labelsets: Ints = model.labelsets_
        self.fitted = Setting(model.gamma_, model.nu_, model.threshold_)
        self.tuned_for = votes.tuned_for
        self.swept = self.tuned_for if self.tuned_for.set_measure else get_metric("example_f1")
        listed = (self.tuned_for, *map(get_metric, _MEASURES))
        self.metrics = [listed[0], *(each for each in listed if each.name != listed[0].name)]
        self._adopt(votes)

    def _adopt(self, votes: KeptVotes) -> None:
        self._votes, self.checked = votes, votes.checked
        self.true_labels_per_row = self._per_row(self.checked.Y)
        self._latest = self._weigh(self.fitted.gamma, self.fitted.nu)
        self.at_fit = self.at(self.fitted)

    def sample(self, n_rows: int) -> Self:
        """The same fit, judged on so many of the held-out rows."""
        probe = copy(self)
        probe._adopt(self._votes.sample(n_rows))
        return probe

    def at(self, setting: Setting) -> SettingResult:
        if (weighted := self._latest).setting[:2] != setting[:2]:
            weighted = self._latest = self._weigh(setting.gamma, setting.nu)
        chosen = self._votes.decisions(weighted.scores, setting.threshold)
        measures = self._measure("predictions", chosen) | weighted.measures
        per_row = self._per_row(chosen)
        return replace(weighted, setting=setting, measures=measures, labels_per_row=per_row)

    def stops(self) -> dict[str, list[float]]:
        """Values for a slider of each part of a `Setting`, the fitted one among them."""
        if self.model.normalize_:
            thresholds = np.arange(-100, 101) / 100
        else:
            bound = float(self.at_fit.thresholds.max()) or 1.0
            step = 10 ** np.floor(np.log10(bound / 30))
            thresholds = np.arange(-np.ceil(bound / step), np.ceil(bound / step) + 1) * step
        highest = max(8, int(np.log10(max(self.fitted.gamma, 1))) + 2)
        grids = [[0, *one_two_five(-1, highest)], [0, *one_two_five(-2, 3)], list(thresholds)]
        return {
            name: sorted({fitted, *(float(f"{value:.6g}") + 0.0 for value in grid)})
            for name, fitted, grid in zip(Setting._fields, self.fitted, grids, strict=True)
        }

    def learner(self, setting: Setting) -> GLE:
        """The learner that, fitted to the same rows, has this setting's β and decisions."""
        fixed: dict[str, Any] = setting._asdict() | {"keep_top": bool(self.model.keep_top_)}
        if isinstance(self.model, CostSensitiveGLE):
            fixed["cost_power"] = self.model.cost_power_
        learner: GLE = clone(self.model).set_params(**fixed)
        return learner

    def _weigh(self, gamma: float, nu: float) -> SettingResult:
        """The part of `at` that does not depend on the threshold."""
        beta, scores = self._votes.weights(gamma, nu), self._votes.scores(gamma, nu)
        curve = self._votes.threshold_curve(scores, self.swept)
        ranking = self._measure("scores", scores)
        return SettingResult(Setting(gamma, nu, np.nan), beta, scores, ranking, *curve)

    def _measure(self, needs: str, output: Any) -> dict[str, float]:
        metrics: list[Metric] = [metric for metric in self.metrics if metric.needs == needs]
        return self.checked.measured(metrics, output)

    def _per_row(self, labels: Any) -> float:
        return float(np.average(labels.sum(axis=1), weights=self.checked.weights))


def _effective_members(beta: Floats) -> float:
    """How many members of equal weight would share it as evenly: (Σ|β|)² / Σβ².

    >>> _effective_members(np.array([2.0, 2.0, 0.0]))
    2.0
    """
    return float(np.abs(beta).sum() ** 2 / (beta @ beta)) if beta.any() else 0.0


def draw_weights(axes: Axes, probe: GLEProbe, result: SettingResult) -> None:
    """A bar for each member. They keep the order of the fitted weights, so that changes show."""
    order = np.argsort(-probe.at_fit.beta, kind="stable")
    edges = np.repeat(np.arange(len(order) + 1) + 0.5, 2)[1:-1]
    clear_chart(
        axes, _title(probe, result), "Members, in the order of their fitted weights", "Weight β"
    )
    axes.fill_between(edges, np.repeat(result.beta[order], 2), color=BLUE, lw=0, label=_NOW)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=ROUND, min_n_ticks=1))
    axes.margins(x=0)
    _add_fitted(axes, edges, np.repeat(probe.at_fit.beta[order], 2))


def draw_threshold(axes: Axes, probe: GLEProbe, result: SettingResult) -> None:
    """The measure at every threshold, with a mark at the slider's."""
    threshold = result.setting.threshold
    more = (
        f", threshold {threshold:.3g}\n{len(probe.checked):,} held-out training rows, not test rows"
    )
    clear_chart(axes, _title(probe, result) + more, "Threshold", shortened(probe.swept.title, 34))
    axes.plot(result.thresholds, result.curve, color=BLUE, linewidth=2, label=_NOW)
    axes.axvline(threshold, color=ORANGE, linewidth=1)
    axes.plot(threshold, result.measures[probe.swept.name], "o", color=ORANGE)
    _add_fitted(axes, probe.at_fit.thresholds, probe.at_fit.curve)


def _title(probe: GLEProbe, result: SettingResult) -> str:
    return f"{shortened(probe.name)}: γ = {result.setting.gamma:g}, ν = {result.setting.nu:g}"


def _add_fitted(axes: Axes, xs: Floats, ys: Floats) -> None:
    axes.plot(xs, ys, "--", color="#444444", linewidth=1, label="as fitted")
    if axes.get_legend() is None:
        legend_below(axes)


def measures_table(probe: GLEProbe, result: SettingResult) -> Table:
    rows = changes(probe.metrics, result.measures, probe.at_fit.measures)
    sizes = [f"{each.labels_per_row:.2f}" for each in (result, probe.at_fit)]
    rows.append([f"Labels per row (truly {probe.true_labels_per_row:.2f})", *sizes, ""])
    return ["Held-out measure", "Now", "Fitted", "Change"], rows


def heaviest_table(probe: GLEProbe, result: SettingResult) -> str:
    """The labelsets with the largest |β|. Each lists its most frequent labels first."""
    beta, frequencies = result.beta, probe.checked.Y.sum(axis=0)
    sizes = np.abs(beta)
    rows = []
    for member in np.argsort(-sizes, kind="stable")[:_HEAVIEST]:
        labels = sorted(probe.labelsets[member], key=lambda label: -frequencies[label])
        names = few_of([probe.label_names[label] for label in labels], 10)
        share = sizes[member] / (sizes.sum() or 1)
        rows.append([names, str(member), f"{beta[member]:.4g}", f"{share:.1%}"])
    return html_table(
        [["Labelset, most frequent labels first", "Index", "β", "Share of Σ|β|"], *rows]
    )


def weights_summary(probe: GLEProbe, result: SettingResult) -> str:
    count, size = probe.labelsets.shape
    return (
        f"Members: {count:,}, of {size} labels each. Negative weights: {(result.beta < 0).sum()}. "
        f"The weight is spread as if over {_effective_members(result.beta):.0f} equal members, "
        f"(Σ|β|)² / Σβ². Equal weights would give each {1 / count:.1%}."
    )
