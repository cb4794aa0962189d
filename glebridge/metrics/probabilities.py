"""Measures of label probabilities.

Each takes the N·K entries of the table as so many yes-or-no forecasts, and gives every entry its
row's weight.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import as_probabilities, column_names, lined_up, whole
from glebridge.metrics.arguments import documented
from glebridge.metrics.entries import joined_without_predictions, scored_entries


def _checked(
    truth: Matrix, probabilities: Matrix, sample_weight: ArrayLike | None, unknown_labels: str
) -> tuple[Bools, Floats, Floats]:
    """The labels, chances and weights of all entries, each (N, K)."""
    entries, names = scored_entries(truth, sample_weight, unknown_labels), column_names(truth)
    table = joined_without_predictions(lined_up(probabilities, names), entries.labels, names)
    chances = as_probabilities(table, entries.labels.shape)
    return entries.labels, chances, entries.entry_weights


@documented
def log_loss(
    truth: Matrix,
    probabilities: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The mean, over all entries, of −ln of the chance that was given to what happened.

    A chance below 2⁻⁵² is raised to that, as in scikit-learn, so a sure mistake costs 36.04.

    Parameters
    ----------
    $truth $probabilities $sample_weight $unknown_labels

    Returns
    -------
    float
        0 or more; lower is better.

    Examples
    --------
    >>> round(log_loss([[1, 0]], [[0.5, 0.5]]), 3)
    0.693
    """
    labels, chances, weights = _checked(truth, probabilities, sample_weight, unknown_labels)
    of_truth = np.maximum(np.where(labels, chances, 1 - chances), np.finfo(float).eps)
    return abs(float(np.average(np.log(of_truth), weights=weights)))


@documented
def brier_score(
    truth: Matrix,
    probabilities: Matrix,
    *,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The mean, over all entries, of the squared difference between probability and truth.

    Parameters
    ----------
    $truth $probabilities $sample_weight $unknown_labels

    $loss

    References
    ----------
    Brier, "Verification of Forecasts Expressed in Terms of Probability", Monthly Weather
    Review 78(1), 1950.

    Examples
    --------
    >>> brier_score([[1, 0]], [[0.5, 0.0]])
    0.125
    """
    labels, chances, weights = _checked(truth, probabilities, sample_weight, unknown_labels)
    return float(np.average(np.square(chances - labels), weights=weights))


@documented
def calibration_error(
    truth: Matrix,
    probabilities: Matrix,
    *,
    n_bins: int = 10,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> float:
    """The expected calibration error: how far stated chances are from observed frequencies.

    It is the gap between the two in each of the `reliability_bins`, averaged by the bins' weights.

    Parameters
    ----------
    $truth $probabilities $n_bins $sample_weight $unknown_labels

    $loss

    References
    ----------
    Naeini, Cooper and Hauskrecht, "Obtaining Well Calibrated Probabilities Using Bayesian
    Binning", AAAI 2015.

    Examples
    --------
    >>> calibration_error([[1, 0], [0, 0]], [[0.75, 0.75], [0.75, 0.75]])
    0.5
    """
    bins = bin_columns(truth, probabilities, n_bins, sample_weight, unknown_labels)
    return float(np.average(abs(bins["predicted"] - bins["observed"]), weights=bins["weight"]))


@documented
def reliability_bins(
    truth: Matrix,
    probabilities: Matrix,
    *,
    n_bins: int = 10,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> pd.DataFrame:
    """Group all entries by their probability, and see how often each group's labels are true.

    Parameters
    ----------
    $truth $probabilities $n_bins $sample_weight $unknown_labels

    Returns
    -------
    DataFrame
        A row for each bin that is not empty. The columns are its edges `lower` and `upper`, its
        number of `entries`, their `weight`, and the weighted means `predicted` and `observed`.
        Rows of weight 0 are left out.

    Examples
    --------
    >>> reliability_bins([[1, 0], [0, 0]], [[0.9, 0.7], [0.1, 0.3]], n_bins=2)
       lower  upper  entries  weight  predicted  observed
    0    0.0    0.5        2     2.0        0.2       0.0
    1    0.5    1.0        2     2.0        0.8       0.5
    """
    return pd.DataFrame(bin_columns(truth, probabilities, n_bins, sample_weight, unknown_labels))


def bin_columns(
    truth: Matrix,
    probabilities: Matrix,
    n_bins: int = 10,
    sample_weight: ArrayLike | None = None,
    unknown_labels: str = "refuse",
) -> dict[str, Floats]:
    """The columns of `reliability_bins`, for callers that join those of many cells."""
    labels, chances, weights = _checked(truth, probabilities, sample_weight, unknown_labels)
    edges = np.linspace(0, 1, whole("n_bins", n_bins) + 1)
    places = np.searchsorted(edges[1:-1], chances).ravel()
    entries, weight, predicted, observed = (
        np.bincount(places, amounts.ravel(), n_bins)
        for amounts in (weights > 0, weights, weights * chances, weights * labels)
    )
    used = np.flatnonzero(entries)
    return {
        "lower": edges[used],
        "upper": edges[used + 1],
        "entries": entries[used].astype(int),
        "weight": weight[used],
        "predicted": predicted[used] / weight[used],
        "observed": observed[used] / weight[used],
    }
