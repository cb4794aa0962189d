"""Weka's classifiers and regressors as scikit-learn estimators."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from glebridge._arrays import Floats, Matrix
from glebridge._checks import as_weights, check_n_jobs
from glebridge._wording import shared_docs
from glebridge.data import Header
from glebridge.errors import OptionError
from glebridge.java.estimator import JavaEstimator, JavaModel, java_seed
from glebridge.java.instances import Columns, make_instances, make_template, unused_names
from glebridge.java.jvm import in_java, require, versions
from glebridge.java.options import configured, find_class, options_of
from glebridge.java.parts import is_a
from glebridge.java.runtime import JavaError
from glebridge.learners import Seed, checked_features, run_jobs, weighted_rows

__all__ = ["WekaClassifier", "WekaRegressor"]

_docs = shared_docs(
    options="""
    options : str, default=""
        Its options, as on Weka's command line.
    random_state : int or RandomState, default=None
        The seed of it and its base learners, where the options set none. None leaves Weka's.""",
    X="""
    X : array, sparse matrix or DataFrame of shape (N, D)
        The features, with NaN for a missing value.""",
)


class _WekaEstimator(JavaEstimator, BaseEstimator):  # type: ignore[misc]
    name: str
    options: str
    random_state: Seed

    @_docs
    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        header: Header | None = None,
    ) -> Self:
        """Learn to predict y from X.

        Parameters
        ----------
        $X
        y : array of shape (N,), or for a regressor also (N, outputs)
            Each row's class, or its numbers.
        sample_weight : array of shape (N,), default=None
            How much each row counts. A learner that takes no weights gets rows drawn by weight.
        header : Header, default=None
            That of the Dataset that X came from. With it, nominal features reach Weka as nominal.

        Returns
        -------
        self
        """
        self.__dict__.pop("_models", None)
        check_n_jobs(getattr(self, "n_jobs", None))
        numeric = isinstance(self, RegressorMixin)
        targets = validate_data(self, y=y, multi_output=numeric, y_numeric=numeric)
        features = checked_features(self, X, reset=True)
        check_consistent_length(features, targets)
        targets = targets.toarray() if sparse.issparse(targets) else targets
        weights = as_weights(sample_weight, len(targets))
        self._columns = Columns.of(header, features.shape[1])
        rows = np.flatnonzero(weights)
        features = self._columns.decode(features)[rows]
        self._fit_models(features, *self._encoded(targets[rows]), weights[rows])
        return self

    @abstractmethod
    def _encoded(self, y: np.ndarray) -> tuple[Floats, tuple[str, ...]]:
        """The targets as columns of numbers, and the values that Weka's class declares, if any."""

    def _fit_models(
        self, features: Matrix, targets: Floats, classes: tuple[str, ...], weights: Floats
    ) -> None:
        """Fit one model to each column of `targets`, which is numeric if there are no classes."""
        require("Weka")
        seed = java_seed(self.random_state)

        def make() -> Any:
            learner = configured(find_class(self.name, "Weka"), self.options, seed)
            if is_a(learner, "meka.classifiers.MultiXClassifier"):
                raise OptionError(f"{self.name} is a MEKA class; use MekaClassifier")
            if not is_a(learner, "weka.classifiers.Classifier"):
                raise OptionError(f"{self.name} is not a Weka classifier or regressor")
            return learner

        def fit(target: Floats) -> JavaModel:
            column = Columns(tuple(unused_names(["class"], self._columns)), (classes,))
            template = make_template("data", self._columns, column, first=False)
            template.setClassIndex(len(self._columns.names))
            learner = make()
            rows = make_instances(template, features, target[:, None], weights, first=False)
            learner.buildClassifier(rows)
            return JavaModel("Weka", learner, template, versions("Weka"))

        unfitted = in_java(make, f"making {self.name}")
        if not is_a(unfitted, "weka.core.WeightedInstancesHandler"):
            rows = weighted_rows(weights)
            features, targets, weights = features[rows], targets[rows], np.ones(len(rows))
        self.options_ = options_of(unfitted)
        jobs = [partial(in_java, partial(fit, each), f"fitting {self.name}") for each in targets.T]
        self._models = (
            [jobs[0]()] if len(jobs) == 1 else run_jobs(jobs, n_jobs=self.n_jobs, threads=True)
        )

    def _distributions(self, X: Any) -> list[Floats]:
        """Each model's output: a row of class probabilities, or of one number, for each row."""
        check_is_fitted(self)
        features = self._columns.decode(checked_features(self, X, reset=False))
        unknown = np.full((features.shape[0], 1), np.nan)

        def predict(model: JavaModel) -> Floats:
            rows = make_instances(model.template, features, unknown, None, first=False)
            return model.distributions(rows, alone=True)

        doing = f"predicting with {self.name}"
        outputs = [model.use(partial(predict, model), doing) for model in self._models]
        if not np.isfinite(outputs).all():
            raise JavaError(f"{self.name} gave no number for some rows; try other options")
        return outputs

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_models")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


@_docs
class WekaClassifier(ClassifierMixin, _WekaEstimator):  # type: ignore[misc]
    """Any Weka classifier, for one class column; as a member of GLE or RAkEL, for example.

    Parameters
    ----------
    name : str, default="J48"
        A class, such as "J48" or "weka.classifiers.trees.J48".
    $options

    Attributes
    ----------
    classes_ : array of shape (C,)
        The classes in y, sorted.
    options_ : str
        The options that were used, with Weka's defaults and the seeds.
    """

    def __init__(self, name: str = "J48", options: str = "", *, random_state: Seed = None) -> None:
        self.name = name
        self.options = options
        self.random_state = random_state

    def _encoded(self, y: np.ndarray) -> tuple[Floats, tuple[str, ...]]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        classes = tuple(map(str, range(max(len(self.classes_), 2))))  # Weka refuses a single class
        return codes[:, None].astype(float), classes

    @_docs
    def predict(self, X: Matrix) -> np.ndarray:
        """Give each row's most probable class; the first of them if several tie.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (N,)
        """
        best = self._probabilities(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _has_probabilities(self) -> bool:
        is_smo = str(self.name).rpartition(".")[2].upper() == "SMO"
        return not is_smo or "-M" in str(self.options).split()

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @_docs
    def predict_proba(self, X: Matrix) -> Floats:
        """Give Weka's class distribution.

        SMO has this method only with -M. Without it, its numbers are counts of pairwise votes.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (N, C), in the order of `classes_`
        """
        return self._probabilities(X)

    def _probabilities(self, X: Matrix) -> Floats:
        shares = self._distributions(X)[0][:, : len(self.classes_)]
        if len(self.classes_) == 1:
            return np.ones_like(shares)
        shares[~shares.any(axis=1)] = 1 / len(self.classes_)  # a row that Weka leaves unclassified
        return shares


@_docs
class WekaRegressor(RegressorMixin, _WekaEstimator):  # type: ignore[misc]
    """Any Weka learner of a numeric class, with one model for each output; for CLEMS, for example.

    Parameters
    ----------
    name : str, default="RandomForest"
        A class, such as "M5P" or "weka.classifiers.trees.RandomForest".
    $options
    n_jobs : int, default=None
        How many outputs are fitted at once, in threads. The result does not depend on it.

    Attributes
    ----------
    options_ : str
        The options that were used, with Weka's defaults and the seeds.
    """

    def __init__(
        self,
        name: str = "RandomForest",
        options: str = "",
        *,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.name = name
        self.options = options
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _encoded(self, y: np.ndarray) -> tuple[Floats, tuple[str, ...]]:
        self._flat = y.ndim == 1
        return y.reshape(len(y), -1).astype(float), ()

    @_docs
    def predict(self, X: Matrix) -> Floats:
        """Estimate each row's outputs.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (N,) or (N, outputs), as y was
        """
        estimates = np.hstack(self._distributions(X))
        return estimates[:, 0] if self._flat else estimates

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
