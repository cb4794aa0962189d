"""What the MEKA and MULAN estimators share: fitting, scores, and the choice of a threshold."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.data import Dataset, Header
from glebridge.errors import OptionError
from glebridge.java.estimator import JavaEstimator, JavaModel, java_seed
from glebridge.java.instances import Columns, unused_names
from glebridge.java.jvm import in_java, require, versions
from glebridge.java.parts import takes_weights
from glebridge.java.runtime import JavaError
from glebridge.learners import (
    MultiLabelLearner,
    Seed,
    TrainingSet,
    learner_docs,
    make_rng,
    split_folds,
    weighted_rows,
)

_RULES = ("auto", "PCut1", "PCutL")
_CALIBRATION_ROWS = 2000
_GLANCE_CELLS = 384  # enough to see that a method's scores are its 0/1 decisions
_FOLDS = 3
_EVEN = 0.5


class Output(NamedTuple):
    scores: Floats
    decisions: Bools | None = None  # the method's own, if it makes any


class JavaMultiLabel(JavaEstimator, MultiLabelLearner):
    _wants_few_terms = True
    threshold_: Floats | None

    def __init__(
        self,
        name: str,
        options: str = "",
        *,
        threshold: float | str = "auto",
        unknown_labels: str = "skip",
        random_state: Seed = None,
    ) -> None:
        self.name = name
        self.options = options
        self.threshold = threshold
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    @property
    def _cuts_rows_together(self) -> bool:
        """Whether a row's prediction depends on the others, which unfits it for an ensemble."""
        return _checked_rule(self.threshold) in ("PCut1", "PCutL")

    @abstractmethod
    def _make(self, seed: int | None, n_labels: int) -> Any:
        """The unfitted Java learner."""

    @abstractmethod
    def _build(self, learner: Any, data: TrainingSet, labels: Columns) -> Any:
        """Fit the learner to data whose X is decoded, and return the template of its rows."""

    @abstractmethod
    def _predict(self, model: JavaModel, features: Matrix, *, alone: bool) -> Output: ...

    def _inspect(self, learner: Any) -> None:
        """Take note of the unfitted learner, on the caller's thread."""

    def _full_scores(self, model: JavaModel, n_labels: int) -> Floats:
        """The score that stands for certainty, for each label."""
        return np.ones(n_labels)

    def _cuts_evenly(self, model: JavaModel) -> bool:
        """Whether the method's own decision is a score of 0.5 or more."""
        return False

    @learner_docs
    def fit(
        self,
        X: Dataset | Matrix,
        y: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | str | None = None,
        header: Header | None = None,
    ) -> Self:
        """Learn from a Dataset, or from features and labels.

        Parameters
        ----------
        $training_X $y $sample_weight $groups
        header : Header, default=None
            Says which features of a matrix X are nominal; its labels need not be those of y.

        Returns
        -------
        self
        """
        self._feature_header = header
        try:
            return super().fit(X, y, sample_weight, groups=groups)
        finally:
            del self._feature_header

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self.__dict__.pop("_models", None)
        self._rule = _checked_rule(self.threshold)
        self._columns = Columns.of(data.header or self._feature_header, data.X.shape[1])
        data = replace(data, X=self._columns.decode(data.X))
        n_labels = data.Y.shape[1]
        require(self._library)
        make = partial(self._make, java_seed(self.random_state), n_labels)
        unfitted = in_java(make, f"making {self.name}")
        self._inspect(unfitted)
        if not takes_weights(unfitted):
            rows = weighted_rows(data.weights)
            data = replace(
                data.take(rows), weights=np.ones(len(rows)), groups=data.row_groups[rows]
            )
        names = data.header.label_names if data.header else [f"y{j}" for j in range(n_labels)]
        labels = Columns(tuple(unused_names(names, self._columns)), (("0", "1"),) * n_labels)

        def fit(rows: TrainingSet) -> JavaModel:
            learner = make()
            template = self._build(learner, rows, labels)
            return JavaModel(self._library, learner, template, versions(self._library))

        def fitted(rows: TrainingSet) -> JavaModel:
            return in_java(partial(fit, rows), f"fitting {self.name}")

        model = fitted(data)
        self._scale = self._full_scores(model, n_labels)
        self._label_counts, self._n_rows = data.Y.sum(axis=0), len(data)
        # A model that cannot predict fails here, not after it has been stored.
        decides = self._output(model, data.X[:1]).decisions is not None
        if self._rule == "auto":
            self.threshold_ = None if decides else self._calibrated(model, data, fitted)
        else:
            self.threshold_ = None if self._rule in _RULES else np.full(n_labels, self._rule)
        self._models = [model]

    def _calibrated(
        self, model: JavaModel, data: TrainingSet, fitted: Callable[[TrainingSet], JavaModel]
    ) -> Floats:
        if self._cuts_evenly(model):
            return self._scale / 2
        # Without a random_state Java's seeds are fixed, and so is this one.
        rng = make_rng(0 if self.random_state is None else self.random_state)
        seen = data.take(rng.permutation(len(data))[:_CALIBRATION_ROWS])
        glance = max(8, _GLANCE_CELLS // data.Y.shape[1])
        scores = self._output(model, seen.X[:glance]).scores
        if (self._scale == 1).all() and np.isin(scores, (0, 1)).all():
            return self._scale / 2
        if len(seen) > glance:
            scores = np.vstack([scores, self._output(model, seen.X[glance:]).scores])
        shares = scores / self._scale
        if len(data) >= 10 * _FOLDS and _is_memorised(shares, seen.Y):
            shares, seen = np.empty(data.Y.shape), data
            for train, test in split_folds(data.row_groups, _FOLDS, rng):
                other = fitted(data.take(train))
                scale = self._full_scores(other, data.Y.shape[1])
                shares[test] = self._output(other, data.X[test]).scores / scale
        return self._scale * _matching_cut(shares, seen.Y, seen.weights)

    def _output(self, model: JavaModel, features: Matrix) -> Output:
        job = partial(self._predict, model, features, alone=self._rule == "auto")
        output = model.use(job, f"predicting with {self.name}")
        if not np.isfinite(output.scores).all():
            raise JavaError(
                f"{self.name} gave scores that are not numbers. If the data has missing values, "
                "this method cannot handle them: fill them in first, with SimpleImputer for example"
            )
        return output

    def _shared_work(self, X: Matrix) -> Output:
        return self._output(self._models[0], self._columns.decode(X))

    def _scores(self, output: Output) -> Floats:
        return output.scores

    def _probabilities(self, scores: Floats, output: Output) -> Floats:
        return np.clip(output.scores / self._scale, 0, 1)

    def _decide(self, scores: Floats, output: Output) -> Bools:
        scores = output.scores  # as Java gave them: a parent's may be on another scale
        if self.threshold_ is not None:
            return scores >= self.threshold_
        if self._rule == "PCut1":
            return scores >= proportional_cut(scores, self._label_counts.sum() / self._n_rows)
        if self._rule == "PCutL":
            pairs = zip(scores.T[:, :, None], self._label_counts / self._n_rows, strict=True)
            return scores >= np.array([proportional_cut(*pair) for pair in pairs])
        assert output.decisions is not None
        return output.decisions


def _checked_rule(threshold: Any) -> float | str:
    if isinstance(threshold, str):
        for rule in _RULES:
            if threshold.lower() == rule.lower():
                return rule
    elif isinstance(threshold, Real) and not isinstance(threshold, bool) and isfinite(threshold):
        return float(threshold)
    raise OptionError(f"threshold must be 'auto', 'PCut1', 'PCutL' or a number; got {threshold!r}")


def _matching_cut(scores: Floats, Y: Bools, weights: Floats) -> float:
    """The cut nearest to 0.5 that predicts about as many labels for these rows as they have.

    "About" is within the square root of their number, the noise of a count. So the cut leaves 0.5
    only as far as the rows give reason to, and stays there for scores of 0 and 1.

    >>> _matching_cut(np.array([[0.3, 0.1]] * 4), np.array([[True, False]] * 4), np.ones(4))
    0.2
    """
    cells = np.repeat(weights / weights.mean(), scores.shape[1])
    wanted = cells @ Y.ravel()
    levels, level_of = np.unique(scores.ravel(), return_inverse=True)
    # A score of 0 is never a prediction, and a score of 1 always is.
    between = (levels[:-1] + levels[1:]) / 2
    cuts = np.append(between[(between > 0) & (between <= 1)], _EVEN)
    at_least = np.append(np.bincount(level_of, cells)[::-1].cumsum()[::-1], 0)
    miss = np.abs(at_least[np.searchsorted(levels, cuts)] - wanted)
    good = cuts[miss <= max(miss.min(), math.sqrt(wanted))]
    return float(good[np.abs(good - _EVEN).argmin()])


def _is_memorised(scores: Floats, Y: Bools) -> bool:
    """Whether graded scores fit their own training rows too well to say where to cut new ones."""
    chosen = scores >= _matching_cut(scores, Y, np.ones(len(Y)))
    fit = 2 * (chosen & Y).sum() / max(chosen.sum() + Y.sum(), 1)
    graded = ((scores > 0.1) & (scores < 0.9) & Y).sum() / max(Y.sum(), 1)
    return bool(fit > 0.95 and graded > 0.25)


def proportional_cut(scores: Floats, labels_per_row: float) -> float:
    """MEKA's PCut of test scores (N, K), or (N, 1) for one label, with all of its edge cases."""
    ranked, n_rows = np.sort(scores, axis=None), len(scores)
    size = len(ranked)
    first = size - math.floor(labels_per_row * n_rows + 0.5)
    if size == 1:  # MEKA fails here unless it expects no label
        return 1.0 if first == 1 else _EVEN
    if size == n_rows and first == size:
        return 1.0
    if first + 1 >= size:
        top = float(ranked[-2] + ranked[-1]) / 2
        return top if size == n_rows else max(top, 1e-5)
    second = first + 1 if size == n_rows else max(first + 1, n_rows - 1)
    return max(float(ranked[first] + ranked[second]) / 2, 1e-5)
