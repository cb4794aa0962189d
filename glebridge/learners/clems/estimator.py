"""CLEMS (Huang and Lin, 2017)."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import as_labels, choice, is_auto, lined_up, number, whole
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner, squeezed
from glebridge.learners.calibration import Calibration
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.clems.embedding import Embedding, costs_among, smacof, spectral
from glebridge.learners.clems.regressors import Regressor, fit_blend, fit_users_regressor
from glebridge.learners.docs import learner_docs
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.kernels.ridge import SharedRidge, importances
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members import own_part
from glebridge.learners.memory import require_memory
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed
from glebridge.metrics import CostLike, Prices, bound_cost
from glebridge.progress import track

_AUTO_SMACOF_PAIRS = 300**2
_STORED_PAIRS = 6000**2  # the largest cost matrix that is kept whole, as SMACOF needs it
_MAX_DIMENSION = 10_000


class _Outputs(NamedTuple):
    points: Floats
    estimates: list[Floats]  # of the labels, as `Regressor.outputs` lists them


@learner_docs
class CLEMS(MultiLabelLearner):
    """Embeds label sets so that distance stands for cost, and regresses from features to there.

    Each candidate label set has a point t as the truth and a point p as a prediction, with
    ‖t_i − p_j‖ ≈ √cost(y_i, y_j). A regressor learns t, and `predict` returns the candidate whose
    p is nearest to its output: a whole label set, not a cut of the scores. `decision_function`
    estimates each label's chance, for ranking; `predict_proba` calibrates that on held-out rows,
    unless the regressor is your own.

    Parameters
    ----------
    $cost
    regressor : {"auto", "trees", "ridge"}, SharedRidge or regressor, default="auto"
        "auto" blends extra trees and the kernel ridge by their held-out errors.
    dimension : "auto" or int, default="auto"
        d, that of the embedding. "auto" is the number of labels.
    embedding : {"auto", "smacof", "spectral"}, default="auto"
        How the points are found. "auto" is SMACOF up to 300 candidates.
    candidates : 0/1 array of shape (extra, K), default=None
        Label sets that may be predicted besides those of the training rows.
    ridge : "ridge" or SharedRidge, default="ridge"
        The settings of the built-in ridge.
    n_trees : int, default=100
        The size of the built-in forest.
    max_iter : int, default=1000
        The most steps of SMACOF. Running out of them gives a warning.
    tol : float, default=1e-06
        SMACOF stops when a step gains less than this times the mean cost.
    $unknown_labels $hierarchy $n_jobs $random_state

    Attributes
    ----------
    candidates_ : (Q, K)
        The L label sets of the training rows, most frequent first, and then the extra ones.
    frequencies_ : (L,)
    embedding_ : Embedding
        Has `truth_points` (L, d) and `prediction_points` (Q, d).
    stress_ : float
        The weighted mean of (‖t_i − p_j‖ − √cost)².
    stress_curve_ : array
        The stress at the start and after each SMACOF step.
    embedding_error_ : float
        Its square root: how far off a distance typically is.
    regression_error_ : float
        The root mean squared distance from the regressor's output to t. It is held out for the
        built-in regressors; for the user's it is measured on the training rows.
    regression_errors_ : dict
        The same for "trees" and "ridge", where they were fitted.
    regressor_ :
        A blend has `tree_share`.

    References
    ----------
    K.-H. Huang and H.-T. Lin (2017). Cost-sensitive label embedding for multi-label
    classification. Machine Learning 106.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(random_state=0)
    >>> def misses_cost_more(truth, prediction):
    ...     return 5 * (truth > prediction).sum() + (truth < prediction).sum()
    >>> model = CLEMS(cost=misses_cost_more, random_state=0).fit(X[:80], Y[:80])
    >>> bool(model.predict(X[80:]).sum() > Y[80:].sum())
    True
    """

    _skips_unknown_labels = True
    _takes_hierarchy = True

    regressor_: Regressor
    calibration_: Calibration | None

    def __init__(
        self,
        cost: CostLike = "f1",
        *,
        regressor: Any = "auto",
        dimension: int | str = "auto",
        embedding: str = "auto",
        candidates: Matrix | None = None,
        ridge: str | SharedRidge = "ridge",
        n_trees: int = 100,
        max_iter: int = 1000,
        tol: float = 1e-6,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.cost = cost
        self.regressor = regressor
        self.dimension = dimension
        self.embedding = embedding
        self.candidates = candidates
        self.ridge = ridge
        self.n_trees = n_trees
        self.max_iter = max_iter
        self.tol = tol
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _own_part(self) -> OwnPart | None:
        return own_part(self.regressor, OwnPart.KERNEL)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        built_in = self._built_in_parts()
        data, chances = completed(data, rng, built_in[0] if built_in else None)
        index = self._collect_candidates(data)
        dimension = self._dimension(data)
        self.embedding_, curve = self._embed(dimension, rng)
        self.stress_, self.stress_curve_ = curve[-1], np.array(curve)
        self.embedding_error_, self.n_iter_ = curve[-1] ** 0.5, max(1, len(curve) - 1)
        points = self.embedding_.truth_points[index]
        if built_in is None:
            fitted = fit_users_regressor(self.regressor, data, points, self.n_jobs, rng)
            (self.regressor_, squares), self.calibration_ = fitted, None
        else:
            ridge, n_trees = built_in
            self.regressor_, squares, self.calibration_ = fit_blend(
                data, points, chances, ridge=ridge, n_trees=n_trees, n_jobs=self.n_jobs, rng=rng
            )
        self.regression_error_ = squares.pop("model") ** 0.5
        self.regression_errors_ = {part: square**0.5 for part, square in squares.items()}

    def _built_in_parts(self) -> tuple[SharedRidge | None, int] | None:
        """The ridge and the number of trees to blend; None for the user's own regressor."""
        if isinstance(self.regressor, SharedRidge):
            return self.regressor, 0
        if isinstance(self.regressor, BaseEstimator) and is_regressor(self.regressor):
            return None
        kind = "auto" if is_auto(self.regressor) else self.regressor
        if kind not in ("auto", "trees", "ridge"):
            raise OptionError(
                "regressor must be 'auto', 'trees', 'ridge' or a scikit-learn regressor; "
                f"got {kind!r}"
            )
        n_trees = whole("n_trees", self.n_trees)
        ridge = self.ridge
        if not isinstance(ridge, SharedRidge):
            choice("ridge", ridge, ("ridge",))
            ridge = SharedRidge()
        return None if kind == "trees" else ridge, 0 if kind == "ridge" else n_trees

    def _collect_candidates(self, data: TrainingSet) -> Ints:
        """Set the candidates and their frequencies; return each row's index among them."""
        seen, index = distinct_rows(data.Y)
        frequencies = np.bincount(index, data.weights) / data.weights.sum()
        order = np.argsort(-frequencies, kind="stable")
        sets = seen[order]
        if self.candidates is not None:
            extra = as_labels(lined_up(self.candidates, self.label_names_), "candidates")
            if extra.shape[1] != sets.shape[1]:
                raise OptionError(
                    f"candidates has {extra.shape[1]} columns, but there are {sets.shape[1]} labels"
                )
            joined, place = distinct_rows(np.vstack([sets, extra]))
            sets = np.vstack([sets, np.delete(joined, place[: len(sets)], axis=0)])
        self.candidates_, self.frequencies_ = sets.astype(np.int8), frequencies[order]
        return np.asarray(np.argsort(order)[index])

    def _dimension(self, data: TrainingSet) -> int:
        n_labels = data.Y.shape[1]
        dimension = n_labels if is_auto(self.dimension) else whole("dimension", self.dimension)
        if dimension > _MAX_DIMENSION:
            raise OptionError(f"dimension may be at most {_MAX_DIMENSION}; got {dimension}")
        require_memory(
            8 * dimension * 2 * (len(data) + len(self.candidates_)),
            f"{len(data):,} rows in {dimension:,} dimensions",
            "lower dimension",
        )
        return dimension

    def _embed(self, dimension: int, rng: np.random.Generator) -> tuple[Embedding, list[float]]:
        sets, weights = self.candidates_, self.frequencies_
        max_iter, tol = whole("max_iter", self.max_iter), number("tol", self.tol, least=0)
        pairs = len(weights) * len(sets)
        by_size = "smacof" if pairs <= _AUTO_SMACOF_PAIRS else "spectral"
        kind = choice("embedding", self.embedding, ("smacof", "spectral"), by_size)
        cost = bound_cost(self.cost, self.label_names_)
        is_slow = callable(cost) and not isinstance(cost, Prices)
        if pairs > _STORED_PAIRS and (kind == "smacof" or is_slow):
            raise OptionError(
                f"{len(sets)} candidate label sets make {pairs:,} pairs; beyond {_STORED_PAIRS:,} "
                "only embedding='spectral' with a built-in cost or Prices is possible"
            )
        cost_rows = costs_among(cost, sets)
        if pairs <= _STORED_PAIRS:
            blocks = list(gen_batches(len(weights), 256))
            parts = [cost_rows(np.r_[block]) for block in track(blocks, "Costs", len(blocks))]
            cost_rows = np.vstack(parts).__getitem__
        start = spectral(cost_rows, weights, len(sets), dimension, rng)
        if kind == "spectral":
            return start, [start.stress(cost_rows, weights)]
        costs = cost_rows(np.arange(len(weights)))
        # Points that coincide, or share a flat subspace, could never leave it.
        truth, prediction = [
            points + 0.01 * np.sqrt(costs.mean() / dimension) * rng.standard_normal(points.shape)
            for points in (start.truth_points, start.prediction_points)
        ]
        embedding, curve, converged = smacof(
            truth, prediction, costs, weights, max_iter=max_iter, tol=tol
        )
        if not converged:
            message = f"SMACOF was still improving after {max_iter} steps; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return embedding, curve

    @learner_docs
    def embed(self, X: Dataset | Matrix) -> Floats:
        """Place rows in the embedding.

        Parameters
        ----------
        $X

        Returns
        -------
        float array of shape (N, d)
            The regressor's output.
        """
        return self._shared_work(self._features(X)).points

    def _shared_work(self, X: Matrix) -> _Outputs:
        blocks = list(gen_batches(X.shape[0], 1024))
        found = [self.regressor_.outputs(X[b]) for b in track(blocks, "Predicting", len(blocks))]
        tables, end = [np.vstack(each) for each in zip(*found, strict=True)], -self.n_labels_
        return _Outputs(tables[0][:, :end], [table[:, end:] for table in tables])

    @property
    def feature_importances_(self) -> Floats:
        """How much each feature counts, summing to 1. It needs the ridge's `feature_weights`."""
        return importances(getattr(self.regressor_, "ridge", None))

    def _scores(self, outputs: _Outputs) -> Floats:
        return outputs.estimates[0]

    def _decide(self, scores: Floats, outputs: _Outputs) -> Bools:
        return self.candidates_[self.embedding_.nearest(outputs.points)].astype(bool)

    def _probabilities(self, scores: Floats, outputs: _Outputs) -> Floats:
        if self.calibration_ is None:
            return squeezed(scores)
        return self.calibration_(outputs.estimates)
