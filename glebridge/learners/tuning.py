"""Comparing settings of GLE's weights on votes that were collected once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_even_slices

from glebridge._arrays import Floats, Ints
from glebridge.learners.members.base import Trainer, all_votes
from glebridge.learners.parallel import run_jobs
from glebridge.learners.thresholds import Cut
from glebridge.learners.training import TrainingSet, sample_rows, split_folds
from glebridge.learners.weights import NormalEquations, label_scores, normal_equations
from glebridge.progress import track

_SCORE_CELLS = 2**23  # how many held-out scores are in memory at once
_TABLES = 64  # and for how many γ at most: small tables are quicker to judge while still in cache
_JOBS = 8  # for those scores; a job for each γ would take longer to start than to run


def _tables_at_once(n_cells: int) -> int:
    return min(max(1, _SCORE_CELLS // n_cells), _TABLES)


@dataclass(frozen=True)
class MemberVotes:
    """The members' votes on some of the training rows."""

    rows: Ints
    votes: Floats  # (M, k, rows or more)
    places: Ints | None = None  # of the rows among the votes, which the folds share

    def take(self, places: Ints) -> "MemberVotes":
        among_votes = places if self.places is None else self.places[places]
        return MemberVotes(self.rows[places], self.votes, among_votes)

    def equations(
        self,
        labelsets: Ints,
        data: TrainingSet,
        costs: Floats | None,
        n_jobs: int | None,
        parts: Sequence[Ints] = (),
    ) -> list[NormalEquations]:
        """Those of all these votes, followed by those of each part.

        They are scaled to the weight of all rows, so that γ means the same for a part as for all.
        """
        weights = data.weights[self.rows]
        if data.known is not None:
            costs = data.known * (1.0 if costs is None else costs)
        parts = np.arange(len(weights)), *parts
        return normal_equations(
            labelsets,
            self.votes,
            data.Y[self.rows],
            weights,
            None if costs is None else costs[self.rows],
            n_jobs,
            [(places, data.weights.sum() / weights[places].sum()) for places in parts],
        )


Folds = Iterable[tuple[MemberVotes, MemberVotes]]  # votes to fit β to, and votes to judge it by


class Trial(NamedTuple):
    """The equations for each cost matrix, and votes on other rows to judge their solutions by."""

    equations: list[NormalEquations]
    check: MemberVotes


def sum_up(
    collected: MemberVotes,
    folds: Folds,
    labelsets: Ints,
    data: TrainingSet,
    costs: Sequence[Floats | None],
    n_jobs: int | None,
) -> tuple[list[NormalEquations], list[Trial]]:
    """The equations of the collected votes for each cost matrix, and a trial for each fold."""
    trials, parts, checks = [], [], []
    for fit, check in folds:
        if fit.places is None:  # votes of its own
            own = [fit.equations(labelsets, data, each, n_jobs)[0] for each in costs]
            trials.append(Trial(own, check))
        else:
            parts.append(fit.places)
            checks.append(check)
    found = [collected.equations(labelsets, data, each, n_jobs, parts) for each in costs]
    whole, *of_parts = map(list, zip(*found, strict=True))
    return whole, trials + [Trial(*each) for each in zip(of_parts, checks, strict=True)]


def split_votes(
    collected: MemberVotes, data: TrainingSet, n_folds: int, rng: np.random.Generator
) -> Iterator[tuple[MemberVotes, MemberVotes]]:
    """Folds of held-out votes. β must not be judged on the votes it was fitted to."""
    for train, test in split_folds(data.row_groups[collected.rows], n_folds, rng):
        yield collected.take(train), collected.take(test)


def refit_in_folds(
    trainer: Trainer, data: TrainingSet, n_folds: int, most_rows: int, rng: np.random.Generator
) -> Iterator[tuple[MemberVotes, MemberVotes]]:
    """The paper's inner cross-validation: new members vote on their own rows and on the rest."""
    folds = split_folds(data.row_groups, n_folds, rng)
    for train, test in track(folds, "Inner folds", len(folds)):
        members = trainer.fit(data.take(train), rng)
        test = test[sample_rows(len(test), max(1, most_rows // n_folds), rng)]
        yield (
            MemberVotes(train, all_votes(members, data.X[train], trainer.n_jobs)),
            MemberVotes(test, all_votes(members, data.X[test], trainer.n_jobs)),
        )


def held_out_scores(
    trials: Sequence[Trial],
    which: int,
    gammas: Sequence[float],
    nu: float,
    *,
    labelsets: Ints,
    n_labels: int,
    normalize: bool,
    n_jobs: int | None,
) -> Iterator[Floats]:
    """For each γ, the scores of all the trials' check rows under their `which`-th equations."""
    betas = [trial.equations[which].solve(gammas, nu) for trial in trials]
    at_once = _tables_at_once(n_labels * sum(len(trial.check.rows) for trial in trials))
    for start in range(0, len(gammas), at_once):
        jobs = [
            partial(
                label_scores,
                labelsets,
                trial.check.votes,
                beta[start : start + at_once],
                n_labels,
                normalize=normalize,
                rows=trial.check.places,
            )
            for trial, beta in zip(trials, betas, strict=True)
        ]
        for scores in zip(*run_jobs(jobs, n_jobs=n_jobs, threads=True), strict=True):
            yield np.vstack(scores)


def cuts_in_threads(
    best_cut: Callable[[Floats], Cut], tables: Iterator[Floats], n_cells: int, n_jobs: int | None
) -> Iterator[Cut]:
    """`map(best_cut, tables)`, for tables of `n_cells` scores each."""
    while batch := list(islice(tables, _tables_at_once(n_cells))):
        parts = gen_even_slices(len(batch), _JOBS)
        jobs: list[Callable[[], list[Cut]]]
        jobs = [partial(list, map(best_cut, batch[part])) for part in parts]
        yield from chain(*run_jobs(jobs, n_jobs=n_jobs, threads=True))
