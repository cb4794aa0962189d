"""Dual coordinate descent for linear SVMs, with one pass over the rows for `LANES` of them.

Each SVM, with labels y = ±1 and a cost c for each row, minimises

    ½ |w|² + ½ (b − b₀)² / INTERCEPT + Σ c · max(0, 1 − y (w·x + b))²,

where b₀ = Σ c y / Σ c is the best intercept without features. So the descent starts from a model
that knows how rare its label is. The steps are those of Hsieh et al. (2008), "A dual coordinate
descent method for large-scale linear SVM". The SVMs' weights of one feature lie side by side.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from glebridge._arrays import Ints, Matrix
from glebridge.learners.compiling import compiled, inlined
from glebridge.learners.linear.lanes import LANES, load, prefetch, store
from glebridge.learners.parallel import stop_if_abandoned

Singles = NDArray[np.float32]

INTERCEPT = 0.1  # the square of the constant feature, beside rows whose mean square length is 1
_MOST_PASSES = 1000
_CACHE_LINE = 64


class Rows(NamedTuple):
    """A CSR matrix in single precision. Its indices are unsigned, which spares a test of each."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: Singles
    n_features: int

    @classmethod
    def of(cls, X: Matrix, factor: float) -> Self:
        n_rows, n_features = X.shape
        if sparse.issparse(X):
            starts, columns, values = X.indptr, X.indices, X.data
        else:
            starts, values = np.arange(n_rows + 1) * n_features, X.ravel()
            columns = np.tile(np.arange(n_features, dtype=np.int32), n_rows)
        columns = columns.astype(np.int32, copy=False).view(np.uint32)
        values = np.multiply(values, factor, out=np.empty(len(values), np.float32))
        return cls(starts.astype(np.uint64), columns, values, n_features)


def _table(n_rows: int) -> Singles:
    """Zeros, of which each row starts a cache line."""
    memory = np.zeros(n_rows * LANES + _CACHE_LINE, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + n_rows * LANES].reshape(n_rows, LANES)


@inlined
def _margins(X: Rows, row: int, weights: Singles) -> tuple[Any, Any]:
    """The row's margin in each lane, and its square length."""
    total, length = load(weights, X.n_features), np.float32(INTERCEPT)
    for entry in range(X.starts[row], X.starts[row + 1]):
        value = X.values[entry]
        total = total + value * load(weights, X.columns[entry])
        length += value * value
    return total, length


@compiled
def margins(X: Rows, rows: Ints, weights: Singles) -> Singles:
    found = np.empty((len(rows), LANES), np.float32)
    for place, row in enumerate(rows):
        store(found, place, _margins(X, row, weights)[0])
    return found


@compiled
def _start(costs: Singles, weights: Singles) -> Ints:
    """Set each intercept to b₀, or to −1 in a lane without rows. Return the rows that count."""
    sums, counts = np.zeros((2, LANES)), np.zeros(len(costs), np.bool_)
    for row in range(len(costs)):
        for lane in range(LANES):
            sums[0, lane] += costs[row, lane]
            sums[1, lane] += abs(costs[row, lane])
        for lane in range(LANES):
            if costs[row, lane]:
                counts[row] = True
                break
    for lane in range(LANES):
        weights[-1, lane] = sums[0, lane] / sums[1, lane] if sums[1, lane] else -1
    return np.flatnonzero(counts)


@compiled
def _one_pass(X: Rows, order: Ints, costs: Singles, duals: Singles, weights: Singles) -> Any:
    """Step on each row. Return each lane's duality gap and loss, as met on the way."""
    sums = np.zeros((2, LANES), np.float32)
    for place, row in enumerate(order):
        ahead = order[min(place + 2, len(order) - 1)]
        for offset in range(0, LANES, 16):
            prefetch(costs, ahead * LANES + offset)
            prefetch(duals, ahead * LANES + offset)
            prefetch(X.columns, np.intp(X.starts[ahead]) + offset)
            prefetch(X.values, np.intp(X.starts[ahead]) + offset)
        margin, length = _margins(X, row, weights)
        signed, dual = 2 * load(costs, row), load(duals, row)
        cost = max(signed, 0 - signed)
        divisor = max(cost, 1e-30)
        sign = signed / divisor
        slack = 1 - sign * margin
        step = max((cost * slack - dual) / (cost * length + 1), 0 - dual)
        store(duals, row, dual + step)
        change = sign * step
        for entry in range(X.starts[row], X.starts[row + 1]):
            column = X.columns[entry]
            store(weights, column, load(weights, column) + X.values[entry] * change)
        store(weights, X.n_features, load(weights, X.n_features) + INTERCEPT * change)
        loss = cost * slack * max(slack, 0)
        store(sums, 0, load(sums, 0) + (loss + dual * (dual / divisor - 2 * slack)))
        store(sums, 1, load(sums, 1) + loss)
    return sums


def solve(X: Rows, signed_costs: Matrix, tolerance: float, seed: int) -> tuple[Singles, bool]:
    """The weights, (D + 1, LANES) with the intercepts last, and whether they have converged.

    `signed_costs` holds y · c for up to `LANES` SVMs, (N, SVMs); 0 leaves a row out. They have
    converged when the duality gap of each was at most the share `tolerance` of its loss.
    """
    costs, duals = _table(len(signed_costs)), _table(len(signed_costs))
    costs[:, : signed_costs.shape[1]] = signed_costs
    weights, rng = _table(X.n_features + 1), np.random.default_rng(seed)
    rows = _start(costs, weights)
    for _ in range(_MOST_PASSES):
        stop_if_abandoned()
        gaps, losses = _one_pass(X, rng.permutation(rows), costs, duals, weights)
        if (gaps <= tolerance * losses).all():
            return weights, True
    return weights, False
