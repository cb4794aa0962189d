"""Nyström's method: the ridge among the functions that the kernel gives for some centres.

With C the kernel of the rows and the centres, and G that of the centres, the coefficients solve
(CᵀWC + αG) c = CᵀWT. One pass over the rows sums both sides, so time is linear in the rows.
Arguments and results are as in `solvers`.

Nearly all of that time goes to CᵀWC, which from 64 rows for each centre on is estimated: see
`LowRank._solve_from_sample`.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cholesky, get_blas_funcs, qr, solve_triangular
from scipy.linalg.lapack import dtrtri
from sklearn.utils import gen_batches
from sklearn.utils.sparsefuncs import mean_variance_axis

from glebridge._arrays import Floats, Ints, Matrix, as_dense
from glebridge.learners.kernels.kernel import Kernel, Points
from glebridge.progress import track

_BLOCK = 1024
_JITTER = 1e-8
_SAME_ROW = 1e-9  # what the kernel of a row with itself may lack of 2, by rounding
_MANY_PRODUCTS = 10**10  # rows × rank²; with fewer, a faster way gains little
_ERROR = 1e-3  # that a faster way may make, as a share of an output's standard deviation
# A precision is not worth trying where most centres add less than this to those before them.
_LEAST_PIVOTS = {np.float32: 3e-2, np.float64: 1e-6}
_ROWS_TO_ESTIMATE = 64  # for each centre; rows of uneven weights count as fewer
_PROBES = 8
_FREQUENT_SETS = 48


class _Solved(NamedTuple):
    coefficients: Floats  # (outputs, rank)
    factor: Floats  # Cholesky's, of CᵀWC + αG
    precision: type  # that sufficed
    white: Floats  # the coefficients for `LowRank.whitened` values, which hardly cancel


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


class LowRank:
    """Ridge on the features R⁻¹ k(centres, x), with R Rᵀ = G, which is stable for any G."""

    def __init__(
        self,
        kernel: Kernel,
        centres: Matrix,
        *,
        is_rough: bool = False,
        to_labels: Matrix | None = None,
    ) -> None:
        """With `is_rough`, rounding may cause a tenth of the error that sampling the rows does.

        `to_labels` takes the targets to those that matter most, and lets CᵀWC be estimated.
        """
        self._is_rough, self._to_labels = is_rough, to_labels
        self.kernel, self.centres, self.rank = kernel, Points(centres), centres.shape[0]
        self.own = kernel(self.centres, centres) + _JITTER * np.eye(self.rank)
        self.root = cholesky(self.own, lower=True)

    def _values(self, X: Matrix) -> Floats:
        return self.kernel(self.centres, X)

    def whitened(self, X: Matrix, factor: Floats) -> Floats:
        """The rows' kernel values times the inverse of a Cholesky factor, (rank, rows)."""
        return np.asarray(solve_triangular(factor, self._values(X), lower=True, overwrite_b=True))

    def without_own_centres(self, X: Matrix, factor: Floats) -> Floats:
        """`whitened` for training rows, as if none were a centre.

        A row's own centre would set it apart from any new row. Leaving that out fixes one
        coefficient at 0, and so projects one direction out of the whitened values.
        """
        values = self._values(X)
        is_centre = values.max(axis=0) > 2 - _SAME_ROW
        lost = 1.0 * (np.arange(self.rank)[:, None] == values[:, is_centre].argmax(axis=0))
        white, white_lost = (solve_triangular(factor, each, lower=True) for each in (values, lost))
        along = (white[:, is_centre] * white_lost).sum(axis=0) / (white_lost**2).sum(axis=0)
        white[:, is_centre] -= along * white_lost
        return np.asarray(white)

    def _with_left_out(
        self, solved: _Solved, X: Matrix, targets: Matrix, weights: Floats
    ) -> tuple[Floats, Floats]:
        """The coefficients, and the leave-one-out predictions for these training rows."""
        left_out: Floats = np.empty((len(solved.white), len(weights)), dtype=solved.white.dtype)
        for rows in gen_batches(len(weights), _BLOCK) if len(weights) else ():
            white = self.without_own_centres(X[rows], solved.factor)
            leverage = weights[rows] * np.einsum("ij,ij->j", white, white)
            fitted = solved.white @ white.astype(left_out.dtype)
            if sparse.issparse(own := targets[rows]):
                own = own.tocoo()
                fitted[own.col, own.row] -= leverage[own.row] * own.data
            else:
                fitted -= leverage * own.T
            np.divide(fitted, (1 - leverage).astype(left_out.dtype), out=left_out[:, rows])
        return solved.coefficients, left_out

    def _solved(self, factor: Floats, moments: Floats, targets: Matrix, precision: type) -> _Solved:
        """From the factor of the normal equations and their right side, which is overwritten."""
        half = solve_triangular(factor, moments.T, lower=True, overwrite_b=True)
        are_label_sets = self._is_rough and sparse.issparse(targets)
        white = half.T.astype(np.float32 if are_label_sets else precision)
        solution = solve_triangular(factor, half, lower=True, trans="T", overwrite_b=True)
        return _Solved(solution.T, factor, precision, white)

    def equations(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float
    ) -> tuple[Floats, Floats]:
        """The Cholesky factor of the normal equations, and their right side, (outputs, rank)."""
        system, moments = alpha * np.eye(self.rank), np.zeros((targets.shape[1], self.rank))
        for block in row_blocks(X.shape[0]):
            features = self.whitened(X[block], self.root)
            _add_moments(moments, targets[block], weights[block], features)
            features *= np.sqrt(weights[block])
            system += features @ features.T
        return cholesky(system, lower=True), moments

    def solve(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float, held_out: Ints
    ) -> tuple[Floats, Floats]:
        solved = self._solve_stably(X, targets, weights, alpha)
        return self._with_left_out(solved, X[held_out], targets[held_out], weights[held_out])

    def solve_quickly(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float, held_out: Ints
    ) -> tuple[Floats, Floats] | None:
        """`solve` without R⁻¹, or None where that gains little or is too rough.

        That takes half the time, and a quarter in single precision.
        """
        if len(weights) * self.rank**2 < _MANY_PRODUCTS:
            return None
        spreads = _spreads(targets)
        if ((spreads > 1e15) | ((spreads > 0) & (spreads < 1e-15))).any():
            return None
        problem = X, targets, weights, alpha
        if found := self._solve_from_sample(*problem) or self._solve_directly(*problem):
            return self._with_left_out(found, X[held_out], targets[held_out], weights[held_out])
        return None

    def _solve_directly(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float
    ) -> _Solved | None:
        """In the lowest precision that suffices, if any does.

        If each entry of the matrix A errs by δ, an output errs by about δ ‖c‖ √(tr A⁻¹ / N).
        """
        spreads, pivot = _spreads(targets), np.median(self.root.diagonal()) ** 2
        allowed = _ERROR
        if self._is_rough:
            allowed, pivot = 0.1 * (self.rank / len(weights)) ** 0.5, 10 * pivot
            if sparse.issparse(targets):  # label sets are summed, so a rare one counts little
                spreads = np.maximum(spreads, np.sqrt(np.mean(spreads**2)))
        for precision in (each for each, least in _LEAST_PIVOTS.items() if pivot >= least):
            system, moments, error = self._sums(X, targets, weights, precision)
            try:
                factor = cholesky(system + alpha * self.own, lower=True)
            except LinAlgError:
                continue
            trace = float((dtrtri(factor, lower=True)[0] ** 2).sum())
            solved = self._solved(factor, moments, targets, precision)
            solution = solved.coefficients
            sizes = np.sqrt(np.einsum("ij,ij->i", solution, solution) * trace / len(weights))
            if (error * sizes <= allowed * spreads).all():
                return solved
        return None

    def _centred_blocks(
        self, X: Matrix, targets: Matrix, weights: Floats, precision: type, moments: Floats
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        """Each block of rows, its part of C less typical values, and those. Adds TᵀWC to `moments`.

        Only a block's sums have that `precision`, and only after the typical values are taken out.
        """
        middle, room = np.zeros(self.rank), np.empty((4 * _BLOCK, self.rank), precision)
        is_single = self._to_labels is not None and precision is np.float32
        centres = self.centres.rounded(self.kernel.scale) if is_single else self.centres
        for block in row_blocks(X.shape[0]):
            own: Floats = weights[block].astype(precision)
            values = self.kernel.fill(room[: len(own)], X[block], centres)
            if not block.start:
                middle = (weights[block] / weights[block].sum()).astype(precision) @ values
            values -= middle
            _add_moments(moments, targets[block].astype(precision), own, values.T)
            yield block, values, middle.astype(float)
        moments += np.outer(targets.T @ weights, middle)

    def _sums(
        self, X: Matrix, targets: Matrix, weights: Floats, precision: type
    ) -> tuple[Floats, Floats, float]:
        """The lower triangle of CᵀWC, TᵀWC, and the typical error of an entry of the first."""
        system = np.zeros((self.rank, self.rank), order="F")
        products: Floats = np.zeros_like(system, dtype=precision)
        moments, total = np.zeros((targets.shape[1], self.rank)), np.zeros(self.rank)
        # The kernel's values, of up to 2, are rounded as well as their products.
        squared_error = weights.sum() * float(4 * np.finfo(precision).eps) ** 2
        square = get_blas_funcs("syrk", dtype=precision)
        for block, values, middle in self._centred_blocks(X, targets, weights, precision, moments):
            own: Floats = weights[block].astype(precision)
            total += own @ values + weights[block].sum() / 2 * middle
            values *= np.sqrt(own)[:, None]
            products = square(1, values.T, beta=0, c=products, lower=True, overwrite_c=True)
            system += products
            squared_error += float(np.finfo(precision).eps * products.diagonal().mean()) ** 2
        system += np.outer(middle, total) + np.outer(total, middle)
        return system, moments, squared_error**0.5 + np.finfo(float).eps * system.diagonal().mean()

    def _solve_from_sample(
        self, X: Matrix, targets: Matrix, weights: Floats, alpha: float
    ) -> _Solved | None:
        """With CᵀWC from a sample of the rows; None if that gains little or is too rough.

        The sample's solutions for the labels and for the frequent label sets span the directions V
        that matter most. One pass over all rows gives CᵀWC V, and a BFGS update makes the estimate
        exact there. Only the step from V to the full solution is then off. V also has random
        probes, which measure by how much, and find the rows of most leverage. No sample can stand
        for those, so they count exactly.
        """
        n_rows, rank, to_labels = len(weights), self.rank, self._to_labels
        is_enough = weights.sum() ** 2 / (weights @ weights) >= _ROWS_TO_ESTIMATE * rank
        if to_labels is None or not is_enough or 10 * to_labels.shape[1] > rank:
            return None
        rng = np.random.RandomState(0)  # whose numbers never change, as a small file's must not
        size, ends = int(2 * (n_rows * rank) ** 0.5), weights.cumsum()
        share = ends[-1] / size
        rows = ends[:-1].searchsorted((np.arange(size) + rng.random_sample(size)) * share)
        main = np.c_[as_dense(targets[rows] @ to_labels), np.ones(size)]
        if sparse.issparse(targets):
            frequent = np.argsort(-targets.getnnz(axis=0), kind="stable")[:_FREQUENT_SETS]
            main = np.c_[main, targets[rows][:, frequent].toarray()]
        sample = X[rows], main, np.ones(size), alpha / share
        first, factor, precision, _ = self._solve_directly(*sample) or self._solve_stably(*sample)
        factor *= share**0.5
        # In the coordinates that this leads to, the sample's system is the identity.
        whitened = partial(solve_triangular, factor, lower=True)
        Q = qr(np.c_[(first @ factor).T, rng.randn(rank, _PROBES)], mode="economic")[0]
        V = whitened(Q, trans="T")

        moments, leverages = np.zeros((targets.shape[1], rank)), np.empty(n_rows)
        exact, rounded = alpha * self.own @ V, V.astype(precision)
        for block, values, middle in self._centred_blocks(X, targets, weights, precision, moments):
            outputs = values @ rounded + middle @ V
            leverages[block] = weights[block] * (outputs[:, -_PROBES:] ** 2).sum(axis=1)
            outputs *= weights[block, None]
            exact += (outputs.T.astype(precision) @ values).T + np.outer(middle, outputs.sum(0))

        heavy = np.argpartition(leverages, -rank)[-rank:]
        lacking = (weights - share * np.bincount(rows, minlength=n_rows))[heavy]
        exact, white = whitened(exact), self.whitened(X[heavy], factor)
        system = np.eye(rank) + (white * lacking) @ white.T
        guessed = system @ Q
        try:
            missed = solve_triangular(cholesky(system, lower=True), exact - guessed, lower=True)
            system += exact @ np.linalg.solve(Q.T @ exact, exact.T)
            system -= guessed @ np.linalg.solve(Q.T @ guessed, guessed.T)
            factor = factor @ cholesky(system, lower=True)
        except LinAlgError:
            return None
        # The step is about the sample's own error, whose square is n_rows / size times that of all.
        if (missed[:, -_PROBES:] ** 2).sum(axis=0).mean() > size / n_rows / 2:
            return None
        return self._solved(factor, moments, targets, precision)

    def _solve_stably(self, X: Matrix, targets: Matrix, weights: Floats, alpha: float) -> _Solved:
        factor, moments = self.equations(X, targets, weights, alpha)
        inner, _, _, white = self._solved(factor, moments, targets, float)
        solution = solve_triangular(self.root, inner.T, lower=True, trans="T", overwrite_b=True)
        return _Solved(solution.T, self.root @ factor, float, white)


def _spreads(targets: Matrix) -> Floats:
    """Each output's standard deviation, or its value if it has only one."""
    if sparse.issparse(targets):
        mean, variance = mean_variance_axis(targets.tocsr(), axis=0)
    else:
        mean, variance = targets.mean(axis=0), targets.var(axis=0)
    return np.asarray(np.where(variance > (1e-12 * mean) ** 2, np.sqrt(variance), np.abs(mean)))
