"""Where the scores come from: our kernel and trees, or the user's estimator.

A source gives one or more (N, K) tables of scores on about the scale of chances. When it is
fitted, it also gives them for training rows that it did not learn from.
"""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches, get_tags

from glebridge._arrays import Bools, Floats, Ints, Matrix, as_dense
from glebridge._checks import as_scores, number, whole
from glebridge.data import Dataset
from glebridge.errors import GlebridgeWarning, OptionError
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.clems.forest import Forest, grow_forest, out_of_bag
from glebridge.learners.foreign import Feeder, seeded_clone
from glebridge.learners.kernels.ridge import RidgeModel, SharedRidge
from glebridge.learners.labelsets import (
    MAX_LABEL_SETS,
    distinct_rows,
    for_products,
    with_fewer_sets,
)
from glebridge.learners.rivals.chains import BinaryRelevance
from glebridge.learners.routing import fit_estimator
from glebridge.learners.training import TrainingSet, split_folds
from glebridge.learners.unknown import LabelRidge, whole_rows, with_frequencies
from glebridge.metrics import estimator_output
from glebridge.progress import track

_SPLIT_FEATURES = 100  # the most that a tree tries for one split
_BLOCK_ROWS = 256


class Scores(NamedTuple):
    """What a source says about some rows."""

    tables: list[Floats]  # each (rows, K)
    of_sets: Floats | None = None  # (rows, L): each training label set's share, if it can tell


@dataclass(frozen=True)
class KernelSource:
    """The shared ridge with an output for each training label set, and perhaps extra trees.

    Its tables are the ridge's estimate of each label, the vote of the label sets as one of GLE's
    members would cast it, and the trees' estimate.
    """

    ridge: RidgeModel
    label_sets: Bools  # (L, K)
    sharpness: float
    forest: Forest | None

    @classmethod
    def fit(
        cls,
        ridge: SharedRidge,
        data: TrainingSet,
        rows: Ints,
        *,
        n_trees: int,
        n_jobs: int | None,
        rng: np.random.Generator,
    ) -> tuple[Self, list[Floats], Bools]:
        """The source, its held-out tables for `rows`, and the whole label sets it learned from."""
        sharpness = number("sharpness", ridge.sharpness, least=0, strict=True)
        most_sets = whole("max_label_sets", ridge.max_label_sets)
        fitted, forest = LabelRidge(ridge, data, rng, most_sets), None
        parts = fitted.solve(lambda filled: filled.label_sets()[1], rows, n_jobs)
        if n_trees:
            labels = with_frequencies(data.Y, data.entry_weights > 0, data.weights)
            forest, neighbours = grow_forest(
                data,
                labels,
                rows,
                n_trees=n_trees,
                most_tried=_SPLIT_FEATURES,
                n_jobs=n_jobs,
                rng=rng,
            )
        tables = np.empty((3 if n_trees else 2, len(rows), data.Y.shape[1]))
        for places, filled, outputs in parts:
            sets, own = for_products(distinct_rows(filled.drawn)[0]), np.arange(len(rows))[places]
            for block in gen_batches(len(own), _BLOCK_ROWS):
                tables[:2, own[block]] = _from_sets(outputs.T[block], sets, sharpness).tables
            if n_trees:
                found = out_of_bag(neighbours[places], 1.0 * filled.chances)
                tables[2, places] = np.where(np.isnan(found), tables[0, places].clip(0, 1), found)
        sets = distinct_rows(fitted.filled.drawn)[0]
        return cls(fitted.model, sets, sharpness, forest), list(tables), fitted.filled.drawn

    @cached_property
    def _sets(self) -> Matrix:
        return for_products(self.label_sets)

    def __call__(self, X: Matrix) -> Scores:
        scores = _from_sets(self.ridge.predict(X), self._sets, self.sharpness)
        if self.forest is not None:
            outputs = self.forest.row_weights(X) @ self.ridge.targets
            scores.tables.append(_of_labels(outputs, self._sets))
        return scores

    def training_labels(self) -> Floats:
        """The training rows' labels, with a chance for each that was unknown."""
        return _of_labels(self.ridge.targets, self._sets)

    def row_weights(self, x: Matrix) -> Floats:
        """Each training row's weight in the estimates for one row: the ridge's and the trees'."""
        weights = self.ridge.row_weights(x)
        if self.forest is None:
            return weights
        return np.asarray((weights + self.forest.row_weights(x).toarray()[0]) / 2)


def _of_labels(outputs: Matrix, sets: Matrix) -> Floats:
    """From outputs for the targets of `Filled.label_sets` to an estimate of each label."""
    n_sets = sets.shape[0]
    estimates = as_dense(outputs[:, :n_sets] @ sets)
    return estimates if outputs.shape[1] == n_sets else estimates + as_dense(outputs[:, n_sets:])


def _from_sets(outputs: Floats, sets: Matrix, sharpness: float) -> Scores:
    above = np.maximum(outputs[:, : sets.shape[0]], 0)
    above /= np.maximum(above.max(axis=1, keepdims=True), 1e-12)
    return Scores([_of_labels(outputs, sets), _shares(above**sharpness) @ sets], _shares(above))


def _shares(amounts: Floats) -> Floats:
    return np.asarray(amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-12))


@dataclass(frozen=True)
class EstimatorSource:
    """The user's estimator. Scores that are no chances go through a sigmoid of this `spread`."""

    feeder: Feeder
    estimator: Any
    n_labels: int
    spread: float | None

    @classmethod
    def fit(
        cls, estimator: Any, data: TrainingSet, rows: Ints, n_folds: int, rng: np.random.Generator
    ) -> tuple[Self, list[Floats], Bools]:
        """The source, its out-of-fold table for `rows`, and the label sets it learned from."""
        estimator, n_labels = _for_many_labels(estimator), data.Y.shape[1]

        def fitted(part: TrainingSet) -> EstimatorSource:
            feeder, copy = Feeder.fit(estimator, part), seeded_clone(estimator, rng)
            X: Dataset | Matrix = feeder(part.X)
            if isinstance(copy, MultiLabelLearner) and part.header is not None:
                X = Dataset(part.header, X, part.Y.astype(float))  # for its own Weka parts
            Y: Matrix = part.Y.astype(int)
            if isinstance(copy, MultiLabelLearner) and part.label_names is not None:
                Y = pd.DataFrame(Y, columns=part.label_names)  # for its prices and hierarchy
            by_row = {"counts": part.counts, "costs": part.costs, "groups": part.given_groups}
            fit_estimator(copy, X, Y, part.weights, header=part.header, **by_row)
            return cls(feeder, copy, n_labels, None)

        def fitted_in_fold(part: TrainingSet) -> EstimatorSource:
            """Some estimators refuse a label that is constant, as a rare one can be in a fold."""
            try:
                return fitted(part)
            except ValueError:
                constant = part.Y.all(axis=0) | ~part.Y.any(axis=0)
                if isinstance(estimator, MultiLabelLearner) or not constant.any():
                    raise
            return fitted(replace(part, Y=np.vstack([part.Y[0] ^ constant, part.Y[1:]])))

        filled = whole_rows(data, rng)
        on_all = fitted(filled)
        held_out = np.zeros((len(rows), n_labels))
        folds = split_folds(data.row_groups, n_folds, rng)
        for train, test in track(folds, "Inner folds", len(folds)):
            if (wanted := np.isin(rows, test)).any():
                part = whole_rows(data.take(train), rng)
                # The whole fit has said the same, and with the right numbers of rows.
                with warnings.catch_warnings(action="ignore", category=GlebridgeWarning):
                    held_out[wanted] = fitted_in_fold(part)._raw(data.X[rows[wanted]])
        is_chance = held_out.min() >= 0 and held_out.max() <= 1
        spread = None if is_chance else float(held_out.std()) or 1.0
        source = cls(on_all.feeder, on_all.estimator, n_labels, spread)
        sets = with_fewer_sets(filled.Y, data.weights, MAX_LABEL_SETS)
        return source, [source._scaled(held_out)], sets

    def _raw(self, X: Matrix) -> Floats:
        model, shape = self.estimator, (X.shape[0], self.n_labels)
        if isinstance(model, MultiLabelLearner):
            return model.predict_proba(self.feeder(X))
        scores = estimator_output(model, self.feeder(X), "scores", shape)
        if scores is None:
            raise OptionError(
                f"{type(model).__name__} has neither decision_function nor predict_proba, so it "
                "has no scores to calibrate"
            )
        return np.asarray(as_scores(scores, shape).clip(-1e100, 1e100))

    def _scaled(self, scores: Floats) -> Floats:
        return scores if self.spread is None else np.asarray(expit(scores / self.spread))

    def __call__(self, X: Matrix) -> Scores:
        return Scores([self._scaled(self._raw(X))])


def _for_many_labels(estimator: Any) -> Any:
    """A classifier of scikit-learn or Weka that takes one label is fitted once for each.

    Other libraries' tags often say so by mistake, and their estimators are taken as they are.
    """
    if not hasattr(estimator, "fit") or not hasattr(estimator, "get_params"):
        raise OptionError(
            "estimator must be 'auto', 'linear', 'ridge' or an estimator with scores; "
            f"got {estimator!r}"
        )
    last = estimator
    while isinstance(last, Pipeline) or hasattr(last, "param_grid"):
        last = last[-1] if isinstance(last, Pipeline) else last.estimator
    kind = type(last)
    if kind.__module__.startswith(("sklearn.", "glebridge.")) and is_classifier(last):
        tags = get_tags(last)
        many = tags.target_tags.multi_output or tags.classifier_tags.multi_label
        if not many and kind.__name__ != "OneVsRestClassifier":
            return BinaryRelevance(estimator)
    return estimator
