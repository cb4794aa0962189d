"""Members that share one kernel ridge model.

Ridge regression is linear in its targets. So one model predicts the indicator of every distinct
label set, and a member's score for a class is the sum over the label sets that show its pattern.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import number, whole
from glebridge.learners.kernels.ridge import RidgeModel, SharedRidge
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members.base import Trainer
from glebridge.learners.memory import require_memory
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import Filled, LabelRidge

_JOB_ROWS = 512
_CACHE_BYTES = 512  # of each label set's scores, so that all stay in the processor's cache
_CACHE_CLASSES = 3000  # in a group; with fewer, threads spend their time waiting for each other
_COMPILED_ADDITIONS = 10**8  # so many take about as long as loading the compiled loops
_SUBTRACTING = 4  # what it costs for a class, in additions
_TIE = 1e-9  # class scores this close differ by rounding alone
_SAFE_POWER = 8  # a higher one could round all of a member's class scores to 0


def _ones_at(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """In single precision, so that a product has the precision of the other factor."""
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


class _Group:
    """The sums that turn the label sets' scores into the votes of several members at once.

    The members' classes are numbered in one sequence. Most additions are saved by subtracting: the
    class of a single label is that label's score minus its other classes, and a member's largest
    class is the total minus the others.
    """

    def __init__(self, labelsets: Ints, members: list[tuple[Bools, Ints]]) -> None:
        """Each member comes as its patterns, and the pattern of each label set."""
        sizes = [len(patterns) for patterns, _ in members]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.owner = np.repeat(np.arange(len(members)), sizes)
        self.patterns = np.vstack([patterns for patterns, _ in members])
        (n_classes, k), n_sets = self.patterns.shape, len(members[0][1])
        classes = np.array([index for _, index in members]) + self.starts[:, None]
        self.largest = np.array([np.bincount(index).argmax() for _, index in members]) + self.starts
        self.to_members = _ones_at(self.owner, np.arange(n_classes), (len(members), n_classes))
        which, place = np.nonzero(self.patterns)
        vote = self.owner[which] * k + place
        self.to_labels = _ones_at(vote, which, (len(members) * k, n_classes))

        n_sets_in = np.bincount(classes.ravel())
        subtracts = (
            (np.bincount(which)[which] == 1)
            & (n_sets_in[which] > np.bincount(vote)[vote] + _SUBTRACTING)
            & ~self.patterns[self.largest].ravel()[vote]
        )
        self.singles, self.single_votes = which[subtracts], vote[subtracts]
        self.to_singles = self.to_labels[self.single_votes]
        self.labels = labelsets.ravel()[self.single_votes]
        is_summed = ~np.isin(np.arange(n_classes), np.r_[self.largest, self.singles])
        member, label_set = np.nonzero(is_summed[classes])
        self.to_classes = _ones_at(classes[member, label_set], label_set, (n_classes, n_sets))

    def vote(self, set_scores: Floats, sums: Floats, sharpness: float | None) -> Floats:
        """`sums` has the score of each label, followed by the total."""
        scores = self.to_classes @ set_scores
        scores[self.singles] = sums[self.labels] - self.to_singles @ scores
        scores[self.largest] = sums[-1] - self.to_members @ scores
        if sharpness is None:
            near_best = scores >= np.maximum.reduceat(scores, self.starts)[self.owner] - _TIE
            numbers = np.where(near_best, np.arange(len(scores))[:, None], len(scores))
            winners = np.minimum.reduceat(numbers, self.starts)
            return np.asarray(2.0 * self.patterns[winners].transpose(0, 2, 1) - 1)
        np.maximum(scores, 0, out=scores)
        if sharpness > _SAFE_POWER:
            best = np.maximum.reduceat(scores, self.starts)
            scores /= np.where(best > 0, best, 1)[self.owner]
        scores **= sharpness
        mass = self.to_members @ scores
        votes: Floats = (self.to_labels @ scores).reshape(len(mass), -1, sums.shape[1])
        # Where no class scores above 0, the member votes for no label.
        votes /= np.where(mass > 0, mass / 2, 1)[:, None]
        votes -= 1
        return votes

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, tuple[Ints, Ints], tuple[Ints, Ints], Ints]:
        """The sums as `cast_votes` takes them. Unsigned indices spare it a test of each."""
        own = np.arange(len(self.owner)) - self.starts[self.owner]
        subtracted = np.full((self.to_labels.shape[0], 2), -1)
        subtracted[self.single_votes] = np.c_[own[self.singles], self.labels]
        return (
            np.r_[self.starts, len(own)],
            own[self.largest],
            (self.to_classes.indptr.astype(int), self.to_classes.indices.astype(np.uint32)),
            (self.to_labels.indptr.astype(int), own[self.to_labels.indices].astype(np.uint32)),
            subtracted,
        )

    def cast_compiled(self, set_scores: Floats, sums: Floats, votes: Floats, first: int) -> None:
        from glebridge.learners.members.class_sums import cast_votes

        room = np.empty((np.diff(self._layout[0]).max() + 2, sums.shape[1]), dtype=sums.dtype)
        cast_votes(set_scores, sums, *self._layout, room, votes, first)


@dataclass
class RidgeMembers:
    model: RidgeModel  # its outputs are those of `Filled.label_sets`
    label_sets: Bools  # (L, K)
    labelsets: Ints  # (M, k)
    sharpness: float | None  # None for hard votes
    _additions = 0  # those made so far in this process

    @cached_property
    def _to_sums(self) -> Matrix:
        held = np.vstack([self.label_sets.T, np.ones(len(self.label_sets), dtype=bool)])
        return sparse.csr_matrix(held, dtype=np.float32)

    @cached_property
    def _groups(self) -> list[_Group]:
        members = [distinct_rows(self.label_sets[:, labels]) for labels in self.labelsets]
        size = max(1, _CACHE_CLASSES * len(members) // sum(len(each[0]) for each in members))
        parts = gen_batches(len(members), size)
        return [_Group(self.labelsets[part], members[part]) for part in parts]

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        self.model.ensure_solved()
        return self.votes_from(
            lambda block: self.model.outputs(X[block]), X.shape[0], self.model.precision, n_jobs
        )

    def hard_and_own_votes(self, X: Matrix) -> tuple[Floats, Floats]:
        scores = self.model.predict(X).T
        hard, own = np.empty((2, *self.labelsets.shape, X.shape[0]))
        self._cast(scores, None, hard, 0)
        self._cast(scores, self.sharpness, own, 0)
        return hard, own

    def _cast(self, outputs: Floats, sharpness: float | None, votes: Floats, first: int) -> None:
        """Write the votes that the model's outputs for the rows from `first` on give."""
        scores, lacking = np.split(np.ascontiguousarray(outputs), [len(self.label_sets)])
        sums, rows, start = self._to_sums @ scores, slice(first, first + scores.shape[1]), 0
        is_usual = sharpness == 2 and scores.dtype == votes.dtype
        for group in self._groups:
            members = slice(start, start := start + len(group.starts))
            if is_usual and self._additions >= _COMPILED_ADDITIONS:
                group.cast_compiled(scores, sums, votes[members], first)
            else:
                votes[members, :, rows] = group.vote(scores, sums, sharpness)
        if len(lacking) and sharpness is not None:
            votes[:, :, rows] += 2 * lacking[self.labelsets]

    def votes_from(
        self,
        set_scores: Callable[[slice], Floats],
        n_rows: int,
        dtype: type,
        n_jobs: int | None,
        step: str | None = None,
    ) -> Floats:
        """The votes, given the label sets' scores for any block of the rows."""
        self._additions += n_rows * sum(group.to_classes.nnz for group in self._groups)
        votes: Floats = np.empty((*self.labelsets.shape, n_rows), dtype=dtype)

        def fill(block: slice) -> None:
            all_scores = set_scores(block)
            for part in gen_batches(all_scores.shape[1], _CACHE_BYTES // all_scores.itemsize):
                self._cast(all_scores[:, part], self.sharpness, votes, block.start + part.start)

        size = _JOB_ROWS if n_rows > _JOB_ROWS else _JOB_ROWS // 2  # work for a second core
        jobs = [partial(fill, block) for block in gen_batches(n_rows, size)]
        run_jobs(jobs, n_jobs=n_jobs, threads=True, step=step)
        return votes


@dataclass(frozen=True)
class RidgeTrainer(Trainer):
    ridge: SharedRidge

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> RidgeMembers:
        return self.fit_with_held_out_votes(data, np.empty(0, dtype=int), 0, rng)[0]

    def fit_with_held_out_votes(
        self, data: TrainingSet, rows: Ints, n_folds: int, rng: np.random.Generator
    ) -> tuple[RidgeMembers, Floats]:
        """The members, and their exact leave-one-out votes on `rows`."""
        sharpness = number("sharpness", self.ridge.sharpness, least=0, strict=True)
        most_sets = whole("max_label_sets", self.ridge.max_label_sets)
        n_sets, n_members = min(most_sets, len(distinct_rows(data.Y)[0])), len(self.labelsets)
        require_memory(
            8 * n_sets * len(rows),
            f"the held-out scores of {n_sets:,} distinct label sets",
            "lower the ridge's max_label_sets",
        )
        require_memory(
            8 * n_sets * n_members,
            f"the classes of {n_members:,} members over {n_sets:,} distinct label sets",
            "lower n_labelsets",
        )
        ridge = LabelRidge(self.ridge, data, rng, most_sets)

        def members_of(filled: Filled) -> RidgeMembers:
            sets = distinct_rows(filled.drawn)[0]
            return RidgeMembers(ridge.model, sets, self.labelsets, sharpness if self.soft else None)

        members = members_of(ridge.filled)
        votes = np.empty((*self.labelsets.shape, len(rows)), dtype=np.float32)
        parts = ridge.solve(lambda filled: filled.label_sets()[1], rows, self.n_jobs)
        for places, filled, outputs in parts:
            own = members if filled is ridge.filled else members_of(filled)
            cast = own.votes_from(
                partial(_columns, outputs),
                outputs.shape[1],
                np.float32,
                self.n_jobs,
                "Collecting votes",
            )
            if len(parts) == 1:
                return members, cast
            votes[:, :, places] = cast
        return members, votes


def _columns(table: Floats, block: slice) -> Floats:
    return table[:, block]
