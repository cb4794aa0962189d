"""What an ensemble asks of its members, whatever their kind.

Votes are an array (M, k, rows): for each member, and each label of its labelset, a value from −1
(absent) to +1 (present). Hard votes are one pattern; soft votes are the expected pattern.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn.utils import gen_batches

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.learners.training import TrainingSet, split_folds
from glebridge.progress import track

BLOCK_ROWS = 1024


class Members(Protocol):
    """All the fitted members of one ensemble."""

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        """The votes on a block of rows."""
        ...

    def hard_and_own_votes(self, X: Matrix) -> tuple[Floats, Floats]:
        """Hard votes, and those that `vote` gives, from one pass over a block of rows."""
        ...


def all_votes(members: Members, X: Matrix, n_jobs: int | None) -> Floats:
    """The votes on any number of rows, in single precision."""
    blocks = list(gen_batches(X.shape[0], BLOCK_ROWS))
    votes = [
        members.vote(X[block], n_jobs).astype(np.float32)
        for block in track(blocks, "Collecting votes", len(blocks))
    ]
    return np.concatenate(votes, axis=2)


@dataclass(frozen=True)
class Trainer(ABC):
    """Fits one member of a given kind for each labelset."""

    labelsets: Ints
    soft: bool
    n_jobs: int | None

    @abstractmethod
    def fit(self, data: TrainingSet, rng: np.random.Generator) -> Members: ...

    def fit_with_held_out_votes(
        self, data: TrainingSet, rows: Ints, n_folds: int, rng: np.random.Generator
    ) -> tuple[Members, Floats]:
        """The members, and votes on `rows` by members that did not see them: out of fold."""
        members = self.fit(data, rng)
        votes = np.zeros((*self.labelsets.shape, len(rows)), dtype=np.float32)
        folds = split_folds(data.row_groups, n_folds, rng)
        for train, test in track(folds, "Inner folds", len(folds)):
            if (wanted := np.isin(rows, test)).any():
                others = self.fit(data.take(train), rng)
                votes[:, :, wanted] = all_votes(others, data.X[rows[wanted]], self.n_jobs)
        return members, votes
