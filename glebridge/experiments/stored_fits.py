"""The fits that a study has stored, as they are: their rows, outputs and details, and copies."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from glebridge._arrays import Ints
from glebridge._atomic import check_replaceable, own_outputs
from glebridge._file_names import file_names
from glebridge._wording import counted, shared_docs, warn
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.experiments.data_spec import StrPath
from glebridge.experiments.fit_scores import (
    PLACE,
    CellOutput,
    FitScores,
    Outcomes,
    check_done,
)
from glebridge.experiments.measures import TIMES
from glebridge.experiments.method_spec import MethodSpec, as_method, name_of
from glebridge.experiments.names import check_known, check_not_inputs, warn_of_other_splits
from glebridge.experiments.refitting import (
    Refit,
    fit_again,
    stored_method,
    stored_split,
    swept_values,
)
from glebridge.experiments.resampling import with_hidden
from glebridge.experiments.store import (
    Cell,
    Manifest,
    Outcome,
    Store,
)
from glebridge.experiments.sweeps import at_point
from glebridge.experiments.upgrade import NOT_KEPT
from glebridge.formats import write_outputs

OVERWRITE_DOCS = """
    overwrite : bool, default=False
        Also replace files of these names that are not our own unchanged output."""
_documented = shared_docs(
    overwrite=OVERWRITE_DOCS,
    dataset="""
    dataset : str
        One of `datasets`.""",
    method="""
    method : str
        One of `methods`.""",
    split="""
    repeat, fold : int, default=0
        Both count from 0.""",
)
Fold = int | Literal["all"]


class StoredFits:
    """The part of `Results` that scores nothing."""

    def __init__(
        self,
        store: Store,
        manifest: Manifest,
        outcomes: dict[str, Outcome],
        inputs: Iterable[Path],
        scores: FitScores | None,
    ) -> None:
        self._store, self._manifest, self._inputs = store, manifest, list(inputs)
        self._outcomes = outcomes  # by key and without their arrays; a run keeps them current
        self._entries = {entry.name: entry for entry in manifest.datasets}
        datasets, methods = self.datasets, self.methods
        self._cells = {
            (cell.dataset, cell.method, cell.repeat, cell.fold): cell
            for cell in sorted(
                manifest.cells, key=lambda c: (datasets.index(c.dataset), methods.index(c.method))
            )
        }
        self._scores = scores or FitScores(store, manifest)
        self._asked_point: dict[str, Any] = {}  # the values themselves, as `at` was given them

    @staticmethod
    def exists(folder: StrPath) -> bool:
        """Tell whether a folder holds a study.

        Parameters
        ----------
        folder : path
            Where a study may have been run or saved.

        Returns
        -------
        bool
        """
        return Store(Path(folder)).exists()

    def save(self, folder: StrPath, *, replace: bool = True) -> None:
        """Copy the results, so that `load` finds them and a run can go on from them.

        Parameters
        ----------
        folder : path
            Where to put the copy. It is made if need be.
        replace : bool, default=True
            Whether the copy may take the place of another study there. If not, that is refused.
        """
        target = Store(Path(folder))
        if not replace and target.exists() and target.read_manifest() != self._manifest:
            raise OptionError(f"{folder} holds another experiment; choose a new folder")
        source, manifest = self._store, self._manifest
        inputs = {e.checksum for e in manifest.datasets} | {c.split for c in manifest.all_cells}
        with target.naming_a_full_disk(), target.writing():
            for name in inputs:
                target.write_input(name, source.read_input(name))
            for key, outcome in dict(self._outcomes).items():
                if outcome.status != "pending" and not target.folder.samefile(source.folder):
                    target.write_outcome(key, source.read_outcome(key, arrays=True))
            target.write_manifest(manifest)
            if self.script:
                target.write_code(manifest, self.script)

    @property
    def folder(self) -> Path:
        """Where they are stored."""
        return self._store.folder

    @property
    def is_temporary(self) -> bool:
        """Whether the study was given no folder, so that only `save` keeps its results."""
        return self._store.is_temporary

    @property
    def script(self) -> str:
        """The Python that repeats the study, if the workbench kept any. It is never run."""
        return self._store.read_code(self._manifest)

    @script.setter
    def script(self, text: str) -> None:
        self._store.write_code(self._manifest, text)

    @property
    def datasets(self) -> list[str]:
        """The datasets' names, in the study's order."""
        return list(self._entries)

    @property
    def methods(self) -> list[str]:
        """The methods' names, in the study's order."""
        return list(self._manifest.methods)

    @property
    def sweeps(self) -> list[str]:
        """The names of the study's sweeps. That of its learning curve is "train_size"."""
        return list(dict.fromkeys(point.sweep for point in self._manifest.points))

    @property
    def swept_methods(self) -> dict[str, list[str]]:
        """For each of `sweeps`, the methods that it fitted."""
        fitted = {(at.sweep, cell.method) for at in self._manifest.points for cell in at.cells}
        return {name: [m for m in self.methods if (name, m) in fitted] for name in self.sweeps}

    @property
    def checksum(self) -> str:
        """A text that is the same for the same study, however many of its fits are done."""
        return self._manifest.checksum

    @property
    def workbench_rows(self) -> list[Any]:
        """The methods as they were typed, if the workbench ran the study."""
        return self._manifest.workbench_rows

    def cells(self) -> pd.DataFrame:
        """List the fits with their status, sizes and times.

        Returns
        -------
        DataFrame
            Columns dataset, method, repeat, fold, status ("done", "failed", "timeout" or
            "pending"), error, n_train, n_test, fit_seconds, predict_seconds and cpu_seconds. The
            last is the processor time of tuning, fitting and predicting; 0.2.0 stored none.
        """
        return cell_table(self._snapshot())

    def statuses(self) -> Counter[str]:
        """Count the fits, those of the sweeps included.

        Returns
        -------
        Counter
            How many have each status of `cells`.
        """
        return Counter(self._outcome(cell).status for cell in self._manifest.all_cells)

    def settings(self) -> pd.DataFrame:
        """List the settings that each fit chose, such as its gamma, threshold or kernel.

        Returns
        -------
        DataFrame
            Columns dataset, method, repeat, fold, setting and value. They include the choices of
            a `grid` and a search's `best_params_`. Fits that 0.2.0 stored kept only the first.
        """
        done = {c: outcome for c, outcome in self._snapshot().items() if outcome.status == "done"}
        if old := sum(o.settings is None and o.fit_seconds is not None for o in done.values()):
            warn(f"{counted(old, 'fit')} kept no settings or CPU time, because {NOT_KEPT}")
        rows = [
            (cell.dataset, cell.method, cell.repeat, cell.fold, *setting)
            for cell, outcome in done.items()
            for setting in (outcome.settings or outcome.chosen).items()
        ]
        table = pd.DataFrame(rows, columns=[*PLACE, "setting", "value"], dtype=object)
        return table.astype({"dataset": str, "method": str, "repeat": int, "fold": int})

    def dataset(self, name: str) -> Dataset:
        """Read a dataset from the store.

        Parameters
        ----------
        name : str
            One of `datasets`.

        Returns
        -------
        Dataset
            All its rows, as the study used them.
        """
        check_known("dataset", name, self._entries)
        return self._scores.dataset(name)

    @_documented
    def parts(self, dataset: str) -> list[tuple[str, int]]:
        """Tell which files were joined to make a dataset.

        Parameters
        ----------
        $dataset

        Returns
        -------
        list of (str, int)
            The name and the number of rows of each, in order. It is empty for a single file.
        """
        check_known("dataset", dataset, self._entries)
        entry = self._entries[dataset]
        has_one_split = (
            self._manifest.splitting["kind"] == "given" and dataset not in self._scores.folded
        )
        if has_one_split and not entry.parts:  # stored by 0.2.0
            first = int(self.split(dataset)[1][0])
            return [("the training part", first), ("the test part", entry.n_rows - first)]
        return [(str(name), int(size)) for name, size in entry.parts]

    @_documented
    def split(self, dataset: str, repeat: int = 0, fold: int = 0) -> tuple[Ints, Ints]:
        """Tell how a fold divided a dataset's rows.

        Parameters
        ----------
        $dataset $split

        Returns
        -------
        train, test : ndarray of int
            Positions in `dataset(name)`.
        """
        rows = self._store.read_input(self._any_cell(dataset, repeat, fold).split)
        return rows["train"], rows["test"]

    @_documented
    def training_rows(self, dataset: str, repeat: int = 0, fold: int = 0) -> Dataset:
        """Read a fold's training rows as every method got them, before any oversampling.

        Parameters
        ----------
        $dataset $split

        Returns
        -------
        Dataset
            The labels that the study hid are unknown.
        """
        rows = self._store.read_input(self._any_cell(dataset, repeat, fold).split)
        return with_hidden(self.dataset(dataset)[rows["train"]], rows.get("hidden"))

    @_documented
    def output(self, dataset: str, method: str, repeat: int = 0, fold: Fold = 0) -> CellOutput:
        """Read what a fit predicted. DataError is raised if it is not done.

        Parameters
        ----------
        $dataset $method
        repeat : int, default=0
            It counts from 0.
        fold : int or "all", default=0
            So does this. With "all", each row has the output of the fold that tested it.

        Returns
        -------
        CellOutput
            Its predictions, scores and probabilities, beside its test rows.
        """
        cells = [self._cell(dataset, method, repeat, 0 if fold == "all" else fold)]
        if fold == "all":
            cells = [c for at, c in self._cells.items() if at[:3] == (dataset, method, repeat)]
        for cell in cells:
            check_done(cell, self._outcome(cell))
        return self._scores.output(tuple(cells))

    @_documented
    def details(self, dataset: str, method: str, repeat: int = 0, fold: int = 0) -> dict[str, Any]:
        """Tell how a fit came about.

        Parameters
        ----------
        $dataset $method $split

        Returns
        -------
        dict
            The keys are status, error, trace, seed, data_checksum, files, options, chosen (from
            the grid), tuning (each grid point's value), versions, warnings, unknown_labels (what
            became of partly known training rows), copies (the rows that oversampling added),
            settings (all that the fit chose) and cpu_seconds. 0.2.0 stored None for the last two.
        """
        cell = self._cell(dataset, method, repeat, fold)
        outcome, entry = self._outcome(cell), self._entries[dataset]
        names = ["status", "error", "trace", "options", "chosen", "tuning", "versions", "warnings"]
        names += ["unknown_labels", "copies", "settings", "cpu_seconds"]
        facts = {"seed": cell.seed, "data_checksum": entry.checksum, "files": entry.files}
        return facts | {name: getattr(outcome, name) for name in names}

    @_documented
    def refit(self, dataset: str, method: Any, repeat: int = 0, fold: int = 0) -> Refit:
        """Make a fit again as the study made it, to get its model. Nothing is stored.

        Parameters
        ----------
        $dataset
        method : str, MethodSpec or estimator
            One of `methods`, or any method to fit on this split. No code that a store names is
            run, so OptionError is raised for the name of one that needs Java or your own code.
            At a point of a sweep, a method with one of the study's names gets the point's values.
        $split

        Returns
        -------
        Refit
            The fitted `model`, and whether it gave the stored outputs.
        """
        data, point = self.dataset(dataset), swept_values(self._manifest, self._asked_point)
        if isinstance(method, str):
            self._cell(dataset, method, repeat, fold)
            spec = stored_method(self._manifest, dataset, method, point)
        elif not isinstance(given := as_method(method), MethodSpec):
            raise OptionError("imported predictions cannot be fitted again")
        else:
            spec = at_point(given, dataset, point) if name_of(given) in self.methods else given
        cell = self._cells.get((dataset, name_of(spec), repeat, fold))
        stored = None if cell is None else self._store.read_outcome(cell.key, arrays=True)
        on_split = cell or self._any_cell(dataset, repeat, fold)
        return fit_again(spec, data, stored_split(self._store, self._manifest, on_split), stored)

    @_documented
    def export_predictions(
        self,
        folder: StrPath,
        *,
        dataset: str | None = None,
        method: str | None = None,
        repeat: int | None = None,
        fold: Fold | None = None,
        probabilities: bool = False,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the predictions and scores of the finished fits as ARFF files.

        Parameters
        ----------
        folder : path
            Where to write, with a subfolder for each method.
        dataset, method : str, optional
            Write only the fits with these names.
        repeat, fold : int, optional
            Write only the fits with these numbers. The fold "all" joins a repeat's folds,
            unless they share test rows.
        probabilities : bool, default=False
            Also write any probabilities, as `…-probabilities.arff`.
        $overwrite

        Returns
        -------
        list of Path
            For each fit `METHOD/DATASET-REPEAT-FOLD.arff`, the test rows with predicted labels,
            and any scores in `…-scores.arff`.
        """
        are_done: dict[tuple[str, str, int, Fold], bool] = {}
        for cell, outcome in self._snapshot().items():
            at: Fold = "all" if fold == "all" else cell.fold
            place = cell.dataset, cell.method, cell.repeat, at
            wanted = zip((dataset, method, repeat, fold), place, strict=True)
            if all(want in (None, has) for want, has in wanted):
                are_done[place] = are_done.get(place, True) and outcome.status == "done"
        if not any(are_done.values()):
            raise OptionError("no finished fit matches; Results.cells() lists them")
        for name, number in {(at[0], at[2]) for at in are_done if fold == "all"}:
            folds = {at[3] for at in self._cells if (at[0], at[2]) == (name, number)}
            tested = [row for each in folds for row in self.split(name, number, each)[1]]
            if len(set(tested)) < len(tested):
                raise OptionError(
                    f"the folds of {name} share test rows, so one file would hold a row twice "
                    "without its fold; export each fold by itself"
                )
        datasets, methods = file_names(self.datasets), file_names(self.methods)
        kinds = ["scores", "probabilities"] if probabilities else ["scores"]
        targets = {}
        for place in filter(are_done.get, are_done):
            stem = Path(folder, methods[place[1]], f"{datasets[place[0]]}-{place[2]}-{place[3]}")
            targets[place] = [Path(f"{stem}{end}.arff") for end in ("", *(f"-{k}" for k in kinds))]
        everything = [path for paths in targets.values() for path in paths]
        check_not_inputs(everything, self._inputs)
        check_replaceable(everything, "predictions", overwrite=overwrite)
        written = []
        for place, paths in targets.items():
            written += _write_output(self.output(*place), paths, kinds)
        splits = [(datasets[name], repeat, fold) for name, _, repeat, fold in self._cells]
        for parent in dict.fromkeys(path.parent for path in written):
            warn_of_other_splits(parent, splits)
        return written

    def _groups(self, dataset: str) -> Ints | None:
        return self._store.read_input(self._entries[dataset].checksum).get("groups")

    def _cell(self, dataset: str, method: str, repeat: int, fold: int) -> Cell:
        check_known("dataset", dataset, self.datasets)
        check_known("method", method, self.methods)
        if (dataset, method, 0, 0) not in self._cells:
            raise OptionError(f"the study leaves {method} out on {dataset}")
        if (dataset, method, repeat, fold) not in self._cells:
            raise OptionError(f"there is no repeat {repeat!r}, fold {fold!r}; both count from 0")
        return self._cells[dataset, method, repeat, fold]

    def _any_cell(self, dataset: str, repeat: int, fold: int) -> Cell:
        taken = (name for name in self.methods if (dataset, name, 0, 0) in self._cells)
        return self._cell(dataset, next(taken, self.methods[0]), repeat, fold)

    def _outcome(self, cell: Cell) -> Outcome:
        return self._outcomes[cell.key].under(cell.time_limit)

    def _snapshot(self) -> dict[Cell, Outcome]:
        return {cell: self._outcome(cell) for cell in self._cells.values()}


def _write_output(output: CellOutput, paths: list[Path], kinds: list[str]) -> list[Path]:
    """Together, or a fault would leave new labels beside old scores."""
    values = {kind: getattr(output, kind) for kind in ["predictions", *kinds]}
    plan = {path: [k] for path, k in zip(paths, values, strict=True) if values[k] is not None}
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with own_outputs(paths, "predictions", overwrite=True):
        write_outputs(plan, output.test, values)
    return list(plan)


def cell_table(state: Outcomes) -> pd.DataFrame:
    """Its errors stay `Notice`s."""
    rows = [
        (*(getattr(cell, name) for name in PLACE), outcome.status, cell.n_train, cell.n_test)
        for cell, outcome in state.items()
    ]
    table = pd.DataFrame(rows, columns=[*PLACE, "status", "n_train", "n_test"])
    table.insert(5, "error", pd.Series([each.error for each in state.values()], dtype=object))
    times = {name: [getattr(each, name) for each in state.values()] for name in TIMES}
    return table.join(pd.DataFrame(times, dtype=float))


def stored_study(results: StoredFits) -> tuple[Store, Manifest]:
    """Where the results are kept, and the list of their cells."""
    return results._store, results._manifest
