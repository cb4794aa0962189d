"""GLE: the generalized k-labelsets ensemble (Lo, Lin and Wang, IEEE TKDE)."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import candidates, choice, is_auto
from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.learners.arguments import Seed
from glebridge.learners.calibration import Calibration
from glebridge.learners.docs import learner_docs
from glebridge.learners.ensemble import TUNING_ROWS, LabelsetEnsemble
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.members.base import Trainer, all_votes
from glebridge.learners.parallel import one_blas_thread
from glebridge.learners.thresholds import Cut, CutSearch, Scoring, as_metric
from glebridge.learners.training import TrainingSet, can_hold_out, sample_rows
from glebridge.learners.tuning import (
    Folds,
    MemberVotes,
    Trial,
    cuts_in_threads,
    held_out_scores,
    refit_in_folds,
    split_votes,
    sum_up,
)
from glebridge.metrics import Metric
from glebridge.progress import track

Grid = float | str | list[float]

_GAMMAS = tuple(10.0**exponent for exponent in range(7, -1, -1))  # the first wins a tie


@dataclass(frozen=True)
class Weighting:
    """How the cells count in the objective. Plain GLE has only the one that treats all alike."""

    power: float = 0.0
    costs: Floats | None = None  # (N, K), already raised to `power`
    odds: Floats | None = None  # (K,), see `tilt`


def tilt(scores: Floats, odds: Floats | None) -> Floats:
    """Multiply the odds that each label's score stands for by that label's factor."""
    if odds is None:
        return scores
    chance = np.clip((scores + 1) / 2, 0, 1)
    return np.asarray(2 * chance * odds / (chance * odds + 1 - chance) - 1)


class _Candidate(NamedTuple):
    which: int  # the index of the weighting
    nu: float
    gamma: float
    cut: Cut


@learner_docs
class GLE(LabelsetEnsemble):
    """The generalized k-labelsets ensemble: a weighted vote of members that each see k labels.

    Each of M members predicts a few random labels, its labelset, as one class. Their weights β
    minimise ½‖Y − H‖² + (γ/2)‖β‖² + (ν/2) tr(HᵀLH), where H is the weighted sum of the members'
    votes and L is the Laplacian of the label hypergraph. A label is predicted when its score is
    above `threshold_`; with `keep_top_` the row's best label is predicted too. `predict_proba`
    is calibrated on held-out scores, or with `paper=True` is (score + 1) / 2.

    Parameters
    ----------
    $members $weights $threshold $scoring
    paper : bool, default=False
        Makes "auto" mean the paper's method: SVM members, hard votes on their own training
        rows, no normalising, threshold 0, and γ by inner cross-validation.
    $unknown_labels $hierarchy $n_jobs $random_state

    Attributes
    ----------
    labelsets_ : int array of shape (M, k)
        The labels of each member.
    weights_ : array of shape (M,)
        β.
    labelset_size_, n_labelsets_, gamma_, nu_, threshold_, keep_top_
        The values used.
    tuning_curve_ : dict of arrays, for `pandas.DataFrame`
        Each setting tried, its best threshold, and the held-out "score" there.
    threshold_curve_ : dict of arrays
        The held-out "score" at each "threshold", for the chosen setting.

    References
    ----------
    $gle_paper

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(n_classes=6, random_state=0)
    >>> model = GLE(random_state=0).fit(X[:80], Y[:80])
    >>> model.predict(X[80:]).shape, model.labelsets_.shape
    ((20, 6), (15, 4))
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        labelset_size: int | str = "auto",
        n_labelsets: int | str = "auto",
        gamma: Grid = "auto",
        nu: Grid = "auto",
        votes: str = "auto",
        held_out: bool | str = "auto",
        normalize: bool | str = "auto",
        threshold: float | str = "auto",
        keep_top: bool | str = "auto",
        scoring: Scoring = "example_f1",
        inner_folds: int = 3,
        paper: bool = False,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.labelset_size = labelset_size
        self.n_labelsets = n_labelsets
        self.gamma = gamma
        self.nu = nu
        self.votes = votes
        self.held_out = held_out
        self.normalize = normalize
        self.threshold = threshold
        self.keep_top = keep_top
        self.scoring = scoring
        self.inner_folds = inner_folds
        self.paper = paper
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _weightings(self, data: TrainingSet) -> list[Weighting]:
        return [Weighting()]

    def _remember(self, chosen: Weighting, tried: list[Weighting]) -> None:
        """A subclass records its weighting here; `tried` has one entry per row of the curve."""

    def _gammas(self, weighting: Weighting) -> list[float]:
        gammas = candidates("gamma", self.gamma, _GAMMAS)
        if weighting.costs is None or not is_auto(self.gamma):
            return gammas
        return [gamma * float(np.mean(weighting.costs**2)) for gamma in gammas]

    def _holds_out(self) -> bool:
        return choice("held_out", self.held_out, (True, False), not self.paper)

    def _least_memory(self, n_rows: int, holds_out: bool) -> int:
        """The votes that β is fitted to, and the blocks they are joined from or ten M × M sums."""
        votes = self._vote_bytes(min(n_rows, TUNING_ROWS) if self._holds_out() else n_rows)
        return votes + max(0 if self._holds_out() else votes, 10 * 8 * self.n_labelsets_**2)

    def _fit_members(
        self, trainer: Trainer, data: TrainingSet, rng: np.random.Generator
    ) -> tuple[MemberVotes, Folds]:
        """Fit `members_`. Returns the votes that β is fitted to, and folds to judge settings by.

        The folds are made as they are read, since the paper's take new members.
        """
        member_rng, rng = rng.spawn(2)
        if self._holds_out() and can_hold_out(data):
            rows = sample_rows(len(data), TUNING_ROWS, rng)
            self.members_, votes = trainer.fit_with_held_out_votes(
                data, rows, self.inner_folds, member_rng
            )
            collected = MemberVotes(rows, votes)
            return collected, split_votes(collected, data, self.inner_folds, rng)
        self.members_ = trainer.fit(data, member_rng)
        collected = MemberVotes(np.arange(len(data)), all_votes(self.members_, data.X, self.n_jobs))
        return collected, refit_in_folds(trainer, data, self.inner_folds, TUNING_ROWS, rng)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_weights(data, rng, keep_folds=False)

    def _fit_weights(
        self, data: TrainingSet, rng: np.random.Generator, *, keep_folds: bool
    ) -> tuple[MemberVotes, Folds, Weighting]:
        """Fit the members and their weights, and return what the weights were found from."""
        trainer, search = self._prepare(data, rng)
        self.normalize_ = choice("normalize", self.normalize, (True, False), not self.paper)
        nus = candidates("nu", self.nu, [1.0])
        weightings = self._weightings(data)
        gammas = self._gammas(weightings[0])
        collected, folds = self._fit_members(trainer, data, rng)
        folds = list(folds) if keep_folds else folds

        tunes = can_hold_out(data) and (
            search.threshold is None or len(gammas) * len(nus) * len(weightings) > 1
        )
        calibrates = can_hold_out(data) and not self.paper
        costs = [each.costs for each in weightings]
        equations, trials = sum_up(
            collected,
            folds if tunes or calibrates else (),
            self.labelsets_,
            data,
            costs,
            self.n_jobs,
        )
        tried = list(self._try_all(trials, data, search, weightings, nus)) if tunes else []
        untuned = _Candidate(0, nus[0], gammas[0], search.untuned())
        # Rounded, so that settings which differ by rounding alone tie and the first wins.
        unit = search.unit(data)
        best = max(tried, key=lambda each: round(each.cut.quality / unit, 12), default=untuned)

        self.gamma_, self.nu_ = best.gamma, best.nu
        with one_blas_thread():
            self.weights_ = equations[best.which].solve([best.gamma], best.nu)[0]
        self._adopt(best.cut)
        if calibrates:
            (scores,) = self._held_out_scores(trials, best.which, [best.gamma], best.nu, data)
            rows = np.concatenate([trial.check.rows for trial in trials])
            self.calibration_ = Calibration.fit([(scores + 1) / 2], rows, data, rng)
        sign = 1 if search.metric.greater_is_better else -1
        self.tuning_curve_ = {
            "gamma": np.array([each.gamma for each in tried]),
            "nu": np.array([each.nu for each in tried]),
            "threshold": np.array([np.mean(each.cut.threshold) for each in tried]),
            "score": np.array([sign * each.cut.quality for each in tried]),
        }
        self._remember(weightings[best.which], [weightings[each.which] for each in tried])
        return collected, folds, weightings[best.which]

    def _held_out_scores(
        self, trials: list[Trial], which: int, gammas: list[float], nu: float, data: TrainingSet
    ) -> Iterator[Floats]:
        return held_out_scores(
            trials,
            which,
            gammas,
            nu,
            labelsets=self.labelsets_,
            n_labels=data.Y.shape[1],
            normalize=self.normalize_,
            n_jobs=self.n_jobs,
        )

    def _best_cut(self, search: CutSearch, scores: Floats, rows: TrainingSet) -> Cut:
        return search.best(scores, rows, 1.0 if self.normalize_ else float(np.abs(scores).max()))

    def _try_all(
        self,
        trials: list[Trial],
        data: TrainingSet,
        search: CutSearch,
        weightings: list[Weighting],
        nus: list[float],
    ) -> Iterator[_Candidate]:
        checked = data.take(np.concatenate([trial.check.rows for trial in trials]))

        def best_cut(odds: Floats | None, scores: Floats) -> Cut:
            return self._best_cut(search, tilt(scores, odds), checked)

        for (which, weighting), nu in product(enumerate(weightings), nus):
            gammas = self._gammas(weighting)
            tables = self._held_out_scores(trials, which, gammas, nu, data)
            judge = partial(best_cut, weighting.odds)
            cuts: Iterator[Cut]
            if search.metric.set_measure is None:  # may be the user's: slow, and unsafe in threads
                cuts = map(judge, tables)
            else:
                cuts = cuts_in_threads(judge, tables, checked.Y.size, self.n_jobs)
            with one_blas_thread():
                found = list(track(cuts, "Tuning", len(gammas)))
            for gamma, cut in zip(gammas, found, strict=True):
                yield _Candidate(which, nu, gamma, cut)


class KeptVotes:
    """Fits a GLE and keeps its votes, so that other settings can be tried without new members.

    `checked` has the training rows that the inner folds hold out, in the order of the scores.
    """

    def __init__(self, model: GLE, data: Dataset, groups: Ints | None = None) -> None:
        with model._fitting(data, None, None, groups=groups) as (rows, rng):
            collected, folds, weighting = model._fit_weights(rows, rng, keep_folds=True)
        self._model, self._odds = model, weighting.odds
        self.tuned_for = as_metric(model._tuned_for(rows))
        problem = model.labelsets_, rows, [weighting.costs], None
        (self._equations,), self._trials = sum_up(collected, folds, *problem)
        if not self._trials:
            raise DataError(f"{data.name} has one usable row, so none can be held out")
        self.n_folds = len(self._trials)
        checked = rows.take(np.concatenate([trial.check.rows for trial in self._trials]))
        self.checked = replace(checked, X=np.empty((len(checked), 0)))
        del model.members_  # they are most of its size

    def sample(self, n_rows: int) -> Self:
        """The same, with only so many random rows to check. β is still fitted to all."""
        part, chosen = copy(self), sample_rows(len(self.checked), n_rows, np.random.default_rng(0))
        part.checked, part._trials = self.checked.take(chosen), []
        for equations, check in self._trials:
            own = check.take(chosen[(chosen >= 0) & (chosen < len(check.rows))])
            chosen = chosen - len(check.rows)
            assert own.places is not None
            part._trials.append(
                Trial(equations, MemberVotes(own.rows, own.votes.take(own.places, 2)))
            )
        return part

    def weights(self, gamma: float, nu: float) -> Floats:
        """β, as `fit` finds it."""
        return np.asarray(self._equations.solve([gamma], nu)[0])

    def scores(self, gamma: float, nu: float) -> Floats:
        """The scores of each fold's rows under the β of the other folds."""
        (scores,) = self._model._held_out_scores(self._trials, 0, [gamma], nu, self.checked)
        return np.ascontiguousarray(tilt(scores, self._odds))

    def decisions(self, scores: Floats, threshold: float) -> Bools:
        return self._model._cut_at(scores, threshold)

    def threshold_curve(self, scores: Floats, metric: Metric) -> tuple[Floats, Floats]:
        """The thresholds that tuning would try, and the measure at each."""
        search = CutSearch(metric, None, (self._model.keep_top_,))
        best = self._model._best_cut(search, scores, self.checked)
        return best.thresholds, best.curve
