"""Members that share one kernel ridge model.

Ridge regression is linear in its targets. So one model predicts the indicator of every distinct
label set, and a member's score for a class is the sum over the label sets that show its pattern.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.learners.kernels.ridge import RidgeModel, SharedRidge
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members.base import Trainer
from glebridge.learners.options import number
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet

_CACHE_ROWS = 128  # few enough that the label sets' scores stay in the processor's cache
_TIE = 1e-9  # class scores this close differ by rounding alone


def indicator(index: Ints, n_columns: int) -> Matrix:
    """The sparse 0/1 matrix that has a 1 in row i at column index[i]."""
    starts = np.arange(len(index) + 1)
    return sparse.csr_matrix((np.ones(len(index)), index, starts), shape=(len(index), n_columns))


class _Member:
    """The sums that turn the label sets' scores into one member's vote."""

    def __init__(self, label_sets: Bools) -> None:
        patterns, classes = distinct_rows(label_sets)
        # The largest class is the total minus the others, which saves most of the additions.
        self.largest = int(np.bincount(classes).argmax())
        others = np.flatnonzero(classes != self.largest)
        self.to_classes = sparse.csr_matrix(
            (np.ones(len(others)), (classes[others], others)), shape=(len(patterns), len(classes))
        )
        self.patterns = patterns.T
        self.to_labels = sparse.csr_matrix(patterns.T, dtype=float)

    def vote(self, set_scores: Floats, total: Floats, sharpness: float | None) -> Floats:
        scores = self.to_classes @ set_scores
        scores[self.largest] = total - scores.sum(axis=0)
        if sharpness is None:
            winner = (scores >= scores.max(axis=0) - _TIE).argmax(axis=0)
            return np.asarray(2.0 * self.patterns[:, winner] - 1)
        np.maximum(scores, 0, out=scores)
        scores **= sharpness
        mass = scores.sum(axis=0)
        # Where no class scores above 0, the member votes for no label.
        return np.asarray(2 * (self.to_labels @ scores / np.where(mass > 0, mass, 1)) - 1)


@dataclass
class RidgeMembers:
    model: RidgeModel  # one output per row of label_sets
    label_sets: Bools  # (L, K)
    labelsets: Ints  # (M, k)
    sharpness: float | None  # None for hard votes
    members: list[_Member] = field(default_factory=list, repr=False, metadata={"derived": True})

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        return self.votes_from(self.model.outputs(X), np.float64, n_jobs)

    def votes_from(
        self, set_scores: Floats, dtype: type, n_jobs: int | None, step: str | None = None
    ) -> Floats:
        if not self.members:
            self.members = [_Member(self.label_sets[:, labels]) for labels in self.labelsets]
        votes: Floats = np.empty((*self.labelsets.shape, set_scores.shape[1]), dtype=dtype)

        def fill(block: slice) -> None:
            scores = np.ascontiguousarray(set_scores[:, block])
            total = scores.sum(axis=0)
            for member, out in zip(self.members, votes, strict=True):
                out[:, block] = member.vote(scores, total, self.sharpness)

        jobs = [partial(fill, block) for block in gen_batches(set_scores.shape[1], _CACHE_ROWS)]
        run_jobs(jobs, n_jobs=n_jobs, threads=True, step=step)
        return votes


@dataclass(frozen=True)
class RidgeTrainer(Trainer):
    ridge: SharedRidge

    def _unsolved(self, data: TrainingSet, rng: np.random.Generator) -> RidgeMembers:
        sharpness = number("sharpness", self.ridge.sharpness, least=0, strict=True)
        model = self.ridge._choose(data.X, data.Y, data.weights, rng)
        label_sets, index = distinct_rows(data.Y)
        model.targets = indicator(index, len(label_sets))
        return RidgeMembers(model, label_sets, self.labelsets, sharpness if self.soft else None)

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> RidgeMembers:
        members = self._unsolved(data, rng)
        members.model.solve()
        return members

    def fit_with_held_out_votes(
        self, data: TrainingSet, rows: Ints, n_folds: int, rng: np.random.Generator
    ) -> tuple[RidgeMembers, Floats]:
        """The members, and their exact leave-one-out votes on `rows`."""
        members = self._unsolved(data, rng)
        left_out = members.model.solve(rows)
        return members, members.votes_from(left_out, np.float32, self.n_jobs, "Collecting votes")
