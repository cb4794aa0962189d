"""The base learners that fit links: tuned logistic regression, or the user's classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import is_auto
from glebridge.data import Attribute, Header
from glebridge.errors import OptionError
from glebridge.learners.foreign import Feeder, prefers_threads, seeded_clone
from glebridge.learners.linear.inputs import (
    LinearInputs,
    likely_scalings,
    mean_square_length,
    with_labels,
)
from glebridge.learners.linear.model import descend
from glebridge.learners.parallel import one_blas_thread, run_jobs
from glebridge.learners.rivals.links import ConstantLink, EstimatorLink, LinearLink, Link
from glebridge.learners.rivals.logistic import logistic_slopes
from glebridge.learners.routing import fit_estimator
from glebridge.learners.training import TrainingSet, sample_rows, split_folds
from glebridge.progress import track

_FIRST_C = 20.0  # for rows of length 1
_LABEL_C = 1.0
_INTERCEPT_C = 100.0
_TRIAL_TOLERANCE = 1e-3
_SLOPES = 0.25, 4.0
_STEADINESS = 2.0  # the penalty on a calibration, which holds back one from few rows
_CUTS = np.arange(50, 34, -1) / 100
_MORE_MISTAKES = 1.02
_TIE = 1.001  # the factor by which a later scaling must be better
_FOLDS = 3
_ENOUGH_ENTRIES = 8000  # held out, for one fold of each label to suffice
_MOST_ROWS = 3000
_MOST_LABELS = 24

Trial = tuple[int, Ints, Ints]  # a label, the rows to fit and the rows to judge by


@dataclass(frozen=True)
class Problem:
    """What one link learns from. A training row may occur several times."""

    rows: Ints
    earlier: Bools  # (rows, j)
    target: Bools
    weights: Floats

    def take(self, kept: Bools) -> "Problem":
        return Problem(self.rows[kept], self.earlier[kept], self.target[kept], self.weights[kept])


def _rows(X: Matrix, rows: Ints) -> Matrix:
    return X if np.array_equal(rows, np.arange(X.shape[0])) else X[rows]


def fit_logistic(X: Matrix, problem: Problem, C: float, tolerance: float = 1e-8) -> LinearLink:
    """Logistic regression in which the earlier labels and the intercept have their own penalties.

    The penalty that suits hundreds of features would leave a chain next to no dependence.
    """
    (n_rows, n_earlier), n_features = problem.earlier.shape, X.shape[1]
    design = with_labels(
        _rows(X, problem.rows), np.column_stack([problem.earlier, np.ones(n_rows)])
    )
    penalties = 1 / np.repeat([C, max(C, _LABEL_C), _INTERCEPT_C], [n_features, n_earlier, 1])
    found = logistic_slopes(design, problem.target, problem.weights, penalties, tolerance)
    return LinearLink(found[:n_features], found[n_features:-1], float(found[-1]), logistic=True)


class PlattScaling(NamedTuple):
    """Platt's correction of the margins of all labels, and what follows from it on held-out rows.

    A penalty makes the chances of rare labels too low, so that hardly any would pass ½.
    """

    log_loss: float = 0.0
    slope: float = 1.0
    offset: float = 0.0
    cut: float = 0.5  # the chance above which a label is predicted

    @classmethod
    def fit(cls, margins: Floats, truths: Floats, weights: Floats) -> Self:
        design, unchanged = np.column_stack([margins, np.ones(len(margins))]), np.array([1, 0])

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            logits, change = design @ point, point - unchanged
            loss = weights @ (np.logaddexp(0, logits) - truths * logits)
            gradient = design.T @ (weights * (expit(logits) - truths))
            return loss + _STEADINESS * change @ change, gradient + 2 * _STEADINESS * change

        best = minimize(loss_and_gradient, unchanged, jac=True, bounds=[_SLOPES, (None, None)])
        slope, offset = best.x.tolist()
        return cls(float(best.fun), slope, offset, _lowest_cut(expit(design @ best.x), weights))


def _lowest_cut(chances: Floats, weights: Floats) -> float:
    """The lowest cut with nearly as few expected mistakes as ½, which has the fewest.

    Near ½ the mistakes hardly change, while F1 rises with each step down.
    """
    mistakes = np.array([weights @ np.where(chances > cut, 1 - chances, chances) for cut in _CUTS])
    return float(_CUTS[mistakes <= _MORE_MISTAKES * mistakes[0]].min())


def _fit_calibrated(X: Matrix, problem: Problem, C: float, by: PlattScaling) -> LinearLink:
    link = fit_logistic(X, problem, C)
    slopes, label_slopes = by.slope * link.slopes, by.slope * link.label_slopes
    return LinearLink(slopes, label_slopes, by.slope * link.intercept + by.offset, logistic=True)


def _fit_classifier(
    classifier: Any, X: Matrix, problem: Problem, header: Header | None, groups: Ints | None
) -> EstimatorLink:
    X, y = with_labels(_rows(X, problem.rows), problem.earlier), problem.target.astype(int)
    weights = np.ascontiguousarray(problem.weights)  # as LIBSVM insists
    return EstimatorLink(fit_estimator(classifier, X, y, weights, header=header, groups=groups))


def _with_label_features(header: Header | None, count: int) -> Header | None:
    """The header of X once `count` earlier labels are appended to it."""
    if header is None or not count:
        return header
    stem = "earlier_label_"
    while any(attribute.name.startswith(stem) for attribute in header.attributes):
        stem += "_"
    extra = (Attribute(f"{stem}{j}", "nominal", ("0", "1")) for j in range(count))
    return replace(header, attributes=(*header.attributes, *extra))


@dataclass(frozen=True)
class Base(ABC):
    """Fits links on one training set."""

    inputs: LinearInputs | Feeder
    data: TrainingSet  # its features have been through `inputs`
    n_jobs: int | None
    threads: bool

    @property
    def cutoff(self) -> float | None:
        """The chance above which to predict a label; None if each link has a rule of its own."""
        return None

    @abstractmethod
    def _job(self, problem: Problem, rng: np.random.Generator) -> Callable[[], Link]: ...

    def fit(
        self, problems: Iterable[Problem], rng: np.random.Generator, step: str | None = None
    ) -> list[Link]:
        jobs: list[Callable[[], Link]] = []
        for problem in problems:
            counted = problem.weights > 0
            if (present := problem.target[counted]).all() or not present.any():
                jobs.append(partial(ConstantLink, bool(present.any())))
            else:
                jobs.append(self._job(problem if counted.all() else problem.take(counted), rng))
        return run_jobs(jobs, n_jobs=self.n_jobs, threads=self.threads, step=step)


@dataclass(frozen=True)
class LogisticBase(Base):
    C: float
    calibration: PlattScaling

    @property
    def cutoff(self) -> float:
        return self.calibration.cut

    def _job(self, problem: Problem, rng: np.random.Generator) -> Callable[[], Link]:
        return partial(_fit_calibrated, self.data.X, problem, self.C, self.calibration)


@dataclass(frozen=True)
class EstimatorBase(Base):
    classifier: Any

    def _job(self, problem: Problem, rng: np.random.Generator) -> Callable[[], Link]:
        header = _with_label_features(self.data.header, problem.earlier.shape[1])
        groups = None
        if self.data.has_given_groups:
            groups = self.data.row_groups[problem.rows]
        elif len(np.unique(problem.rows)) < len(problem.rows):
            groups = problem.rows
        classifier = seeded_clone(self.classifier, rng)
        return partial(_fit_classifier, classifier, self.data.X, problem, header, groups)


def _held_out(data: TrainingSet, trial: Trial, C: float) -> Floats:
    """The margins, the labels and the weights of the rows to judge by, (3, rows)."""
    label, train, test = trial
    problem = Problem(train, data.Y[train, :0], data.Y[train, label], data.weights[train])
    margins = fit_logistic(data.X, problem, C, _TRIAL_TOLERANCE).condense(data.X[test])
    return np.array([margins, data.Y[test, label], data.weights[test]])


def tuned_logistic(data: TrainingSet, n_jobs: int | None, rng: np.random.Generator) -> LogisticBase:
    """One scaling, C and calibration for all labels, with the least held-out log loss."""
    data = replace(data, weights=data.weights / data.weights.mean())
    held_out = trials(data, rng)

    def tuned(scaling: str) -> LogisticBase:
        inputs = LinearInputs.fit(data, scaling)
        scaled = replace(data, X=inputs(data.X))

        @cache
        def calibration(C: float) -> PlattScaling:
            jobs = [partial(_held_out, scaled, trial, C) for trial in held_out]
            found = run_jobs(jobs, n_jobs=n_jobs, threads=True)
            with one_blas_thread():
                return PlattScaling.fit(*np.hstack(found)) if found else PlattScaling()

        _, C = descend(lambda C: calibration(C).log_loss, _FIRST_C / mean_square_length(scaled.X))
        return LogisticBase(inputs, scaled, n_jobs, True, C, calibration(C))

    scalings = likely_scalings(data)
    bases = map(tuned, track(scalings, "Choosing the penalty", len(scalings)))
    # Where a column has few values, held-out rows cannot tell its ranks from its standard scale,
    # which is the better guess for a value between them.
    return min(enumerate(bases), key=lambda each: each[1].calibration.log_loss * _TIE ** each[0])[1]


def users_base(
    estimator: Any, data: TrainingSet, n_jobs: int | None, built_in: str = "'auto'"
) -> EstimatorBase:
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise OptionError(
            f"estimator must be {built_in} or a scikit-learn classifier; got {estimator!r}"
        )
    if not get_tags(estimator).target_tags.single_output:
        raise OptionError(f"estimator must predict one label at a time; got {estimator!r}")
    feeder = Feeder.fit(estimator, data)
    fed = replace(data, X=feeder(data.X))
    return EstimatorBase(feeder, fed, n_jobs, prefers_threads(estimator), estimator)


def make_base(learner: Any, data: TrainingSet, rng: np.random.Generator) -> Base:
    """The base for the learner's `estimator`. Its `C_` becomes any penalty that was chosen."""
    if not is_auto(learner.estimator):
        learner.C_ = None
        return users_base(learner.estimator, data, learner.n_jobs)
    base = tuned_logistic(data, learner.n_jobs, rng)
    learner.C_ = float(base.C)
    return base


def trials(data: TrainingSet, rng: np.random.Generator) -> list[Trial]:
    """Folds for the labels that vary most, and so weigh most in any loss."""
    rows = sample_rows(len(data), _MOST_ROWS, rng)
    folds = [
        (rows[train], rows[test]) for train, test in split_folds(data.row_groups[rows], _FOLDS, rng)
    ]
    labels = np.argsort(-data.Y.var(axis=0).round(12), kind="stable")[:_MOST_LABELS]
    known = data.entry_weights > 0
    takes_turns = len(rows) * len(labels) >= _FOLDS * _ENOUGH_ENTRIES
    found = [
        (label, train[known[train, label]], test[known[test, label]])
        for place, label in enumerate(labels.tolist())
        for fold, (train, test) in enumerate(folds)
        if not takes_turns or fold == place % len(folds)
    ]
    return [
        (j, fit, test)
        for j, fit, test in found
        if 0 < data.Y[fit, j].sum() < len(fit) and len(test)
    ]
