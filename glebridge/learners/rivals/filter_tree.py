"""The condensed filter tree (Li and Lin, 2014).

A filter tree proper trains from the last label up, at K times the predictions. Here a path that
recurs is one row with more weight, and each label's weights are scaled to the total of the row
weights.
"""

from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import whole
from glebridge.learners.arguments import Seed
from glebridge.learners.docs import learner_docs
from glebridge.learners.rivals.bases import Base, Problem, make_base
from glebridge.learners.rivals.chains import Order, PerLabelLearner, chain_order
from glebridge.learners.rivals.links import LabelModels, Link, follow
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed
from glebridge.metrics import CostLike, PairedCosts, bound_cost
from glebridge.progress import track


def regrets(cost: CostLike, truths: Bools, paths: Bools) -> Floats:
    """For each label, how much more a path costs without it than with it, (paths, K)."""
    costs = PairedCosts(cost)
    own = costs(truths, paths)
    result = np.empty(paths.shape)
    for label in range(paths.shape[1]):
        flipped = paths.copy()
        flipped[:, label] ^= True
        change = costs(truths, flipped) - own
        result[:, label] = np.where(paths[:, label], change, -change)
    return result


def _fit_round(
    base: Base, rows: Ints, paths: Bools, gains: Floats, weights: Floats, rng: np.random.Generator
) -> list[Link]:
    """Each link learns the cheaper choice, from weights that total those of the training rows."""
    cells = np.abs(gains) * weights[:, None]
    totals = cells.sum(axis=0)
    cells *= base.data.weights.sum() / np.where(totals > 0, totals, 1)
    labels = range(paths.shape[1])
    return base.fit(
        (Problem(rows, paths[:, :j], gains[:, j] > 0, cells[:, j]) for j in labels), rng
    )


@learner_docs
class CondensedFilterTree(PerLabelLearner):
    """A chain whose classifiers learn from rows weighted by what a mistake would cost.

    The first round learns along each row's true label set, and each further round also along the
    sets predicted in the rounds before. It predicts as `ClassifierChain` does: a label is taken
    when its score, given the decisions before it, is above 0. The default classifier has a
    `cutoff_` only for "f1". The costs tilt the scores, so `predict_proba` is not calibrated.

    Parameters
    ----------
    $classifier $cost $order
    n_rounds : int, default=8
        How often the chain is fitted.
    $unknown_labels $n_jobs $random_state

    References
    ----------
    C.-L. Li and H.-T. Lin (2014). Condensed filter tree for cost-sensitive multi-label
    classification. ICML.
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: CostLike = "f1",
        order: Order = "auto",
        n_rounds: int = 8,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.order = order
        self.n_rounds = n_rounds
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        n_rounds = whole("n_rounds", self.n_rounds)
        order = chain_order(self.order, data.Y.shape[1], rng)
        cost = bound_cost(self.cost, self.label_names_)
        data, _ = completed(data, rng)
        gains = regrets(cost, data.Y, data.Y)
        base = make_base(self, data, rng)
        self.cutoff_ = base.cutoff if cost == "f1" else None
        rows, paths, visits = np.arange(len(data)), data.Y, np.ones(len(data))
        for done in track(range(1, n_rounds + 1), "Rounds", n_rounds):
            weights = visits * base.data.weights[rows]
            counted = gains if data.known is None else gains * data.known[rows]
            links = _fit_round(base, rows, paths[:, order], counted[:, order], weights, rng)
            self.model_ = LabelModels(base.inputs, links, order)
            if done == n_rounds:
                break
            predicted = self.model_.in_label_order(follow(links, base.data.X, True)[0])
            # A path that comes up again counts again, but is held once.
            again = (predicted[rows] == paths).all(axis=1)
            new = np.setdiff1d(np.arange(len(data)), rows[again])
            rows, paths = np.append(rows, new), np.vstack([paths, predicted[new]])
            visits = np.append(visits + again, np.ones(len(new)))
            gains = np.vstack([gains, regrets(cost, data.Y[new], predicted[new])])
