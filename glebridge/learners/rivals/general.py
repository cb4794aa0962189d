"""General-purpose learners of other libraries: a forest, boosted trees or rules, and a network."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from glebridge._arrays import Floats, Ints, Matrix
from glebridge._checks import choice, number, whole
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.cleaning import OwnPart, column_extremes, in_form
from glebridge.learners.clems.forest import Forest, joined_nodes
from glebridge.learners.docs import learner_docs
from glebridge.learners.foreign import Feeder
from glebridge.learners.imputation import Imputer, binary_columns, in_single
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.linear.inputs import LinearInputs, has_unit_rows
from glebridge.learners.parallel import one_blas_thread, run_jobs
from glebridge.learners.rivals.bases import EstimatorBase
from glebridge.learners.rivals.chains import fit_labels
from glebridge.learners.routing import weighted_rows
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed

_MOST_BINS = 255
_NO_BOOMER = (
    'boomer needs the package mlrl-boomer: pip install "glebridge[boomer]". That may install older '
    "releases of scikit-learn, NumPy and SciPy"
)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1, 2**31 - 1))  # BOOMER refuses 0


class GeneralLearner(MultiLabelLearner):
    """The base of learners that estimate the chances of the labels that vary in training."""

    _skips_unknown_labels = True

    @abstractmethod
    def _prototype(self) -> Any:
        """The library's unfitted estimator, from the checked options."""

    @abstractmethod
    def _learn(self, prototype: Any, data: TrainingSet, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def _estimates(self, X: Matrix) -> Floats: ...

    def _own_part(self) -> OwnPart:
        return OwnPart.LINEAR

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        prototype = self._prototype()
        if hasattr(self, "max_iter"):  # scikit-learn expects the count beside that option
            self.n_iter_ = self.max_iter
        self.ever_present_ = data.Y.any(axis=0)
        self.varying_ = self.ever_present_ & (~data.Y & (data.entry_weights > 0)).any(axis=0)
        if self.varying_.any():
            Y, weights = data.Y[:, self.varying_], data.weights / data.weights.mean()
            known = None if data.known is None else data.known[:, self.varying_]
            varying = TrainingSet(data.X, Y, weights, known=known)
            varying = replace(varying, groups=data.groups, has_given_groups=data.has_given_groups)
            self._learn(prototype, varying, rng)

    def _scores(self, X: Matrix) -> Floats:
        chances = np.tile(1.0 * self.ever_present_, (X.shape[0], 1))
        if self.varying_.any():
            chances[:, self.varying_] = self._estimates(X)
        return np.asarray(2 * chances - 1)


def _for_splits(X: Matrix) -> Scaler:
    """Makes each column's largest value about 2⁶⁰, which changes no value's digits.

    Trees and rules take values within 10⁻⁷ as equal, and fail beyond 10³⁸, whatever the unit.
    """
    plain, exponents = Scaler.fit(X, "none"), np.frexp(abs(column_extremes(X)).max(axis=0))[1]
    factors = np.where(plain.binary, 1, np.ldexp(1.0, 60 - exponents.clip(-900)))
    return replace(plain, kind="standard", factors=factors)


def _grown(prototype: Any, X: Matrix, data: TrainingSet, seed: int) -> tuple[Any, Matrix]:
    """One tree's nodes, and the sparse label shares of its leaves.

    scikit-learn keeps every label's share in every node, which for a whole forest can be gigabytes.
    """
    forest = RandomForestRegressor(**prototype.get_params() | {"random_state": seed})
    weights = None if np.ptp(data.weights) == 0 else data.weights
    tree = forest.fit(X, data.Y if data.Y.shape[1] > 1 else data.Y[:, 0], weights)[0].tree_
    in_leaves = tree.value[:, :, 0] * (tree.children_left < 0)[:, None]
    parts = ("node_count", "feature", "threshold", "children_left", "children_right")
    nodes = SimpleNamespace(**{name: np.copy(getattr(tree, name)) for name in parts})
    return nodes, sparse.csr_matrix(in_leaves)


@learner_docs
class RandomForest(GeneralLearner):
    """One random forest for all labels, like RF-PCT, of scikit-learn's trees.

    Each split lowers the sum of the labels' variances. `predict_proba` is a label's share p of the
    row's leaf, averaged over the trees. The score is 2p − 1, and p above ½ predicts the label.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : {"sqrt", "log2"}, int or float, default="sqrt"
        How many features a split chooses among, or what share of them.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    $max_depth $unknown_labels $n_jobs $random_state

    References
    ----------
    D. Kocev, C. Vens, J. Struyf and S. Džeroski (2013). Tree ensembles for predicting structured
    outputs. Pattern Recognition 46(3).
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: str | float = "sqrt",
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _prototype(self) -> Any:
        whole("n_estimators", self.n_estimators, least=1)
        options = _taken(self, "max_features", "min_samples_leaf", "max_depth")
        return _checked(RandomForestRegressor(1, **options))

    def _learn(self, prototype: Any, data: TrainingSet, rng: np.random.Generator) -> None:
        data, imputer = completed(data, rng)[0], Imputer.fit(data.X, data.weights)
        scaler = _for_splits(filled := imputer(data.X))
        X = scaler(filled).astype(np.float32)
        X = X.tocsc() if sparse.issparse(X) else X
        jobs = [partial(_grown, prototype, X, data, _seed(rng)) for _ in range(self.n_estimators)]
        trees = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Growing trees")
        shares = sparse.vstack([shares for _, shares in trees], format="csr")
        self.forest_ = Forest(imputer, scaler, *joined_nodes([nodes for nodes, _ in trees]), shares)

    def _estimates(self, X: Matrix) -> Floats:
        leaves = self.forest_.leaves(X)  # summed first, so that half of the trees is exactly ½
        votes = self.forest_.neighbours(leaves, np.ones(leaves.shape))
        return np.asarray(votes.toarray() / leaves.shape[1])


def _taken(learner: MultiLabelLearner, *names: str) -> dict[str, Any]:
    return {name: getattr(learner, name) for name in names}


def _checked(estimator: Any) -> Any:
    """scikit-learn's own check of the options, whose names are also ours."""
    try:
        estimator._validate_params()
    except ValueError as error:
        raise OptionError(str(error).replace(f" of {type(estimator).__name__}", "")) from None
    return estimator


def _varying(X: Matrix) -> Ints:
    """The columns that are not constant, or the first if all are."""
    lowest, highest = column_extremes(X)
    varies = highest > lowest
    return np.flatnonzero(varies) if varies.any() else np.zeros(1, dtype=int)


def _splittable(X: Matrix, least: int) -> Ints:
    """The columns in which a leaf's worth of rows is not 0; no tree can use the others."""
    filled = np.ravel((X != 0).sum(axis=0))
    return np.flatnonzero(filled >= min(least, filled.max()))


@learner_docs
class BoostedTrees(GeneralLearner):
    """Gradient-boosted trees for each label: scikit-learn's `HistGradientBoostingClassifier`.

    `predict_proba` is its chance p, the score is 2p − 1, and p above ½ predicts the label. A model
    file of it holds pickles, so loading that needs `trust=True`.

    Parameters
    ----------
    max_iter : int, default=100
        The number of trees for each label. There is no early stopping.
    learning_rate : float, default=0.1
        The factor of each tree.
    max_leaf_nodes : int, default=31
        The most leaves of a tree.
    min_samples_leaf : int, default=20
        The fewest rows in a leaf.
    l2_regularization : float, default=0.0
        The penalty on the leaves' values.
    max_features : float, default=1.0
        The share of the features that a split chooses among.
    $max_depth $unknown_labels $n_jobs $random_state
    """

    _wants_few_terms = True

    def __init__(
        self,
        max_iter: int = 100,
        *,
        learning_rate: float = 0.1,
        max_leaf_nodes: int | None = 31,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_depth: int | None = None,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.max_depth = max_depth
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _prototype(self) -> Any:
        sizes = _taken(self, "max_iter", "max_leaf_nodes", "min_samples_leaf", "max_depth")
        options = sizes | _taken(self, "learning_rate", "l2_regularization", "max_features")
        return _checked(HistGradientBoostingClassifier(early_stopping=False, **options))

    def _learn(self, prototype: Any, data: TrainingSet, rng: np.random.Generator) -> None:
        self.imputer_ = Imputer.fit(data.X, data.weights)
        self.columns_ = _splittable(self.imputer_(data.X), self.min_samples_leaf)
        X = self._used(data.X)
        # Empty bins change no tree, but take most of the time.
        prototype.set_params(max_bins=2 if binary_columns(X).all() else _MOST_BINS)
        base = EstimatorBase(Feeder(None, True), replace(data, X=X), self.n_jobs, True, prototype)
        self.links_ = fit_labels(base, None, rng).links

    def _used(self, X: Matrix) -> Matrix:
        return in_form(self.imputer_(X)[:, self.columns_], False)

    def _estimates(self, X: Matrix) -> Floats:
        X, earlier = self._used(X), np.empty((X.shape[0], 0))
        with one_blas_thread():
            return (np.column_stack([link.scores(X, earlier) for link in self.links_]) + 1) / 2


@learner_docs
class MLP(GeneralLearner):
    """A neural network with one output for each label: scikit-learn's `MLPClassifier`.

    Features are standardised, except 0/1 ones, words, and rows that all have length 1.
    `predict_proba` is the output p, the score is 2p − 1, and p above ½ predicts the label.

    Parameters
    ----------
    hidden_layer_sizes : int or list of int, default=100
        The number of ReLU units in each hidden layer.
    alpha : float, default=0.0001
        The penalty on the squared weights.
    learning_rate_init : float, default=0.001
        Adam's step size.
    max_iter : int, default=200
        The most passes over the rows. Training ends sooner if its loss no longer falls.
    $unknown_labels $random_state
    """

    _wants_few_terms = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = 100,
        *,
        alpha: float = 0.0001,
        learning_rate_init: float = 0.001,
        max_iter: int = 200,
        unknown_labels: str = "skip",
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    def _prototype(self) -> Any:
        given = self.hidden_layer_sizes
        sizes = given if isinstance(given, list | tuple | np.ndarray) else [given]
        layers = [whole("hidden_layer_sizes", size, least=1) for size in sizes]
        options = _taken(self, "alpha", "learning_rate_init", "max_iter")
        return _checked(MLPClassifier(layers, **options))

    def _learn(self, prototype: Any, data: TrainingSet, rng: np.random.Generator) -> None:
        scaling = "none" if has_unit_rows(Imputer.fit(data.X, data.weights)(data.X)) else "auto"
        self.inputs_, Y = LinearInputs.fit(data, scaling), completed(data, rng)[0].Y
        prototype.set_params(random_state=_seed(rng))
        with one_blas_thread(), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is a way to tune
            # scikit-learn would take Ctrl-C for the end of training, and keep half a model.
            warnings.filterwarnings("error", "Training interrupted")
            try:
                prototype.fit(self.inputs_(data.X), Y if Y.shape[1] > 1 else Y[:, 0], data.weights)
            except UserWarning as interruption:
                if isinstance(interruption.__context__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None
                raise
        self.coefs_, self.intercepts_ = prototype.coefs_, prototype.intercepts_
        self.n_iter_ = prototype.n_iter_

    def _estimates(self, X: Matrix) -> Floats:
        values = self.inputs_(X) @ self.coefs_[0] + self.intercepts_[0]
        for slopes, intercepts in zip(self.coefs_[1:], self.intercepts_[1:], strict=True):
            values = np.maximum(values, 0) @ slopes + intercepts
        return np.asarray(expit(values))


@learner_docs
class Boomer(GeneralLearner):
    """BOOMER, gradient-boosted rules, from the package mlrl-boomer (the extra `boomer`).

    It minimises each label's logistic loss. `predict_proba` is the chance p, the score is 2p − 1,
    and p above ½ predicts the label. The package does not heed row weights, so it gets rows drawn
    in proportion to them. A model file of it holds pickles, so loading that needs `trust=True`.

    Parameters
    ----------
    max_rules : int, default=1000
        The number of rules.
    shrinkage : float, default=0.3
        The factor of each rule, at most 1.
    l2_regularization_weight : float, default=1.0
        The penalty on the rules' values.
    head_type : {"auto", "single", "complete", "partial-fixed", "partial-dynamic"}, default="auto"
        Whether a rule speaks of one label, of all, or of some. "auto" is the package's choice.
    $unknown_labels $random_state

    References
    ----------
    M. Rapp, E. Loza Mencía, J. Fürnkranz, V.-L. Nguyen and E. Hüllermeier (2020). Learning gradient
    boosted multi-label classification rules. ECML PKDD.
    """

    scaler_: Scaler | None = None  # which stored models may lack

    def __init__(
        self,
        max_rules: int = 1000,
        *,
        shrinkage: float = 0.3,
        l2_regularization_weight: float = 1.0,
        head_type: str = "auto",
        unknown_labels: str = "skip",
        random_state: Seed = None,
    ) -> None:
        self.max_rules = max_rules
        self.shrinkage = shrinkage
        self.l2_regularization_weight = l2_regularization_weight
        self.head_type = head_type
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    def _prototype(self) -> Any:
        try:
            from mlrl.boosting import BoomerClassifier
        except ImportError:
            raise OptionError(_NO_BOOMER) from None
        if number("shrinkage", self.shrinkage, least=0, strict=True) > 1:
            raise OptionError(f"shrinkage must be at most 1; got {self.shrinkage!r}")
        heads = ("auto", "single", "complete", "partial-fixed", "partial-dynamic")
        penalty = number("l2_regularization_weight", self.l2_regularization_weight, least=0)
        return BoomerClassifier(
            max_rules=whole("max_rules", self.max_rules, least=1),
            shrinkage=self.shrinkage,
            l2_regularization_weight=penalty,
            head_type=choice("head_type", self.head_type, heads),
            parallel_rule_refinement="false",
            parallel_statistic_update="false",
            parallel_prediction="false",
        )

    def _learn(self, prototype: Any, data: TrainingSet, rng: np.random.Generator) -> None:
        self.imputer_, Y = Imputer.fit(data.X, data.weights), completed(data, rng)[0].Y
        rows = weighted_rows(data.weights)
        prototype.set_params(random_state=_seed(rng))
        self.scaler_ = _for_splits(X := self.imputer_(data.X)[rows])
        # It tries a few columns for each rule, and stops for good if all of those are constant.
        columns = _varying(X)
        self.columns_ = np.resize(columns, max(2, len(columns)))  # 0.15 refuses a single one
        self.rules_ = prototype.fit(self._used(data.X[rows]), Y[rows].astype(int))

    def _used(self, X: Matrix) -> Matrix:
        X = self.imputer_(X)
        return (X if self.scaler_ is None else in_single(self.scaler_(X)))[:, self.columns_]

    def _estimates(self, X: Matrix) -> Floats:
        X = self._used(X)
        if hasattr(self.rules_, "decision_function"):  # from 0.15 on, which ignores predict_scores
            margins = self.rules_.decision_function(X)
        else:
            margins = self.rules_.predict(X, predict_scores=True)
        return np.asarray(expit(np.reshape(margins, (X.shape[0], -1)).astype(float)))
