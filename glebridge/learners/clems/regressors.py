"""The regressors that take features to the embedding, and to scores for the labels."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.calibration import Calibration
from glebridge.learners.clems.forest import Forest, grow_forest, out_of_bag
from glebridge.learners.foreign import RegressorCopies
from glebridge.learners.kernels.ridge import RidgeModel, SharedRidge
from glebridge.learners.training import TrainingSet, sample_rows

_HELD_OUT_ROWS = 4000


class Regressor(Protocol):
    def outputs(self, X: Matrix) -> list[Floats]:
        """For each row its point, followed by an estimate of each label's chance: (N, d + K).

        A blend also gives its ridge's own, which helps to calibrate the chances.
        """
        ...


@dataclass(frozen=True)
class Blend:
    """A weighted mean of the forest and the kernel ridge. A part that has no say is left out."""

    forest: Forest | None
    ridge: RidgeModel | None
    tree_share: float
    targets: Floats | None  # what the forest averages, unless the ridge holds it already

    def outputs(self, X: Matrix) -> list[Floats]:
        if self.forest is None:
            assert self.ridge is not None
            return [self.ridge.predict(X)]
        if self.ridge is None:
            assert self.targets is not None
            return [self.forest.predict(X, self.targets)]
        trees, ridge = self.forest.predict(X, self.ridge.targets), self.ridge.predict(X)
        return [self.tree_share * trees + (1 - self.tree_share) * ridge, ridge]


def tree_share(tree_errors: Floats, ridge_errors: Floats, weights: Floats) -> float:
    """The s in [0, 1] that minimises Σ w ‖s · tree error + (1 − s) · ridge error‖²."""
    gap = ridge_errors - tree_errors
    spread = weights @ (gap**2).sum(axis=1)
    return (
        float(np.clip(weights @ (gap * ridge_errors).sum(axis=1) / spread, 0, 1)) if spread else 0
    )


def fit_blend(
    data: TrainingSet,
    points: Floats,
    labels: Floats | Bools,
    *,
    ridge: SharedRidge | None,
    n_trees: int,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> tuple[Blend, dict[str, float], Calibration | None]:
    """The blend, its held-out errors, and the calibration of its estimates of the labels.

    The errors are mean squared distances to the points, for the blend and for its parts.
    """
    rows = sample_rows(len(data), _HELD_OUT_ROWS, rng)
    targets = np.hstack([points, labels], dtype=float)
    forest, model, held_out = None, None, {}
    if ridge is not None:
        groups = data.given_groups
        model = ridge.unsolved_model(
            data.X, targets, data.weights, rng, tuned_for=points, groups=groups
        )
        to_labels = sparse.eye(targets.shape[1], labels.shape[1], -points.shape[1], format="csr")
        found = model.fit(rows, rng, data=data, to_labels=to_labels, groups=groups, n_jobs=n_jobs)
        held_out["ridge"] = found.T
    if n_trees:
        forest, found = grow_forest(data, points, rows, n_trees=n_trees, n_jobs=n_jobs, rng=rng)
        held_out["trees"] = out_of_bag(found, targets)
    known = ~np.isnan(sum(outputs[:, 0] for outputs in held_out.values()))
    rows, dimension = rows[known], points.shape[1]
    errors = {name: each[known, :dimension] - points[rows] for name, each in held_out.items()}
    weights = data.weights[rows]
    share = float(model is None)
    if len(errors) == 2:
        share = tree_share(errors["trees"], errors["ridge"], weights)
    blended = np.add(share * held_out.get("trees", 0), (1 - share) * held_out.get("ridge", 0))[
        known
    ]
    errors["model"] = blended[:, :dimension] - points[rows]
    calibration = None
    if len(rows) > 1:
        tables = [blended, held_out["ridge"][known]] if 0 < share < 1 else [blended]
        calibration = Calibration.fit([table[:, dimension:] for table in tables], rows, data, rng)
    blend = Blend(
        forest if share > 0 else None,
        model if share < 1 else None,
        share,
        targets if share == 1 else None,
    )
    return (
        blend,
        {name: _mean_square(error, weights) for name, error in errors.items()},
        calibration,
    )


def _mean_square(errors: Floats, weights: Floats) -> float:
    return float(np.average((errors**2).sum(axis=1), weights=weights)) if len(errors) else np.nan


@dataclass(frozen=True)
class UsersRegressor:
    """The user's regressor, and a linear map to the labels.

    Being linear, the map takes the expected point to the expected labels.
    """

    copies: RegressorCopies
    slopes: Floats  # (K, d)
    intercepts: Floats  # (K,)

    def outputs(self, X: Matrix) -> list[Floats]:
        points = self.copies.predict(X)
        return [np.hstack([points, points @ self.slopes.T + self.intercepts])]


def fit_users_regressor(
    regressor: Any, data: TrainingSet, points: Floats, n_jobs: int | None, rng: np.random.Generator
) -> tuple[UsersRegressor, dict[str, float]]:
    """The regressor, and its mean squared distance to the points on its own training rows."""
    copies = RegressorCopies.fit(regressor, data, points, n_jobs, rng)
    penalty = 1e-6 * (points.var() or 1) * data.weights.sum()
    readout = Ridge(alpha=penalty, solver="svd").fit(points, data.Y.astype(float), data.weights)
    slopes = readout.coef_.reshape(data.Y.shape[1], -1)
    missed = copies.predict(data.X) - points
    return UsersRegressor(copies, slopes, readout.intercept_), {
        "model": _mean_square(missed, data.weights)
    }
