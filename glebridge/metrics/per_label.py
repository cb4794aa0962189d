"""The report with a row for each label."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glebridge._arrays import Matrix
from glebridge._checks import as_labels, as_table, column_names, lined_up
from glebridge.errors import DataError
from glebridge.metrics import confusion
from glebridge.metrics.arguments import documented
from glebridge.metrics.confusion import SetMeasure
from glebridge.metrics.conventions import EARLIER_CONVENTION, convention_name, find_convention
from glebridge.metrics.curves import label_areas
from glebridge.metrics.entries import scored_entries
from glebridge.metrics.table import joined_by_label


@documented
def label_report(
    truth: Matrix,
    predictions: Matrix | None = None,
    scores: Matrix | None = None,
    *,
    label_names: Iterable[Any] | None = None,
    sample_weight: ArrayLike | None = None,
    convention: str | None = None,
    unknown_labels: str = "refuse",
) -> pd.DataFrame:
    """Measure each label by itself, to see which ones a method gets wrong.

    Parameters
    ----------
    $truth
    predictions, scores : array, sparse matrix or DataFrame of shape (N, K), default=None
        As for `evaluate`. Give either, or both.
    label_names : sequence of K str, default=None
        The names of the truth's columns. By default those of a DataFrame, or else 0, 1, 2, …
    $sample_weight $convention $unknown_labels

    Returns
    -------
    DataFrame
        A row for each label. `support` counts its true rows. Predictions add the counts `tp`, `fp`,
        `fn` and `tn`, and `precision`, `recall` and `f1`. Scores add `auc` and
        `average_precision`. Rows count by their weights, and what is undefined is NaN, such as
        the F1 of a label that is neither true nor predicted. The means of the last five columns,
        without those, are the macro measures and `mean_average_precision`.

    Examples
    --------
    >>> label_report([[1, 0], [1, 1]], [[1, 1], [0, 1]], label_names=["sea", "sky"]).round(2)
           support  tp  fp  fn  tn  precision  recall    f1
    label...
    sea          2   1   0   1   0        1.0     0.5  0.67
    sky          1   1   1   0   0        0.5     1.0  0.67
    """
    if predictions is None and scores is None:
        raise DataError("a report needs predictions or scores, but neither was given")
    n_labels = as_table(truth, "truth").shape[1]
    names = column_names(truth) if label_names is None else list(label_names)
    if names is not None and len(names) != n_labels:
        raise DataError(f"label_names has {len(names)} names for {n_labels} labels")
    predictions, scores = (
        lined_up(each, column_names(truth) or names) for each in (predictions, scores)
    )
    if (library := find_convention(convention)) is not None:
        sample_weight = library.weights(sample_weight)
    labels, known, weights = scored_entries(truth, sample_weight, unknown_labels)
    rows = known.any(axis=1)
    if library is not None:
        library.check_whole_rows(not known[rows].all())
    cells = known * weights[:, None]
    counts, values = {"support": (cells * labels).sum(axis=0)}, {}
    if predictions is not None:
        chosen = as_labels(predictions, "predicted", labels.shape)
        tally = SetMeasure(confusion.f1, "labels").counts(labels, chosen, weights, known * 1.0)
        counts |= tally._asdict()
        every_label = library is not None or convention_name(convention) == EARLIER_CONVENTION
        for name in ("precision", "recall", "f1"):
            formula = confusion.FORMULAS[name] if library is None else library.formulas[name]
            judged = SetMeasure(formula, "labels", every_label).judged_labels(tally)
            values[name] = np.where(judged & cells.any(axis=0), formula(tally), np.nan)
    if scores is not None:
        scores = joined_by_label(scores, truth, predictions)
        values |= label_areas(truth, scores, sample_weight, unknown_labels)._asdict()
        if library is not None:
            ranked = labels[rows], as_table(scores, "scores")[rows], weights[rows]
            values["average_precision"] = library.label_precisions(*ranked)
    if sample_weight is None:
        counts = {name: each.astype(int) for name, each in counts.items()}
    index = pd.Index(range(n_labels) if names is None else names, name="label")
    return pd.DataFrame(counts | values, index)
