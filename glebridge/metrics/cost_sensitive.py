"""Measures in which a tag that many people gave weighs more than one that few gave."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import (
    as_amounts,
    as_labels,
    column_names,
    lined_up,
    refuse_cells,
)
from glebridge.errors import DataError, OptionError
from glebridge.metrics import confusion
from glebridge.metrics.arguments import GLE, documented, set_help
from glebridge.metrics.confusion import SetMeasure
from glebridge.metrics.entries import Entries, ranking_scores, scored_entries
from glebridge.metrics.ranking import true_places


def _top_share(scores: Floats, n: int | Ints) -> Floats:
    """Each cell's chance of being among its row's `n` highest when ties are broken at random."""
    wanted = np.minimum(np.array(n, dtype=int).reshape(-1, 1), scores.shape[1])
    last = np.take_along_axis(np.sort(scores, axis=1), -np.maximum(wanted, 1), axis=1)
    above, tied = scores > last, scores == last
    left = wanted - above.sum(axis=1, keepdims=True)
    share: Floats = above + tied * (left / tied.sum(axis=1, keepdims=True))
    return share


def _as_counts(counts: Matrix, labels: Bools) -> Floats:
    table = as_amounts(counts, "counts", labels.shape)
    rule = "the label is present there: do the counts belong to these rows?"
    refuse_cells(labels & (table == 0), table, "counts", rule)
    return table


@documented
def costs_from_counts(
    truth: Matrix,
    counts: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> Floats:
    """Turn tag counts into an (N, K) cost matrix, as the GLE paper does.

    A positive entry costs its count. All negative entries share one cost, such that both kinds have
    the same total. A count where the label is 0 is ignored.

    Parameters
    ----------
    $truth $counts $sample_weight $unknown_labels

    Returns
    -------
    array of shape (N, K)
        The cost of a mistake in each entry; 0 in one that is left out.

    $gle

    Examples
    --------
    >>> costs_from_counts([[1, 0, 0]], [[6, 1, 0]])
    array([[6., 3., 3.]])
    """
    labels, known, weights = scored_entries(truth, sample_weight, unknown_labels)
    table = _as_counts(lined_up(counts, column_names(truth)), labels)
    positive = weights @ (table * labels).sum(axis=1)
    negative = weights @ (known & ~labels).sum(axis=1)
    return np.where(labels, table, known * (positive / negative if positive and negative else 1.0))


def cell_costs(
    labels: Bools,
    counts: Matrix | None,
    costs: Matrix | None,
    weights: Floats,
    known: Bools | None = None,
) -> Floats:
    """The cost matrix meant by either `counts` or `costs`."""
    if (counts is None) == (costs is None):
        given = "neither was" if counts is None else "both were"
        raise DataError(f"either tag counts or costs are needed, but {given} given")
    if costs is not None:
        return as_amounts(costs, "costs", labels.shape)
    truth = labels if known is None or known.all() else np.where(known, labels, np.nan)
    return costs_from_counts(truth, counts, sample_weight=weights, unknown_labels="skip")


@dataclass(frozen=True)
class CostFunction:
    """Precision, recall, F or the sum of mistakes, with each entry weighted by its cost."""

    name: str
    measure: SetMeasure = field(repr=False)
    definition: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        set_help(self, self.definition, GLE)

    @documented
    def __call__(
        self,
        truth: Matrix,
        predicted: Matrix,
        *,
        counts: Matrix | None = None,
        costs: Matrix | None = None,
        top: int | Literal["truth"] | None = None,
        sample_weight: ArrayLike | None = None,
        unknown_labels: str = "refuse",
    ) -> float:
        """Call it with the truth and the prediction, and the other arguments by name.

        TP, FP and FN sum the costs of the true positives, false positives and false negatives, so
        either `counts` or `costs` is needed. 0 / 0 is 1 if all three are 0, and otherwise 0.
        Retrieval leaves out labels that are neither true nor predicted, and its recall all that
        are never true.

        Parameters
        ----------
        $truth $predicted $amounts
        top : int or "truth", default=None
            Take `predicted` as scores. Annotation then predicts each row's `top` highest labels,
            and retrieval each label's `top` highest rows; "truth" takes as many as the truth has.
            Entries tied at the cut share the remaining places equally.
        $sample_weight $unknown_labels

        Returns
        -------
        float
            Lower is better for `mean_cost`. The others run from 0 to 1, and higher is better.
        """
        labels, known, weights = entries = scored_entries(truth, sample_weight, unknown_labels)
        predicted, counts, costs = (
            lined_up(table, column_names(truth)) for table in (predicted, counts, costs)
        )
        chosen: Bools | Floats
        if top is None:
            chosen = as_labels(predicted, "predicted", labels.shape)
        else:
            scores = ranking_scores(predicted, entries, column_names(truth))
            chosen = self._cut(entries, scores, top)
        amounts = cell_costs(labels, counts, costs, weights, known)
        return self.measure(labels, chosen, weights, amounts, known)

    def _cut(self, entries: Entries, scores: Floats, top: int | str) -> Floats:
        labels, weights, scores = entries.labels, entries.weights, entries.ranked_first(scores)
        if top != "truth" and not (isinstance(top, int | np.integer) and top >= 1):
            raise OptionError(f"top must be 'truth' or a whole number, 1 or more; got {top!r}")
        if self.measure.over == "rows":
            return _top_share(scores, labels.sum(axis=1) if isinstance(top, str) else top)
        places = weights @ labels if isinstance(top, str) else np.full(labels.shape[1], top)
        return _top_rows(scores.T, places, weights).T


def _top_rows(scores: Floats, n: Floats, weights: Floats) -> Floats:
    """Each row's share in a label's `n` highest places, (K, N); it takes as many as it weighs."""
    order, _, starts, ends = true_places(np.ones(scores.shape, dtype=bool), scores)
    before = np.zeros((len(scores), len(weights) + 1))  # the weight before each place
    np.cumsum(weights.take(order % len(weights)), axis=1, out=before[:, 1:])
    labels, wanted = np.arange(len(scores))[:, None], n[:, None]
    above, reached = (before.take(each.reshape(order.shape) + labels) for each in (starts, ends))
    left, tied = wanted - above, reached - above
    left[left < 1e-9 * wanted] = 0  # rounding must not leave a sliver of a place
    shares = np.empty(scores.shape)
    shares.put(order, np.divide(left, tied, out=np.zeros(scores.shape), where=tied > 0))
    return np.minimum(shares, 1)


def _averaged(name: str, formula: confusion.Formula, definition: str) -> CostFunction:
    over: Literal["rows", "labels"] = "labels" if name.startswith("retrieval") else "rows"
    definition = f"Cost-weighted {definition}, averaged over {over}."
    return CostFunction(name, SetMeasure(formula, over), definition)


mean_cost = _averaged("mean_cost", confusion.mistakes, "FP + FN")
annotation_precision = _averaged("annotation_precision", confusion.precision, "TP / (TP + FP)")
annotation_recall = _averaged("annotation_recall", confusion.recall, "TP / (TP + FN)")
annotation_f = _averaged("annotation_f", confusion.f1, "2TP / (2TP + FP + FN)")
retrieval_precision = _averaged("retrieval_precision", confusion.precision, "TP / (TP + FP)")
retrieval_recall = _averaged("retrieval_recall", confusion.recall, "TP / (TP + FN)")
retrieval_f = _averaged("retrieval_f", confusion.f1, "2TP / (2TP + FP + FN)")


@documented
def false_negative_rate(
    truth: Matrix,
    predicted: Matrix,
    *,
    counts: Matrix,
    tags: Literal["high", "low"],
    split: float | None = None,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The share of true high-count, or low-count, tags that were missed; NaN if there are none.

    Parameters
    ----------
    $truth $predicted $counts
    tags : {"high", "low"}
        Whether to look at the tags with a count above `split`, or at the others.
    split : float, default=None
        By default, the median count of the true tags.
    $sample_weight $unknown_labels

    $loss
    """
    if tags not in ("high", "low"):
        raise OptionError(f"tags must be 'high' or 'low'; got {tags!r}")
    entries = scored_entries(truth, sample_weight, unknown_labels)
    labels, weights = entries.labels, entries.entry_weights
    missed = ~as_labels(lined_up(predicted, column_names(truth)), "predicted", labels.shape)
    table = _as_counts(lined_up(counts, column_names(truth)), labels)
    counted = labels & (weights > 0)
    if not counted.any():
        return np.nan
    if split is None:
        median = np.quantile(table[counted], 0.5, weights=weights[counted], method="inverted_cdf")
        split = float(median)
    group = counted & ((table > split) == (tags == "high"))
    return float(np.average(missed[group], weights=weights[group])) if group.any() else np.nan
