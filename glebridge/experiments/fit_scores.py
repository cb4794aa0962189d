"""The values of a study's finished fits, from the outputs that its store holds."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glebridge._arrays import Floats, Ints
from glebridge._wording import listed, warn
from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.experiments.measures import TIMES
from glebridge.experiments.store import Cell, Manifest, Outcome, Store, checksum, dataset_from
from glebridge.metrics import Metric, Scorecard, ScoringRules, get_metric

PLACE = ["dataset", "method", "repeat", "fold"]  # the columns that name a cell
Outcomes = Mapping[Cell, Outcome]
_Group = tuple[Cell, ...]


@dataclass(frozen=True, eq=False)
class CellOutput:
    """What one method made of one fold, as `Results.output` gives it.

    Parameters
    ----------
    test : Dataset
        The test rows, with their true labels.
    rows : ndarray of shape (n_rows,)
        Their positions in `Results.dataset(name)`.
    predictions : ndarray of shape (n_rows, n_labels)
        The predicted labels, as 0 and 1.
    scores : ndarray of shape (n_rows, n_labels) or None
        The scores for ranking, if the method has any.
    probabilities : ndarray of shape (n_rows, n_labels) or None, default=None
        Its `predict_proba`, if it has that and the study kept it.
    """

    test: Dataset
    rows: Ints = field(repr=False)
    predictions: Ints = field(repr=False)
    scores: Floats | None = field(repr=False)
    probabilities: Floats | None = field(default=None, repr=False, kw_only=True)


class Tally(NamedTuple):
    """What the notes say of a set of test rows."""

    absent: int  # labels without a true row
    unused: int  # those of them that are not predicted either
    orphans: int  # predicted sets with a label but not its parent


class FitScores:
    """Reads what the finished cells predicted, and remembers all that it computes from that.

    It scores groups of cells. A group is one cell or, if `pooled`, a method's folds of one repeat.
    """

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.rules = ScoringRules.of(manifest.convention, manifest.unknown_labels)
        self.pooled = bool(manifest.splitting.get("pooled"))
        self.folded = {cell.dataset for cell in manifest.cells if cell.fold}  # datasets' names
        self._store = store
        self._checksums = {entry.name: entry.checksum for entry in manifest.datasets}
        self._cells = manifest.cells
        self._rows: dict[str, Dataset] = {}
        self._tested: dict[str, Ints] = {}
        self._divisions: dict[str, str] = {}
        self._metrics: dict[int, Metric] = {}  # kept, so that no other object can get their ids
        self._values: dict[_Group, dict[int, float]] = {}
        self._tallies: dict[_Group, Tally] = {}
        self._bins: dict[_Group, dict[str, Floats] | None] = {}
        self._by_library: dict[tuple[_Group, str, str], float] = {}

    def dataset(self, name: str) -> Dataset:
        if name not in self._rows:
            arrays = self._store.read_input(self._checksums[name])
            for array in arrays.values():
                array.flags.writeable = False  # later scores are computed from these
            self._rows[name] = dataset_from(arrays, name)
        return self._rows[name]

    def output(self, group: _Group) -> CellOutput:
        """The rows of several cells are put in the dataset's order."""
        rows, outputs = self._read(group)
        if len(group) > 1:
            order = np.argsort(rows, kind="stable")
            rows, outputs = rows[order], {kind: table[order] for kind, table in outputs.items()}
        return CellOutput(
            self.dataset(group[0].dataset)[rows],
            rows,
            outputs["predictions"],
            outputs.get("scores"),
            probabilities=outputs.get("probabilities"),
        )

    def division(self, cell: Cell) -> str:
        """The same text for all splits with these test rows.

        Other hidden labels, or another part of the training rows, tell nothing about other rows.
        """
        if cell.split not in self._divisions:
            self._divisions[cell.split] = checksum({"test": np.sort(self._test_rows(cell))})
        return self._divisions[cell.split]

    def pools_a_row_twice(self, name: str) -> bool:
        if not (self.pooled and name in self.folded):
            return False
        folds = {c.fold: c for c in self._cells if c.dataset == name and not c.repeat}
        return bool(np.bincount(np.concatenate([*map(self._test_rows, folds.values())])).max() > 1)

    def frame(self, state: Outcomes, metrics: list[Metric]) -> pd.DataFrame:
        groups, missing = _groups(state, self.pooled), [math.nan] * len(metrics)
        values = [
            self._scored(g, metrics, state) if done else missing for g, done in groups.items()
        ]
        places = _places([group[0] for group in groups], len(metrics))
        names = [metric.name for metric in metrics] * len(groups)
        return places.assign(metric=names, value=np.ravel(values))

    def tallies(self, state: Outcomes, *, pooled: bool) -> list[Tally]:
        """Those of the groups that are done."""
        return [self._tallied(group) for group, done in _groups(state, pooled).items() if done]

    def library_means(
        self, state: Outcomes, measure: str, dataset: str, method: str
    ) -> dict[str, float]:
        """By title, what MEKA and scikit-learn would report, if rare labels can make it differ."""
        own = {c: o for c, o in state.items() if (c.dataset, c.method) == (dataset, method)}
        groups = _groups(own, self.pooled)
        over_labels = measure.startswith("macro_") or measure == "mean_average_precision"
        if self.rules.library is not None or not over_labels or not all(groups.values()):
            return {}
        if not any(self._tallied(group).absent for group in groups):
            return {}
        means = {}
        libraries = [("meka", "MEKA", True), ("sklearn", "scikit-learn", self.pooled)]
        with suppress(OptionError):  # neither scores partly known rows, or the user's measures
            for name, title, pooled in libraries:
                values = [self._library_value(g, measure, name) for g in _groups(own, pooled)]
                if pooled and dataset in self.folded:
                    title += ", folds pooled"
                means[title] = float(np.mean(values))
        return means

    def reliability(self, state: Outcomes) -> pd.DataFrame | None:
        found = {}
        for group, done in _groups(state, pooled=False).items():
            if done and group not in self._bins:
                self._bins[group] = self._scorecard(group).reliability_bins()
            if done and (bins := self._bins[group]):
                found[group[0]] = bins
        if not (parts := list(found.values())):
            return None
        places = _places(found, [len(part["lower"]) for part in parts])
        return places.assign(**{n: np.concatenate([part[n] for part in parts]) for n in parts[0]})

    def label_report(self, state: Outcomes) -> pd.DataFrame:
        """Each label's measures over a repeat's test rows together, averaged over the repeats."""
        reports: dict[tuple[str, str], list[pd.DataFrame]] = {}
        groups = _groups(state, pooled=True)
        unfinished = {(g[0].dataset, g[0].method) for g, done in groups.items() if not done}
        for group in groups:
            if (place := (group[0].dataset, group[0].method)) not in unfinished:
                reports.setdefault(place, []).append(self._scorecard(group).label_report())
        names = listed(f"{method} on {dataset}" for dataset, method in sorted(unfinished))
        if not reports:
            raise DataError(f"there is no report, because fits of {names} are not done")
        if unfinished:
            warn(f"the report leaves out {names}, because some fits are not done")
        means = {
            place: pd.concat(parts).groupby("label", sort=False).mean() if parts[1:] else parts[0]
            for place, parts in reports.items()
        }
        return pd.concat(means, names=["dataset", "method"]).reset_index()

    def _test_rows(self, cell: Cell) -> Ints:
        if cell.split not in self._tested:
            self._tested[cell.split] = self._store.read_input(cell.split)["test"]
        return self._tested[cell.split]

    def _read(self, group: _Group) -> tuple[Ints, dict[str, NDArray[Any]]]:
        """The group's test rows, cell after cell, and each output that all cells have."""
        parts = []
        for cell in group:
            outcome = self._store.read_outcome(cell.key, arrays=True)
            check_done(cell, outcome)
            parts.append(outcome.arrays())
        outputs = {
            kind: np.concatenate([part[kind] for part in parts])
            for kind in parts[0]
            if all(kind in part for part in parts)
        }
        outputs["predictions"] = outputs["predictions"].astype(int)
        return np.concatenate([self._test_rows(cell) for cell in group]), outputs

    def _scorecard(self, group: _Group) -> Scorecard:
        rows, outputs = self._read(group)
        card = Scorecard(self.dataset(group[0].dataset), outputs, self.rules, rows)
        if group not in self._tallies:  # while it is at hand
            self._tallies[group] = Tally(*card.count_unused_labels(), card.count_orphans())
        return card

    def _tallied(self, group: _Group) -> Tally:
        if group not in self._tallies:
            self._scorecard(group)
        return self._tallies[group]

    def _scored(self, group: _Group, metrics: list[Metric], state: Outcomes) -> list[float]:
        values = self._values.setdefault(group, {})
        for time in (each for each in metrics if each in TIMES.values()):
            seconds = np.array([getattr(state[cell], time.name) for cell in group], dtype=float)
            values[id(time)] = float(seconds.mean())
        if new := {id(each): each for each in metrics if id(each) not in values}:
            self._metrics |= new
            card = self._scorecard(group)
            values.update(zip(new, card.measure_or_nan(new.values()), strict=True))
            if len(group) == 1 and need_probabilities(new.values()):  # while it is at hand
                self._bins[group] = card.reliability_bins()
        return [values[id(metric)] for metric in metrics]

    def _library_value(self, group: _Group, measure: str, convention: str) -> float:
        if (key := (group, measure, convention)) not in self._by_library:
            card = self._scorecard(group).in_convention(convention)
            (self._by_library[key],) = card.measure_or_nan([get_metric(measure)])
        return self._by_library[key]


def check_done(cell: Cell, outcome: Outcome) -> None:
    if outcome.status != "done":
        raise DataError(
            f"{cell.method} on {cell.dataset}, repeat {cell.repeat}, fold {cell.fold}: "
            + (outcome.error or "it has not been run")
        )


def need_probabilities(metrics: Iterable[Metric]) -> bool:
    return any(metric.needs == "probabilities" for metric in metrics)


def _groups(state: Outcomes, pooled: bool) -> dict[_Group, bool]:
    """The cells that are scored together, and whether all of them are done."""
    groups: dict[object, list[Cell]] = {}
    for cell in state:
        place = cell.dataset, cell.method, cell.repeat, 0 if pooled else cell.fold
        groups.setdefault(place, []).append(cell)
    return {tuple(g): all(state[cell].status == "done" for cell in g) for g in groups.values()}


def _places(cells: Iterable[Cell], times: int | list[int]) -> pd.DataFrame:
    """The columns that name a cell, with each cell's row so many times."""
    places = pd.DataFrame([(c.dataset, c.method, c.repeat, c.fold) for c in cells], columns=PLACE)
    return places.take(np.arange(len(places)).repeat(times)).reset_index(drop=True)
