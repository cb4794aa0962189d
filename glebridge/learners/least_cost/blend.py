"""Which of our own models score the labels, and from which of the training rows.

The default joins the kernel, the trees and, for sparse features, the linear model. With very many
features, as text has, the linear model knows nearly all that the others do, in a fraction of their
time. They then give way step by step, so that more rows never make the whole worse.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.learners.calibration import Calibration
from glebridge.learners.kernels.ridge import SharedRidge
from glebridge.learners.labelsets import MAX_LABEL_SETS, with_fewer_sets
from glebridge.learners.linear.model import LinearModel, fit_linear
from glebridge.learners.training import TrainingSet, can_hold_out, sample_rows

_WIDE = 10_000  # features that some row has
KERNEL_ROWS = 12_900  # the most of wide data that the kernel learns from; it is exact for so many
_LINEAR_ROWS = 30_000  # from here on, a kernel of that share of the rows adds next to nothing
_TRIAL_ROWS = 2000
_LEAST_CORRELATION = 0.02


def _is_wide(X: Matrix) -> bool:
    return sparse.issparse(X) and bool(np.count_nonzero(X.getnnz(axis=0)) > _WIDE)


def usual_trees(X: Matrix) -> int:
    """Each row is out of bag in a fifth of them. So more are better, and on few rows cheap."""
    n_rows = X.shape[0]
    return 0 if _is_wide(X) else int(np.clip(min(2 * n_rows, 150_000 // n_rows), 50, 500))


def linear_scores(model: LinearModel, X: Matrix) -> Floats:
    """On the scale of chances."""
    return (model.margins(X) + 1) / 2


@dataclass(frozen=True)
class LinearFit:
    """The linear model of a training set, and each row's `linear_scores` from an inner fold."""

    data: TrainingSet
    model: LinearModel
    held_out: Floats

    @classmethod
    def of(
        cls, data: TrainingSet, n_folds: int, n_jobs: int | None, rng: np.random.Generator
    ) -> Self:
        model, margins = fit_linear(data, rng, n_folds=n_folds, n_jobs=n_jobs)
        return cls(data, model, np.zeros(data.Y.shape) if margins is None else (margins + 1) / 2)

    def label_sets(self, rng: np.random.Generator) -> Bools:
        """Each row's labels, with the unknown ones drawn, and as one of the most frequent sets."""
        Y, known = self.data.Y, self.data.known
        drawn = Y if known is None else np.where(known, Y, self.held_out > rng.random(Y.shape))
        return with_fewer_sets(drawn, self.data.weights, MAX_LABEL_SETS)

    def rows_for_kernel(self, rng: np.random.Generator) -> Ints:
        """The rows that a kernel should learn from beside this model: all, some or none."""
        n_rows = len(self.data)
        if n_rows <= KERNEL_ROWS or not _is_wide(self.data.X) or self._misses_interactions(rng):
            return np.arange(n_rows)
        return sample_rows(n_rows, KERNEL_ROWS if n_rows < _LINEAR_ROWS else 0, rng)

    def _misses_interactions(self, rng: np.random.Generator) -> bool:
        """Whether a small kernel can foretell this model's errors, on rows that both held out."""
        rows = sample_rows(len(self.data), _TRIAL_ROWS, rng)
        if not can_hold_out(part := self.data.take(rows)):
            return True
        scores = [self.held_out[rows].astype(float)]
        errors = part.Y - Calibration.fit(scores, rows, self.data, rng)(scores)
        errors *= part.entry_weights > 0
        ridge = SharedRidge(kernel="cauchy", scaling="none", width=1, alpha=1, search_rows=200)
        X, groups = replace(self.model.inputs, emphasis=None)(part.X), part.given_groups
        model = ridge.unsolved_model(X, errors, part.weights, rng, groups=groups)
        foretold = model.solve(np.arange(len(rows)), groups=groups).T
        sizes = np.linalg.norm(foretold) * np.linalg.norm(errors)
        return bool((foretold * errors).sum() > _LEAST_CORRELATION * sizes)


def held_out_from_sample(
    data: TrainingSet, rows: Ints, fit: Callable[[TrainingSet], LinearFit]
) -> Floats:
    """Every row's linear scores, from a model that learns only from the groups of these rows."""
    groups = data.row_groups
    sample = np.flatnonzero(np.isin(groups, groups[rows]))
    linear, scores = fit(data.take(sample)), np.empty(data.Y.shape, np.float32)
    for block in gen_batches(len(data), KERNEL_ROWS):
        scores[block] = linear_scores(linear.model, data.X[block])
    scores[sample] = linear.held_out
    return scores
