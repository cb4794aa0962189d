"""A study's results, which are read from its store, and scored or exported on request."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from glebridge._checks import choice
from glebridge._tables import as_csv
from glebridge._wording import counted, listed, shared_docs, warn
from glebridge.analysis import (
    TRAIN_SIZE,
    Analysis,
    DatasetTable,
    ReportFolder,
    StudyDescription,
    SweepTable,
    probability_gaps,
)
from glebridge.data import Statistics
from glebridge.errors import DataError, OptionError
from glebridge.experiments.data_spec import StrPath
from glebridge.experiments.description import study_context
from glebridge.experiments.fit_scores import (
    FitScores,
    Outcomes,
    need_probabilities,
)
from glebridge.experiments.measures import (
    MetricChoice,
    metrics_for,
    named_metrics,
    restored_metrics,
    scoring_rules,
)
from glebridge.experiments.method_spec import as_options
from glebridge.experiments.names import (
    check_known,
    check_not_inputs,
)
from glebridge.experiments.notes import StudyNotes
from glebridge.experiments.plain import from_plain
from glebridge.experiments.store import (
    Manifest,
    Outcome,
    Store,
)
from glebridge.experiments.stored_fits import OVERWRITE_DOCS, StoredFits, cell_table
from glebridge.experiments.sweeps import as_shown
from glebridge.experiments.upgrade import NOT_KEPT, shown_statistics
from glebridge.metrics import Metric, ScoringRules, check_uses_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_documented = shared_docs(
    metrics="""
    metrics : list of str or Metric, optional
        The measures, or times such as "cpu_seconds". By default the study's, or else all the
        measures that its datasets and methods allow.""",
    rules="""
    pooled : bool, optional
        Score the test rows of all of a repeat's folds together, as MEKA's `-x` does, and not each
        fold by itself. By default as the study says.
    convention : {"meka", "mulan", "sklearn", "glebridge"}, optional
        Whose rules for ties and empty sets to score by. By default as the study says.""",
    overwrite=OVERWRITE_DOCS,
)


class Results(StoredFits):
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
        super().__init__(store, manifest, outcomes, inputs, scores)
        self._metrics = metrics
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

    def usual_metrics(self) -> list[Metric]:
        """List the measures of `METRICS` that the study's datasets and methods allow.

        Returns
        -------
        list of Metric
            Those that it would give by our own convention, had it named none.
        """
        return self._scored_by(None, ScoringRules().convention)._chosen(None, or_own=False)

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
            Pooled, a repeat has one row, as fold 0, and its value needs all of its fits. Its time
            is their mean.
        """
        results = self._scored_by(pooled, convention)
        state, chosen = self._snapshot(), results._chosen(metrics)
        if (metrics is not None or self._metrics) and need_probabilities(chosen):
            for note in probability_gaps(self._analysed_cells(state)):
                warn(note)
        return results._scores.frame(state, chosen)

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
            study=study_context(self._manifest, state, self._scores, self._statistics),
            sweeps=partial(self._points, self.sweeps),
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
            self._rescored[key] = self._with(self._manifest.scored_by(rules), None)
        return self._rescored[key]

    def _analysed_cells(self, state: Outcomes) -> pd.DataFrame:
        causes = [each.no_probabilities if each.status == "done" else "" for each in state.values()]
        splits = [*map(self._scores.division, state)]
        return cell_table(state).assign(no_probabilities=causes, split=splits)

    def _analysis(self, state: Outcomes, metrics: list[Metric], **extras: Any) -> Analysis:
        frame, cells = self._scores.frame(state, metrics), self._analysed_cells(state)
        made = Analysis(frame, cells, custom_metrics=metrics, pooled=self._scores.pooled, **extras)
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
        results = self._scored_by(pooled, convention)
        chosen = results._chosen(metric)
        points = partial(results._points, [name])
        analysis = results._analysis(self._snapshot(), chosen, sweeps=points)
        return analysis.sweeps(chosen[0])[0]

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
        asked, whole = as_options("values", values), self._manifest
        wanted = as_shown(asked)
        points = (p for p in whole.points if p.values == wanted and name in (None, p.sweep))
        if (point := next(points, None)) is None:
            known = listed((str(point.values) for point in whole.points), 6, str)
            raise OptionError(f"no sweep has the point {wanted}; there are {known or 'none'}")
        manifest = replace(
            whole,
            datasets=[e for e in whole.datasets if any(c.dataset == e.name for c in point.cells)],
            methods=[each for each in whole.methods if any(c.method == each for c in point.cells)],
            cells=point.cells,
            points=[],
            at_point=point.values,
        )
        part = self._with(manifest, self._scores)  # with the datasets and values that it holds
        part._asked_point = asked
        return part

    def _with(self, manifest: Manifest, scores: FitScores | None) -> "Results":
        store, outcomes, metrics = self._store, self._outcomes, self._metrics
        return Results(
            store, manifest, outcomes, metrics=metrics, inputs=self._inputs, scores=scores
        )

    def _points(self, sweeps: list[str], metrics: list[Metric]) -> Iterator[tuple[Any, ...]]:
        """What an `Analysis` needs of each point of these sweeps."""
        for point in (each for each in self._manifest.points if each.sweep in sweeps):
            state = {cell: self._outcome(cell) for cell in point.cells}
            frame = self._scores.frame(state, metrics)
            yield point.sweep, point.values, frame, self._analysed_cells(state)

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
        words = self._manifest.descriptions
        return {name: shown_statistics(self.dataset(name), words) for name in self.datasets}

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
        results, chosen = self._scored_by(pooled, convention), named_metrics(metrics)
        options = self.report_options | options
        files = results.analysis(chosen).report_files(chosen or self._metrics, **options)
        target, tables = ReportFolder(Path(folder), overwrite), {}
        if any(outcome.settings for outcome in self._snapshot().values()):
            tables["study-settings.csv"] = self.settings()
        if per_label or target.holds("per-label.csv"):
            tables["per-label.csv"] = results.label_report()
        files |= {name: as_csv(t).encode(errors="backslashreplace") for name, t in tables.items()}
        check_not_inputs((Path(folder, name) for name in files), self._inputs)
        return target.write(files)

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
