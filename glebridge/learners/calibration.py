"""From scores to chances: one logistic model for all labels, fitted to held-out scores.

A rare label has too few rows for a curve of its own. So every label of every row is one case, and
is described by its scores, its label's frequency, and how it stands among the row's other labels.
Each label then corrects the result with a level and a slope of its own, as far as its rows allow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.base import squeezed
from glebridge.learners.training import TrainingSet

_FEW_CASES, _MOST_CASES = 10**5, 10**6
_LEAST_SHARE = 0.03  # of the absent labels with the lowest scores, in a sample of the cases
_CLIP = 0.003  # of a score, before its logit is taken
_NEVER_SEEN = 1e-3  # the largest chance of a value that no training row has
_SMALLEST = 1e-9
_OWN_PENALTIES = np.array([10.0, 30.0])  # as if a and b varied among labels by 0.3 and 0.2


def _describe(tables: list[Floats], frequencies: Floats) -> list[Floats]:
    """The inputs of the model, each of which broadcasts to (rows, K)."""
    first, deviation = tables[0], np.sqrt(frequencies * (1 - frequencies))
    best = first.max(axis=1, keepdims=True)
    inputs = [
        logit(frequencies),
        best,
        np.log(first.clip(0, 1).sum(axis=1, keepdims=True) + 0.05),
        1.0 * (first >= best - 1e-9),
    ]
    for scores in tables:
        clipped = scores.clip(_CLIP, 1 - _CLIP)
        inputs += [scores, logit(clipped), np.arcsinh((scores - frequencies) / deviation)]
    return inputs


def _in_blocks(tables: list[Floats], frequencies: Floats) -> Iterator[tuple[slice, list[Floats]]]:
    for block in gen_batches(len(tables[0]), max(1, _FEW_CASES // len(frequencies))):
        yield block, _describe([table[block] for table in tables], frequencies)


def _sampled(weights: Floats, estimates: Floats, Y: Bools, rng: np.random.Generator) -> Floats:
    """The cases' weights after most of those that say least have been dropped, if there are many.

    Those are the absent labels with low scores. The cases that stay weigh more to make up for it.
    """
    if Y.size <= _FEW_CASES:
        return weights
    shares = np.where(Y, 1, (10 * estimates).clip(_LEAST_SHARE, 1))
    shares *= min(1, _MOST_CASES / shares.sum())
    return np.where(rng.random(Y.shape) < shares, weights / shares, 0)


def _corrections(
    margins: Floats, truth: Bools, weights: Floats, labels: Ints, n_labels: int
) -> Floats:
    """Each label's a and b in margin + a + b · margin, by penalised Newton steps on all at once."""

    def by_label(*terms: Floats) -> Floats:
        return np.column_stack([np.bincount(labels, each, minlength=n_labels) for each in terms])

    variance = weights * expit(margins) * expit(-margins)
    total, moment = by_label(variance, variance * margins).T
    middle = moment / (total + 1e-12)
    centred, found = margins - middle[labels], np.zeros((n_labels, 2))
    for _ in range(8):
        chances = expit(margins + found[labels, 0] + found[labels, 1] * centred)
        wrong, variance = weights * (chances - truth), weights * chances * (1 - chances)
        gradient = by_label(wrong, wrong * centred) + _OWN_PENALTIES * found
        moments = by_label(variance, variance * centred, variance * centred**2)
        curvature = moments[:, [[0, 1], [1, 2]]] + np.diag(_OWN_PENALTIES)
        found -= np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0].clip(-0.5, 0.5)
    return np.array([found[:, 0] - found[:, 1] * middle, found[:, 1]])


def without_own_say(chances: Floats, Y: Bools, weights: Floats, groups: Ints) -> Floats:
    """The chances of the rows that were calibrated on, as if their groups had not been.

    A rare label's correction leans towards its few rows. One Newton step takes that back.
    """
    margins, variance = logit(chances), weights * chances * (1 - chances)
    centred = margins - (variance * margins).sum(axis=0) / (variance.sum(axis=0) + 1e-12)
    groups = np.unique(groups, return_inverse=True)[1]
    members, pulls = sparse.eye(groups.max() + 1, format="csr")[groups], weights * (Y - chances)
    for term, penalty in zip((1, centred), _OWN_PENALTIES, strict=True):
        curvature = variance * term**2
        others = curvature.sum(axis=0) - members.T @ curvature + penalty
        margins = margins - term * (members.T @ (pulls * term) / others)[groups]
    return np.asarray(expit(margins))


@dataclass(frozen=True)
class Calibration:
    """The logistic model, with the range that each label's chance is kept in."""

    frequencies: Floats  # (K,), kept off 0 and 1 by half a row
    slopes: Floats
    intercept: float
    corrections: Floats  # (2, K), each label's own level and slope
    lowest: Floats  # (K,)
    highest: Floats  # (K,)

    @classmethod
    def fit(
        cls, tables: list[Floats], held_out: Ints, data: TrainingSet, rng: np.random.Generator
    ) -> Self:
        """`tables` are the scores of the training rows `held_out`. Only known labels count."""
        tables = [table.astype(float, copy=False) for table in tables]
        weights = data.entry_weights / data.weights.mean()
        frequencies = ((weights * data.Y).sum(axis=0) + 0.5) / (weights.sum(axis=0) + 1)
        never, always = ~data.Y.any(axis=0), (data.Y | (weights == 0)).all(axis=0)
        Y, weights = data.Y[held_out], weights[held_out]
        limit = min(_NEVER_SEEN, 0.5 / (len(data) + 1))
        lowest = np.where(always, 1 - limit, _SMALLEST)
        highest = np.where(never, limit, 1 - _SMALLEST)
        # A label that is mostly unknown may well have its other value in those rows.
        unsure = (never | always) & ((data.entry_weights > 0).mean(axis=0) < 0.5)
        lowest[unsure] = highest[unsure] = frequencies[unsure]

        weights = _sampled(weights, tables[0], Y, rng)
        used = weights > 0
        cases = np.vstack(
            [
                np.column_stack([each[used[block]] for each in np.broadcast_arrays(*inputs)])
                for block, inputs in _in_blocks(tables, frequencies)
            ]
        )
        truth, weights, n_labels = Y[used], weights[used], Y.shape[1]
        if (never | always).all() or truth.all() or not truth.any():
            only_frequency = np.eye(cases.shape[1])[0]
            return cls(frequencies, only_frequency, 0.0, np.zeros((2, n_labels)), lowest, highest)
        centre, spread = cases.mean(axis=0), np.maximum(cases.std(axis=0), 1e-6)
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        model.fit((cases - centre) / spread, truth, weights)
        slopes = model.coef_[0] / spread
        intercept = model.intercept_[0] - slopes @ centre
        own = _corrections(cases @ slopes + intercept, truth, weights, used.nonzero()[1], n_labels)
        own[:, never | always] = 0
        return cls(frequencies, slopes, intercept, own, lowest, highest)

    def __call__(self, tables: list[Floats]) -> Floats:
        margins = np.full(tables[0].shape, self.intercept)
        for block, inputs in _in_blocks(tables, self.frequencies):
            for slope, values in zip(self.slopes, inputs, strict=True):
                margins[block] += slope * values
        level, slope = self.corrections
        return np.asarray(expit(level + (1 + slope) * margins).clip(self.lowest, self.highest))


def chances_from(estimates: Floats, calibration: Calibration | None) -> Floats:
    """A learner's `predict_proba`, from its rough estimates of the chances."""
    return squeezed(estimates) if calibration is None else calibration([estimates])
