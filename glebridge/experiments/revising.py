"""Going on from a stored study: setting it up again, and what a changed study keeps of it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from glebridge._wording import counted, listed
from glebridge.errors import GlebridgeError, OptionError
from glebridge.experiments.data_spec import DataSpec, StoredRows
from glebridge.experiments.method_spec import KeptMethod
from glebridge.experiments.plan import Plan, cell_key, make_plan
from glebridge.experiments.results import Results
from glebridge.experiments.spec import STORED_SPLIT, StudySpec
from glebridge.experiments.splitters import RowLists
from glebridge.experiments.store import Cell, Manifest, Outcome, checksum, dataset_arrays
from glebridge.experiments.stored_fits import stored_study

_CANNOT_FIT = "only its results are stored, so it cannot be fitted to other rows or splits"


def spec_of(results: Results) -> StudySpec:
    """The study that would give these results again."""
    manifest = stored_study(results)[1]
    spec = StudySpec.from_plain(manifest.spec, partial(stored_rows, results))
    datasets = tuple(each for each in spec.datasets if each.name in results.datasets)
    methods = tuple(each for each in spec.methods if each.name in results.methods)
    spec = replace(spec, datasets=datasets, methods=methods)
    if spec.split == STORED_SPLIT:  # a splitter may have repeated by itself
        return replace(spec, repeats=1 + max(cell.repeat for cell in manifest.cells))
    return spec


def as_studied(results: Results, dataset: DataSpec) -> DataSpec:
    """The dataset, or the store's copy of its rows if it no longer gives those of the study."""
    stored = stored_rows(results, str(dataset.name))
    if stored is None or isinstance(dataset, StoredRows):
        return dataset
    with suppress(GlebridgeError, OSError):
        (now,) = replace(spec_of(results), datasets=(dataset,)).load()
        if checksum(dataset_arrays(now.rows, now.groups)) == results._entries[now.name].checksum:
            return dataset
    return stored


def stored_rows(results: Results, name: str) -> StoredRows | None:
    manifest = stored_study(results)[1]
    entry = next((each for each in manifest.datasets if each.name == name), None)
    if entry is None:
        return None
    folds = _stored_splits(results, name)[0] if entry.is_divided else []
    n_unseen = max((cell.n_unseen for cell in manifest.cells if cell.dataset == name), default=0)
    rows, groups = results.dataset(name), results._groups(name)
    return StoredRows(rows, name=name, folds=folds, n_unseen=n_unseen, groups=groups)


def _stored_splits(results: Results, name: str) -> list[list[Any]]:
    """For each repeat, the training and test rows of each fold."""
    cells = stored_study(results)[1].cells
    repeats: dict[int, list[Any]] = {}
    for repeat, fold in sorted({(c.repeat, c.fold) for c in cells if c.dataset == name}):
        repeats.setdefault(repeat, []).append(results.split(name, repeat, fold))
    return list(repeats.values())


def plan_revision(spec: StudySpec, earlier: Results | None) -> Plan:
    """The plan of a study whose `STORED_SPLIT` and kept methods are those of an earlier one."""
    if spec.split == STORED_SPLIT:
        spec = replace(spec, split=_earlier_splits(spec, earlier))
    plan = make_plan(spec)
    if earlier is not None:
        _keep_methods(plan, earlier)
    return plan


def _earlier_splits(spec: StudySpec, earlier: Results | None) -> dict[str, RowLists]:
    names = [str(each.name) for each in spec.datasets]
    if earlier is None or spec_of(earlier).split != STORED_SPLIT or {*names} - {*earlier.datasets}:
        raise OptionError("not every dataset has stored splits; choose another split")
    kind = stored_study(earlier)[1].splitting["kind"]
    return {name: RowLists(_stored_splits(earlier, name), kind) for name in names}


def _keep_methods(plan: Plan, stored: Results) -> None:
    """Add the kept methods' stored cells, wherever the plan has the same rows, split and seed.

    Their cells in the plan's sweeps are added for each dataset on which all their others were.
    """
    old, new = stored_study(stored)[1], plan.manifest
    kept = [each.name for each in plan.spec.methods if isinstance(each, KeptMethod)]
    sweeps = {each.name for each in plan.spec.sweeps}
    cells = {(cell.method, *_place(old, cell)): cell for cell in old.cells}
    fitted = {(cell.dataset, cell.method) for cell in old.cells}
    whole = {pair for pair in fitted if pair[0] in {entry.name for entry in new.datasets}}
    for planned in {(cell.dataset, cell.repeat, cell.fold): cell for cell in new.cells}.values():
        for name in kept:
            if cell := cells.get((name, *_place(new, planned))):
                plan.kept.append(cell.key)
            elif planned.dataset in stored.datasets and (planned.dataset, name) not in fitted:
                continue  # the study skipped it there
            else:
                cell = replace(planned, method=name, key=cell_key(name, _place(new, planned)))
                plan.imported[cell.key] = Outcome("failed", error=_CANNOT_FIT)
                whole.discard((planned.dataset, name))
            new.cells.append(replace(cell, dataset=planned.dataset))
    described = old.descriptions.get("methods", {})
    new.descriptions["methods"] |= {name: described.get(name) for name in kept}
    new.methods.extend(name for name in kept if any(c.method == name for c in new.cells))
    new.methods.sort(key=plan.spec.method_names.index)
    for point in (each for each in old.points if each.sweep in sweeps):
        own = [c for c in point.cells if c.method in kept and (c.dataset, c.method) in whole]
        plan.kept += [cell.key for cell in own]
        same = [p for p in new.points if (p.sweep, p.values) == (point.sweep, point.values)]
        if same:
            same[0].cells.extend(own)
        elif own:
            new.points.append(replace(point, cells=own))


def left_behind(stored: Results, manifest: Manifest) -> list[Cell]:
    """The finished cells that would be out of view if the study were this one."""
    shown = {
        cell.key
        for cell in manifest.all_cells
        if cell.key in stored._outcomes and stored._outcome(cell).status == "done"
    }
    state = {cell: stored._outcome(cell) for cell in stored._manifest.all_cells}
    return [cell for cell in state if state[cell].status == "done" and cell.key not in shown]


def what_is_hidden(stored: Results, manifest: Manifest) -> str:
    """A sentence on the cells that are `left_behind`, or "" if there are none."""
    cells = left_behind(stored, manifest)
    if not cells:
        return ""
    methods = listed(dict.fromkeys(cell.method for cell in cells), 4, str)
    datasets = listed(dict.fromkeys(cell.dataset for cell in cells), 4, str)
    names = {entry.name for entry in manifest.datasets}
    is_changed = any(cell.method in manifest.methods and cell.dataset in names for cell in cells)
    why = "the data, splits, options or code have changed" if is_changed else "it leaves them out"
    return (
        f"This run takes {counted(len(cells), 'finished fit')} out of view ({methods} on "
        f"{datasets}), because {why}."
    )


def _place(manifest: Manifest, cell: Cell) -> tuple[object, ...]:
    rows = next(entry.checksum for entry in manifest.datasets if entry.name == cell.dataset)
    return rows, cell.split, cell.seed, cell.repeat, cell.fold
