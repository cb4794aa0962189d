"""Going on from a stored study: setting it up again, and what a changed study keeps of it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from glebridge._own_modules import may_name_own_code
from glebridge.experiments.data_spec import DataSpec, StoredRows
from glebridge.experiments.methods import MethodSpec
from glebridge.experiments.plan import Plan, cell_key
from glebridge.experiments.results import Results, report_options, stored_study
from glebridge.experiments.run import Run
from glebridge.experiments.scoring import is_named, restored_metrics
from glebridge.experiments.setup import (
    KeptMethod,
    dataset_from_plain,
    from_plain,
    method_from_plain,
    options_from_plain,
)
from glebridge.experiments.splits import FOLDED, KINDS
from glebridge.experiments.splitters import RowLists
from glebridge.experiments.store import Cell, Manifest, Outcome
from glebridge.experiments.study import Study
from glebridge.experiments.sweeps import Sweep

_CANNOT_FIT = "only its results are stored, so it cannot be fitted to other rows or splits"


def datasets_of(results: Results) -> list[DataSpec]:
    """Each as it was read, or else its stored rows."""
    described = stored_study(results)[1].setup.get("datasets", {})
    return [
        dataset_from_plain(described.get(name)) or _stored_rows(results, name)
        for name in results.datasets
    ]


def _stored_rows(results: Results, name: str) -> StoredRows:
    manifest = stored_study(results)[1]
    is_given = manifest.splitting["kind"] == "given"
    folds = sorted({cell.fold for cell in manifest.cells if cell.dataset == name and is_given})
    divisions = [results.split(name, 0, fold) for fold in folds]
    groups = results._groups(name)
    return StoredRows(results.dataset(name), name=name, folds=divisions, groups=groups)


def methods_of(results: Results) -> list[MethodSpec | KeptMethod]:
    described = stored_study(results)[1].setup.get("methods", {})
    return [method_from_plain(name, described.get(name)) for name in results.methods]


def options_of(results: Results) -> dict[str, Any]:
    """Keywords of `Study`."""
    manifest = stored_study(results)[1]
    options = dict(manifest.splitting)
    options["split"] = options.pop("kind")
    if options["split"] not in FOLDED:
        del options["folds"]
    if options["split"] not in KINDS:  # the user's splitter or lists, of which the rows are stored
        options["split"] = {name: _stored_splits(results, name) for name in results.datasets}
        options["repeats"] = 1 + max(cell.repeat for cell in manifest.cells)
    sweeps = (s for s in manifest.setup.get("sweeps", []) if s and not may_name_own_code(s))
    options["sweep"] = [Sweep(**from_plain(each)) for each in sweeps] or None
    limit = next((cell.time_limit for cell in manifest.cells), None)  # all that 0.2.0 stored
    metrics = [m.name if is_named(m) else m for m in restored_metrics(manifest.metrics) or ()]
    options |= {"metrics": metrics or None, "time_limit": limit}
    options["report"] = report_options(results) or None
    options |= options_from_plain(manifest.setup.get("options", {}))
    return {key: value for key, value in options.items() if value is not None}


def _stored_splits(results: Results, name: str) -> RowLists:
    manifest = stored_study(results)[1]
    rounds: dict[int, list[Any]] = {}
    for repeat, fold in sorted({(c.repeat, c.fold) for c in manifest.cells if c.dataset == name}):
        rounds.setdefault(repeat, []).append(results.split(name, repeat, fold))
    return RowLists(list(rounds.values()), manifest.splitting["kind"])


def start_revised(study: Study, folder: Path, n_jobs: int, revise: Callable[[Plan], None]) -> Run:
    """As `Study.start`. `revise` gets the plan before anything is stored, and may raise."""
    study._revise = revise
    return study.start(folder, n_jobs=n_jobs)


def keep_methods(
    plan: Plan, stored: Results, kept: Sequence[str], sweeps: Container[str] = ()
) -> None:
    """Add these methods' stored cells, wherever the plan has the same rows, split and seed.

    Their cells in these `sweeps` are added for each dataset on which all their others were.
    """
    old, new = stored_study(stored)[1], plan.manifest
    cells = {(cell.method, *_place(old, cell)): cell for cell in old.cells}
    fitted = {(cell.dataset, cell.method) for cell in old.cells}
    whole = {pair for pair in fitted if pair[0] in {entry.name for entry in new.datasets}}
    for beside in {(cell.dataset, cell.repeat, cell.fold): cell for cell in new.cells}.values():
        for name in kept:
            if cell := cells.get((name, *_place(new, beside))):
                plan.kept.append(cell.key)
            elif beside.dataset in stored.datasets and (beside.dataset, name) not in fitted:
                continue  # the study skipped it there
            else:
                cell = replace(beside, method=name, key=cell_key(name, _place(new, beside)))
                plan.imported[cell.key] = Outcome("failed", error=_CANNOT_FIT)
                whole.discard((beside.dataset, name))
            new.cells.append(replace(cell, dataset=beside.dataset))
    described = old.setup.get("words", {}).get("methods", {})
    new.setup["words"]["methods"] |= {name: described.get(name) for name in kept}
    new.methods.extend(name for name in kept if any(c.method == name for c in new.cells))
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


def _place(manifest: Manifest, cell: Cell) -> tuple[object, ...]:
    rows = next(entry.checksum for entry in manifest.datasets if entry.name == cell.dataset)
    return rows, cell.split, cell.seed, cell.repeat, cell.fold
