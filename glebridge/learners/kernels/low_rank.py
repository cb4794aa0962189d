"""Nyström's method: the ridge among the functions that the kernel gives for some centres.

With C the kernel of the rows and the centres, and G that of the centres, the coefficients solve
(CᵀWC + αG) c = CᵀWT. One pass over the rows sums both sides, so time is linear in the rows. A row
is left out of the regression but not of the centres. Arguments and results are as in `solvers`.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cho_solve, cholesky, get_blas_funcs, solve_triangular
from scipy.linalg.lapack import dtrtri
from sklearn.utils import gen_batches
from sklearn.utils.sparsefuncs import mean_variance_axis

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.learners.kernels.kernel import Kernel, Points
from glebridge.progress import track

_BLOCK = 1024
_JITTER = 1e-8
_MANY_PRODUCTS = 10**10  # rows × rank²; with fewer, a faster way gains little
_ERROR = 1e-3  # that a faster way may make, as a share of an output's standard deviation
# A precision is not worth trying where most centres add less than this to those before them.
_LEAST_PIVOTS = {np.float32: 3e-2, np.float64: 1e-6}


def row_blocks(n_rows: int) -> Iterator[slice]:
    blocks = list(gen_batches(n_rows, 4 * _BLOCK))
    yield from track(blocks, "Solving the low-rank kernel", len(blocks))


def _add_moments(moments: Floats, targets: Matrix, weights: Floats, features: Floats) -> None:
    """moments += TᵀW featuresᵀ. Of sparse targets, a block of rows has only a few."""
    if sparse.issparse(targets):
        by_output = sparse.csr_matrix(targets.T.multiply(weights))
        present = np.flatnonzero(np.diff(by_output.indptr))
        for part in gen_batches(len(present), 64) if len(present) else ():
            moments[present[part]] += by_output[present[part]] @ features.T
    else:
        moments += (targets.T * weights) @ features.T


def _left_out(
    solution: Floats,
    factor: Floats,
    features: Callable[[Ints], Floats],
    targets: Matrix,
    weights: Floats,
    held_out: Ints,
    precision: type,
) -> Floats:
    """`solution` is (outputs, rank), and `factor` the Cholesky factor of its equations."""
    left_out: Floats = np.empty((len(solution), len(held_out)), dtype=precision)
    rounded: Floats = solution.astype(precision, copy=False)
    for block in gen_batches(len(held_out), _BLOCK) if len(held_out) else ():
        rows = held_out[block]
        mapped = features(rows)
        leverage = weights[rows] * (solve_triangular(factor, mapped, lower=True) ** 2).sum(axis=0)
        middle = mapped.mean(axis=1)  # what is rounded is then only the rows' differences
        fitted = rounded @ (mapped - middle[:, None]).astype(precision)
        fitted += (solution @ middle).astype(precision)[:, None]
        if sparse.issparse(own := targets[rows]):
            own = own.tocoo()
            fitted[own.col, own.row] -= leverage[own.row] * own.data
        else:
            fitted -= leverage * own.T
        np.divide(fitted, (1 - leverage).astype(precision), out=left_out[:, block])
    return left_out


class LowRank:
    """Ridge on the features R⁻¹ k(centres, x), with R Rᵀ = G, which is stable for any G."""

    def __init__(self, kernel: Kernel, centres: Matrix, *, is_rough: bool = False) -> None:
        """With `is_rough`, rounding may cause a tenth of the error that sampling the rows does."""
        self._is_rough = is_rough
        self.kernel, self.centres, self.rank = kernel, Points(centres), centres.shape[0]
        self.own = kernel(self.centres, centres) + _JITTER * np.eye(self.rank)
        self.root = cholesky(self.own, lower=True)

    def _values(self, X: Matrix) -> Floats:
        return self.kernel(self.centres, X)

    def features(self, X: Matrix) -> Floats:
        values = self._values(X)
        return np.asarray(solve_triangular(self.root, values, lower=True, overwrite_b=True))

    def equations(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float
    ) -> tuple[Floats, Floats]:
        """The Cholesky factor of the normal equations, and their right side, (outputs, rank)."""
        system, moments = alpha * np.eye(self.rank), np.zeros((targets.shape[1], self.rank))
        for block in row_blocks(X.shape[0]):
            features = self.features(X[block])
            _add_moments(moments, targets[block], weights[block], features)
            features *= np.sqrt(weights[block])
            system += features @ features.T
        return cholesky(system, lower=True), moments

    def solve(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float, held_out: Ints
    ) -> tuple[Floats, Floats]:
        factor, moments = self.equations(X, targets, weights, alpha)
        solution = cho_solve((factor, True), moments.T, overwrite_b=True)
        problem = targets, weights, held_out
        left_out = _left_out(solution.T, factor, lambda i: self.features(X[i]), *problem, float)
        solution = solve_triangular(self.root, solution, lower=True, trans="T", overwrite_b=True)
        return solution.T, left_out

    def solve_quickly(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float, held_out: Ints
    ) -> tuple[Floats, Floats] | None:
        """`solve` without R⁻¹, or None where that gains little or is too rough.

        That takes half the time, and a quarter in single precision.
        """
        if len(weights) * self.rank**2 < _MANY_PRODUCTS:
            return None
        spreads, pivot = _spreads(targets), np.median(self.root.diagonal()) ** 2
        if ((spreads > 1e15) | ((spreads > 0) & (spreads < 1e-15))).any():
            return None
        error = _ERROR
        if self._is_rough:
            error, pivot = 0.1 * (self.rank / len(weights)) ** 0.5, 10 * pivot
            if sparse.issparse(targets):  # label sets are summed, so a rare one counts little
                spreads = np.maximum(spreads, np.sqrt(np.mean(spreads**2)))
        for precision in (each for each, least in _LEAST_PIVOTS.items() if pivot >= least):
            if found := self._solve_directly(
                X, targets, weights, alpha, error * spreads, precision
            ):
                (solution, factor), problem = found, (targets, weights, held_out, precision)
                return solution, _left_out(solution, factor, lambda i: self._values(X[i]), *problem)
        return None

    def _solve_directly(
        self,
        X: Matrix,
        targets: Matrix,
        weights: Floats,
        alpha: float,
        allowed: Floats,
        precision: type,
    ) -> tuple[Floats, Floats] | None:
        """The coefficients, and the Cholesky factor of the system's matrix A.

        If each entry of A errs by δ, an output errs by about δ ‖c‖ √(tr(A⁻¹) / N).
        """
        system, moments, error = self._sums(X, targets, weights, precision)
        try:
            factor = cholesky(system + alpha * self.own, lower=True)
        except LinAlgError:
            return None
        trace = float((dtrtri(factor, lower=True)[0] ** 2).sum())
        solution = cho_solve((factor, True), moments.T, overwrite_b=True).T
        errors = error * np.sqrt(np.einsum("ij,ij->i", solution, solution) * trace / len(weights))
        return (solution, factor) if (errors <= allowed).all() else None

    def _sums(
        self, X: Matrix, targets: Matrix, weights: Floats, precision: type
    ) -> tuple[Floats, Floats, float]:
        """The lower triangle of CᵀWC, TᵀWC, and the typical error of an entry of the first.

        Only a block's sums have that `precision`, and only after typical values are taken out.
        """
        system = np.zeros((self.rank, self.rank), order="F")
        products: Floats = np.zeros_like(system, dtype=precision)
        moments, total = np.zeros((targets.shape[1], self.rank)), np.zeros(self.rank)
        # The kernel's values, of up to 2, are rounded as well as their products.
        middle, squared_error = None, weights.sum() * float(4 * np.finfo(precision).eps) ** 2
        square = get_blas_funcs("syrk", dtype=precision)
        for block in row_blocks(X.shape[0]):
            own: Floats = weights[block].astype(precision)
            values: Floats = np.empty((len(own), self.rank), precision)
            self.kernel.fill(values, X[block], self.centres)
            middle = own @ values / own.sum() if middle is None else middle
            values -= middle
            _add_moments(moments, targets[block].astype(precision), own, values.T)
            total += own @ values
            values *= np.sqrt(own)[:, None]
            products = square(1, values.T, beta=0, c=products, lower=True, overwrite_c=True)
            system += products
            squared_error += float(np.finfo(precision).eps * products.diagonal().mean()) ** 2
        middle = np.asarray(middle, dtype=float)
        shift = np.outer(middle, total + weights.sum() / 2 * middle)
        system += shift + shift.T
        moments += np.outer(targets.T @ weights, middle)
        return system, moments, squared_error**0.5 + np.finfo(float).eps * system.diagonal().mean()


def _spreads(targets: Matrix) -> Floats:
    """Each output's standard deviation, or its value if it has only one."""
    if sparse.issparse(targets):
        mean, variance = mean_variance_axis(targets.tocsr(), axis=0)
    else:
        mean, variance = targets.mean(axis=0), targets.var(axis=0)
    return np.asarray(np.where(variance > (1e-12 * mean) ** 2, np.sqrt(variance), np.abs(mean)))
