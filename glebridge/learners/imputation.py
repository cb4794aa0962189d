"""Filling in missing feature values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from glebridge._arrays import Bools, Floats, Matrix


def binary_columns(X: Matrix) -> Bools:
    """Which columns hold nothing but 0, 1 and NaN."""
    values = X.data if sparse.issparse(X) else X
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    if sparse.issparse(X):
        return np.asarray(~(np.ones(X.shape[0], dtype=bool) @ map_entries(X, other)))
    return np.asarray(~other.any(axis=0))


def map_entries(X: Matrix, values: Floats | Bools) -> Matrix:
    """A matrix like X whose stored entries are `values`."""
    if sparse.issparse(X):
        return sparse.csr_matrix((values, X.indices, X.indptr), shape=X.shape)
    return values


def in_single(X: Matrix) -> Matrix:
    """In single precision, which trees and rules need. Values beyond its range are clipped."""
    values = X.data if sparse.issparse(X) else X
    return map_entries(X, values.clip(-1e30, 1e30).astype(np.float32))


def entries(X: Matrix, per_column: Floats | Bools) -> tuple[Floats, Floats | Bools]:
    """The stored entries of X, and a value per column laid out to match them."""
    return (X.data, per_column[X.indices]) if sparse.issparse(X) else (X, per_column)


@dataclass(frozen=True)
class Imputer:
    """Replaces NaN by the column's weighted mean or, in a 0/1 column, its more frequent value.

    Unlike scikit-learn's imputer it uses the row weights, and keeps 0/1 columns 0/1.
    """

    fill: Floats

    @classmethod
    def fit(cls, X: Matrix, weights: Floats) -> Self:
        values = X.data if sparse.issparse(X) else X
        missing = np.isnan(values)
        known = np.full(X.shape[1], weights.sum(), dtype=float)
        if missing.any():
            known -= map_entries(X, missing.astype(float)).T @ weights
        total = (map_entries(X, np.where(missing, 0, values)) if missing.any() else X).T @ weights
        mean = np.divide(total, known, out=np.zeros(X.shape[1]), where=known > 0)
        return cls(np.where(binary_columns(X), mean > 0.5, mean))

    def __call__(self, X: Matrix) -> Matrix:
        if not np.isnan(X.data if sparse.issparse(X) else X).any():
            return X
        values, fill = entries(X, self.fill)
        return map_entries(X, np.where(np.isnan(values), fill, values))
