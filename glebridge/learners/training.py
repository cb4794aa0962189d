"""The rows that a learner is fitted on, whichever way the user gave them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Ints, Matrix, repeat_groups
from glebridge._checks import as_amounts, as_table, as_weights, choice, known_rows, refuse_cells
from glebridge._wording import listed, warn
from glebridge.data import Header
from glebridge.errors import DataError, Notice
from glebridge.learners.arguments import group_numbers
from glebridge.metrics import Metric, Prices, costs_from_counts, evaluate


@dataclass(frozen=True)
class TrainingSet:
    """The checked rows that a learner's `_fit` gets.

    Parameters
    ----------
    X : float64 array or CSR matrix of shape (N, D)
        The features, with NaN where a value is missing.
    Y : bool array of shape (N, K)
        The labels. An unknown one is False.
    weights : array of shape (N,)
        All above 0.
    header : Header, default=None
        The columns, if the rows came from a Dataset.
    counts, costs : arrays of shape (N, K), default=None
        Tag counts, or the cost of getting each label of each row wrong; never both.
    label_names : list, default=None
        Those of the Dataset, or of a DataFrame of labels.
    prices : Prices, default=None
        What `costs` were made from, if they were.
    positions : int array of shape (N,), default=None
        Where each row stood in the data that `fit` was given.
    known : bool array of shape (N, K), default=None
        Which labels are known. None if all are, or if the unknown ones have been filled in.
    groups : int array of shape (N,), default=None
        A number that the rows share which must be held out together: those of one of the `groups`
        that `fit` was given, or else those with equal features. None if there are no such rows.
    has_given_groups : bool, default=False
        Whether they are the former.
    merged : int array of shape (n,), default=None
        If repeats were merged: for each position up to the last, that of the row which stands for
        it, or −1.
    leak : str, default=""
        If `LeastCost` finds that rows may be held out apart from their copies: why, and the remedy.
    """

    X: Matrix
    Y: Bools
    weights: Floats
    header: Header | None = None
    counts: Floats | None = None
    costs: Floats | None = None
    label_names: list[Any] | None = None
    prices: Prices | None = None
    positions: Ints | None = None
    known: Bools | None = None
    groups: Ints | None = None
    has_given_groups: bool = False
    merged: Ints | None = None
    leak: str = ""

    def __len__(self) -> int:
        return len(self.Y)

    @property
    def row_groups(self) -> Ints:
        """For each row, the number of the group that it is held out with."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def given_groups(self) -> Ints | None:
        """The groups, if `fit` was given them."""
        return self.groups if self.has_given_groups else None

    @property
    def entry_weights(self) -> Floats:
        """The weight of each label of each row, (N, K): the row's, or 0 if it is unknown."""
        known = np.ones(self.Y.shape, dtype=bool) if self.known is None else self.known
        return np.asarray(self.weights[:, None] * known)

    def take(self, rows: Ints) -> Self:
        """Select rows.

        Parameters
        ----------
        rows : int array of shape (n,)
            Their positions.

        Returns
        -------
        TrainingSet
        """
        by_row = ("X", "Y", "weights", "counts", "costs", "positions", "known", "groups")
        tables = {name: getattr(self, name) for name in by_row}
        return replace(self, **{k: table[rows] for k, table in tables.items() if table is not None})

    def cost_matrix(self, needed_by: str, prices: Prices | None = None) -> Floats:
        """The cost of each mistake, from the costs or the tag counts.

        Parameters
        ----------
        needed_by : str
            Who asks, for the error if there are neither.
        prices : Prices, default=None
            To be used in their place.

        Returns
        -------
        float array of shape (N, K)
        """
        if prices is not None:
            return np.where(self.Y, *prices.per_label(self.Y.shape[1], self.label_names))
        if self.counts is None and self.costs is None:
            raise DataError(
                f"{needed_by} needs tag counts or costs, but the training data has none: "
                + Notice.naming("read it with {counts}, or give Prices")
            )
        if self.costs is not None:
            return self.costs
        truth = self.Y if self.known is None else np.where(self.known, self.Y, np.nan)
        return costs_from_counts(
            truth, self.counts, sample_weight=self.weights, unknown_labels="skip"
        )

    def measured(self, metrics: list[Metric], output: Matrix) -> dict[str, float]:
        """Score predictions or scores for these rows, with their weights, counts or costs.

        Parameters
        ----------
        metrics : list of Metric
            The measures.
        output : array of shape (N, K)
            What they need.

        Returns
        -------
        dict from name to float
        """
        return evaluate(
            self.Y.astype(int) if self.known is None else np.where(self.known, self.Y, np.nan),
            output,
            output,
            metrics=[metric.for_labels(self.label_names) for metric in metrics],
            sample_weight=self.weights if (self.weights != 1).any() else None,
            counts=self.counts,
            costs=self.costs,
            unknown_labels="skip",
            hierarchy=self.header,
        )


def training_set(
    X: Matrix,
    y: Matrix,
    *,
    sample_weight: ArrayLike | None,
    header: Header | None,
    counts: Matrix | None,
    costs: Matrix | Prices | None,
    unknown_labels: str,
    label_names: list[Any] | None = None,
    groups: ArrayLike | None = None,
) -> TrainingSet:
    """Check the labels and what goes with them, and leave out the rows that cannot be used."""
    choice("unknown_labels", unknown_labels, ("drop", "absent", "skip"))
    labels = as_table(y, "Y")
    if len(labels) != X.shape[0]:
        turned = labels.shape[1] == X.shape[0]
        hint = "; if its rows are the labels, transpose it" if turned else ""
        raise DataError(f"X has {X.shape[0]} rows, but Y has {len(labels)}{hint}")
    if header is not None and labels.shape[1] != len(header.label_names):
        raise DataError(
            f"Y has {labels.shape[1]} columns, but the dataset has {len(header.label_names)} labels"
        )
    unknown = np.isnan(labels)
    rule = "a label must be 0, 1, or NaN for unknown"
    refuse_cells(~unknown & (labels != 0) & (labels != 1), labels, "Y", rule)
    if counts is not None and costs is not None:
        raise DataError("give counts or costs, not both")
    prices = costs if isinstance(costs, Prices) else None
    if prices is not None:
        costs = np.where(labels == 1, *prices.per_label(labels.shape[1], label_names))
    data = TrainingSet(
        X,
        labels == 1,
        as_weights(sample_weight, len(labels)),
        header,
        None if counts is None else as_amounts(counts, "counts", labels.shape),
        None if costs is None else as_amounts(costs, "costs", labels.shape),
        label_names,
        prices,
        np.arange(len(labels)),
    )
    if data.counts is not None:
        costs_from_counts(data.Y, data.counts)  # names a bad cell by its row before any is dropped
    usable = data.weights > 0
    if unknown_labels == "drop" and not (known := known_rows(labels)).all():
        usable &= known
        found = f"{(~known).sum()} of {len(labels)} training rows have unknown labels"
        advice = Notice.naming(
            "the default {method.unknown_labels='skip'} learns from every known label"
        )
        if not usable.any():
            raise DataError(f"{found}, which leaves none to learn from; " + advice)
        warn(f"{found} and were left out; " + advice)
    if unknown_labels == "skip":
        usable &= ~unknown.all(axis=1)
        if not usable.any():
            raise DataError(
                "every label of the training rows is unknown, which leaves none to learn"
            )
        if unknown[usable].any() and not (labels[usable] == 0).any():
            raise DataError(
                "every known training label is 1, so nothing says when a label is absent. If a "
                + Notice.naming(
                    "missing one is absent, write 0 for it, or give "
                    "{method.unknown_labels='absent'}"
                )
            )
        if (blank := np.asarray(unknown[usable].all(axis=0))).any():
            names = [str((label_names or range(len(blank)))[j]) for j in np.flatnonzero(blank)]
            warn(f"no training row says anything of the label {listed(names)}; it counts as absent")
            unknown[:, blank] = False
        data = replace(data, known=~unknown if unknown[usable].any() else None)
    data = data if usable.all() else data.take(np.flatnonzero(usable))
    given = usable_groups(groups, usable)
    if given is None:
        return replace(data, groups=repeat_groups(data.X))
    return replace(data, groups=given, has_given_groups=True)


def usable_groups(groups: ArrayLike | None, usable: Bools) -> Ints | None:
    """The groups of the usable rows as numbers, if one of them can be held out."""
    if groups is None:
        return None
    numbers = group_numbers(groups, len(usable))[usable]
    if not np.ptp(numbers):
        warn("the training rows are all of one group, so single rows are held out for tuning")
        return None
    return numbers


def mean_costs(
    Y: Bools, costs: Floats, weights: Floats, known: Bools | None = None
) -> tuple[Floats, Floats]:
    """For each label, the mean cost of missing it and the mean cost of adding it wrongly.

    Each mean also counts one row at the mean over all labels, which steadies rare labels.
    """

    def mean_cost(cells: Bools) -> Floats:
        totals, sizes = weights @ (costs * cells), weights @ cells
        overall = totals.sum() / sizes.sum() if sizes.any() else costs.mean()
        return np.asarray((totals + weights.mean() * overall) / (sizes + weights.mean()))

    return mean_cost(Y), mean_cost(~Y if known is None else known & ~Y)


def first_rows(groups: Ints) -> Ints:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]


def can_hold_out(data: TrainingSet) -> bool:
    return bool(np.ptp(data.row_groups) > 0)


def always_labelled(data: TrainingSet) -> bool:
    """Whether no row is known to have no label."""
    return bool((data.Y if data.known is None else data.Y | ~data.known).any(axis=1).all())


def split_folds(groups: Ints, n_folds: int, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
    """Random (training rows, held-out rows) pairs that split no group; none if there is one."""
    distinct, index = np.unique(groups, return_inverse=True)
    if len(distinct) < 2:
        return []
    n_folds = min(n_folds, len(distinct))
    fold = (rng.permutation(len(distinct)) % n_folds)[index]
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(n_folds)]


def sample_rows(n_rows: int, most: int, rng: np.random.Generator) -> Ints:
    """All rows, or a random `most` of them, in order."""
    return np.arange(n_rows) if n_rows <= most else np.sort(rng.choice(n_rows, most, replace=False))
