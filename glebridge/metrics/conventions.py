"""The measures as MEKA, MULAN and scikit-learn compute them, for comparing with their figures.

The libraries differ from us and from each other on empty label sets and on tied scores. In the two
Java libraries a tie is settled by the order of the labels or rows, and weights count for nothing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import as_labels, as_weights
from glebridge._wording import warn
from glebridge.errors import Notice, OptionError
from glebridge.metrics import confusion, curves, probabilities, ranking, sets
from glebridge.metrics.confusion import Confusion, Formula
from glebridge.metrics.cost_sensitive import CostFunction
from glebridge.metrics.entries import ranking_scores, scored_entries

Measure = Callable[..., float]


def _of_hits(formula: Formula, counts: Confusion) -> Floats:
    """0 without a true positive, even if there was none to find."""
    return formula(counts) * (counts.tp > 0)


_ZERO_IF_EMPTY: dict[str, Formula] = {
    each.__name__: partial(_of_hits, each)
    for each in (confusion.precision, confusion.recall, confusion.f1, confusion.jaccard)
}


def _zero_if_empty(*functions: sets.SetFunction) -> dict[str, Measure]:
    return {
        each.name: replace(
            each,
            measure=replace(each.measure, formula=_ZERO_IF_EMPTY[each.measure.formula.__name__]),
        )
        for each in functions
    }


def counting_every_label(function: Measure) -> Measure:
    """Our measure, but with no label left out of a mean over labels. An unused one counts 1."""
    if isinstance(function, partial):
        return partial(counting_every_label(function.func), **function.keywords)
    if isinstance(function, sets.SetFunction | CostFunction):
        return replace(function, measure=replace(function.measure, every_label=True))
    return function


def _weka_order(row: list[float]) -> list[int]:
    """The positions of a row from low to high, with ties where Weka's `Utils.sort` leaves them.

    That is a median-of-three quicksort, which is not stable.
    """
    order = list(range(len(row)))

    def swap(i: int, j: int) -> None:
        order[i], order[j] = order[j], order[i]

    spans = [(0, len(row) - 1)]
    while spans:
        low, high = spans.pop()
        if high <= low:
            continue
        middle = (low + high) // 2
        for i, j in ((low, middle), (low, high), (middle, high)):
            if row[order[i]] > row[order[j]]:
                swap(i, j)
        if high - low < 3:
            continue
        swap(middle, high - 1)
        pivot, up, down = row[order[high - 1]], low + 1, high - 2
        while True:
            while row[order[up]] < pivot:
                up += 1
            while row[order[down]] > pivot:
                down -= 1
            if up >= down:
                break
            swap(up, down)
            up, down = up + 1, down - 1
        swap(up, high - 1)
        spans += [(low, up - 1), (up + 1, high)]
    return order


def _weka_sorted(scores: Floats) -> Ints:
    return np.array([_weka_order(row) for row in scores.tolist()])


def _last_wins(scores: Floats) -> Ints:
    return np.argsort(scores, axis=1, kind="stable")


def _first_wins(scores: Floats) -> Ints:
    return np.argsort(-scores, axis=1, kind="stable")[:, ::-1]


def _untied(
    measure: Measure, order: Callable[[Floats], Ints], truth: Matrix, scores: Matrix
) -> float:
    """The measure of each label's place in its row, in an order from low to high."""
    entries = scored_entries(truth, None, "refuse")
    places = np.argsort(order(ranking_scores(scores, entries, None)), axis=1)
    return measure(entries.labels, places * 1.0)


def _precision_of_labelled_rows(truth: Matrix, scores: Matrix) -> float:
    rows = truth.any(axis=1)
    return ranking.average_precision(truth[rows], scores[rows]) if rows.any() else np.nan


def _auc_of_every_label(
    truth: Matrix, scores: Matrix, sample_weight: ArrayLike | None = None
) -> float:
    """NaN if any label has no curve, because it never or always occurs."""
    return float(curves.label_areas(truth, scores, sample_weight, "refuse").auc.mean())


def _label_precisions(truth: Bools, scores: Floats, weights: Floats) -> Floats:
    return curves.label_areas(truth, scores, weights, "refuse").average_precision


def _precisions_by_row_order(truth: Bools, scores: Floats, weights: Floats) -> Floats:
    return _label_precisions(truth, np.argsort(_first_wins(scores.T), axis=1).T * 1.0, weights)


def _precisions_or_zero(truth: Bools, scores: Floats, weights: Floats) -> Floats:
    return np.nan_to_num(_label_precisions(truth, scores, weights))


def _mean_precision(
    of_labels: Callable[[Bools, Floats, Floats], Floats],
    mean: Callable[[Floats], Any],
    truth: Matrix,
    scores: Matrix,
    sample_weight: ArrayLike | None = None,
) -> float:
    labels, _, weights = entries = scored_entries(truth, sample_weight, "refuse")
    return float(mean(of_labels(labels, ranking_scores(scores, entries, None), weights)))


def _coverage_from_one(
    truth: Matrix, scores: Matrix, sample_weight: ArrayLike | None = None
) -> float:
    steps, labels = (
        ranking.coverage(truth, scores, sample_weight=sample_weight),
        as_labels(truth, "truth"),
    )
    return steps + float(
        np.average(labels.any(axis=1), weights=as_weights(sample_weight, len(labels)))
    )


@dataclass(frozen=True)
class Convention:
    """A library's measures. Those in `usual` are computed unasked."""

    title: str
    usual: dict[str, Measure]
    others: dict[str, Measure]
    formulas: dict[str, Formula]  # for each label's precision, recall and F1
    label_precisions: Callable[[Bools, Floats, Floats], Floats]  # each label's average precision
    takes_weights: bool = False

    def measure(self, name: str, ours: Measure | None) -> Measure:
        """Its function for our measure of this name. `ours` is None for a user's own measure."""
        known = self.usual | self.others
        if ours is not None and name in known:
            return known[name]
        if ours is not None and re.sub(r"\d+$", "N", name) in known:
            return ours
        raise OptionError(f"{self.title} has no {name}; it has {', '.join(known)}")

    def weights(self, sample_weight: ArrayLike | None) -> ArrayLike | None:
        """The weights that it uses, with a warning if it ignores some that differ."""
        if self.takes_weights:
            return sample_weight
        if sample_weight is not None and len(np.unique(sample_weight)) > 1:
            warn(f"{self.title}'s measures ignore the rows' weights, and so do these")
        return None

    def check_whole_rows(self, partly_known: bool) -> None:
        if partly_known:
            raise OptionError(
                f"{self.title}'s measures are not defined for partly known rows; "
                + Notice.naming(
                    "leave out {convention}, or those rows with {unknown_labels='drop'}"
                )
            )


def _as_ours(*functions: Measure) -> dict[str, Measure]:
    return {each.__name__: each for each in functions}


def _of_every_label(*functions: Measure) -> dict[str, Measure]:
    return {each.__name__: counting_every_label(each) for each in functions}


_F1 = sets.example_f1, sets.micro_f1, sets.macro_f1
_BY_LABEL = sets.micro_precision, sets.micro_recall, sets.macro_precision, sets.macro_recall
_BY_ROW = sets.example_precision, sets.example_recall

CONVENTIONS = {
    "meka": Convention(
        "MEKA",
        {
            **_as_ours(sets.hamming_loss, sets.subset_loss, sets.jaccard),
            **_zero_if_empty(*_F1),
            "ranking_loss": partial(_untied, ranking.ranking_loss, _weka_sorted),
            "one_error": partial(_untied, ranking.one_error, _first_wins),
            "average_precision": ranking.average_precision,
            "macro_auc": _auc_of_every_label,
        },
        {
            **_zero_if_empty(*_BY_LABEL),
            "mean_average_precision": partial(_mean_precision, _label_precisions, np.mean),
        },
        _ZERO_IF_EMPTY,
        _label_precisions,
    ),
    "mulan": Convention(
        "MULAN",
        {
            **_as_ours(sets.hamming_loss, sets.subset_loss, sets.jaccard),
            **_of_every_label(*_F1),
            "ranking_loss": partial(_untied, ranking.ranking_loss, _last_wins),
            "one_error": partial(_untied, ranking.one_error, _last_wins),
            "average_precision": partial(_untied, _precision_of_labelled_rows, _last_wins),
            "coverage": partial(_untied, ranking.coverage, _last_wins),
            "macro_auc": _auc_of_every_label,
            "micro_auc": curves.micro_auc,
        },
        {
            **_of_every_label(*_BY_LABEL, *_BY_ROW),
            "mean_average_precision": partial(
                _mean_precision, _precisions_by_row_order, curves.mean_of_defined
            ),
        },
        confusion.FORMULAS,
        _precisions_by_row_order,
    ),
    "sklearn": Convention(
        "scikit-learn",
        {
            **_as_ours(sets.hamming_loss, sets.subset_loss),
            **_zero_if_empty(sets.jaccard, *_F1),
            **_as_ours(ranking.ranking_loss, ranking.average_precision),
            "coverage": _coverage_from_one,
            "macro_auc": _auc_of_every_label,
            **_as_ours(curves.micro_auc, probabilities.log_loss, probabilities.brier_score),
        },
        {
            **_zero_if_empty(*_BY_LABEL, *_BY_ROW),
            "mean_average_precision": partial(_mean_precision, _precisions_or_zero, np.mean),
            "ndcg_at_N": ranking.ndcg_at_n,
        },
        _ZERO_IF_EMPTY,
        _precisions_or_zero,
        takes_weights=True,
    ),
}
OWN_CONVENTION = "glebridge"
EARLIER_CONVENTION = "glebridge-0.3"  # ours, but `counting_every_label`, as 0.2.0 and 0.3.0 scored


def convention_name(given: object) -> str:
    """A key of `CONVENTIONS`, `EARLIER_CONVENTION`, or `OWN_CONVENTION`, as which None counts."""
    name = OWN_CONVENTION if given is None else str(given).strip().lower()
    name = "sklearn" if name in ("scikit-learn", "scikit_learn") else name
    if name not in (*CONVENTIONS, OWN_CONVENTION, EARLIER_CONVENTION):
        raise OptionError(
            "convention must be 'meka', 'mulan', 'sklearn', 'glebridge' (ours) or "
            f"{EARLIER_CONVENTION!r} (ours up to that release); got {given!r}"
        )
    return name


def find_convention(given: object) -> Convention | None:
    """None for our own rules, today's or the earlier ones."""
    return CONVENTIONS.get(convention_name(given))
