"""The values of a comparison: checked, and gathered by measure into means and ranks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from glebridge._arrays import Floats
from glebridge.data import Statistics
from glebridge.errors import DataError, Notice, OptionError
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


Metrics = str | Metric | Iterable[str | Metric] | None
Remark = str | tuple[str, str | None, str | None]  # perhaps with its dataset and method
# Given measures: each point's sweep and values of the options, and its `frame` and `cells`.
Points = Callable[[list[Metric]], Iterable[tuple[Any, ...]]]


@dataclass(frozen=True)
class StudyContext:
    """What a study knows beyond its values. Texts may hold the marks of `cite`."""

    statistics: Mapping[str, Statistics]  # by dataset
    splits: Mapping[str, str]  # by dataset: what follows "We used"
    methods: Mapping[str, str]  # by name: each with its sources and options
    code_names: Mapping[str, str]  # words for such names as mine:Model, wherever they stand
    design: Sequence[str]  # sentences on the seed and the rows
    fitting: Sequence[str]
    scoring: Sequence[str]
    versions: Mapping[tuple[str, str], Sequence[tuple[str, str]]]  # by dataset and method
    # Given a measure, a dataset and a method: other libraries' means, by their titles.
    library_means: Callable[[str, str, str], Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Records:
    """All that an analysis knows. `values` has a row for each cell and measure."""

    values: pd.DataFrame
    cells: pd.DataFrame  # a row for each planned cell
    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    metrics: tuple[str, ...]
    custom_metrics: Mapping[str, Metric]
    pooled: bool  # then `values` has a row for each repeat instead
    notes: Sequence[str] = ()
    bins: pd.DataFrame | None = None  # of the reliability diagram
    study: StudyContext | None = None
    points: Points | None = None
    _collected: dict["Measure", "MeasureValues"] = field(default_factory=dict, init=False)

    def of(self, metric: str | Metric) -> "MeasureValues":
        measure = _find_measure(metric, self.metrics, self.custom_metrics)
        if measure not in self._collected:
            self._collected[measure] = _collect(self, measure)
        return self._collected[measure]

    def of_each(self, metrics: Metrics, default: Iterable[str]) -> list["MeasureValues"]:
        if isinstance(metrics, str | Metric) or callable(metrics):
            metrics = [metrics]
        return list(dict.fromkeys(map(self.of, default if metrics is None else metrics)))

    def subset(self, datasets: tuple[str, ...], methods: tuple[str, ...]) -> "Records":
        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[rows["dataset"].isin(datasets) & rows["method"].isin(methods)]

        values, cells = kept(self.values), kept(self.cells)
        return replace(self, values=values, cells=cells, datasets=datasets, methods=methods)

    def concerning(self, notes: Iterable[str]) -> list[str]:
        """What the notes say of these datasets and methods."""
        kept = (Notice(note).within(self.datasets, self.methods) for note in notes)
        return [note for note in kept if note is not None]

    def failures(self) -> pd.DataFrame:
        """The cells that failed or timed out."""
        rows = self.cells[self.cells["status"].isin(["failed", "timeout"])]
        return rows[[*KEY, "status", "error"]].reset_index(drop=True)


def as_note(remark: Remark) -> str:
    if not isinstance(remark, tuple):
        return remark
    text, dataset, method = remark
    return Notice(text).about([dataset] if dataset else [], [method] if method else [])


def read_records(
    frame: pd.DataFrame, cells: pd.DataFrame, custom_metrics: Mapping[str, Metric], pooled: bool
) -> Records:
    values = _typed(frame, "frame", [*KEY, "metric"], [], ["value"])
    texts = ["status", "error", *(name for name in ("split", "no_probabilities") if name in cells)]
    times = [name for name in CLOCKS if name in TIME_TITLES or name in cells]
    cells = _typed(cells, "cells", KEY, texts, ["n_train", "n_test", *times])
    if cells.empty:
        raise DataError("cells is empty: there is nothing to analyse")
    for name in ("error", "no_probabilities"):
        said = cells[name].astype(object).fillna("") if name in cells else [""] * len(cells)
        cells[name] = pd.Series(map(Notice, said), dtype=object)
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
    datasets, methods = names("dataset"), names("method")
    return Records(values, cells, datasets, methods, metrics, custom_metrics, pooled)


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


def _find_measure(
    wanted: str | Metric, present: tuple[str, ...], custom: Mapping[str, Metric]
) -> Measure:
    """Look a measure up. Its direction is never guessed."""
    name = wanted.name if isinstance(wanted, Metric) else wanted
    if isinstance(name, str) and name in CLOCKS:
        return Measure(name, CLOCKS[name], False)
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


def _collect(records: Records, measure: Measure) -> MeasureValues:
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

    by_dataset = defaultdict(list)
    for row in rows.itertuples():
        by_dataset[row.dataset].append(row)
    samples, designs = {}, {}
    for dataset in records.datasets:
        own: list[Any] = by_dataset[dataset]
        splits = sorted({(row.repeat, row.fold) for row in own})
        found = {(row.method, row.repeat, row.fold): (row.status, row.value) for row in own}
        for method in records.methods:
            outcomes = [found.get((method, *split), ("unplanned", np.nan)) for split in splits]
            samples[dataset, method] = _sample(outcomes)
        designs[dataset] = _design(own)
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


def _design(cells: list[Any]) -> SplitDesign:
    """From the rows of one dataset's cells, of which the first of each split speaks for it."""
    ids = {(c.repeat, c.fold): getattr(c, "split", (c.repeat, c.fold)) for c in cells}
    numbers: dict[object, int] = {}
    divisions = [numbers.setdefault(ids[split], len(numbers)) for split in sorted(ids)]
    known = (c for c in reversed(cells) if c.status == "done" and c.n_train > 0 and c.n_test > 0)
    sized = {(c.repeat, c.fold): c for c in known}.values()
    ratio = sum(c.n_test for c in sized) / sum(c.n_train for c in sized) if sized else np.nan
    is_pooled = any(getattr(cell, "is_pooled", False) for cell in cells)
    return SplitDesign(ratio, np.array(divisions, dtype=np.intp), is_pooled)
