"""Placing label sets in space so that distance stands for cost.

Each label set that can be true has a point t_i, and each that can be predicted a point p_j. Two
roles (the mirroring trick) let the cost be asymmetric. With frequencies w that sum to 1,

    stress = Σ_i w_i · mean_j (‖t_i − p_j‖ − √c_ij)².
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, svd
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd, safe_sparse_dot

from glebridge._arrays import Floats, Ints
from glebridge.learners.kernels.kernel import Points, squared_distances
from glebridge.learners.labelsets import for_products
from glebridge.metrics import COSTS, Confusion, CostLike, cost_matrix
from glebridge.progress import report, track

CostRows = Callable[[Ints], Floats]  # the costs of every prediction for some of the truths

_BLOCK = 512
_FULL_SVD = 1000  # the most truths or predictions for which that is quick
_LANDMARK_CELLS = 4 * 10**7


def costs_among(cost: CostLike, sets: Ints) -> CostRows:
    """The rows of `cost_matrix(cost, sets, sets)`, for a `bound_cost`.

    A named cost needs only the labels that two sets share, which are few among thousands.
    """
    if not isinstance(cost, str) or cost not in COSTS:
        return lambda rows: cost_matrix(cost, sets[rows], sets)
    formula, members, sizes = COSTS[cost], for_products(sets == 1), sets.sum(axis=1)

    def cost_rows(rows: Ints) -> Floats:
        hits = safe_sparse_dot(members[rows], members.T, dense_output=True)
        alarms, misses = sizes - hits, sizes[rows, None] - hits
        return formula(Confusion(hits, alarms, misses, sets.shape[1] - hits - alarms - misses))

    return cost_rows


@dataclass(frozen=True)
class Embedding:
    """The cost c_ij is about ‖t_i − p_j‖² + truth_offsets[i] + prediction_offsets[j].

    SMACOF has no offsets. In the spectral embedding they act as one more coordinate.
    """

    truth_points: Floats  # (L, d)
    prediction_points: Floats  # (Q, d)
    truth_offsets: Floats  # (L,)
    prediction_offsets: Floats  # (Q,)

    def nearest(self, points: Floats) -> Ints:
        """The index of the prediction point nearest to each of `points`; the first, in a tie."""
        lengths = (self.prediction_points**2).sum(axis=1) + self.prediction_offsets
        tie = 1e-10 * np.abs(lengths).max()
        found = np.empty(len(points), dtype=int)
        for block in gen_batches(len(points), _BLOCK):
            distances = lengths - 2 * points[block] @ self.prediction_points.T
            found[block] = (distances <= distances.min(axis=1, keepdims=True) + tie).argmax(axis=1)
        return found

    def stress(self, cost_rows: CostRows, weights: Floats) -> float:
        total, used = 0.0, self.truth_points.any(axis=0) | self.prediction_points.any(axis=0)
        predictions = Points(self.prediction_points[:, used])
        for block in gen_batches(len(weights), _BLOCK):
            squared = squared_distances(self.truth_points[block][:, used], predictions)
            squared += self.truth_offsets[block, None] + self.prediction_offsets
            wanted = np.sqrt(cost_rows(np.arange(block.start, block.stop)))
            total += weights[block] @ ((np.sqrt(np.maximum(squared, 0)) - wanted) ** 2).mean(axis=1)
        return float(total)


def guttman_step(
    truth: Floats, prediction: Floats, wanted: Floats, weights: Floats
) -> tuple[Floats, Floats, float]:
    """One SMACOF step towards the distances `wanted`, and the stress before it.

    The pair weights are bipartite and of rank one, so the Guttman transform needs no inverse.
    """
    distances = np.sqrt(squared_distances(truth, prediction))
    stress = float(weights @ ((distances - wanted) ** 2).mean(axis=1))
    apart = distances > 1e-7 * wanted.max()  # nearer than that, rounding decides the direction
    ratios = np.divide(wanted, distances, out=np.zeros_like(wanted), where=apart)
    moved = (ratios.sum(axis=1)[:, None] * truth - ratios @ prediction) / len(prediction)
    ratios *= weights[:, None]
    pulled = ratios.sum(axis=0)[:, None] * prediction - ratios.T @ truth + weights @ moved
    return moved, pulled, stress


def smacof(
    truth: Floats, prediction: Floats, costs: Floats, weights: Floats, *, max_iter: int, tol: float
) -> tuple[Embedding, list[float], bool]:
    """Return the embedding, the stress before and after each step, and whether it converged.

    It has converged when a step gains less than `tol` times the mean cost.
    """
    wanted, enough = np.sqrt(costs), tol * float(weights @ costs.mean(axis=1))
    history: list[float] = []
    while True:
        report("Embedding", len(history), max_iter)
        *moved, stress = guttman_step(truth, prediction, wanted, weights)
        history.append(stress)
        converged = len(history) > 1 and history[-2] - stress <= enough
        if converged or len(history) > max_iter:
            break
        truth, prediction = moved
    report("Embedding", max_iter, max_iter)
    offsets = np.zeros(len(truth)), np.zeros(len(prediction))
    return Embedding(truth, prediction, *offsets), history, converged


def spectral(
    cost_rows: CostRows,
    weights: Floats,
    n_predictions: int,
    dimension: int,
    rng: np.random.Generator,
) -> Embedding:
    """A truncated SVD of the doubly centred costs: classical scaling with two roles.

    At full rank, the prediction point nearest to a mean of truth points is the prediction with
    the least mean cost. With very many truths, a sample of them gives the axes.
    """
    landmarks = np.arange(len(weights))
    if len(weights) > (most := max(1, _LANDMARK_CELLS // n_predictions)):
        landmarks = np.sort(rng.choice(len(weights), most, replace=False, p=weights))
    shares = weights[landmarks] / weights[landmarks].sum()
    centred = np.vstack([cost_rows(landmarks[b]) for b in gen_batches(len(landmarks), _BLOCK)])
    column_means = shares @ centred
    centred -= column_means
    centred -= centred.mean(axis=1, keepdims=True)
    centred *= -np.sqrt(shares / n_predictions)[:, None] / 2
    if min(centred.shape) <= _FULL_SVD:
        _, values, axes = svd(centred, full_matrices=False)
    elif len(centred) <= dimension:  # all axes are wanted, so a sketch would save nothing
        squares, mixes = eigh(centred @ centred.T, driver="evd")
        usable = np.flatnonzero(squares >= 1e-12 * squares[-1])[::-1]
        values = np.sqrt(squares[usable])
        axes = (mixes[:, usable] / np.maximum(values, 1e-300)).T @ centred
    else:
        rank, seed = min(dimension, *centred.shape), int(rng.integers(2**31))
        _, values, axes = randomized_svd(centred, rank, n_iter=2, random_state=seed)
    del centred
    rank = min(dimension, int((values > 1e-9 * max(values[0], column_means.max())).sum()))
    lengths, axes = np.sqrt(values[:rank] * n_predictions), axes[:rank].T

    truth, prediction = np.zeros((len(weights), dimension)), np.zeros((n_predictions, dimension))
    prediction[:, :rank] = axes * lengths
    row_means = np.empty(len(weights))
    blocks = list(gen_batches(len(weights), _BLOCK))
    for block in track(blocks, "Embedding", len(blocks)):
        excess = cost_rows(np.arange(block.start, block.stop)) - column_means
        row_means[block] = excess.mean(axis=1)
        truth[block, :rank] = -(excess - row_means[block, None]) @ axes / lengths / 2
    return Embedding(
        truth,
        prediction,
        row_means - (truth**2).sum(axis=1),
        column_means - (prediction**2).sum(axis=1),
    )
