"""Fitted classifiers of one label, which may also see the labels before it in a chain.

A link works in two steps, so that many settings of the earlier labels can be tried cheaply:
`condense` does what depends on the features alone, and `scores` and `decide` take rows of its
result together with the earlier labels, (rows, j). Scores run from −1 to 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.learners.foreign import Feeder
from glebridge.learners.linear.inputs import LinearInputs, with_labels


def _squash(margins: Floats) -> Floats:
    """Unlike a sigmoid, this does not round large margins to ties."""
    return np.asarray(margins / (1 + np.abs(margins)))


@dataclass(frozen=True)
class ConstantLink:
    """For a label that had one value in all training rows."""

    present: bool

    def condense(self, X: Matrix) -> Matrix:
        return np.full(X.shape[0], 1.0 if self.present else -1.0)

    def scores(self, condensed: Matrix, earlier: Floats) -> Floats:
        return np.asarray(condensed)

    def decide(self, condensed: Matrix, earlier: Floats) -> Bools:
        return np.asarray(condensed > 0)


@dataclass(frozen=True)
class LinearLink:
    """With m its linear function, the score is 2p − 1 if `logistic`, and else m / (1 + |m|)."""

    slopes: Floats  # (D,)
    label_slopes: Floats  # (j,)
    intercept: float
    logistic: bool

    def condense(self, X: Matrix) -> Matrix:
        return X @ self.slopes + self.intercept

    def scores(self, condensed: Matrix, earlier: Floats) -> Floats:
        margins = condensed + earlier @ self.label_slopes
        return np.tanh(margins / 2) if self.logistic else _squash(margins)

    def decide(self, condensed: Matrix, earlier: Floats) -> Bools:
        return np.asarray(condensed + earlier @ self.label_slopes > 0)


@dataclass(frozen=True)
class EstimatorLink:
    """The user's classifier, fitted on the classes 0 and 1."""

    classifier: Any

    def condense(self, X: Matrix) -> Matrix:
        return X

    def scores(self, condensed: Matrix, earlier: Floats) -> Floats:
        X = with_labels(condensed, earlier)
        if hasattr(self.classifier, "predict_proba"):
            chances = self.classifier.predict_proba(X) @ (np.ravel(self.classifier.classes_) == 1)
            return np.asarray(2.0 * chances - 1)
        if hasattr(self.classifier, "decision_function"):
            return _squash(np.ravel(self.classifier.decision_function(X)))
        return 2.0 * self.decide(condensed, earlier) - 1

    def decide(self, condensed: Matrix, earlier: Floats) -> Bools:
        return np.asarray(np.ravel(self.classifier.predict(with_labels(condensed, earlier))) == 1)


Link = ConstantLink | LinearLink | EstimatorLink


def follow(
    links: list[Link], X: Matrix, chained: bool, cutoff: float | None = None
) -> tuple[Bools, Floats]:
    """Each link's decision and score, given the decisions before it if `chained`.

    A `cutoff` on the chances takes the place of the links' own rules.
    """
    path, scores = (np.zeros((X.shape[0], len(links)), order="F") for _ in range(2))
    for j, link in enumerate(links):
        given = link.condense(X), path[:, : j if chained else 0]
        scores[:, j] = link.scores(*given)
        path[:, j] = link.decide(*given) if cutoff is None else scores[:, j] > 2 * cutoff - 1
    return path == 1, scores


@dataclass(frozen=True)
class LabelModels:
    """One link for each label."""

    inputs: LinearInputs | Feeder
    links: list[Link]
    order: Ints | None  # the label of each link in a chain; None if there is none

    def in_label_order(self, table: Matrix) -> Matrix:
        return table if self.order is None else table[:, np.argsort(self.order)]

    def decide_and_score(self, X: Matrix, cutoff: float | None = None) -> tuple[Bools, Floats]:
        chosen, scores = follow(self.links, self.inputs(X), self.order is not None, cutoff)
        return self.in_label_order(chosen), self.in_label_order(scores)
