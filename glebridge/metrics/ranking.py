"""Measures of how well each row's scores rank its labels.

No result depends on the order of the columns. Measures that scikit-learn has treat ties as it
does; the others give the expected value when ties are broken at random.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import as_weights, column_names, whole
from glebridge.metrics.arguments import documented
from glebridge.metrics.entries import ranking_scores, scored_entries, sparse_ranking
from glebridge.metrics.sparse_tables import Standing, sparse_standing, stay_sparse


class Ranking(NamedTuple):
    """How each row's scores rank its true labels. It serves every measure here as `scores`."""

    standing: Standing
    n_known: Ints | int  # the labels of each row
    weights: Floats

    @classmethod
    def of(
        cls, truth: Matrix, scores: Matrix, sample_weight: ArrayLike | None, unknown_labels: str
    ) -> "Ranking":
        """An unknown label becomes a false one at the bottom, where it displaces no other."""
        if isinstance(scores, Ranking):
            return scores
        if stay_sparse(truth, scores, unknown_labels):
            n_rows, n_labels = truth.shape
            standing = sparse_standing(*sparse_ranking(truth, scores), np.ones(n_labels), False)
            return cls(standing, n_labels, as_weights(sample_weight, n_rows))
        entries = scored_entries(truth, sample_weight, unknown_labels)
        values = entries.ranked_first(ranking_scores(scores, entries, column_names(truth)))
        _, places, starts, ends = true_places(entries.labels, values)
        rows = places // values.shape[1]
        first = rows * values.shape[1]
        true = [places.searchsorted(end) - places.searchsorted(first) for end in (starts, ends)]
        false = starts - first - true[0], ends - first - true[1]
        standing = Standing(rows, *np.array([np.ones(len(rows)), *true, *false]))
        return cls(standing, entries.known.sum(axis=1), entries.weights)

    @property
    def above(self) -> Floats:
        """For each true label, the labels that score higher."""
        return self.standing.true_above + self.standing.false_above

    @property
    def reached(self) -> Floats:
        """And those that score at least as high."""
        return self.standing.true_reached + self.standing.false_reached

    @property
    def sizes(self) -> Floats:
        return self.summed(self.standing.own)

    def summed(self, values: Floats) -> Floats:
        """For each row, the sum of its true labels' values."""
        return np.asarray(np.bincount(self.standing.rows, values, len(self.weights)), dtype=float)

    def of_last(self, values: Floats) -> Floats:
        """For each row, the value of its lowest true label, or 0."""
        return self.summed(values * (np.diff(self.standing.rows, append=-1) != 0))

    def found_in_top(self, n: int) -> Floats:
        return self.summed(((float(n) - self.above) / (self.reached - self.above)).clip(0, 1))

    def mean(self, of_rows: Floats) -> float:
        return float(np.average(of_rows, weights=self.weights))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    pairs = ranks.sizes * (ranks.n_known - ranks.sizes)
    return ranks.mean(ranks.summed(ranks.standing.false_reached) / np.maximum(pairs, 1))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    sums, sizes = ranks.summed(ranks.standing.true_reached / ranks.reached), ranks.sizes
    return ranks.mean(np.where(sizes > 0, sums / np.maximum(sizes, 1), 1))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    return ranks.mean(ranks.of_last(ranks.reached - 1))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    return ranks.mean(ranks.of_last(ranks.reached - 1) / np.maximum(ranks.n_known, 1))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    return ranks.mean(ranks.found_in_top(n) / n)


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    return ranks.mean(ranks.found_in_top(n) / np.maximum(ranks.sizes, 1))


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    above, last = ranks.above.astype(int), ranks.reached.astype(int)
    places = np.arange(1, np.max(ranks.n_known) + 1)
    gained = np.append(0, (places <= n) / np.log2(places + 1)).cumsum()  # by the first so many
    sums = ranks.summed((gained[last] - gained[above]) / (last - above))
    return ranks.mean(sums / gained[np.maximum(ranks.sizes, 1).astype(int)])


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
    ranks = Ranking.of(truth, scores, sample_weight, unknown_labels)
    tied_true = ranks.standing.true_reached - ranks.standing.true_above
    chance = (ranks.standing.false_above == 0) / comb(ranks.reached - ranks.above, tied_true)
    return ranks.mean(ranks.of_last(1 - chance))
