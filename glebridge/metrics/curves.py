"""Measures of how well each label's scores rank the rows: areas under its two curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import as_weights, column_names
from glebridge.metrics.arguments import documented
from glebridge.metrics.entries import ranking_scores, scored_entries, sparse_ranking
from glebridge.metrics.ranking import true_places
from glebridge.metrics.sparse_tables import Standing, sparse_standing, stay_sparse


class Areas(NamedTuple):
    """For each label; NaN where it has no such curve."""

    auc: Floats
    average_precision: Floats


def _areas(labels: Bools, scores: Floats, weights: Floats) -> Areas:
    """The tables have a row for each label. One sort serves every label and both curves."""
    n_labels, n_rows = scores.shape
    order, places, starts, ends = true_places(labels, scores)
    amounts = weights.take(order)
    owners, own = places // n_rows, amounts.take(places)
    hits, alarms = np.zeros((2, n_labels, n_rows + 1))  # the weight before each place
    alarms[:, 1:] = amounts
    np.put(hits, places + owners + 1, own)
    np.put(alarms, places + owners + 1, 0)
    n_true, n_false = (each.cumsum(axis=1, out=each)[:, -1] for each in (hits, alarms))
    at = starts + owners, ends + owners
    standing = Standing(owners, own, *(each.take(end) for each in (hits, alarms) for end in at))
    return _from_standing(standing, n_true, n_false)


def _from_standing(standing: Standing, n_true: Floats, n_false: Floats) -> Areas:
    owners, own, _, found, above, reached = standing
    precisions = found / np.where(own > 0, found + reached, 1)
    misordered = np.bincount(owners, own * (above + reached) / 2, len(n_true))
    with np.errstate(invalid="ignore"):
        return Areas(
            np.maximum(1 - misordered / np.where(n_false > 0, n_true * n_false, np.nan), 0),
            np.bincount(owners, own * precisions, len(n_true)) / n_true,
        )


def label_areas(
    truth: Matrix,
    scores: Matrix,
    sample_weight: ArrayLike | None,
    unknown_labels: str,
    *,
    as_one: bool = False,
) -> Areas:
    """With `as_one`, all entries are taken for the rows of one label."""
    if stay_sparse(truth, scores, unknown_labels):
        labels, values = (table.T.tocsr() for table in sparse_ranking(truth, scores))
        weights = as_weights(sample_weight, truth.shape[0])
        n_true, n_absent = labels @ weights, (weights > 0).sum() - labels @ (weights > 0)
        totals = np.array([n_true, (weights.sum() - n_true) * (n_absent > 0)])
        totals = totals.sum(axis=1, keepdims=True) if as_one else totals
        return _from_standing(sparse_standing(labels, values, weights, as_one), *totals)
    entries, names = scored_entries(truth, sample_weight, unknown_labels), column_names(truth)
    values = ranking_scores(scores, entries, names)
    weights = np.multiply(entries.known.T, entries.weights, order="C")
    if as_one:
        return _areas(entries.labels.T.reshape(1, -1), values.T.reshape(1, -1), weights.ravel())
    return _areas(entries.labels.T, values.T, weights)


def mean_of_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


@documented
def macro_auc(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The area under each label's ROC curve, averaged over labels. A tie counts one half.

    A label that never or always occurs has no curve and is left out; with none left, NaN.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $gain

    $mining
    """
    return mean_of_defined(label_areas(truth, scores, sample_weight, unknown_labels).auc)


@documented
def micro_auc(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The area under the ROC curve of all entries together. A tie counts one half.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $gain

    $mining
    """
    return float(label_areas(truth, scores, sample_weight, unknown_labels, as_one=True).auc[0])


@documented
def mean_average_precision(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The precision at each true row's rank within a label, averaged over those and over labels.

    This is mAP, the mean area under the labels' precision-recall curves. It ranks the rows of each
    label, where `average_precision` ranks the labels of each row. Tied rows all take the worst of
    their ranks. A label that never occurs is left out; with none left, NaN.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $gain

    Examples
    --------
    >>> mean_average_precision([[1, 0], [0, 1]], [[0.9, 0.8], [0.1, 0.7]])
    0.75
    """
    areas = label_areas(truth, scores, sample_weight, unknown_labels)
    return mean_of_defined(areas.average_precision)
