"""The cut on the chances that keeps a promised recall or precision, found on held-out rows.

Rows of one group are not independent, and a heavy row decides more than a light one. So the bounds
count Kish's effective number of groups, (Σw)² / Σw², which for equal groups is their number.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtr, expit, rel_entr

from glebridge._arrays import Bools, Floats, Ints
from glebridge._wording import listed, warn
from glebridge.errors import DataError, OptionError

_SHARE = r"\s*[:=]\s*([-+.\de]+)\s*"
_TEXT = re.compile(
    rf"(recall|precision){_SHARE}(?:,\s*confidence{_SHARE}|,\s*per_label\s*=\s*(true|false)\s*)*"
)
_STARTS = np.array([1, 4, 16])  # of the tests of a precision, in the fewest rows that could pass
_ROUNDING = 1e-5  # in rows
# The cuts that are tried, from the top. Model files have a sum for each, so they may not change.
_CUTS = np.append(expit(np.linspace(12, -12, 601)), 0)
_LEAST_PRECISE = _CUTS[415]  # about 0.01; no precision is sought below it
_NAMED_LABELS = 50


@dataclass(frozen=True)
class Promise:
    """A recall or a precision to reach: on average, or else with a confidence."""

    measure: str
    level: float
    confidence: float | None = None
    per_label: bool = False

    def __post_init__(self) -> None:
        shares = {self.measure: self.level}
        if self.confidence is not None:
            shares["confidence"] = self.confidence
        for name, value in shares.items():
            if not (isinstance(value, Real) and 0 < float(value) < 1):
                raise OptionError(f"{name} must be above 0 and below 1, such as 0.9; got {value!r}")
        if self.per_label not in (True, False):
            raise OptionError(f"per_label must be True or False; got {self.per_label!r}")

    @classmethod
    def parse(cls, cost: Any) -> Self | None:
        """What a text such as "recall:0.9,confidence=0.95" stands for. None for any other cost."""
        text = cost.strip().lower().replace("per-", "per_") if isinstance(cost, str) else ""
        if not text.startswith(("recall", "precision")):
            return None
        try:
            found = _TEXT.fullmatch(text)
            if not found or max(map(text.count, ("confidence", "per_label"))) > 1:
                raise ValueError
            level, confidence = float(found[2]), float(found[3]) if found[3] else None
        except ValueError:
            raise OptionError(
                "a promise is written as recall:0.9, precision:0.8 or "
                f"recall:0.9,confidence=0.95,per_label=true; got {cost!r}"
            ) from None
        return cls(found[1], level, confidence, found[4] == "true")

    def __str__(self) -> str:
        confidence = "" if self.confidence is None else f",confidence={float(self.confidence)}"
        per_label = ",per_label=true" if self.per_label else ""
        return f"{self.measure}:{float(self.level)}{confidence}{per_label}"

    @property
    def _doubt(self) -> float:
        """The chance with which one test may err."""
        assert self.confidence is not None
        return (1 - self.confidence) / (len(_STARTS) if self.measure == "precision" else 1)

    @property
    def fewest_rows(self) -> int:
        """With fewer, not even a flawless result would show that the promise is kept."""
        if self.confidence is None:
            return int(np.ceil((self.level - 1e-9) / (1 - self.level)))
        return int(np.ceil(np.log(self._doubt) / np.log(self.level) - _ROUNDING))

    def _holds(self, loss: Floats, n: Floats | float, is_binary: bool) -> Bools:
        """Whether a mean loss on n rows shows that new rows lose at most 1 − level.

        On average, that is conformal risk control (Angelopoulos et al., 2024). With a confidence
        it is the binomial test if a row loses all or nothing, and else the Hoeffding–Bentkus bound
        (Bates et al., 2021).
        """
        allowed = 1 - self.level
        if self.confidence is None:
            return np.asarray(n * loss + 1 <= allowed * (n + 1) + _ROUNDING)
        n, loss = np.floor(n + _ROUNDING), loss.clip(0, allowed)
        p = bdtr(np.ceil(n * loss - _ROUNDING), n.astype(int), allowed)
        if not is_binary:
            divergence = rel_entr(loss, allowed) + rel_entr(1 - loss, self.level)
            p = np.minimum(np.e * p, np.exp(-n * divergence))
        return np.asarray((p <= self._doubt) & (loss < allowed))

    def cut(self, sums: Floats, is_one_label: bool, least: float = 0, lost: float = 0) -> float:
        """The chance, from `least` up, at which to cut; NaN if the `_sums` show none.

        `lost` is the share of the recall that not even the last cut catches.
        """
        weights, false, squares = sums[:, least <= _CUTS].astype(float)
        total = weights.cumsum()
        if not total.any():
            return np.nan
        # A single label of single rows of equal weight is lost whole, or not at all.
        is_binary = is_one_label and np.array_equal(weights, squares)
        n = total**2 / np.maximum(squares.cumsum(), 1e-300)
        if self.measure == "recall":
            loss = np.maximum(1 - total / total[-1], lost)
            kept = np.flatnonzero(self._holds(loss, n[-1], is_binary))[:1]
        else:
            loss = false.cumsum() / np.maximum(total, 1e-300)
            kept = np.flatnonzero(self._shown_precise(loss, n, is_binary) & (weights > 0))[-1:]
        return float(_CUTS[kept[0]]) if len(kept) else np.nan

    def _shown_precise(self, loss: Floats, n: Floats, is_binary: bool) -> Bools:
        """Precision can rise and fall as the cut is lowered, so one of many cuts may pass by luck.

        Learn-then-Test (Angelopoulos et al., 2025) therefore goes down from a few starts that do
        not depend on the labels, each time until a cut fails.
        """
        holds = self._holds(loss, n, is_binary)
        if self.confidence is None:
            return holds
        shown, most = np.zeros_like(holds), np.maximum.accumulate(n) + _ROUNDING
        for start in most.searchsorted(_STARTS * self.fewest_rows):
            shown[start:] |= np.logical_and.accumulate(holds[start:])
        return shown


def _sums(
    chances: Floats, weights: Floats, is_false: Bools, groups: Ints, lists: Ints, n_lists: int
) -> Floats:
    """What lowering the cut to each of `_CUTS` adds in each list of entries, (lists, 3, cuts).

    That is the entries' weight, that of the false ones, and the sum of their groups' squares.
    """
    steps = np.searchsorted(-_CUTS, -chances)
    order = np.argsort(steps, kind="stable")
    own = pd.Series(weights[order]).groupby([lists[order], groups[order]], sort=False)
    before = np.empty(len(order))
    before[order] = own.cumsum() - weights[order]
    added = weights, weights * is_false, weights * (weights + 2 * before)
    places, shape = lists * len(_CUTS) + steps, (n_lists, len(_CUTS))
    tables = [np.bincount(places, each, np.prod(shape)).reshape(shape) for each in added]
    return np.stack(tables, axis=1, dtype=np.float32)


def unseen_tags(Y: Bools, groups: Ints, is_learned: Bools) -> Bools:
    """The true entries whose label no other learned group has. A new row's would have no column."""
    rows, labels = (Y & is_learned[:, None]).nonzero()
    lowest, highest = np.full(Y.shape[1], groups.max()), np.full(Y.shape[1], -1)
    np.minimum.at(lowest, labels, groups[rows])
    np.maximum.at(highest, labels, groups[rows])
    return np.asarray(Y & (lowest >= groups[:, None]) & (highest <= groups[:, None]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that promises need of the held-out rows: `_sums` for each label, and last for all."""

    recall: Floats  # of the true entries; in the last list, those of a row share its weight
    precision: Floats
    lost: float = 0.0  # the share of that last list's weight that is of `unseen_tags`
    leak: str = ""  # as in a TrainingSet; nothing is then promised

    @classmethod
    def of(cls, chances: Floats, Y: Bools, known: Bools, weights: Floats, groups: Ints) -> Self:
        """Only known labels count, of rows with a weight above 0."""
        known = known & (weights > 0)[:, None]
        weights = weights / weights[weights > 0].min().clip(1e-9 * weights.max())

        def sums(counted: Bools, sharers: Floats) -> Floats:
            rows, labels = counted.nonzero()
            own, rest = chances[counted], (~Y[counted], groups[rows])
            each = _sums(own, weights[rows], *rest, labels, Y.shape[1])
            return np.vstack([each, _sums(own, weights[rows] / sharers[rows], *rest, 0 * rows, 1)])

        true, likely = known & Y, known & (chances >= _LEAST_PRECISE)
        return cls(sums(true, true.sum(axis=1)), sums(likely, np.ones(len(Y))))

    def _cuts(self, promise: Promise, pairs: Ints) -> Floats:
        """No label's is below its parent's, so none is predicted without that."""
        *each, together = self.recall if promise.measure == "recall" else self.precision
        if not promise.per_label:
            return np.full(len(each), promise.cut(together, len(each) == 1, lost=self.lost))
        cuts = np.array([promise.cut(sums, True) for sums in each])
        if promise.measure == "precision":
            for child, _ in pairs:
                least = cuts[pairs[pairs[:, 0] == child, 1]].max()
                cuts[child] = promise.cut(each[child], True, least)
        else:
            for child, parent in pairs[::-1]:
                cuts[parent] = np.minimum(cuts[parent], cuts[child])
        return cuts

    @cached_property
    def _found(self) -> dict[Promise, Floats]:
        return {}

    def cuts(self, promise: Promise, pairs: Ints, labels: list[Any]) -> Floats:
        """For each label, the least chance at which the promise has it predicted.

        `pairs` are (child, parent) from the top down, and no child is likelier than its parent.
        """
        if self.leak:
            raise DataError(f"{promise} cannot be promised: {self.leak}")
        if promise not in self._found:
            self._found[promise] = self._cuts(promise, pairs)
        cuts, is_recall = self._found[promise], promise.measure == "recall"
        if not (lacking := np.isnan(cuts)).any():
            return cuts
        if is_recall and self.lost and not promise.per_label:
            for level in range(99, 0, -1):
                if not np.isnan(self._cuts(replace(promise, level=level / 100), pairs)).any():
                    raise DataError(
                        f"{promise} cannot be promised: tags that no other row or group has, and "
                        f"that no model could predict, take {self.lost:.1%} of the recall. Ask "
                        f"for at most {level / 100}, or add rows, or remove the rarest tags"
                    )
        which = "that have the label" if promise.per_label else "that have a label"
        need = f"it takes at least {promise.fewest_rows} held-out rows, or groups of rows,"
        cause = (
            f"{need} {which}"
            if is_recall
            else f"no cut on the chances is shown to reach it; {need} above the cut"
        )
        if lacking.all():
            raise DataError(f"{promise} cannot be promised: {cause}. Ask for less, or add rows")
        names = listed((str(labels[each]) for each in np.flatnonzero(lacking)), _NAMED_LABELS)
        warn(
            f"for {promise}, {lacking.sum()} of {len(labels)} labels are predicted for "
            f"{'every' if is_recall else 'no'} row, since {cause}: {names}"
        )
        return np.where(lacking, 0 if is_recall else np.inf, cuts)
