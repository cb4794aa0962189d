"""CSBR, the cost-sensitive baseline of the GLE paper."""

from functools import partial
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import is_auto, number
from glebridge.learners.arguments import Seed
from glebridge.learners.base import TakesCosts
from glebridge.learners.docs import learner_docs
from glebridge.learners.linear.inputs import LinearInputs
from glebridge.learners.linear.model import fit_linear
from glebridge.learners.members.svm import Gram, SharedSVM, fit_pairwise_svm, warn_if_slow
from glebridge.learners.parallel import run_jobs
from glebridge.learners.rivals.bases import Problem, users_base
from glebridge.learners.rivals.chains import PerLabelLearner
from glebridge.learners.rivals.links import ConstantLink, LabelModels, LinearLink, Link
from glebridge.learners.training import TrainingSet
from glebridge.metrics import Prices


def _fit_svm(X: Matrix, gram: Gram, target: Bools, weights: Floats, C: float) -> Link:
    if not weights.all():
        kept = np.flatnonzero(weights)
        X, gram, target, weights = X[kept], gram.take(kept), target[kept], weights[kept]
    if target.all() or not target.any():
        return ConstantLink(bool(target.any()))
    svm = fit_pairwise_svm(gram, target[:, None], weights, C)
    slopes = -(X.T @ svm.coefficients.toarray()[0])  # there, above 0 means absent
    return LinearLink(slopes, np.empty(0), -float(svm.intercepts[0]), logistic=False)


def _cost_of_mistakes(margins: Floats, Y: Bools, costs: Floats) -> float:
    return float(costs[(margins > 0) != Y].sum())


@learner_docs
class CostSensitiveBinaryRelevance(TakesCosts, PerLabelLearner):
    """One linear SVM for each label, with that label's costs as the weights of the rows.

    A label with margin m scores `m / (1 + |m|)` and is predicted when that is above 0. `fit` needs
    tag counts or costs, unless `cost` has prices.

    Parameters
    ----------
    estimator : {"auto", "svm"}, SharedSVM or classifier, default="auto"
        "auto" is the SVM of `LinearSVM`, whose scaling and C are chosen for the least cost on folds
        of the training rows. "svm" is the plain form: the hinge loss, C = 1, and no scaling.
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
            found, _ = fit_linear(
                data, rng, costs=cells, loss=_cost_of_mistakes, holds_out=False, n_jobs=self.n_jobs
            )
            links: list[Link] = [
                LinearLink(slopes.astype(float), np.empty(0), intercept, logistic=False)
                for slopes, intercept in zip(
                    found.weights.T, found.intercepts.tolist(), strict=True
                )
            ]
            self.model_ = LabelModels(found.inputs, links, None)
        elif isinstance(estimator, SharedSVM):
            self._fit_svms(estimator, data, cells)
        else:
            base = users_base(estimator, data, self.n_jobs, "'auto', 'svm'")
            rows = np.arange(len(data))
            problems = map(partial(Problem, rows, data.Y[:, :0]), data.Y.T, cells.T)
            self.model_ = LabelModels(base.inputs, base.fit(problems, rng, "Fitting labels"), None)

    def _fit_svms(self, svm: SharedSVM, data: TrainingSet, cells: Floats) -> None:
        C = number("C", svm.C, least=0, strict=True)
        inputs = LinearInputs.fit(data, svm.scaling)
        X = inputs(data.X)
        advice = "give as estimator 'auto', or a SharedSVM with more memory_gib"
        gram = Gram.of(X, svm.memory_gib, advice)
        jobs = [
            partial(_fit_svm, X, gram, target, weights, C)
            for target, weights in zip(data.Y.T, cells.T, strict=True)
        ]
        warn_if_slow(X)
        links = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Fitting labels")
        self.model_ = LabelModels(inputs, links, None)
