"""Logistic regression by Newton's method, for the hundreds of small fits that tuning makes.

On sparse rows it takes a fraction of the time of scikit-learn's solvers, and each slope can have
its own penalty.

As the rivals' default, it is tuned on folds of at most 3000 rows, and of the 24 labels that vary
most. The calibration is Platt's. In a chain the earlier labels have a C of at least 1, so that a
strong penalty does not erase their dependence.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from glebridge._arrays import Bools, Floats, Matrix

_MOST_STEPS = 200
_LENGTHS = 0.5 ** np.arange(30)


def logistic_slopes(
    X: Matrix, target: Bools, weights: Floats, penalties: Floats, tolerance: float
) -> Floats:
    """The w that minimises Σ weights · log(1 + exp(∓X w)) + ½ Σ penalties · w².

    It stops after a step that promised to lower that sum by less than the share `tolerance`.
    """
    turned, signs = X.T, np.where(target, 1.0, -1.0)

    def loss(slopes: Floats, margins: Floats) -> float:
        return float(weights @ np.logaddexp(0, -signs * margins) + penalties @ slopes**2 / 2)

    def hessian(chances: Floats) -> LinearOperator:
        curvatures = weights * chances * (1 - chances)
        return LinearOperator(
            (len(penalties),) * 2,
            lambda vector: turned @ (curvatures * (X @ vector)) + penalties * vector,
            dtype=float,
        )

    slopes, margins = np.zeros(X.shape[1]), np.zeros(X.shape[0])
    current = loss(slopes, margins)
    for _ in range(_MOST_STEPS):
        chances = expit(margins)
        downhill = turned @ (weights * (target - chances)) - penalties * slopes
        step = cg(hessian(chances), downhill, rtol=0.1)[0]
        moves, promised = X @ step, downhill @ step
        for length in _LENGTHS:
            found = loss(slopes + length * step, margins + length * moves)
            if found <= current - 1e-4 * length * promised:
                break
        slopes, margins, current = slopes + length * step, margins + length * moves, found
        if promised <= tolerance * current:
            break
    return slopes
