"""Measures of label sets, as formulas over the four confusion counts.

One formula serves three purposes: scoring predictions, sweeping a threshold (the counts then have
an extra axis), and the cost between every pair of label sets.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix


class Confusion(NamedTuple):
    """True and false positives and negatives, as arrays that broadcast together."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


Formula = Callable[[Confusion], Floats]


def _share(part: Floats, whole: Floats, counts: Confusion) -> Floats:
    """part / whole, where 0 / 0 is 1 if truth and prediction are both empty, and otherwise 0."""
    if np.min(whole, initial=1) > 0:
        return np.asarray(part / whole)
    both_empty = counts.tp + counts.fp + counts.fn == 0
    result: Floats = np.divide(part, whole, out=np.array(both_empty, dtype=float), where=whole > 0)
    return result


def hamming(c: Confusion) -> Floats:
    return (c.fp + c.fn) / (c.tp + c.fp + c.fn + c.tn)


def mistakes(c: Confusion) -> Floats:
    return c.fp + c.fn


def mismatch(c: Confusion) -> Floats:
    return (c.fp + c.fn > 0).astype(float)


def precision(c: Confusion) -> Floats:
    return _share(c.tp, c.tp + c.fp, c)


def recall(c: Confusion) -> Floats:
    return _share(c.tp, c.tp + c.fn, c)


def f1(c: Confusion) -> Floats:
    twice = 2 * c.tp
    return _share(twice, twice + c.fp + c.fn, c)


def jaccard(c: Confusion) -> Floats:
    return _share(c.tp, c.tp + c.fp + c.fn, c)


def misordered_pairs(c: Confusion) -> Floats:
    return c.fn * c.fp + (c.tp * c.fp + c.fn * c.tn) / 2


def composition(c: Confusion) -> Floats:
    return 1 + 5 * hamming(c) - f1(c)


FORMULAS: dict[str, Formula] = {each.__name__: each for each in (hamming, precision, recall, f1)}


@dataclass(frozen=True)
class SetMeasure:
    """A formula, and whether it is averaged over rows, over labels, or applied once to all.

    A mean over labels leaves out those that the rows say nothing about, unless `every_label`.
    """

    formula: Formula
    over: Literal["rows", "labels", "all"]
    every_label: bool = False

    @property
    def is_by_label(self) -> bool:
        """Whether each label adds a part of its own, so that it can be tuned alone."""
        return self.over == "labels" or self.formula in (hamming, mistakes)

    def cell_weights(self, weights: Floats, costs: Floats | None, n_labels: int) -> Floats:
        """What each cell adds to a count, (N, K). Row weights enter here or in `average`."""
        cells = np.ones((len(weights), n_labels)) if costs is None else costs
        return cells if self.over == "rows" else cells * weights[:, None]

    def average(self, counts: Confusion, weights: Floats) -> Floats:
        """Reduce counts whose first axis runs over rows (over="rows") or else over labels."""
        if self.over == "all":
            return self.formula(Confusion(*(part.sum(axis=0) for part in counts)))
        if self.over == "rows":
            return np.asarray(np.average(self.formula(counts), axis=0, weights=weights))
        values, judged = self.formula(counts), self.judged_labels(counts)
        n_judged = judged.sum(axis=0)
        mean = values.sum(axis=0, where=judged) / np.maximum(n_judged, 1)
        of_none = values.min(axis=0)  # 1 if nothing is predicted either
        return np.asarray(np.where(n_judged > 0, mean, of_none))

    def judged_labels(self, counts: Confusion) -> Bools:
        """Those that enter a mean over labels: the true or predicted ones; for recall, the true."""
        if self.every_label or self.formula not in (precision, recall, f1):
            return np.ones(counts.tp.shape, dtype=bool)
        true = counts.tp + counts.fn > 0
        return true if self.formula is recall else true | (counts.fp > 0)

    def __call__(
        self,
        truth: Bools,
        predicted: Bools | Floats,
        weights: Floats,
        costs: Floats | None = None,
        known: Bools | None = None,
    ) -> float:
        """Only `known` cells are counted, and a row or label without any is not averaged over."""
        if known is not None and not known.all():
            rows = known.any(axis=1) & (weights > 0)
            kept = np.ix_(rows, known[rows].any(axis=0))
            costs = (known * (1.0 if costs is None else costs))[kept]
            return self(truth[kept], predicted[kept], weights[rows], costs)
        return float(self.average(self.counts(truth, predicted, weights, costs), weights))

    def of_sparse(self, truth: Matrix, predicted: Matrix, weights: Floats) -> float:
        """The same for CSR matrices of ones."""
        hits = truth.multiply(predicted)
        tables = hits, predicted - hits, truth - hits
        if self.over == "rows":
            tp, fp, fn = (table.sum(axis=1) for table in tables)
        else:
            tp, fp, fn = (weights @ table for table in tables)
        total = truth.shape[1] if self.over == "rows" else weights.sum()
        return float(self.average(Confusion(tp, fp, fn, total - tp - fp - fn), weights))

    def counts(
        self, truth: Bools, predicted: Bools | Floats, weights: Floats, costs: Floats | None = None
    ) -> Confusion:
        """Those of each row (over="rows"), or else of each label. A prediction may be a share."""
        left_out = np.logical_not(predicted) if predicted.dtype == bool else 1 - predicted
        parts = truth * predicted, ~truth * predicted, truth * left_out, ~truth * left_out
        axis = 1 if self.over == "rows" else 0
        if costs is None and (self.over == "rows" or (weights == 1).all()):
            return Confusion(*(part.sum(axis=axis, dtype=float) for part in parts))
        cells = self.cell_weights(weights, costs, truth.shape[1])
        return Confusion(*((cells * part).sum(axis=axis) for part in parts))
