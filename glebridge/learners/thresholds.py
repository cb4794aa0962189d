"""Turning scores into label sets, and finding the threshold that suits a measure."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from glebridge._arrays import Bools, Floats, Ints
from glebridge.errors import OptionError
from glebridge.learners.options import choice, is_auto, number
from glebridge.learners.training import TrainingSet
from glebridge.metrics import Metric, evaluate, get_metric
from glebridge.metrics.confusion import Confusion, SetMeasure

Scoring = str | Metric

_STEPS = 200
_SMOOTHING = 3.0  # in steps; the raw curve's best point follows single rows


def cut(scores: Floats, threshold: float, keep_top: bool) -> Bools:
    """The labels that score above the threshold and, with `keep_top`, each row's best."""
    chosen = scores > threshold
    if keep_top:
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return chosen


class Cut(NamedTuple):
    """A way to cut scores, with its held-out quality: the measure, negated if it is a loss."""

    quality: float
    threshold: float
    keep_top: bool
    thresholds: Floats  # those tried
    curve: Floats  # the measure that the threshold was tuned for, at each of them


def sweep(
    measure: SetMeasure,
    Y: Bools,
    passed: Ints,
    n_thresholds: int,
    weights: Floats,
    costs: Floats | None,
) -> Floats:
    """The measure at every threshold at once; `passed` counts the thresholds below each score."""
    cells = measure.cell_weights(weights, costs, Y.shape[1])
    if measure.over == "rows":
        groups = np.arange(len(Y))[:, None]
    else:
        groups = np.arange(Y.shape[1] if measure.over == "labels" else 1)
    bins = (2 * groups + Y) * (n_thresholds + 1) + passed
    shape = (groups.size, 2, n_thresholds + 1)
    histogram = np.bincount(bins.ravel(), cells.ravel(), np.prod(shape)).reshape(shape)
    rejected = histogram.cumsum(axis=2)
    accepted = rejected[:, :, -1:] - rejected[:, :, :-1]
    counts = Confusion(accepted[:, 1], accepted[:, 0], rejected[:, 1, :-1], rejected[:, 0, :-1])
    return measure.average(counts, weights)


def as_metric(scoring: Scoring) -> Metric:
    if isinstance(scoring, str | Metric):
        return get_metric(scoring)
    raise OptionError(
        f"scoring must be a metric's name or a glebridge.metrics.Metric; got {scoring!r}. A bare "
        "function does not say whether more is better: use Metric(name, title, function, True)"
    )


@dataclass(frozen=True)
class CutSearch:
    """Finds the best allowed cut of held-out scores."""

    metric: Metric
    threshold: float | None  # None is to be tuned
    keep_top: tuple[bool, ...]  # the choices

    @classmethod
    def from_options(cls, scoring: Scoring, threshold: Any, keep_top: Any, Y: Bools) -> Self:
        """Left at "auto", keep_top is tuned with the threshold if every row has a label."""
        fixed = None if is_auto(threshold) else number("threshold", threshold)
        if is_auto(keep_top):
            keep = (True, False) if fixed is None and Y.any(axis=1).all() else (False,)
        else:
            keep = (choice("keep_top", keep_top, (True, False), False),)
        return cls(as_metric(scoring), fixed, keep)

    def untuned(self) -> Cut:
        return Cut(np.nan, self.threshold or 0.0, self.keep_top[-1], np.empty(0), np.empty(0))

    def best(self, scores: Floats, data: TrainingSet, bound: float = 1.0) -> Cut:
        """The best cut of scores from −bound to bound.

        A ranking measure has no threshold, which is then tuned for example-based F1.
        """
        ranking = self.metric.needs == "scores"
        metric = get_metric("example_f1") if ranking else self.metric
        if self.threshold is None:
            # Denser towards the ends, where the scores of rare labels crowd together.
            thresholds = bound * np.sin(np.linspace(-np.pi / 2, np.pi / 2, _STEPS + 1))[:-1]
        else:
            thresholds = np.array([self.threshold])
        passed = np.searchsorted(thresholds, scores)
        cuts = []
        for keep_top in self.keep_top:
            counted = passed.copy()
            if keep_top:
                counted[np.arange(len(scores)), scores.argmax(axis=1)] = len(thresholds)
            curve = _curve(metric, counted, len(thresholds), data)
            smooth = gaussian_filter1d(_quality(metric, curve), _SMOOTHING, mode="nearest")
            near_best = np.flatnonzero(smooth >= smooth.max() - 1e-12)
            index = near_best[np.abs(thresholds[near_best]).argmin()]
            cuts.append(Cut(smooth[index], float(thresholds[index]), keep_top, thresholds, curve))
        best = max(cuts, key=lambda each: each.quality)
        if ranking:
            value = _measure(self.metric, scores, data)
            return best._replace(quality=float(_quality(self.metric, value)))
        return best


def _quality(metric: Metric, values: Floats | float) -> Floats:
    """More is better, and a value that is undefined on these rows is worst."""
    return np.nan_to_num(np.multiply(values, 1 if metric.greater_is_better else -1), nan=-1e300)


def _measure(metric: Metric, output: Floats | Ints, data: TrainingSet) -> float:
    weights = data.weights if (data.weights != 1).any() else None
    values = evaluate(
        data.Y.astype(int),
        output,
        output,
        metrics=metric,
        sample_weight=weights,
        counts=data.counts,
        costs=data.costs,
    )
    return values[metric.name]


def _curve(metric: Metric, passed: Ints, n_thresholds: int, data: TrainingSet) -> Floats:
    if metric.set_measure is None:
        outputs = ((passed > index).astype(int) for index in range(n_thresholds))
        return np.array([_measure(metric, output, data) for output in outputs])
    costs = data.cost_matrix(f"scoring={metric.name!r}") if metric.uses_counts else None
    return sweep(metric.set_measure, data.Y, passed, n_thresholds, data.weights, costs)
