"""Measures of predicted label sets."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Floats, Matrix
from glebridge._checks import as_labels, as_weights, column_names, lined_up
from glebridge.metrics import confusion
from glebridge.metrics.arguments import CLEMS, MINING, documented, set_help
from glebridge.metrics.confusion import SetMeasure
from glebridge.metrics.entries import scored_entries, scored_rows
from glebridge.metrics.sparse_tables import as_sparse, stay_sparse


@dataclass(frozen=True)
class SetFunction:
    """A measure of label sets, which is called like a function and knows its formula."""

    name: str
    measure: SetMeasure = field(repr=False)
    definition: str
    source: str = field(default=MINING, repr=False, compare=False)

    def __post_init__(self) -> None:
        set_help(self, self.definition, self.source)

    @property
    def __name__(self) -> str:
        """The name, where scikit-learn's `make_scorer` looks for it."""
        return self.name

    @documented
    def __call__(
        self,
        truth: Matrix,
        predicted: Matrix,
        *,
        sample_weight: ArrayLike | None = None,
        unknown_labels: str = "refuse",
    ) -> float:
        """Call it with the truth and the prediction, and the other arguments by name.

        TP, FP and FN count true positives, false positives and false negatives. Predicting nothing
        where nothing is true counts as fully right: F1, Jaccard, precision and recall are then 1.
        Any other 0 / 0 is 0. A mean over labels leaves out those that are neither true nor
        predicted in any row, and macro recall all that are never true.

        Parameters
        ----------
        $truth $predicted $sample_weight $unknown_labels

        Returns
        -------
        float
            Lower is better for a loss, and higher for the other measures.
        """
        if stay_sparse(truth, predicted, unknown_labels):
            return self.measure.of_sparse(
                as_sparse(truth, "truth", truth.shape),
                as_sparse(predicted, "predicted", truth.shape),
                as_weights(sample_weight, truth.shape[0]),
            )
        labels, known, weights = scored_entries(truth, sample_weight, unknown_labels)
        chosen = as_labels(lined_up(predicted, column_names(truth)), "predicted", labels.shape)
        return self.measure(labels, chosen, weights, known=known)


hamming_loss = SetFunction(
    "hamming_loss", SetMeasure(confusion.hamming, "all"), "The share of entries that are wrong."
)
subset_loss = SetFunction(
    "subset_loss", SetMeasure(confusion.mismatch, "rows"), "The share of rows with any mistake."
)
jaccard = SetFunction(
    "jaccard", SetMeasure(confusion.jaccard, "rows"), "TP / (TP + FP + FN), averaged over rows."
)
example_f1 = SetFunction(
    "example_f1", SetMeasure(confusion.f1, "rows"), "2TP / (2TP + FP + FN), averaged over rows."
)
micro_f1 = SetFunction(
    "micro_f1", SetMeasure(confusion.f1, "all"), "2TP / (2TP + FP + FN) over all entries."
)
macro_f1 = SetFunction(
    "macro_f1", SetMeasure(confusion.f1, "labels"), "2TP / (2TP + FP + FN), averaged over labels."
)
example_precision = SetFunction(
    "example_precision",
    SetMeasure(confusion.precision, "rows"),
    "TP / (TP + FP), averaged over rows.",
)
micro_precision = SetFunction(
    "micro_precision", SetMeasure(confusion.precision, "all"), "TP / (TP + FP) over all entries."
)
macro_precision = SetFunction(
    "macro_precision",
    SetMeasure(confusion.precision, "labels"),
    "TP / (TP + FP), averaged over labels.",
)
example_recall = SetFunction(
    "example_recall", SetMeasure(confusion.recall, "rows"), "TP / (TP + FN), averaged over rows."
)
micro_recall = SetFunction(
    "micro_recall", SetMeasure(confusion.recall, "all"), "TP / (TP + FN) over all entries."
)
macro_recall = SetFunction(
    "macro_recall", SetMeasure(confusion.recall, "labels"), "TP / (TP + FN), averaged over labels."
)
unnormalised_rank_loss = SetFunction(
    "unnormalised_rank_loss",
    SetMeasure(confusion.misordered_pairs, "rows"),
    "The pairs of a true and a false label that the 0/1 prediction orders wrongly, a tie "
    "counting one half, averaged over rows.",
    CLEMS,
)
composition_loss = SetFunction(
    "composition_loss",
    SetMeasure(confusion.composition, "rows"),
    "1 + 5 × Hamming loss − example-based F1.",
    CLEMS,
)


def count_unused_labels(
    truth: Floats, predicted: Matrix, weights: Floats | None = None, unknown_labels: str = "drop"
) -> int:
    """Count the labels that are neither true nor predicted in any of their scored entries."""
    rows = scored_rows(truth, unknown_labels) & (True if weights is None else weights > 0)
    scored = rows[:, None] & ~np.isnan(truth)
    used = scored & np.logical_or(truth, predicted)
    return int((scored.any(axis=0) & ~used.any(axis=0)).sum())
