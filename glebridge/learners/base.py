"""What every learner shares: taking matrices or a Dataset, and scikit-learn's protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import check_n_jobs, column_names, lined_up
from glebridge._wording import listed
from glebridge.data import Dataset, Header
from glebridge.errors import DataError, OptionError
from glebridge.learners.arguments import (
    Seed,
    checked_features,
    make_rng,
    refuse_ids,
    rows_like,
    take_groups,
    with_categories,
)
from glebridge.learners.cleaning import OwnPart, in_form, prefers_sparse, without_repeats
from glebridge.learners.docs import learner_docs
from glebridge.learners.hierarchy import capped, parent_pairs, without_orphans
from glebridge.learners.text import Vocabulary, with_words
from glebridge.learners.training import TrainingSet, training_set
from glebridge.learners.unknown import whole_rows
from glebridge.learners.wild import Caps, capped_training_rows, within_range
from glebridge.metrics import Prices, bound_cost, get_scorer

_MARGIN = 1e-6


def squeezed(chances: Floats) -> Floats:
    """Bring estimated chances strictly between 0 and 1. Unlike clipping, it keeps their order."""
    inside = np.clip(chances, _MARGIN, 1 - _MARGIN)
    beyond = chances - inside
    return np.asarray(inside + _MARGIN * beyond / (_MARGIN + np.abs(beyond)))


@learner_docs
class MultiLabelLearner(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """The base of every learner, and of your own.

    It takes a Dataset or matrices, checks them, matches new rows to the training columns by name,
    and follows scikit-learn's protocol. A subclass implements two methods, and may replace three
    more. All get checked matrices, with the columns in training order.

    - `_fit(data, rng)` learns from a `TrainingSet`, drawing any random numbers from `rng`.
    - `_scores(X)` returns (N, K) scores, by convention from −1 for absent to 1 for present.
    - `_decide(scores, X)` returns (N, K) booleans. By default: `scores > 0`.
    - `_probabilities(scores, X)`. By default: (scores + 1) / 2, kept within 0 and 1.
    - `_shared_work(X)` is for a decision that needs more than the scores. It runs once for each
      call, and the three methods above get its result in place of X.

    Parameters
    ----------
    $unknown_labels $random_state

    Attributes
    ----------
    header_ : Header or None
        The columns of the Dataset it was fitted on.
    label_names_ : list or None
        From that Dataset, or from y if it is a DataFrame.
    n_labels_ : int
        K.
    n_training_rows_ : int
        The rows used: those with a weight above 0 that `unknown_labels` does not leave out.

    Examples
    --------
    >>> class Frequencies(MultiLabelLearner):
    ...     def _fit(self, data, rng):
    ...         self.shares_ = np.average(data.Y, axis=0, weights=data.weights)
    ...
    ...     def _scores(self, X):
    ...         return np.tile(2 * self.shares_ - 1, (X.shape[0], 1))
    >>> Frequencies().fit([[0.0], [1.0], [2.0]], [[1, 0], [1, 1], [0, 0]]).predict([[5.0]])
    array([[1, 0]])
    """

    # With metadata routing on, it reaches `fit` without the user having to ask.
    __metadata_request__fit: ClassVar = {"groups": True}
    # For a subclass that has none of these among its options.
    unknown_labels: str = "skip"
    random_state: Seed = None
    hierarchy: Any = "auto"
    _skips_unknown_labels: ClassVar[bool] = False  # whether `_fit` heeds `data.known`
    _takes_hierarchy: ClassVar[bool] = False  # in a user's class that name may mean anything
    _wants_few_terms: ClassVar[bool] = False  # of a text, as its time grows with the columns

    header_: Header | None
    parent_pairs_: Ints
    prefers_sparse_: bool | None
    tame_range_: Floats | None
    caps_: Caps | None
    group_column_: str | None  # a feature that gave the groups, and so was left out
    vocabularies_: Sequence[Vocabulary]

    def __init__(self, *, unknown_labels: str = "skip", random_state: Seed = None) -> None:
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    @abstractmethod
    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None: ...

    def _own_part(self) -> OwnPart | None:
        """What it learns with, if that is ours, for which the training rows are cleaned."""
        return None

    def _own_prices(self) -> Prices | None:
        """The prices that stand in for a cost matrix, in a learner that needs one."""
        return None

    def _shared_work(self, X: Matrix) -> Any:
        return X

    @abstractmethod
    def _scores(self, shared: Any, /) -> Floats: ...

    def _decide(self, scores: Floats, shared: Any, /) -> Bools:
        return scores > 0

    def _probabilities(self, scores: Floats, shared: Any, /) -> Floats:
        return squeezed((scores + 1) / 2)

    @learner_docs
    def fit(
        self,
        X: Dataset | Matrix,
        y: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | str | None = None,
    ) -> Self:
        """Learn from a Dataset, or from features and labels.

        Parameters
        ----------
        $training_X $y $sample_weight $groups

        Returns
        -------
        self
        """
        with self._fitting(X, y, sample_weight, groups=groups) as (data, rng):
            self._fit(data, rng)
        return self

    @contextmanager
    def _fitting(
        self,
        X: Dataset | Matrix,
        y: Matrix | None,
        sample_weight: ArrayLike | None,
        counts: Matrix | None = None,
        costs: Matrix | None = None,
        groups: ArrayLike | str | None = None,
    ) -> Iterator[tuple[TrainingSet, np.random.Generator]]:
        """Yield what `_fit` takes. The learner counts as fitted once the block has ended well."""
        self.__dict__.pop("n_labels_", None)  # a failed refit must not leave a mix of two models
        header, self.vocabularies_, self.group_column_ = None, [], None
        refuse_ids(X)
        X = with_categories(X, y)
        if isinstance(X, Dataset):
            X, groups = self._without_group_column(X, groups)
            header = X.header
            self.vocabularies_ = [
                Vocabulary.fit(X, column, self._wants_few_terms) for column in header.text_features
            ]
            X = with_words(X, self.vocabularies_)
            y = X.Y if y is None else y
            sample_weight = X.weights if sample_weight is None else sample_weight
            if counts is None and costs is None:
                counts, costs = X.counts, X.costs
        if counts is None and costs is None:
            costs = self._own_prices()
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; "
                "give the labels, or a Dataset"
            )
        check_n_jobs(getattr(self, "n_jobs", None))
        names = column_names(y) if header is None else header.label_names
        y, counts, costs = (lined_up(table, names) for table in (y, counts, costs))
        data = training_set(
            checked_features(self, X, reset=True),
            y,
            sample_weight=sample_weight,
            header=X.header if isinstance(X, Dataset) else None,
            counts=counts,
            costs=costs,
            unknown_labels=self.unknown_labels,
            label_names=names,
            groups=groups,
        )
        self.header_, self.label_names_ = header, names
        self.n_training_rows_ = len(data)
        is_ours = self._takes_hierarchy or self.hierarchy is False
        self.parent_pairs_ = parent_pairs(self.hierarchy if is_ours else "auto", data)
        data, rng = self._cleaned(data), make_rng(self.random_state)
        yield data if self._skips_unknown_labels else whole_rows(data, rng), rng
        self.n_labels_ = data.Y.shape[1]

    def _without_group_column(self, data: Dataset, groups: Any) -> tuple[Dataset, Any]:
        """If `groups` names a column, its values take its place, and it is no feature any more."""
        self.group_column_ = None
        if not isinstance(groups, str):
            return data, groups
        rest, numbers = take_groups(data, groups)
        if groups in data.text:
            return data, numbers
        self.group_column_ = groups
        return rest, numbers

    def _like_training_rows(self, data: Dataset) -> Dataset:
        assert self.header_ is not None
        if self.group_column_ is not None and self.group_column_ in data.feature_names:
            data = data.without([self.group_column_])
        return with_words(data.aligned_to(self.header_), self.vocabularies_)

    def _cleaned(self, data: TrainingSet) -> TrainingSet:
        """Other estimators get the rows as they are, so that they give what they would alone."""
        part = self._own_part()
        self.prefers_sparse_ = self.tame_range_ = self.caps_ = None
        if part is None:
            return data
        self.prefers_sparse_ = prefers_sparse(data.X)
        data = replace(data, X=in_form(data.X, self.prefers_sparse_))
        if part is OwnPart.KERNEL:
            data = without_repeats(data)
        X, self.tame_range_, self.caps_ = capped_training_rows(data.X, data.positions, data.header)
        return replace(data, X=X)

    @learner_docs
    def predict(self, X: Dataset | Matrix) -> Ints:
        """Predict each row's labels.

        Parameters
        ----------
        $X

        Returns
        -------
        int array of shape (N, K)
            0 and 1, ready for `Dataset.with_labels`.
        """
        return self._one_pass(X)[0]

    @learner_docs
    def decision_function(self, X: Dataset | Matrix) -> Floats:
        """Score each row's labels, for ranking them.

        Parameters
        ----------
        $X

        Returns
        -------
        float array of shape (N, K)
            Higher is likelier. The class says what the scale is.
        """
        return self._scores_in_order_of(X, self._scored(X)[0])

    @learner_docs
    def predict_proba(self, X: Dataset | Matrix) -> Floats:
        """Give each label a confidence from 0 to 1.

        Parameters
        ----------
        $X

        Returns
        -------
        float array of shape (N, K)
            The class says whether they are calibrated probabilities. Cutting them at ½ need not
            give `predict`.
        """
        return self._in_order_of(X, self._chances(*self._scored(X)))

    @learner_docs
    def score(
        self, X: Dataset | Matrix, y: Matrix | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of rows predicted exactly, as for every scikit-learn classifier.

        Parameters
        ----------
        $X $y $sample_weight

        Returns
        -------
        float
            From 0 to 1. Only known labels count, or, unless `unknown_labels` is "skip", only the
            rows that have no unknown one.
        """
        unknown = "skip" if self.unknown_labels == "skip" else "drop"
        return 1 + get_scorer("subset_loss", unknown_labels=unknown)(
            self, X, y, sample_weight=sample_weight
        )

    def _features(self, X: Dataset | Matrix) -> Matrix:
        """The checked features, in the training columns' order."""
        check_is_fitted(self)
        if self.header_ is not None and not isinstance(X, Dataset):
            X = rows_like(X, self.header_)
        if isinstance(X, Dataset) and self.header_ is not None:
            X = self._like_training_rows(X)
        elif isinstance(X, Dataset) and hasattr(self, "feature_names_in_"):
            features = X.X.toarray() if X.is_sparse else X.X  # it was fitted on a dense frame
            X = lined_up(pd.DataFrame(features, columns=X.encoded_names), self.feature_names_in_)
        elif self.header_ is not None and column_names(X) is not None:
            X = lined_up(X, self.header_.encoded_names)
            if column_names(X) == self.header_.encoded_names:
                X = X.to_numpy()
        header = X.header if isinstance(X, Dataset) else None
        X = checked_features(self, X, reset=False)
        X = X if self.prefers_sparse_ is None else in_form(X, self.prefers_sparse_)
        return within_range(X, self.tame_range_, self.caps_, header)

    def _scored(self, X: Dataset | Matrix) -> tuple[Floats, Any]:
        """The one pass over the rows: their scores, and the work that those came from."""
        shared = self._shared_work(self._features(X))
        return capped(self._scores(shared), self.parent_pairs_), shared

    def _chances(self, scores: Floats, shared: Any) -> Floats:
        chances = self._probabilities(scores, shared)
        return capped(chances, self.parent_pairs_).clip(0) if len(self.parent_pairs_) else chances

    def _one_pass(self, X: Dataset | Matrix) -> tuple[Ints, Floats, Callable[[], Floats]]:
        """The predictions, the scores, and a call that gives `predict_proba` from the same work."""
        scores, shared = self._scored(X)
        chosen = without_orphans(self._decide(scores, shared), self.parent_pairs_)

        def probabilities() -> Floats:
            if type(self).predict_proba is not MultiLabelLearner.predict_proba:
                return self.predict_proba(X)
            return self._in_order_of(X, self._chances(scores.copy(), shared))

        predictions = self._in_order_of(X, chosen).astype(int)
        return predictions, self._scores_in_order_of(X, scores), probabilities

    def _in_order_of(
        self, X: Dataset | Matrix, result: Any, unseen: Any = 0
    ) -> np.ndarray[Any, Any]:
        """The result for a Dataset's own labels. One that training never saw gets `unseen`."""
        if isinstance(X, Dataset) and self.label_names_ is not None:
            position = {name: j for j, name in enumerate(self.label_names_)}
            if len(X.label_names) == len(position) and (lacked := position.keys() - X.label_names):
                raise DataError(
                    f"{X.source or X.name} has as many labels as the training data, but lacks "
                    f"{listed(sorted(lacked))}, so the columns would not match; read it with "
                    "like=train, or use aligned_to(train)"
                )
            if position.keys() < set(X.label_names):
                result = np.column_stack([result, np.broadcast_to(unseen, len(result))])
            if position.keys() <= set(X.label_names):
                result = result[:, [position.get(name, -1) for name in X.label_names]]
        return np.ascontiguousarray(result)

    def _scores_in_order_of(self, X: Dataset | Matrix, scores: Floats) -> Floats:
        return self._in_order_of(X, scores, np.minimum(scores.min(axis=1) - 1, -1))

    @property
    def classes_(self) -> Ints:
        """The label indices, as for `OneVsRestClassifier`.

        scikit-learn's scorers would take up to two indices for a binary problem and keep one
        column of the scores, so those get the multi-output form: each label's two classes.
        """
        if self.n_labels_ > 2:
            return np.arange(self.n_labels_)
        return np.tile([0, 1], (self.n_labels_, 1))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_labels_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


# A learner of ours whose `predict` only adds an optional argument adds it here.
ONE_PASS_METHODS: set[object] = {MultiLabelLearner.predict, MultiLabelLearner.decision_function}


def scores_as_it_predicts(model: Any) -> bool:
    """False for another library's estimator, and for a subclass that replaces either method."""
    methods = (getattr(type(model), name, None) for name in ("predict", "decision_function"))
    return isinstance(model, MultiLabelLearner) and ONE_PASS_METHODS.issuperset(methods)


@learner_docs
def predict_with_scores(model: Any, X: Dataset | Matrix) -> tuple[Ints, Floats]:
    """Predict and score, in one pass over the rows where the learner allows it.

    Parameters
    ----------
    model : fitted estimator
        One that has `predict` and `decision_function`.
    $X

    Returns
    -------
    predictions, scores : arrays of shape (N, K)
        What those two methods return.
    """
    if scores_as_it_predicts(model):
        return MultiLabelLearner._one_pass(model, X)[:2]
    return model.predict(X), model.decision_function(X)


class TakesCosts(MultiLabelLearner):
    """The base of learners whose `fit` also takes tag counts or costs."""

    __metadata_request__fit: ClassVar = {"counts": True, "costs": True, "groups": True}
    cost: Prices | str | None = None  # for a subclass without that option

    def _own_prices(self) -> Prices | None:
        if self.cost is None:
            return None
        if not isinstance(prices := bound_cost(self.cost, None), Prices):
            raise OptionError(
                f"{type(self).__name__} weighs single labels, so its cost must be Prices, such as "
                f"prices:miss=5,false_alarm=1; got {self.cost!r}. CLEMS takes any cost"
            )
        return prices

    @learner_docs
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
        """Learn from a Dataset, or from features and labels, with either tag counts or costs.

        Parameters
        ----------
        $training_X $y $sample_weight
        counts : array of shape (N, K), default=None
            How many people gave each tag. None takes the Dataset's, unless there are `costs`.
        costs : array of shape (N, K) or Prices, default=None
            The cost of getting each label of each row wrong. None takes the Dataset's, unless
            there are `counts`.
        $groups

        Returns
        -------
        self
        """
        with self._fitting(X, y, sample_weight, counts, costs, groups) as (data, rng):
            self._fit(data, rng)
        return self
