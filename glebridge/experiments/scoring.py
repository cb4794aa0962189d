"""Which measures a study takes, and their values for what its cells predicted."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import choice
from glebridge._wording import listed, warn
from glebridge.analysis import KEY
from glebridge.data import Dataset, Header
from glebridge.errors import DataError, OptionError
from glebridge.experiments.names import check_distinct
from glebridge.experiments.store import Cell, Manifest, Outcome, Store, checksum, dataset_from
from glebridge.methods import parse_cost
from glebridge.metrics import (
    CONVENTIONS,
    EARLIER_CONVENTION,
    HIERARCHICAL_METRICS,
    MACRO_OF_SETS,
    METRICS,
    UNUSED_LABELS_RULE,
    Convention,
    Cost,
    Metric,
    Prices,
    bin_columns,
    convention_name,
    count_unused_labels,
    evaluate,
    find_convention,
    get_metric,
    in_convention,
    label_report,
    names_prices,
    parent_columns,
    scored_rows,
    with_ancestors,
)

MetricChoice = str | Metric | Iterable[str | Metric] | None
_OF_PRICES = ("miss", "false_alarm", "name", "label_names")
_OVER_LABELS = (*MACRO_OF_SETS, "macro_auc", "mean_average_precision")
_Group = tuple[Cell, ...]
_Outputs = dict[str, NDArray[Any]]  # by the `needs` of a Metric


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


class _Truth(NamedTuple):
    """What scoring needs of a Dataset. Slicing the features too would take longer than it."""

    header: Header
    Y: Floats
    weights: Floats | None
    counts: Floats | None
    costs: Floats | None


class _Tally(NamedTuple):
    """What the notes say of a set of test rows."""

    absent: int  # labels without a true row
    unused: int  # those of them that are not predicted either
    orphans: int  # predicted sets with a label but not its parent


def scoring_rules(pooled: object, convention: object) -> dict[str, Any]:
    """The checked options that are given, as a manifest's `splitting` keeps them."""
    rules: dict[str, Any] = {}
    if pooled is not None:
        rules["pooled"] = choice("pooled", pooled, (True, False))
    return rules if convention is None else rules | {"convention": convention_name(convention)}


class Scoring:
    """Reads what the finished cells predicted, and remembers all that it computes from that.

    It scores groups of cells. A group is one cell or, if `pooled`, a method's folds of one repeat.
    """

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store = store
        self._methods = manifest.methods
        self._entries = {entry.name: entry for entry in manifest.datasets}
        self._unknown_labels = manifest.unknown_labels
        self.convention = convention_name(manifest.convention)
        self.library = find_convention(self.convention)
        self.pooled = bool(manifest.splitting.get("pooled"))
        self._cells = manifest.cells
        self._folded = {cell.dataset for cell in manifest.cells if cell.fold}
        self._rows: dict[str, Dataset] = {}
        self._tested: dict[str, Ints] = {}
        self._divisions: dict[str, str] = {}
        self._metrics: dict[int, Metric] = {}  # kept, so that no other object can get their ids
        self._values: dict[_Group, dict[int, float]] = {}
        self._tallies: dict[_Group, _Tally] = {}
        self._bins: dict[_Group, dict[str, Floats] | None] = {}
        self._by_library: dict[tuple[_Group, str, str], float] = {}

    def dataset(self, name: str) -> Dataset:
        if name not in self._rows:
            arrays = self._store.read_input(self._entries[name].checksum)
            for array in arrays.values():
                array.flags.writeable = False  # later scores are computed from these
            self._rows[name] = dataset_from(arrays, name)
        return self._rows[name]

    def output(self, cell: Cell) -> CellOutput:
        outcome, rows = self._outcome(cell), self._test_rows(cell).copy()
        assert outcome.predictions is not None
        return CellOutput(
            self.dataset(cell.dataset)[rows],
            rows,
            outcome.predictions.astype(int),
            outcome.scores,
            probabilities=outcome.probabilities,
        )

    def _outcome(self, cell: Cell) -> Outcome:
        outcome = self._store.read_outcome(cell.key, arrays=True)
        if outcome.predictions is None:
            raise DataError(
                f"{cell.method} on {cell.dataset}, repeat {cell.repeat}, fold {cell.fold}: "
                f"{outcome.error or 'it has not been run'}"
            )
        return outcome

    def _test_rows(self, cell: Cell) -> Ints:
        if cell.split not in self._tested:
            self._tested[cell.split] = self._store.read_input(cell.split)["test"]
        return self._tested[cell.split]

    def division(self, cell: Cell) -> str:
        """The same text for all splits with these test rows.

        Other hidden labels, or another part of the training rows, tell nothing about other rows.
        """
        if cell.split not in self._divisions:
            self._divisions[cell.split] = checksum({"test": np.sort(self._test_rows(cell))})
        return self._divisions[cell.split]

    def pools_a_row_twice(self, name: str) -> bool:
        if not (self.pooled and name in self._folded):
            return False
        folds = {c.fold: c for c in self._cells if c.dataset == name and not c.repeat}
        return bool(np.bincount(np.concatenate([*map(self._test_rows, folds.values())])).max() > 1)

    def _read(self, group: _Group) -> tuple[_Truth, _Outputs]:
        """The group's test rows, cell after cell, and each output that all cells have."""
        data = self.dataset(group[0].dataset)
        rows = np.concatenate([self._test_rows(cell) for cell in group])
        weights = data.weights if self._takes_weights else None
        amounts = (None if t is None else t[rows] for t in (weights, data.counts, data.costs))
        test = _Truth(data.header, data.Y[rows], *amounts)
        parts = [self._outcome(cell).arrays() for cell in group]
        outputs = {
            kind: np.concatenate([part[kind] for part in parts])
            for kind in parts[0]
            if all(kind in part for part in parts)
        }
        outputs["predictions"] = outputs["predictions"].astype(int)
        if group not in self._tallies:
            self._tallies[group] = _tally(test, outputs["predictions"], self._unknown_labels)
        return test, outputs

    @property
    def _takes_weights(self) -> bool:
        return self.library is None or self.library.takes_weights

    def frame(self, state: Mapping[Cell, Outcome], metrics: list[Metric]) -> pd.DataFrame:
        groups, missing = _groups(state, self.pooled), [math.nan] * len(metrics)
        values = [self._scored(g, metrics) if done else missing for g, done in groups.items()]
        places = _places([group[0] for group in groups], len(metrics))
        names = [metric.name for metric in metrics] * len(groups)
        return places.assign(metric=names, value=np.ravel(values))

    def _scored(self, group: _Group, metrics: list[Metric]) -> list[float]:
        values = self._values.setdefault(group, {})
        if new := {id(each): each for each in metrics if id(each) not in values}:
            self._metrics |= new
            test, outputs = self._read(group)
            rules = {key: self._rule_for(group[0].dataset, each) for key, each in new.items()}
            for rule in set(rules.values()):
                part = {key: each for key, each in new.items() if rules[key] == rule}
                found = _measured(test, outputs, part.values(), rule, self.convention)
                values.update(zip(part, found, strict=True))
            if len(group) == 1 and need_probabilities(new.values()):  # while it is at hand
                self._bins[group] = _binned(test, outputs, self._unknown_labels)
        return [values[id(metric)] for metric in metrics]

    def _rule_for(self, dataset: str, metric: Metric) -> str:
        """A function of whole rows can only be given those."""
        is_whole = not self._entries[dataset].n_unknown
        return self._unknown_labels if is_whole or metric.skips_unknown else "drop"

    def library_means(
        self, state: Mapping[Cell, Outcome], measure: str, dataset: str, method: str
    ) -> dict[str, float]:
        """By title, what MEKA and scikit-learn would report, if rare labels can make it differ."""
        own = {c: o for c, o in state.items() if (c.dataset, c.method) == (dataset, method)}
        groups = _groups(own, self.pooled)
        if self.library is not None or measure not in _OVER_LABELS or not all(groups.values()):
            return {}
        if not any(self._tallied(group).absent for group in groups):
            return {}
        means = {}
        with suppress(OptionError):  # neither scores partly known rows
            for name, pooled in [("meka", True), ("sklearn", self.pooled)]:
                values = [self._library_value(g, measure, name) for g in _groups(own, pooled)]
                title = CONVENTIONS[name].title
                if pooled and dataset in self._folded:
                    title += ", folds pooled"
                means[title] = float(np.mean(values))
        return means

    def _library_value(self, group: _Group, measure: str, convention: str) -> float:
        if (key := (group, measure, convention)) not in self._by_library:
            test, outputs = self._read(group)
            if not CONVENTIONS[convention].takes_weights:
                test = test._replace(weights=None)
            (self._by_library[key],) = _measured(
                test, outputs, [get_metric(measure)], self._unknown_labels, convention
            )
        return self._by_library[key]

    def reliability(self, state: Mapping[Cell, Outcome]) -> pd.DataFrame | None:
        found = {}
        for group, done in _groups(state, pooled=False).items():
            if done and group not in self._bins:
                self._bins[group] = _binned(*self._read(group), self._unknown_labels)
            if done and (bins := self._bins[group]):
                found[group[0]] = bins
        if not (parts := list(found.values())):
            return None
        places = _places(found, [len(part["lower"]) for part in parts])
        return places.assign(**{n: np.concatenate([part[n] for part in parts]) for n in parts[0]})

    def label_report(self, state: Mapping[Cell, Outcome]) -> pd.DataFrame:
        """Each label's measures over a repeat's test rows together, averaged over the repeats."""
        reports: dict[tuple[str, str], list[pd.DataFrame]] = {}
        groups = _groups(state, pooled=True)
        unfinished = {(g[0].dataset, g[0].method) for g, done in groups.items() if not done}
        for group in groups:
            if (place := (group[0].dataset, group[0].method)) not in unfinished:
                test, outputs = self._read(group)
                report = label_report(
                    test.Y,
                    outputs["predictions"],
                    outputs.get("scores"),
                    label_names=test.header.label_names,
                    sample_weight=test.weights,
                    convention=self.convention,
                    unknown_labels=self._unknown_labels,
                )
                reports.setdefault(place, []).append(report)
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

    def _tallied(self, group: _Group) -> _Tally:
        if group not in self._tallies:
            self._read(group)
        return self._tallies[group]

    def notes_on_rules(self) -> Iterator[str]:
        """How all values were made, where that is not the usual way."""
        if self.library is not None:
            yield f"Ties and empty label sets are scored as {self.library.title} scores them"
        if self.convention == EARLIER_CONVENTION:
            yield (
                "Scored by the rule of glebridge 0.3 and earlier: in a mean over labels, one that "
                "is neither true nor predicted counts 1. The convention 'glebridge' leaves it out"
            )
        if self.pooled and self._folded:
            yield "Each value scores the test rows of all of a repeat's folds together (pooled)"

    def notes_on_rows(self, name: str) -> Iterator[str]:
        """How often each row counts, where that is not once."""
        if self.pools_a_row_twice(name):
            yield f"{name}: the folds' test rows overlap, so pooling counts some rows several times"
        if self._entries[name].has_weights:
            yield f"{name}: rows count by their instance weights" + (
                ""
                if self._takes_weights
                else " in training, but this convention's measures ignore them"
            )

    def notes_on_whole_rows(self, name: str, metrics: list[Metric]) -> Iterator[str]:
        if names := [m.name for m in metrics if self._rule_for(name, m) != self._unknown_labels]:
            yield f"{name}: only rows without unknown labels can be scored by {listed(names)}"

    def notes_on_rare_labels(
        self, name: str, state: Mapping[Cell, Outcome], metrics: list[Metric]
    ) -> Iterator[str]:
        """On the labels that a macro average cannot judge. `state` may hold other datasets too."""
        if not any(metric.name in MACRO_OF_SETS for metric in metrics):
            return
        own = {cell: outcome for cell, outcome in state.items() if cell.dataset == name}
        tallies = [self._tallied(g) for g, done in _groups(own, self.pooled).items() if done]
        n_labels = len(self.dataset(name).label_names)
        if self.library is None and (most := max((each.unused for each in tallies), default=0)):
            rule = "Each counts 1" if self.convention == EARLIER_CONVENTION else UNUSED_LABELS_RULE
            yield (
                f"{name}: up to {most} of {n_labels} labels are neither true nor predicted in a "
                f"{'repeat' if self.pooled else 'split'}'s test rows. {rule}"
            )
        most = max((each.absent for each in tallies), default=0)
        if most and name in self._folded and not self.pooled:
            yield (
                f"{name}: up to {most} of {n_labels} labels have no true row in a fold, so a macro "
                "measure that is averaged over the folds can differ from that of all rows. "
                "pooled=True, or --pooled, scores the folds' rows together, as MEKA's -x does"
            )

    def notes_on_orphans(self, name: str, done: Iterable[Cell]) -> Iterator[str]:
        """A note for each method that predicts a label without its parent."""
        for method in self._methods if self.dataset(name).header.label_parents else ():
            cells = [cell for cell in done if cell.method == method]
            if broken := sum(self._tallied((cell,)).orphans for cell in cells):
                yield (
                    f"{method} on {name}: {broken} of {sum(cell.n_test for cell in cells)} "
                    "predicted sets have a label without its parent"
                )


def _groups(state: Mapping[Cell, Outcome], pooled: bool) -> dict[_Group, bool]:
    """The cells that are scored together, and whether all of them are done."""
    groups: dict[object, list[Cell]] = {}
    for cell in state:
        place = cell.dataset, cell.method, cell.repeat, 0 if pooled else cell.fold
        groups.setdefault(place, []).append(cell)
    return {tuple(g): all(state[cell].status == "done" for cell in g) for g in groups.values()}


def _places(cells: Iterable[Cell], times: int | list[int]) -> pd.DataFrame:
    """The columns that name a cell, with each cell's row so many times."""
    places = pd.DataFrame([(c.dataset, c.method, c.repeat, c.fold) for c in cells], columns=KEY)
    return places.take(np.arange(len(places)).repeat(times)).reset_index(drop=True)


def _tally(test: _Truth, predicted: Ints, unknown_labels: str) -> _Tally:
    absent, unused = (
        count_unused_labels(test.Y, said, test.weights, unknown_labels) for said in (0, predicted)
    )
    if not test.header.label_parents:
        return _Tally(absent, unused, 0)
    whole = with_ancestors(predicted == 1, parent_columns(test.header, test.Y.shape[1]))
    return _Tally(absent, unused, int((whole != predicted).any(axis=1).sum()))


def _binned(test: _Truth, outputs: _Outputs, unknown_labels: str) -> dict[str, Floats] | None:
    if "probabilities" not in outputs or not scored_rows(test.Y, unknown_labels).any():
        return None
    return bin_columns(
        test.Y, outputs["probabilities"], sample_weight=test.weights, unknown_labels=unknown_labels
    )


def is_served(metric: Metric, has_counts: bool, has_costs: bool) -> bool:
    """Whether a dataset has the tag counts or costs that the measure needs, if it needs any."""
    return not metric.uses_counts or has_counts or (has_costs and metric.takes_costs)


def score_rows(
    test: Dataset | _Truth,
    output: Bools | Ints | Floats | None,
    metric: Metric,
    unknown_labels: str = "drop",
) -> float:
    """The measure of the output that it needs, over the known rows, or with "skip" entries.

    It is NaN without that output, or without the tag counts, costs or hierarchy that it needs.
    """
    outputs = {} if output is None else {str(metric.needs): output}
    return _measured(test, outputs, [metric], unknown_labels)[0]


def _measured(
    test: Dataset | _Truth,
    outputs: _Outputs,
    metrics: Collection[Metric],
    unknown_labels: str,
    convention: str | None = None,
) -> list[float]:
    """`score_rows` for several measures, whose tables are then checked only once."""
    header, known = test.header, scored_rows(test.Y, unknown_labels)
    possible = [
        metric.for_labels(header.label_names)
        for metric in metrics
        if metric.needs in outputs
        and is_served(metric, test.counts is not None, test.costs is not None)
        and (header.label_parents or not metric.uses_hierarchy)
    ]
    values = {}
    if possible and known.any():
        tables: dict[str, Any] = {metric.needs: outputs[metric.needs] for metric in possible}
        tables |= {"counts": test.counts, "costs": test.costs, "sample_weight": test.weights}
        values = evaluate(
            test.Y[known],
            **{name: table[known] for name, table in tables.items() if table is not None},
            metrics=possible,
            convention=convention,
            unknown_labels=unknown_labels,
            hierarchy=header if any(metric.uses_hierarchy for metric in possible) else None,
        )
    return [float(values.get(metric.name, math.nan)) for metric in metrics]


def named_metrics(named: MetricChoice) -> list[Metric] | None:
    if named is None:
        return None
    given = named if isinstance(named, Iterable) and not isinstance(named, str) else [named]
    metrics: list[Metric] = []
    for each in given:
        # Names also come from stored studies, which must not have a module imported.
        metric = get_metric(parse_cost(each) if names_prices(each) else each)
        if metric not in metrics:
            metrics.append(metric)
    if not metrics:
        raise OptionError("metrics must name at least one measure")
    check_distinct("metric", (metric.name for metric in metrics))
    return metrics


def stored_metrics(metrics: list[Metric] | None) -> list[Any] | None:
    """The measures that are plain data, as JSON. The user's own functions are left out."""
    kept: list[Any] = []
    for metric in metrics or ():
        if isinstance(metric, Prices) and not is_named(metric):
            kept.append({name: getattr(metric, name) for name in _OF_PRICES})
        elif is_named(metric):
            kept.append(metric.name)
    return kept or None


def restored_metrics(stored: list[Any] | None) -> list[Metric] | None:
    def restored(entry: Any) -> Any:
        return Prices(**entry) if isinstance(entry, dict) and {*entry} == {*_OF_PRICES} else entry

    return None if stored is None else named_metrics(map(restored, stored))


def is_named(metric: Metric) -> bool:
    """Whether its name finds the measure again, as it does not for one of the user's own."""
    try:
        found = get_metric(metric.name)
    except OptionError:
        return False
    if isinstance(metric, Cost | Prices):
        return found == metric
    return (found.title, found.needs) == (metric.title, metric.needs)


def metrics_for(
    chosen: list[Metric] | None,
    amounts: Iterable[tuple[bool, bool]],
    nested: Iterable[bool],
    library: Convention | None = None,
) -> list[Metric]:
    """The chosen measures, or else all that every dataset and the convention allow.

    `amounts` says of each dataset whether it has tag counts, and whether it has costs; `nested`
    whether its labels have a hierarchy.
    """
    kinds = list(amounts)
    if library is not None:
        chosen = chosen or [METRICS[name] for name in library.usual]
        for metric in chosen:
            in_convention(metric, library)
    if chosen is None:
        table = METRICS | HIERARCHICAL_METRICS if all(nested) else METRICS
        return [each for each in table.values() if all(is_served(each, *has) for has in kinds)]
    if (needy := [each.name for each in chosen if each.uses_hierarchy]) and not any(nested):
        raise DataError(f"{needy[0]} needs a hierarchy, but no dataset's XML has nested labels")
    for metric in chosen:
        if not any(is_served(metric, *has) for has in kinds):
            remedy = "; costs would serve too" * metric.takes_costs
            raise DataError(f"{metric.name} needs tag counts, but no dataset has any{remedy}")
    return chosen


def need_probabilities(metrics: Iterable[Metric]) -> bool:
    return any(metric.needs == "probabilities" for metric in metrics)
