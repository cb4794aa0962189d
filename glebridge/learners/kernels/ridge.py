"""The shared kernel ridge: its options, and the model that they lead to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, gen_batches
from sklearn.utils.validation import check_is_fitted

from glebridge._arrays import Floats, Ints, Matrix, repeat_groups
from glebridge._checks import as_weights, candidates, choice, is_auto, number, whole
from glebridge.errors import DataError
from glebridge.learners.arguments import Seed, checked_features, make_rng
from glebridge.learners.cleaning import in_form, prefers_sparse
from glebridge.learners.imputation import Imputer
from glebridge.learners.kernels.correction import Correction, Outputs, Ridge, fit_correction
from glebridge.learners.kernels.kernel import KERNELS, Kernel, Points
from glebridge.learners.kernels.low_rank import LowRank
from glebridge.learners.kernels.relevance import proven_weights
from glebridge.learners.kernels.scaling import SCALINGS, Scaler, distinct_scalings
from glebridge.learners.kernels.search import ALPHAS, WIDTHS, Settings, choose_settings
from glebridge.learners.kernels.solvers import (
    Inverse,
    group_means,
    in_blocks,
    solve_exact,
    solve_in_single_precision,
)
from glebridge.learners.labelsets import MAX_LABEL_SETS
from glebridge.learners.memory import require_memory
from glebridge.learners.training import TrainingSet, first_rows, sample_rows, usable_groups
from glebridge.learners.wild import capped_training_rows, within_range
from glebridge.progress import report

# The search is cubic in its rows, and on a third of them takes about as long as solving for all.
_SEARCH_ROWS = 600, 1500
_AUTO_RANK = 3000
_SINGLE_COEFFICIENTS = 2**21
_GROUP_FOLDS = 3
_JUDGED_ROWS = 2000
_NO_ROWS = np.empty(0, dtype=int)


@dataclass
class RidgeModel:
    """A kernel ridge model with its settings chosen.

    The coefficients can be N × N and follow from the other fields, so small files leave them out.
    """

    imputer: Imputer
    scaler: Scaler
    kernel: Kernel
    width: float
    alpha: float
    X: Matrix  # (N, D) the training rows, imputed and scaled
    weights: Floats  # (N,) with mean 1
    targets: Matrix  # (N, outputs), dense or sparse
    centres: Ints | None  # the rows of X that a low-rank model is built on
    coefficients: Floats | None = field(default=None, repr=False, metadata={"derived": True})
    tries_single_precision: bool = True
    part_size: int = 0  # above 0 if the low rank is to be corrected, with exact parts of this size
    correction: Correction | None = None
    to_labels: Matrix | None = None  # (outputs, K), sparse; with it, `LowRank` may estimate

    def __post_init__(self) -> None:
        rank = self.X.shape[0] if self.centres is None else len(self.centres)
        shape = self.targets.shape[1], rank
        if self.coefficients is not None and self.coefficients.shape != shape:
            raise ValueError("a kernel's solution does not match its rows")

    @property
    def scaling(self) -> str:
        return self.scaler.kind

    def _low_rank(self, centres: Ints) -> LowRank:
        is_rough = self.part_size > 0
        return LowRank(self.kernel, self.X[centres], is_rough=is_rough, to_labels=self.to_labels)

    def _require_memory(self, n_held_out: int) -> None:
        exact, (n_rows, n_outputs) = self.centres is None, self.targets.shape
        rank = n_rows if self.centres is None else len(self.centres)
        if exact:
            cells = rank * n_outputs + max(rank**2, n_outputs * n_held_out)
        else:
            cells = rank * (3 * rank + n_outputs) + n_outputs * n_held_out // 2
        advice = "lower the ridge's rank or memory_gib"
        if sparse.issparse(self.targets) and n_outputs > rank:  # the indicators of label sets
            advice += ", or its max_label_sets"
        require_memory(8 * cells, f"a kernel of rank {rank:,} with {n_outputs:,} outputs", advice)

    def solve(
        self, held_out: Ints = _NO_ROWS, n_jobs: int | None = None, groups: Ints | None = None
    ) -> Floats:
        """Find the coefficients; return the leave-one-out predictions, (outputs, held out).

        The rows of a group are left out together, or without `groups` those with equal features.
        """
        report("Solving the kernel", 0, 1)
        self._require_memory(len(held_out))
        if groups is not None and len(held_out):
            inverse = self.inverse() if self.centres is None else None
            self.solve_with(inverse)
            report("Solving the kernel", 1, 1)
            return self.without_groups(self.targets, held_out, groups, inverse)
        X, problem = self.X, (self.targets, self.weights, self.alpha, held_out)
        if (repeats := self._repeats) is not None:
            # One row with their mean target and summed weight gives the same function as equal
            # rows do, and leaving it out leaves them all out.
            X, (means, weights) = X[first_rows(repeats)], group_means(repeats, self.weights)
            problem = means @ self.targets, weights, self.alpha, repeats[held_out]
        solution = None
        if self.centres is None:
            if self.tries_single_precision:
                solution = solve_in_single_precision(self.kernel, X, *problem, n_jobs)
                self.tries_single_precision = solution is not None
            coefficients, left_out = solution or solve_exact(self.kernel, X, *problem, n_jobs)
            self.coefficients = _for_each_row(coefficients, repeats, self.weights, n_jobs)
        else:
            space = self._low_rank(self.centres)
            if self.tries_single_precision:
                solution = space.solve_quickly(X, *problem)
                self.tries_single_precision = solution is not None
            self.coefficients, left_out = solution or space.solve(X, *problem)
        report("Solving the kernel", 1, 1)
        return left_out

    def fit(
        self,
        rows: Ints,
        rng: np.random.Generator,
        *,
        data: TrainingSet | None = None,
        to_labels: Matrix | None = None,
        groups: Ints | None = None,
        n_jobs: int | None = None,
    ) -> Floats:
        """`solve` and `correct`. `to_labels` takes the targets to the labels of `data`."""
        asked = self.rows_to_hold_out(rows, rng)
        if self.part_size:
            self.to_labels = sparse.eye(self.targets.shape[1], format="csr")
        values = self.solve(asked, n_jobs, groups)
        if self.part_size:
            to_labels = self.to_labels if to_labels is None else to_labels
            held_out = [Outputs(asked, values, self.targets, to_labels)]
            self.correct(held_out, to_labels, rng, data=data, groups=groups, n_jobs=n_jobs)
        return values[:, : len(rows)]

    def rows_to_hold_out(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """A correction needs some, even if the learner asks for none."""
        if len(rows) or not self.part_size:
            return rows
        return sample_rows(len(self.weights), _JUDGED_ROWS, rng)

    def correct(
        self,
        held_out: Sequence[Outputs],
        to_labels: Matrix,
        rng: np.random.Generator,
        *,
        data: TrainingSet | None,
        groups: Ints | None,
        n_jobs: int | None,
    ) -> None:
        """Find what the low rank misses, and add it to the held-out outputs as well."""
        assert self.centres is not None
        self.correction = fit_correction(
            self._ridge,
            held_out,
            to_labels,
            data=data,
            groups=groups,
            repeats=self._repeats if groups is None else None,
            part_size=self.part_size,
            # With few features, the centres already span the linear functions.
            tries_linear=sparse.issparse(self.X) or 3 * self.X.shape[1] > len(self.centres),
            rng=rng,
            n_jobs=n_jobs,
        )

    @property
    def _ridge(self) -> Ridge:
        return Ridge(self.kernel, self.X, self.weights, self.alpha)

    @cached_property
    def _repeats(self) -> Ints | None:
        return repeat_groups(self.X)

    def inverse(self) -> Inverse:
        """The inverse of the system, for solving with many targets one after the other."""
        rank = len(self.weights if self.centres is None else self.centres)
        what = f"the inverse of a kernel of {len(self.weights):,} rows"
        require_memory(8 * rank * len(self.weights), what, "lower the ridge's rank or memory_gib")
        centres = None if self.centres is None else self.X[self.centres]
        return Inverse(self.kernel, self.X, centres, self.weights, self.alpha)

    def without_groups(
        self, targets: Matrix, rows: Ints, groups: Ints, inverse: Inverse | None
    ) -> Floats:
        """The predictions for `rows` by models that saw none of their group, (outputs, rows).

        An exact kernel needs only its `inverse`. A low-rank one is solved again in a few folds.
        """
        if self.centres is None:
            assert inverse is not None
            return inverse.without_groups(targets, rows, groups)
        folds = np.unique(groups, return_inverse=True)[1] % _GROUP_FOLDS
        predictions = np.empty((targets.shape[1], len(rows)))
        for fold in np.unique(folds[rows]):
            rest, asked = np.flatnonzero(folds != fold), folds[rows] == fold
            others = np.intersect1d(self.centres, rest)
            space = self._low_rank(others if len(others) else rest[:1])
            problem = self.X[rest], targets[rest], self.weights[rest], self.alpha, _NO_ROWS
            coefficients = (space.solve_quickly(*problem) or space.solve(*problem))[0]
            predictions[:, asked] = coefficients @ self.kernel(space.centres, self.X[rows[asked]])
        return predictions

    def solve_with(self, inverse: Inverse | None) -> None:
        if self.centres is None and inverse is not None:
            self.coefficients = inverse(self.targets).T
        else:
            self.solve()

    def ensure_solved(self) -> None:
        if self.coefficients is None:
            self.solve()
        if self.correction is not None:
            self.correction.ensure_ready(self._ridge, self.targets)

    def prepared(self, X: Matrix) -> Matrix:
        return self.scaler(self.imputer(X))

    def outputs(self, X: Matrix) -> Floats:
        """The solved model's predictions for a block of rows, (outputs, rows)."""
        assert self.coefficients is not None
        rows = self.prepared(X)
        similar = np.empty((rows.shape[0], len(self._points)), dtype=self.precision)
        outputs = np.asarray(self.coefficients @ self.kernel.fill(similar, rows, self._points).T)
        if self.correction is not None:
            self.correction.apply(outputs, self.kernel, X, rows)
        return outputs

    @property
    def precision(self) -> type:
        assert self.coefficients is not None
        return self.coefficients.dtype.type

    @cached_property
    def _points(self) -> Points:
        return Points(self.X if self.centres is None else self.X[self.centres])

    @cached_property
    def _kept_inverse(self) -> Inverse:
        return self.inverse()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def row_weights(self, x: Matrix) -> Floats:
        """For one row, the h such that its predictions before any correction are h @ targets."""
        return self._kept_inverse.row_weights(self.prepared(x))

    def predict(self, X: Matrix) -> Floats:
        """The predictions for any number of rows, (rows, outputs)."""
        self.ensure_solved()
        blocks = gen_batches(X.shape[0], 1024)
        return np.vstack([self.outputs(X[block]).T for block in blocks], dtype=float)


def _for_each_row(
    coefficients: Floats, groups: Ints | None, weights: Floats, n_jobs: int | None
) -> Floats:
    """Share each group's coefficient among its rows, by weight.

    Few coefficients become doubles. That costs little, and hides how BLAS rounds in each batch.
    """
    if coefficients.size < _SINGLE_COEFFICIENTS:
        coefficients = coefficients.astype(float, copy=False)
    if groups is None:
        return np.ascontiguousarray(coefficients)
    shares = (weights / np.bincount(groups, weights)[groups]).astype(coefficients.dtype)
    shared = np.empty((len(coefficients), len(groups)), dtype=coefficients.dtype)

    def fill(block: slice) -> None:
        np.multiply(coefficients[block].take(groups, axis=1), shares, out=shared[block])

    in_blocks(fill, len(shared), n_jobs)
    return shared


class SharedRidge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel ridge regression that chooses its own settings by leave-one-out error.

    It minimises Σ w_i ‖y_i − f(x_i)‖² + α‖f‖², with the weights scaled to a mean of 1. Given as
    `estimator` to GLE or RAkEL, one such model serves all members.

    Parameters
    ----------
    kernel : {"auto", "cauchy", "rbf"}, default="auto"
        1 / (1 + d²/s) or exp(−d²/s), plus 1 as an intercept.
    scaling : {"auto", "standard", "rank", "unit", "none"}, default="auto"
        Columns divided by their spread, values replaced by their quantiles, rows of length 1,
        or the features as they are.
    width : "auto", float or list of float, default="auto"
        s, as a multiple of the median squared distance between training rows.
    alpha : "auto", float or list of float, default="auto"
        The penalty, λ in the literature.
    search_rows : "auto" or int, default="auto"
        The most rows that the settings are chosen on. "auto" is a third, from 600 to 1500.
    rank : "auto" or int, default="auto"
        The number of rows that a low-rank kernel is built on. "auto" uses all rows while the
        kernel matrix fits in `memory_gib`, and otherwise up to 3000. What those miss then comes
        from exact kernels on parts of the rows and from a linear model, as far as they help.
    memory_gib : float, default=1.25
        The size that the kernel matrix may have.
    max_label_sets : int, default=20000
        GLE, RAkEL and LeastCost have an output for each distinct label set. Beyond so many they
        keep the most frequent, and correct each label for what those miss.
    sharpness : float, default=2.0
        For soft votes: class scores are clipped at 0, raised to this power and normalised.
    feature_weights : bool, default=False
        Whether to learn a weight for each feature, which helps where many are irrelevant. The
        weights are used only if they lower the error on rows that they were not learned from.
    random_state : int or RandomState, default=None
        Picks the rows for the search and the low-rank kernel. Inside another learner, that
        learner's `random_state` is used.

    Attributes
    ----------
    model_ : RidgeModel
        Has the chosen `kernel`, `scaling`, `width` and `alpha`.
    leave_one_out_ : array shaped like y
        Each row's prediction by the model fitted without its group, or without it and any rows
        with the same features; NaN for a row of weight 0.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)[:, None]
    >>> SharedRidge().fit(x, np.sin(x[:, 0])).predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        kernel: str = "auto",
        scaling: str = "auto",
        width: str | float | list[float] = "auto",
        alpha: str | float | list[float] = "auto",
        search_rows: str | int = "auto",
        rank: str | int = "auto",
        memory_gib: float = 1.25,
        max_label_sets: int = MAX_LABEL_SETS,
        sharpness: float = 2.0,
        feature_weights: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.scaling = scaling
        self.width = width
        self.alpha = alpha
        self.search_rows = search_rows
        self.rank = rank
        self.memory_gib = memory_gib
        self.max_label_sets = max_label_sets
        self.sharpness = sharpness
        self.feature_weights = feature_weights
        self.random_state = random_state

    def unsolved_model(
        self,
        X: Matrix,
        targets: Matrix,
        weights: Floats,
        rng: np.random.Generator,
        *,
        tuned_for: Matrix | None = None,
        groups: Ints | None = None,
    ) -> RidgeModel:
        """Choose the settings for a learner that builds on the ridge. This object stays as it is.

        Parameters
        ----------
        X : float64 array or CSR matrix of shape (N, D)
            Checked features, as a `TrainingSet` has them.
        targets : array or sparse matrix of shape (N, outputs)
            What the model is to predict. Sparse ones need `tuned_for`.
        weights : array of shape (N,)
            The rows' weights, all above 0.
        rng : numpy.random.Generator
            Picks the rows for the search and the low-rank kernel.
        tuned_for : array of shape (N, columns), default=None
            The values whose leave-one-out error chooses the settings, if not the targets.
        groups : int array of shape (N,), default=None
            A `TrainingSet`'s `given_groups`, which are then left out whole.

        Returns
        -------
        RidgeModel
            Its `fit(rows, rng)` solves it and returns the held-out predictions for those training
            rows, as (outputs, rows). Its `predict(X)` returns (rows, outputs).
        """
        shape = choice("kernel", self.kernel, ("auto", *KERNELS))
        scaling = choice("scaling", self.scaling, ("auto", *SCALINGS))
        widths = candidates("width", self.width, WIDTHS, strict=True)
        alphas = candidates("alpha", self.alpha, ALPHAS, strict=True)
        learns_weights = choice("feature_weights", self.feature_weights, (True, False))
        imputer = Imputer.fit(X, weights / weights.mean())
        X, goal = imputer(X), targets if tuned_for is None else tuned_for
        rows_of: Ints = np.arange(len(weights))
        distinct, summed = X, weights
        if groups is None and (repeats := repeat_groups(X)) is not None:
            rows_of, (means, summed) = first_rows(repeats), group_means(repeats, weights)
            distinct, goal = X[rows_of], means @ goal
        weights, summed = weights / summed.mean(), summed / summed.mean()
        rank, most = self._rank(len(summed)), self._search_rows(len(summed))
        kinds = distinct_scalings(X) if scaling == "auto" else [scaling]
        scalers = [Scaler.fit(distinct, kind) for kind in kinds]

        def search(rows: Ints, importances: Floats | None) -> Settings:
            return choose_settings(
                distinct[rows],
                goal[rows],
                summed[rows],
                shapes=KERNELS if shape == "auto" else [shape],
                scalers=[replace(each, importances=importances) for each in scalers],
                widths=widths,
                alphas=alphas,
                groups=None if groups is None else groups[rows],
                needs_error=learns_weights,
            )

        rows, importances = sample_rows(len(summed), most, rng), None
        centres = rows_of[sample_rows(len(summed), rank, rng)] if rank < len(summed) else None
        if learns_weights:
            importances = proven_weights(distinct, goal, summed, groups, search, most, rng)
        _, scaler, width, kernel, alpha = search(rows, importances)
        X = scaler(X).copy()  # the caller may change its own array later
        fields = imputer, scaler, kernel, width, alpha, X, weights, targets, centres
        is_corrected = centres is not None and is_auto(self.rank)
        return RidgeModel(*fields, part_size=self._part_size(len(summed)) if is_corrected else 0)

    def _search_rows(self, n_rows: int) -> int:
        if is_auto(self.search_rows):
            return int(np.clip(n_rows // 3, *_SEARCH_ROWS))
        most = min(n_rows, whole("search_rows", self.search_rows, least=2))
        require_memory(3 * 8 * most**2, f"a search on {most:,} rows", "lower search_rows")
        return most

    def _most_rows(self) -> int:
        """Of an exact kernel."""
        budget = number("memory_gib", self.memory_gib, least=0, strict=True)
        return max(1, int(budget**0.5 * (2**30 / 8) ** 0.5 + 1e-9))

    def _part_size(self, n_rows: int) -> int:
        """Larger parts are better. Together they may cost as much as two exact kernels."""
        most = self._most_rows()
        return int(np.ceil(most * np.clip((2 * most / n_rows) ** 0.5, 0.5, 1)))

    def _rank(self, n_rows: int) -> int:
        most = self._most_rows()
        if not is_auto(self.rank):
            return whole("rank", self.rank)
        return n_rows if n_rows <= most else min(most, _AUTO_RANK)

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the settings, and solve.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (N, D)
            The features, with NaN for a missing value.
        y : array of shape (N,) or (N, outputs)
            The targets.
        sample_weight : array of shape (N,), default=None
            How much each row counts.
        groups : array of shape (N,), default=None
            Rows that belong together, such as one patient's visits, and are left out together.

        Returns
        -------
        self
        """
        if y is None:
            raise DataError("SharedRidge requires y to be passed, but the target y is None")
        X = checked_features(self, X, reset=True)
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        check_consistent_length(X, targets)
        weights = as_weights(sample_weight, len(targets))
        used = np.flatnonzero(weights)
        given = in_form(X[used], prefers_sparse(X[used]))
        X, self.tame_range_, self.caps_ = capped_training_rows(given, used)
        table, numbers = targets.reshape(len(targets), -1)[used], usable_groups(groups, weights > 0)
        rng = make_rng(self.random_state)
        self.model_ = self.unsolved_model(X, table, weights[used], rng, groups=numbers)
        self.leave_one_out_ = np.full(targets.shape, np.nan)
        left_out = self.model_.fit(np.arange(len(used)), rng, groups=numbers).T
        self.leave_one_out_[used] = left_out.reshape(-1, *targets.shape[1:])
        return self

    def predict(self, X: Matrix) -> Floats:
        """Predict the targets.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (N, D)
            The features, with NaN for a missing value.

        Returns
        -------
        float array of shape (N,) or (N, outputs)
        """
        check_is_fitted(self, "model_")
        X = within_range(checked_features(self, X, reset=False), self.tame_range_, self.caps_)
        predictions = self.model_.predict(X)
        return predictions.reshape(-1, *self.leave_one_out_.shape[1:])

    @property
    def feature_importances_(self) -> Floats:
        """How much each feature counts in the distance, summing to 1. Needs `feature_weights`."""
        return importances(self.model_)

    def __sklearn_tags__(self) -> Tags:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


def named_ridge(option: Any) -> Any:
    """The default ridge for "auto" or "ridge"; any other value as it is."""
    is_name = is_auto(option) or (isinstance(option, str) and option == "ridge")
    return SharedRidge() if is_name else option


def importances(model: Any) -> Floats:
    """A learner's `feature_importances_`, if this part of it is a ridge that has learned them."""
    if not isinstance(model, RidgeModel) or model.scaler.importances is None:
        raise AttributeError("feature_importances_ needs SharedRidge(feature_weights=True)")
    squares = model.scaler.importances**2
    return np.asarray(squares / squares.sum())
