"""Choosing the scaling, the width and the penalty by leave-one-out error.

The search compares the scalings, then the kernels, and then changes the width and the penalty while
the error falls. The width runs from 1/16 to 16 times the median squared distance, and the penalty
from 0.01 to 10.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.learners.kernels.kernel import Kernel, squared_distances, typical_distance
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.kernels.solvers import group_residuals
from glebridge.learners.parallel import one_blas_thread
from glebridge.progress import track

ALPHAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
WIDTHS = (1 / 16, 1 / 4, 1.0, 4.0, 16.0)

_FIRST_ALPHA = 0.3


class Settings(NamedTuple):
    error: float
    scaler: Scaler
    width: float
    kernel: Kernel
    alpha: float


def leave_one_out_error(
    gram: Floats, targets: Floats, weights: Floats, alpha: float, groups: Ints | None = None
) -> float:
    """The mean squared leave-one-out error; infinite if the penalty is too small to solve with.

    With `groups`, a row is left out with the others of its group.
    Predictions are clipped to the targets' range: overshooting a 0/1 label is no mistake.
    """
    system = gram.T.copy(order="F")
    system[np.diag_indices_from(system)] += np.minimum(alpha / weights, 1e20)
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), [system])
    factor, failed = factorise(system, lower=True, overwrite_a=True)
    if failed:
        return np.inf
    root = invert(factor, lower=True, overwrite_c=True)[0]  # the system's inverse is rootᵀ root
    times = get_blas_funcs("trmm", [root])
    solved = times(1, root, times(1, root, targets, lower=True), lower=True, trans_a=True)
    if groups is None:
        predicted = targets - solved / np.einsum("ij,ij->j", root, root)[:, None]
    else:
        lower = get_lapack_funcs("lauum", [root])(root, lower=True, overwrite_c=True)[0]
        predicted = targets - group_residuals(lower + np.tril(lower, -1).T, solved, groups)
    missed = targets - np.clip(predicted, targets.min(), targets.max())
    return float(np.average((missed**2).mean(axis=1), weights=weights))


def _single_precision_suffices(targets: Floats, alpha: float) -> bool:
    """Whether its rounding spares the penalty, the targets' differences and their squares."""
    low, high = float(targets.min()), float(targets.max())
    size = max(-low, high)
    return alpha >= 0.01 and 1e-9 < size < 1e9 and high - low > size / 100


def _walk(attempt: Callable[[int], Settings], start: int, n_places: int) -> Settings:
    """From the place `start`, move down or else up while the error falls."""
    attempt, at = cache(attempt), start
    best = attempt(start)
    for step in (-1, 1):
        while 0 <= at + step < n_places and (
            attempt(at + step).error < best.error or (step > 0 and best.error == np.inf)
        ):
            at += step
            best = attempt(at)
        if at != start:
            break
    return best


def choose_settings(
    X: Matrix,
    targets: Floats,
    weights: Floats,
    *,
    shapes: Sequence[str],
    scalers: Sequence[Scaler],
    widths: Sequence[float],
    alphas: Sequence[float],
    groups: Ints | None = None,
    needs_error: bool = False,
) -> Settings:
    """Compare the scalers, then the shapes, then walk along the widths while the error falls.

    A width is a multiple of the median squared distance. Every trial walks along the penalties,
    starting near the best one so far.
    """
    fixed = len(shapes) == len(scalers) == len(widths) == len(alphas) == 1 and not needs_error
    widths, alphas = sorted(set(widths)), sorted(set(alphas))
    precision = np.float32 if _single_precision_suffices(targets, alphas[0]) else np.float64
    targets = targets.astype(precision)

    def attempt(
        scaler: Scaler, distances: Floats, typical: float, shape: str, width: float, near: float
    ) -> Settings:
        """`distances` are in units of the typical one."""
        kernel = Kernel(shape, width * typical)
        if fixed:
            return Settings(np.nan, scaler, width, kernel, alphas[0])
        gram = Kernel(shape, width).of_distances(distances.copy())

        def with_penalty(place: int) -> Settings:
            error = leave_one_out_error(gram, targets, weights, alphas[place], groups)
            return Settings(error, scaler, width, kernel, alphas[place])

        return _walk(with_penalty, int(np.abs(np.log(alphas) - np.log(near)).argmin()), len(alphas))

    middle, near, trials = len(widths) // 2, _FIRST_ALPHA, []
    for scaler in track(scalers, "Choosing the kernel", len(scalers)):
        scaled = scaler(X)
        with one_blas_thread():  # or NumPy's threads would spin on the cores that SciPy's need
            distances = squared_distances(scaled, scaled)
        typical = typical_distance(distances)
        relative = np.minimum(distances / typical, 1e30).astype(precision)
        trial = attempt(scaler, relative, typical, shapes[0], widths[middle], near)
        trials.append((trial, relative, typical))
        near = trial.alpha
    best, relative, typical = min(trials, key=lambda trial: trial[0].error)
    for shape in shapes[1:]:
        trial = attempt(best.scaler, relative, typical, shape, best.width, best.alpha)
        best = trial if trial.error < best.error else best

    def with_width(place: int) -> Settings:
        if place == middle:
            return best
        near = best.alpha * (best.width / widths[place]) ** 0.75  # a wider kernel needs less
        return attempt(best.scaler, relative, typical, best.kernel.shape, widths[place], near)

    return _walk(with_width, middle, len(widths))
