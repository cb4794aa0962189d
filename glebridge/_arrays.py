"""Names for the array types, and what is done alike to dense and to sparse matrices."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Texts: TypeAlias = NDArray[np.object_]  # str, or None for a missing value
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a NumPy array or a SciPy sparse matrix

_ROWS_OF_FEW_VALUES = 8  # for each distinct row of features, on average
_FEW_VALUES = 16  # in one column
_LEAST_COVERED = 0.01  # columns that depend on each other make `covered_share` far too low


def row_groups(X: Matrix) -> Ints:
    """For each row a number that equal rows share, counted from 0 in the order they first occur.

    Missing values are equal to each other.

    >>> row_groups(np.array([[1, np.nan], [0, 2], [1, np.nan], [-0.0, 2]]))
    array([0, 1, 0, 1])
    """
    # Equal rows have equal sums, so only rows that share a sum need to be compared.
    factors = np.random.default_rng(0).random(X.shape[1])
    if isinstance(X, np.ndarray):
        sums = np.empty(len(X))
        with np.errstate(all="ignore"):  # BLAS could round equal rows differently
            for block in _blocks(len(X)):
                sums[block] = np.multiply(X[block], factors, order="C").sum(axis=1)
    else:
        X = X.tocsr()
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        sums = X @ factors
    _, index, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(sizes[index] > 1)
    seen: dict[bytes, int] = {}
    digests = (blake2b(row, digest_size=16).digest() for row in _as_bytes(X, shared))
    index[shared] = [seen.setdefault(digest, len(sizes) + len(seen)) for digest in digests]
    _, first, index = np.unique(index, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[index])


def _blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + 256) for start in range(0, n_rows, 256))


def _as_bytes(X: Matrix, rows: Ints) -> Iterator[bytes]:
    """These rows, with one form for NaN and one for 0."""

    def canonical(values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, values) + 0.0

    if isinstance(X, np.ndarray):
        return (row.tobytes() for block in _blocks(len(rows)) for row in canonical(X[rows[block]]))
    X = X[rows]
    X.eliminate_zeros()
    columns = X.indices.astype(np.int64).tobytes()
    values = canonical(X.data.astype(float)).tobytes()
    return (columns[a:b] + values[a:b] for a, b in pairwise((8 * X.indptr.astype(int)).tolist()))


def rows_among(X: Matrix, others: Matrix) -> Bools:
    """Whether each row of X equals one of the others. Rows without columns equal none."""
    if isinstance(X, np.ndarray) and isinstance(others, np.ndarray):
        groups = row_groups(np.vstack([X, others]))
    else:
        groups = row_groups(sparse.vstack([sparse.csr_matrix(each) for each in (X, others)]))
    n_rows, n_columns = X.shape
    return np.asarray(np.isin(groups[:n_rows], groups[n_rows:]) & bool(n_columns))


def repeat_groups(X: Matrix) -> Ints | None:
    """Numbers for rows with equal features; None if no two are, or if few rows are possible.

    New rows will then repeat them too, so holding equal rows out together would test on rows
    unlike any that will come.
    """
    groups = row_groups(X)
    n_groups = groups.max() + 1
    if len(groups) >= _ROWS_OF_FEW_VALUES * n_groups and covered_share(X, groups) > _LEAST_COVERED:
        return None
    return groups if n_groups < len(groups) else None


def covered_share(X: Matrix, groups: Ints) -> float:
    """The chance that a row is in X if each of its values is drawn from its column by itself.

    `groups` are the `row_groups`. Neighbouring columns that exclude each other, as those of one
    nominal feature do, are drawn as one. It is 0 if it is tiny, or if a column has many values.

    >>> covered_share(np.array([[0, 0], [1, 1]]), np.arange(2))
    0.5
    """
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    rows = X.tocsr()[first].tocsc() if sparse.issparse(X) else X[first]
    shares, chances, drawn = counts / len(groups), np.ones(len(first)), np.zeros_like(first)
    for column in range(X.shape[1]):
        values = np.unique(as_dense(rows[:, [column]]).ravel(), return_inverse=True)[1]
        if (drawn * values).any():
            chances, drawn = chances * np.bincount(drawn, shares)[drawn], 0 * drawn
        if values.max() >= _FEW_VALUES or chances.sum() < _LEAST_COVERED:
            return 0.0
        drawn = np.where(values, drawn.max() + values, drawn)
    return float(chances @ np.bincount(drawn, shares)[drawn])


def as_dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def as_csr(matrix: Matrix) -> Matrix:
    """Return canonical CSR with int32 indices and no stored zeros, maybe changing `matrix`."""
    matrix = sparse.csr_matrix(matrix, dtype=np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)


def stack_rows(matrices: list[Matrix]) -> Matrix:
    """Join matrices end to end. The result is sparse if any of them is."""
    if any(map(sparse.issparse, matrices)):
        return as_csr(sparse.vstack([sparse.csr_matrix(matrix) for matrix in matrices], "csr"))
    return np.concatenate(matrices)
