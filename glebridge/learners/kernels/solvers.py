"""Weighted ridge regression in a kernel's feature space, with exact leave-one-out predictions.

Both solvers minimise Σ w_i ‖t_i − f(x_i)‖² + α‖f‖². They return the coefficients, (outputs,
centres), such that f(X) = coefficients @ kernel(centres, X), and for each of `held_out` the
prediction of the model fitted without that row, (outputs, held out). Targets may be sparse.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cho_solve, cholesky, lapack, solve_triangular
from sklearn.utils import gen_batches

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.errors import OptionError
from glebridge.learners.kernels.kernel import Kernel
from glebridge.progress import track

_BLOCK = 1024
_JITTER = 1e-8


def _dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _invert_in_place(matrix: Floats) -> Floats:
    factor, failed = lapack.dpotrf(matrix.T, lower=False, overwrite_a=True, clean=False)
    if failed:
        raise LinAlgError("the matrix is not positive definite")
    inverse: Floats = lapack.dpotri(factor, lower=False, overwrite_c=True)[0].T
    for block in gen_batches(len(inverse), _BLOCK):  # LAPACK fills one triangle only
        inverse[: block.start, block] = inverse[block, : block.start].T
        corner = np.tril(inverse[block, block])
        inverse[block, block] = corner + np.tril(corner, -1).T
    return inverse


def solve_exact(
    kernel: Kernel, X: Matrix, targets: Matrix, weights: Floats, alpha: float, held_out: Ints
) -> tuple[Floats, Floats]:
    """With A = G + α diag(1/w), the left-out residual of row i is (A⁻¹T)_i / A⁻¹_ii."""
    system = kernel(X, X)
    system[np.diag_indices_from(system)] += alpha / weights
    try:
        inverse = _invert_in_place(system)
    except LinAlgError:
        raise OptionError(f"alpha={alpha:g} is too small for these rows; raise it") from None
    coefficients = np.asarray(targets.T @ inverse)
    diagonal = inverse.diagonal()[held_out]
    del system, inverse
    left_out = coefficients.take(held_out, axis=1)
    left_out /= -diagonal
    for block in gen_batches(len(held_out), _BLOCK) if len(held_out) else ():
        left_out[:, block] += _dense(targets[held_out[block]]).T
    return coefficients, left_out


def solve_low_rank(
    kernel: Kernel,
    X: Matrix,
    centres: Matrix,
    targets: Matrix,
    weights: Floats,
    alpha: float,
    held_out: Ints,
) -> tuple[Floats, Floats]:
    """Nyström's method: ridge on the features R⁻¹ k(centres, x), where R Rᵀ = k(centres, centres).

    Time is linear in the rows. A row is left out of the regression but not of the centres.
    """
    rank = centres.shape[0]
    root = cholesky(kernel(centres, centres) + _JITTER * np.eye(rank), lower=True)

    def features(rows: slice | Ints) -> Floats:
        return np.asarray(solve_triangular(root, kernel(centres, X[rows]), lower=True))

    system, moments = alpha * np.eye(rank), np.zeros((targets.shape[1], rank))
    blocks = list(gen_batches(X.shape[0], 4 * _BLOCK))
    for block in track(blocks, "Solving the low-rank kernel", len(blocks)):
        weighted = features(block) * np.sqrt(weights[block])
        system += weighted @ weighted.T
        moments += targets[block].T @ (weighted * np.sqrt(weights[block])).T
    factor = cholesky(system, lower=True)
    solution = cho_solve((factor, True), moments.T)
    left_out = np.empty((targets.shape[1], len(held_out)))
    for block in gen_batches(len(held_out), _BLOCK) if len(held_out) else ():
        rows = held_out[block]
        mapped = features(rows)
        leverage = weights[rows] * (solve_triangular(factor, mapped, lower=True) ** 2).sum(axis=0)
        own = leverage * _dense(targets[rows]).T
        left_out[:, block] = (solution.T @ mapped - own) / (1 - leverage)
    return solve_triangular(root, solution, lower=True, trans="T").T, left_out
