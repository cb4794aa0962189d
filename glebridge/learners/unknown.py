"""Learning from the known entries of rows whose other labels are unknown.

With B the inverse of the ridge's system and u the rows where a label is unknown, filling in
y_u = −B_uu⁻¹ B_uk y_k gives exactly the ridge fitted to the known rows k. So one factorisation
serves all labels. Learners that need whole label sets draw the unknown entries with those chances.

A filled-in entry depends on the other rows' labels, so it would hand a held-out row its own label
back. Held-out scores therefore come, fold by fold, from entries that were filled in without the
labels of that fold.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.data import Dataset
from glebridge.errors import GlebridgeWarning
from glebridge.learners.cleaning import in_form, prefers_sparse
from glebridge.learners.kernels.correction import Outputs
from glebridge.learners.kernels.ridge import SharedRidge
from glebridge.learners.kernels.solvers import Inverse
from glebridge.learners.labelsets import distinct_rows, indicator, with_fewer_sets
from glebridge.learners.text import Vocabulary, with_words
from glebridge.learners.training import (
    TrainingSet,
    can_hold_out,
    mean_costs,
    split_folds,
    training_set,
)
from glebridge.learners.wild import capped_training_rows
from glebridge.progress import track

_FOLDS = 3
_TOLERANCE, _FOLD_TOLERANCE = 1e-3, 3e-2  # of the residual, against its size at the start
_MOST_STEPS = 200


class Filled(NamedTuple):
    """The labels, with the unknown entries as chances, and whole label sets that stand for them.

    Those are drawn with the chances and, where there would be too many, replaced by frequent ones.
    """

    chances: Floats | Bools
    drawn: Bools

    def label_sets(self) -> tuple[Bools, Matrix]:
        """The L distinct drawn sets, and targets that have an indicator for each.

        Unless they are the labels themselves, K more targets hold what they lack of the chances.
        """
        sets, index = distinct_rows(self.drawn)
        targets = indicator(index, len(sets))
        if self.chances is self.drawn:
            return sets, targets
        lacking = sparse.csr_matrix(self.chances, dtype=float) - sparse.csr_matrix(self.drawn)
        return sets, sparse.hstack([targets, lacking], format="csr")

    def to_labels(self, targets: Matrix) -> Matrix:
        """What takes the targets, which are the chances or those of `label_sets`, to the labels."""
        each = sparse.eye(self.drawn.shape[1], format="csr")
        if not sparse.issparse(targets):
            return each
        sets = sparse.csr_matrix(distinct_rows(self.drawn)[0], dtype=float)
        return sparse.vstack([sets, each], format="csr")[: targets.shape[1]]


class HeldOut(NamedTuple):
    """Some of the rows that were asked for, and their outputs with the labels filled in so."""

    places: Ints | slice
    filled: Filled
    outputs: Floats  # (outputs, rows)


def with_frequencies(Y: Bools, known: Bools, weights: Floats) -> Floats:
    """Y with each label's frequency in the place of its unknown entries."""
    return np.where(known, Y, weights @ (Y & known) / np.maximum(weights @ known, 1e-300))


def fill_in(inverse: Inverse, Y: Bools, known: Bools, weights: Floats, tolerance: float) -> Floats:
    """Y with the ridge's estimates, by conjugate gradients on all labels at once."""
    values, free = with_frequencies(Y, known, weights), ~known & known.any(axis=0)
    residual, diagonal = -inverse(values) * free, inverse.diagonal[:, None]
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    enough = np.maximum(tolerance**2 * size, 1e-20)
    for _ in range(_MOST_STEPS):
        if not len(active := np.flatnonzero(size > enough)):
            break
        step = direction[:, active]
        change = inverse(step) * free[:, active]
        length = size[active] / (step * change).sum(axis=0)
        values[:, active] += length * step
        residual[:, active] -= length * change
        scaled = residual[:, active] / diagonal
        before, size[active] = size[active], (residual[:, active] * scaled).sum(axis=0)
        direction[:, active] = scaled + size[active] / before * step
    return values


class LabelRidge:
    """The shared ridge on a training set, whether or not all of its labels are known."""

    def __init__(
        self,
        ridge: SharedRidge,
        data: TrainingSet,
        rng: np.random.Generator,
        most_sets: int | None = None,
    ) -> None:
        self._data, self._most_sets, known = data, most_sets, data.known
        labels = data.Y if known is None else with_frequencies(data.Y, known, data.weights)
        self.model = ridge.unsolved_model(
            data.X, labels, data.weights, rng, groups=data.given_groups
        )
        self.filled, self._rng = Filled(data.Y, data.Y), rng
        if known is not None:
            self._inverse = self.model.inverse()
            self._marks = rng.random(data.Y.shape)
            self.filled = self._filled_from(known, _TOLERANCE)
        self.filled = self._bounded(self.filled)

    def _bounded(self, filled: Filled) -> Filled:
        if self._most_sets is None:
            return filled
        drawn = with_fewer_sets(filled.drawn, self._data.weights, self._most_sets)
        return Filled(filled.chances, drawn)

    def _filled_from(self, used: Bools, tolerance: float) -> Filled:
        data = self._data
        assert data.known is not None
        estimates = fill_in(self._inverse, data.Y, used, data.weights, tolerance)
        chances = np.where(data.known, data.Y, estimates)
        return Filled(chances, np.where(data.known, data.Y, chances > self._marks))

    def solve(
        self, targets_of: Callable[[Filled], Matrix], rows: Ints, n_jobs: int | None = None
    ) -> list[HeldOut]:
        """Solve the model for these targets, and give its held-out outputs for `rows`.

        The targets are the chances, or the sparse ones of `Filled.label_sets`.
        """
        data, model = self._data, self.model
        asked = model.rows_to_hold_out(rows, self._rng) if can_hold_out(data) else rows
        parts = self._solve(targets_of, asked, n_jobs)
        if model.part_size and len(asked):
            held_out = []
            for places, filled, values in parts:
                targets = model.targets if filled is self.filled else targets_of(filled)
                held_out.append(Outputs(asked[places], values, targets, filled.to_labels(targets)))
            to_labels, groups = model.to_labels, data.given_groups
            model.correct(held_out, to_labels, self._rng, data=data, groups=groups, n_jobs=n_jobs)
        return parts if len(rows) else []

    def _solve(
        self, targets_of: Callable[[Filled], Matrix], rows: Ints, n_jobs: int | None
    ) -> list[HeldOut]:
        data, model, groups = self._data, self.model, self._data.given_groups
        model.targets = targets_of(self.filled)
        model.to_labels = self.filled.to_labels(model.targets) if model.part_size else None
        if data.known is None:
            return [HeldOut(slice(None), self.filled, model.solve(rows, n_jobs, groups))]
        parts, folds = [], split_folds(data.row_groups, _FOLDS, self._rng)
        for _, fold in track(folds, "Filling in unknown labels", len(folds)):
            if len(places := np.flatnonzero(np.isin(rows, fold))):
                used = data.known.copy()
                used[fold] = False
                filled = self._bounded(self._filled_from(used, _FOLD_TOLERANCE))
                asked = targets_of(filled), rows[places]
                if groups is None:
                    outputs = self._inverse.left_out(*asked, data.row_groups)
                else:
                    outputs = model.without_groups(*asked, groups, self._inverse)
                parts.append(HeldOut(places, filled, outputs))
        model.solve_with(self._inverse)
        return parts


def completed(
    data: TrainingSet, rng: np.random.Generator, ridge: SharedRidge | None = None
) -> tuple[TrainingSet, Floats | Bools]:
    """The rows with their unknown labels drawn, and the chances that they were drawn with."""
    if data.known is None:
        return data, data.Y
    filled = LabelRidge(ridge or SharedRidge(), data, rng).filled
    return replace(data, Y=filled.drawn), filled.chances


def whole_rows(data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
    """Completed rows, for an estimator that cannot skip an entry.

    A drawn entry gets its label's mean count or cost.
    """
    if (known := data.known) is None:
        return data
    with warnings.catch_warnings(action="ignore", category=GlebridgeWarning):  # it gets them raw
        X = capped_training_rows(in_form(data.X, prefers_sparse(data.X)), data.positions)[0]
    drawn = completed(replace(data, X=X), rng)[0].Y

    def filled(table: Floats | None) -> Floats | None:
        if table is None:
            return None
        means = mean_costs(data.Y, table, data.weights, known)
        return np.where(known, table, np.where(drawn, *means))

    return replace(data, Y=drawn, counts=filled(data.counts), costs=filled(data.costs), known=None)


def with_unknown_drawn(train: Dataset, groups: Ints | None, seed: int) -> tuple[Dataset, Ints]:
    """`whole_rows` for a Dataset: the rows that have a known label, and where each one stood."""
    worded = with_words(train, [Vocabulary.fit(train, name) for name in train.header.text_features])
    data = training_set(
        worded.X if worded.shape[1] else np.zeros((len(train), 1)),
        train.Y,
        sample_weight=train.weights,
        header=worded.header,
        counts=train.counts,
        costs=train.costs,
        unknown_labels="skip",
        label_names=train.label_names,
        groups=groups,
    )
    data = whole_rows(data, np.random.default_rng(seed))
    assert data.positions is not None
    rows = replace(train[data.positions], Y=1.0 * data.Y, counts=data.counts, costs=data.costs)
    return rows, data.positions
