"""What our own learners do to the training rows first: one form, and no repeat."""

from dataclasses import replace
from enum import Enum

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from glebridge._arrays import Floats, Matrix, covered_share, repeat_groups, row_groups
from glebridge.learners.training import TrainingSet, first_rows

_SPARSE_SHARE = 0.1
_DENSE_CELLS = 2**28
_UNCOVERED = 0.02  # of new rows, beyond the share of the training rows that occur once


class OwnPart(Enum):
    """What one of our learners learns with."""

    KERNEL = "the shared ridge, for which a row of weight 2 is as good as two rows"
    LINEAR = "our SVM or logistic regression"


def prefers_sparse(X: Matrix) -> bool:
    """Decided by the values alone, so that a dense and a sparse file give the same model."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    cells = X.shape[0] * X.shape[1]
    return bool(filled < _SPARSE_SHARE * cells or (cells > _DENSE_CELLS and 2 * filled < cells))


def in_form(X: Matrix, is_sparse: bool) -> Matrix:
    if not is_sparse:
        return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X)
    X = sparse.csr_matrix(X)
    X.eliminate_zeros()
    return X


def column_extremes(X: Matrix) -> Floats:
    """Each column's lowest and highest value, (2, D); NaN if it has none."""
    if sparse.issparse(X) and not np.isnan(X.data).any():  # SciPy would transpose it twice
        X, ends = X.tocsr(), np.zeros((2, X.shape[1]))
        ends[:, X.getnnz(axis=0) == X.shape[0]] = [[np.inf], [-np.inf]]
        values = X.data.astype(float, copy=False).view(float)  # `at` crawls on an unpickled dtype
        np.minimum.at(ends[0], X.indices, values)
        np.maximum.at(ends[1], X.indices, values)
        return ends
    if sparse.issparse(X):
        return np.vstack([X.nanmin(axis=0).toarray(), X.nanmax(axis=0).toarray()])
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)])


def with_copies_together(data: TrainingSet) -> TrainingSet:
    """Join the given groups that share a row, or else say in `leak` why copies may stay apart."""
    if data.groups is None:
        equal = row_groups(data.X)
        single = (np.bincount(equal)[equal] == 1).mean()
        if single == 1 or covered_share(data.X, equal) + single >= 1 - _UNCOVERED:
            return data
        leak = (
            "the training rows repeat so often that they were held out singly, but new rows may "
            "not repeat them. Remove the copies or, if they are separate cases, give each row a "
            "group of its own"
        )
        return replace(data, leak=leak)
    if not data.has_given_groups or (repeats := repeat_groups(data.X)) is None:
        return data
    groups, most = data.groups, max(len(data) / 2, np.bincount(data.groups).max())
    # If a single row joins most of the groups, as an empty one can, new groups will have it too.
    for linking in (repeats >= 0, repeats != np.bincount(repeats).argmax()):
        ends = groups[linking], groups[first_rows(repeats)][repeats[linking]]
        links = sparse.coo_matrix((np.ones(linking.sum()), ends), (groups.max() + 1,) * 2)
        joined = connected_components(links, directed=False)[1].astype(int)[groups]
        if np.bincount(joined).max() <= most:
            return replace(data, groups=joined)
    leak = (
        "rows with equal features link most of the groups, so no group can be held out from its "
        "copies. Remove the rows that repeat one of another group"
    )
    return replace(data, leak=leak)


def without_repeats(data: TrainingSet) -> TrainingSet:
    """Rows that are equal in everything become one row, with the sum of their weights."""
    repeats = data.groups if data.given_groups is None else repeat_groups(data.X)
    if repeats is None:
        return data
    tables = repeats, data.given_groups, data.Y, data.known, data.counts, data.costs
    shared = np.flatnonzero(np.bincount(repeats)[repeats] > 1)
    keys = np.arange(len(data))
    equal = row_groups(np.column_stack([each[shared] for each in tables if each is not None]))
    keys[shared] = shared[first_rows(equal)][equal]
    kept, index = np.unique(keys, return_inverse=True)
    assert data.positions is not None
    merged = np.full(data.positions.max() + 1, -1)
    merged[data.positions] = data.positions[keys]
    weights = np.bincount(index, data.weights).astype(float)
    return replace(data.take(kept), weights=weights, merged=merged)
