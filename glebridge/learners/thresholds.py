"""Turning scores into label sets, and finding the threshold that suits a measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import correlate1d

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import choice, is_auto, number
from glebridge.errors import OptionError
from glebridge.learners.sweep import Sweep, Thresholds
from glebridge.learners.training import TrainingSet, always_labelled
from glebridge.metrics import Cost, Metric, PairedCosts, Prices, check_uses_order, get_metric

Scoring = str | Metric

_STEPS = 200
_POOLED_ROWS = 5  # a label with so many true rows trusts its own curve as much as all labels'
# The raw curve's best point follows single rows, so a Gaussian three steps wide smooths it.
_BELL = np.exp(-0.5 * (np.arange(-12, 13) / 3) ** 2)
_BELL /= _BELL.sum()


def cut(scores: Floats, threshold: float | Floats, keep_top: bool) -> Bools:
    """The labels that score above the threshold and, with `keep_top`, each row's best."""
    chosen = scores > threshold
    if keep_top:
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return chosen


class Cut(NamedTuple):
    """A way to cut scores, with its held-out quality: the measure, negated if it is a loss."""

    quality: float
    threshold: Any  # a float, or an array with one for each label
    keep_top: bool
    thresholds: Floats  # those tried
    curve: Floats  # the measure that the threshold was tuned for, at each of them


def as_metric(scoring: Scoring) -> Metric:
    if not isinstance(scoring, str | Metric):
        raise OptionError(
            "scoring must be a metric's name, a Metric, or Cost(function) for the cost of one "
            f"row; got {scoring!r}"
        )
    if (metric := get_metric(scoring)).needs == "probabilities":
        raise OptionError(
            f"scoring={metric.name!r} measures probabilities, but this learner tunes votes and "
            "their threshold. For calibrated probabilities use LeastCost; to choose options by "
            "this measure, use a grid with tune_for, or get_scorer"
        )
    return metric


@dataclass(frozen=True)
class CutSearch:
    """Finds the best allowed cut of held-out scores."""

    metric: Metric
    threshold: float | None  # None is to be tuned
    keep_top: tuple[bool, ...]  # the choices
    per_label: bool = False

    @classmethod
    def from_options(
        cls, scoring: Scoring, threshold: Any, keep_top: Any, data: TrainingSet
    ) -> Self:
        """Left at "auto", keep_top is tuned with the threshold if every row has a label."""
        per_label = isinstance(threshold, str) and threshold.replace("-", "_") == "per_label"
        fixed = None if per_label or is_auto(threshold) else number("threshold", threshold)
        if is_auto(keep_top):
            keep = (True, False) if fixed is None and always_labelled(data) else (False,)
        else:
            keep = (choice("keep_top", keep_top, (True, False), False),)
        return cls(check_uses_order(as_metric(scoring), data.Y.shape[1]), fixed, keep, per_label)

    def untuned(self) -> Cut:
        return Cut(np.nan, self.threshold or 0.0, self.keep_top[-1], np.empty(0), np.empty(0))

    def unit(self, data: TrainingSet) -> float:
        """What a quality's rounding is relative to: 1, unless it sums costs that are all tiny."""
        if isinstance(self.metric, Prices):
            largest = float(np.max(self.metric.per_label(data.Y.shape[1], data.label_names)))
        elif self.metric.name == "mean_cost" and data.costs is not None:
            largest = float(data.costs.max())
        else:
            return 1.0
        return largest if 0 < largest < 1e-3 else 1.0

    @cached_property
    def _row_costs(self) -> PairedCosts | None:
        """Kept for all the tables of scores that are judged, which mostly give the same sets."""
        return PairedCosts(self.metric) if isinstance(self.metric, Cost) else None

    def best(self, scores: Floats, data: TrainingSet, bound: float = 1.0) -> Cut:
        """The best cut of scores from −bound to bound.

        A ranking measure has no threshold, which is then tuned for example-based F1.
        """
        ranking = self.metric.needs == "scores"
        metric = get_metric("example_f1") if ranking else self.metric
        grid = _grid(bound) if self.threshold is None else Thresholds(np.array([self.threshold]))
        thresholds = grid.values
        if self._row_costs is None:
            curves = _curves(metric, scores, grid, self.keep_top, data)
        else:
            curves = _cost_curves(self._row_costs, scores, thresholds, self.keep_top, data)
        smoothed = correlate1d(_quality(metric, curves), _BELL, mode="nearest")
        cuts, tie = [], 1e-12 * self.unit(data)
        for keep_top, curve, smooth in zip(self.keep_top, curves, smoothed, strict=True):
            near_best = np.flatnonzero(smooth >= smooth.max() - tie)
            index = near_best[np.abs(thresholds[near_best]).argmin()]
            cuts.append(Cut(smooth[index], float(thresholds[index]), keep_top, thresholds, curve))
        if self.per_label:
            cuts = [_per_label(each, metric, scores, grid, data) for each in cuts]
        best = max(cuts, key=lambda each: each.quality)
        if ranking:
            value = _measure(self.metric, scores, data)
            return best._replace(quality=float(_quality(self.metric, value)))
        return best


def _quality(metric: Metric, values: Floats | float) -> Floats:
    """More is better, and a value that is undefined on these rows is worst."""
    signed = np.multiply(values, 1 if metric.greater_is_better else -1)
    return np.asarray(np.fmin(np.fmax(signed, -1e300), 1e300))


def _measure(metric: Metric, output: Floats | Ints, data: TrainingSet) -> float:
    """The user's own measure cannot skip entries, so it gets them as absent and as lowest."""
    if data.known is not None and not metric.skips_unknown:
        output = np.where(data.known, output, output.min() - 1 if metric.needs == "scores" else 0)
        data = replace(data, known=None)
    return data.measured([metric], output)[metric.name]


@lru_cache(maxsize=1)
def _grid(bound: float) -> Thresholds:
    """Denser towards the ends, where the scores of rare labels crowd together."""
    return Thresholds(bound * np.sin(np.linspace(-np.pi / 2, np.pi / 2, _STEPS + 1))[:-1])


def _curves(
    metric: Metric, scores: Floats, grid: Thresholds, keep_top: Sequence[bool], data: TrainingSet
) -> Floats:
    if metric.set_measure is None:
        outputs = (cut(scores, each, keep) for keep in keep_top for each in grid.values)
        values = [_measure(metric, output.astype(int), data) for output in outputs]
        return np.reshape(values, (len(keep_top), -1))
    sweep = Sweep(metric.set_measure, data.Y, data.weights, _entry_costs(metric, data))
    return sweep(scores, grid, keep_top)


def _entry_costs(metric: Metric, data: TrainingSet) -> Floats | None:
    """What each label of each row counts in the measure: nothing, if it is unknown."""
    prices = metric if isinstance(metric, Prices) else None
    needs_costs = metric.uses_counts or prices is not None
    costs = data.cost_matrix(f"scoring={metric.name!r}", prices) if needs_costs else None
    return costs if data.known is None else data.known * (1.0 if costs is None else costs)


def _per_label(
    shared: Cut, metric: Metric, scores: Floats, grid: Thresholds, data: TrainingSet
) -> Cut:
    """Give each label the threshold that suits its own part of the measure, or else its own F1.

    A label's few rows would put it anywhere, so its curve is blended with that of all labels.
    """
    measure, judged = metric.set_measure, metric
    if measure is None or not measure.is_by_label:
        judged = get_metric("macro_f1")
    assert judged.set_measure is not None
    by_label = replace(judged.set_measure, over="labels")
    sweep = Sweep(by_label, data.Y, data.weights, _entry_costs(judged, data))
    counts = sweep.counts(scores, grid, shared.keep_top)
    curves = _quality(judged, by_label.formula(counts))
    of_all = _quality(judged, by_label.average(counts, data.weights))
    n_true = data.Y.sum(axis=0)[:, None]
    blended = n_true * curves + _POOLED_ROWS * of_all
    smoothed = correlate1d(blended, _BELL, mode="nearest")
    near_best = smoothed >= smoothed.max(axis=1, keepdims=True) - 1e-12 * np.ptp(smoothed)
    distances = np.where(near_best, np.abs(grid.values - shared.threshold), np.inf)
    thresholds = grid.values[distances.argmin(axis=1)]
    value = _measure(metric, cut(scores, thresholds, shared.keep_top).astype(int), data)
    return shared._replace(quality=float(_quality(metric, value)), threshold=thresholds)


def _cost_curves(
    row_costs: PairedCosts,
    scores: Floats,
    thresholds: Floats,
    keep_top: Sequence[bool],
    data: TrainingSet,
) -> Floats:
    """`_curves` for the user's cost of a row. Each step looks only at the rows that it changes."""
    curves = np.empty((len(keep_top), len(thresholds)))
    for curve, keep in zip(curves, keep_top, strict=True):
        costs, sizes = np.empty(len(scores)), np.full(len(scores), -1)
        for step, threshold in enumerate(thresholds):
            chosen = cut(scores, threshold, keep) & (True if data.known is None else data.known)
            before, sizes = sizes, chosen.sum(axis=1)
            if (changed := sizes != before).any():
                costs[changed] = row_costs(data.Y[changed], chosen[changed])
            curve[step] = np.average(costs, weights=data.weights)
    return curves
