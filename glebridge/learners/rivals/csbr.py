"""CSBR, the cost-sensitive baseline of the GLE paper."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import is_auto, number
from glebridge.learners.arguments import Seed
from glebridge.learners.base import TakesCosts
from glebridge.learners.docs import learner_docs
from glebridge.learners.linear.inputs import LinearInputs, mean_square_length
from glebridge.learners.linear.model import descend
from glebridge.learners.members.svm import Gram, SharedSVM, fit_pairwise_svm, warn_if_slow
from glebridge.learners.parallel import run_jobs
from glebridge.learners.rivals.bases import Problem, Trial, trials, users_base
from glebridge.learners.rivals.chains import PerLabelLearner
from glebridge.learners.rivals.links import ConstantLink, LabelModels, LinearLink, Link
from glebridge.learners.training import TrainingSet
from glebridge.metrics import Prices

_FIRST_C = 3.0  # for rows of length 1


def _fit_svm(X: Matrix, gram: Gram, target: Bools, weights: Floats, C: float) -> Link:
    if not weights.all():
        kept = np.flatnonzero(weights)
        X, gram, target, weights = X[kept], gram.take(kept), target[kept], weights[kept]
    if target.all() or not target.any():
        return ConstantLink(bool(target.any()))
    svm = fit_pairwise_svm(gram, target[:, None], weights, C)
    slopes = -(X.T @ svm.coefficients.toarray()[0])  # there, above 0 means absent
    return LinearLink(slopes, np.empty(0), -float(svm.intercepts[0]), logistic=False)


def _held_out_cost(data: TrainingSet, gram: Gram, cells: Floats, trial: Trial, C: float) -> float:
    label, train, test = trial
    target, weights = data.Y[:, label], cells[:, label]
    link = _fit_svm(data.X[train], gram.take(train), target[train], weights[train], C)
    chosen = link.decide(link.condense(data.X[test]), np.empty((len(test), 0)))
    return float(weights[test] @ (chosen != target[test]))


@learner_docs
class CostSensitiveBinaryRelevance(TakesCosts, PerLabelLearner):
    """One linear SVM for each label, with that label's costs as the weights of the rows.

    A label with margin m scores `m / (1 + |m|)` and is predicted when that is above 0. `fit` needs
    tag counts or costs, unless `cost` has prices.

    Parameters
    ----------
    estimator : {"auto", "svm"}, SharedSVM or classifier, default="auto"
        "auto" standardises the features, except words, and chooses C for the least cost on folds of
        the training rows. "svm" is the plain form: C = 1, and the features and costs as they are.
    $prices $unknown_labels $n_jobs $random_state

    References
    ----------
    $gle_paper
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: Prices | str | None = None,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        cells = data.cost_matrix(type(self).__name__, self._own_prices()) * data.entry_weights
        estimator = SharedSVM() if self.estimator == "svm" else self.estimator
        if is_auto(estimator):
            cells = cells / (cells.mean() or 1)
            self._fit_svms(SharedSVM(), data, cells, rng)
        elif isinstance(estimator, SharedSVM):
            self._fit_svms(estimator, data, cells, rng)
        else:
            base = users_base(estimator, data, self.n_jobs, "'auto', 'svm'")
            rows = np.arange(len(data))
            problems = map(partial(Problem, rows, data.Y[:, :0]), data.Y.T, cells.T)
            self.model_ = LabelModels(base.inputs, base.fit(problems, rng, "Fitting labels"), None)

    def _fit_svms(
        self, svm: SharedSVM, data: TrainingSet, cells: Floats, rng: np.random.Generator
    ) -> None:
        C = number("C", svm.C, least=0, strict=True)
        inputs = LinearInputs.fit(data, "auto" if is_auto(self.estimator) else svm.scaling)
        data = replace(data, X=inputs(data.X))
        advice = "give as estimator a SharedSVM with more memory_gib, or scikit-learn's LinearSVC"
        gram = Gram.of(data.X, svm.memory_gib, advice)
        if is_auto(self.estimator):
            judges = [partial(_held_out_cost, data, gram, cells, t) for t in trials(data, rng)]

            def cost(C: float) -> float:
                jobs = [partial(judge, C) for judge in judges]
                return sum(run_jobs(jobs, n_jobs=self.n_jobs, threads=True))

            _, C = descend(cost, _FIRST_C / mean_square_length(data.X))
        jobs = [
            partial(_fit_svm, data.X, gram, target, weights, C)
            for target, weights in zip(data.Y.T, cells.T, strict=True)
        ]
        warn_if_slow(data.X)
        links = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Fitting labels")
        self.model_ = LabelModels(inputs, links, None)
