"""Kernels of the squared distance between rows."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from glebridge._arrays import Floats, Matrix
from glebridge._checks import choice

KERNELS = ("cauchy", "rbf")

_FREQUENT = 0.12  # with so many of its values stored, a column is multiplied faster as a dense one
_NEAR = 16  # a squared distance from the middle, in kernel scales, up to which little cancels
_PANEL = 512  # rows
_TILE_CELLS = 2**16  # about what stays in the processor's cache


def inner_products(A: Matrix, B: Matrix) -> Floats:
    """A Bᵀ as a dense array in row order."""
    return np.ascontiguousarray(safe_sparse_dot(A, B.T, dense_output=True))


class Points:
    """Rows that are made ready for measuring the distance of many others to them.

    A squared distance is |a|² − 2 a·b + |b|². Far from the origin the terms would cancel, so the
    dense columns are centred. Of sparse rows those are the frequent ones; no other can be far.
    """

    def __init__(self, A: Matrix) -> None:
        self._frequent = None
        if sparse.issparse(A):
            stored = np.bincount(A.indices, minlength=A.shape[1])
            self._frequent = stored > _FREQUENT * A.shape[0]
        dense, rest = self._split(A)
        self._middle = dense.mean(axis=0)
        dense = dense - self._middle
        # With the lengths as two more columns, one product gives all three terms.
        self._dense = np.c_[-2 * dense, np.ones(len(dense)), _squared_lengths(dense, rest)]
        self._panels = [
            (panel, None if rest is None else (-2 * rest[panel]).T.tocsr())
            for panel in gen_batches(A.shape[0], _PANEL)
        ]

    def __len__(self) -> int:
        return len(self._dense)

    def rounded(self, scale: float) -> Self:
        """In single precision, if that spares the distances of a kernel with this scale."""
        is_near = self._frequent is None and self._dense[:, -1].max() <= _NEAR * scale
        if not (is_near and 1e-15 < scale < 1e15):
            return self
        points = copy(self)
        points._dense = self._dense.astype(np.float32)
        return points

    def _split(self, B: Matrix) -> tuple[Floats, Matrix | None]:
        """The dense columns, and the rows with 0 in those."""
        if self._frequent is None:
            return B.toarray() if sparse.issparse(B) else B, None
        rest = sparse.csr_matrix(B, copy=True)
        dense = rest[:, np.flatnonzero(self._frequent)].toarray()
        rest.data[self._frequent[rest.indices]] = 0
        rest.eliminate_zeros()
        return dense, rest

    def tiles(self, B: Matrix, most: int | None = None) -> Iterator[tuple[slice, slice, Floats]]:
        """Some rows of B, some points, and their squared distances; with `most`, up to it."""
        dense, rest = self._split(B)
        dense = dense - self._middle
        dense = np.c_[dense, _squared_lengths(dense, rest), np.ones(len(dense))]
        dense = dense.astype(self._dense.dtype, copy=False)
        # BLAS needs larger tiles to be at its best on many columns.
        for rows in gen_batches(B.shape[0], max(_TILE_CELLS // _PANEL, dense.shape[1])):
            own = None if rest is None else rest[rows]
            for panel, columns in self._panels:
                if most is not None and panel.start >= most:
                    break
                distances = dense[rows] @ self._dense[panel].T
                if own is not None:
                    distances += safe_sparse_dot(own, columns, dense_output=True)
                yield rows, panel, np.maximum(distances, 0, out=distances)


def _squared_lengths(dense: Floats, rest: Matrix | None) -> Floats:
    lengths = np.einsum("ij,ij->i", dense, dense)
    return np.asarray(lengths if rest is None else lengths + row_norms(rest, squared=True))


def squared_distances(A: Matrix, B: Matrix | Points) -> Floats:
    """From each row of A to each row of B."""
    others = B if isinstance(B, Points) else Points(B)
    distances = np.empty((A.shape[0], len(others)))
    for rows, points, tile in others.tiles(A):
        distances[rows, points] = tile
    return distances


def typical_distance(distances: Floats) -> float:
    """The median squared distance between rows that differ, from those of all to all."""
    pairs = squareform(distances, checks=False)
    apart = pairs[pairs > 1e-9 * distances.mean()]
    return float(np.median(apart, overwrite_input=True)) if apart.size else 1.0


@dataclass(frozen=True)
class Kernel:
    """1 + 1 / (1 + d² / scale) for "cauchy", 1 + exp(−d² / scale) for "rbf".

    The constant acts as an intercept, so a row far from all others gets about the mean target.
    """

    shape: str
    scale: float

    def __post_init__(self) -> None:
        choice("kernel", self.shape, KERNELS)

    def of_distances(self, distances: Floats) -> Floats:
        """The kernel's values, computed in place."""
        if self.shape == "rbf":
            distances /= -self.scale
            np.exp(distances, out=distances)
        else:
            distances += self.scale
            np.divide(self.scale, distances, out=distances)
        distances += 1
        return distances

    def fill(self, values: Floats, rows: Matrix, points: Points, most: int | None = None) -> Floats:
        """Write the kernel of the rows with the points, or at least with the first `most`."""
        for some_rows, some_points, distances in points.tiles(rows, most):
            if values.dtype != distances.dtype:  # only the distances need double precision
                distances /= self.scale
                with np.errstate(over="ignore"):
                    distances = distances.astype(values.dtype)
                values[some_rows, some_points] = Kernel(self.shape, 1).of_distances(distances)
            else:
                values[some_rows, some_points] = self.of_distances(distances)
        return values

    def __call__(self, A: Matrix | Points, B: Matrix) -> Floats:
        points = A if isinstance(A, Points) else Points(A)
        return self.fill(np.empty((B.shape[0], len(points))), B, points).T
