"""LeastCost: one fit, and the label set of least expected cost for any cost."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import is_auto, whole
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import ONE_PASS_METHODS, MultiLabelLearner, TakesCosts
from glebridge.learners.calibration import Calibration
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.hierarchy import Hierarchy, without_orphans
from glebridge.learners.kernels.ridge import SharedRidge, importances, named_ridge
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.least_cost.blend import KERNEL_ROWS, LinearFit, linear_scores, usual_trees
from glebridge.learners.least_cost.distribution import Distributions, LabelSets
from glebridge.learners.least_cost.explanation import (
    Explanation,
    label_table,
    push_table,
    set_table,
)
from glebridge.learners.least_cost.rules import Cuts, Rule, checked_cost, make_rule
from glebridge.learners.least_cost.sources import EstimatorSource, KernelSource, Scores
from glebridge.learners.linear.model import LinearModel
from glebridge.learners.members import own_part
from glebridge.learners.training import TrainingSet, sample_rows
from glebridge.progress import track

_BLOCK_CELLS = 2**22  # the most weights of label sets that are worked on at once
_KEPT_CELLS = 2**26
_CALIBRATED_CELLS = 2**25  # in each table of held-out scores
_LINEAR_CELLS = 2**20  # a linear model of few labels is calibrated on more rows: so many scores
_PRIOR_SHARE = 0.15  # of the label sets' frequencies, beside the kernel's estimate for the row


class _Rows(NamedTuple):
    """The chances of some rows, and a way to get their distributions in blocks."""

    chances: Floats
    blocks: Callable[[], Iterable[Distributions]]


@learner_docs
class LeastCost(TakesCosts):
    """Calibrated chances, and for any cost the label set that is expected to cost least.

    `fit` calibrates scores on training rows that were held out. `predict_proba` gives the result,
    and `decision_function` is 2p − 1. `predict` joins a row's chances into a distribution over
    label sets and minimises the expected cost under it, so another cost needs no new fit.

    Parameters
    ----------
    estimator : {"auto", "linear", "ridge"}, SharedRidge or estimator, default="auto"
        What scores the labels. "ridge" is the shared kernel ridge, with extra trees. "linear" is a
        linear SVM for each label, which is quick and keeps no training rows. "auto" is the first,
        joined by the second for sparse features; on many rows of text the second may serve alone.
        Any estimator with `decision_function` or `predict_proba` serves too.
    cost : str, Prices, Cost or function, default="f1"
        What `predict` minimises unless it is given another: "f1", "jaccard", "hamming", "rank",
        "composition", "subset", "micro_f1" or "macro_f1"; `Prices`; or a function of the true and
        the predicted 0/1 vector, in the training labels' order. After a fit with tag counts or
        costs there are also "annotation_f", "retrieval_f" and "mean_cost".
    n_trees : "auto" or int, default="auto"
        The extra trees beside the ridge. "auto" is from 50 to 500, the most for a few hundred rows,
        and none for over 10,000 sparse features.
    inner_folds : int, default=5
        The folds in which the scores of the linear model, or of your own estimator, are held out.
    $unknown_labels $hierarchy $n_jobs $random_state

    Attributes
    ----------
    label_sets_ : bool array of shape (L, K)
        The distinct label sets of the training rows; at most the ridge's `max_label_sets`.
    frequencies_ : array of shape (L,)
        Their shares of the rows.

    References
    ----------
    J. Platt (1999). Probabilistic outputs for support vector machines and comparisons to
    regularized likelihood methods. Advances in Large Margin Classifiers.

    K. Dembczyński, W. Waegeman, W. Cheng and E. Hüllermeier (2011). An exact algorithm for
    F-measure maximization. NIPS.

    Z. Lipton, C. Elkan and B. Naryanaswamy (2014). Optimal thresholding of classifiers to maximize
    F1 measure. ECML PKDD.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from glebridge import Prices
    >>> X, Y = make_multilabel_classification(random_state=0)
    >>> model = LeastCost(random_state=0).fit(X[:80], Y[:80])
    >>> careful, eager = (model.predict(X[80:], cost=c) for c in ("hamming", Prices(miss=9)))
    >>> bool((careful == (model.predict_proba(X[80:]) > 0.5)).all()), bool((eager >= careful).all())
    (True, True)
    """

    _skips_unknown_labels = True
    _takes_hierarchy = True

    source_: KernelSource | EstimatorSource | None
    linear_: LinearModel | None

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: Any = "f1",
        n_trees: int | str = "auto",
        inner_folds: int = 5,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.n_trees = n_trees
        self.inner_folds = inner_folds
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _is_linear(self) -> bool:
        return isinstance(self.estimator, str) and self.estimator == "linear"

    def _own_part(self) -> OwnPart | None:
        return OwnPart.LINEAR if self._is_linear else own_part(self.estimator, OwnPart.KERNEL)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        # A cost that cannot be served is refused before the work, on a few made-up chances.
        self._rule(self.cost, Cuts.of(np.full((1, data.Y.shape[1]), 0.5), np.ones(1), data))
        n_trees = usual_trees(data.X) if is_auto(self.n_trees) else self.n_trees
        n_trees = whole("n_trees", n_trees, least=0)
        n_folds = whole("inner_folds", self.inner_folds, least=2)
        source_rng, rng, linear_rng = rng.spawn(3)
        linear, learned = None, np.arange(len(data))
        if self._is_linear or (is_auto(self.estimator) and sparse.issparse(data.X)):
            linear = LinearFit.of(data, n_folds, self.n_jobs, linear_rng)
            learned = learned[:0] if self._is_linear else linear.rows_for_kernel(linear_rng)
        part = data.take(learned) if 0 < len(learned) < len(data) else data
        most = KERNEL_ROWS if len(learned) else max(KERNEL_ROWS, _LINEAR_CELLS // data.Y.shape[1])
        rows = sample_rows(len(part), min(most, _CALIBRATED_CELLS // data.Y.shape[1]), rng)
        if linear is not None and not len(learned):
            self.source_, held_out, Y = None, [], linear.label_sets(linear_rng)
        elif isinstance(base := named_ridge(self.estimator), SharedRidge):
            self.source_, held_out, Y = KernelSource.fit(
                base, part, rows, n_trees=n_trees, n_jobs=self.n_jobs, rng=source_rng
            )
            rows = learned[rows]
        else:
            self.source_, held_out, Y = EstimatorSource.fit(base, data, rows, n_folds, source_rng)
        self.linear_ = None if linear is None else linear.model
        held_out += [] if linear is None else [linear.held_out[rows].astype(float)]
        self.calibration_ = Calibration.fit(held_out, rows, data, rng)
        self.cuts_ = Cuts.of(self.calibration_(held_out), data.weights[rows], data)
        self.label_sets_, index = distinct_rows(Y)
        self.frequencies_ = np.bincount(index, part.weights) / part.weights.sum()
        assert part.positions is not None
        self.training_positions_ = part.positions[: 0 if self.source_ is None else None]

    def _own_prices(self) -> None:
        """Its `cost` concerns the decision alone."""

    def _rule(self, cost: Any, cuts: Cuts) -> Rule:
        return make_rule(checked_cost(cost, self.label_names_), cuts)

    def _blocks(self, X: Matrix) -> Iterator[Distributions]:
        size = int(np.clip(_BLOCK_CELLS // len(self.label_sets_), 16, 1024))
        blocks, sets = list(gen_batches(X.shape[0], size)), LabelSets(self.label_sets_)
        for block in track(blocks, "Predicting", len(blocks)):
            tables, of_sets = Scores([]) if self.source_ is None else self.source_(X[block])
            tables += [] if self.linear_ is None else [linear_scores(self.linear_, X[block])]
            prior = np.broadcast_to(self.frequencies_, (len(tables[0]), len(self.frequencies_)))
            if of_sets is not None:
                prior = _PRIOR_SHARE * prior + (1 - _PRIOR_SHARE) * of_sets
            yield Distributions(self.calibration_(tables), prior, sets)

    def _shared_work(self, X: Matrix) -> _Rows:
        """The priors of very many rows are computed again for the decision, instead of kept."""
        if X.shape[0] * len(self.label_sets_) > _KEPT_CELLS:
            chances = [block.chances for block in self._blocks(X)]
            return _Rows(np.vstack(chances), partial(self._blocks, X))
        blocks = list(self._blocks(X))
        chances = [block.chances for block in blocks]
        return _Rows(np.vstack(chances), partial(track, blocks, "Deciding", len(blocks)))

    @property
    def feature_importances_(self) -> Floats:
        """How much each feature counts, summing to 1. It needs the ridge's `feature_weights`."""
        return importances(getattr(self.source_, "ridge", None))

    def _scores(self, rows: _Rows) -> Floats:
        return 2 * rows.chances - 1

    def _probabilities(self, scores: Floats, rows: _Rows) -> Floats:
        return rows.chances

    def _decide(self, scores: Floats, rows: _Rows) -> Bools:
        rule = self._rule(self.cost, self.cuts_)
        return np.vstack([rule.decide(block) for block in rows.blocks()])

    @learner_docs
    def predict(self, X: Dataset | Matrix, cost: Any = None) -> Ints:
        """Predict each row's label set of least expected cost.

        Parameters
        ----------
        $X
        cost : str, Prices, Cost or function, default=None
            Anything that the option `cost` takes. None is that option.

        Returns
        -------
        int array of shape (N, K)
            0 and 1.
        """
        return MultiLabelLearner.predict(self._for_cost(cost), X)

    def _for_cost(self, cost: Any) -> Self:
        """A copy that shares the fit."""
        return self if cost is None else copy(self).set_params(cost=cost)

    @learner_docs
    def explain(
        self, X: Dataset | Matrix, row: int = 0, *, cost: Any = None, top: int = 3
    ) -> Explanation:
        """Say why one row gets its prediction.

        A training row's push on a label is its weight in the kernel's and the trees' estimates for
        this row, times (its own 0 or 1 − the label's frequency). Only rows with a weight above 0
        are listed. The first call takes about as long as solving the kernel. The linear model's
        part, and the corrections of a low-rank kernel, are in no push.

        Parameters
        ----------
        $X
        row : int, default=0
            The position in X of the row to explain.
        cost : str, Prices, Cost or function, default=None
            As for `predict`.
        top : int, default=3
            How many runner-up sets to give, and how many training rows for each label either way.

        Returns
        -------
        Explanation
        """
        model, features, top = self._for_cost(cost), self._features(X), whole("top", top)
        if whole("row", row, least=0) >= features.shape[0]:
            raise OptionError(f"row is {row}, but there are only {features.shape[0]} rows, from 0")
        x, rule = features[row : row + 1], self._rule(model.cost, self.cuts_)
        (block,) = self._blocks(x)
        chances = self._chances(2 * block.chances - 1, _Rows(block.chances, lambda: [block]))[0]
        chosen = without_orphans(rule.decide(block), self.parent_pairs_)[0]
        names = self.label_names_ or list(range(self.n_labels_))
        Y, pushes = self.label_sets_[:0], np.empty((0, self.n_labels_))
        if isinstance(self.source_, KernelSource):
            labels = self.source_.training_labels()
            Y, centred = labels > 1 - 1e-9, labels - self.frequencies_ @ self.label_sets_
            pushes = np.maximum(self.source_.row_weights(x), 0)[:, None] * centred
        order = np.argsort(-chances, kind="stable")
        return Explanation(
            rule.name,
            label_table(chances, chosen, names),
            set_table(block, chosen, rule, self.parent_pairs_, names, top + 1),
            push_table(pushes, Y, self.training_positions_, order, names, top),
        )


ONE_PASS_METHODS.add(LeastCost.predict)
