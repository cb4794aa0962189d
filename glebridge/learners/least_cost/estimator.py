"""LeastCost: one fit, and the label set of least expected cost for any cost."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing, gen_batches, indexable
from sklearn.utils.validation import check_is_fitted

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import is_auto, number, whole
from glebridge._wording import nearest_hint
from glebridge.data import Dataset
from glebridge.errors import DataError, Notice, OptionError
from glebridge.learners.arguments import Seed, rows_like
from glebridge.learners.base import ONE_PASS_METHODS, MultiLabelLearner, TakesCosts
from glebridge.learners.calibration import Calibration, without_own_say
from glebridge.learners.cleaning import OwnPart, with_copies_together
from glebridge.learners.docs import learner_docs
from glebridge.learners.hierarchy import Hierarchy, capped, without_orphans
from glebridge.learners.kernels.ridge import SharedRidge, importances, named_ridge
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.least_cost.blend import (
    KERNEL_ROWS,
    LinearFit,
    held_out_from_sample,
    linear_scores,
    usual_trees,
)
from glebridge.learners.least_cost.distribution import Distributions, LabelSets
from glebridge.learners.least_cost.explanation import (
    Explanation,
    feature_table,
    label_table,
    push_table,
    set_table,
)
from glebridge.learners.least_cost.features import linear_likeness, readable, without_each
from glebridge.learners.least_cost.held_out import HeldOutRows, row_names, with_names
from glebridge.learners.least_cost.promises import Evidence, Promise, unseen_tags
from glebridge.learners.least_cost.rules import Cuts, Rule, checked_cost, make_rule, rule_of_cuts
from glebridge.learners.least_cost.sources import EstimatorSource, KernelSource, Scores
from glebridge.learners.least_cost.suggesting import uncertainty, varied_batch
from glebridge.learners.linear.inputs import LinearInputs
from glebridge.learners.linear.model import LinearModel
from glebridge.learners.members import own_part
from glebridge.learners.training import TrainingSet, sample_rows
from glebridge.metrics import Prices
from glebridge.progress import track

_BLOCK_CELLS = 2**22  # the most weights of label sets that are worked on at once
_KEPT_CELLS = 2**26
_CALIBRATED_CELLS = 2**25  # in each table of held-out scores
_LINEAR_CELLS = 2**20  # a linear model of few labels is calibrated on more rows: so many scores
_HELD_OUT_CELLS = 2**27  # the most outputs for label sets, where a kernel holds out every row
_PRIOR_SHARE = 0.15  # of the label sets' frequencies, beside the kernel's estimate for the row


class _Rows(NamedTuple):
    """The chances of some rows, and a way to get their distributions in blocks."""

    chances: Floats
    blocks: Callable[[], Iterable[Distributions]]


def _part(table: Any, rows: Bools) -> Any:
    """Some rows of any argument of `fit`."""
    if table is None or isinstance(table, str | Prices):
        return table
    chosen = np.flatnonzero(rows)
    return (
        table[chosen] if isinstance(table, Dataset) else _safe_indexing(*indexable(table), chosen)
    )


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
        costs there are also "annotation_f", "retrieval_f" and "mean_cost". A promise such as
        "recall:0.9,confidence=0.95,per_label=true" stands for those arguments of `predict`.
    n_trees : "auto" or int, default="auto"
        The extra trees beside the ridge. "auto" is from 50 to 500, the most for a few hundred rows,
        and none for over 10,000 sparse features.
    inner_folds : int, default=5
        The folds in which the scores of the linear model, or of your own estimator, are held out.
    set_aside : float, default=0.0
        The share of the rows, or of their groups, that is not learned from and serves only for
        promises. Their guarantee is then strict. With 0, all rows serve for both.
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
    training_positions_: Ints
    evidence_: Evidence | None
    held_out_: HeldOutRows | None  # only where a kernel holds the rows anyway
    _unsaved: HeldOutRows | None = None  # elsewhere

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: Any = "f1",
        n_trees: int | str = "auto",
        inner_folds: int = 5,
        set_aside: float = 0.0,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.n_trees = n_trees
        self.inner_folds = inner_folds
        self.set_aside = set_aside
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _is_linear(self) -> bool:
        return isinstance(self.estimator, str) and self.estimator == "linear"

    def _own_part(self) -> OwnPart | None:
        return OwnPart.LINEAR if self._is_linear else own_part(self.estimator, OwnPart.KERNEL)

    def _cleaned(self, data: TrainingSet) -> TrainingSet:
        return super()._cleaned(with_copies_together(data))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_unsaved"}

    def fit(
        self,
        X: Dataset | Matrix,
        y: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        counts: Matrix | None = None,
        costs: Matrix | Prices | None = None,
        groups: ArrayLike | str | None = None,
    ) -> Self:
        given, share = (X, y, sample_weight, counts, costs, groups), self.set_aside
        if number("set_aside", share, least=0) >= 1:
            raise OptionError(f"set_aside is a share below 1, such as 0.3; got {share!r}")
        with self._fitting(*given) as (data, rng):
            n_rows = X.shape[0] if hasattr(X, "shape") else len(indexable(X)[0])
            leak = data.leak
            if share:
                rows = HeldOutRows.of(data, np.zeros(data.Y.shape), data.weights)
                rows = rows.as_given(data, n_rows)
                unseen = rows.in_random_groups(share, rng)
            else:
                rows = self._fit(data, rng).as_given(data, n_rows)
                unseen = np.zeros(n_rows, dtype=bool)
        if share:  # anew, so that not even the vocabulary comes from the rows set aside
            with self._fitting(*(_part(each, ~unseen) for each in given)) as (data, rng):
                learned = self._fit(data, rng).as_given(data, (~unseen).sum())
            rows.chances[~unseen], rows.weights[~unseen] = learned.chances, 0
            self.training_positions_ = np.flatnonzero(~unseen)[self.training_positions_]
        if (unseen := unseen | (rows.groups < 0)).any():
            rows.chances[unseen] = self._chances(*self._scored(_part(X, unseen)))
        self.evidence_ = replace(self._evidence_of(rows, ~unseen), leak=leak)
        self.held_out_ = replace(rows, names=row_names(X))
        self.__dict__.pop("_unsaved", None)
        if not isinstance(self.source_, KernelSource):
            self._unsaved, self.held_out_ = self.held_out_, None
        self._rule(self.cost)  # says now if a promise cannot be kept
        return self

    fit.__doc__ = TakesCosts.fit.__doc__

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> HeldOutRows:  # type: ignore[override]
        # A cost that cannot be served is refused before the work, on a few made-up chances.
        if Promise.parse(self.cost) is None:
            cuts = Cuts.of(np.full((1, data.Y.shape[1]), 0.5), np.ones(1), data)
            make_rule(checked_cost(self.cost, self.label_names_), cuts)
        n_trees = usual_trees(data.X) if is_auto(self.n_trees) else self.n_trees
        n_trees = whole("n_trees", n_trees, least=0)
        n_folds = whole("inner_folds", self.inner_folds, least=2)
        source_rng, rng, linear_rng = rng.spawn(3)
        learned: Ints = np.arange(len(data))
        held_out: list[Floats]
        linear = None
        if self._is_linear or (is_auto(self.estimator) and sparse.issparse(data.X)):
            linear = LinearFit.of(data, n_folds, self.n_jobs, linear_rng)
            learned = learned[:0] if self._is_linear else linear.rows_for_kernel(linear_rng)
        part = data.take(learned) if 0 < len(learned) < len(data) else data
        most = KERNEL_ROWS if len(learned) else max(KERNEL_ROWS, _LINEAR_CELLS // data.Y.shape[1])
        if linear is None and len(data) > most:
            n_outputs = len(distinct_rows(data.Y)[0]) + data.Y.shape[1]
            most = len(data) if len(data) * n_outputs <= _HELD_OUT_CELLS else most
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
        own = self.calibration_(held_out)
        self.cuts_ = Cuts.of(own, data.weights[rows], data)
        self.label_sets_, index = distinct_rows(Y)
        self.frequencies_ = np.bincount(index, part.weights) / part.weights.sum()
        assert part.positions is not None
        self.training_positions_ = part.positions[: 0 if self.source_ is None else None]
        chances = np.empty(data.Y.shape, np.float32)
        if len(rows) < len(data):  # the others get the linear model's chances, and promise nothing
            fit = partial(LinearFit.of, n_folds=n_folds, n_jobs=self.n_jobs, rng=linear_rng)
            scores = held_out_from_sample(data, rows, fit) if linear is None else linear.held_out
            calibration = Calibration.fit([scores[rows]], rows, data, rng)
            for block in gen_batches(len(data), len(rows)):
                chances[block] = calibration([scores[block].astype(float)])
        weights = np.zeros(len(data))
        weights[rows] = data.weights[rows] / data.weights.mean()
        found = HeldOutRows.of(data, chances, weights)
        for some in gen_batches(data.Y.shape[1], max(1, _BLOCK_CELLS // len(rows))):
            labels = data.Y[rows, some], weights[rows, None] * found.known[rows, some]
            chances[rows, some] = without_own_say(own[:, some], *labels, data.row_groups[rows])
        return replace(found, chances=capped(chances, self.parent_pairs_).clip(0))

    def _evidence_of(self, rows: HeldOutRows, is_learned: Bools) -> Evidence:
        """If the labels are the tags that occurred, new rows bring some that are never caught."""
        weights = rows.weights * rows.Y.any(axis=1)
        has_tags = self.header_ is not None and "labels" in self.header_.read_notes.undeclared
        if not (has_tags and weights.any()):
            return rows.evidence()
        lost = unseen_tags(rows.Y, rows.groups, is_learned)
        share = np.average(lost.sum(axis=1) / rows.Y.sum(axis=1).clip(1), weights=weights)
        return replace(replace(rows, chances=rows.chances * ~lost).evidence(), lost=float(share))

    def _own_prices(self) -> None:
        """Its `cost` concerns the decision alone."""

    @property
    def _labels(self) -> list[Any]:
        return self.label_names_ or list(range(self.n_labels_))

    def _label_position(self, label: Any) -> int:
        if label not in self._labels:
            hint = nearest_hint(str(label), map(str, self._labels))
            raise OptionError(f"the model has no label {label!r}{hint}")
        return self._labels.index(label)

    def _evidence(self) -> Evidence:
        check_is_fitted(self)
        if self.evidence_ is None:
            raise DataError("this model was stored before held-out chances were kept; fit it again")
        return self.evidence_

    def _held_out(self) -> HeldOutRows:
        self._evidence()
        if (rows := self.held_out_ or self._unsaved) is None:
            raise DataError(
                "a file or copy of a model without a kernel keeps nothing about single training "
                "rows; fit it again to ask about them"
            )
        return rows

    def _rule(self, cost: Any) -> Rule:
        if (promise := Promise.parse(cost)) is None:
            return make_rule(checked_cost(cost, self.label_names_), self.cuts_)
        cuts = self._evidence().cuts(promise, self.parent_pairs_, self._labels)
        return rule_of_cuts(str(promise), cuts, self.parent_pairs_)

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
        rule = self._rule(self.cost)
        return np.vstack([rule.decide(block) for block in rows.blocks()])

    @learner_docs
    def predict(
        self,
        X: Dataset | Matrix,
        cost: Any = None,
        *,
        recall: float | None = None,
        precision: float | None = None,
        confidence: float | None = None,
        per_label: bool = False,
    ) -> Ints:
        """Predict each row's label set of least expected cost, or keep a promise.

        A promise is about new rows that are drawn like the training rows. It rests on their
        held-out chances, and is strict only with the option `set_aside`.

        Parameters
        ----------
        $X
        cost : str, Prices, Cost or function, default=None
            Anything that the option `cost` takes. None is that option.
        recall : float, default=None
            The share of a row's true labels to catch, on average over the rows that have any.
        precision : float, default=None
            The share of all predicted labels that is to be true.
        confidence : float, default=None
            The chance that the promise is kept. With None it is kept on average over training
            sets, so about half of all models fall a little short.
        per_label : bool, default=False
            Whether to promise it for each label. A warning names those with too few rows for it,
            which are predicted always (for a recall) or never (for a precision).

        Returns
        -------
        int array of shape (N, K)
            0 and 1.
        """
        if sum(each is not None for each in (cost, recall, precision)) > 1:
            raise OptionError("give only one of cost, recall and precision")
        if recall is not None:
            cost = str(Promise("recall", recall, confidence, per_label))
        elif precision is not None:
            cost = str(Promise("precision", precision, confidence, per_label))
        elif confidence is not None or per_label:
            raise OptionError("confidence and per_label need a recall or a precision")
        return MultiLabelLearner.predict(self._for_cost(cost), X)

    @property
    def held_out_proba_(self) -> Floats:
        """Each training row's chances from a model that did not learn from it, (N, K).

        The rows are in the order in which `fit` was given them. A row is held out together with
        its group, and with the rows that have the same features.
        """
        return self._held_out().chances.astype(float).clip(1e-9, 1 - 1e-9)

    def audit(self, n: int | None = None) -> pd.DataFrame:
        """List the training labels that the held-out chances doubt, the most doubtful first.

        Parameters
        ----------
        n : int, default=None
            How many to list. None lists all whose given value is less likely than the other.

        Returns
        -------
        DataFrame
            The `row`, as its position from 0 in the data that `fit` was given; the `label`; its
            `given` 0 or 1; the `chance` that it is 1; and the row's `id` and the start of its
            `text`, if it has those.
        """
        return self._held_out().doubtful(n if n is None else whole("n", n), self._labels)

    @learner_docs
    def suggest(self, X: Dataset | Matrix, n: int = 100) -> Ints:
        """Choose the rows most worth labelling: uncertain, above all of rare labels, and varied.

        Parameters
        ----------
        $X
        n : int, default=100
            How many to choose, or all if there are fewer.

        Returns
        -------
        int array of shape (n,)
            Their positions in X, the best first.
        """
        n, features = whole("n", n), self._features(X)
        chances = np.vstack([block.chances for block in self._blocks(features)])
        worth = uncertainty(capped(chances, self.parent_pairs_), self.calibration_.frequencies)
        pool = TrainingSet(features, chances > 0.5, np.ones(len(chances)))
        return varied_batch(worth, LinearInputs.fit(pool, "auto")(features), n)

    def top_features(self, label: Any, n: int | None = 10) -> pd.Series:
        """The features or words that speak most for a label.

        Parameters
        ----------
        label : str or int
            Its name, or its position if the labels have no names.
        n : int, default=10
            How many to give. None gives all, with those that speak against it at the end.

        Returns
        -------
        Series
            Weights on the scaled features, the highest first. They are the linear model's or,
            without one, those of the linear function that is closest to the kernel's chances.
            A word's includes those of its parts, and is named `column:word` if the model has
            other columns.
        """
        check_is_fitted(self)
        column = self._label_position(label)
        if self.linear_ is not None:
            emphasis = self.linear_.inputs.emphasis
            weights = self.linear_.weights[:, column] * (1.0 if emphasis is None else emphasis)
        elif isinstance(self.source_, KernelSource):
            chances = self._held_out().chances[self.training_positions_, column]
            weights = linear_likeness(self.source_.ridge.X, chances)
        else:
            raise OptionError(
                "top_features cannot see into your own estimator; "
                + Notice.naming("use explain, or {method.estimator='linear'}")
            )
        found = readable(weights, self._feature_names, self.vocabularies_).rename(label)
        return found.sort_values(ascending=False, kind="stable").iloc[: n and whole("n", n)]

    @property
    def _feature_names(self) -> list[Any]:
        """Those before the terms of any text."""
        if self.header_ is not None:
            return self.header_.encoded_names
        return list(getattr(self, "feature_names_in_", range(self.n_features_in_)))

    def _for_cost(self, cost: Any) -> Self:
        """A copy that shares the fit."""
        return self if cost is None else copy(self).set_params(cost=cost)

    @learner_docs
    def explain(
        self,
        X: Dataset | Matrix,
        row: int = 0,
        *,
        label: Any = None,
        cost: Any = None,
        top: int = 3,
    ) -> Explanation:
        """Say why one row gets its prediction.

        A word's or a feature's push on a label is how much lower the label's chance is without the
        word, or with the feature's usual value. A training row's push is its weight in the
        kernel's and the trees' estimates for this row, times (its own 0 or 1 − the label's
        frequency); the linear model and the corrections of a low-rank kernel have no part in it.
        Only rows with a weight above 0 are listed. The first call takes about as long as solving
        the kernel.

        Parameters
        ----------
        $X
        row : int, default=0
            The position in X of the row to explain.
        label : str or int, default=None
            The one label to give reasons for, predicted or not. None is all of them.
        cost : str, Prices, Cost or function, default=None
            As for `predict`.
        top : int, default=3
            How many runner-up sets to give, and how many reasons for each label either way.

        Returns
        -------
        Explanation
        """
        model, features, top = self._for_cost(cost), self._features(X), whole("top", top)
        if whole("row", row, least=0) >= features.shape[0]:
            raise OptionError(f"row is {row}, but there are only {features.shape[0]} rows, from 0")
        x, rule = features[row : row + 1], self._rule(model.cost)
        (block,) = self._blocks(x)
        chances = self._chances(2 * block.chances - 1, _Rows(block.chances, lambda: [block]))[0]
        chosen = without_orphans(rule.decide(block), self.parent_pairs_)[0]
        names, Y, pushes = self._labels, self.label_sets_[:0], np.empty((0, self.n_labels_))
        if isinstance(self.source_, KernelSource):
            labels = self.source_.training_labels()
            Y, centred = labels > 1 - 1e-9, labels - self.frequencies_ @ self.label_sets_
            pushes = np.maximum(self.source_.row_weights(x), 0)[:, None] * centred
        order = np.argsort(-chances, kind="stable")
        order = order if label is None else np.array([self._label_position(label)])
        training_rows = push_table(pushes, Y, self.training_positions_, order, names, top)
        texts = None
        if self.header_ is not None and self.vocabularies_:
            texts = (X if isinstance(X, Dataset) else rows_like(X, self.header_))[[row]]
            texts = replace(
                texts, header=replace(texts.header, text_features=self.header_.text_features)
            )
        causes: list[Any] = []
        without: list[Floats] = [np.empty((0, self.n_labels_))]
        lacking = without_each(x, self._feature_names, texts, self.vocabularies_, self.linear_)
        for some, rows in lacking:
            shared = self._shared_work(self._features(rows) if isinstance(rows, Dataset) else rows)
            without.append(self._chances(self._scores(shared), shared))
            causes += some
        return Explanation(
            rule.name,
            label_table(chances, chosen, names),
            set_table(block, chosen, rule, self.parent_pairs_, names, top + 1),
            with_names(training_rows, self.held_out_.names if self.held_out_ else {}),
            feature_table(chances - np.vstack(without), causes, order, names, top),
            label,
        )


ONE_PASS_METHODS.add(LeastCost.predict)
