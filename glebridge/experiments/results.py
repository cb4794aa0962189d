"""A study's results, which are read from its store, and scored or exported on request."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from glebridge._arrays import Ints
from glebridge._atomic import is_own_output
from glebridge._checks import choice
from glebridge._wording import counted, listed, shared_docs, warn
from glebridge.analysis import (
    REPORT,
    TRAIN_SIZE,
    Analysis,
    DatasetTable,
    StudyDescription,
    SweepTable,
    probability_gaps,
    sweep_table,
)
from glebridge.data import Dataset, Statistics
from glebridge.errors import DataError, OptionError
from glebridge.experiments.data_spec import StrPath
from glebridge.experiments.exports import Fold, Place, copy_study, write_predictions, write_report
from glebridge.experiments.facts import study_facts
from glebridge.experiments.fit_scores import (
    CellOutput,
    FitScores,
    Outcomes,
    check_done,
    need_probabilities,
)
from glebridge.experiments.fit_tables import TIMES, analysed_cells, cell_table, settings_table
from glebridge.experiments.methods import MethodSpec, as_methods, as_options, name_of
from glebridge.experiments.names import (
    check_known,
)
from glebridge.experiments.notes import StudyNotes
from glebridge.experiments.plain import from_plain
from glebridge.experiments.refitting import Refit, fit_again, stored_method, stored_split
from glebridge.experiments.resampling import with_hidden
from glebridge.experiments.scoring import (
    MetricChoice,
    metrics_for,
    named_metrics,
    restored_metrics,
    scoring_rules,
)
from glebridge.experiments.store import (
    Cell,
    Manifest,
    Outcome,
    Point,
    Store,
)
from glebridge.experiments.sweeps import as_shown
from glebridge.experiments.upgrade import NOT_KEPT
from glebridge.metrics import Metric, ScoringRules, check_uses_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_documented = shared_docs(
    metrics="""
    metrics : list of str or Metric, optional
        The measures. By default the study's, or else all that its datasets and methods allow.""",
    rules="""
    pooled : bool, optional
        Score the test rows of all of a repeat's folds together, as MEKA's `-x` does, and not each
        fold by itself. By default as the study says.
    convention : {"meka", "mulan", "sklearn", "glebridge"}, optional
        Whose rules for ties and empty sets to score by. By default as the study says.""",
    overwrite="""
    overwrite : bool, default=False
        Also replace files of these names that are not our own unchanged output.""",
    cell="""
    dataset, method : str
        The names that they have in the study.
    repeat, fold : int, default=0
        Both count from 0.""",
)


class Results:
    """What all the fits of a study gave. Get it from `compare`, a `Run`, or `Results.load`.

    A fit is one method on one split; names such as `cells` call it a cell. The results of a run
    that is under way grow as fits finish, and any thread may read them.

    Parameters
    ----------
    store, manifest, outcomes, metrics : internal
        Supplied by a run or by `load`.
    inputs : list of paths, default=()
        The study's own files, which no export may overwrite.
    scores : internal, default=None
        Those of the whole study, for a part of it.
    """

    def __init__(
        self,
        store: Store,
        manifest: Manifest,
        outcomes: dict[str, Outcome],
        *,
        metrics: list[Metric] | None,
        inputs: Iterable[Path] = (),
        scores: FitScores | None = None,
    ) -> None:
        self._store = store
        self._manifest = manifest
        self._outcomes = outcomes  # by key and without their arrays; a run keeps them current
        self._metrics = metrics
        self._inputs = list(inputs)
        self._entries = {entry.name: entry for entry in manifest.datasets}
        datasets, methods = self.datasets, self.methods
        self._cells = {
            (cell.dataset, cell.method, cell.repeat, cell.fold): cell
            for cell in sorted(
                manifest.cells, key=lambda c: (datasets.index(c.dataset), methods.index(c.method))
            )
        }
        self._scores = scores or FitScores(store, manifest)
        self._study_notes = StudyNotes(store, manifest, self._scores)
        self._rescored: dict[str, Results] = {}

    @classmethod
    @_documented
    def load(
        cls,
        folder: StrPath,
        *,
        metrics: MetricChoice = None,
        unknown_labels: str | None = None,
        pooled: bool | None = None,
        convention: str | None = None,
    ) -> Self:
        """Open the latest study in a folder. It needs no data file, and runs no code.

        Parameters
        ----------
        folder : path
            Where a study was run or saved.
        metrics : list of str or Metric, optional
            Measures in place of the study's. No store holds functions of your own.
        unknown_labels : {"drop", "skip"}, optional
            How to score test rows with an unknown label, in place of the study's choice.
        $rules

        Returns
        -------
        Results
            The fits as they are stored now.
        """
        store = Store(Path(folder))
        manifest = store.read_manifest()
        rules = scoring_rules(pooled, convention)
        if unknown_labels is not None:
            rules["unknown_labels"] = choice("unknown_labels", unknown_labels, ("drop", "skip"))
        manifest = manifest.scored_by(rules)
        outcomes = {
            cell.key: store.read_outcome(cell.key, arrays=False) for cell in manifest.all_cells
        }
        chosen = named_metrics(metrics) or restored_metrics(manifest.metrics)
        return cls(store, manifest, outcomes, metrics=chosen)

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
        copy_study(self._store, target, self._manifest, dict(self._outcomes))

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
    def metrics(self) -> list[Metric]:
        """The measures that the study named, if any."""
        return list(self._metrics or ())

    @property
    def rules(self) -> dict[str, Any]:
        """How the study is scored: its `pooled`, `convention` and `unknown_labels`."""
        rules = self._scores.rules
        return {
            "pooled": self._scores.pooled,
            "convention": rules.convention,
            "unknown_labels": rules.unknown_labels,
        }

    @property
    def report_options(self) -> dict[str, Any]:
        """The study's `report`: any test, reference, alpha and rope that it chose."""
        options = dict(from_plain(self._manifest.spec["options"].get("report")) or {})
        if options.get("reference") not in self.methods:  # as at a point of a sweep
            options.pop("reference", None)
        return options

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

    def usual_metrics(self) -> list[Metric]:
        """List the measures of `METRICS` that the study's datasets and methods allow.

        Returns
        -------
        list of Metric
            Those that it would give by our own convention, had it named none.
        """
        return self._scored_by(None, ScoringRules().convention)._chosen(None, or_own=False)

    def settings(self) -> pd.DataFrame:
        """List the settings that each fit chose, such as its gamma, threshold or kernel.

        Returns
        -------
        DataFrame
            Columns dataset, method, repeat, fold, setting and value. They include the choices of
            a `grid` and a search's `best_params_`. Fits that 0.2.0 stored kept only the first.
        """
        return settings_table(self._snapshot())

    @_documented
    def to_frame(
        self,
        metrics: MetricChoice = None,
        *,
        pooled: bool | None = None,
        convention: str | None = None,
    ) -> pd.DataFrame:
        """Score every fit.

        Parameters
        ----------
        $metrics $rules

        Returns
        -------
        DataFrame
            Columns dataset, method, repeat, fold, metric and value. The value is NaN if the fit
            is not done, or lacks the scores, probabilities or tag counts that the measure needs.
            Pooled, a repeat has one row, as fold 0, and its value needs all of its fits.
        """
        if (other := self._scored_by(pooled, convention)) is not self:
            return other.to_frame(metrics)
        state, chosen = self._snapshot(), self._chosen(metrics)
        if (metrics is not None or self._metrics) and need_probabilities(chosen):
            for note in probability_gaps(analysed_cells(state)):
                warn(note)
        return self._scores.frame(state, chosen)

    @_documented
    def analysis(
        self,
        metrics: MetricChoice = None,
        *,
        pooled: bool | None = None,
        convention: str | None = None,
    ) -> Analysis:
        """Score the fits as they are now, for a comparison of the methods.

        Parameters
        ----------
        $metrics $rules

        Returns
        -------
        Analysis
            Their statistical tests, tables, plots and reports.
        """
        if (other := self._scored_by(pooled, convention)) is not self:
            return other.analysis(metrics)
        state, chosen = self._snapshot(), self._chosen(metrics)
        return self._analysis(
            state,
            chosen,
            notes=self._notes(state, chosen),
            reliability=self._scores.reliability(state) if need_probabilities(chosen) else None,
            study=study_facts(self._manifest, state, self._scores, self._statistics),
            sweeps=self._sweep_tables if self.sweeps else None,
        )

    def label_report(
        self,
        dataset: str | None = None,
        method: str | None = None,
        *,
        convention: str | None = None,
    ) -> pd.DataFrame:
        """Measure each label by itself, on the test rows of all of a repeat's folds together.

        Parameters
        ----------
        dataset, method : str, optional
            Report only on those of this name.
        convention : {"meka", "mulan", "sklearn", "glebridge"}, optional
            Whose rules for ties and empty sets to score by. By default as the study says.

        Returns
        -------
        DataFrame
            Columns dataset, method and label, and then those of `glebridge.metrics.label_report`,
            as means over the repeats. A method with an unfinished fit is left out for that
            dataset, with a warning.
        """
        for kind, name, known in [
            ("dataset", dataset, self.datasets),
            ("method", method, self.methods),
        ]:
            if name is not None:
                check_known(kind, name, known)
        state = {
            cell: outcome
            for cell, outcome in self._snapshot().items()
            if dataset in (None, cell.dataset) and method in (None, cell.method)
        }
        if not state:
            raise OptionError(f"the study did not run {method} on {dataset}")
        return self._scored_by(None, convention)._scores.label_report(state)

    def _scored_by(self, pooled: bool | None, convention: str | None) -> "Results":
        """The same cells under other rules of scoring."""
        rules = scoring_rules(pooled, convention)
        if rules.items() <= self.rules.items():
            return self
        if (key := repr(rules)) not in self._rescored:
            manifest = self._manifest.scored_by(rules)
            self._rescored[key] = Results(
                self._store, manifest, self._outcomes, metrics=self._metrics, inputs=self._inputs
            )
        return self._rescored[key]

    def _analysis(self, state: Outcomes, metrics: list[Metric], **extras: Any) -> Analysis:
        made = Analysis(
            self._scores.frame(state, metrics),
            analysed_cells(state).assign(split=[*map(self._scores.division, state)]),
            custom_metrics=metrics,
            pooled=self._scores.pooled,
            **extras,
        )
        # A method that the first dataset lacks would come last, and stop being the reference.
        return made if list(made.methods) == self.methods else made.select(methods=self.methods)

    @_documented
    def sweep(
        self,
        metric: str | Metric,
        name: str | None = None,
        *,
        pooled: bool | None = None,
        convention: str | None = None,
    ) -> SweepTable:
        """Tabulate a measure at each value of a sweep.

        Parameters
        ----------
        metric : str or Metric
            A measure, or a time such as "cpu_seconds".
        name : str, optional
            One of `sweeps`. It is needed if there are several, beside the learning curve.
        $rules

        Returns
        -------
        SweepTable
            Print it, or call its `plot`, `to_frame` or `to_latex`.
        """
        if not self.sweeps:
            raise OptionError("this study has no sweep; give it one, as in sweep={'nu': [0, 1]}")
        if name is None:
            name, *others = [each for each in self.sweeps if each != TRAIN_SIZE] or self.sweeps
            if others:
                raise OptionError(f"name one of the sweeps: {', '.join(map(repr, self.sweeps))}")
        check_known("sweep", name, self.sweeps)
        return self._scored_by(pooled, convention)._sweep_tables([metric], [name])[0]

    @_documented
    def learning_curve(
        self, metric: str | Metric, *, pooled: bool | None = None, convention: str | None = None
    ) -> SweepTable:
        """Tabulate a measure at each size of the training rows.

        Parameters
        ----------
        metric : str or Metric
            A measure, or a time such as "cpu_seconds".
        $rules

        Returns
        -------
        SweepTable
            Print it, or call its `plot`, `to_frame` or `to_latex`.
        """
        curves = [each.sweep for each in self._manifest.points if [*each.values] == [TRAIN_SIZE]]
        if not curves:
            raise OptionError(
                "this study has no learning curve; give it one, as in learning_curve=[0.25, 0.5, 1]"
            )
        return self.sweep(metric, curves[0], pooled=pooled, convention=convention)

    def at(self, values: Mapping[str, Any], name: str | None = None) -> "Results":
        """Take one point of a sweep or learning curve as a comparison of its own.

        Parameters
        ----------
        values : dict
            A value for each of its options, such as `{"nu": 0.1}` or `{"train_size": 0.5}`.
        name : str, optional
            One of `sweeps`. By default, the first that has this point.

        Returns
        -------
        Results
            The fits at that point, with their values, tests, settings and predictions.
        """
        wanted = as_shown(as_options("values", values))
        for point in self._manifest.points:
            if point.values == wanted and name in (None, point.sweep):
                return self._at(point)
        known = listed((str(point.values) for point in self._manifest.points), 6, str)
        raise OptionError(f"no sweep has the point {wanted}; there are {known or 'none'}")

    def _at(self, point: Point) -> "Results":
        return Results(
            self._store,
            _manifest_at(self._manifest, point),
            self._outcomes,
            metrics=self._metrics,
            inputs=self._inputs,
            scores=self._scores,  # with the datasets and values that it holds
        )

    def _sweep_tables(
        self, metrics: list[str | Metric], names: list[str] | None = None
    ) -> list[SweepTable]:
        measures = {m: self._chosen(m)[0] for m in metrics if m not in TIMES}
        tables = []
        for name in self.sweeps if names is None else names:
            parts = [(p.values, self._at(p)) for p in self._manifest.points if p.sweep == name]
            points = [(at, r._analysis(r._snapshot(), [*measures.values()])) for at, r in parts]
            tables += [sweep_table(name, points, measures.get(each, each)) for each in metrics]
        return tables

    def dataset_table(self) -> DatasetTable:
        """Tabulate the statistics of the datasets, from the rows that the store holds.

        Returns
        -------
        DatasetTable
            Print it, or call its `to_frame`, `to_latex`, `to_csv` or `to_html`.
        """
        return DatasetTable(self._statistics)

    @cached_property
    def _statistics(self) -> dict[str, Statistics]:
        return {name: self.dataset(name).statistics() for name in self.datasets}

    @_documented
    def describe(
        self,
        metrics: MetricChoice = None,
        *,
        pooled: bool | None = None,
        convention: str | None = None,
        **options: Any,
    ) -> StudyDescription:
        """Say how the study was made, in a paragraph for a paper.

        Parameters
        ----------
        $metrics $rules
        **options : dict
            The tests, as for `Analysis.describe`. They replace those of the study's `report`.

        Returns
        -------
        StudyDescription
            Print it, or call its `to_latex` and `to_bibtex`.
        """
        analysis = self.analysis(metrics, pooled=pooled, convention=convention)
        return analysis.describe(**self.report_options | options)

    def plot_reliability(self) -> "Figure":
        """Draw each method's predicted chances against how often they came true.

        Returns
        -------
        matplotlib.figure.Figure
            That of `Analysis.plot_reliability`, with a panel for each dataset.
        """
        return self.analysis("calibration_error", convention="glebridge").plot_reliability()

    @_documented
    def write_reports(
        self,
        folder: StrPath,
        metrics: MetricChoice = None,
        *,
        pooled: bool | None = None,
        convention: str | None = None,
        per_label: bool = False,
        overwrite: bool = False,
        **options: Any,
    ) -> list[Path]:
        """Write the files of `Analysis.write`, but none over an input of the study.

        Parameters
        ----------
        folder : path
            Where to write. An earlier report there is replaced, unless it was edited.
        $metrics $rules
        per_label : bool, default=False
            Also write the `label_report`, as per-label.csv. An earlier one is always renewed.
        $overwrite
        **options : dict
            Passed to `Analysis.write`. They replace those of the study's `report`.

        Returns
        -------
        list of Path
            The files written.
        """
        if (other := self._scored_by(pooled, convention)) is not self:
            return other.write_reports(
                folder, metrics, per_label=per_label, overwrite=overwrite, **options
            )
        chosen = named_metrics(metrics)
        options = self.report_options | options
        files = self.analysis(chosen).report_files(chosen or self._metrics, **options)
        tables = {}
        if any(outcome.settings for outcome in self._snapshot().values()):
            tables["study-settings.csv"] = self.settings()
        if per_label or is_own_output(Path(folder, "per-label.csv"), REPORT):
            tables["per-label.csv"] = self.label_report()
        return write_report(Path(folder), files, tables, self._inputs, overwrite=overwrite)

    def notes(self, *, only_warnings: bool = False) -> list[str]:
        """Say what a reader of the numbers should know.

        Parameters
        ----------
        only_warnings : bool, default=False
            Only what may be unintended, whatever the measures. Nothing is scored for that.

        Returns
        -------
        list of str
            Notes on unknown, hidden and rare labels, on repeated rows and weights, on predictions
            that break a hierarchy, and the methods' warnings.
        """
        metrics = [] if only_warnings else self._chosen(None)
        return self._notes(self._snapshot(), metrics, only_warnings=only_warnings)

    def _notes(
        self, state: Outcomes, metrics: list[Metric], *, only_warnings: bool = False
    ) -> list[str]:
        swept = {cell: self._outcome(cell) for at in self._manifest.points for cell in at.cells}
        return self._study_notes.gather(state, swept, metrics, only_warnings=only_warnings)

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

    def parts(self, dataset: str) -> list[tuple[str, int]]:
        """Tell which files were joined to make a dataset.

        Parameters
        ----------
        dataset : str
            One of `datasets`.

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

    def split(self, dataset: str, repeat: int = 0, fold: int = 0) -> tuple[Ints, Ints]:
        """Tell how a fold divided a dataset's rows.

        Parameters
        ----------
        dataset : str
            One of `datasets`.
        repeat, fold : int, default=0
            Both count from 0.

        Returns
        -------
        train, test : ndarray of int
            Positions in `dataset(name)`.
        """
        rows = self._store.read_input(self._any_cell(dataset, repeat, fold).split)
        return rows["train"], rows["test"]

    def training_rows(self, dataset: str, repeat: int = 0, fold: int = 0) -> Dataset:
        """Read a fold's training rows as every method got them, before any oversampling.

        Parameters
        ----------
        dataset : str
            One of `datasets`.
        repeat, fold : int, default=0
            Both count from 0.

        Returns
        -------
        Dataset
            The labels that the study hid are unknown.
        """
        rows = self._store.read_input(self._any_cell(dataset, repeat, fold).split)
        return with_hidden(self.dataset(dataset)[rows["train"]], rows.get("hidden"))

    def output(self, dataset: str, method: str, repeat: int = 0, fold: Fold = 0) -> CellOutput:
        """Read what a fit predicted. DataError is raised if it is not done.

        Parameters
        ----------
        dataset, method : str
            The names that they have in the study.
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
        $cell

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

    def refit(self, dataset: str, method: Any, repeat: int = 0, fold: int = 0) -> Refit:
        """Make a fit again as the study made it, to get its model. Nothing is stored.

        Parameters
        ----------
        dataset : str
            One of `datasets`.
        method : str, MethodSpec or estimator
            One of `methods`, or any method to fit on this split. No code that a store names is
            run, so OptionError is raised for the name of one that needs Java or your own code.
        repeat, fold : int, default=0
            Both count from 0.

        Returns
        -------
        Refit
            The fitted `model`, and whether it gave the stored outputs.
        """
        data = self.dataset(dataset)
        if isinstance(method, str):
            self._cell(dataset, method, repeat, fold)
            method = stored_method(self._manifest, dataset, method)
        (spec,) = as_methods([method])
        if not isinstance(spec, MethodSpec):
            raise OptionError("imported predictions cannot be fitted again")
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
            Write only the fits with these numbers. The fold "all" joins a repeat's folds.
        probabilities : bool, default=False
            Also write any probabilities, as `…-probabilities.arff`.
        $overwrite

        Returns
        -------
        list of Path
            For each fit `METHOD/DATASET-REPEAT-FOLD.arff`, the test rows with predicted labels,
            and any scores in `…-scores.arff`.
        """
        are_done: dict[Place, bool] = {}
        for cell, outcome in self._snapshot().items():
            place: Place = (
                cell.dataset,
                cell.method,
                cell.repeat,
                "all" if fold == "all" else cell.fold,
            )
            are_done[place] = are_done.get(place, True) and outcome.status == "done"
        wanted = dataset, method, repeat, fold
        places = [
            place
            for place, is_done in are_done.items()
            if is_done and all(want in (None, has) for want, has in zip(wanted, place, strict=True))
        ]
        if not places:
            raise OptionError("no finished fit matches; Results.cells() lists them")
        return write_predictions(
            Path(folder),
            self._manifest,
            places,
            self.output,
            self._inputs,
            probabilities=probabilities,
            overwrite=overwrite,
        )

    def __repr__(self) -> str:
        counts = self.cells()["status"].value_counts()
        cells = ", ".join(f"{count} {status}" for status, count in counts.items())
        sizes = counted(len(self.datasets), "dataset"), counted(len(self.methods), "method")
        return f"<Results: {', '.join(sizes)}; {cells}>"

    def __str__(self) -> str:
        return self.analysis().text(**self.report_options)

    def _repr_html_(self) -> str:
        return self.analysis()._html(**self.report_options)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's text, which stays one line inside a list or a dict."""
        printer.text(repr(self) if len(printer.stack) > 1 else f"{self!r}\n\n{self}")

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

    def _chosen(self, metrics: MetricChoice, *, or_own: bool = True) -> list[Metric]:
        amounts = ((entry.has_counts, entry.has_costs) for entry in self._manifest.datasets)
        named = named_metrics(metrics) or (self._metrics if or_own else None)
        nested = (bool(self.dataset(name).header.label_parents) for name in self.datasets)
        chosen = metrics_for(named, amounts, nested, self._scores.rules)
        for metric, name in product(named or (), self.datasets):
            check_uses_order(metric, len(self.dataset(name).label_names))
        lacks = {o.no_probabilities for o in self._snapshot().values() if o.status == "done"}
        if named is None and "" not in lacks:
            return [metric for metric in chosen if metric.needs != "probabilities"]
        if lacks == {NOT_KEPT} and need_probabilities(chosen):
            raise DataError(
                f"the study in {self._store.folder} holds no probabilities, because {NOT_KEPT}; "
                "run it again to measure them"
            )
        return chosen


def _manifest_at(whole: Manifest, point: Point) -> Manifest:
    return replace(
        whole,
        datasets=[e for e in whole.datasets if any(c.dataset == e.name for c in point.cells)],
        methods=[name for name in whole.methods if any(c.method == name for c in point.cells)],
        cells=point.cells,
        points=[],
        setup=whole.setup | {"point": list(point.values.items())},
    )


def stored_study(results: Results) -> tuple[Store, Manifest]:
    """Where the results are kept, and the list of their cells."""
    return results._store, results._manifest
