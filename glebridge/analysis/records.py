"""The values of a comparison: checked, and gathered by measure into means and ranks."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from glebridge._arrays import Floats
from glebridge._wording import joined
from glebridge.errors import DataError, OptionError
from glebridge.metrics import Metric, get_metric

KEY = ["dataset", "method", "repeat", "fold"]
TRAIN_SIZE = "train_size"  # the option whose sweep is a learning curve
STATUS_WORDS = {"failed": "failed", "timeout": "timed out", "pending": "pending"}
_HEADLINE = (
    "hamming_loss",
    "example_f1",
    "macro_f1",
    "hierarchical_f",
    "ranking_loss",
    "average_precision",
    "annotation_f",
    "retrieval_f",
)
TIME_TITLES = {"fit_seconds": "Seconds to fit", "predict_seconds": "Seconds to predict"}
CLOCKS = TIME_TITLES | {"cpu_seconds": "CPU seconds to fit and predict"}
CALIBRATION_NOTE = "Not every method calibrates its probabilities; some give only rescaled votes."
SUMMARY_COLUMNS = ["dataset", "method", "metric", "mean", "std", "splits", "problem"]


class Note(str):
    """A sentence that knows which datasets and methods it is about, to leave when they do."""

    datasets: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    _template = ""

    def about(self, datasets: Iterable[str] = (), methods: Iterable[str] = ()) -> "Note":
        """It holds while all of these datasets, and any of these methods, are shown."""
        note = Note(self)
        note.datasets, note.methods = (tuple(dict.fromkeys(each)) for each in (datasets, methods))
        return note

    @staticmethod
    def naming(template: str, datasets: Iterable[str] = (), methods: Iterable[str] = ()) -> "Note":
        """One that holds for each of them, and lists those shown as {datasets} and {methods}."""
        scope = Note().about(datasets, methods)
        text = re.sub(r"\{(datasets|methods)\}", lambda at: joined(getattr(scope, at[1])), template)
        note = Note(text).about(scope.datasets, scope.methods)
        note._template = template
        return note


def notes_about(
    notes: Iterable[Note], datasets: Collection[str], methods: Collection[str]
) -> tuple[Note, ...]:
    kept = []
    for note in notes:
        where = [name for name in note.datasets if name in datasets]
        who = [name for name in note.methods if name in methods]
        if (note.methods and not who) or (note.datasets and not where):
            continue
        if note._template:
            kept.append(Note.naming(note._template, where, who))
        elif len(where) == len(note.datasets):
            kept.append(note)
    return tuple(kept)


def _as_notes(
    texts: Iterable[str], datasets: tuple[str, ...], methods: tuple[str, ...]
) -> Iterator[Note]:
    """One that starts with "DATASET: ", "METHOD: " or "METHOD on DATASET: " is about those."""
    subjects: dict[str, tuple[list[str], list[str]]] = {f"{m}: ": ([], [m]) for m in methods}
    subjects |= {f"{d}: ": ([d], []) for d in datasets}
    subjects |= {f"{m} on {d}: ": ([d], [m]) for m in methods for d in datasets}
    for text in texts:
        start = max(filter(str(text).startswith, subjects), key=len, default="")
        yield text if isinstance(text, Note) else Note(text).about(*subjects.get(start, ()))


@dataclass(frozen=True, eq=False)
class Records:
    """`values` has a row for each cell and measure, and `cells` one for each planned cell."""

    values: pd.DataFrame
    cells: pd.DataFrame
    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    metrics: tuple[str, ...]
    notes: tuple[Note, ...]
    pooled: bool = False  # then `values` has a row for each repeat instead

    def subset(self, datasets: tuple[str, ...], methods: tuple[str, ...]) -> "Records":
        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[rows["dataset"].isin(datasets) & rows["method"].isin(methods)]

        narrowed = replace(self, values=kept(self.values), cells=kept(self.cells))
        notes = notes_about(self.notes, datasets, methods)
        return replace(narrowed, datasets=datasets, methods=methods, notes=notes)

    def failures(self) -> pd.DataFrame:
        """The cells that failed or timed out."""
        rows = self.cells[self.cells["status"].isin(["failed", "timeout"])]
        return rows[[*KEY, "status", "error"]].reset_index(drop=True)


def read_records(frame: pd.DataFrame, cells: pd.DataFrame, notes: Iterable[str]) -> Records:
    values = _typed(frame, "frame", [*KEY, "metric"], [], ["value"])
    texts = ["status", "error", *(name for name in ("split", "no_probabilities") if name in cells)]
    times = [name for name in CLOCKS if name in TIME_TITLES or name in cells]
    cells = _typed(cells, "cells", KEY, texts, ["n_train", "n_test", *times])
    if cells.empty:
        raise DataError("cells is empty: there is nothing to analyse")
    for name in ("error", "no_probabilities"):
        cells[name] = cells[name].astype(object).fillna("").astype(str) if name in cells else ""
    cells["status"] = cells["status"].astype(str)
    allowed = ["done", *STATUS_WORDS]
    _refuse(
        cells, ~cells["status"].isin(allowed), f"has a status that is none of {', '.join(allowed)}"
    )

    status = values.merge(cells[[*KEY, "status"]], on=KEY, how="left")["status"]
    _refuse(values, status.isna(), "is in frame but not in cells")
    values["value"] = values["value"].where(status == "done")

    done = cells[cells["status"] == "done"]
    sizes = done.groupby(["dataset", "repeat", "fold"])["n_test"].transform("nunique")
    _refuse(done, sizes > 1, "was tested on another number of rows than other methods were")

    if "split" in cells:
        _refuse(cells, cells["split"].isna(), "has a blank split")
        divisions = cells.groupby(["dataset", "repeat", "fold"])["split"].transform("nunique")
        _refuse(cells, divisions > 1, "has another split than other methods have")

    def names(column: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*values[column].unique(), *cells[column].unique()]))

    metrics = tuple(values["metric"].unique())
    named = names("dataset"), names("method")
    return Records(values, cells, *named, metrics, tuple(_as_notes(notes, *named)))


def _typed(
    rows: pd.DataFrame, name: str, key: list[str], texts: list[str], numbers: list[str]
) -> pd.DataFrame:
    columns = key + texts + numbers
    if missing := [column for column in columns if column not in rows]:
        raise DataError(f"{name} lacks the columns {', '.join(missing)}")
    rows = rows[columns].reset_index(drop=True)
    _refuse(rows, rows[key].isna().any(axis=1), f"has a blank in {name}")
    types = dict.fromkeys(key, "str") | {"repeat": "int64", "fold": "int64"}
    try:
        rows = rows.astype(types | dict.fromkeys(numbers, "float64"))
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} has text where a number belongs: {error}") from None
    _refuse(rows, rows.duplicated(key), f"is in {name} twice")
    return rows


def _refuse(rows: pd.DataFrame, bad: "pd.Series[bool]", fault: str) -> None:
    if bad.any():
        dataset, method, repeat, fold = rows.loc[bad, KEY].iloc[0]
        raise DataError(f"{method} on {dataset}, repeat {repeat}, fold {fold}, {fault}")


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    greater_is_better: bool
    of_probabilities: bool = False

    @property
    def sign(self) -> int:
        """The factor that makes more better."""
        return 1 if self.greater_is_better else -1

    @property
    def heading(self) -> str:
        return f"{self.title} ({'higher' if self.greater_is_better else 'lower'} is better)"


def find_measure(
    wanted: str | Metric, present: tuple[str, ...], custom: Mapping[str, Metric]
) -> Measure:
    """Look a measure up. Its direction is never guessed."""
    if isinstance(wanted, str) and wanted in CLOCKS:
        return Measure(wanted, CLOCKS[wanted], False)
    name = wanted.name if isinstance(wanted, Metric) else wanted
    absent = f"the results have no metric {name!r}; they have {', '.join([*present, *TIME_TITLES])}"
    try:
        metric = get_metric(wanted if isinstance(wanted, Metric) else custom.get(name, name))
    except OptionError:
        unknown = (
            f"it is not known whether more of {name!r} is better; "
            "give its Metric in Analysis(..., custom_metrics=[...])"
        )
        raise OptionError(unknown if name in present else absent) from None
    for spelling in (name, metric.name):
        if spelling in present:
            return Measure(
                spelling, metric.title, metric.greater_is_better, metric.needs == "probabilities"
            )
    raise OptionError(absent)


def headline(present: Iterable[str]) -> list[str]:
    """The measures to show unasked: all if they are few, else the best known."""
    names = list(present)
    if len(names) <= 6:
        return names
    return [name for name in _HEADLINE if name in names] or names[:5]


def tie_tolerance(*values: Floats) -> float:
    """The largest difference between such values that still counts as none.

    A measure near 0 is often 1 minus a sum near 1, so the scale is never taken to be below 1.
    """
    return 1e-12 * max(float(np.abs(part).max(initial=1)) for part in values)


def ranks(values: Floats, tolerance: float) -> Floats:
    """Rank from 1 for the smallest. Neighbours within `tolerance` share the mean of their ranks.

    >>> ranks(np.array([0.1 + 0.2, 0.3, 0.25]), 1e-12)
    array([2.5, 2.5, 1. ])
    """
    order = np.argsort(values)
    levels = np.empty(len(values))
    levels[order] = np.cumsum(np.diff(values[order], prepend=-np.inf) > tolerance)
    return np.asarray(rankdata(levels), dtype=float)


def differences(first: Floats, second: Floats) -> Floats:
    """`first - second`, exactly 0 where the two tie."""
    gaps = first - second
    return np.where(np.abs(gaps) > tie_tolerance(first, second), gaps, 0.0)


@dataclass(frozen=True, eq=False)
class SplitValues:
    """A method's values on a dataset, in the same order of splits for all methods.

    Unless every split has a value, `problem` says why, and there is neither mean nor spread.
    """

    values: Floats
    problem: str

    @property
    def mean(self) -> float:
        return np.nan if self.problem else float(self.values.mean())

    @property
    def std(self) -> float:
        return np.nan if self.problem or len(self.values) < 2 else float(self.values.std(ddof=1))


@dataclass(frozen=True, eq=False)
class SplitDesign:
    """How a dataset was split.

    `size_ratio` is test rows per training row. `divisions` numbers the splits from 0, with
    one number for those that divide the rows in the same way.
    """

    size_ratio: float
    divisions: NDArray[np.intp]
    is_pooled: bool = False  # each value is of all the folds of a repeat

    @property
    def has_reruns(self) -> bool:
        return len(set(self.divisions)) < len(self.divisions)

    def distinct(self, values: Floats) -> Floats:
        """One value for each division: running it again tells nothing about other rows."""
        return np.bincount(self.divisions, values) / np.bincount(self.divisions)


@dataclass(frozen=True, eq=False)
class MeasureValues:
    """A measure's values. `samples` is by dataset and method, and `designs` by dataset."""

    measure: Measure
    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    samples: dict[tuple[str, str], SplitValues]
    designs: dict[str, SplitDesign]
    notes: tuple[str, ...] = ()

    @cached_property
    def means(self) -> pd.DataFrame:
        return pd.DataFrame(
            [[self.samples[d, m].mean for m in self.methods] for d in self.datasets],
            index=pd.Index(self.datasets, name="dataset"),
            columns=pd.Index(self.methods, name="method"),
        )

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Ranks, 1 for the best, in a block without gaps, so that all face the same rivals.

        Methods without any mean are left out first, and then datasets with a gap.
        """
        block = self.means.dropna(axis=1, how="all").dropna()
        if block.shape[1] < 2 or block.empty:
            return block.iloc[:0, :0]
        losses = -self.measure.sign * block.to_numpy()
        return pd.DataFrame(
            [ranks(row, tie_tolerance(row)) for row in losses], block.index, block.columns
        )

    @property
    def average_ranks(self) -> "pd.Series[float]":
        return self.ranks.mean().reindex(self.means.columns).astype(float).rename("average_rank")

    @property
    def rank_notes(self) -> tuple[str, ...]:
        """What the ranks leave out."""
        if len(self.methods) < 2:
            return ()
        if self.ranks.empty:
            return ("There are no ranks: too many results are missing.",)
        notes = []
        if methods := [name for name in self.methods if name not in self.ranks.columns]:
            notes.append(f"Not ranked, having no complete result: {', '.join(methods)}.")
        if datasets := [name for name in self.datasets if name not in self.ranks.index]:
            notes.append(
                f"Left out of all ranks, because a result is missing: {', '.join(datasets)}."
            )
        return tuple(notes)

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (*key, self.measure.name, sample.mean, sample.std, len(sample.values), sample.problem)
            for key, sample in self.samples.items()
        ]
        return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)


def collect(records: Records, measure: Measure) -> MeasureValues:
    if measure.name in CLOCKS:
        rows = records.cells.assign(value=records.cells.get(measure.name, np.nan))
    else:
        values = records.values[records.values["metric"] == measure.name]
        scored = _repeats(records.cells) if records.pooled else records.cells
        rows = scored.merge(values, on=KEY, how="left")
    notes = []
    if measure.of_probabilities:
        lacking = (rows["status"] == "done") & (rows["no_probabilities"] != "")
        rows["status"] = rows["status"].mask(lacking, "no probabilities")
        notes = [*probability_gaps(rows[lacking]), CALIBRATION_NOTE]

    samples, designs = {}, {}
    for dataset in records.datasets:
        own = rows[rows["dataset"] == dataset]
        splits = sorted(set(zip(own["repeat"], own["fold"], strict=True)))
        cells = zip(own["method"], own["repeat"], own["fold"], strict=True)
        found = dict(zip(cells, zip(own["status"], own["value"], strict=True), strict=True))
        for method in records.methods:
            outcomes = [found.get((method, *split), ("unplanned", np.nan)) for split in splits]
            samples[dataset, method] = _sample(outcomes)
        ratio, is_pooled = _size_ratio(own[own["status"] == "done"]), any(own.get("is_pooled", ()))
        designs[dataset] = SplitDesign(ratio, _divisions(own), is_pooled)
    return MeasureValues(measure, records.datasets, records.methods, samples, designs, tuple(notes))


def _repeats(cells: pd.DataFrame) -> pd.DataFrame:
    """One cell, as fold 0, to stand for each repeat: one that spoils its value, if any does."""
    repeat = KEY[:3]
    marked = cells.assign(fold=0, is_pooled=cells.duplicated(repeat, keep=False))
    if "split" in cells:
        marked["split"] = cells.groupby(repeat)["split"].transform("first")
    worst_first = np.lexsort([cells["no_probabilities"] == "", cells["status"] == "done"])
    return marked.iloc[worst_first].drop_duplicates(repeat)


def probability_gaps(cells: pd.DataFrame) -> list[str]:
    """A sentence for each method that has no probabilities in one of these finished cells."""
    causes = dict(zip(cells["method"], cells["no_probabilities"], strict=True))
    return [f"{method} has no probabilities: {why}." for method, why in causes.items() if why]


def _sample(outcomes: list[tuple[str, float]]) -> SplitValues:
    values = np.array([value if status == "done" else np.nan for status, value in outcomes])
    gaps = Counter(outcomes[split][0] for split in np.flatnonzero(~np.isfinite(values)))
    if gaps["unplanned"] == len(outcomes):
        return SplitValues(values, "not run")
    words = STATUS_WORDS | {"unplanned": "not run", "done": "undefined"}
    words["no probabilities"] = "no probabilities"
    parts = [f"{word} {gaps[kind]}/{len(outcomes)}" for kind, word in words.items() if gaps[kind]]
    return SplitValues(values, ", ".join(parts))


def _divisions(cells: pd.DataFrame) -> NDArray[np.intp]:
    splits = cells.drop_duplicates(["repeat", "fold"]).sort_values(["repeat", "fold"])
    return pd.factorize(splits["split"])[0] if "split" in splits else np.arange(len(splits))


def _size_ratio(done: pd.DataFrame) -> float:
    known = done[(done["n_train"] > 0) & (done["n_test"] > 0)].drop_duplicates(["repeat", "fold"])
    return float(known["n_test"].sum() / known["n_train"].sum()) if len(known) else np.nan
