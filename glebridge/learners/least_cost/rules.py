"""For each kind of cost, the rule that finds a row's label set of least expected cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge._wording import nearest_hint
from glebridge.errors import DataError, Notice, OptionError
from glebridge.learners.hierarchy import capped
from glebridge.learners.least_cost.distribution import Distributions, all_sets
from glebridge.learners.rivals.joint import Joint, above_row_mean, cheaper_choices
from glebridge.learners.training import TrainingSet, mean_costs
from glebridge.metrics import (
    COSTS,
    METRICS,
    Confusion,
    Metric,
    PairedCosts,
    Prices,
    bound_cost,
    cost_matrix,
)

SetCosts = Callable[[Bools, Bools], Floats]  # of each prediction (columns) for each truth (rows)

_LIKELY_SETS = 8
_FEW_SAMPLES = 128  # for the user's function, which is called for each
_NEIGHBOURS = 4  # the labels that a search tries to add, and to drop, in each step
_ON_LABELS = ("subset", "micro_f1", "macro_f1")
_NAMES = (*COSTS, *_ON_LABELS)
_NEED_COUNTS = ("annotation_f", "retrieval_f", "mean_cost")
DECISION_COSTS = (*_ON_LABELS, *_NEED_COUNTS)  # those that LeastCost takes beyond CLEMS's
_MEASURES = {
    "example_f1": "f1",
    "hamming_loss": "hamming",
    "unnormalised_rank_loss": "rank",
    "composition_loss": "composition",
    "subset_loss": "subset",
}


def best_f(chances: Floats, weights: Floats, miss: Floats | float, alarm: Floats | float) -> Floats:
    """For each column, the best F that cutting it cuts, if the chances are right."""
    order = np.argsort(-chances, axis=0)
    ranked, weighed = np.take_along_axis(chances, order, axis=0), weights[order]
    hits = miss * (weighed * ranked).cumsum(axis=0)
    alarms = alarm * (weighed * (1 - ranked)).cumsum(axis=0)
    return np.asarray((2 * hits / np.maximum(hits + alarms + hits[-1], 1e-300)).max(axis=0))


def f1_cuts(chances: Floats, weights: Floats) -> Floats:
    """For each column, the chance at which predicting the label leaves the macro F1 as it is.

    For a common label that is half of its F1. A rare one may have no true row and no prediction.
    It is then left out, which is as if its F1 were the others' mean, and its cut is higher. The
    hits and mistakes on as many new rows as these are taken to be Poisson, and
    1 / n = ∫ exp(−n u) du gives the expected ratios.
    """
    u = np.geomspace(1e-8, 40, 200)[:, None]
    z, du = np.exp(-u), u * np.log(u[1] / u[0])
    cuts = np.full(chances.shape[1], 0.5)
    for _ in range(12):
        taken = chances > cuts
        hits, mistakes = weights @ (chances * taken), weights @ np.abs(taken - chances)
        mass = np.exp(hits * (z**2 - 1) + mistakes * (z - 1)) * du
        as_it_is, with_hit, with_mistake = (
            (2 * (hit + hits * z**2) * z ** (2 * hit + mistake) * mass).sum(axis=0)
            for hit, mistake in ((0, 0), (1, 0), (0, 1))
        )
        unused = np.exp(-hits - mistakes)
        mean = as_it_is.sum() / max((1 - unused).sum(), 1e-300)
        gain, loss = with_hit - with_mistake, as_it_is + unused * mean - with_mistake
        cuts = (cuts + loss / (gain + loss)) / 2
    return cuts


@dataclass(frozen=True)
class Cuts:
    """What the measures over many rows need from training, so that each row is decided alone.

    A cell raises an F exactly when its odds, weighted by the costs, are above F / (2 − F). For the
    plain F1 that is a chance above F / 2.
    """

    micro_cut: float
    macro_cuts: Floats  # (K,)
    miss: Floats | None  # (K,), each label's mean cost in the training rows
    false_alarm: Floats | None
    retrieval_f: Floats | None

    @classmethod
    def of(cls, chances: Floats, weights: Floats, data: TrainingSet) -> Self:
        """`chances` are the held-out ones of rows with these weights."""
        cells = np.repeat(weights, chances.shape[1])
        micro = float(best_f(chances.reshape(-1, 1), cells, 1, 1)[0]) / 2
        macro = f1_cuts(chances, weights / weights.mean())
        if data.counts is None and data.costs is None:
            return cls(micro, macro, None, None, None)
        miss, alarm = mean_costs(data.Y, data.cost_matrix("LeastCost"), data.weights, data.known)
        return cls(micro, macro, miss, alarm, best_f(chances, weights, miss, alarm))


@dataclass(frozen=True)
class Rule:
    """A cost, and either a decision from the labels' chances alone or a search among the sets."""

    name: str
    n_labels: int
    costs: SetCosts
    from_chances: Callable[[Floats], Bools] | None = None
    search: Callable[[Joint], Bools] | None = None
    mistake: float | None = None  # if the cost is 1 − F1 and this much for each mistake
    prices: tuple[Floats, Floats] | None = None  # if the cost is their sum over the mistakes
    n_samples: int = 512  # of label sets, where there are too many to list

    @cached_property
    def _all_costs(self) -> tuple[Bools, Floats]:
        """Every prediction, the smaller first so that it wins a tie, and its cost for any truth."""
        truths = all_sets(self.n_labels)
        predictions = truths[np.argsort(truths.sum(axis=1), kind="stable")]
        return predictions, self.costs(truths, predictions)

    def expected(self, joint: Joint, predictions: Bools) -> Floats:
        """The expected cost of each of these predictions."""
        if self.prices is None:
            return np.asarray(joint.chances @ self.costs(joint.sets, predictions))
        miss, alarm = self.prices
        chances = joint.marginals
        return np.asarray(~predictions @ (chances * miss) + predictions @ ((1 - chances) * alarm))

    def decide(self, rows: Distributions) -> Bools:
        if self.from_chances is not None:
            return self.from_chances(rows.chances)
        if rows.is_exact:
            predictions, costs = self._all_costs
            expected = rows.table() @ costs
            least = expected.min(axis=1, keepdims=True)
            return np.asarray(predictions[(expected <= least * (1 + 1e-9)).argmax(axis=1)])
        if self.mistake is not None:
            from glebridge.learners.least_cost.loops import best_for_f1

            chosen = np.zeros(rows.chances.shape, dtype=bool)
            for row, (labels, draws) in zip(chosen, rows.samples(self.n_samples), strict=True):
                row[labels] = best_for_f1(draws, self.mistake)
            return chosen
        assert self.search is not None
        return np.array([self.search(joint) for joint in rows.joints(self.n_samples)])


def checked_cost(cost: Any, label_names: Sequence[Any] | None) -> Any:
    """A cost's own name, Prices in the labels' order, or the user's function."""
    if isinstance(cost, Metric) and METRICS.get(cost.name) == cost:
        cost = cost.name
    cost = bound_cost(cost, label_names)
    if callable(cost):
        return cost
    name = str(cost).strip().lower().replace("-", "_")
    if (name := _MEASURES.get(name, name)) not in (known := (*_NAMES, *_NEED_COUNTS)):
        raise OptionError(
            f"cost must be one of {', '.join(known)}, a promise such as recall:0.9, Prices, or a "
            f"function of (truth, prediction); got {cost!r}{nearest_hint(name, known)}"
        )
    return name


def make_rule(cost: Any, cuts: Cuts) -> Rule:
    """The rule for a `checked_cost`."""
    n_labels = len(cuts.macro_cuts)
    name = str(getattr(cost, "name", getattr(cost, "__name__", cost)))
    costs = partial(cost_matrix, cost)

    def priced(miss: Any, alarm: Any) -> Rule:
        miss, alarm = (np.broadcast_to(each, n_labels) for each in (miss, alarm))
        return Rule(
            name, n_labels, costs, partial(cheaper_choices, miss, alarm), prices=(miss, alarm)
        )

    if isinstance(cost, Prices):
        return priced(*cost.per_label(n_labels))
    if callable(cost):
        search = partial(_search_function, PairedCosts(cost))
        return Rule(name, n_labels, costs, search=search, n_samples=_FEW_SAMPLES)
    if cost == "hamming":
        return priced(1 / n_labels, 1 / n_labels)
    if cost == "rank":
        return Rule(name, n_labels, costs, above_row_mean)
    if cost == "subset":
        return Rule(name, n_labels, _mismatch, search=_likeliest)
    if cost == "jaccard":
        ones = np.ones(n_labels)
        return Rule(name, n_labels, costs, search=partial(_search_nested, cost, ones, ones))
    if cost in ("f1", "composition"):
        return Rule(name, n_labels, costs, mistake=0.0 if cost == "f1" else 5 / n_labels)
    if cost in ("micro_f1", "macro_f1"):
        cut = cuts.micro_cut if cost == "micro_f1" else cuts.macro_cuts
        return priced(1 - cut, cut)
    miss, alarm = cuts.miss, cuts.false_alarm
    if miss is None or alarm is None or cuts.retrieval_f is None:
        raise DataError(
            f"cost={cost!r} needs a model that was fitted with tag counts or costs: "
            + Notice.naming("read the training data with {counts}")
        )
    if cost == "mean_cost":
        return priced(miss, alarm)
    if cost == "retrieval_f":
        return priced(miss * (1 - cuts.retrieval_f / 2), alarm * cuts.retrieval_f / 2)
    weighted = partial(_weighted_cost, "f1", miss, alarm)
    return Rule(name, n_labels, weighted, search=partial(_search_nested, "f1", miss, alarm))


def rule_of_cuts(name: str, cuts: Floats, pairs: Ints) -> Rule:
    """Predict from these chances up."""

    def decide(chances: Floats) -> Bools:
        return np.asarray(capped(chances, pairs).clip(0) >= cuts)

    alarm = cuts.clip(0, 1)
    return Rule(name, len(cuts), partial(cost_matrix, "hamming"), decide, prices=(1 - alarm, alarm))


def _mismatch(truths: Bools, predictions: Bools) -> Floats:
    return 1.0 * (cost_matrix("hamming", truths, predictions) > 0)


def _likeliest(joint: Joint) -> Bools:
    return np.asarray(joint.sets[joint.chances.round(12).argmax()])


def _weighted_cost(
    cost: str, miss: Floats, alarm: Floats, truths: Bools, predictions: Bools
) -> Floats:
    hits, alarms = (truths * miss) @ predictions.T, (~truths * alarm) @ predictions.T
    missed = np.maximum((truths @ miss)[:, None] - hits, 0)
    return COSTS[cost](Confusion(hits, alarms, missed, np.zeros(1)))


def _search_nested(cost: str, miss: Floats, alarm: Floats, joint: Joint) -> Bools:
    """The best of the likeliest sets, and of those that take the labels by their weighted odds."""
    odds = miss / np.maximum(alarm, 1e-100) * joint.marginals / (1 - joint.marginals)
    places, possible = np.argsort(np.argsort(-odds, kind="stable")), joint.sets.any(axis=0)
    nested = places < np.arange(possible.sum() + 1)[:, None]
    likeliest = np.argsort(-joint.chances, kind="stable")[:_LIKELY_SETS]
    sets, used = np.vstack([nested, joint.sets[likeliest]]), possible | nested[-1]
    costs = _weighted_cost(cost, miss[used], alarm[used], joint.sets[:, used], sets[:, used])
    return np.asarray(sets[(joint.chances @ costs).round(12).argmin()])


def _search_function(cost: PairedCosts, joint: Joint) -> Bools:
    """A local search, since the user's function is slow and nothing is known of its form.

    What each label's miss and false alarm cost, in the likeliest set, gives the first guess and
    says which labels are nearest to being worth a change.
    """
    likeliest, single = _likeliest(joint), np.eye(len(joint.marginals), dtype=bool)
    on, off = likeliest | single, likeliest & ~single
    miss = cost(on, off) - cost(on, on)
    alarm = cost(off, on) - cost(off, off)
    gain, loss = joint.marginals * miss, (1 - joint.marginals) * alarm
    order = np.argsort((loss - gain) / (abs(loss) + abs(gain) + 1e-300), kind="stable")
    # A label too rare for the sample still counts where missing it is dear.
    rare = ~joint.sets.any(axis=0) & (gain > loss / 10)
    truths = np.vstack([joint.sets, on[rare]])
    chances = np.append(joint.chances, joint.marginals[rare])
    tried: dict[bytes, float] = {}

    def expected(labels: Bools) -> float:
        if (key := labels.tobytes()) not in tried:
            tried[key] = float(chances @ cost(truths, np.broadcast_to(labels, truths.shape)))
        return tried[key]

    best = min([single[0] & False, gain > loss, likeliest, single[order[0]]], key=expected)
    while True:
        changes = [*order[~best[order]][:_NEIGHBOURS], *order[best[order]][-_NEIGHBOURS:]]
        nearby = min(best ^ single[changes], key=expected)
        if expected(nearby) >= expected(best) * (1 - 1e-9):
            return np.asarray(best)
        best = nearby
