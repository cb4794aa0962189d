"""Weights for the features, from how much of the targets each one explains by itself."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.kernels.search import Settings
from glebridge.learners.training import split_folds

_BLOCK = 4096  # columns
_LEAST_ROWS = 20
_NOISE, _SIGNAL = 2, 6  # standard deviations beyond chance, for a weight of 0 and of 1


def _explained(X: Matrix, targets: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The variance that a parabola in each column explains, and that parabola's free terms."""
    squares = X.multiply(X) if sparse.issparse(X) else X**2
    higher = (squares.multiply(M) if sparse.issparse(X) else squares * M for M in (X, squares))
    m1, m2, m3, m4 = (M.T @ shares for M in (X, squares, *higher))
    linear, curved = (M.T @ (shares[:, None] * targets) for M in (X, squares))
    spread = m2 - m1**2
    varies = spread > 1e-12
    spread = np.where(varies, spread, np.inf)
    slope = (m3 - m1 * m2) / spread  # of the square on the column, which is taken out of it
    rest = m4 - m2**2 - slope * (m3 - m1 * m2)
    bends = varies & (rest > 1e-9)
    curved -= slope[:, None] * linear
    total = (linear**2).sum(axis=1) / spread + (curved**2).sum(axis=1) / np.where(
        bends, rest, np.inf
    )
    return total, 1.0 * varies + bends


def _candidates(X: Matrix, targets: Floats, weights: Floats) -> list[Floats]:
    """Two sets of weights from 0 to 1: one that selects features, and one that also grades them.

    A column counts as far as it explains more than a column of noise would. One that matters only
    together with another is missed, which is why the weights must prove themselves on other rows.
    """
    X, shares = Scaler.fit(X, "rank")(X), weights / weights.sum()
    X = X.tocsc() if sparse.issparse(X) else X
    centred = targets - shares @ targets
    covariance = centred.T @ (shares[:, None] * centred)
    if not (variance := np.trace(covariance)) > 0:
        return []
    blocks = (X[:, start : start + _BLOCK] for start in range(0, X.shape[1], _BLOCK))
    explained, terms = np.hstack([_explained(block, centred, shares) for block in blocks])
    beyond_chance = explained / (shares @ shares) - terms * variance
    deviations = beyond_chance / np.sqrt(2 * np.maximum(terms, 1) * (covariance**2).sum())
    selected = np.sqrt(np.clip((deviations - _NOISE) / (_SIGNAL - _NOISE), 0, 1))
    if not selected.any():
        return []
    graded = selected * np.maximum(beyond_chance, 0) ** 0.25
    return [selected, graded / graded.max()]


def proven_weights(
    X: Matrix,
    targets: Floats,
    weights: Floats,
    groups: Ints | None,
    search: Callable[[Ints, Floats | None], Settings],
    most_rows: int,
    rng: np.random.Generator,
) -> Floats:
    """The kind of weights that serves best, equal ones included.

    Weights from each half of the rows are judged by the leave-one-out error within the other half.
    """
    equal, errors = np.ones(X.shape[1]), np.zeros(3)
    if len(weights) < _LEAST_ROWS:
        return equal
    order = rng.permutation(len(weights))
    halves = np.array_split(order, 2)
    if groups is not None:
        halves = [order[np.isin(order, half)] for half in split_folds(groups, 2, rng)[0]]
    for learned, judged in (halves, halves[::-1]):
        found = _candidates(X[learned], targets[learned], weights[learned]) or [equal] * 2
        errors += [search(judged[:most_rows], each).error for each in (equal, *found)]
    return [equal, *(_candidates(X, targets, weights) or [equal] * 2)][int(errors.argmin())]
