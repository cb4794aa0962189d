"""Probabilistic classifier chains (Dembczyński, Cheng and Hüllermeier, 2010)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import choice, is_auto, whole
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.docs import learner_docs
from glebridge.learners.rivals.bases import make_base
from glebridge.learners.rivals.chains import Order, PerLabelLearner, chain_order, fit_labels
from glebridge.learners.rivals.joint import RULES, Joint, cheaper_choices, joints
from glebridge.learners.training import TrainingSet, always_labelled
from glebridge.metrics import Prices, bound_cost
from glebridge.progress import track


@learner_docs
class ProbabilisticClassifierChain(PerLabelLearner):
    """A chain read as a distribution over label sets, predicting the set of least expected cost.

    A label's score is 2p − 1 for its marginal chance p. For "hamming" it is predicted when p is
    above ½, for "rank" when p is above the row's mean, and for `Prices` when p · miss is above
    (1 − p) · false alarm. The other costs choose a whole set, not a cut of the scores: "f1" and
    "composition" the best of all sets, and "jaccard", which has no known rule, the best of F1's
    candidates and the 64 likeliest sets. Your own classifier needs `predict_proba`.

    Parameters
    ----------
    $classifier
    cost : {"f1", "jaccard", "hamming", "rank", "composition"} or Prices, default="f1"
        The cost whose expected value is minimised.
    $order
    n_samples : int, default=1024
        The label sets drawn for each row. If there are no more sets than this, all are taken
        with their exact chances.
    allow_empty : "auto" or bool, default="auto"
        If False, the costs that choose a whole set take it as given that a row has some label.
        "auto" is False when every training row has one: a chain still gives the empty set a
        large chance, and predicting it would then always be wrong.
    $unknown_labels $n_jobs $random_state

    References
    ----------
    K. Dembczyński, W. Cheng and E. Hüllermeier (2010). Bayes optimal multilabel classification
    via probabilistic classifier chains. ICML.
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: str | Prices = "f1",
        order: Order = "auto",
        n_samples: int = 1024,
        allow_empty: bool | str = "auto",
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.order = order
        self.n_samples = n_samples
        self.allow_empty = allow_empty
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _rule(self, order: Ints) -> Callable[[Joint], Bools]:
        """The decision for a distribution whose labels are in the chain's order."""
        cost = bound_cost(self.cost, self.label_names_)
        if isinstance(cost, Prices):
            miss, false_alarm = cost.per_label(len(order))
            return lambda joint: cheaper_choices(miss[order], false_alarm[order], joint.marginals)
        if not (isinstance(cost, str) and cost in RULES):
            raise OptionError(
                f"cost must be one of {', '.join(map(repr, RULES))}, or Prices; got {cost!r}"
            )
        return RULES[cost]

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        whole("n_samples", self.n_samples)
        seen = not always_labelled(data)
        self.allow_empty_ = choice("allow_empty", self.allow_empty, (True, False), seen)
        order = chain_order(self.order, data.Y.shape[1], rng)
        self._rule(order)
        base = make_base(self, data, rng)
        if not (is_auto(self.estimator) or hasattr(self.estimator, "predict_proba")):
            raise OptionError(
                f"a probabilistic chain needs predict_proba, which {self.estimator!r} lacks; "
                "CalibratedClassifierCV adds it"
            )
        self.model_ = fit_labels(base, order, rng)
        self.seed_ = int(rng.integers(2**31))

    def _shared_work(self, X: Matrix) -> tuple[Bools, Floats]:
        """Each row's set and marginals. Its distribution is too large to keep for later."""
        n_samples = whole("n_samples", self.n_samples)
        found = joints(self.model_.links, self.model_.inputs(X), n_samples, self.seed_)
        assert self.model_.order is not None
        rule, sets, marginals = self._rule(self.model_.order), [], []
        never_empty = not self.allow_empty_ and self.cost in ("f1", "jaccard", "composition")
        for joint in track(found, "Predicting", X.shape[0]):
            sets.append(rule(joint.given_some_label() if never_empty else joint))
            marginals.append(joint.marginals)
        in_order = self.model_.in_label_order
        return in_order(np.array(sets)), 2 * in_order(np.array(marginals)) - 1
