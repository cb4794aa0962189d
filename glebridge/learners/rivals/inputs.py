"""The features as the built-in linear models see them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.imputation import Imputer
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.training import TrainingSet


@dataclass(frozen=True)
class LinearInputs:
    """Imputes, scales and centres.

    Centring changes only the intercept of a linear model, but solvers converge far sooner. It is
    done in the columns that are mostly not 0, so a sparse matrix at most doubles in size.
    """

    imputer: Imputer
    scaler: Scaler
    centre: Floats  # (D,)

    @classmethod
    def fit(cls, data: TrainingSet, scaling: str) -> Self:
        imputer = Imputer.fit(data.X, data.weights)
        X = imputer(data.X)
        scaler = Scaler.fit(X, scaling)
        X, shares = scaler(X), data.weights / data.weights.sum()
        filled = np.ravel((X != 0).sum(axis=0)) > len(data) / 2
        return cls(imputer, scaler, np.where(filled, X.T @ shares, 0))

    def __call__(self, X: Matrix) -> Matrix:
        X = self.scaler(self.imputer(X))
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
