"""Fitting a linear SVM for each label, with its scaling and C chosen on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score
from sklearn.utils.extmath import row_norms

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._wording import warn
from glebridge.errors import Notice
from glebridge.learners.linear.emphasis import emphasis_of, emphasised
from glebridge.learners.linear.inputs import LinearInputs, likely_scalings
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet, split_folds
from glebridge.progress import track

if TYPE_CHECKING:
    from glebridge.learners.linear.solver import Rows

TOLERANCE = 0.01
_FIRST_C = 0.5
_LARGEST_C = 1e15  # beyond which no step changes in single precision
_FACTOR = 3.0
_MOST_STEPS = 5
_FOLDS = 3
_ENOUGH_ROWS = 2000  # held out, for one fold to choose C
_MOST_JUDGED = 20_000  # rows

Fold = tuple[Ints, Ints]  # the rows to fit, and those to score
Loss = Callable[[Floats, Bools, Floats], float]  # of margins, labels and their costs


@dataclass(frozen=True)
class LinearModel:
    """A label's margin is `inputs(X) @ weights + intercepts`, and estimates 2 · chance − 1."""

    inputs: LinearInputs
    weights: Floats  # (D, K), in single precision
    intercepts: Floats  # (K,)
    C: float

    def margins(self, X: Matrix) -> Floats:
        X = self.inputs(X)
        if sparse.issparse(X):  # or all weights would be copied to double precision
            X = X.astype(self.weights.dtype)
        return np.asarray(X @ self.weights + self.intercepts)


def descend(loss: Callable[[float], float], start: float) -> tuple[float, float]:
    """Divide, or else multiply, `start` while the loss falls; return that loss and the value."""
    best = loss(start), start
    for factor in (1 / _FACTOR, _FACTOR):
        for step in range(1, _MOST_STEPS + 1):
            value = start * factor**step
            if not (found := loss(value)) < best[0] * (1 - 1e-3):
                break
            best = found, value
        if best[1] != start:
            break
    return best


def _ranking_loss(margins: Floats, Y: Bools, costs: Floats) -> float:
    """1 − the average precision of all labels of all rows in one list, which needs no threshold."""
    if not costs[Y].any():
        return 0.0
    return 1 - float(
        average_precision_score(Y.ravel(), margins.ravel(), sample_weight=costs.ravel())
    )


@dataclass(frozen=True)
class _Problem:
    """The SVMs of some labels, on features that have been scaled in one way."""

    inputs: LinearInputs
    X: "Rows"
    factor: float  # by which the rows got a mean square length of 1
    signed_costs: Floats  # (N, labels)
    tolerance: float
    seed: int
    n_jobs: int | None

    @classmethod
    def of(cls, data: TrainingSet, scaling: str, *rest: Any) -> Self:
        from glebridge.learners.linear.solver import Rows

        inputs = LinearInputs.fit(data, scaling)
        X = inputs(data.X)
        length = np.sqrt(np.average(row_norms(X, squared=True), weights=data.weights))
        factor = 1 / length if length > 1e-6 else 1.0
        return cls(inputs, Rows.of(X, factor), factor, *rest)

    def held_out(self, C: float, folds: Sequence[Fold], step: str | None = None) -> Floats:
        """Each fold's margins, in its rows of a table (N, labels). Few labels share their lanes."""
        from glebridge.learners.linear.lanes import LANES
        from glebridge.learners.linear.solver import margins, solve

        found = np.zeros(self.signed_costs.shape, np.float32)

        def fit(labels: slice, folds: Sequence[Fold]) -> None:
            own = self.signed_costs[:, labels]
            costs = np.zeros((len(own), len(folds), own.shape[1]), np.float32)
            for place, (train, _) in enumerate(folds):
                costs[train, place] = C * own[train]
            weights, _ = solve(self.X, costs.reshape(len(own), -1), self.tolerance, self.seed)
            for place, (_, test) in enumerate(folds):
                lanes = slice(place * own.shape[1], (place + 1) * own.shape[1])
                found[test, labels] = margins(self.X, test, weights)[:, lanes]

        n_labels = self.signed_costs.shape[1]
        together = max(1, LANES // n_labels)
        blocks = product(_slices(n_labels, LANES), _slices(len(folds), together))
        jobs = [partial(fit, labels, folds[some]) for labels, some in blocks]
        run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step=step)
        return found

    def model(self, C: float) -> tuple[LinearModel, bool]:
        """The SVMs of all rows, and whether they have converged."""
        from glebridge.learners.linear.lanes import LANES
        from glebridge.learners.linear.solver import solve

        n_labels = self.signed_costs.shape[1]
        weights, intercepts = (
            np.empty((self.X.n_features, n_labels), np.float32),
            np.empty(n_labels),
        )

        def fit(labels: slice) -> bool:
            costs = C * self.signed_costs[:, labels]
            found, has_converged = solve(self.X, costs, self.tolerance, self.seed)
            np.multiply(found[:-1, : costs.shape[1]], self.factor, out=weights[:, labels])
            intercepts[labels] = found[-1, : costs.shape[1]]
            return has_converged

        jobs = [partial(fit, labels) for labels in _slices(n_labels, LANES)]
        converged = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Fitting labels")
        return LinearModel(self.inputs, weights, intercepts, C), all(converged)


@dataclass(frozen=True)
class _Emphasised:
    """The same for emphasised features. A fold's emphasis comes from its own training rows."""

    plain: _Problem
    data: TrainingSet
    signed_costs: Floats
    _X: Matrix
    _last: dict[bytes, _Problem] = field(default_factory=dict)  # kept while C is tuned

    @classmethod
    def of(cls, plain: _Problem, data: TrainingSet) -> Self:
        X = plain.inputs.scaler(plain.inputs.imputer(data.X)).astype(np.float32)
        return cls(plain, data, plain.signed_costs, X)

    def _fitted_to(self, rows: Ints) -> _Problem:
        from glebridge.learners.linear.solver import Rows

        if (key := rows.tobytes()) not in self._last:
            weights = np.bincount(rows, self.data.weights[rows], len(self.data)).astype(float)
            emphasis = emphasis_of(self._X, sparse.csr_matrix(self.data.Y), weights)
            X = Rows.of(emphasised(self._X, emphasis.astype(np.float32)), 1.0)
            inputs = replace(self.plain.inputs, emphasis=emphasis)
            self._last.clear()
            self._last[key] = replace(self.plain, inputs=inputs, X=X, factor=1.0)
        return replace(self._last[key], signed_costs=self.signed_costs)

    def held_out(self, C: float, folds: Sequence[Fold], step: str | None = None) -> Floats:
        found = np.zeros(self.signed_costs.shape, np.float32)
        for fold in folds:
            found += self._fitted_to(fold[0]).held_out(C, [fold], step)
        return found

    def model(self, C: float) -> tuple[LinearModel, bool]:
        return self._fitted_to(np.arange(len(self.data))).model(C)


def _slices(total: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, total, size)]


def _typical_labels(Y: Bools, most: int) -> Ints:
    """Labels of all frequencies, each about as likely to be taken as it is to occur."""
    counts = Y.sum(axis=0)
    order = np.argsort(-counts, kind="stable")
    if len(order) <= most:
        return order
    marks = (np.arange(most) + 0.5) / most * counts.sum()
    return np.unique(order[np.cumsum(counts[order]).searchsorted(marks)])


def _tuned(
    problem: _Problem | _Emphasised, Y: Bools, folds: list[Fold], first_C: float, loss: Loss
) -> tuple[float, float, Any]:
    """The least held-out loss, and its C."""
    from glebridge.learners.linear.lanes import LANES

    labels = _typical_labels(Y, LANES)
    trial = replace(problem, signed_costs=problem.signed_costs[:, labels])
    train, test = folds[0]
    if len(test) >= _ENOUGH_ROWS:
        folds = [(train, test[:: -(-len(test) // _MOST_JUDGED)])]
    rows = np.concatenate([test for _, test in folds])
    truth, costs = Y[np.ix_(rows, labels)], np.abs(trial.signed_costs[rows])
    tried: dict[float, float] = {}

    def held_out_loss(C: float) -> float:
        tried[C] = loss(trial.held_out(C, folds)[rows], truth, costs)
        return tried[C]

    least, C = descend(held_out_loss, first_C)
    values = sorted(tried)
    if values[0] < C < values[-1]:  # go to the lowest point of a parabola through its neighbours
        below, above = (max(0, tried[values[values.index(C) + side]] - least) for side in (-1, 1))
        C *= _FACTOR ** ((below - above) / (2 * (below + above) or 1))
    return least, C, problem


def fit_linear(
    data: TrainingSet,
    rng: np.random.Generator,
    *,
    C: float | None = None,
    costs: Floats | None = None,
    loss: Loss = _ranking_loss,
    holds_out: bool = True,
    n_folds: int = _FOLDS,
    tolerance: float = TOLERANCE,
    n_jobs: int | None = None,
) -> tuple[LinearModel, Floats | None]:
    """The model of all rows, and each row's margins from a fit without its group, (N, K).

    `costs` weigh each label of each row, in place of `data.entry_weights`. Without a `C`, it and
    the scaling are chosen for the least held-out `loss`. There are no margins if all rows are of
    one group, or without `holds_out`.
    """
    if costs is None:
        costs = data.weights[:, None] if data.known is None else data.entry_weights
    unit = float(costs.mean()) or 1.0  # goes into C, or single precision might not hold the costs
    signed = np.multiply(2 * data.Y.astype(np.int8) - 1, costs / unit, dtype=np.float32)
    settings = signed, tolerance, int(rng.integers(2**63)), n_jobs
    folds = split_folds(data.row_groups, n_folds, rng)
    scalings = likely_scalings(data)
    problems = (_Problem.of(data, scaling, *settings) for scaling in scalings)
    chosen = _FIRST_C if C is None else min(C * unit, _LARGEST_C)
    if C is None and folds:
        tracked = track(problems, "Choosing the penalty", len(scalings))
        trials = (_tuned(problem, data.Y, folds, chosen, loss) for problem in tracked)
        best = min(trials, key=lambda trial: trial[0])
        if sparse.issparse(data.X):
            other = _tuned(_Emphasised.of(best[2], data), data.Y, folds, best[1], loss)
            best = min(best, other, key=lambda trial: trial[0])
        _, chosen, problem = best
    else:
        problem = next(problems)
    model, has_converged = problem.model(float(chosen))
    if C is not None and not has_converged:
        warn(Notice.naming("the linear SVMs have not converged; give a smaller {method.C}"))
    margins = (
        problem.held_out(chosen, folds, "Fitting inner folds") if holds_out and folds else None
    )
    return replace(model, C=float(chosen / unit) if C is None else C), margins
