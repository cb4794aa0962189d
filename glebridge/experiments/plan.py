"""Turning a study into its cells, each with the key that it is stored under."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path

from glebridge._atomic import file_identity, is_own_output
from glebridge._checks import as_names, known_rows
from glebridge._wording import counted
from glebridge.analysis import TRAIN_SIZE
from glebridge.data import Dataset
from glebridge.errors import Notice, OptionError
from glebridge.experiments.description import data_in_words, method_in_words
from glebridge.experiments.keys import SerializedMethod, serialize
from glebridge.experiments.loading import LoadedData
from glebridge.experiments.measures import metrics_for, stored_metrics
from glebridge.experiments.method_spec import (
    Imported,
    KeptMethod,
    MethodSpec,
    check_time_limit,
    files_of,
    name_of,
    paths_of,
    read_imported,
    search_for,
    skipped_by,
)
from glebridge.experiments.names import check_known, located
from glebridge.experiments.spec import StudySpec
from glebridge.experiments.splits import Split, is_divided
from glebridge.experiments.store import (
    Arrays,
    Cell,
    DataEntry,
    Manifest,
    Outcome,
    Point,
    checksum,
    dataset_arrays,
)
from glebridge.experiments.sweeps import Sweep, as_shown, at_point, points_of, swept_methods
from glebridge.experiments.worker_main import source_checksum
from glebridge.metrics import ScoringRules, check_uses_order

FOLDS = "folds"  # what the files of `Study.export_folds` are recorded as


@dataclass(frozen=True, eq=False)
class Job:
    key: str
    method: SerializedMethod
    data: Dataset
    split: Split
    time_limit: float | None


@dataclass
class Plan:
    spec: StudySpec
    manifest: Manifest
    source: str = field(default_factory=source_checksum)
    inputs: list[Path] = field(default_factory=list)
    arrays: dict[str, Arrays] = field(default_factory=dict)  # datasets and splits, by checksum
    jobs: list[Job] = field(default_factory=list)  # fold by fold, so that tables fill evenly
    imported: dict[str, Outcome] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)  # keys of cells that stay as they are stored


def make_plan(spec: StudySpec) -> Plan:
    """Read and check the data, and list the cells. A `KeptMethod` gets none here."""
    spec.check()
    datasets = spec.load()
    _check_measures(spec, datasets)
    splitting = spec.splitting.for_own_splits(datasets)
    time_limit = check_time_limit(spec.time_limit)
    methods = [each for each in spec.methods if not isinstance(each, KeptMethod)]
    named, sweeps = {name_of(method): method for method in methods}, _sweeps_to_fit(spec)
    words = {"methods": {n: method_in_words(m) for n, m in named.items()}, "datasets": {}}
    manifest = Manifest(
        splitting.stored() | spec.scoring_rules,
        stored_metrics(spec.measures),
        datasets=[],
        methods=list(named),
        cells=[],
        spec=spec.as_run(datasets).to_plain(),
        descriptions=words,
    )
    plan = Plan(spec, manifest)
    _check_names([data.name for data in datasets], methods, sweeps)
    points = [
        (sweep, swept, values, Point(str(sweep.name), as_shown(values), []))
        for sweep, swept in ((sweep, swept_methods(sweep, methods)) for sweep in sweeps)
        for values in points_of(sweep)
    ]
    for data in datasets:
        rows = _keep(plan, dataset_arrays(data.rows, data.groups))
        plan.manifest.datasets.append(_entry(data, rows))
        plan.inputs += data.files
        splits = list(splitting.splits(data))
        words["datasets"][data.name] = data_in_words(data, splitting)
        for doubt in splitting.doubts(data, splits):
            _note(plan, data, doubt)
        taken = {name: each for name, each in named.items() if data.name not in skipped_by(each)}
        add = partial(_add_cells, plan, data, rows, time_limit)
        add(plan.manifest.cells, taken, splits)
        for sweep, swept, values, point in points:
            if sweep.datasets is None or data.name in as_names(sweep.datasets):
                varied = {name_of(each): at_point(each, data.name, values) for each in swept}
                varied = {name: each for name, each in varied.items() if name in taken}
                add(point.cells, varied, _sized(plan, data, splits, values.get(TRAIN_SIZE)))
    plan.manifest.points.extend(point for *_, point in points if point.cells)
    for name in {str(each.name) for each in sweeps} - {each.sweep for each in plan.manifest.points}:
        raise OptionError(f"the sweep of {name} has nothing to fit on its datasets")
    return plan


def _sweeps_to_fit(spec: StudySpec) -> list[Sweep]:
    """Without the methods of which only the results are kept."""
    kept = {each.name for each in spec.methods if isinstance(each, KeptMethod)}
    sweeps = []
    for sweep in spec.sweeps:
        if sweep.methods is None:
            sweeps.append(sweep)
        elif fitted := [name for name in as_names(sweep.methods) if name not in kept]:
            sweeps.append(replace(sweep, methods=fitted))
    return sweeps


def _check_measures(spec: StudySpec, datasets: Sequence[LoadedData]) -> None:
    amounts = ((d.rows.counts is not None, d.rows.costs is not None) for d in datasets)
    nested = (bool(d.rows.header.label_parents) for d in datasets)
    rules = ScoringRules.of(spec.scoring_rules.get("convention"))
    library = rules.library
    for metric, data in product(metrics_for(spec.measures, amounts, nested, rules), datasets):
        with located(data.name):
            metric.for_labels(data.rows.label_names)  # prices are refused before any work
            check_uses_order(metric, len(data.rows.label_names))
            needs_whole_rows = library is not None or not metric.skips_unknown
            if needs_whole_rows and not known_rows(data.rows.Y[data.n_train :]).any():
                raise OptionError(
                    f"{metric.name}{f' of {library.title}' if library else ''} is a function "
                    "of whole rows, but every test row has an unknown label"
                )


def _check_names(
    datasets: list[str], methods: Sequence[MethodSpec | Imported], sweeps: Sequence[Sweep]
) -> None:
    for method in methods:
        own = method.per_dataset if isinstance(method, MethodSpec) else ()
        for name in [*own, *skipped_by(method)]:
            check_known(f"dataset for {name_of(method)} named", name, datasets)
        if {*skipped_by(method)} == {*datasets}:
            raise OptionError(f"{name_of(method)} skips every dataset")
    for name in datasets:
        if methods and all(name in skipped_by(method) for method in methods):
            raise OptionError(f"every method skips {name}")
    for sweep in sweeps:
        for name in as_names(sweep.datasets or ()):
            check_known(f"dataset for the sweep of {sweep.name} named", name, datasets)


def _note(plan: Plan, data: LoadedData, text: str) -> None:
    if text not in plan.manifest.notes:
        plan.manifest.notes.append(Notice(text).about([data.name]))


def _sized(plan: Plan, data: LoadedData, splits: list[Split], size: float | None) -> list[Split]:
    """The splits with this many training rows, or none if one of them has fewer."""
    if size is not None and size > (least := min(len(split.train) for split in splits)):
        rows = counted(least, "training row")
        _note(
            plan,
            data,
            f"{data.name}: the learning curve has no point at {size}, as a split has {rows}",
        )
        return []
    return splits if size is None else [split.shrunk(size) for split in splits]


def _add_cells(
    plan: Plan,
    data: LoadedData,
    rows: str,
    time_limit: float | None,
    cells: list[Cell],
    methods: Mapping[str, MethodSpec | Imported],
    splits: Sequence[Split],
) -> None:
    """Add each method on each split to `cells`, and what they need to the plan."""
    serialized = {
        name: serialize(name, search_for(method, data.name), plan.source)
        for name, method in methods.items()
        if isinstance(method, MethodSpec)
    }
    for split in splits:
        hidden = {} if split.hidden is None else {"hidden": split.hidden}
        division = _keep(plan, {"train": split.train, "test": split.test, **hidden})
        place, sizes = [rows, division, split.seed], (len(split.train), len(split.test))
        for name, method in methods.items():
            if isinstance(method, Imported):
                key, limit = _add_import(plan, method, data, split, place), None
            else:
                limit = time_limit if method.time_limit is None else float(method.time_limit)
                key = cell_key(place, serialized[name].checksum)
                plan.jobs.append(Job(key, serialized[name], data.rows, split, limit))
            where = data.name, name, split.repeat, split.fold
            cells.append(Cell(*where, key, division, split.seed, *sizes, limit, split.n_unseen))


def _entry(data: LoadedData, rows: str) -> DataEntry:
    return DataEntry(
        data.name,
        checksum=rows,
        files=[file.name for file in data.files],
        n_rows=len(data.rows),
        n_unknown=int((~known_rows(data.rows.Y)).sum()),
        has_counts=data.rows.counts is not None,
        has_weights=data.rows.weights is not None,
        has_costs=data.rows.costs is not None,
        parts=list(map(list, data.parts)),
        is_divided=is_divided(data),
    )


def _keep(plan: Plan, arrays: Arrays) -> str:
    plan.arrays[name := checksum(arrays)] = arrays
    return name


def cell_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _add_import(plan: Plan, method: Imported, data: LoadedData, split: Split, place: object) -> str:
    files = files_of(method, data.name, split)
    earlier = [cell for cell in plan.manifest.cells if cell.method == method.name]
    for field_name, now in [("dataset", data.name), ("repeat", split.repeat), ("fold", split.fold)]:
        varies = bool(earlier) and getattr(earlier[0], field_name) != now
        for path in paths_of(method).values():
            if varies and f"{{{field_name}}}" not in str(path):
                raise OptionError(
                    f"{method.name} needs a file for each {field_name}: "
                    f"put {{{field_name}}} in {path}"
                )
    for path in files.values():
        if file_identity(path) in map(file_identity, data.files) or is_own_output(path, FOLDS):
            raise OptionError(
                f"{method.name}: {path} holds the true labels of {data.name}, and not predictions"
            )
    outcome = read_imported(method, files, split.test_rows(data.rows))
    content = checksum(outcome.arrays())
    key = cell_key(place, content, outcome.error, [file.name for file in files.values()])
    plan.imported[key] = outcome
    plan.inputs += files.values()
    return key
