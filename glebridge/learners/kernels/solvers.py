"""Weighted ridge regression in a kernel's feature space, with exact leave-one-out predictions.

The solvers here and in `low_rank` minimise Σ w_i ‖t_i − f(x_i)‖² + α‖f‖². They return the
coefficients, (outputs, centres), such that f(X) = coefficients @ kernel(centres, X), and for each
of `held_out` the prediction of the model fitted without that row, (outputs, held out). Targets may
be sparse.

In single precision, an exact output may be off by 0.02% of its range, checked on 64 rows, or by
0.5% in a part. A low-rank one may be off by an estimated √(rank / rows) / 10 of its standard
deviation, a tenth of what sampling the rows causes, or by 0.1% with `rank=`.
Where `LowRank` estimates its system, that adds up to about half of what sampling causes.
A low-rank model's held-out row is left out of the centres too.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from sklearn.utils import gen_batches

from glebridge._arrays import Floats, Ints, Matrix, as_dense
from glebridge.errors import OptionError
from glebridge.learners.kernels.kernel import Kernel, Points
from glebridge.learners.kernels.low_rank import LowRank, row_blocks
from glebridge.learners.parallel import run_jobs

_TILE = 128
_JOB_ROWS = 256
# Single precision takes half the time and memory, and errs in step with the condition number.
_SINGLE_ROWS = 3000  # with fewer there is little to gain
_ERROR_BY_CONDITION = 4e-10
_SINGLE_ERROR = 2e-4  # that is allowed, of an output's range
_PROBES = 64  # the rows on which that error is measured


def in_blocks(fill: Callable[[slice], None], n_rows: int, n_jobs: int | None) -> None:
    """For sparse products and copying, which have no threads of their own as BLAS does."""
    jobs = [partial(fill, block) for block in gen_batches(n_rows, _JOB_ROWS)]
    run_jobs(jobs[::-1], n_jobs=n_jobs, threads=True)  # in a triangle, the longest first


def _inverse_root(
    kernel: Kernel, X: Matrix, weights: Floats, alpha: float, precision: type, n_jobs: int | None
) -> Floats:
    """The triangular R with (G + α diag(1/w))⁻¹ = R Rᵀ."""
    system: Floats = np.empty((len(weights), len(weights)), dtype=precision)
    points = Points(X)

    def fill_lower_triangle(block: slice) -> None:
        kernel.fill(system[block], X[block], points, block.stop)

    in_blocks(fill_lower_triangle, len(system), n_jobs)
    system[np.diag_indices_from(system)] += alpha / weights
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), [system])
    factor, failed = factorise(system.T, overwrite_a=True, clean=False)
    if failed:
        raise OptionError(f"alpha={alpha:g} is too small for these rows; raise it")
    return np.asarray(invert(factor, overwrite_c=True)[0])


def _inverse(root: Floats, n_jobs: int | None) -> Floats:
    """R Rᵀ, in the place of R."""
    matrix: Floats = get_lapack_funcs("lauum", [root])(root, overwrite_c=True)[0].T

    def fill_upper_triangle(block: slice) -> None:
        for above in gen_batches(block.start, _TILE) if block.start else ():
            matrix[above, block] = matrix[block, above].T
        matrix[block, block] = np.tril(matrix[block, block]) + np.tril(matrix[block, block], -1).T

    in_blocks(fill_upper_triangle, len(matrix), n_jobs)
    return matrix


def solve_exact(
    kernel: Kernel,
    X: Matrix,
    targets: Matrix,
    weights: Floats,
    alpha: float,
    held_out: Ints,
    n_jobs: int | None,
    precision: type = float,
) -> tuple[Floats, Floats]:
    """With A = G + α diag(1/w), the left-out residual of row i is (A⁻¹T)_i / A⁻¹_ii.

    One N × N array holds A, then its factor and that factor's inverse, and at most also A⁻¹.
    """
    root = _inverse_root(kernel, X, weights, alpha, precision, n_jobs)
    wanted = (targets.T.tocsr() if sparse.issparse(targets) else targets.T).astype(precision)
    if 6 * targets.shape[1] < len(root):  # for so few outputs, forming A⁻¹ is the longer way
        times, rows = get_blas_funcs("trmm", [root]), gen_batches(len(root), _TILE)
        half = times(1, root, as_dense(wanted).T, trans_a=True)
        coefficients = times(1, root, half, overwrite_b=True).T
        diagonal = np.hstack([(np.triu(root[b, b.start :]) ** 2).sum(axis=1) for b in rows])
    else:
        root = _inverse(root, n_jobs)
        coefficients, diagonal = _product(wanted, root, n_jobs), root.diagonal().copy()
    del root
    left_out: Floats = np.empty((len(coefficients), len(held_out)), dtype=precision)

    def leave_out(block: slice) -> None:
        left_out[block] = (as_dense(wanted[block]) - coefficients[block] / diagonal).take(
            held_out, 1
        )

    in_blocks(leave_out, len(left_out), n_jobs)
    return coefficients, left_out


def _product(left: Matrix, right: Floats, n_jobs: int | None) -> Floats:
    if not sparse.issparse(left):
        return np.asarray(left @ right)
    product = np.empty((left.shape[0], right.shape[1]), dtype=right.dtype)

    def fill(block: slice) -> None:
        product[block] = left[block] @ right

    in_blocks(fill, len(product), n_jobs)
    return product


def solve_in_single_precision(
    kernel: Kernel,
    X: Matrix,
    targets: Matrix,
    weights: Floats,
    alpha: float,
    held_out: Ints,
    n_jobs: int | None,
    error: float = _SINGLE_ERROR,
) -> tuple[Floats, Floats] | None:
    """`solve_exact`, or None where that is not worth trying or turns out too rough.

    The kernel is at most 2, which bounds the condition number. The solution is then put back into
    some of its equations, which also shows the rounding of a prediction.
    """
    n_rows = len(weights)
    if n_rows < _SINGLE_ROWS or 2 * weights.sum() * _ERROR_BY_CONDITION > error * alpha:
        return None
    low, high = (
        np.ravel(as_dense(end(axis=0))).astype(float) for end in (targets.min, targets.max)
    )
    sizes = np.maximum(-low, high)
    if ((sizes > 1e15) | ((sizes > 0) & (sizes < 1e-15))).any() or alpha > 1e15 * weights.min():
        return None
    try:
        solution = solve_exact(kernel, X, targets, weights, alpha, held_out, n_jobs, np.float32)
    except OptionError:
        return None
    probes = np.linspace(0, n_rows - 1, _PROBES).astype(int)
    errors = solution[0] @ kernel(X[probes], X).T.astype(np.float32) - as_dense(targets[probes]).T
    errors += solution[0][:, probes] * (alpha / weights[probes])
    allowed = error * np.where(high > low, high - low, sizes)
    return solution if (np.abs(errors).max(axis=1) <= allowed).all() else None


def group_means(groups: Ints, weights: Floats) -> tuple[Matrix, Floats]:
    """The sparse matrix that takes each group's weighted mean of the rows, and its total weight."""
    totals = np.asarray(np.bincount(groups, weights), dtype=float)
    layout = weights / totals[groups], (groups, np.arange(len(groups)))
    return sparse.csr_matrix(layout), totals


def group_residuals(inverse: Floats, solved: Floats, groups: Ints) -> Floats:
    """Each row's residual when its whole group g is left out: (A⁻¹)_gg⁻¹ (A⁻¹T)_g, (N, outputs).

    `solved` is A⁻¹T, and is overwritten. Groups of one size are solved for at once.
    """
    _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.argsort(index, kind="stable")
    for size in np.unique(sizes):
        members = by_group[sizes[index[by_group]] == size].reshape(-1, size)
        blocks = inverse[members[:, :, None], members[:, None, :]]
        solved[members] = np.linalg.solve(blocks, solved[members])
    return solved


class Inverse:
    """B = (G + α diag(1/w))⁻¹. For a low-rank G it is kept as (diag(w) − PᵀP) / α."""

    def __init__(
        self, kernel: Kernel, X: Matrix, centres: Matrix | None, weights: Floats, alpha: float
    ) -> None:
        self._kernel, self._X, self._weights, self._alpha = kernel, X, weights, alpha
        self._space = None if centres is None else LowRank(kernel, centres)
        if self._space is None:
            self._matrix = _inverse(_inverse_root(kernel, X, weights, alpha, float, None), None)
            self.diagonal = self._matrix.diagonal()
            return
        factor = self._space.equations(X, np.empty((len(weights), 0)), weights, alpha)[0]
        self._factor = self._space.root @ factor
        self._matrix = np.empty((len(weights), self._space.rank))
        for block in row_blocks(len(weights)):
            self._matrix[block] = weights[block, None] * self._whitened(X[block]).T
        self.diagonal = (weights - np.einsum("ij,ij->i", self._matrix, self._matrix)) / alpha

    def _whitened(self, X: Matrix) -> Floats:
        assert self._space is not None
        return self._space.whitened(X, self._factor)

    def __call__(self, targets: Matrix) -> Floats:
        """B @ targets."""
        pulled = np.asarray(targets.T @ self._matrix).T
        if self._space is None:
            return pulled
        own = self._weights[:, None] * as_dense(targets)
        return np.asarray((own - self._matrix @ pulled) / self._alpha)

    def left_out(self, targets: Matrix, rows: Ints, groups: Ints) -> Floats:
        """The predictions for `rows` without their groups of equal rows, (outputs, rows)."""
        groups = np.unique(groups, return_inverse=True)[1]
        means, totals = group_means(groups, self._weights)
        means, totals = means[groups[rows]], totals[groups[rows]]
        if self._space is None:
            members = means.sign()
            summed = members @ self._matrix
            pulled, diagonal = targets.T @ summed.T, np.ravel(members.multiply(summed).sum(axis=1))
        else:
            summed = (totals * self._space.without_own_centres(self._X[rows], self._factor)).T
            pulled = totals * as_dense(means @ targets).T - targets.T @ self._matrix @ summed.T
            diagonal = totals - np.einsum("ij,ij->i", summed, summed)
        return np.asarray(as_dense(means @ targets).T - pulled / diagonal)

    def without_groups(self, targets: Matrix, rows: Ints, groups: Ints) -> Floats:
        """The same for groups of any rows. It needs an exact kernel."""
        residuals = group_residuals(self._matrix, self(targets), groups)
        return np.asarray((as_dense(targets[rows]) - residuals[rows]).T)

    def row_weights(self, x: Matrix) -> Floats:
        """Each training row's weight in the prediction for the one row x."""
        similar = self._kernel(self._X, x) if self._space is None else self._whitened(x)
        return np.asarray(self._matrix @ similar[:, 0])
