"""The features as the built-in linear models see them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.cleaning import column_extremes
from glebridge.learners.imputation import Imputer, binary_columns
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.linear.emphasis import emphasised
from glebridge.learners.training import TrainingSet

_FILLED_BY_WORDS = 1 / 3  # the most, on average
_LEAST_WORD = 1e-4  # of the widest word's range; a narrower column is in another unit


def _filled_shares(X: Matrix) -> Floats:
    if sparse.issparse(X) and X.data.all():
        return np.asarray(X.getnnz(axis=0) / X.shape[0])
    return np.asarray(np.ravel((X != 0).sum(axis=0)) / X.shape[0])


def word_factors(X: Matrix) -> Floats:
    """The factor of each column that holds a word's weights or counts; NaN for the others.

    Such columns are recognised together, by being mostly 0. A scale for each would make a word that
    occurs once count for more than any other, so they grow only together, until one has a range
    of 1. Wider ones shrink to that range.
    """
    filled, graded = _filled_shares(X), ~binary_columns(X)
    if not graded.any() or filled[graded].mean() > _FILLED_BY_WORDS:
        return np.full(X.shape[1], np.nan)
    spans = np.ptp(column_extremes(X), axis=0)
    unit = min(1, spans[graded & (filled < 0.5)].max(initial=0)) or 1
    are_words = graded & ((filled < 0.5) | (spans <= 1)) & (spans > _LEAST_WORD * unit)
    return np.where(are_words, 1 / np.maximum(spans, unit), np.nan)


def has_unit_rows(X: Matrix) -> bool:
    """Whether the rows come scaled already, as TF-IDF and embeddings do. Some may be empty."""
    lengths = row_norms(X)
    return bool(np.allclose(lengths[lengths != 0], 1, atol=0.01))


def likely_scalings(data: TrainingSet) -> tuple[str, ...]:
    """The scalings that a linear model should choose from."""
    if sparse.issparse(data.X) and has_unit_rows(data.X):
        return ("none",)
    X = Imputer.fit(data.X, data.weights)(data.X)
    if binary_columns(X).all():
        return "unit", "none"
    if np.isnan(word_factors(X)).all():
        return ("auto", "none") if has_unit_rows(X) else ("auto", "rank")
    return ("none",) if has_unit_rows(X) else ("auto", "rank", "unit")


@dataclass(frozen=True)
class LinearInputs:
    """Imputes, scales and centres.

    Centring changes only the intercept of a linear model, but solvers converge far sooner. It is
    done in the columns that are mostly not 0, so a sparse matrix at most doubles in size.
    """

    imputer: Imputer
    scaler: Scaler
    centre: Floats  # (D,)
    emphasis: Floats | None = None  # (D,), in the place of centring

    @classmethod
    def fit(cls, data: TrainingSet, scaling: str) -> Self:
        """`scaling` is one of `Scaler`'s, or "auto": "standard" for all columns but words."""
        imputer = Imputer.fit(data.X, data.weights)
        X = imputer(data.X)
        scaler = Scaler.fit(X, "standard" if scaling == "auto" else scaling)
        if scaling == "auto":
            words = word_factors(X)
            scaler = replace(scaler, factors=np.where(np.isnan(words), scaler.factors, words))
        X, shares = scaler(X), data.weights / data.weights.sum()
        return cls(imputer, scaler, np.where(_filled_shares(X) > 0.5, X.T @ shares, 0))

    def __call__(self, X: Matrix) -> Matrix:
        X = self.scaler(self.imputer(X))
        if self.emphasis is not None:
            return emphasised(sparse.csr_matrix(X), self.emphasis)
        if not self.centre.any():
            return X
        if not sparse.issparse(X):
            return X - self.centre
        return X - sparse.csr_matrix(np.ones((X.shape[0], 1))) @ sparse.csr_matrix(self.centre)


def mean_square_length(X: Matrix) -> float:
    """The scale of the rows, to which a penalty must be relative; 1 if they have none."""
    length = float(row_norms(X, squared=True).mean())
    return length if length > 1e-12 else 1.0


def with_labels(X: Matrix, labels: Bools | Floats) -> Matrix:
    """X with the labels as further columns."""
    if not labels.shape[1]:
        return X
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_matrix(labels, dtype=float)], format="csr")
    return np.hstack([X, labels])
