"""Our measures as scorers for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.metadata_routing import MetadataRequest

from glebridge._arrays import Matrix
from glebridge._checks import (
    as_columns,
    as_table,
    as_weights,
    choice,
    column_names,
    is_list_by_label,
    join_by_label,
    lined_up,
)
from glebridge._wording import warn
from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.metrics.costs import Cost, Prices
from glebridge.metrics.entries import SKIP_ADVICE, scored_rows
from glebridge.metrics.hierarchy import Hierarchy, parent_columns
from glebridge.metrics.metric import Metric
from glebridge.metrics.table import check_uses_order, evaluate, get_metric


def estimator_output(estimator: Any, X: Any, kind: str, shape: tuple[int, ...]) -> Matrix | None:
    """Any fitted estimator's output for labels of this shape, or None if it has none of the kind.

    `kind` is what a Metric `needs`.
    """
    if kind == "predictions":
        return as_columns(estimator.predict(X))
    if kind == "scores" and hasattr(estimator, "decision_function"):
        return as_columns(estimator.decision_function(X))
    if not hasattr(estimator, "predict_proba"):
        return None
    scores, classes = estimator.predict_proba(X), getattr(estimator, "classes_", None)
    if not is_list_by_label(scores):
        scores = as_columns(scores)
        if shape[1] > 1 or sparse.issparse(scores):
            return scores
        if np.shape(scores)[1:] != (2,) and not np.allclose(scores, 1):
            return scores
        # With one label the estimator saw a binary problem, and gives a column for each class.
        scores, classes = [np.asarray(scores)], None if classes is None else [np.ravel(classes)]
    if classes is None:
        if all(np.shape(table)[1:] != (1,) for table in scores):
            return join_by_label(scores, shape)
        said = as_table(as_columns(estimator.predict(X)), "predictions", shape)
        return join_by_label(scores, shape, np.asarray(said.all(axis=0)))
    known = [np.ravel(each).tolist() for each in classes]
    if len(known) != len(scores) or any(each not in ([0], [1], [0, 1], [1, 0]) for each in known):
        raise DataError(
            "predict_proba gave a list, but classes_ does not hold each label's 0 and 1"
        )
    # Some estimators give two columns even for a label that was constant in training.
    ordered = [
        table[:, ::-1] if each == [1, 0] else table if each[1:] else np.ones((len(table), 1))
        for table, each in zip(scores, known, strict=True)
    ]
    return join_by_label(ordered, shape, np.array([each == [1] for each in known]))


@dataclass(frozen=True)
class _Scorer:
    metric: Metric
    unknown_labels: str = "drop"
    hierarchy: Hierarchy | None = None

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: Matrix | None = None,
        *,
        counts: Matrix | None = None,
        costs: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        trained = getattr(estimator, "label_names_", None)
        names = trained or column_names(y)
        if isinstance(X, Dataset):
            names, y = X.label_names, X.Y if y is None else y
            if counts is None and costs is None:
                counts, costs = X.counts, X.costs
            sample_weight = X.weights if sample_weight is None else sample_weight
        truth = as_table(lined_up(y, names), "y")
        if (output := estimator_output(estimator, X, self.metric.needs, truth.shape)) is None:
            is_ranking = self.metric.needs == "scores"
            lack = "neither decision_function nor" if is_ranking else "no"
            raise OptionError(
                f"{self.metric.name} needs {self.metric.needs}, but this "
                f"{type(estimator).__name__} has {lack} predict_proba"
            )
        known = np.flatnonzero(scored_rows(truth, self.unknown_labels))
        if left_out := len(truth) - len(known):
            message = f"{left_out} of {len(truth)} rows have unknown labels and are not scored"
            if self.unknown_labels == "skip":
                message += " at all"
            elif self.metric.skips_unknown:
                message += "; " + SKIP_ADVICE
            if not len(known):
                raise DataError(message)
            warn(message)
        tables = {self.metric.needs: output, "counts": counts, "costs": costs}
        given: dict[str, Any] = {
            name: as_table(lined_up(table, names), name, truth.shape)[known]
            for name, table in tables.items()
            if table is not None
        }
        if sample_weight is not None:
            given["sample_weight"] = as_weights(sample_weight, len(truth))[known]
        truth = truth[known]
        is_cost = isinstance(self.metric, Cost | Prices)
        if is_cost and trained and names and names != trained and set(names) == set(trained):
            order = [names.index(name) for name in trained]  # a cost's positions mean that order
            truth, names = truth[:, order], trained
            given["predictions"] = given["predictions"][:, order]
        if self.metric.uses_hierarchy:
            header = X.header if isinstance(X, Dataset) else getattr(estimator, "header_", None)
            nested = header if self.hierarchy is None else self.hierarchy
            given["hierarchy"] = parent_columns(nested, truth.shape[1], names)
        metric = self.metric.for_labels(names)
        value = evaluate(truth, metrics=metric, unknown_labels="skip", **given)[metric.name]
        return value if self.metric.greater_is_better else -value

    def _accept_sample_weight(self) -> bool:
        """Tell `GridSearchCV` to pass its `sample_weight` on when metadata routing is off."""
        return True

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=self.metric.name)
        for name in ("sample_weight", "counts", "costs"):
            request.score.add_request(param=name, alias=True)
        return request


def get_scorer(
    name: str | Metric, *, unknown_labels: str = "auto", hierarchy: Hierarchy | None = None
) -> _Scorer:
    """A measure for `scoring=` in `GridSearchCV` or `cross_validate`. A loss is negated.

    Tag counts and weights reach it with the rows of a `Dataset`, or, like costs, by metadata
    routing.

    Parameters
    ----------
    name : str or Metric
        See `get_metric`.
    unknown_labels : {"auto", "skip", "drop"}, default="auto"
        Score the known entries of rows with an unknown label, or leave those rows out with a
        warning. "auto" does the first, unless the measure is a function of whole rows.
    hierarchy : Header, mapping from child to parent, or (child, parent) pairs, default=None
        For a hierarchical measure, as in `evaluate`. By default that of the Dataset being scored.

    Returns
    -------
    callable
        `scorer(estimator, X, y)`. Scores come from `decision_function`, or else `predict_proba`;
        probabilities come only from `predict_proba`.
    """
    metric = check_uses_order(get_metric(name))
    usual = "skip" if metric.skips_unknown else "drop"
    rule = choice("unknown_labels", unknown_labels, ("drop", "skip"), usual)
    return _Scorer(metric, rule, hierarchy)
