"""Binary relevance, classifier chains and their ensembles (Read and others, 2011)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import is_auto, number, whole
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.foreign import Feeder
from glebridge.learners.members import own_part
from glebridge.learners.rivals.bases import Base, Problem, make_base
from glebridge.learners.rivals.links import LabelModels
from glebridge.learners.training import TrainingSet, sample_rows
from glebridge.learners.unknown import completed
from glebridge.progress import track

Order = str | list[int] | Ints | None


def chain_order(order: Order, n_labels: int, rng: np.random.Generator) -> Ints:
    """The labels' positions, from the first link to the last."""
    if is_auto(order):
        return np.arange(n_labels)
    if isinstance(order, str) and order == "random":
        return rng.permutation(n_labels)
    given = np.array(order)
    if given.dtype.kind in "iu" and given.ndim == 1 and sorted(given) == list(range(n_labels)):
        return given
    raise OptionError(
        f"order must be 'auto', 'random' or a list that holds each of 0 to {n_labels - 1} once; "
        f"got {order!r}"
    )


def _problems(base: Base, Y: Bools, order: Ints | None, rows: Ints) -> Iterator[Problem]:
    Y, weights = Y[rows], base.data.entry_weights[rows]
    if order is not None:
        Y, weights = Y[:, order], weights[:, order]
    for j in range(Y.shape[1]):
        yield Problem(rows, Y[:, : 0 if order is None else j], Y[:, j], weights[:, j])


def fit_labels(base: Base, order: Ints | None, rng: np.random.Generator) -> LabelModels:
    """One link for each label; given an order, each also sees the true labels before it."""
    Y = base.data.Y if order is None else completed(base.data, rng)[0].Y
    problems = _problems(base, Y, order, np.arange(len(Y)))
    return LabelModels(base.inputs, base.fit(problems, rng, "Fitting labels"), order)


class CutoffLearner(MultiLabelLearner):
    """The base of learners whose score is 2(p − `cutoff_`), so that it is 0 at their cut."""

    cutoff_: float | None = None  # None for ½

    @property
    def _shift(self) -> float:
        """The cutoff on the scale of 2p − 1."""
        return 0.0 if self.cutoff_ is None else 2 * self.cutoff_ - 1

    def _probabilities(self, scores: Floats, shared: Any, /) -> Floats:
        return super()._probabilities(scores + self._shift, shared)


class PerLabelLearner(CutoffLearner):
    """The base of learners that ask one classifier for each label."""

    _skips_unknown_labels = True

    estimator: Any
    model_: LabelModels

    def _own_part(self) -> OwnPart | None:
        return own_part(self.estimator, OwnPart.LINEAR)

    def _shared_work(self, X: Matrix) -> tuple[Bools, Floats]:
        return self.model_.decide_and_score(X, self.cutoff_)

    def _scores(self, answers: tuple[Bools, Floats]) -> Floats:
        return answers[1] - self._shift

    def _decide(self, scores: Floats, answers: tuple[Bools, Floats]) -> Bools:
        return answers[0]


@learner_docs
class BinaryRelevance(PerLabelLearner):
    """One classifier for each label, as in scikit-learn's `MultiOutputClassifier`.

    The default classifier predicts a label when its chance p is above `cutoff_`, and the score is
    2(p − `cutoff_`). Your own decides by its own rule, and the score is 2p − 1, or `m / (1 + |m|)`
    if it gives only a margin m. A label that is constant in training stays so.

    Parameters
    ----------
    $classifier $unknown_labels $n_jobs $random_state

    Attributes
    ----------
    C_ : float or None
        The default classifier's C; None with your own.
    cutoff_ : float or None
        From 0.35 to 0.5: the lowest at which held-out rows can expect at most 2% more mistakes than
        at 0.5. None with your own classifier.
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        base = make_base(self, data, rng)
        self.model_, self.cutoff_ = fit_labels(base, None, rng), base.cutoff


@learner_docs
class ClassifierChain(PerLabelLearner):
    """One classifier for each label, which also sees the labels before it, as in scikit-learn.

    It learns from the true earlier labels and predicts from its own decisions on them. Given
    those, scores and decisions are as for `BinaryRelevance`.

    Parameters
    ----------
    $classifier $order $unknown_labels $n_jobs $random_state

    References
    ----------
    J. Read, B. Pfahringer, G. Holmes and E. Frank (2011). Classifier chains for multi-label
    classification. Machine Learning 85.
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        order: Order = "auto",
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.order = order
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        order = chain_order(self.order, data.Y.shape[1], rng)
        base = make_base(self, data, rng)
        self.model_, self.cutoff_ = fit_labels(base, order, rng), base.cutoff


@learner_docs
class EnsembleOfChains(CutoffLearner):
    """ECC: classifier chains in random orders, each fitted on a random part of the rows.

    A label's score is the mean of the chains' scores, which are as for `BinaryRelevance`, and
    `predict_proba` is the mean of their chances. The label is predicted when its score is above 0.

    Parameters
    ----------
    $classifier
    n_chains : int, default=10
        The number of chains.
    row_share : float, default=0.67
        The share of the rows that each chain gets, drawn without replacement as in MEKA.
    $unknown_labels $n_jobs $random_state

    References
    ----------
    J. Read, B. Pfahringer, G. Holmes and E. Frank (2011). Classifier chains for multi-label
    classification. Machine Learning 85.
    """

    _skips_unknown_labels = True

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        n_chains: int = 10,
        row_share: float = 0.67,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_chains = n_chains
        self.row_share = row_share
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _own_part(self) -> OwnPart | None:
        return own_part(self.estimator, OwnPart.LINEAR)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        n_chains = whole("n_chains", self.n_chains, least=1)
        if (share := number("row_share", self.row_share, least=0, strict=True)) > 1:
            raise OptionError(f"row_share must be at most 1; got {self.row_share!r}")
        base = make_base(self, data, rng)
        Y = completed(base.data, rng)[0].Y
        self.inputs_, self.cutoff_, self.chains_ = base.inputs, base.cutoff, []
        for _ in track(range(n_chains), "Fitting chains", n_chains):
            rows = sample_rows(len(data), math.ceil(share * len(data)), rng)
            order = rng.permutation(Y.shape[1])
            links = base.fit(_problems(base, Y, order, rows), rng)
            self.chains_.append(LabelModels(Feeder(None, False), links, order))

    def _scores(self, X: Matrix) -> Floats:
        X = self.inputs_(X)
        total = sum(chain.decide_and_score(X, self.cutoff_)[1] for chain in self.chains_)
        mean = np.round(total / len(self.chains_), 13)  # equal votes tie, in any order of adding
        return np.asarray(mean - self._shift)
