"""Choosing a linear model's penalty on folds of the training rows."""

from collections.abc import Callable

import numpy as np

from glebridge._arrays import Ints
from glebridge.learners.training import TrainingSet, sample_rows, split_folds

_FOLDS = 3
_MOST_ROWS = 3000
_MOST_LABELS = 24
_FACTOR = 3.0
_MOST_STEPS = 5

Trial = tuple[int, Ints, Ints]  # a label, the rows to fit and the rows to judge by


def trials(data: TrainingSet, rng: np.random.Generator) -> list[Trial]:
    """Folds for the labels that vary most, and so weigh most in any loss."""
    rows = sample_rows(len(data), _MOST_ROWS, rng)
    folds = [(rows[train], rows[test]) for train, test in split_folds(len(rows), _FOLDS, rng)]
    labels = np.argsort(-data.Y.var(axis=0).round(12), kind="stable")[:_MOST_LABELS]
    return [
        (label, train, test)
        for label in labels.tolist()
        for train, test in folds
        if 0 < data.Y[train, label].sum() < len(train)
    ]


def descend(loss: Callable[[float], float], start: float) -> tuple[float, float]:
    """Divide, or else multiply, `start` while the loss falls; return that loss and the value."""
    best = loss(start), start
    for factor in (1 / _FACTOR, _FACTOR):
        for step in range(1, _MOST_STEPS + 1):
            value = start * factor**step
            if not (found := loss(value)) < best[0] * (1 - 1e-4):
                break
            best = found, value
        if best[1] != start:
            break
    return best
