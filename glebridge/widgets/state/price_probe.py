"""LeastCost at any price of a miss, from the chances of one fit: numbers, a chart and rows."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from html import escape
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from glebridge._arrays import Bools, Floats, Ints
from glebridge._figure_style import BLUE, ORANGE
from glebridge._tables import html_table
from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.experiments import as_python
from glebridge.learners import KeptChances, LeastCost
from glebridge.metrics import Metric, Prices, get_metric
from glebridge.widgets.state.method_entries import plain_prices, seeded_copy
from glebridge.widgets.state.method_pair import label_tags
from glebridge.widgets.state.shortening import shortened
from glebridge.widgets.state.sliding import Table, changes, clear_chart, legend_below

_DEARER = [1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0, 50.0, 100.0]
Pair = tuple[float, float]  # the price of a miss, and that of a false alarm
Aim = Pair | str  # or a wanted recall, as in "recall:0.9"
EQUAL = (1.0, 1.0)
_RECALLS = [f"recall:{share}" for share in (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)]

_MEASURES = (
    "micro_recall",
    "micro_precision",
    "micro_f1",
    "example_f1",
    "macro_f1",
    "hamming_loss",
)
_LISTED = 10


@dataclass(frozen=True, eq=False)
class PriceResult:
    """What LeastCost predicts for the held-out rows for this aim."""

    aim: Aim
    predictions: Bools
    measures: dict[str, float]


class PriceProbe:
    """Fits LeastCost once, without a third of the rows, and keeps its chances for those."""

    def __init__(
        self, data: Dataset, model: LeastCost | None = None, groups: Ints | None = None
    ) -> None:
        self.name, self.label_names = data.name, data.label_names
        self.metrics: list[Metric] = list(map(get_metric, _MEASURES))
        model = seeded_copy(model, LeastCost)
        self.own = own_prices(model)
        stops = [EQUAL, *((1.0, each) for each in _DEARER), *((each, 1.0) for each in _DEARER)]
        by_ratio = {miss / alarm: (miss, alarm) for miss, alarm in [*stops, self.own]}
        self.stops = [by_ratio[ratio] for ratio in sorted(by_ratio)]
        self._adopt(KeptChances(model, data, groups))
        own = [model.cost] if str(model.cost).startswith("recall:") else []
        self.recalls: list[str] = []  # those that it has learned from enough rows for
        for recall in dict.fromkeys(map(str, [*_RECALLS, *own])):
            with suppress(DataError):
                self._decisions(recall)
                self.recalls.append(recall)

    def _adopt(self, chances: KeptChances) -> None:
        self._chances, self.checked = chances, chances.checked
        self.n_learned = chances.n_learned
        self.at_fit = self.at(EQUAL)
        # The misses and false alarms per row at each stop, (stops, 2).
        self.mistakes = np.array([self.mistakes_of(self._decisions(each)) for each in self.stops])

    def sample(self, n_rows: int) -> Self:
        """The same fit, judged on so many of the held-out rows."""
        probe = copy(self)
        probe._adopt(self._chances.sample(n_rows))
        return probe

    def at(self, aim: Aim) -> PriceResult:
        chosen = self._decisions(aim)
        return PriceResult(aim, chosen, self.checked.measured(self.metrics, chosen))

    def _decisions(self, aim: Aim) -> Bools:
        return self._chances.decisions(_as_cost(aim))

    def recall_of(self, chosen: Bools) -> float:
        """What a wanted recall is about: the mean over the rows that have a label."""
        truth, weights = self.checked.Y == 1, self.checked.weights
        if not (has_any := truth.any(axis=1)).any():
            return np.nan
        shares = (truth & chosen)[has_any].sum(axis=1) / truth[has_any].sum(axis=1)
        return float(np.average(shares, weights=weights[has_any]))

    def mistakes_of(self, chosen: Bools) -> Floats:
        rows = self.checked
        wrong = (chosen != rows.Y) & (True if rows.known is None else rows.known)
        counts = [(wrong & part).sum(axis=1) for part in (rows.Y, chosen)]
        return np.asarray(np.average(counts, axis=1, weights=rows.weights))


def own_prices(model: LeastCost) -> Pair:
    """Those of its cost, if a slider can show them."""
    prices = plain_prices(model.cost.name if isinstance(model.cost, Prices) else str(model.cost))
    return prices if prices and min(prices) > 0 else EQUAL


def _as_cost(aim: Aim) -> str:
    return aim if isinstance(aim, str) else Prices(*aim).name


def readout(aim: Aim) -> str:
    """The aim in short.

    >>> readout((1.5, 1.0)), readout("recall:0.9")
    ('1.5 : 1', 'recall 0.9')
    """
    return aim.replace(":", " ") if isinstance(aim, str) else "{:g} : {:g}".format(*aim)


def code(aim: Aim) -> list[str]:
    """What gives the predictions and the measures, once there are `data` and `model`."""
    return [
        "train, groups, test = InsideLeastCost.split(data, model)",
        "model.fit(train, groups=groups)",
        f'predicted = model.predict(test, cost="{_as_cost(aim)}")',
        f"measures = {as_python(list(_MEASURES))}",
        'rows = {"sample_weight": test.weights, "unknown_labels": "skip"}',
        "print(scored := evaluate(test.Y, predicted, metrics=measures, **rows))",
    ]


def rule(aim: Aim) -> str:
    if isinstance(aim, str):
        return (
            "The cut on the chances is set from the training rows, so that new rows reach "
            f"{readout(aim)} on average. A few held-out rows may fall short of that."
        )
    miss, alarm = aim
    return (
        f"A miss costs {miss:g} and a false alarm {alarm:g}, so a label is predicted when its "
        f"chance is above {alarm / (miss + alarm):.1%}."
    )


def measures_table(probe: PriceProbe, result: PriceResult) -> Table:
    """Both columns' costs are at the slider's prices, so they show what heeding them saves."""
    aim, titles = result.aim, ["Misses per row", "False alarms per row"]
    is_recall = isinstance(aim, str)
    first = "Recall per row with a label" if is_recall else f"Cost per row at {readout(aim)}"
    own = [Metric(first, first, np.sum, is_recall), *(Metric(t, t, np.sum, False) for t in titles)]

    def values(each: PriceResult) -> dict[str, float]:
        mistakes = probe.mistakes_of(each.predictions)
        main = probe.recall_of(each.predictions) if is_recall else float(mistakes @ np.array(aim))
        return {first: main} | dict(zip(titles, mistakes.tolist(), strict=True)) | each.measures

    lines = changes(own + probe.metrics, values(result), values(probe.at_fit))
    return ["Held-out measure", "Now", "At 1 : 1", "Change"], lines


def draw_mistakes(axes: Axes, probe: PriceProbe, result: PriceResult) -> None:
    """Misses and false alarms at every price, with marks at the slider's."""
    ratios = np.divide(*np.transpose(probe.stops))
    marked = [index for index, stop in enumerate(probe.stops) if stop == result.aim]
    title = f"{shortened(probe.name)}: {len(probe.checked):,} held-out rows"
    clear_chart(axes, title, "Price of a miss : price of a false alarm", "Mistakes per row")
    lines = [("misses", BLUE, "-"), ("false alarms", ORANGE, "--")]
    for (name, colour, dashes), counts in zip(lines, probe.mistakes.T, strict=True):
        axes.plot(ratios, counts, dashes, color=colour, linewidth=2, label=name)
        axes.plot(ratios[marked], counts[marked], "o", color=colour)
    for index in marked:
        axes.axvline(ratios[index], color="#444444", linewidth=1)
    if axes.get_legend() is None:
        axes.set_xscale("log")
        axes.set_xticks(
            [0.01, 0.1, 1, 10, 100], ["1 : 100", "1 : 10", "1 : 1", "10 : 1", "100 : 1"]
        )
        axes.xaxis.set_minor_locator(NullLocator())
        legend_below(axes)


def rows_html(probe: PriceProbe, result: PriceResult) -> str:
    """The first held-out rows, which keep their places while the price moves."""
    rows = probe.checked
    assert rows.positions is not None
    head = ["Truth", "Predicted at 1 : 1", f"Predicted at {readout(result.aim)}"]
    lines = [[("Row", ""), *((escape(title), "gb-text") for title in head)]]
    for place, truth in enumerate(rows.Y[:_LISTED]):
        equal, now = probe.at_fit.predictions[place], result.predictions[place]
        known = None if rows.known is None else rows.known[place]
        changed = (equal != now).astype(int)
        tags = [
            label_tags(probe.label_names, truth, each, changed, known)
            for each in (truth, equal, now)
        ]
        lines.append([(str(rows.positions[place] + 1), ""), *((each, "gb-text") for each in tags)])
    return html_table(lines, "gb-rows")
