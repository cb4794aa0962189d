"""Choosing the scaling, the width and the penalty by leave-one-out error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from glebridge._arrays import Floats, Matrix
from glebridge.learners.kernels.kernel import Kernel, squared_distances, typical_distance
from glebridge.learners.kernels.scaling import Scaler
from glebridge.progress import track

ALPHAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
WIDTHS = (1 / 16, 1 / 4, 1.0, 4.0, 16.0)


class Settings(NamedTuple):
    error: float
    scaler: Scaler
    width: float
    kernel: Kernel
    alpha: float


def leave_one_out_errors(
    gram: Floats, targets: Floats, weights: Floats, alphas: Sequence[float]
) -> list[float]:
    """The mean squared leave-one-out error for each penalty, from one eigendecomposition.

    Predictions are clipped to the targets' range: overshooting a 0/1 label is no mistake.
    """
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    values, vectors = eigh(
        gram.astype(np.float32) * root * root.T, driver="evd", overwrite_a=True, check_finite=False
    )
    targets = targets.astype(np.float32)
    rotated, squares = vectors.T @ (root * targets), vectors**2
    low, high = targets.min(), targets.max()
    errors = []
    for alpha in alphas:
        inverse = 1 / (np.maximum(values, 0) + alpha)
        residuals = vectors @ (inverse[:, None] * rotated) / (squares @ inverse)[:, None] / root
        missed = targets - np.clip(targets - residuals, low, high)
        errors.append(float(np.average((missed**2).mean(axis=1), weights=weights)))
    return errors


def choose_settings(
    X: Matrix,
    targets: Floats,
    weights: Floats,
    *,
    shapes: Sequence[str],
    scalers: Sequence[Scaler],
    widths: Sequence[float],
    alphas: Sequence[float],
) -> Settings:
    """Compare the scalers, then the shapes, then walk along the widths while the error falls.

    A width is a multiple of the median squared distance. Every trial tries all the penalties.
    """
    fixed = len(shapes) == len(scalers) == len(widths) == len(alphas) == 1

    def attempt(
        scaler: Scaler, distances: Floats, typical: float, shape: str, width: float
    ) -> Settings:
        kernel = Kernel(shape, width * typical)
        if fixed:
            return Settings(np.nan, scaler, width, kernel, alphas[0])
        gram = kernel.of_distances(distances.copy())
        errors = leave_one_out_errors(gram, targets, weights, alphas)
        return Settings(min(errors), scaler, width, kernel, alphas[int(np.argmin(errors))])

    widths = sorted(widths)
    middle = len(widths) // 2
    trials = []
    for scaler in track(scalers, "Choosing the kernel", len(scalers)):
        scaled = scaler(X)
        distances = squared_distances(scaled, scaled)
        typical = typical_distance(distances)
        trial = attempt(scaler, distances, typical, shapes[0], widths[middle])
        trials.append((trial, distances, typical))
    best, distances, typical = min(trials, key=lambda trial: trial[0].error)
    for shape in shapes[1:]:
        trial = attempt(best.scaler, distances, typical, shape, best.width)
        best = trial if trial.error < best.error else best
    for direction in (widths[middle + 1 :], widths[:middle][::-1]):
        for width in direction:
            trial = attempt(best.scaler, distances, typical, best.kernel.shape, width)
            if not trial.error < best.error:
                break
            best = trial
        if best.width != widths[middle]:
            break
    return best
