"""What a low-rank ridge misses of the labels, from two more models that take linear time.

Low rank loses whatever only few rows share, such as a rare word. Exact ridges on random parts of
the rows keep that, and so does a linear model. Held-out rows say how to mix the three estimates of
each label. The ridge's other outputs, such as those of label sets, then move by their regression on
the labels, so only the low-rank ridge is ever solved for all of them.

The linear model is tried for sparse features, or more than 1,000 dense ones. There are up to 8
parts, if the first two promise a gain. The shares come from non-negative least squares, and a model
that lowers the squared error by less than 0.2% is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import nnls
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix, as_dense
from glebridge.learners.kernels.kernel import Kernel, Points
from glebridge.learners.kernels.solvers import group_means, solve_exact, solve_in_single_precision
from glebridge.learners.linear.model import LinearModel, fit_linear
from glebridge.learners.training import TrainingSet, first_rows, sample_rows
from glebridge.progress import track

_MOST_PARTS = 8
_LEAST_ALPHA = 0.03
_PART_ERROR = 5e-3  # that rounding may cause; the parts differ from each other by far more
_LEAST_GAIN = 0.002  # of the squared error, for which a model is worth its time
_JUDGED_CELLS = 2**21
_FOLDS = 3
_BLOCK = 1024
_NO_ROWS = np.empty(0, dtype=int)


class Ridge(NamedTuple):
    """What the correction takes from the model that it belongs to."""

    kernel: Kernel
    X: Matrix
    weights: Floats
    alpha: float


class Outputs(NamedTuple):
    """A low-rank ridge's held-out outputs for some training rows."""

    rows: Ints
    values: Floats  # (outputs, rows)
    targets: Matrix  # (N, outputs) that it was solved for
    to_labels: Matrix  # (outputs, K), sparse: `targets @ to_labels` are the labels


@dataclass
class Part:
    """The exact ridge of the labels on some of the training rows."""

    rows: Ints
    labels: Matrix  # (rows, K), sparse
    weights: Floats
    alpha: float
    coefficients: Floats | None = field(default=None, repr=False, metadata={"derived": True})

    def solve(self, ridge: Ridge, held_out: Ints = _NO_ROWS, n_jobs: int | None = None) -> Floats:
        """Find the coefficients; return the leave-one-out predictions at these places."""
        problem = ridge.X[self.rows], self.labels, self.weights, self.alpha, held_out, n_jobs
        solution = solve_in_single_precision(ridge.kernel, *problem, _PART_ERROR)
        self.coefficients, left_out = solution or solve_exact(ridge.kernel, *problem)
        return left_out.T

    def predict(self, kernel: Kernel, points: Points, rows: Matrix) -> Floats:
        assert self.coefficients is not None
        found = np.empty((rows.shape[0], len(self.coefficients)), self.coefficients.dtype)
        for block in gen_batches(len(found), _BLOCK):
            similar = np.empty((len(found[block]), len(points)), found.dtype)
            found[block] = kernel.fill(similar, rows[block], points) @ self.coefficients.T
        return found


class _Regression:
    """Of the targets on their labels and a constant."""

    def __init__(self, targets: Matrix, to_labels: Matrix, weights: Floats) -> None:
        labels = sparse.csr_matrix(targets @ to_labels)
        labels = sparse.hstack([labels, np.ones((len(weights), 1))], format="csr")
        weighted = labels.T.multiply(weights).tocsr()
        gram = (weighted @ labels).toarray()
        gram[np.diag_indices_from(gram)] += 1e-6 * weights.max()  # labels may be dependent
        self._factor, self._moments = cho_factor(gram, overwrite_a=True), (weighted @ targets).T

    def move(self, outputs: Floats, change: Floats) -> None:
        """Move the outputs, (outputs, rows), so that their labels gain `change`, (rows, K)."""
        steps = cho_solve(self._factor, np.c_[change, np.zeros(len(change))].T, check_finite=False)
        outputs += self._moments @ steps


def _chances(margins: Floats) -> Floats:
    """Beyond ±1 a margin costs its model nothing, so there it only breaks ties."""
    return np.asarray(0.5 + 0.45 * margins.clip(-1, 1) + 0.05 * margins)


@dataclass
class Correction:
    """The labels' estimate is a weighted sum of those of the low rank, `linear` and the parts."""

    shares: Floats  # (2 + parts,)
    linear: LinearModel | None
    parts: list[Part]
    to_labels: Matrix

    def ensure_ready(self, ridge: Ridge, targets: Matrix) -> None:
        if self._ready:
            return
        for part in self.parts:
            if part.coefficients is None:
                part.solve(ridge)
        points = [Points(ridge.X[part.rows]) for part in self.parts]
        self._ready.extend([points, _Regression(targets, self.to_labels, ridge.weights)])

    @cached_property
    def _ready(self) -> list[Any]:
        return []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ready"}

    def apply(self, outputs: Floats, kernel: Kernel, X: Matrix, prepared: Matrix) -> None:
        """Correct the low-rank outputs for these rows, in place."""
        points, regression = self._ready
        change = (self.shares[0] - 1) * (self.to_labels.T @ outputs).T
        if self.linear is not None:
            change += self.shares[1] * _chances(self.linear.margins(X))
        for share, part, own in zip(self.shares[2:], self.parts, points, strict=True):
            change += share * part.predict(kernel, own, prepared)
        regression.move(outputs, change)


class _Parts:
    """Divides the rows at random into parts of at most `size`, and keeps each group in one.

    Without `groups`, equal rows are merged, and a row is left out of its part exactly.
    """

    def __init__(
        self,
        ridge: Ridge,
        labels: Matrix,
        groups: Ints | None,
        repeats: Ints | None,
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self._ridge, self._leaves_one_out = ridge, groups is None
        self._merged = np.arange(len(ridge.weights)) if repeats is None else repeats
        (means, weights), first = group_means(self._merged, ridge.weights), first_rows(self._merged)
        labels = means @ labels
        group_of = np.unique(first if groups is None else groups, return_inverse=True)[1]
        group_of = rng.permutation(group_of.max() + 1)[group_of]
        counts, n_parts = np.bincount(group_of), -(-len(first) // size)
        part_of = ((counts.cumsum() - counts) * n_parts // len(first))[group_of]
        self._part_of = np.unique(part_of, return_inverse=True)[1]
        n_parts = min(_MOST_PARTS, self._part_of.max() + 1)
        # The mean of several parts has less noise than each, so each needs less of a penalty.
        alpha = max(ridge.alpha / n_parts, min(ridge.alpha, _LEAST_ALPHA))
        self.parts = []
        for number in range(n_parts):
            own = np.flatnonzero(self._part_of == number)
            own = own[sample_rows(len(own), size, rng)]  # a group may be larger than a part
            self.parts.append(Part(first[own], labels[own], weights[own], alpha))

    def held_out(self, rows: Ints, n_jobs: int | None) -> Iterator[tuple[Floats, Bools]]:
        """Solve each part in turn. Give its predictions for `rows`, and which are held out."""
        ridge, merged = self._ridge, self._merged[rows]
        for number, part in enumerate(track(self.parts, "Solving parts", len(self.parts))):
            is_own = self._part_of[merged] == number
            asked = is_own & self._leaves_one_out
            found = np.zeros((len(rows), part.labels.shape[1]), np.float32)
            places = self._merged[part.rows].searchsorted(merged[asked])
            found[asked] = part.solve(ridge, places, n_jobs)
            if not is_own.all():
                others = ridge.X[rows[~is_own]]
                found[~is_own] = part.predict(ridge.kernel, Points(ridge.X[part.rows]), others)
            yield found, asked | ~is_own


class _Judge:
    """Mixes tables of held-out estimates by non-negative least squares."""

    def __init__(self, truth: Floats, weights: Floats) -> None:
        self._rows = slice(None, None, -(-truth.size // _JUDGED_CELLS))
        self._roots = np.sqrt(weights[self._rows])
        self._truth = self._cells(truth)

    def _cells(self, table: Floats) -> Floats:
        return np.ravel(table[self._rows] * self._roots)

    def mix(self, tables: Sequence[Floats], noise: Floats | None = None) -> tuple[Floats, float]:
        """The shares and their error; with `noise`, if the last table had that much less of it."""
        cells = np.array([*map(self._cells, tables), self._truth])
        products = cells @ cells.T
        if noise is not None:
            products[-2, -2] -= (self._cells(noise) ** 2).sum()
        values, vectors = np.linalg.eigh(products)
        root = (vectors * np.sqrt(values.clip(0))).T
        shares, distance = nnls(root[:, :-1], root[:, -1])
        return shares, distance**2

    def gains(self, tables: Sequence[Floats], more: Floats, noise: Floats | None = None) -> bool:
        return self.mix([*tables, more], noise)[1] < (1 - _LEAST_GAIN) * self.mix(tables)[1]


def _mean_of_parts(
    parts: _Parts, rows: Ints, judge: _Judge, others: list[Floats], n_jobs: int | None
) -> Floats | None:
    """Their held-out estimate, or None if the first two show that it would add nothing."""
    found, n_parts = parts.held_out(rows, n_jobs), len(parts.parts)
    if n_parts < 2:
        return None
    (first, in_first), (second, in_second) = islice(found, 2)
    total, counts = first + second, 1.0 * in_first + in_second
    # Half their difference has the size of the noise in their mean, which more parts shrink.
    noise = (first - second) * (in_first & in_second)[:, None] * (1 / 4 - 0.5 / n_parts) ** 0.5
    if not judge.gains(others, total / counts[:, None], noise):
        return None
    for table, is_held_out in found:
        total += table
        counts += is_held_out
    return np.asarray(total / counts[:, None])


def _without_bias(data: TrainingSet) -> Floats:
    """Labels whose expected values are the same as if all were known."""
    assert data.known is not None
    known = np.maximum(data.weights @ data.known, 1e-300)
    frequencies = data.weights @ data.Y / known
    deviations = np.where(data.known, data.Y - frequencies, 0)
    return np.asarray(frequencies + deviations * data.weights.sum() / known)


def fit_correction(
    ridge: Ridge,
    held_out: Sequence[Outputs],
    to_labels: Matrix,
    *,
    data: TrainingSet | None,
    groups: Ints | None,
    repeats: Ints | None,
    part_size: int,
    tries_linear: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Correction | None:
    """The correction, if any helps. It is also applied to the values of `held_out`, in place.

    Without `data` the labels may be any numbers, and there is no linear model.
    """
    rows = np.concatenate([each.rows for each in held_out])
    known = None if data is None else data.known
    if data is None:
        labels = sparse.csr_matrix(held_out[0].targets @ to_labels)
    else:
        labels = sparse.csr_matrix(data.Y if known is None else _without_bias(data), dtype=float)
    truth = as_dense(labels[rows]) if data is None else data.Y[rows]
    judge = _Judge(truth, ridge.weights[rows, None] * (1 if known is None else known[rows]))
    low = np.vstack([(each.to_labels.T @ each.values).T for each in held_out])
    tables, linear = [low], None
    if data is not None and tries_linear:
        model, margins = fit_linear(data, rng, n_jobs=n_jobs)
        if margins is not None and judge.gains(tables, table := _chances(margins[rows])):
            tables, linear = [low, table], model
    parts = _Parts(ridge, labels, groups, repeats, part_size, rng)
    mean = _mean_of_parts(parts, rows, judge, tables, n_jobs)
    kept = [] if mean is None else parts.parts
    if linear is None and not kept:
        return None
    tables += [] if mean is None else [mean]
    shares = judge.mix(tables)[0]
    change = sum(share * table for share, table in zip(shares, tables, strict=True)) - low
    _correct_held_out(held_out, change, ridge, repeats if groups is None else groups)
    each_part = [shares[-1] / len(kept) for _ in kept]
    shares = np.r_[shares[0], 0 if linear is None else shares[1], each_part]
    return Correction(shares, linear, kept, to_labels)


def _correct_held_out(
    held_out: Sequence[Outputs], change: Floats, ridge: Ridge, groups: Ints | None
) -> None:
    """In folds, or a row's own label set would gain from any of its rare labels."""
    numbers = np.arange(len(ridge.weights)) if groups is None else groups
    folds, start = np.unique(numbers, return_inverse=True)[1] % _FOLDS, 0
    for rows, values, targets, to_labels in held_out:
        own = change[start : (start := start + len(rows))]
        for fold in np.unique(folds[rows]):
            regression = _Regression(targets, to_labels, ridge.weights * (folds != fold))
            places = np.flatnonzero(folds[rows] == fold)
            for block in gen_batches(len(places), _BLOCK // 4):
                moved = values[:, places[block]]
                regression.move(moved, own[places[block]])
                values[:, places[block]] = moved
