"""Which entries of a table of true labels are scored, when some are unknown."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import (
    as_labels,
    as_scores,
    as_table,
    as_weights,
    choice,
    is_label_table,
    is_list_by_label,
    join_by_label,
    known_rows,
    lined_up,
    refuse_cells,
)
from glebridge.errors import DataError, Notice
from glebridge.metrics.sparse_tables import as_sparse

SKIP_ADVICE = Notice.naming("{unknown_labels='skip'} scores their known entries")
_NO_SCORES = (
    "the scores are the whole numbers 0 and 1, as predictions are, so a ranking of them is mostly "
    "ties; give decision_function or predict_proba. If these are the method's only scores, give "
    "them as floats"
)


class Entries(NamedTuple):
    labels: Bools  # False where not scored
    known: Bools  # the entries that are scored
    weights: Floats  # of the rows; 0 for one that has no such entry

    @property
    def entry_weights(self) -> Floats:
        return self.weights[:, None] * self.known

    def ranked_first(self, scores: Floats) -> Floats:
        """Scores in the same order, with every entry that is not scored below all the others."""
        if self.known.all():
            return scores
        levels = np.unique(scores, return_inverse=True)[1].reshape(scores.shape)
        return np.where(self.known, levels, -1.0)


def scored_rows(truth: Floats, unknown_labels: str) -> Bools:
    """The rows that count: those known in full, or with "skip" those known in part too."""
    if choice("unknown_labels", unknown_labels, ("drop", "skip")) == "drop":
        return known_rows(truth)
    return np.asarray(~np.isnan(truth).all(axis=1))


def scored_entries(truth: Matrix, sample_weight: ArrayLike | None, unknown_labels: str) -> Entries:
    if unknown_labels == "refuse" and is_label_table(truth):
        return Entries(truth, np.ones(truth.shape, bool), as_weights(sample_weight, len(truth)))
    table = as_table(truth, "truth")
    known = ~np.isnan(table)
    if choice("unknown_labels", unknown_labels, ("refuse", "drop", "skip")) == "refuse":
        rule = "rows with unknown labels cannot be scored whole; " + SKIP_ADVICE
        refuse_cells(~known, table, "truth", rule)
    weights = as_weights(sample_weight, len(table))
    if known.all():
        return Entries(as_labels(table, "truth"), known, weights)
    labels, rows = as_labels(np.where(known, table, 0), "truth"), scored_rows(table, unknown_labels)
    if not weights[rows].any():
        advice = "; " + SKIP_ADVICE if known[weights > 0].any() else ""
        raise DataError("every row has unknown labels, so there is nothing to score" + advice)
    return Entries(labels & rows[:, None], known & rows[:, None], weights * rows)


def joined_without_predictions(
    output: Matrix, labels: Bools, names: Sequence[Any] | None
) -> Matrix:
    """One table from a forest's list, in which a label that was constant is taken as never present.

    That is refused for one that most rows have. Any other output is unchanged.
    """
    if not is_list_by_label(output):
        return output
    table = join_by_label(output, labels.shape, np.zeros(labels.shape[1], dtype=bool))
    for label in np.flatnonzero(labels.mean(axis=0) > 0.5).tolist():
        if output[label].shape[1] == 1:
            raise DataError(
                f"label {label if names is None else names[label]} had one class in training, and "
                "the scores do not say which; give evaluate the predictions too"
            )
    return table


def holds_whole_numbers(table: Matrix) -> bool:
    """Whether that is its type, as it is of what `predict` gives."""
    kind = table.dtype if sparse.issparse(table) else np.asarray(table).dtype
    return bool(kind.kind in "biu")


def ranking_scores(scores: Matrix, entries: Entries, names: Sequence[Any] | None) -> Floats:
    """The checked scores. Predictions are refused, where their ties would decide the measure."""
    scores = joined_without_predictions(lined_up(scores, names), entries.labels, names)
    values = as_scores(scores, entries.labels.shape)
    are_labels = holds_whole_numbers(scores) and (values.min(), values.max()) == (0, 1)
    if are_labels and 0 < (values == entries.labels)[entries.known].mean() < 1:
        raise DataError(_NO_SCORES)
    return values


def sparse_ranking(truth: Matrix, scores: Matrix) -> tuple[Matrix, Matrix]:
    """The checked labels and `ranking_scores`, for tables that `stay_sparse`."""
    labels, values = (
        as_sparse(truth, "truth", truth.shape),
        as_sparse(scores, "scores", truth.shape),
    )
    n_cells = truth.shape[0] * truth.shape[1]
    are_labels = (
        holds_whole_numbers(scores) and 0 < values.nnz < n_cells and (values.data == 1).all()
    )
    if are_labels and 0 < (values != labels).nnz < n_cells:
        raise DataError(_NO_SCORES)
    return labels, values
