"""Measures of how well each row's scores rank its labels.

No result depends on the order of the columns. Measures that scikit-learn has treat ties as it
does; the others give the expected value when ties are broken at random.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import column_names, whole
from glebridge.metrics.arguments import documented
from glebridge.metrics.entries import ranking_scores, scored_entries


def _checked(
    truth: Matrix, scores: Matrix, sample_weight: ArrayLike | None, unknown_labels: str
) -> tuple[Bools, Floats, Floats, Bools]:
    """An unknown label becomes a false one at the bottom, where it displaces no other."""
    entries, names = scored_entries(truth, sample_weight, unknown_labels), column_names(truth)
    values = ranking_scores(scores, entries, names)
    return entries.labels, entries.ranked_first(values), entries.weights, entries.known


class _Ranks(NamedTuple):
    """For each true label."""

    rows: Ints
    above: Ints  # the labels of its row that score higher
    overall: Ints  # those that score at least as high
    among_true: Ints  # the true ones of those


def _ranks(labels: Bools, scores: Floats) -> _Ranks:
    order, places, starts, ends = true_places(labels, scores)
    rows = places // scores.shape[1]
    first = rows * scores.shape[1]
    true_before = np.append(0, labels.take(order)).cumsum()
    return _Ranks(rows, starts - first, ends - first, true_before[ends] - true_before[first])


def true_places(labels: Bools, scores: Floats) -> tuple[Ints, Ints, Ints, Ints]:
    """Sort each row from its highest score down, and count places through all rows in turn.

    The result is the flat index of each place's cell, the places of the true cells, and for each
    of those the first place of its tie and the one after the last.
    """
    falling = np.negative(scores, order="C")
    order = np.argsort(falling, axis=1)
    order += np.arange(0, scores.size, scores.shape[1])[:, None]
    ranked, places = falling.take(order), np.flatnonzero(labels.take(order))
    opens = np.ones(scores.shape, dtype=bool)
    np.not_equal(ranked[:, 1:], ranked[:, :-1], out=opens[:, 1:])
    if opens.all():
        return order, places, places, places + 1
    edges, ties = np.append(np.flatnonzero(opens), scores.size), opens.cumsum().take(places)
    return order, places, edges.take(ties - 1), edges.take(ties)


def top_share(scores: Floats, n: int | Ints) -> Floats:
    """Each cell's chance of being among its row's `n` highest when ties are broken at random."""
    wanted = np.minimum(np.array(n, dtype=int).reshape(-1, 1), scores.shape[1])
    last = np.take_along_axis(np.sort(scores, axis=1), -np.maximum(wanted, 1), axis=1)
    above, tied = scores > last, scores == last
    left = wanted - above.sum(axis=1, keepdims=True)
    share: Floats = above + tied * (left / tied.sum(axis=1, keepdims=True))
    return share


@documented
def ranking_loss(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The share of (true, false) label pairs in the wrong order, averaged over rows.

    A tie is an error. A row with no label, or with every label, counts 0.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $loss

    $mining

    Examples
    --------
    >>> ranking_loss([[1, 0, 0]], [[0.5, 0.5, 0.1]])
    0.5
    """
    labels, values, weights, known = _checked(truth, scores, sample_weight, unknown_labels)
    rows, _, overall, among_true = _ranks(labels, values)
    wrong, sizes = (np.bincount(rows, each, len(labels)) for each in (overall - among_true, None))
    pairs = sizes * (known.sum(axis=1) - sizes)
    return float(np.average(wrong / np.maximum(pairs, 1), weights=weights))


@documented
def average_precision(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The precision at each true label's rank, averaged over those labels and then over rows.

    Tied labels all take the worst of their ranks. A row without labels counts 1.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $gain

    $mining
    """
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    rows, _, overall, among_true = _ranks(labels, values)
    sums, sizes = (np.bincount(rows, each, len(labels)) for each in (among_true / overall, None))
    return float(np.average(np.where(sizes > 0, sums / np.maximum(sizes, 1), 1), weights=weights))


@documented
def coverage(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The steps down from the top of the ranking to the last true label, averaged over rows.

    The top is step 0, so this is one less than scikit-learn's `coverage_error`. Tied labels all
    take the worst of their ranks. A row without labels counts 0.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    Returns
    -------
    float
        From 0 to K - 1; lower is better.

    $mining
    """
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    return float(np.average(_steps_to_cover(labels, values), weights=weights))


def _steps_to_cover(labels: Bools, scores: Floats) -> Ints:
    lowest_true = np.where(labels, scores, np.inf).min(axis=1, keepdims=True)
    return np.asarray(((scores >= lowest_true).sum(axis=1) - 1) * labels.any(axis=1))


@documented
def normalised_coverage(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """`coverage` divided by the number of labels, so that datasets can stand in one table.

    A partly known row is divided by the number of its known labels.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $loss

    Examples
    --------
    >>> normalised_coverage([[1, 0, 1, 0]], [[0.9, 0.8, 0.7, 0.1]])
    0.5
    """
    labels, values, weights, known = _checked(truth, scores, sample_weight, unknown_labels)
    shares = _steps_to_cover(labels, values) / np.maximum(known.sum(axis=1), 1)
    return float(np.average(shares, weights=weights))


@documented
def precision_at_n(
    truth: Matrix,
    scores: Matrix,
    *,
    n: int,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The number of true labels among a row's `n` highest, divided by `n`, averaged over rows.

    With ties, this is the expected value when they are broken at random.

    Parameters
    ----------
    $truth $scores
    n : int
        How many labels to take, 1 or more.
    $sample_weight $unknown_labels

    $gain
    """
    n = whole("n", n)
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    return float(np.average((top_share(values, n) * labels).sum(axis=1) / n, weights=weights))


@documented
def recall_at_n(
    truth: Matrix,
    scores: Matrix,
    *,
    n: int,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The share of a row's true labels that are among its `n` highest, averaged over rows.

    With ties, this is the expected value when they are broken at random. A row without labels
    counts 0.

    Parameters
    ----------
    $truth $scores
    n : int
        How many labels to take, 1 or more.
    $sample_weight $unknown_labels

    $gain

    Examples
    --------
    >>> recall_at_n([[1, 0, 1]], [[0.9, 0.8, 0.7]], n=2)
    0.5
    """
    n = whole("n", n)
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    found = (top_share(values, n) * labels).sum(axis=1)
    return float(np.average(found / np.maximum(labels.sum(axis=1), 1), weights=weights))


@documented
def ndcg_at_n(
    truth: Matrix,
    scores: Matrix,
    *,
    n: int,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The normalised discounted cumulative gain of a row's `n` highest labels, averaged over rows.

    A true label at rank r, up to `n`, gains 1 / log₂(r + 1), and the row's sum is divided by that
    of a perfect ranking. With ties, this is the expected value when they are broken at random.
    A row without labels counts 0.

    Parameters
    ----------
    $truth $scores
    n : int
        How many labels to take, 1 or more.
    $sample_weight $unknown_labels

    $gain

    References
    ----------
    Järvelin and Kekäläinen, "Cumulated Gain-Based Evaluation of IR Techniques", ACM TOIS 20(4),
    2002.

    Examples
    --------
    >>> round(ndcg_at_n([[0, 1, 0]], [[0.9, 0.8, 0.7]], n=2), 3)
    0.631
    """
    n = whole("n", n)
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    ranks = np.arange(1, labels.shape[1] + 1)
    gained = np.append(0, (ranks <= n) / np.log2(ranks + 1)).cumsum()  # by the first so many
    rows, above, last, _ = _ranks(labels, values)
    sums = np.bincount(rows, (gained[last] - gained[above]) / (last - above), len(labels))
    return float(np.average(sums / gained[np.maximum(labels.sum(axis=1), 1)], weights=weights))


@documented
def one_error(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The share of rows whose top label is false. A row without labels is always an error.

    With ties, this is the expected value when they are broken at random.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $loss

    $mining
    """
    return 1 - precision_at_n(
        truth, scores, n=1, sample_weight=sample_weight, unknown_labels=unknown_labels
    )


@documented
def top_subset_loss(
    truth: Matrix,
    scores: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The subset loss of taking as many top-ranked labels as the row truly has.

    This matches the figures that the GLE paper prints as "subset 0/1 loss".
    With ties, this is the expected value when they are broken at random.

    Parameters
    ----------
    $truth $scores $sample_weight $unknown_labels

    $loss

    $gle
    """
    labels, values, weights, _ = _checked(truth, scores, sample_weight, unknown_labels)
    lowest_true = np.where(labels, values, np.inf).min(axis=1, keepdims=True)
    overtaken = (~labels & (values > lowest_true)).any(axis=1)
    tied = values == lowest_true
    chance = ~overtaken / comb(tied.sum(axis=1), (tied & labels).sum(axis=1))
    return float(np.average(1 - chance, weights=weights))
