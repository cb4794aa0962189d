"""A LeastCost's chances for rows that it did not learn from, kept to be decided at any prices."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import clone

from glebridge._arrays import Bools, Ints
from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.learners.ensemble import TUNING_ROWS
from glebridge.learners.hierarchy import without_orphans
from glebridge.learners.least_cost.estimator import LeastCost
from glebridge.learners.training import TrainingSet, sample_rows, split_folds
from glebridge.metrics import Prices


class KeptChances:
    """Fits the model without a third of the rows. `checked` has those, without their features."""

    def __init__(self, model: LeastCost, data: Dataset, groups: Ints | None = None) -> None:
        learned, checked = self.divided(model, data, groups)
        self.checked = replace(checked, X=np.empty((len(checked), 0)))
        model.fit(data[learned], groups=None if groups is None else groups[learned])
        self.n_learned = len(learned)
        assert checked.positions is not None
        self._chances = model._scored(data[checked.positions])[1].chances
        self._decider = copy(model)  # without what takes most of its memory
        self._decider.source_ = self._decider.linear_ = self._decider.held_out_ = None

    @staticmethod
    def divided(model: LeastCost, data: Dataset, groups: Ints | None) -> tuple[Ints, TrainingSet]:
        """The positions of the rows to learn from, and the held-out rows to predict."""
        with clone(model)._fitting(data, None, None, groups=groups) as (rows, rng):
            if not (folds := split_folds(rows.row_groups, 3, rng)):
                raise DataError(f"{data.name} has one usable row, so none can be held out")
        assert rows.positions is not None
        held = folds[0][1]
        checked = rows.take(held[sample_rows(len(held), TUNING_ROWS, rng)])
        return np.setdiff1d(rows.positions, rows.positions[held]), checked

    def sample(self, n_rows: int) -> Self:
        """The same for so many random rows."""
        part, rows = copy(self), sample_rows(len(self.checked), n_rows, np.random.default_rng(0))
        part.checked, part._chances = self.checked.take(rows), self._chances[rows]
        return part

    def decisions(self, cost: Prices | str) -> Bools:
        """What `predict` gives for prices, or for a promise such as "recall:0.9"."""
        decide = self._decider._rule(cost).from_chances
        assert decide is not None
        return without_orphans(decide(self._chances), self._decider.parent_pairs_)
